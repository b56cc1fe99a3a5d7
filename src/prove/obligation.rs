//! Turns a claim into a circuit that is true of exactly its counterexamples.
//!
//! A variable is poison, or a set of values from which each use draws one. The worst set has only the values
//! that the target draws, since a larger one gives the source more to choose from and the guards more to
//! exclude. So each use in the target is an input, and the source's uses range over those few inputs,
//! which needs no quantifier.

use cranelift_entity::SecondaryMap;
use smallvec::{SmallVec, smallvec};

use super::circuit::{Circuit, Shape, Wire};
use super::claim::Claim;
use crate::ir::{Bits, Flags, IntOp};
use crate::rules::{Guard, TermId, TermKind, literal_fits};

/// The most outcomes of one term that are spelled out.
const MAX_OUTCOMES: usize = 96;

/// A shared term that varies is copied for each use, which can take exponentially many steps.
const MAX_STEPS: u32 = 20_000;

/// How the source's freedom is written down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    /// As a list of outcomes. If that is not complete, the circuit is true of more than the counterexamples.
    Listed,
    /// As choices of the circuit.
    Quantified,
}

pub struct Obligation {
    pub circuit: Circuit,
    /// Whether the inputs refute the claim.
    pub fails: Wire,
    /// Whether the guards hold, and not merely because something is poison.
    pub applies: Wire,
    /// Whether `fails` is true of nothing but counterexamples.
    pub is_exact: bool,
    /// What the uses of each term in the target see; for a variable, all its values.
    pub drawn: SecondaryMap<TermId, Wires>,
    /// Whether each variable and each loose term is made poison.
    pub poisoned: SecondaryMap<TermId, Option<Wire>>,
    pub source: Wires,
    pub target: Wire,
    pub target_is_undefined: Wire,
}

type Wires = SmallVec<[Wire; 2]>;

impl Obligation {
    /// None if it is too large.
    pub fn new(claim: &Claim, freedom: Freedom) -> Option<Self> {
        let mut builder = Builder::new(claim, freedom);
        let (target, target_is_undefined) = builder.run_target()?;
        let assumed = builder.assumptions()?;
        let source = builder.outcomes(claim.source.result)?;
        let source_traps = builder.source_traps()?;
        let applies = builder.applies(assumed)?;
        let Builder { mut circuit, is_exact, drawn, poisoned, .. } = builder;
        let explanations: Vec<_> = source
            .iter()
            .flat_map(|&outcome| [circuit.is_poison(outcome), circuit.same(outcome, target)])
            .collect();
        let is_explained = circuit.any(explanations);
        let is_new = circuit.not(is_explained);
        let is_wrong = circuit.any([target_is_undefined, is_new]);
        let is_defined = circuit.not(source_traps);
        let fails =
            circuit.all([assumed, is_wrong].into_iter().chain(claim.trap_excuses.then_some(is_defined)));
        Some(Self { circuit, fails, applies, is_exact, drawn, poisoned, source, target, target_is_undefined })
    }
}

/// The value of a constant term, given those of its operands. It is poison where the rule does not apply.
pub fn constant(
    circuit: &mut Circuit,
    kind: &TermKind,
    width: u32,
    operands: &[Wire],
    widths: &[u32],
) -> Wire {
    match *kind {
        TermKind::Symbolic(_) => circuit.input(Shape::Int(width)),
        TermKind::Literal(value) if literal_fits(value, width) => {
            circuit.constant(Bits::from_signed(width, value))
        }
        TermKind::WidthOf(of) => {
            let bits = circuit.constant(Bits::new(u32::BITS, widths[of.as_u32() as usize].into()));
            circuit.resize(Flags::NUW, width, bits)
        }
        TermKind::Converted(_) => circuit.resize(Flags::NUW, width, operands[0]),
        TermKind::Operation { op: IntOp::AnyExt, .. } => circuit.resize(Flags::empty(), width, operands[0]),
        TermKind::Operation { op: IntOp::Freeze, .. } => {
            let zero = circuit.constant(Bits::zero(width));
            circuit.freeze(operands[0], zero)
        }
        TermKind::Operation { op, flags, .. } => circuit.operation(op, flags, width, operands),
        TermKind::Literal(_) | TermKind::Poison | TermKind::Variable(_) => circuit.poison(width),
    }
}

