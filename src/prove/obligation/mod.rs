//! Turns a claim into a circuit that is true of exactly its counterexamples.
//!
//! A variable is a set of values from which each use draws one, and any of its lanes may be poison. The worst set
//! has only the values that the target draws, since a larger one gives the source more to choose from and the
//! guards more to exclude. So each use in the target is an input, and the source's uses range over those few
//! inputs, which needs no quantifier.

mod flags;
mod guards;

use cranelift_entity::SecondaryMap;

use super::claim::Claim;
use super::terms::{self, Datum, critical_operands};
use crate::circuit::{Shape, Wire};
use crate::decide::Query;
use crate::encode::{Comparison, Encoder, Licence, Memory, Modelled, Scalar, Value, unmodelled};
use crate::ir::{Bits, Flags, IntOp, Type};
use crate::rules::{Guard, TermId, TermKind};

/// The most outcomes of one term that are spelled out.
const MAX_OUTCOMES: usize = 96;

/// A shared term that varies is copied for each use, which can take exponentially many steps.
const MAX_STEPS: u32 = 20_000;

/// How the source's freedom among the values of its variables is written down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Freedom {
    /// As a list of outcomes. If that is not complete, the circuit is true of more than the counterexamples.
    Listed,
    /// As choices of the circuit.
    Quantified,
}

pub struct Obligation {
    pub encoder: Encoder<'static>,
    /// Whether the inputs refute the claim.
    pub fails: Wire,
    /// Whether the guards hold, and not merely because something is poison.
    pub applies: Wire,
    /// Whether `fails` is true of nothing but counterexamples.
    pub is_exact: bool,
    /// What the uses of each term in the target see; for a variable, all its values.
    pub drawn: SecondaryMap<TermId, Vec<Datum>>,
    /// Whether each lane of each variable and each loose term is made poison.
    pub poisoned: SecondaryMap<TermId, Vec<Wire>>,
    /// Whether each loose term has `nsz`.
    pub unsigned_zeros: SecondaryMap<TermId, Option<Wire>>,
    /// Whether `...` stands for each of the flags that it can.
    pub shared_flags: Vec<(Flags, Wire)>,
    /// The target's result beside each outcome of the source.
    pub comparisons: Vec<Comparison>,
    pub target_is_undefined: Wire,
}

impl Obligation {
    pub fn new(claim: &Claim, freedom: Freedom) -> Modelled<Self> {
        let mut builder = Builder::new(claim, freedom)?;
        let (target, target_is_undefined) = builder.run_target()?;
        let known = builder.hypotheses()?;
        builder.encoder.turn_to_source();
        let assumed = builder.assumptions()?;
        let source = builder.outcomes(claim.source.result)?;
        let source_traps = builder.source_traps()?;
        let applies = builder.applies(assumed)?;
        let Builder { mut encoder, is_exact, drawn, poisoned, unsigned_zeros, shared_flags, .. } = builder;
        let compare = |outcome: &Datum| match outcome {
            Datum::Value(value) => Ok(encoder.compare(&value.lanes, target.lanes())),
            Datum::Memory(memory) => encoder.compare_memories([memory, target.memory()], &[]),
        };
        let comparisons = source.iter().map(compare).collect::<Modelled<Vec<_>>>()?;
        let (axioms, circuit) = (encoder.axioms(), &mut encoder.circuit);
        let is_explained = circuit.any(comparisons.iter().map(|comparison| comparison.holds));
        let is_new = circuit.not(is_explained);
        let (is_wrong, is_defined) = (circuit.any([target_is_undefined, is_new]), circuit.not(source_traps));
        let fails = circuit.all(
            [axioms, known, assumed, is_wrong].into_iter().chain(claim.trap_excuses().then_some(is_defined)),
        );
        let applies = circuit.all([axioms, applies]);
        Ok(Self {
            encoder,
            fails,
            applies,
            is_exact,
            drawn,
            poisoned,
            unsigned_zeros,
            shared_flags,
            comparisons,
            target_is_undefined,
        })
    }

