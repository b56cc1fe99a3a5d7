//! Proves a pair with loops for any number of turns.
//!
//! The loops of the two functions have to go round in step. Each is [cut](Loops::Cut) at its header,
//! so that one run without cycles stands for all turns: it arrives at the header, and goes on from any values of the
//! PHIs that meet an invariant. Each arrival has to meet the invariant too.
//!
//! The invariant is found as in Houdini. Many [guesses](super::guesses) are assumed at once, those that some arrival
//! breaks are dropped, and that is repeated until none is broken.
//!
//! A target without loops may stand for a source whose loops have no effects, if each of those is shown to end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Functions;
use super::cut::Loops;
use super::execute::Run;
use super::guesses::{Reach, State, guesses, stalls};
use super::refinement::{Refinement, Scope};
use super::undef::Undefs;
use crate::circuit::{Circuit, Gate, Wire};
use crate::decide::{Checker, Effort};
use crate::encode::Modelled;
use crate::ir::{BlockId, ControlFlow, Function, Kind};
use crate::smt::Answer;

/// A proof, or the reason why there is none.
pub type Induction = Result<(), &'static str>;

const NOT_IN_STEP: &str = "the loops of the two functions do not go round in step";
const NO_INVARIANT: &str = "no invariant was found from which the pair follows";
const MAY_NOT_END: &str = "a loop that only @src has is not known to end";
const PROMISES_PROGRESS: &str =
    "@tgt has a `willreturn`, a `mustprogress` or an `!llvm.loop` that @src lacks";
const TIMED_OUT: &str = "the solver timed out";
const NEEDS_NOUNDEF: &str = "it is proved only for arguments that are not `undef`, which `noundef` rules out";

/// A guess at the invariant of one loop.
struct Guess {
    reach: Reach,
    /// Whether it holds at the start of the turn, if the run gets there.
    is_assumed: Wire,
    is_broken: Wire,
}

#[derive(Default)]
struct Guesses {
    invariants: Vec<Guess>,
    /// For each loop that has to end, its [`stalls`]. It does if one of them is impossible.
    stalls: Vec<Vec<Wire>>,
}