struct Builder<'a> {
    claim: &'a Claim<'a>,
    freedom: Freedom,
    circuit: Circuit,
    is_exact: bool,
    steps: u32,
    drawn: SecondaryMap<TermId, Wires>,
    poisoned: SecondaryMap<TermId, Option<Wire>>,
    /// How many of each variable's values are in use.
    cursors: SecondaryMap<TermId, usize>,
    /// Counts the draws and choices that another use of the same term would make anew.
    variations: u32,
    /// The terms that are the same at each use in the target.
    steady: SecondaryMap<TermId, Option<Wire>>,
    /// The outcomes in the source, where they serve each use.
    listed: SecondaryMap<TermId, Wires>,
}

impl<'a> Builder<'a> {
    fn new(claim: &'a Claim<'a>, freedom: Freedom) -> Self {
        let mut this = Self {
            claim,
            freedom,
            circuit: Circuit::default(),
            is_exact: true,
            steps: 0,
            drawn: SecondaryMap::new(),
            poisoned: SecondaryMap::new(),
            cursors: SecondaryMap::new(),
            variations: 0,
            steady: SecondaryMap::new(),
            listed: SecondaryMap::new(),
        };
        for (id, term) in claim.terms {
            if term.is_constant || matches!(term.kind, TermKind::Poison) {
                let operands: Wires = term.operands().iter().map(|&id| this.listed[id][0]).collect();
                let wire = constant(&mut this.circuit, &term.kind, claim.width(id), &operands, claim.widths);
                (this.steady[id], this.listed[id], this.drawn[id]) =
                    (Some(wire), smallvec![wire], smallvec![wire]);
            }
        }
        this
    }

    fn step(&mut self) -> Option<()> {
        self.steps += 1;
        (self.steps < MAX_STEPS).then_some(())
    }

    fn or_poison(&mut self, id: TermId, wire: Wire) -> Wire {
        let circuit = &mut self.circuit;
        let is_poison = *self.poisoned[id].get_or_insert_with(|| circuit.flag());
        let poison = circuit.poison(circuit.width(wire));
        circuit.either(is_poison, poison, wire)
    }

    fn operation(&mut self, id: TermId, op: IntOp, flags: Flags, operands: &[Wire]) -> Wire {
        let wire = match op {
            IntOp::AnyExt => self.circuit.extend_with(operands[0], operands[1]),
            _ => self.circuit.operation(op, flags, self.claim.width(id), operands),
        };
        if self.claim.loose.contains(&id) { self.or_poison(id, wire) } else { wire }
    }

    fn source_picks_freezes(&self) -> bool {
        self.claim.source_freezes && self.freedom == Freedom::Quantified
    }

    /// The target's result, and whether it has undefined behaviour.
    fn run_target(&mut self) -> Option<(Wire, Wire)> {
        let claim = self.claim;
        let is_freeze =
            |id: &TermId| claim.terms[*id].op() == Some(IntOp::Freeze) && !claim.terms[*id].is_constant;
        let mut freezes: Vec<_> = claim.parts(&claim.source).into_iter().filter(is_freeze).collect();
        if self.source_picks_freezes() {
            freezes.clear();
        }
        self.is_exact &= freezes.is_empty() || !claim.source_freezes;
        for id in freezes.into_iter().chain(claim.parts(&claim.target).into_iter().filter(is_freeze)) {
            self.draw(id)?;
        }
        // One fault is enough, so the search for each may use the same values of the variables.
        let start = self.cursors.clone();
        let result = self.draw(claim.target.result)?;
        let mut faults = Vec::new();
        for &id in &claim.target.divisions {
            self.cursors.clone_from(&start);
            let (op, operands) = (claim.terms[id].op()?, claim.terms[id].operands());
            let operands = [self.draw(operands[0])?, self.draw(operands[1])?];
            faults.push(self.circuit.traps(op, operands));
        }
        for guard in claim.target.guards {
            self.cursors.clone_from(&start);
            let is_met = self.guard(guard, &mut |this, id| Some(smallvec![this.draw(id)?]))?;
            faults.push(self.circuit.not(is_met));
        }
        Some((result, self.circuit.any(faults)))
    }

