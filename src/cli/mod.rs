//! The command line.

mod prove;
mod rule_options;
