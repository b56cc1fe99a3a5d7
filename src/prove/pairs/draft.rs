//! The pattern, replacement and guards that a pair suggests. Nothing here is trusted: the rule is proved later.

use rustc_hash::FxHashSet;

use super::terms::Terms;
use super::translate::{Purpose, Translation, translate};
use super::{Attempt, Pair, obstacle};
use crate::ir::{IntOp, Predicate, Symbol};
use crate::rules::{Guard, TermId, TermKind, reachable};

/// The most branches in a row that can make up a precondition.
const MAX_DECISIONS: usize = 6;

/// What an argument with a name such as `%C1` matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capitals {
    Constants,
    AnyValue,
}

pub struct Draft {
    pub terms: Terms,
    pub pattern: TermId,
    pub replacement: TermId,
    pub guards: Vec<TermId>,
    /// The variables that the pair declares `noundef`.
    pub noundef: Vec<TermId>,
    /// The variables that match constants only.
    pub symbolic: FxHashSet<TermId>,
    /// Whether the rule pays even if nothing in it is constant, and no `llvm.assume` stands in its way.
    pub pays_on_any_value: bool,
}

/// The ways through the branches on which `@src` returns something, and `@tgt` something else.
fn differing_paths(pair: &Pair) -> Attempt<Option<Vec<Translation>>> {
    let (mut pending, mut differing) = (vec![Vec::new()], Vec::new());
    while let Some(decisions) = pending.pop() {
        let translation = translate(pair, Purpose::Rule, &decisions)?;
        let Translation { terms, source, target, .. } = &translation;
        if source.open.is_empty() && target.open.is_empty() {
            let returns = source.result.iter().any(|&id| !matches!(terms[id].kind, TermKind::Poison));
            differing.extend((returns && source.result != target.result).then_some(translation));
        } else if decisions.len() < MAX_DECISIONS {
            pending.extend([false, true].map(|way| [&decisions[..], &[way]].concat()));
        } else {
            return Ok(None);
        }
    }
    Ok(Some(differing))
}

impl Draft {
    pub fn new(pair: &Pair, capitals: Capitals) -> Attempt<Self> {
        // Branches are a precondition if the sides differ on one way only. Otherwise they are selects.
        let only = differing_paths(pair)?.filter(|paths| paths.len() == 1).and_then(|mut paths| paths.pop());
        let only = only.filter(|path| path.source.result.iter().any(|&id| path.terms[id].op().is_some()));
        let Translation { terms, source, target, decided, .. } =
            only.map_or_else(|| translate(pair, Purpose::Rule, &[]), Ok)?;
        let differing: Vec<_> = source.result.iter().zip(&target.result).filter(|(a, b)| a != b).collect();
        let (pattern, replacement) = match differing[..] {
            [] => {
                return obstacle(
                    "both sides compute their result in the same way, so there is nothing to rewrite",
                );
            }
            [(&pattern, &replacement)] if source.result.len() == 1 => (pattern, replacement),
            _ => return obstacle("it returns a struct, and a rule rewrites one integer; return one field"),
        };
        let declared =
            source.argument_guards.iter().chain(&target.argument_guards).filter_map(|guard| match *guard {
                Guard::NotUndef(id) if terms.is_variable(id) => Some(id),
                _ => None,
            });
        let is_capital = |id: &TermId| {
            let is_integer = terms.is_variable(*id) && !terms.untyped.contains(*id);
            is_integer
                && terms.names[*id].is_some_and(|name| is_constant_name(name.as_str(), terms.width(*id)))
        };
        let mut draft = Self {
            pattern,
            replacement,
            guards: Vec::new(),
            noundef: declared.collect(),
            symbolic: terms
                .all
                .keys()
                .filter(is_capital)
                .filter(|_| capitals == Capitals::Constants)
                .collect(),
            pays_on_any_value: target.operation_count < source.operation_count && source.assumed.is_empty(),
            terms,
        };
        for truth in [decided, source.assumed, target.assumed, source.ranges, target.ranges].concat() {
            draft.add_guard(truth);
        }
        draft.bind_variables()?;
        Ok(draft)
    }

    fn add_guard(&mut self, truth: TermId) {
        let term = &self.terms[truth];
        let conjuncts = match (term.op(), term.operands()) {
            (Some(IntOp::And), &[a, b]) => vec![a, b],
            (Some(IntOp::Select), &[a, b, no]) if self.terms.known_truth(no) == Some(false) => vec![a, b],
            _ if self.guards.contains(&truth) || self.terms.known_truth(truth) == Some(true) => return,
            _ => return self.guards.push(truth),
        };
        conjuncts.into_iter().for_each(|conjunct| self.add_guard(conjunct));
    }

    /// Whether the rule computes the term when it matches.
    pub fn is_constant(&self, id: TermId) -> bool {
        self.terms.parts(id).into_iter().all(|part| match self.terms[part].kind {
            TermKind::Variable(_) => self.symbolic.contains(&part),
            _ => !matches!(self.terms[part].kind, TermKind::Poison),
        })
    }