impl Functions<'_> {
    /// None if neither function has a loop.
    pub(super) fn by_induction(self, scope: Scope, checker: &Checker) -> anyhow::Result<Option<Induction>> {
        let flows = [self.source, self.target].map(ControlFlow::new);
        let sides = [(self.source, &flows[0]), (self.target, &flows[1])];
        let writes = sides.iter().any(|&(function, flow)| writes_in_loop(function, flow));
        let loops = match sides.map(|(function, flow)| !retreating_edges(function, flow).is_empty()) {
            [false, false] => return Ok(None),
            _ if let Some(obstacle) = obstacle(sides) => return Ok(Some(Err(obstacle))),
            [true, true] if self.promises_more_progress() => return Ok(Some(Err(PROMISES_PROGRESS))),
            [true, true] => Loops::Cut { writes },
            [true, false] if !writes => Loops::Skipped,
            _ => return Ok(Some(Err(NOT_IN_STEP))),
        };
        let undefs = Undefs::of(sides, checker.assumes_noundef);
        let cut = Refinement::new(self, &Scope { loops, ..scope });
        let Ok(mut cut) = cut else { return Ok(Some(Err("the prover does not model one turn of it"))) };
        if matches!(loops, Loops::Cut { .. }) && cut.source.headers.len() != cut.target.headers.len() {
            return Ok(Some(Err(NOT_IN_STEP)));
        } else if has_new_loop_metadata(sides, &cut) {
            return Ok(Some(Err(PROMISES_PROGRESS)));
        } else if carries_undef(&cut.target, &cut.encoder.circuit) {
            return Ok(Some(Err("@tgt carries `undef` from turn to turn")));
        }
        let Ok(guesses) = self.guess(&mut cut, &undefs) else { return Ok(Some(Err(NO_INVARIANT))) };
        // What times out here leaves the search for a counterexample all its effort.
        Search::new(&mut cut, checker.afresh()).prove(&cut, guesses, &undefs).map(Some)
    }

    /// Both may run for ever, which is undefined behaviour where a function promises to return or to make progress.
    fn promises_more_progress(self) -> bool {
        let [old, new] = [self.source, self.target].map(|function| function.attributes.has("willreturn"));
        (new && !old) || (must_progress(self.target) && !must_progress(self.source))
    }

    fn guess(self, cut: &mut Refinement<'_>, undefs: &Undefs) -> Modelled<Guesses> {
        let Refinement { encoder, source, target, .. } = cut;
        let mut all = Guesses::default();
        for (index, old) in source.headers.iter().enumerate() {
            let may_mention = |side| move |value| undefs.may_mention(side, value);
            let mut states = vec![State::new(self.source, source, old, may_mention(0))];
            let (mut turns, mut arrivals) = (vec![&old.turn], Vec::new());
            if let Some(new) = target.headers.get(index) {
                states.push(State::new(self.target, target, new, may_mention(1)));
                turns.push(&new.turn);
                for own in &old.arrivals {
                    let alike = new.arrivals.iter().filter(|other| other.is_back == own.is_back);
                    arrivals.extend(alike.map(|other| vec![own, other]));
                }
            } else {
                arrivals.extend(old.arrivals.iter().map(|own| vec![own]));
                if !must_progress(self.source) {
                    all.stalls.push(stalls(encoder, &states[0], old)?);
                }
            }
            let (first, is_reached) =
                (all.invariants.len(), encoder.circuit.all(turns.iter().map(|it| it.path)));
            for (reach, holds) in guesses(encoder, &states, &turns)? {
                let (is_assumed, is_broken) =
                    (encoder.circuit.implies(is_reached, holds), encoder.circuit.truth(false));
                all.invariants.push(Guess { reach, is_assumed, is_broken });
            }
            for together in arrivals {
                let coincide = encoder.circuit.all(together.iter().map(|it| it.path));
                let truths = guesses(encoder, &states, &together)?;
                for (guess, (_, holds)) in all.invariants[first..].iter_mut().zip(truths) {
                    let is_broken = encoder.circuit.but_not(coincide, holds);
                    guess.is_broken = encoder.circuit.any([guess.is_broken, is_broken]);
                }
            }
        }
        Ok(all)
    }
}

/// The edges that close a cycle, in the order of their blocks.
fn retreating_edges(function: &Function, flow: &ControlFlow) -> Vec<(BlockId, BlockId)> {
    let edges =
        flow.cfg.order.iter().flat_map(|&from| function.successors(from).iter().map(move |&to| (from, to)));
    edges.filter(|&(from, to)| flow.cfg.rank(to) <= flow.cfg.rank(from)).collect()
}

fn obstacle(sides: [(&Function, &ControlFlow); 2]) -> Option<&'static str> {
    for (function, flow) in sides {
        let edges = retreating_edges(function, flow);
        if edges.iter().any(|&(from, to)| !flow.dominators.dominates(to, from)) {
            return Some("a cycle has two entries");
        } else if function.code().any(|(_, id)| matches!(function[id].kind, Kind::Alloca(_))) {
            return Some("it has an `alloca`");
        }
    }
    None
}

/// Whether a loop of the target may promise progress in its `!llvm.loop`, while the one that it is in step with does not.
/// LLVM heeds that metadata only where all latches of a loop have the same.
fn has_new_loop_metadata(sides: [(&Function, &ControlFlow); 2], cut: &Refinement<'_>) -> bool {
    let on_latches = |side: usize, header: BlockId| {
        let (function, flow) = sides[side];
        let edges = retreating_edges(function, flow).into_iter().filter(move |&(_, to)| to == header);
        edges.map(move |(latch, _)| function[function.terminator(latch)].attachment("llvm.loop"))
    };
    let mut loops = cut.source.headers.iter().zip(&cut.target.headers);
    !must_progress(sides[0].0)
        && loops.any(|(old, new)| {
            let mut promises = on_latches(1, new.block).filter(Option::is_some);
            promises.any(|promise| on_latches(0, old.block).any(|own| own != promise))
        })
}