    /// What one more use of a term may see, as a function of the inputs.
    fn draw(&mut self, id: TermId) -> Option<Wire> {
        if let Some(wire) = self.steady[id] {
            return Some(wire);
        }
        self.step()?;
        let (claim, before, width) = (self.claim, self.variations, self.claim.width(id));
        let wire = match claim.terms[id].kind {
            TermKind::Operation { op: IntOp::Freeze, ref operands, .. } => {
                let (operand, fallback) = (self.draw(operands[0])?, self.circuit.input(Shape::Int(width)));
                self.variations = before;
                self.circuit.freeze(operand, fallback)
            }
            TermKind::Operation { op, flags, ref operands } => {
                let mut operands = operands.iter().map(|&id| self.draw(id)).collect::<Option<Vec<_>>>()?;
                if op == IntOp::AnyExt {
                    self.variations += 1;
                    operands.push(self.circuit.input(Shape::Int(width)));
                }
                self.operation(id, op, flags, &operands)
            }
            _ if claim.undef.contains(&id) => {
                self.variations += 1;
                self.circuit.input(Shape::Int(width))
            }
            _ => self.draw_variable(id),
        };
        if !self.drawn[id].contains(&wire) {
            self.drawn[id].push(wire);
        }
        self.steady[id] = (self.variations == before).then_some(wire);
        Some(wire)
    }

    fn draw_variable(&mut self, id: TermId) -> Wire {
        let is_settled = |guard: &Guard| matches!(*guard, Guard::NotUndef(subject) if subject == id);
        if self.claim.variables_vary && !self.claim.source.guards.iter().any(is_settled) {
            self.variations += 1;
        }
        self.cursors[id] += 1;
        self.drawn[id].get(self.cursors[id] - 1).copied().unwrap_or_else(|| {
            let value = self.circuit.input(Shape::Int(self.claim.width(id)));
            self.or_poison(id, value)
        })
    }

    /// What one use of a term in the source may see. The target has drawn all its values by now.
    fn outcomes(&mut self, id: TermId) -> Option<Wires> {
        if !self.listed[id].is_empty() {
            return Some(self.listed[id].clone());
        }
        self.step()?;
        let (claim, before, width) = (self.claim, self.variations, self.claim.width(id));
        let outcomes = match claim.terms[id].kind {
            TermKind::Operation { op: IntOp::Freeze, ref operands, .. } if self.source_picks_freezes() => {
                let (operand, fallback) =
                    (self.outcomes(operands[0])?[0], self.circuit.choice(Shape::Int(width)));
                self.variations = before;
                smallvec![self.circuit.freeze(operand, fallback)]
            }
            TermKind::Operation { op: IntOp::Freeze, .. } => self.drawn[id].clone(),
            TermKind::Operation { op, flags, ref operands } => {
                let mut lists = operands.iter().map(|&id| self.outcomes(id)).collect::<Option<Vec<_>>>()?;
                lists.extend((op == IntOp::AnyExt).then(|| self.any_value(width)));
                // What the target draws from a shared term is the likeliest explanation of its result.
                let mut outcomes =
                    if self.freedom == Freedom::Listed { self.drawn[id].clone() } else { Wires::new() };
                for operands in self.combinations(&lists) {
                    let wire = self.operation(id, op, flags, &operands);
                    outcomes.extend((!outcomes.contains(&wire)).then_some(wire));
                }
                outcomes
            }
            _ if claim.undef.contains(&id) => self.any_value(width),
            _ => self.variable_outcomes(id)?,
        };
        if self.variations == before {
            self.listed[id] = outcomes.clone();
        }
        Some(outcomes)
    }

    fn variable_outcomes(&mut self, id: TermId) -> Option<Wires> {
        if self.drawn[id].is_empty() {
            self.draw(id)?;
        }
        let values = self.drawn[id].clone();
        if self.freedom == Freedom::Listed || values.len() == 1 {
            return Some(values);
        }
        self.variations += 1;
        let width = (values.len() - 1).ilog2() + 1;
        let index = self.circuit.choice(Shape::Int(width));
        let chosen = values.iter().enumerate().skip(1).fold(values[0], |rest, (position, &value)| {
            let is_chosen = self.circuit.is(index, Bits::new(width, position as u128));
            self.circuit.either(is_chosen, value, rest)
        });
        Some(smallvec![chosen])
    }