    /// The terms that the matcher visits, operands first.
    pub fn matched(&self) -> Vec<TermId> {
        let parts = self.terms.parts(self.pattern).into_iter();
        let opened = parts.filter(|&id| !self.is_constant(id));
        let operands = opened.flat_map(|id| self.terms[id].operands().iter().copied());
        reachable(&self.terms.all, operands.chain([self.pattern]), |_| false).into_vec()
    }

    /// The variables in `root` that the pattern does not match on their own.
    fn unbound(&self, root: TermId) -> Vec<TermId> {
        let matched = self.matched();
        self.terms
            .parts(root)
            .into_iter()
            .filter(|id| self.terms.is_variable(*id) && !matched.contains(id))
            .collect()
    }

    /// Computes each unbound variable from those that are bound, where an equation allows that.
    fn bind_variables(&mut self) -> Attempt<()> {
        if self.terms[self.pattern].op().is_none() || self.is_constant(self.pattern) {
            return obstacle(
                "the result of @src is no integer operation on a variable, so there is nothing to match",
            );
        }
        // `mul x, (shl 1, C)` has to match `mul x, 8`.
        for _ in 0..self.terms.all.len() {
            let is_computed = |id: &TermId| self.is_constant(*id) && !self.unbound(*id).is_empty();
            let Some(computed) = self.matched().into_iter().find(is_computed) else { break };
            let whole = self.terms.variable("", self.terms.width(computed));
            self.terms.names[whole] =
                Some(Symbol::new(&format!("C{}", self.terms.names[computed].map_or("", Symbol::as_str))));
            self.symbolic.insert(whole);
            self.substitute(computed, whole);
            let equation =
                self.terms.operation(IntOp::ICmp(Predicate::Eq), Default::default(), 1, &[computed, whole]);
            self.guards.push(equation);
        }
        while let Some((variable, value)) =
            self.guards.clone().into_iter().find_map(|guard| self.solve(guard))
        {
            self.substitute(variable, value);
        }
        let is_trivial = |guard: TermId| {
            let term = &self.terms[guard];
            term.op() == Some(IntOp::ICmp(Predicate::Eq)) && term.operands()[0] == term.operands()[1]
        };
        self.guards = self
            .guards
            .iter()
            .copied()
            .filter(|&id| self.unbound(id).is_empty() && !is_trivial(id))
            .collect();
        match self.unbound(self.replacement).first().and_then(|&id| self.terms.names[id]) {
            Some(name) => {
                obstacle(format!("@tgt needs %{name}, which matching the result of @src does not find"))
            }
            None => Ok(()),
        }
    }

    fn substitute(&mut self, old: TermId, new: TermId) {
        for root in [&mut self.pattern, &mut self.replacement].into_iter().chain(&mut self.guards) {
            *root = self.terms.replace(*root, old, new);
        }
    }

    /// An unbound variable in an equation, and the value that it may have.
    fn solve(&mut self, guard: TermId) -> Option<(TermId, TermId)> {
        use IntOp::*;
        let (Some(ICmp(Predicate::Eq)), &[a, b]) = (self.terms[guard].op(), self.terms[guard].operands())
        else {
            return None;
        };
        let (mut unknown, mut value) = self.unknown_first(a, b)?;
        while let Some(op) = self.terms[unknown].op() {
            let operands = self.terms[unknown].operands().to_vec();
            if let [narrow] = operands[..] {
                (unknown, value) =
                    (narrow, op.is_cast().then(|| self.terms.resize(value, self.terms.width(narrow)))?);
                continue;
            }
            let (inner, other) = self.unknown_first(operands[0], operands[1])?;
            let terms = &mut self.terms;
            let mut distance = |count| {
                let [after, before] = [value, other].map(|id| terms.plain(count, &[id]));
                let is_edge = terms
                    .value(other)
                    .is_some_and(|it| if count == Cttz { it.unsigned() % 2 == 1 } else { it.is_negative() });
                if is_edge { after } else { terms.plain(Sub, &[after, before]) }
            };
            value = match (op, inner == operands[0]) {
                (Shl, false) => distance(Cttz),
                (LShr, false) => distance(Ctlz),
                (Sub, false) => terms.plain(Sub, &[other, value]),
                (Add, _) => terms.plain(Sub, &[value, other]),
                (Xor, _) => terms.plain(Xor, &[value, other]),
                (Mul, _) => terms.plain(UDiv, &[value, other]),
                (Sub, true) => terms.plain(Add, &[value, other]),
                (Shl, true) => terms.plain(LShr, &[value, other]),
                _ => return None,
            };
            unknown = inner;
        }
        Some((unknown, value))
    }

    /// The one of two terms that has unbound variables, then the one that has none.
    fn unknown_first(&self, a: TermId, b: TermId) -> Option<(TermId, TermId)> {
        match (self.unbound(a).is_empty(), self.unbound(b).is_empty()) {
            (false, true) => Some((a, b)),
            (true, false) => Some((b, a)),
            _ => None,
        }
    }
}

/// `%C`, `%C1` and `%CMask`, but not `%Cond` or `%Cmp`.
fn is_constant_name(name: &str, width: u32) -> bool {
    name.strip_prefix('C').is_some_and(|rest| width > 1 || rest.starts_with(|c: char| c.is_ascii_digit()))
}