fn must_progress(function: &Function) -> bool {
    function.attributes.has("mustprogress") || function.attributes.has("willreturn")
}

fn writes_in_loop(function: &Function, flow: &ControlFlow) -> bool {
    function.code().filter(|&(block, _)| flow.loops.innermost(block).is_some()).any(|(_, id)| {
        let inst = &function[id];
        match inst.kind {
            Kind::Phi | Kind::Br | Kind::Switch => false,
            Kind::Load(access) => !access.is_plain(),
            _ => inst.as_pure().is_none() && inst.intrinsic() != Some("assume"),
        }
    })
}

/// Whether a constant `undef` gets into a PHI or into memory, where the next turn would take it for one value.
fn carries_undef(run: &Run, circuit: &Circuit) -> bool {
    let arrivals = run.headers.iter().flat_map(|header| &header.arrivals);
    let phis = arrivals.flat_map(|arrival| &arrival.phis).map(|value| &value.lanes);
    phis.chain(&run.stored).chain(&run.filled).flatten().any(|lane| circuit.varies(lane.bits))
}

/// Asks about a cut run in which the source has made its choices.
struct Search<'c> {
    circuit: Circuit,
    checker: Checker<'c>,
    /// What the source chooses.
    choices: FxHashMap<Wire, Wire>,
    /// Whether the run is possible, and the source has no undefined behaviour in it.
    is_defined: Wire,
}

impl<'c> Search<'c> {
    /// The source chooses as the target does between the same two headers. Any fixed way to choose will do for a
    /// proof, as long as a choice before a loop does not depend on what happens in one of its turns.
    fn new(cut: &mut Refinement<'_>, checker: Checker<'c>) -> Self {
        let axioms = cut.encoder.axioms();
        let (mut circuit, mut choices) = (cut.encoder.circuit.clone(), FxHashMap::default());
        for ((_, own), (theirs, _)) in cut.source.stretches.iter().zip(&cut.target.stretches) {
            let mut inputs = circuit.inputs[theirs.clone()].to_vec();
            for choice in &circuit.choices[own.clone()] {
                let peer = inputs.iter().position(|it| (it.shape, it.undef) == (choice.shape, choice.undef));
                choices.extend(peer.map(|peer| (choice.wire, inputs.remove(peer).wire)));
            }
        }
        let is_defined = circuit.but_not(axioms, cut.source_is_undefined);
        Self { circuit, checker, choices, is_defined }
    }

    fn find(&mut self, goal: Wire) -> anyhow::Result<Answer> {
        self.checker.find(&self.circuit, goal, Effort::Full)
    }

    fn with_choices_made(&mut self, wires: &mut [Wire]) {
        let choices = &self.choices;
        self.circuit.substitute(&self.circuit.cone(wires), wires, |circuit, wire, gate| match gate {
            Gate::Choice(_) => {
                Some(choices.get(&wire).copied().unwrap_or_else(|| circuit.zero(circuit.width(wire))))
            }
            _ => None,
        });
    }

