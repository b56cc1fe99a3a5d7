//! Turns the two functions of a pair into terms. Branches become selects.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::operations::Leaf;
use super::terms::Terms;
use super::{Attempt, Pair, obstacle};
use crate::ir::{Bits, BlockId, Cfg, Function, Inst, InstId, IntOp, Kind, Predicate, Symbol, Value};
use crate::rules::{Guard, TermId};

/// These bound the work on a pair, and the depth of each recursion over its terms.
const MAX_INSTRUCTIONS: usize = 1000;
const MAX_DEPTH: u32 = 250;

/// A term for each lane of a vector, or for each field of a struct.
pub type Lanes = Vec<TermId>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// All that the functions say, lane by lane.
    EachLane,
    /// One lane of what a rule can match; anything else is a leaf. Promises are listed but have no effect.
    Rule,
}

/// What one function does.
#[derive(Default)]
pub struct Behaviour {
    pub result: Lanes,
    /// The arguments of its calls of `@use`.
    pub used: Lanes,
    /// It has undefined behaviour unless all of these hold.
    pub guards: Vec<Guard>,
    /// Those of the guards that come from the attributes of its arguments.
    pub argument_guards: Vec<Guard>,
    pub divisions: Vec<TermId>,
    /// What its `llvm.assume`s say.
    pub assumed: Vec<TermId>,
    /// What the ranges of its arguments and leaves say.
    pub ranges: Vec<TermId>,
    /// The conditions of the branches that it may reach and that no decision settles.
    pub open: Vec<TermId>,
    /// Each leaf, with the condition under which it is executed.
    pub leaves: Vec<(usize, TermId)>,
    pub operation_count: usize,
}

pub struct Translation {
    pub terms: Terms,
    pub source: Behaviour,
    pub target: Behaviour,
    /// The conditions of the branches that were taken as decided, or their opposites.
    pub decided: Vec<TermId>,
}

/// Translates a pair. The first branches that it meets go as `decisions` says.
pub fn translate(pair: &Pair, purpose: Purpose, decisions: &[bool]) -> Attempt<Translation> {
    let mut walk = Walk {
        pair,
        purpose,
        function: &pair.source,
        terms: Terms::default(),
        leaves: Vec::new(),
        decisions,
        decided: Vec::new(),
        inputs: Vec::new(),
        local: Local::default(),
    };
    for (index, parameter) in pair.source.parameters.iter().enumerate() {
        let name = parameter.name.unwrap_or_else(|| Symbol::new(&index.to_string()));
        let lanes = walk.variables(name, parameter.ty)?;
        walk.inputs.push(lanes);
    }
    let source = walk.run(&pair.source)?;
    let mut target = walk.run(&pair.target)?;
    walk.compare_leaves(&source, &mut target)?;
    let Walk { mut terms, decided, .. } = walk;
    let decided = decided
        .into_iter()
        .zip(decisions)
        .map(|(truth, &holds)| if holds { truth } else { terms.not(truth) });
    Ok(Translation { decided: decided.collect(), terms, source, target })
}

pub struct Walk<'a> {
    pub pair: &'a Pair,
    pub purpose: Purpose,
    pub function: &'a Function,
    pub terms: Terms,
    pub leaves: Vec<Leaf>,
    decisions: &'a [bool],
    decided: Vec<TermId>,
    inputs: Vec<Lanes>,
    pub local: Local,
}

/// The state within one function.
#[derive(Default)]
pub struct Local {
    pub behaviour: Behaviour,
    pub arguments: Vec<Lanes>,
    pub values: SecondaryMap<InstId, Lanes>,
    /// Whether the block at hand is executed. It is never poison or `undef`.
    path: Option<TermId>,
    /// For each block, the blocks that it is entered from, and when.
    entries: SecondaryMap<BlockId, Vec<(BlockId, TermId)>>,
    /// How often each value has been frozen.
    pub freezes: FxHashMap<TermId, usize>,
    /// The calls so far that may write memory.
    pub calls: usize,
}

