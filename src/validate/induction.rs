//! Proves a pair with loops for any number of turns.
//!
//! The loops of the two functions have to go round in step. Each is [cut](Loops::Cut) at its header,
//! so that one run without cycles stands for all turns: it arrives at the header, and goes on from any values of the
//! PHIs that meet an invariant. Each arrival has to meet the invariant too.
//!
//! The invariant is found as in Houdini. Many [guesses](super::guesses) are assumed at once, those that some arrival
//! breaks are dropped, and that is repeated until none is broken.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Functions;
use super::cut::Loops;
use super::execute::Run;
use super::guesses::{Reach, State, guesses};
use super::refinement::{Refinement, Scope};
use super::undef::Undefs;
use crate::circuit::{Circuit, Gate, Wire};
use crate::decide::{Checker, Effort};
use crate::encode::Modelled;
use crate::ir::{Attachment, BlockId, ControlFlow, Function, Kind};
use crate::smt::Answer;

/// A proof, or the reason why there is none.
pub type Induction = Result<(), &'static str>;

const NOT_IN_STEP: &str = "the loops of the two functions do not go round in step";
const NO_INVARIANT: &str = "no invariant was found from which the pair follows";
const TIMED_OUT: &str = "the solver timed out";
const NEEDS_NOUNDEF: &str = "it is proved only for arguments that are not `undef`, which `noundef` rules out";

/// A guess at the invariant of one loop.
struct Guess {
    reach: Reach,
    /// Whether it holds at the start of the turn, if the run gets there.
    is_assumed: Wire,
    is_broken: Wire,
}

