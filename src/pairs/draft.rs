//! The pattern, replacement and guards that a pair suggests. Nothing here is trusted: the rule is proved later.

use super::translate::{Difference, Translation};
use crate::generalize::{Attempt, Draft, obstacle};
use crate::generalize::{Kind, TermId, Terms};
use crate::ir::{Constant, ConstantKind, IntOp, Op, Predicate};

/// What an argument with a name such as `%C1` matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Capitals {
    Constants,
    AnyValue,
}

/// What becomes of the lanes of a vector constant that are poison or `undef`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Gaps {
    /// They take the value of another lane, which often leaves a splat. Masks of shuffles keep theirs.
    Filled,
    Kept,
}

/// One way to read a difference as a rule.
#[derive(Clone, Copy)]
pub struct Reading {
    pub capitals: Capitals,
    pub gaps: Gaps,
    /// Whether the branches on the way are guards.
    pub uses_branches: bool,
    /// Whether a PHI below the root is the selects that it amounts to, and not any value.
    pub opens_phis: bool,
    /// Whether the PHIs of a loop are recurrences, and not any values.
    pub opens_loop: bool,
}

impl Reading {
    /// Those that give the more general rule come first.
    pub fn all(capitals: Capitals) -> impl Iterator<Item = Self> {
        (0..16).map(move |bits| Self {
            capitals,
            gaps: if bits & 1 == 0 { Gaps::Filled } else { Gaps::Kept },
            opens_phis: bits & 2 != 0,
            uses_branches: bits & 4 != 0,
            opens_loop: bits & 8 != 0,
        })
    }
}

impl Draft {
    pub fn new(translation: &Translation, difference: &Difference, reading: Reading) -> Attempt<Self> {
        let Translation { terms, source, target, .. } = translation;
        let is_capital = |id: &TermId| {
            let width = terms[*id].ty.lane_width().filter(|_| terms[*id].is_variable());
            terms.names[*id].zip(width).is_some_and(|(name, width)| is_constant_name(name.as_str(), width))
        };
        let mut draft = Self {
            pattern: difference.source,
            replacement: difference.target,
            guards: Vec::new(),
            noundef: [&source.noundef[..], &target.noundef].concat(),
            objects: source.objects.clone(),
            symbolic: terms
                .all
                .keys()
                .filter(is_capital)
                .filter(|_| reading.capitals == Capitals::Constants)
                .collect(),
            pays_on_any_value: target.operation_count < source.operation_count && source.assumed.is_empty(),
            terms: terms.clone(),
        };
        let branches = if reading.uses_branches { &difference.conditions[..] } else { &[] };
        for truth in [branches, &source.assumed, &target.assumed, &source.promised, &target.promised].concat()
        {
            draft.add_guard(truth);
        }
        if reading.opens_loop {
            draft.open_loop(&source.recurrences, &target.recurrences);
        }
        // The later of two PHIs goes first, since it may be made of the earlier.
        for &phi in source.phis.iter().rev().filter(|&&phi| !reading.opens_phis && phi != difference.source) {
            let name = terms.names[phi].map_or("phi", |name| name.as_str());
            let any = draft.terms.variable(format!("any value for {phi}"), name, terms[phi].ty);
            draft.substitute(phi, any);
        }
        if reading.gaps == Gaps::Filled {
            draft.fill_gaps();
        }
        draft.bind_variables()?;
        Ok(draft)
    }

    fn fill_gaps(&mut self) {
        let fill = |terms: &mut Terms, id: TermId| {
            let constant =
                terms[id].constant().filter(|it| matches!(it.kind(), ConstantKind::Aggregate(_)))?;
            let lanes = constant.lanes()?;
            let filler = *lanes.iter().find(|lane| lane.as_bits().is_some())?;
            let filled = lanes.iter().map(|&lane| if lane.as_bits().is_some() { lane } else { filler });
            Some(terms.constant(Constant::new(constant.ty(), ConstantKind::Aggregate(filled.collect()))))
        };
        for root in [&mut self.pattern, &mut self.replacement].into_iter().chain(&mut self.guards) {
            *root =
                self.terms.rebuild(*root, |terms, id, rebuilt| match (rebuilt.op(), rebuilt.kind.clone()) {
                    (Some(Op::ShuffleVector), Kind::Operation(action, flags, mut operands, number)) => {
                        operands[2] = terms[id].operands()[2];
                        Some(terms.add(Kind::Operation(action, flags, operands, number), rebuilt.ty))
                    }
                    _ => fill(terms, id),
                });
        }
    }

