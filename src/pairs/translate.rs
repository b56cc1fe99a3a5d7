//! Turns the two functions of a pair into terms, and finds the places at which they differ.
//!
//! Nothing here is trusted: each rule is proved on its own later.

use cranelift_entity::SecondaryMap;

use super::Pair;
use super::loops::Recurrence;
use crate::generalize::{Action, Kind as TermKind, TermId, Terms};
use crate::generalize::{Attempt, Object, obstacle};
use crate::ir::{
    Attributes, Bits, BlockId, Cfg, Constant, ConstantKind, Dominators, Flags, FloatClasses, Function,
};
use crate::ir::{Inst, InstId, Kind, Op, Predicate, Type, Value};

/// These bound the work on a pair, and the depth of each recursion over its terms.
const MAX_INSTRUCTIONS: usize = 1000;
const MAX_DEPTH: u32 = 250;

/// How much a rule looks into. Anything else is a variable, so the less it is, the more the rule matches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Integers,
    Values,
    Memory,
    /// Even a `bitcast` to the same type, for a pair that does nothing but drop one.
    IdleCasts,
}

impl Reach {
    pub const ALL: [Self; 4] = [Self::Integers, Self::Values, Self::Memory, Self::IdleCasts];
}

/// A value that leaves the computation: what is returned, stored or passed, or decides a branch.
#[derive(Clone)]
struct Exit {
    /// The same for the corresponding exit of the other function.
    place: String,
    value: TermId,
    block: BlockId,
}

/// A place at which the two functions compute their values in different ways.
#[derive(Clone)]
pub struct Difference {
    pub place: String,
    pub source: TermId,
    pub target: TermId,
    /// What the branches on the way there say.
    pub conditions: Vec<TermId>,
}

/// What one function computes.
#[derive(Default)]
pub struct Behaviour {
    exits: Vec<Exit>,
    /// What it returns, with its branches as selects.
    result: Option<TermId>,
    /// What its `llvm.assume`s say.
    pub assumed: Vec<TermId>,
    /// What attributes and metadata say about its variables.
    pub promised: Vec<TermId>,
    pub noundef: Vec<TermId>,
    pub objects: Vec<Object>,
    /// The selects that stand for its PHIs.
    pub phis: Vec<TermId>,
    pub recurrences: Vec<Recurrence>,
    pub operation_count: usize,
}

pub struct Translation {
    pub terms: Terms,
    pub source: Behaviour,
    pub target: Behaviour,
    pub differences: Vec<Difference>,
}

pub const RESULT: &str = "the result";

pub fn translate(pair: &Pair, reach: Reach) -> Attempt<Translation> {
    let mut terms = Terms::default();
    let mut walk = Walk::new(pair, &pair.source, reach, &mut terms)?;
    let source = std::mem::take(&mut walk.behaviour);
    let conditions: Vec<_> = source.exits.iter().map(|exit| walk.conditions(exit.block)).collect();
    let count = terms.all.len();
    let target = Walk::new(pair, &pair.target, reach, &mut terms)?.behaviour;
    let returns = |side: &Behaviour| side.exits.iter().filter(|exit| exit.place.starts_with(RESULT)).count();
    let (mut differences, mut of_flags) = (Vec::<Difference>::new(), Vec::new());
    for (exit, conditions) in source.exits.iter().zip(conditions) {
        let counterpart =
            target.exits.iter().find(|other| other.place == exit.place).map(|other| other.value);
        let is_whole = exit.place.starts_with(RESULT) && (counterpart.is_none() || returns(&source) == 1);
        let Some(after) = (if is_whole { target.result } else { counterpart }) else { continue };
        for (before, after) in fields(&mut terms, exit.value, after) {
            // What the target only gives more flags is still the instruction of the source.
            let reused = terms
                .rebuild(after, |terms, id, term| terms.weaker_form(term, count).filter(|_| id != after));
            let is_known = differences.iter().any(|other| (other.source, other.target) == (before, reused));
            if before != after && !is_known && terms[before].ty == terms[after].ty {
                let list = if terms.weaker_form(&terms[reused], count) == Some(before) {
                    &mut of_flags
                } else {
                    &mut differences
                };
                let target = if reused == before { after } else { reused };
                list.push(Difference {
                    place: exit.place.clone(),
                    source: before,
                    target,
                    conditions: conditions.clone(),
                });
            }
        }
    }
    let mut differences = if differences.is_empty() { of_flags } else { differences };
    differences.sort_by_key(|difference| !difference.place.starts_with(RESULT));
    Ok(Translation { terms, source, target, differences })
}

