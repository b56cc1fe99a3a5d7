//! An expression in, a shorter one out. Each method here stands for many rules, and none needs an e-graph.

mod checker;
mod circuit;
pub mod cone;
mod diagram;
mod goal;
pub mod like_terms;
pub mod resubstitute;
mod samples;
mod search;
pub mod superoptimize;
#[cfg(test)]
mod tests;
pub mod truth_table;
mod value_sets;
mod window;
