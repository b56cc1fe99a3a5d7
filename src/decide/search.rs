//! Looks for inputs that make a goal true for every value of the choices.
//!
//! Solvers are poor at quantifiers, and hopeless where floats or tables stand below one. So the choices are
//! replaced by *witnesses*: terms over the inputs that say what the source should choose, such as "the NaN that
//! the target returns". If no input defeats all witnesses, none defeats all choices. If one does, a second query
//! asks whether any choice answers that input. Where none does, it is a counterexample. Otherwise the answer
//! suggests another witness.

use rustc_hash::FxHashMap;

use crate::circuit::{Assignment, Circuit, FloatGate, Gate, Shape, Table, Unknown, Wire};
use crate::ir::{Bits, IntOp};
use crate::semantics::Lane;
use crate::smt::{self, Detail};
use crate::smt::{Answer, Solver};

/// The most witnesses that are learnt.
const MAX_ROUNDS: usize = 24;

/// After this many answers that no term explains, a solver's own quantifier is the better hope.
const MAX_UNEXPLAINED: usize = 4;

/// The most terms that are considered for one choice.
const MAX_CANDIDATES: usize = 31;

/// The most rewrites by `contract` and `arcp` of which each combination is tried at once.
const MAX_REWRITES: usize = 4;

/// A term over the inputs for each choice.
type Witness = Vec<Wire>;

/// `aims` are the lanes of each value that the target shows, and that the source has to match.
pub fn search(
    solver: &mut Solver,
    circuit: &Circuit,
    goal: Wire,
    aims: &[Vec<Wire>],
    steps: u64,
) -> anyhow::Result<Answer> {
    let cone = circuit.cone(&[goal]);
    let within = |all: &[Unknown]| -> Vec<_> {
        all.iter().copied().filter(|unknown| cone.binary_search(&unknown.wire).is_ok()).collect()
    };
    let (choices, inputs) = (within(&circuit.choices), within(&circuit.inputs));
    if choices.is_empty() {
        return solver.solve(circuit, goal, steps);
    }
    let mut search = Search { circuit: circuit.clone(), cone, goal, choices, inputs, aims };
    let first = search.first_witnesses();
    let mut defeats: Vec<_> = first.iter().map(|witness| search.instantiate(witness)).collect();
    let candidates: Vec<_> =
        (0..search.choices.len()).map(|index| search.candidates(index, &first)).collect();
    let (can_quantify, mut unexplained) = (smt::script(circuit, goal, Detail::Outline).is_some(), 0);
    for _ in 0..MAX_ROUNDS {
        let defeats_all = search.circuit.all(defeats.iter().copied());
        let assignment = match solver.solve(&search.circuit, defeats_all, steps)? {
            Answer::Satisfied(assignment) => assignment,
            other => return Ok(other),
        };
        let witness = match search.answer(solver, &assignment, Some(&candidates), steps)? {
            Reply::Witness(witness) => witness,
            _ => match search.answer(solver, &assignment, None, steps)? {
                Reply::None => return Ok(Answer::Satisfied(assignment)),
                Reply::Witness(witness) if !can_quantify || unexplained < MAX_UNEXPLAINED => {
                    unexplained += 1;
                    witness
                }
                _ => break,
            },
        };
        defeats.push(search.instantiate(&witness));
    }
    solver.solve(circuit, goal, steps)
}

enum Reply {
    Witness(Witness),
    None,
    Unknown,
}

struct Search<'a> {
    circuit: Circuit,
    cone: Vec<Wire>,
    goal: Wire,
    choices: Vec<Unknown>,
    inputs: Vec<Unknown>,
    aims: &'a [Vec<Wire>],
}