    fn add_guard(&mut self, truth: TermId) {
        let term = &self.terms[truth];
        let conjuncts = match (term.int_op(), term.operands()) {
            (Some(IntOp::And), &[a, b]) => vec![a, b],
            (Some(IntOp::Select), &[a, b, no]) if self.terms[no].known_truth() == Some(false) => vec![a, b],
            _ if self.guards.contains(&truth) || self.terms[truth].known_truth() == Some(true) => return,
            _ => return self.guards.push(truth),
        };
        conjuncts.into_iter().for_each(|conjunct| self.add_guard(conjunct));
    }

    /// The variables in `root` that the pattern does not match on their own, and that are no new recurrences.
    fn unbound(&self, root: TermId) -> Vec<TermId> {
        let matched = [self.matched(), self.recurrence_variables(root)].concat();
        self.terms
            .parts(root)
            .into_iter()
            .filter(|id| self.terms[*id].is_variable() && !matched.contains(id))
            .collect()
    }

    /// Computes each unbound variable from those that are bound, where an equation allows that.
    fn bind_variables(&mut self) -> Attempt<()> {
        if self.terms[self.pattern].action().is_none() || self.is_constant(self.pattern) {
            return obstacle(
                "@src has no operation on a variable there that rules know, so there is nothing to match",
            );
        }
        // `mul x, (shl 1, C)` has to match `mul x, 8`.
        for _ in 0..self.terms.all.len() {
            let is_computed = |id: &TermId| self.is_constant(*id) && !self.unbound(*id).is_empty();
            let Some(computed) = self.matched().into_iter().find(is_computed) else { break };
            let name = format!("C{}", self.terms.names[computed].map_or("", |name| name.as_str()));
            let whole = self.terms.variable(format!("value of {computed}"), &name, self.terms[computed].ty);
            self.symbolic.insert(whole);
            self.substitute(computed, whole);
            if self.terms[computed].ty.float_kind().is_some() {
                return obstacle(format!(
                    "@src computes a float from a constant, which the rule cannot tell from {name}"
                ));
            }
            let equation = self.terms.compare(Predicate::Eq, computed, whole);
            self.guards.push(equation);
        }
        while let Some((variable, value)) =
            self.guards.clone().into_iter().find_map(|guard| self.solve(guard))
        {
            self.substitute(variable, value);
        }
        let is_trivial = |guard: TermId| {
            let term = &self.terms[guard];
            term.int_op() == Some(IntOp::ICmp(Predicate::Eq)) && term.operands()[0] == term.operands()[1]
        };
        self.guards = self
            .guards
            .iter()
            .copied()
            .filter(|&id| self.unbound(id).is_empty() && !is_trivial(id))
            .collect();
        match self.unbound(self.replacement).first().and_then(|&id| self.terms.names[id]) {
            Some(name) => obstacle(format!("@tgt needs %{name}, which matching @src does not find")),
            None => Ok(()),
        }
    }

    fn substitute(&mut self, old: TermId, new: TermId) {
        for root in [&mut self.pattern, &mut self.replacement].into_iter().chain(&mut self.guards) {
            *root = self.terms.rebuild(*root, |_, id, _| (id == old).then_some(new));
        }
    }

    /// An unbound variable in an equation, and the value that it may have.
    fn solve(&mut self, guard: TermId) -> Option<(TermId, TermId)> {
        use IntOp::*;
        let (Some(ICmp(Predicate::Eq)), &[a, b]) = (self.terms[guard].int_op(), self.terms[guard].operands())
        else {
            return None;
        };
        let (mut unknown, mut value) = self.unknown_first(a, b)?;
        while !self.terms[unknown].is_variable() {
            let op = self.terms[unknown].int_op()?;
            let operands = self.terms[unknown].operands().to_vec();
            if let [narrow] = operands[..] {
                let width = self.terms[narrow].ty.int_width().filter(|_| op.is_cast())?;
                (unknown, value) = (narrow, self.terms.resize(ZExt, value, width));
                continue;
            }
            let (inner, other) = self.unknown_first(operands[0], operands[1])?;
            let terms = &mut self.terms;
            let mut distance = |count| {
                let [after, before] = [value, other].map(|id| terms.plain(count, &[id]));
                let is_edge = terms[other]
                    .value()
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
pub fn is_constant_name(name: &str, width: u32) -> bool {
    name.strip_prefix('C').is_some_and(|rest| width > 1 || rest.starts_with(|c: char| c.is_ascii_digit()))
}
