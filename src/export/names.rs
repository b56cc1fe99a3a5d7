//! Identifiers for C++ and for IR. Only letters and digits of a user's names get into them.

use rustc_hash::FxHashSet;

/// What generated code names itself, and that is written as one capitalized word.
const TAKEN: [&str; 8] = ["I", "Q", "Builder", "Value", "Type", "Constant", "Instruction", "Intrinsic"];

#[derive(Default)]
pub struct Names(FxHashSet<String>);

impl Names {
    /// A name for a local variable. With one capital, it hides none of LLVM's macros and longer names.
    pub fn local(&mut self, wish: &str) -> String {
        self.unique(&capitalized(
            &wish.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase(),
        ))
    }

    /// `fold` and the words of a rule's name, as in `foldCancelFactor`.
    pub fn function(&mut self, rule: &str) -> String {
        let words = rule.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
        self.unique(&format!("fold{}", String::from_iter(words.map(capitalized))))
    }

    /// `stem`, with a number if that is taken.
    pub fn unique(&mut self, stem: &str) -> String {
        let stem = if stem.starts_with(|c: char| c.is_ascii_alphabetic()) {
            stem.into()
        } else {
            format!("V{stem}")
        };
        let gap = if stem.ends_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
        let mut names =
            std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}{gap}{number}")));
        names
            .find(|name| !TAKEN.contains(&&**name) && self.0.insert(name.clone()))
            .expect("the numbers do not end")
    }
}

fn capitalized(word: &str) -> String {
    let (first, rest) = word.split_at(word.len().min(1));
    first.to_ascii_uppercase() + rest
}

/// What follows each mention of the identifier `name` in `code`.
pub fn mentions<'c>(code: &'c str, name: &'c str) -> impl Iterator<Item = &'c str> {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let alone = code.match_indices(name).filter(move |&(at, _)| !code[..at].ends_with(is_letter));
    alone.map(move |(at, _)| &code[at + name.len()..]).filter(move |rest| !rest.starts_with(is_letter))
}

pub fn is_mentioned(code: &str, name: &str) -> bool {
    mentions(code, name).next().is_some()
}