impl Search<'_> {
    fn instantiate(&mut self, witness: &Witness) -> Wire {
        let terms: FxHashMap<_, _> =
            self.choices.iter().map(|choice| choice.wire).zip(witness.clone()).collect();
        let mut goal = [self.goal];
        self.circuit.substitute(&self.cone, &mut goal, |_, wire, _| terms.get(&wire).copied());
        goal[0]
    }

    /// The position of a choice among those like it, and the inputs like it.
    fn peers(&self, index: usize) -> (usize, Vec<Wire>) {
        let choice = self.choices[index];
        let is_alike = |other: &&Unknown| (other.shape, other.undef) == (choice.shape, choice.undef);
        let position = self.choices[..index].iter().filter(is_alike).count();
        (position, self.inputs.iter().filter(is_alike).map(|input| input.wire).collect())
    }

    /// The source chooses as the target did, in the same order; or it aims at what the target shows.
    fn first_witnesses(&mut self) -> Vec<Witness> {
        let count = self.choices.len();
        let imitate = |index| {
            let (position, peers) = self.peers(index);
            let peer = peers.get(position % peers.len().max(1)).copied();
            peer.unwrap_or_else(|| self.circuit.zero(self.choices[index].shape.width()))
        };
        let imitation: Witness = (0..count).map(imitate).collect();
        let mut witnesses = vec![imitation.clone()];
        for (lanes, is_negated) in self.aims.iter().take(2).flat_map(|lanes| [(lanes, false), (lanes, true)])
        {
            let mut witness = imitation.clone();
            for (index, term) in witness.iter_mut().enumerate() {
                let (choice, lane) = (self.choices[index], lanes[self.peers(index).0 % lanes.len()]);
                let is_nan = matches!(choice.shape, Shape::Nan(_));
                let is_alone =
                    self.peers(index).1.is_empty() && !matches!(choice.shape, Shape::Displacement(_));
                if self.circuit.width(lane) == choice.shape.width() && (is_nan || is_alone) {
                    let aim = self.circuit.unpoisoned(lane);
                    *term = if is_nan && is_negated { self.negated(aim) } else { aim };
                }
            }
            witnesses.extend((!witnesses.contains(&witness)).then_some(witness));
        }
        self.with_rewrites(witnesses)
    }

    /// The witnesses for each set of the rewrites that the source may choose, which are its flags. A solver would have
    /// to do float arithmetic in full to show that a wrong set fails, so none is left to be learnt.
    fn with_rewrites(&mut self, witnesses: Vec<Witness>) -> Vec<Witness> {
        let flags = (0..self.choices.len()).filter(|&index| self.choices[index].shape == Shape::Flag);
        let flags: Vec<_> = flags.take(MAX_REWRITES).collect();
        let mut all = Vec::new();
        for set in 0..1 << flags.len() {
            for mut witness in witnesses.iter().cloned() {
                for (position, &index) in flags.iter().enumerate() {
                    witness[index] = self.circuit.constant(Bits::from_bool(set >> position & 1 == 1));
                }
                all.push(witness);
            }
        }
        all
    }

    fn negated(&mut self, float: Wire) -> Wire {
        self.circuit.with(IntOp::Xor, float, Bits::signed_min(self.circuit.width(float)))
    }

    /// The NaNs that an operation may copy from its operands, with which it compares its wish, where those do not
    /// depend on other choices.
    fn payloads(&mut self, wish: Wire) -> Vec<Wire> {
        let circuit = &self.circuit;
        let is_size = |wire| matches!(circuit.gate(wire), Gate::Float(FloatGate::Abs, _, operands) if operands[0] == wish);
        let compared = self.cone.iter().filter_map(|&wire| match *circuit.gate(wire) {
            Gate::Same([size, other] | [other, size]) if is_size(size) => Some(other),
            _ => None,
        });
        let is_free = |&wire: &Wire| {
            circuit.cone(&[wire]).iter().all(|&part| !matches!(circuit.gate(part), Gate::Choice(_)))
        };
        let payloads: Vec<_> = compared.filter(is_free).collect();
        payloads.into_iter().map(|payload| self.circuit.unpoisoned(payload)).collect()
    }

    /// The terms that are likely to serve for a choice, the likeliest first.
    fn candidates(&mut self, index: usize, first: &[Witness]) -> Vec<Wire> {
        let width = self.choices[index].shape.width();
        let mut terms: Vec<_> = first.iter().map(|witness| witness[index]).collect();
        terms.extend(self.payloads(self.choices[index].wire));
        terms.extend(self.peers(index).1);
        for &lane in self.aims.iter().flatten() {
            terms.push(self.circuit.unpoisoned(lane));
        }
        let edges = [Bits::zero(width), Bits::all_ones(width), Bits::signed_min(width), Bits::new(width, 1)];
        terms.extend(edges.map(|edge| self.circuit.constant(edge)));
        let is_steady = |input: &&Unknown| input.undef.is_none() && input.shape != Shape::Flag;
        terms.extend(self.inputs.iter().filter(is_steady).map(|input| input.wire));
        terms.extend(
            self.cone
                .iter()
                .filter(|&&wire| matches!(self.circuit.gate(wire), Gate::Constant(Lane::Value(_)))),
        );
        let mut distinct = Vec::new();
        for term in terms {
            let is_new = self.circuit.width(term) == width && !distinct.contains(&term);
            distinct.extend((is_new && distinct.len() < MAX_CANDIDATES).then_some(term));
        }
        distinct
    }

    /// Choices that make the goal false for these inputs: each one of its candidates, or else any constant.
    fn answer(
        &mut self,
        solver: &mut Solver,
        assignment: &Assignment,
        candidates: Option<&[Vec<Wire>]>,
        steps: u64,
    ) -> anyhow::Result<Reply> {
        let (values, mut query) = (self.circuit.values(assignment), self.circuit.clone());
        let (first_input, mut picks) = (query.inputs.len(), FxHashMap::default());
        for (index, choice) in self.choices.iter().enumerate() {
            let Some(terms) = candidates.map(|all| &all[index]) else {
                picks.insert(choice.wire, query.input(choice.shape));
                continue;
            };
            let width = MAX_CANDIDATES.ilog2() + 1;
            let (selector, mut picked) = (query.input(Shape::Int(width)), None);
            for (position, &term) in terms.iter().enumerate() {
                let value = query.constant(values.lane(term).value().expect("a candidate is never poison"));
                let is_picked = query.is(selector, Bits::new(width, position as u128));
                picked = Some(query.either(is_picked, value, picked.unwrap_or(value)));
            }
            picks.extend(picked.map(|picked| (choice.wire, picked)));
        }
        let mut goal = [self.goal];
        query.substitute(&self.cone, &mut goal, |query, wire, gate| match gate {
            Gate::Input(_) => values.lane(wire).value().map(|value| query.constant(value)),
            Gate::Lookup(table, keys) => Some(entry(query, assignment, *table, keys)),
            _ => picks.get(&wire).copied(),
        });
        let is_answered = query.not(goal[0]);
        Ok(match solver.solve(&query, is_answered, steps)? {
            Answer::Impossible => Reply::None,
            Answer::Unknown => Reply::Unknown,
            Answer::Satisfied(found) => {
                let term = |(index, &pick): (usize, &Bits)| match candidates {
                    Some(all) => *all[index].get(pick.unsigned() as usize).unwrap_or(&all[index][0]),
                    None => self.circuit.constant(pick),
                };
                Reply::Witness(found.inputs[first_input..].iter().enumerate().map(term).collect())
            }
        })
    }
}

/// A lookup in a table whose entries are known.
fn entry(circuit: &mut Circuit, assignment: &Assignment, table: Table, keys: &[Wire]) -> Wire {
    let mut entries: Vec<_> = assignment.entries.iter().filter(|((of, _), _)| *of == table).collect();
    entries.sort_by_key(|((_, keys), _)| keys);
    let mut found = circuit.zero(table.entries.width());
    for ((_, known), &value) in entries {
        let is_key = |(&key, lane): (&Wire, &Lane)| match *lane {
            Lane::Value(bits) => circuit.is(key, bits),
            Lane::Poison => circuit.is_poison(key),
        };
        let matches: Vec<_> = keys.iter().zip(known).map(is_key).collect();
        let (is_hit, value) = (circuit.all(matches), circuit.constant(value));
        found = circuit.either(is_hit, value, found);
    }
    found
}
