//! A function as an e-graph, and saturating it with rules.

/// The rules that are written in Rust, besides constant folding: each name, and what it does.
pub const NATIVE_RULES: &[(&str, &str)] = &[];
