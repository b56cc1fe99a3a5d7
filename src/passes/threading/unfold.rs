//! Turning the choices that reach a PHI into branches on the edge by which they reach it.

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::state::{Choice, Derived, MAX_CHOICES, Outcomes};
use super::{Edge, insert_blocks, redirect_edges};
use crate::ir::{
    Attachment, Block, BlockId, Cfg, Flags, Function, Inst, InstId, IntOp, Kind, Module, Op, Symbol, Type,
    Value,
};
use crate::passes::dead_code::remove_dead_code;

/// How far below a condition a proof is sought that it is neither poison nor `undef`.
const MAX_PROOF_DEPTH: u32 = 4;

/// The choices to unfold on each edge.
pub type Sites = BTreeMap<Edge, SmallVec<[InstId; 2]>>;

pub fn can_unfold_on(function: &Function, edge: Edge) -> bool {
    matches!(function[function.terminator(edge.from)].kind, Kind::Br | Kind::Switch)
}

/// Every choice that reaches one of `switches` through PHIs.
pub fn all_sites(function: &Function, switches: &[(BlockId, InstId)]) -> Sites {
    let (cfg, inst_blocks) = (Cfg::new(function), function.inst_blocks());
    let state_phi =
        |&(_, switch): &(_, InstId)| Derived::of(function, function[switch].operands[0]).phi(function);
    let mut pending: Vec<_> = switches.iter().filter_map(state_phi).collect();
    let (mut seen, mut sites) = (EntitySet::new(), Sites::new());
    while let Some(phi) = pending.pop() {
        let Some(to) = inst_blocks[phi].filter(|_| seen.insert(phi)) else { continue };
        for (value, from) in function[phi].incoming().filter(|&(_, from)| cfg.is_reachable(from)) {
            let (edge, outcomes) = (Edge { to, from }, Outcomes::of(function, value, MAX_CHOICES));
            pending.extend(outcomes.phis(function));
            if !outcomes.choices.is_empty() && can_unfold_on(function, edge) {
                sites.entry(edge).or_default().extend(outcomes.choices.iter().map(|&(choice, _)| choice));
            }
        }
    }
    sites
}

/// Where a switch is on a choice that involves a PHI, moves it to a block of its own with a PHI of that
/// choice, so that there is an edge to unfold it on. Returns whether there was any.
pub fn give_phis_to_switches(function: &mut Function, switches: &[(BlockId, InstId)]) -> bool {
    let mut tails = SecondaryMap::<_, Option<BlockId>>::new();
    let (mut added, mut renamed) = (Vec::new(), FxHashMap::default());
    for &(head, switch) in switches {
        let state = function[switch].operands[0];
        let outcomes = Outcomes::of(function, state, MAX_CHOICES);
        if outcomes.choices.is_empty() || outcomes.phis(function).next().is_none() {
            continue;
        }
        let phi = function.insts.push(Inst::phi(function.type_of(state), []));
        function[switch].operands[0] = phi.into();
        let tail = function.blocks.push(Block { insts: vec![phi, switch], ..new_block() });
        let jump = function.insts.push(Inst::jump(tail));
        function[head].insts.pop();
        function[head].insts.push(jump);
        tails[head] = Some(tail);
        added.push((head, tail, phi, state));
        if let Some(choice) = state.as_inst().filter(|choice| function[head].insts.contains(choice)) {
            renamed.insert(choice, (head, phi));
        }
    }
    if added.is_empty() {
        return false;
    }
    // Later uses of the state go through the new PHI, so that paths which keep the state are seen to.
    for (block, inst) in function.body().collect::<Vec<_>>() {
        let inst = &mut function[inst];
        let is_phi = inst.is_phi();
        if is_phi {
            inst.blocks.iter_mut().for_each(|from| *from = tails[*from].unwrap_or(*from));
        }
        for operand in &mut inst.operands {
            match operand.as_inst().and_then(|choice| renamed.get(&choice)) {
                Some(&(head, phi)) if is_phi || block != head => *operand = phi.into(),
                _ => {}
            }
        }
    }
    for &(head, _, phi, state) in &added {
        function[phi] = Inst::phi(function[phi].ty, [(state, head)]);
    }
    insert_blocks(function, added.into_iter().map(|(head, tail, ..)| (head, tail)));
    true
}

pub fn unfold(function: &mut Function, module: &Module, sites: &Sites) {
    let sites: Vec<_> = sites.iter().collect();
    let (mut added, mut redirected) = (Vec::new(), FxHashMap::default());
    for sites in sites.chunk_by(|(first, _), (second, _)| first.to == second.to) {
        let phis: Vec<_> = function.phis(sites[0].0.to).collect();
        let mut incoming = take_incoming(function, &phis, sites.iter().map(|(edge, _)| edge.from));
        for &(&edge, choices) in sites {
            let terminator = &function[function.terminator(edge.from)];
            let is_jump = terminator.blocks.len() == 1;
            let kept = terminator.metadata.iter().filter(|kept| is_jump || kept.kind.as_str() == "dbg");
            let metadata = kept.copied().collect();
            let mut tree =
                Tree { function, edge, phis: &phis, choices, metadata, branches: 0, added: &mut added };
            let root = if is_jump {
                tree.function[edge.from].insts.pop();
                edge.from
            } else {
                *redirected.entry(edge).or_insert(tree.add_block())
            };
            tree.finish(root, &incoming.remove(&edge.from).expect("each site has its operands"));
        }
    }
    redirect_edges(function, &redirected);
    insert_blocks(function, added);
    remove_dead_code(function, module);
}