impl<'a> Walk<'a> {
    pub fn side(&self) -> &'static str {
        if self.is_source() { "@src" } else { "@tgt" }
    }

    pub fn is_source(&self) -> bool {
        std::ptr::eq(self.function, &self.pair.source)
    }

    pub fn path(&mut self) -> TermId {
        self.local.path.unwrap_or_else(|| self.terms.truth(true))
    }

    fn run(&mut self, function: &'a Function) -> Attempt<Behaviour> {
        (self.function, self.local) = (function, Local::default());
        let cfg = Cfg::new(function);
        if function.code().count() > MAX_INSTRUCTIONS {
            return obstacle(format!("{} has more than {MAX_INSTRUCTIONS} instructions", self.side()));
        } else if cfg
            .order
            .iter()
            .any(|&from| function.successors(from).iter().any(|&to| cfg.rank(to) <= cfg.rank(from)))
        {
            return obstacle(format!("{} has a loop, and a rule rewrites one expression", self.side()));
        }
        for (parameter, input) in function.parameters.iter().zip(self.inputs.clone()) {
            let lanes = self.promise(input, |name| parameter.attributes.get(name), &[])?;
            self.local.arguments.push(lanes);
        }
        self.local.behaviour.argument_guards = self.local.behaviour.guards.clone();
        let mut exits = Vec::new();
        for &block in &cfg.order {
            let paths: Vec<_> = self.local.entries[block].iter().map(|&(_, path)| path).collect();
            self.local.path = paths.into_iter().reduce(|a, b| self.terms.or(a, b));
            if self.local.path.is_some() || block == function.entry() {
                exits.extend(self.block(block)?);
            }
        }
        let poison =
            self.lane_widths(function.result)?.into_iter().map(|width| self.terms.poison(width)).collect();
        self.local.behaviour.result = self.merge(exits).unwrap_or(poison);
        if self.terms.all.keys().any(|id| self.terms.depth(id) > MAX_DEPTH) {
            return obstacle(format!("{} nests more than {MAX_DEPTH} operations", self.side()));
        }
        Ok(std::mem::take(&mut self.local.behaviour))
    }

    /// What the block returns, and when.
    fn block(&mut self, block: BlockId) -> Attempt<Option<(TermId, Lanes)>> {
        let (function, path) = (self.function, self.path());
        for &id in &function[block].insts {
            let inst = &function[id];
            let lanes = match (&inst.kind, inst.operands.first()) {
                (Kind::Debug(_), _) => continue,
                (Kind::Phi, _) => self.phi(block, inst)?,
                (Kind::Br | Kind::Switch, _) => return self.branch(block, inst).map(|()| None),
                (Kind::Ret, Some(&value)) => {
                    let lanes = self.value(value)?;
                    return Ok(Some((
                        path,
                        self.promise(lanes, |name| function.result_attributes.get(name), &[])?,
                    )));
                }
                (Kind::Ret, None) => return obstacle("it returns nothing, and a rule rewrites a value"),
                (Kind::Unreachable, _) => {
                    let never = self.terms.truth(false);
                    self.demand(never);
                    return Ok(None);
                }
                _ => self.instruction(inst)?,
            };
            lanes.iter().for_each(|&lane| self.terms.names[lane] = self.terms.names[lane].or(inst.name));
            self.local.values[id] = lanes;
        }
        unreachable!("any other terminator is an obstacle")
    }

    fn phi(&mut self, block: BlockId, phi: &Inst) -> Attempt<Lanes> {
        let mut cases = Vec::new();
        for (from, path) in self.local.entries[block].clone() {
            if let Some((value, _)) = phi.incoming().find(|&(_, source)| source == from) {
                cases.push((path, self.value(value)?));
            }
        }
        self.merge(cases).map_or_else(|| obstacle("a PHI has no value for its block's predecessors"), Ok)
    }

    /// The lanes of the case whose condition holds.
    fn merge(&mut self, cases: Vec<(TermId, Lanes)>) -> Option<Lanes> {
        let merged = cases.into_iter().rev().reduce(|(_, rest), (path, lanes)| {
            (
                path,
                lanes.iter().zip(rest).map(|(&lane, other)| self.terms.select(path, lane, other)).collect(),
            )
        });
        merged.map(|(_, lanes)| lanes)
    }

    fn branch(&mut self, block: BlockId, inst: &Inst) -> Attempt<()> {
        let mut cases = Vec::new();
        if let Some(&value) = inst.operands.first() {
            let value = self.value(value)?[0];
            self.demand_defined(value);
            let constants = inst.operands[1..].iter().filter_map(|case| Value::as_int(*case));
            cases.extend(
                constants.map(|case| self.terms.compare(Predicate::Eq, value, case)).zip(&inst.blocks[1..]),
            );
            cases.extend((inst.kind == Kind::Br).then_some((value, &inst.blocks[0])));
        }
        let mut rest = self.path();
        for (condition, &to) in cases {
            let holds = self.decide(condition);
            let (taken, fails) = (self.terms.and(rest, holds), self.terms.not(holds));
            self.enter(block, to, taken);
            rest = self.terms.and(rest, fails);
        }
        self.enter(block, inst.blocks[if inst.kind == Kind::Br { inst.blocks.len() - 1 } else { 0 }], rest);
        Ok(())
    }

    fn enter(&mut self, from: BlockId, to: BlockId, path: TermId) {
        if self.terms.known_truth(path) != Some(false) {
            self.local.entries[to].push((from, path));
        }
    }

    /// The way that a branch on `condition` goes.
    fn decide(&mut self, condition: TermId) -> TermId {
        if self.terms.known_truth(condition).is_some() {
            return condition;
        } else if self.purpose != Purpose::Rule {
            // Where this makes a difference, the branch has undefined behaviour.
            return self.terms.freeze(condition, usize::MAX);
        } else if !self.decided.contains(&condition) && self.decided.len() < self.decisions.len() {
            self.decided.push(condition);
        }
        match self.decided.iter().position(|&decided| decided == condition) {
            Some(index) => self.terms.truth(self.decisions[index]),
            None => {
                self.local.behaviour.open.push(condition);
                condition
            }
        }
    }

    /// `value` where the block at hand is executed, and `number` elsewhere.
    pub fn here(&mut self, value: TermId, number: u128) -> TermId {
        let (path, other) = (self.path(), self.terms.literal(Bits::new(self.terms.width(value), number)));
        self.terms.select(path, value, other)
    }

    /// It is undefined behaviour to get here unless `truth` is true. Returns that as a term.
    pub fn demand(&mut self, truth: TermId) -> TermId {
        let truth = self.here(truth, 1);
        self.local.behaviour.guards.extend([Guard::Holds(truth), Guard::NotPoison(truth)]);
        truth
    }

    pub fn demand_defined(&mut self, value: TermId) {
        let value = self.here(value, 0);
        self.local.behaviour.guards.extend([Guard::NotPoison(value), Guard::NotUndef(value)]);
    }

    /// Applies `noundef`, `nonnull` and `range`. `bounds` are further ranges, as in `!range`.
    pub fn promise(
        &mut self,
        mut lanes: Lanes,
        attribute: impl Fn(&str) -> Option<&'static str>,
        bounds: &[Bits],
    ) -> Attempt<Lanes> {
        for lane in &mut lanes {
            let (value, width) = (*lane, self.terms.width(*lane));
            let written = attribute("range").and_then(|range| Bits::parse_range(range, width));
            let mut truths = Vec::new();
            for bounds in [bounds, written.as_ref().map_or(&[], |pair| pair)] {
                let fitting =
                    bounds.chunks_exact(2).filter(|pair| pair.iter().all(|bound| bound.width() == width));
                let ranges: Vec<_> =
                    fitting.map(|pair| self.terms.in_range(value, pair[0], pair[1])).collect();
                truths.extend(ranges.into_iter().reduce(|a, b| self.terms.or(a, b)));
            }
            if attribute("nonnull").is_some() && self.purpose != Purpose::Rule {
                let address = self.address(value);
                truths.push(self.terms.compare(
                    Predicate::Ne,
                    address,
                    Bits::zero(self.terms.width(address)),
                ));
            }
            for truth in truths {
                self.local.behaviour.ranges.extend(self.terms.is_variable(value).then_some(truth));
                if self.purpose != Purpose::Rule {
                    let poison = self.terms.poison(width);
                    *lane = self.terms.plain(IntOp::Select, &[truth, *lane, poison]);
                }
            }
            if attribute("noundef").is_some() {
                self.demand_defined(value);
                if *lane != value {
                    self.demand_defined(*lane);
                }
            }
        }
        Ok(lanes)
    }

    /// A leaf may trap, so the target may execute it only where the source does. Calls have to stay.
    fn compare_leaves(&mut self, source: &Behaviour, target: &mut Behaviour) -> Attempt<()> {
        for (index, leaf) in self.leaves.iter().enumerate().filter(|(_, leaf)| leaf.has_effect) {
            let [before, after] = [source, &*target].map(|side| {
                let paths = side.leaves.iter().filter(|(leaf, _)| *leaf == index).map(|&(_, path)| path);
                paths.reduce(|a, b| self.terms.or(a, b))
            });
            match (before, after) {
                _ if before == after || self.purpose == Purpose::Rule => {}
                _ if leaf.is_call => {
                    return obstacle(format!("{} is not made alike on both sides", leaf.description));
                }
                (Some(before), Some(after)) => {
                    let skipped = self.terms.not(after);
                    target.guards.push(Guard::Holds(self.terms.or(skipped, before)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}