    pub fn query(&mut self) -> Query<'_> {
        let shown = Vec::from_iter(self.comparisons[0].target.iter().map(|lane| lane.bits));
        let aims = Vec::from_iter((!shown.is_empty()).then_some(shown));
        Query { circuit: &mut self.encoder.circuit, fails: self.fails, doubts: &self.encoder.doubts, aims }
    }
}

struct Builder<'a> {
    claim: &'a Claim<'a>,
    freedom: Freedom,
    encoder: Encoder<'static>,
    is_exact: bool,
    steps: u32,
    drawn: SecondaryMap<TermId, Vec<Datum>>,
    poisoned: SecondaryMap<TermId, Vec<Wire>>,
    unsigned_zeros: SecondaryMap<TermId, Option<Wire>>,
    shared_flags: Vec<(Flags, Wire)>,
    /// What each operation has picked where it is free to, such as its NaN. It is executed once, so it picks once.
    picks: SecondaryMap<TermId, Vec<Wire>>,
    /// How many of each variable's values are in use.
    cursors: SecondaryMap<TermId, usize>,
    /// Counts the draws and choices that another use of the same term would make anew.
    variations: u32,
    /// The terms that are the same at each use in the target.
    steady: SecondaryMap<TermId, Option<Datum>>,
    /// The outcomes in the source, where they serve each use.
    listed: SecondaryMap<TermId, Vec<Datum>>,
}

impl<'a> Builder<'a> {
    fn new(claim: &'a Claim<'a>, freedom: Freedom) -> Modelled<Self> {
        let (drawn, poisoned, unsigned_zeros, picks, cursors, steady, listed) = Default::default();
        let mut encoder = Encoder::new(claim.typing.module(), claim.licence);
        encoder.leave_null_open();
        let (is_exact, steps, variations) = (true, 0, 0);
        let is_shared = |flag| {
            let bit = encoder.circuit.input(Shape::Uniform(1));
            (flag, encoder.circuit.is_set(bit))
        };
        let shared_flags = claim.open_flags().iter().map(is_shared).collect();
        let mut this = Self {
            claim,
            freedom,
            encoder,
            is_exact,
            steps,
            drawn,
            poisoned,
            unsigned_zeros,
            shared_flags,
            picks,
            cursors,
            variations,
            steady,
            listed,
        };
        for (id, term) in &claim.rule.terms {
            if term.is_constant || matches!(term.kind, TermKind::Poison | TermKind::Null) {
                let operands: Vec<_> =
                    term.operands().iter().map(|&id| this.listed[id][0].value().clone()).collect();
                let value = Datum::Value(
                    match terms::constant(&mut this.encoder, &claim.rule, claim.typing, id, &operands) {
                        // A constant that needs the bits of a real may be anything.
                        Err(_) if claim.licence == Licence::Algebra => {
                            this.encoder.input(claim.type_of(id))?
                        }
                        value => value?,
                    },
                );
                (this.steady[id], this.listed[id], this.drawn[id]) =
                    (Some(value.clone()), vec![value.clone()], vec![value]);
            }
        }
        Ok(this)
    }

    fn step(&mut self) -> Modelled<()> {
        self.steps += 1;
        if self.steps < MAX_STEPS { Ok(()) } else { unmodelled("so many uses of values that may be `undef`") }
    }

    /// The target's result, and whether it has undefined behaviour.
    fn run_target(&mut self) -> Modelled<(Datum, Wire)> {
        let claim = self.claim;
        // Others may have seen what a `freeze` of the source gives, so the source cannot pick that.
        for id in claim.freezes().concat() {
            self.draw(id)?;
        }
        // One fault is enough, so the search for each may use the same values of the variables.
        let start = self.cursors.clone();
        let (result, mut faults) = (self.draw(claim.target.result)?, Vec::new());
        for &id in &claim.target.trapping {
            self.cursors.clone_from(&start);
            let operands = critical_operands(&claim.rule, id);
            let (a, b) = (self.draw(operands[0])?, self.draw(operands[1])?);
            faults.push(terms::traps(
                &mut self.encoder,
                &claim.rule,
                claim.typing,
                id,
                [a.value(), b.value()],
            )?);
        }
        Ok((result, self.encoder.circuit.any(faults)))
    }