/// One value for each PHI of a block.
type Row = SmallVec<[Value; 4]>;

/// Takes the operands for the edges from `sources` out of `phis`.
fn take_incoming(
    function: &mut Function,
    phis: &[InstId],
    sources: impl Iterator<Item = BlockId>,
) -> FxHashMap<BlockId, Row> {
    let mut rows: FxHashMap<_, _> = sources.map(|from| (from, Row::new())).collect();
    for (column, &phi) in phis.iter().enumerate() {
        let kept = function[phi].incoming().filter(|(value, from)| {
            let Some(row) = rows.get_mut(from) else { return true };
            row.resize(column + 1, *value);
            false
        });
        (function[phi].operands, function[phi].blocks) = kept.unzip();
    }
    rows
}

fn new_block() -> Block {
    Block { name: Some(Symbol::new("unfolded")), ..Block::default() }
}

/// The branches that take the place of one edge.
struct Tree<'a> {
    function: &'a mut Function,
    edge: Edge,
    phis: &'a [InstId],
    choices: &'a [InstId],
    /// What the terminators inherit from the one that had the edge.
    metadata: SmallVec<[Attachment; 1]>,
    branches: usize,
    added: &'a mut Vec<(BlockId, BlockId)>,
}

impl Tree<'_> {
    fn add_block(&mut self) -> BlockId {
        let block = self.function.blocks.push(new_block());
        self.added.push((self.edge.from, block));
        block
    }

    fn append(&mut self, block: BlockId, inst: Inst) -> InstId {
        let inst = self.function.insts.push(inst);
        self.function[block].insts.push(inst);
        inst
    }

    fn next_choice(&self, row: &Row) -> Option<Choice> {
        let is_wanted = |value: &&Value| value.as_inst().is_some_and(|inst| self.choices.contains(&inst));
        Choice::of(self.function, *row.iter().find(is_wanted).filter(|_| self.branches < MAX_CHOICES)?)
    }

    fn arrive(&mut self, from: BlockId, row: &Row) {
        for (&phi, &value) in self.phis.iter().zip(row) {
            self.function[phi].operands.push(value);
            self.function[phi].blocks.push(from);
        }
    }

    /// Ends `block` so that the PHIs get the values of `row`.
    fn finish(&mut self, block: BlockId, row: &Row) {
        let Some(choice) = self.next_choice(row) else {
            self.append(block, Inst { metadata: self.metadata.clone(), ..Inst::jump(self.edge.to) });
            return self.arrive(block, row);
        };
        self.branches += 1;
        let mut targets = smallvec![];
        for arm in 0..2 {
            // The branch decides the choices of the other PHIs on the same condition too.
            let decide = |&value: &Value| match Choice::of(self.function, value) {
                Some(other) if other.condition == choice.condition => other.arms[arm],
                _ => value,
            };
            let row = row.iter().map(decide).collect();
            if self.next_choice(&row).is_none() && !targets.contains(&self.edge.to) {
                targets.push(self.edge.to);
                self.arrive(block, &row);
            } else {
                let next = self.add_block();
                targets.push(next);
                self.finish(next, &row);
            }
        }
        self.branch(block, &choice, targets);
    }

    fn branch(&mut self, block: BlockId, choice: &Choice, blocks: SmallVec<[BlockId; 4]>) {
        let source = &self.function[choice.source];
        let location = source.attachment("dbg");
        let hints = ["prof", "unpredictable"].into_iter().filter_map(|kind| source.attachment(kind));
        let latch = self.metadata.iter().find(|kept| kept.kind.as_str() == "llvm.loop");
        let latch = latch.filter(|_| blocks.contains(&self.edge.to)).copied();
        let metadata = location.into_iter().chain(hints).chain(latch).collect();
        let mut condition = choice.condition;
        if !is_well_defined(self.function, condition, MAX_PROOF_DEPTH) {
            let freeze = Inst::new(Kind::Pure(Op::Int(IntOp::Freeze)), Type::bool(), [condition]);
            condition =
                self.append(block, Inst { metadata: location.into_iter().collect(), ..freeze }).into();
        }
        self.append(block, Inst { blocks, metadata, ..Inst::new(Kind::Br, Type::void(), [condition]) });
    }
}

/// Whether `value` is certain to be neither poison nor `undef`, so that a branch on it is defined.
fn is_well_defined(function: &Function, value: Value, depth: u32) -> bool {
    use IntOp::*;
    let inst = match value {
        Value::Argument(index) => return function.parameters[index as usize].attributes.has("noundef"),
        Value::Constant(constant) => return constant.as_int().is_some(),
        Value::Inst(inst) => &function[inst],
    };
    match (&inst.kind, inst.int_op()) {
        (Kind::Load(_), _) => inst.attachment("noundef").is_some(),
        (Kind::Call(call), _) => call.result_attributes.has("noundef"),
        (_, Some(Freeze)) => true,
        (_, Some(Add | Sub | Mul | And | Or | Xor | ICmp(_) | Select | Trunc | ZExt | SExt)) => {
            let operands_are =
                || inst.operands.iter().all(|&operand| is_well_defined(function, operand, depth - 1));
            depth > 0 && inst.flags == Flags::empty() && operands_are()
        }
        _ => false,
    }
}