    fn prove(mut self, cut: &Refinement<'_>, guesses: Guesses, undefs: &Undefs) -> anyhow::Result<Induction> {
        let mut reason = NO_INVARIANT;
        for reach in [Reach::Values, Reach::Bounds, Reach::Distances] {
            let Some(invariant) = self.strongest_invariant(&guesses.invariants, reach)? else {
                return Ok(Err(TIMED_OUT));
            };
            reason = match self.find_within(invariant, cut.fails)? {
                Answer::Unknown => return Ok(Err(TIMED_OUT)),
                Answer::Satisfied(_) => NO_INVARIANT,
                Answer::Impossible if !self.rules_out_one_of_each(invariant, &guesses.stalls)? => MAY_NOT_END,
                Answer::Impossible => {
                    let demands = self.further_demands(cut, undefs);
                    let takes_undef = undefs.are_linear && self.rules_out_one_of_each(invariant, &demands)?;
                    return Ok(if takes_undef { Ok(()) } else { Err(NEEDS_NOUNDEF) });
                }
            };
        }
        Ok(Err(reason))
    }

    fn find_within(&mut self, invariant: Wire, fault: Wire) -> anyhow::Result<Answer> {
        let mut goal = [self.circuit.all([invariant, fault])];
        self.with_choices_made(&mut goal);
        self.find(goal[0])
    }

    fn rules_out_one_of_each(&mut self, invariant: Wire, lists: &[Vec<Wire>]) -> anyhow::Result<bool> {
        'lists: for faults in lists {
            for &fault in faults {
                if self.find_within(invariant, fault)? == Answer::Impossible {
                    continue 'lists;
                }
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// What remains of the guesses up to `reach`, in a run without undefined behaviour. None if the solver cannot tell.
    fn strongest_invariant(&mut self, guesses: &[Guess], reach: Reach) -> anyhow::Result<Option<Wire>> {
        let mut wires: Vec<_> = guesses
            .iter()
            .filter(|it| it.reach <= reach)
            .flat_map(|it| [it.is_assumed, it.is_broken])
            .collect();
        wires.push(self.is_defined);
        self.with_choices_made(&mut wires);
        let (mut left, is_defined) = (wires.as_chunks::<2>().0.to_vec(), wires[wires.len() - 1]);
        loop {
            let invariant =
                self.circuit.all(left.iter().map(|&[is_assumed, _]| is_assumed).chain([is_defined]));
            let is_broken = self.circuit.any(left.iter().map(|&[_, is_broken]| is_broken));
            let goal = self.circuit.all([invariant, is_broken]);
            match self.find(goal)? {
                Answer::Impossible => return Ok(Some(invariant)),
                Answer::Unknown => return Ok(None),
                Answer::Satisfied(inputs) => {
                    let values = self.circuit.values(&inputs);
                    left.retain(|&[_, is_broken]| !values.holds(is_broken));
                }
            }
        }
    }

    /// A list for each value that the target needs to be defined, and that an `undef` argument can make vary. Each entry
    /// says that some value which the source needs to be defined is not that one, or is not its opposite.
    fn further_demands(&mut self, cut: &Refinement<'_>, undefs: &Undefs) -> Vec<Vec<Wire>> {
        let circuit = &mut self.circuit;
        let roots = circuit.cone(&undefs.wires(&cut.target));
        let roots: FxHashSet<_> = roots.into_iter().filter(|&wire| circuit.unknown(wire).is_some()).collect();
        let widths =
            |circuit: &Circuit, lanes: &[Wire]| Vec::from_iter(lanes.iter().map(|&it| circuit.width(it)));
        let mut lists = Vec::new();
        for (path, new) in &cut.target.demands {
            if !circuit.cone(new).iter().any(|wire| roots.contains(wire)) {
                continue;
            }
            let (wanted, mut faults) = (widths(circuit, new), Vec::new());
            for (own_path, old) in &cut.source.demands {
                if widths(circuit, old) != wanted {
                    continue;
                }
                let lanes: Vec<_> = old.iter().zip(new).map(|(&old, &new)| circuit.same(old, new)).collect();
                let same = circuit.all(lanes);
                let ways = if wanted == [1] { vec![same, circuit.not(same)] } else { vec![same] };
                for agree in ways {
                    let is_shared = circuit.all([*own_path, agree]);
                    faults.push(circuit.but_not(*path, is_shared));
                }
            }
            lists.push(faults);
        }
        lists
    }
}