/// Two structs that are put together field by field are compared in that way.
fn fields(terms: &mut Terms, source: TermId, target: TermId) -> Vec<(TermId, TermId)> {
    let mut pairs = Vec::new();
    let mut rest = source;
    while let (Some(Op::InsertValue(path)), &[whole, part]) = (terms[rest].op(), terms[rest].operands()) {
        pairs.push((part, super::operations::field(terms, target, path, terms[part].ty)));
        rest = whole;
    }
    if pairs.is_empty() { vec![(source, target)] } else { pairs }
}

pub struct Walk<'a> {
    pub pair: &'a Pair,
    pub function: &'a Function,
    pub reach: Reach,
    pub terms: &'a mut Terms,
    pub behaviour: Behaviour,
    values: SecondaryMap<InstId, Option<TermId>>,
    pub cfg: Cfg,
    pub dominators: Dominators,
    /// What each block ends with, and the block at hand has so far.
    memories: SecondaryMap<BlockId, Option<TermId>>,
    /// The values that have been frozen, once for each time.
    pub frozen: Vec<TermId>,
    /// The instructions so far that may write memory.
    writes: usize,
}

impl<'a> Walk<'a> {
    fn new(pair: &'a Pair, function: &'a Function, reach: Reach, terms: &'a mut Terms) -> Attempt<Self> {
        if function.code().count() > MAX_INSTRUCTIONS {
            return obstacle(format!("@{} has more than {MAX_INSTRUCTIONS} instructions", function.name));
        }
        let cfg = Cfg::new(function);
        let dominators = Dominators::new(&cfg);
        let (behaviour, values, memories, frozen, writes) = Default::default();
        let mut walk = Self {
            pair,
            function,
            reach,
            terms,
            behaviour,
            values,
            cfg,
            dominators,
            memories,
            frozen,
            writes,
        };
        for (index, parameter) in function.parameters.iter().enumerate() {
            let argument = walk.value(Value::Argument(index as u32));
            walk.promise(argument, parameter.attributes);
        }
        walk.cfg.order.clone().into_iter().for_each(|block| walk.block(block));
        for (block, id) in function
            .code()
            .filter(|&(block, id)| function[id].is_phi() && walk.cfg.is_reachable(block))
            .collect::<Vec<_>>()
        {
            for (value, from) in
                function[id].incoming().filter(|&(_, from)| walk.cfg.is_reachable(from)).collect::<Vec<_>>()
            {
                let place = format!("what {} takes from {}", walk.phi_name(block, id), walk.label(from));
                walk.exit(place, value, from);
            }
        }
        walk.note_recurrences();
        let returned = |walk: &mut Self, block, _| {
            let last = &function[function.terminator(block)];
            last.operands.first().filter(|_| last.kind == Kind::Ret).map(|&value| walk.value(value))
        };
        walk.behaviour.result = walk.decide(function.entry(), None, returned);
        if walk.terms.all.keys().any(|id| walk.terms.depth(id) > MAX_DEPTH) {
            return obstacle(format!("@{} nests more than {MAX_DEPTH} operations", function.name));
        }
        Ok(walk)
    }

    fn label(&self, block: BlockId) -> String {
        let position = || self.function.layout.iter().position(|&other| other == block).unwrap_or(0);
        self.function[block]
            .name
            .filter(|_| position() > 0)
            .map_or_else(|| format!("block {}", position() + 1), |name| format!("%{name}"))
    }

    fn phi_name(&self, block: BlockId, id: InstId) -> String {
        let position = self.function.phis(block).position(|other| other == id).unwrap_or(0);
        self.function[id].name.map_or_else(
            || format!("PHI {} of {}", position + 1, self.label(block)),
            |name| format!("%{name}"),
        )
    }

    fn exit(&mut self, place: String, value: Value, block: BlockId) {
        let value = self.value(value);
        self.behaviour.exits.push(Exit { place, value, block });
    }

