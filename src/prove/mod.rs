//! Proving rules.
