//! The flags that choose the rules in force.