    pub fn value(&mut self, value: Value) -> TermId {
        match value {
            Value::Argument(index) => {
                let parameter = &self.pair.source.parameters[index as usize];
                let name = parameter.name.map_or(index.to_string(), |name| name.to_string());
                self.terms.variable(format!("argument {index}"), &name, parameter.ty)
            }
            Value::Inst(id) => match self.values[id] {
                Some(term) => term,
                None => {
                    self.terms.variable(format!("{id} of {}", self.function.name), "v", self.function[id].ty)
                }
            },
            Value::Constant(constant) => self.constant(constant),
        }
    }

    fn is_source(&self) -> bool {
        std::ptr::eq(self.function, &self.pair.source)
    }

    fn constant(&mut self, constant: Constant) -> TermId {
        let (ty, is_source) = (constant.ty(), self.is_source());
        if let Some(term) = self.expression(constant) {
            return term;
        }
        let is_number =
            ty.modelled_width().is_some() || self.reach > Reach::Integers && ty.lane_width().is_some();
        let is_plain = |lane: &Constant| lane.as_bits().is_some() || lane.is_poison() || lane.is_undef();
        let is_spelled = match constant.kind() {
            ConstantKind::Undef if is_source => false,
            ConstantKind::Undef if ty.lane_width().is_some() => return self.constant(Constant::zero(ty)),
            ConstantKind::Poison => true,
            ConstantKind::Zero if ty.address_space().is_some() => self.reach > Reach::Integers,
            ConstantKind::Aggregate(lanes) if is_number => lanes.iter().all(is_plain),
            ConstantKind::Aggregate(_) | ConstantKind::Zero => ty.overflow_value().is_some(),
            _ => is_number && is_plain(&constant),
        };
        match is_spelled {
            true => self.terms.constant(constant),
            false => self.terms.variable(
                format!("{:?}", constant.kind()),
                if constant.is_undef() { "u" } else { "k" },
                ty,
            ),
        }
    }

    fn block(&mut self, block: BlockId) {
        let (function, label) = (self.function, self.label(block));
        let mut entering = self.cfg.predecessors(block).iter().map(|&from| self.memories[from]);
        let first = entering.next().flatten().filter(|&first| entering.all(|other| other == Some(first)));
        let mut memory =
            first.unwrap_or_else(|| self.terms.variable(format!("memory at {label}"), "m", Type::void()));
        let mut effects = Vec::new();
        for &id in function[block].insts.iter().filter(|&&id| !function[id].is_debug()) {
            let inst = &function[id];
            let operands: Vec<_> =
                inst.operands.iter().filter(|_| !inst.is_phi()).map(|&operand| self.value(operand)).collect();
            let term = match &inst.kind {
                Kind::Phi => self.phi(block, id),
                _ if let Some(pure) = inst.as_pure() => self.pure(inst, &pure, &operands),
                Kind::Load(access) if access.is_plain() && self.reach >= Reach::Memory => self.terms.add(
                    TermKind::Operation(Action::Load, Flags::empty(), vec![operands[0], memory], 0),
                    inst.ty,
                ),
                Kind::Load(access) if access.is_plain() => self.terms.variable(
                    format!("load {} after {}", operands[0], self.writes),
                    name_of(inst),
                    inst.ty,
                ),
                Kind::Alloca(alloca) => self.alloca(inst, alloca.allocated),
                Kind::Call(_) if inst.intrinsic() == Some("assume") => {
                    self.behaviour.assumed.push(operands[0]);
                    continue;
                }
                _ => {
                    let what = self.describe(inst);
                    let ordinal = effects.iter().filter(|earlier| **earlier == what).count();
                    let place = format!(
                        "{what}{} in {label}",
                        if ordinal > 0 { format!(" number {}", ordinal + 1) } else { String::new() }
                    );
                    effects.push(what);
                    self.effect(inst, &place, block);
                    memory = match inst.kind {
                        Kind::Store(access) if access.is_plain() => {
                            let operands = vec![operands[0], operands[1], memory];
                            self.terms.add(
                                TermKind::Operation(Action::Store, Flags::empty(), operands, 0),
                                Type::void(),
                            )
                        }
                        _ if inst.is_terminator() => memory,
                        _ => self.terms.variable(format!("memory after {place}"), "m", Type::void()),
                    };
                    if inst.kind == Kind::Ret && self.reach >= Reach::Memory {
                        self.behaviour.exits.push(Exit {
                            place: format!("the memory that {label} leaves"),
                            value: memory,
                            block,
                        });
                    }
                    self.writes += usize::from(!inst.is_terminator());
                    self.terms.variable(place, name_of(inst), inst.ty)
                }
            };
            self.behaviour.operation_count += usize::from(!inst.ty.is_void());
            self.terms.names[term] = self.terms.names[term].or(inst.name);
            self.values[id] = Some(term);
            self.promise_of_result(inst, term);
        }
        self.memories[block] = Some(memory);
    }

