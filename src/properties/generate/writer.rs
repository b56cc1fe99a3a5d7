//! What the generators of one shape each share.

use std::collections::BTreeSet;

use fastrand::Rng;

pub struct Writer<'a, Own> {
    pub rng: Rng,
    pub code: String,
    pub declarations: &'a mut BTreeSet<String>,
    /// What its shape has to remember.
    pub own: Own,
    names: usize,
}

impl<'a, Own> Writer<'a, Own> {
    pub fn new(rng: Rng, declarations: &'a mut BTreeSet<String>, own: Own) -> Self {
        Self { rng, code: String::new(), declarations, own, names: 0 }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    /// Adds an instruction, and gives the name of its result.
    pub fn emit(&mut self, text: &str) -> String {
        self.names += 1;
        self.effect(&format!("%v{} = {text}", self.names));
        format!("%v{}", self.names)
    }

    pub fn effect(&mut self, text: &str) {
        self.code += &format!("  {text}\n");
    }
}