impl Functions<'_> {
    /// None if neither function has a loop.
    pub(super) fn by_induction(self, scope: Scope, checker: &Checker) -> anyhow::Result<Option<Induction>> {
        let flows = [self.source, self.target].map(ControlFlow::new);
        let sides = [(self.source, &flows[0]), (self.target, &flows[1])];
        if sides.iter().all(|&(function, flow)| retreating_edges(function, flow).is_empty()) {
            return Ok(None);
        } else if let Some(obstacle) = obstacle(sides) {
            return Ok(Some(Err(obstacle)));
        }
        let writes = sides.iter().any(|&(function, flow)| writes_in_loop(function, flow));
        let undefs = Undefs::of(sides, checker.assumes_noundef);
        let cut = Refinement::new(self, &Scope { loops: Loops::Cut { writes }, ..scope });
        let Ok(mut cut) = cut else { return Ok(Some(Err("the prover does not model one turn of it"))) };
        if cut.source.headers.len() != cut.target.headers.len() {
            return Ok(Some(Err(NOT_IN_STEP)));
        } else if carries_undef(&cut.target, &cut.encoder.circuit) {
            return Ok(Some(Err("@tgt carries `undef` from turn to turn")));
        }
        let Ok(guesses) = self.guess(&mut cut, &undefs) else { return Ok(Some(Err(NO_INVARIANT))) };
        // What times out here leaves the search for a counterexample all its effort.
        Search::new(&mut cut, checker.afresh()).prove(&cut, guesses, &undefs).map(Some)
    }

    fn guess(self, cut: &mut Refinement<'_>, undefs: &Undefs) -> Modelled<Vec<Guess>> {
        let Refinement { encoder, source, target, .. } = cut;
        let mut all = Vec::new();
        for (old, new) in source.headers.iter().zip(&target.headers) {
            let may_mention = |side| move |value| undefs.may_mention(side, value);
            let states = [
                State::new(self.source, source, old, may_mention(0)),
                State::new(self.target, target, new, may_mention(1)),
            ];
            let (first, is_reached) = (all.len(), encoder.circuit.all([old.turn.path, new.turn.path]));
            for (reach, holds) in guesses(encoder, &states, [&old.turn, &new.turn])? {
                let circuit = &mut encoder.circuit;
                all.push(Guess {
                    reach,
                    is_assumed: circuit.implies(is_reached, holds),
                    is_broken: circuit.truth(false),
                });
            }
            for arrivals in old.arrivals.iter().flat_map(|old| new.arrivals.iter().map(move |new| [old, new]))
            {
                let coincide = encoder.circuit.all(arrivals.map(|arrival| arrival.path));
                if arrivals[0].is_back != arrivals[1].is_back {
                    continue;
                }
                for (guess, (_, holds)) in all[first..].iter_mut().zip(guesses(encoder, &states, arrivals)?) {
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
        if edges.is_empty() {
            return Some(NOT_IN_STEP);
        } else if edges.iter().any(|&(from, to)| !flow.dominators.dominates(to, from)) {
            return Some("a cycle has two entries");
        } else if function.code().any(|(_, id)| matches!(function[id].kind, Kind::Alloca(_))) {
            return Some("it has an `alloca`");
        }
    }
    // Both may run for ever, which is undefined behaviour where a function or a loop promises to make progress.
    let [old, new] = sides.map(|(function, flow)| {
        let on_edge = |(from, _)| function[function.terminator(from)].attachment("llvm.loop");
        Vec::<Option<Attachment>>::from_iter(retreating_edges(function, flow).into_iter().map(on_edge))
    });
    let [source, target] = sides.map(|(function, _)| function.attributes);
    let gains_progress = target.has("mustprogress") || (old != new && new.iter().any(Option::is_some));
    let promises_more = target.has("willreturn") || (gains_progress && !source.has("mustprogress"));
    (promises_more && !source.has("willreturn"))
        .then_some("@tgt has a `willreturn`, a `mustprogress` or an `!llvm.loop` that @src lacks")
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

    fn prove(
        mut self,
        cut: &Refinement<'_>,
        guesses: Vec<Guess>,
        undefs: &Undefs,
    ) -> anyhow::Result<Induction> {
        for reach in [Reach::Values, Reach::Bounds, Reach::Distances] {
            let Some(invariant) = self.strongest_invariant(&guesses, reach)? else {
                return Ok(Err(TIMED_OUT));
            };
            let mut fails = [self.circuit.all([invariant, cut.fails])];
            self.with_choices_made(&mut fails);
            match self.find(fails[0])? {
                Answer::Unknown => return Ok(Err(TIMED_OUT)),
                Answer::Satisfied(_) => {}
                Answer::Impossible
                    if undefs.are_linear && self.demands_no_more(cut, undefs, invariant)? =>
                {
                    return Ok(Ok(()));
                }
                Answer::Impossible => return Ok(Err(NEEDS_NOUNDEF)),
            }
        }
        Ok(Err(NO_INVARIANT))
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

    /// Whether the source needs each value to be defined that the target does, or its opposite, if an argument that is
    /// `undef` can make that value vary.
    fn demands_no_more(
        &mut self,
        cut: &Refinement<'_>,
        undefs: &Undefs,
        invariant: Wire,
    ) -> anyhow::Result<bool> {
        let roots = self.circuit.cone(&undefs.wires(&cut.target));
        let roots: FxHashSet<_> =
            roots.into_iter().filter(|&wire| self.circuit.unknown(wire).is_some()).collect();
        'demands: for (path, new) in &cut.target.demands {
            if !self.circuit.cone(new).iter().any(|wire| roots.contains(wire)) {
                continue;
            }
            let widths =
                |circuit: &Circuit, lanes: &[Wire]| Vec::from_iter(lanes.iter().map(|&it| circuit.width(it)));
            for (own_path, old) in &cut.source.demands {
                if widths(&self.circuit, old) != widths(&self.circuit, new) {
                    continue;
                }
                for is_opposite in
                    [false, true].into_iter().take(if widths(&self.circuit, new) == [1] { 2 } else { 1 })
                {
                    let circuit = &mut self.circuit;
                    let lanes: Vec<_> =
                        old.iter().zip(new).map(|(&old, &new)| circuit.same(old, new)).collect();
                    let same = circuit.all(lanes);
                    let agree = if is_opposite { circuit.not(same) } else { same };
                    let is_shared = circuit.all([*own_path, agree]);
                    let is_own = circuit.but_not(*path, is_shared);
                    let mut goal = [circuit.all([invariant, is_own])];
                    self.with_choices_made(&mut goal);
                    if self.find(goal[0])? == Answer::Impossible {
                        continue 'demands;
                    }
                }
            }
            return Ok(false);
        }
        Ok(true)
    }
}
