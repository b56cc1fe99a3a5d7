//! The tests of the program as a whole. `docs/testing.md` says which folder holds what.

mod command_line;
mod folders;
mod support;