    fn alloca(&mut self, inst: &Inst, allocated: Type) -> TermId {
        let number = self.behaviour.objects.iter().filter(|object| object.is_alloca).count();
        let identity = inst.name.map_or(format!("alloca {number}"), |name| format!("alloca %{name}"));
        let pointer = self.terms.variable(identity, name_of(inst), inst.ty);
        let count = inst.operands.first().map_or(Some(1), |count| count.as_int()?.unsigned().try_into().ok());
        let size = count.and_then(|count: u64| count.checked_mul(self.pair.module.size_of(allocated)?));
        self.behaviour.objects.push(Object { pointer, size: size.unwrap_or(0), is_alloca: true });
        pointer
    }

    fn describe(&self, inst: &Inst) -> String {
        match inst.kind {
            Kind::Ret => RESULT.into(),
            Kind::Store(_) => "the store".into(),
            Kind::Br | Kind::Switch => format!("the branch to {}", self.label(inst.blocks[0])),
            _ => {
                inst.callee().map_or(format!("the `{}`", inst.other_opcode().unwrap_or("access")), |callee| {
                    format!("the call of @{callee}")
                })
            }
        }
    }

    fn effect(&mut self, inst: &Inst, place: &str, block: BlockId) {
        let operands = inst.call().map_or(&inst.operands[..], |_| inst.arguments());
        let is_single = operands.len() == 1 || inst.kind == Kind::Switch;
        for (index, &operand) in operands.iter().enumerate().take(if is_single { 1 } else { usize::MAX }) {
            self.exit(
                if is_single { place.into() } else { format!("operand {} of {place}", index + 1) },
                operand,
                block,
            );
        }
        // The branch of @src may have its successors the other way round.
        if let (Kind::Br, &[condition], false) = (&inst.kind, operands, self.is_source()) {
            let (condition, own) = (self.value(condition), self.label(block));
            let place = format!("the branch to {} in {own}", self.label(inst.blocks[1]));
            self.behaviour.exits.push(Exit { place, value: self.terms.opposite(condition), block });
        }
    }

    /// The selects that the branches before it amount to, or a variable if it is in a loop's header.
    fn phi(&mut self, block: BlockId, id: InstId) -> TermId {
        let phi = &self.function[id];
        let is_header = phi.blocks.iter().any(|&from| self.cfg.rank(from) >= self.cfg.rank(block));
        let incoming = |walk: &mut Self, from, to| {
            phi.incoming()
                .find(|&(_, other)| other == from && to == Some(block))
                .map(|(value, _)| walk.value(value))
        };
        let start = self.dominators.parent(block).filter(|_| !is_header);
        let selects = start.and_then(|start| self.decide(start, Some(block), incoming));
        let is_new = |&selects: &TermId| phi.operands.iter().all(|&value| self.value(value) != selects);
        let opened = selects.filter(is_new);
        self.behaviour.phis.extend(opened);
        selects.unwrap_or_else(|| self.terms.variable(self.phi_name(block, id), name_of(phi), phi.ty))
    }