    /// What one more use of a term may see, as a function of the inputs.
    fn draw(&mut self, id: TermId) -> Modelled<Datum> {
        if let Some(datum) = &self.steady[id] {
            return Ok(datum.clone());
        }
        self.step()?;
        let (claim, before) = (self.claim, self.variations);
        let datum = match claim.rule.terms[id].kind {
            TermKind::Operation { op, flags, ref operands, .. } => {
                let mut operands = operands.iter().map(|&id| self.draw(id)).collect::<Modelled<Vec<_>>>()?;
                match op.as_int() {
                    Some(IntOp::Freeze) => self.variations = before,
                    Some(IntOp::AnyExt) => {
                        self.variations += 1;
                        operands.push(Datum::Value(self.encoder.input(claim.type_of(id))?));
                    }
                    _ => {}
                }
                self.operation(id, op, flags, &operands)?
            }
            _ => self.draw_variable(id)?,
        };
        if !self.drawn[id].contains(&datum) {
            self.drawn[id].push(datum.clone());
        }
        self.steady[id] = (self.variations == before).then(|| datum.clone());
        Ok(datum)
    }

    fn draw_variable(&mut self, id: TermId) -> Modelled<Datum> {
        let claim = self.claim;
        let is_settled = |guard: &Guard| matches!(*guard, Guard::NotUndef(subject) if subject == id);
        let is_address = |&access: &TermId| {
            claim.trap_excuses()
                && claim.rule.terms[access].op().is_none()
                && critical_operands(&claim.rule, access)[0] == id
        };
        if claim.variables_vary
            && !claim.rule.guards.iter().any(is_settled)
            && !claim.source.trapping.iter().any(is_address)
        {
            self.variations += 1;
        }
        self.cursors[id] += 1;
        Ok(match (self.drawn[id].get(self.cursors[id] - 1), claim.type_of(id)) {
            (Some(known), _) => known.clone(),
            (None, ty) if ty.is_void() => {
                let TermKind::Variable(name) = claim.rule.terms[id].kind else {
                    unreachable!("only a variable is drawn")
                };
                Datum::Memory(Memory::named(&format!("{name}{}", "'".repeat(self.cursors[id] - 1))))
            }
            (None, ty) => {
                let value = self.encoder.input(ty)?;
                Datum::Value(self.or_poison(id, value))
            }
        })
    }

    /// What one use of a term in the source may see. The target has drawn all its values by now.
    fn outcomes(&mut self, id: TermId) -> Modelled<Vec<Datum>> {
        if !self.listed[id].is_empty() {
            return Ok(self.listed[id].clone());
        }
        self.step()?;
        let (claim, before) = (self.claim, self.variations);
        let outcomes = match claim.rule.terms[id].kind {
            TermKind::Operation { op, .. } if op.as_int() == Some(IntOp::Freeze) => self.drawn[id].clone(),
            TermKind::Operation { op, flags, ref operands, .. } => {
                let mut lists = operands.iter().map(|&id| self.outcomes(id)).collect::<Modelled<Vec<_>>>()?;
                if op.as_int() == Some(IntOp::AnyExt) {
                    lists.push(self.any_value(claim.type_of(id))?);
                }
                // What the target draws from a shared term is the likeliest explanation of its result.
                let mut outcomes =
                    if self.freedom == Freedom::Listed { self.drawn[id].clone() } else { Vec::new() };
                for operands in self.combinations(&lists) {
                    let datum = self.operation(id, op, flags, &operands)?;
                    outcomes.extend((!outcomes.contains(&datum)).then_some(datum));
                }
                outcomes
            }
            _ => self.variable_outcomes(id)?,
        };
        if self.variations == before {
            self.listed[id] = outcomes.clone();
        }
        Ok(outcomes)
    }

