//! Terms that a processor computes with one instruction, such as `(and x (not y))`.

use std::sync::LazyLock;

use anyhow::ensure;
use elsa::sync::FrozenMap;

use super::{Charge, CostModel};
use crate::ir::{Op, Symbol};
use crate::rules::{Rule, TermId, read_pattern};

const MAX_DEPTH: usize = 6;

/// The variants of a model, and the models that a search makes of it, have the same few patterns.
static KNOWN: LazyLock<FrozenMap<String, Box<Pattern>>> = LazyLock::new(FrozenMap::new);

#[derive(Debug)]
pub struct Pattern {
    /// What the whole of it pays.
    pub charge: Charge,
    /// Its replacement means nothing.
    pub rule: Rule,
    /// Whether it was written in `(br ...)`, and so includes a branch on its value.
    pub is_branch: bool,
    /// The name of its outermost operation, and those of the operations that this has as operands.
    pub root: &'static str,
    pub operands: Vec<&'static str>,
    /// The levels of operations that it has.
    pub depth: usize,
}

impl Pattern {
    pub(super) fn read(text: &str) -> anyhow::Result<&'static Self> {
        if let Some(known) = KNOWN.get(text) {
            return Ok(known);
        }
        let condition = text.trim().strip_prefix("(br ").and_then(without_last_parenthesis);
        let rule = read_pattern(condition.as_deref().unwrap_or(text))?;
        let is_operation = |id| rule.terms[id].operator().is_some() && !rule.terms[id].is_constant;
        let name = |id| rule.terms[id].op().map_or("fcmp", Op::name);
        ensure!(is_operation(rule.pattern), "the pattern has no operation");
        ensure!(
            rule.phi_kind().is_none() && rule.terms.keys().all(|id| rule.access(id).is_none()),
            "a pattern with a price cannot have a PHI, a load or a store"
        );
        let operands = rule.terms[rule.pattern].operands().iter().copied().filter(|&id| is_operation(id));
        let (root, operands) = (name(rule.pattern), operands.map(name).collect());
        let charge = Charge::Pattern(Symbol::new(text).as_str());
        let depth = depth(&rule, rule.pattern);
        ensure!(
            depth <= MAX_DEPTH,
            "a pattern with a price can have {MAX_DEPTH} levels of operations at most"
        );
        let pattern = Self { charge, rule, is_branch: condition.is_some(), root, operands, depth };
        Ok(KNOWN.insert(text.into(), Box::new(pattern)))
    }
}

fn depth(rule: &Rule, id: TermId) -> usize {
    let operands = rule.terms[id].operands().iter().filter(|_| !rule.terms[id].is_constant);
    operands.map(|&operand| 1 + depth(rule, operand)).max().unwrap_or(0)
}

/// `text` without the parenthesis that closes one before its start.
fn without_last_parenthesis(text: &str) -> Option<String> {
    let mut depth = 1;
    let end = text.find(|character| {
        depth += i32::from(character == '(') - i32::from(character == ')');
        depth == 0
    })?;
    Some([&text[..end], &text[end + 1..]].concat())
}

impl CostModel {
    pub(crate) fn patterns(&self) -> &[&'static Pattern] {
        let read = |text: &String| Pattern::read(text).expect("it was checked with its file");
        self.patterns.get_or_init(|| self.description.patterns.keys().map(read).collect())
    }
}