    /// The outcomes of `undef`. A list has those that are likely to explain the target's result.
    fn any_value(&mut self, width: u32) -> Wires {
        if self.freedom == Freedom::Quantified {
            self.variations += 1;
            return smallvec![self.circuit.choice(Shape::Int(width))];
        }
        self.is_exact = false;
        let zero = self.circuit.constant(Bits::zero(width));
        let terms = self.claim.terms.keys().rev().filter(|&id| self.claim.width(id) == width);
        let likely = terms.flat_map(|id| &self.drawn[id]).map(|&wire| self.circuit.freeze(wire, zero));
        let mut outcomes: Wires = likely.collect();
        outcomes.extend([zero, self.circuit.constant(Bits::all_ones(width))]);
        outcomes
    }

    /// Ways to take one from each list, those of the earliest entries first.
    fn combinations(&mut self, lists: &[Wires]) -> Vec<SmallVec<[Wire; 3]>> {
        let mut depth = lists.iter().map(Wires::len).max().unwrap_or(0);
        while lists.iter().map(|list| list.len().min(depth)).product::<usize>() > MAX_OUTCOMES {
            (depth, self.is_exact) = (depth - 1, false);
        }
        lists.iter().fold(vec![SmallVec::new()], |rows, list| {
            let extended = |row: &SmallVec<[Wire; 3]>, &wire| row.iter().copied().chain([wire]).collect();
            rows.iter().flat_map(|row| list.iter().take(depth).map(|wire| extended(row, wire))).collect()
        })
    }

    fn source_traps(&mut self) -> Option<Wire> {
        let mut traps = Vec::new();
        for &id in &self.claim.source.divisions {
            let (op, operands) = (self.claim.terms[id].op()?, self.claim.terms[id].operands());
            let lists = [self.outcomes(operands[0])?, self.outcomes(operands[1])?];
            traps
                .extend(self.combinations(&lists).iter().map(|row| self.circuit.traps(op, [row[0], row[1]])));
        }
        Some(self.circuit.any(traps))
    }

    fn assumptions(&mut self) -> Option<Wire> {
        let claim = self.claim;
        let constants = claim.terms.iter().filter(|(_, term)| term.is_constant);
        let mut truths: Vec<_> = constants.map(|(id, _)| self.circuit.is_value(self.listed[id][0])).collect();
        for &(term, number) in &claim.equations {
            let value = self.circuit.resize(Flags::NUW, u32::BITS, self.listed[term][0]);
            truths.push(self.circuit.is(value, Bits::new(u32::BITS, number.into())));
        }
        for guard in claim.source.guards {
            truths.push(self.guard(guard, &mut Self::outcomes)?);
        }
        Some(self.circuit.all(truths))
    }

    /// Whether `guard` is true of all that `uses` gives for its terms.
    fn guard(
        &mut self,
        guard: &Guard,
        uses: &mut impl FnMut(&mut Self, TermId) -> Option<Wires>,
    ) -> Option<Wire> {
        let truths: Vec<_> = match *guard {
            Guard::Holds(id) => {
                let is_false: Vec<_> =
                    uses(self, id)?.into_iter().map(|wire| self.circuit.is(wire, Bits::zero(1))).collect();
                let is_false = self.circuit.any(is_false);
                vec![self.circuit.not(is_false)]
            }
            Guard::NotPoison(id) => {
                uses(self, id)?.into_iter().map(|wire| self.circuit.is_value(wire)).collect()
            }
            Guard::NotUndef(id) => {
                let first = uses(self, id)?[0];
                uses(self, id)?.into_iter().map(|wire| self.circuit.same(first, wire)).collect()
            }
            Guard::Hint(..) => Vec::new(),
            Guard::All(ref guards) | Guard::Any(ref guards) => {
                guards.iter().map(|guard| self.guard(guard, uses)).collect::<Option<_>>()?
            }
        };
        Some(if matches!(guard, Guard::Any(_)) { self.circuit.any(truths) } else { self.circuit.all(truths) })
    }

    fn applies(&mut self, assumed: Wire) -> Option<Wire> {
        let flags: Vec<_> = self.poisoned.values().flatten().copied().collect();
        let is_poisoned = self.circuit.any(flags);
        let mut truths = vec![assumed, self.circuit.not(is_poisoned)];
        for guard in self.claim.source.guards {
            if let Guard::Holds(id) = *guard {
                let outcome = self.outcomes(id)?[0];
                truths.push(self.circuit.is_value(outcome));
            }
        }
        Some(self.circuit.all(truths))
    }
}