    fn variable_outcomes(&mut self, id: TermId) -> Modelled<Vec<Datum>> {
        if self.drawn[id].is_empty() {
            self.draw(id)?;
        }
        let values = self.drawn[id].clone();
        let is_memory = self.claim.type_of(id).is_void();
        if self.freedom == Freedom::Listed || values.len() == 1 {
            // A list lacks the loads that take some bytes from one view of memory, and some from another.
            self.is_exact &= !is_memory || values.len() == 1;
            return Ok(values);
        }
        self.variations += 1;
        if is_memory {
            return Ok(vec![Datum::Memory(Memory::any_of(values.iter().map(Datum::memory)))]);
        }
        let width = (values.len() - 1).ilog2() + 1;
        let (index, mut chosen) =
            (self.encoder.circuit.choice(Shape::Uniform(width)), values[0].value().clone());
        for (position, value) in values.iter().enumerate().skip(1) {
            let is_chosen = self.encoder.circuit.is(index, Bits::new(width, position as u128));
            chosen = self.encoder.either_value(is_chosen, value.value(), &chosen);
        }
        Ok(vec![Datum::Value(chosen)])
    }

    /// The outcomes of an integer that is `undef`. A list has those that are likely to explain the target's result.
    fn any_value(&mut self, ty: Type) -> Modelled<Vec<Datum>> {
        if self.freedom == Freedom::Quantified {
            self.variations += 1;
            let choose = |encoder: &mut Encoder, ty| {
                let bits = encoder.circuit.choice(encoder.shape(ty));
                encoder.plain(bits)
            };
            return Ok(vec![Datum::Value(self.encoder.build(ty, choose)?)]);
        }
        self.is_exact = false;
        let width = self.encoder.shape(ty).width();
        let (zero, ones) =
            (self.encoder.splat(ty, Bits::zero(width))?, self.encoder.splat(ty, Bits::all_ones(width))?);
        let terms = self.claim.rule.terms.keys().rev().filter(|&id| self.claim.type_of(id) == ty);
        let frozen = |datum: &Datum| {
            let freeze = |lane: &Scalar| Scalar {
                bits: self.encoder.circuit.freeze(lane.bits, zero.lanes[0].bits),
                ..*lane
            };
            Value { ty, lanes: datum.lanes().iter().map(freeze).collect() }
        };
        let likely: Vec<_> = terms.flat_map(|id| &self.drawn[id]).map(frozen).collect();
        Ok(likely.into_iter().chain([zero, ones]).map(Datum::Value).collect())
    }

    /// Ways to take one from each list, those of the earliest entries first.
    fn combinations(&mut self, lists: &[Vec<Datum>]) -> Vec<Vec<Datum>> {
        let mut depth = lists.iter().map(Vec::len).max().unwrap_or(0);
        while lists.iter().map(|list| list.len().min(depth)).product::<usize>() > MAX_OUTCOMES {
            (depth, self.is_exact) = (depth - 1, false);
        }
        lists.iter().fold(vec![Vec::new()], |rows, list| {
            let extended = |row: &Vec<Datum>, datum| row.iter().chain([datum]).cloned().collect();
            rows.iter().flat_map(|row| list.iter().take(depth).map(|datum| extended(row, datum))).collect()
        })
    }

    fn source_traps(&mut self) -> Modelled<Wire> {
        let (claim, mut traps) = (self.claim, Vec::new());
        for &id in &claim.source.trapping {
            let lists = critical_operands(&claim.rule, id).into_iter().map(|id| self.outcomes(id));
            let lists = lists.collect::<Modelled<Vec<_>>>()?;
            for row in self.combinations(&lists) {
                traps.push(terms::traps(
                    &mut self.encoder,
                    &claim.rule,
                    claim.typing,
                    id,
                    [row[0].value(), row[1].value()],
                )?);
            }
        }
        Ok(self.encoder.circuit.any(traps))
    }
}
