//! The tests of the program as a whole. `docs/testing.md` says which folder holds what.

mod command_line;
mod cost_models;
mod evaluator;
mod experiments;
mod explanations;
mod finding;
mod first_contact;
mod fixpoint;
mod folders;
mod generator;
mod inspect;
mod install;
mod launcher;
mod layers;
mod machine_code;
mod manual;
mod memory_rules;
mod mining;
mod outputs;
mod passes;
mod proving;
mod reading;
mod registers;
mod saturation;
mod support;
mod tangles;
