//! The tests of the program as a whole. `docs/testing.md` says which folder holds what.

mod builds;
mod command_line;
mod cost_models;
mod experiments;
mod folders;
mod generator;
mod inspect;
mod install;
mod passes;
mod proving;
mod reading;
mod saturation;
mod support;