    /// The value with which a run from `start` comes to `end`, or else returns. `arrives` gives it for each last
    /// edge, and for each block that has no successor.
    fn decide(
        &mut self,
        start: BlockId,
        end: Option<BlockId>,
        arrives: impl Fn(&mut Self, BlockId, Option<BlockId>) -> Option<TermId>,
    ) -> Option<TermId> {
        let rank = |block| self.cfg.rank(block).map(|rank| rank as usize);
        let between =
            self.cfg.order[rank(start)?..end.and_then(rank).unwrap_or(self.cfg.order.len())].to_vec();
        let (function, mut outcomes) = (self.function, SecondaryMap::<BlockId, Option<TermId>>::new());
        for &block in between.iter().rev() {
            let last = &function[function.terminator(block)];
            let follow =
                |&to: &BlockId| if Some(to) == end { arrives(self, block, end) } else { outcomes[to] };
            let ways: Vec<_> = last.blocks.iter().map(follow).collect();
            outcomes[block] = match (&last.kind, &ways[..]) {
                (_, []) => arrives(self, block, None),
                (Kind::Br, &[yes, no]) => {
                    let condition = self.value(last.operands[0]);
                    self.terms.select(condition, yes, no)
                }
                (Kind::Switch, &[default, ref cases @ ..]) => {
                    cases.iter().zip(&last.operands[1..]).rev().fold(default, |rest, (&outcome, &case)| {
                        let (value, case) = (self.value(last.operands[0]), self.value(case));
                        let is_case = self.terms.compare(Predicate::Eq, value, case);
                        self.terms.select(is_case, outcome, rest)
                    })
                }
                (_, ways) => ways[0],
            };
        }
        outcomes[start]
    }

    /// The conditions of the branches that every run to `block` has taken.
    fn conditions(&mut self, block: BlockId) -> Vec<TermId> {
        let mut conditions = Vec::new();
        for block in
            Vec::from_iter(std::iter::successors(Some(block), |&block| self.dominators.parent(block)))
        {
            let &[from] = self.cfg.predecessors(block) else { continue };
            let last = &self.function[self.function.terminator(from)];
            let Some(value) = last.operands.first().map(|&value| self.value(value)) else { continue };
            conditions.extend(match (&last.kind, last.blocks.iter().position(|&to| to == block)) {
                (Kind::Br, Some(0)) => Some(value),
                (Kind::Br, _) => Some(self.terms.not(value)),
                (Kind::Switch, Some(case @ 1..)) => {
                    let case = self.value(last.operands[case]);
                    Some(self.terms.compare(Predicate::Eq, value, case))
                }
                _ => None,
            });
        }
        conditions.reverse();
        conditions
    }

    fn promise_of_result(&mut self, inst: &Inst, term: TermId) {
        self.promise(term, inst.call().map(|call| call.result_attributes).unwrap_or_default());
        let bounds = self.pair.module.attached_integers(inst, "range").unwrap_or_default();
        if let ([low, end], true) = (bounds, self.terms[term].is_variable())
            && let (Some(low), Some(end)) = (low.as_int(), end.as_int())
            && [low, end].iter().all(|bound| Some(bound.width()) == inst.ty.int_width())
        {
            self.behaviour.promised.extend(self.terms.in_range(term, low, end));
        }
    }

    /// Notes what `noundef`, `range`, `nonnull` and `nofpclass` say about a variable.
    fn promise(&mut self, term: TermId, attributes: Attributes) {
        let (ty, terms, promised) = (self.terms[term].ty, &mut *self.terms, &mut self.behaviour.promised);
        if !terms[term].is_variable() {
            return;
        }
        let size = attributes.get("dereferenceable").and_then(|size| size.parse().ok());
        self.behaviour.objects.extend(size.map(|size| Object { pointer: term, size, is_alloca: false }));
        self.behaviour.noundef.extend(attributes.has("noundef").then_some(term));
        if let Some([low, end]) =
            attributes.get("range").and_then(|range| Bits::parse_range(range, ty.modelled_width()?))
        {
            promised.extend(terms.in_range(term, low, end));
        }
        if attributes.has("nonnull") && self.reach > Reach::Integers {
            let null = terms.constant(Constant::zero(ty));
            promised.push(terms.compare(Predicate::Ne, term, null));
        }
        let classes = attributes.get("nofpclass").and_then(FloatClasses::parse);
        if let Some(classes) =
            classes.filter(|_| self.reach > Reach::Integers && ty.modelled_float().is_some())
        {
            let allowed = terms.literal(Type::int(32), Bits::new(32, classes.complement().bits().into()));
            promised.push(terms.operation(Op::IsFpClass, Flags::empty(), ty.with_width(1), &[term, allowed]));
        }
    }
}

pub fn name_of(inst: &Inst) -> &'static str {
    inst.name.map_or("v", |name| name.as_str())
}
