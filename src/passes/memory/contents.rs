//! What a place in memory holds, as far as the accesses on all ways to a point tell.
//!
//! A look back goes up the states of memory until it meets a *witness*, an access that shows what the place holds. It
//! fails at a write that may change the place otherwise. At a join it goes on along each edge. If it comes round to
//! a join again, the place holds what it held there, by induction on the turns. That needs no natural loop.

use smallvec::SmallVec;

use super::places::{Base, Place};
use super::reuse::Reuse;
use crate::ir::{
    Attachment, BlockId, Constant, ConstantKind, Inst, InstId, IntOp, Kind, POISONING_METADATA, Predecessor,
    Predicate, State, Type, Value, count_steps,
};

/// The accesses and edges that a look back may pass on top of its fuel once it is at a join. To get round a loop it has
/// to pass all of that.
const STEPS_BEYOND_A_JOIN: usize = 64;
/// How often the merges are gone through for those that merge nothing. Each time settles one more level of loops.
const MAX_SWEEPS: usize = 8;
/// The dominators that are searched for a test of two values, and the cases that a switch may have for that.
const MAX_TESTS: usize = 8;
const MAX_CASES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Content {
    Value(Value),
    /// An index into [`Web::merges`].
    Merge(usize),
}

/// The place at a join of states: a PHI, unless it turns out to be `same_as` something else.
pub(super) struct Merge {
    pub block: BlockId,
    pub key: Key,
    pub place: Place,
    pub incoming: SmallVec<[(BlockId, Content); 2]>,
    same_as: Content,
}

/// All that the result of a look back from a join depends on. The last part is [`Web::tag`].
pub(super) type Key = (State, Base, i64, Type, Option<Attachment>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// Any value will do that refines what a load gives.
    Load,
    /// The same, and a load that is yet to have its turn may be a witness.
    LoadByAnyWitness,
    /// Memory has to refine the value, so that a store of that can go.
    Store,
    /// A stored value of any type that has exactly the bytes which a copy reads.
    Copy,
}

/// What an instruction tells about a place.
enum Evidence {
    /// It leaves the place as it is.
    None,
    Witness(Value),
    /// It may change the place to anything.
    Clobber,
}

/// One look back, and what it has met.
pub(super) struct Web {
    access: InstId,
    ty: Type,
    purpose: Purpose,
    /// The `!tbaa` of a load, if that may be relied on. That of a store may not: in C a store can give memory another type.
    pub tag: Option<Attachment>,
    /// The accesses and edges that it may still pass.
    pub fuel: usize,
    pub merges: Vec<Merge>,
    pub witnesses: SmallVec<[InstId; 4]>,
    pub has_passed_a_witness: bool,
    /// The place that each walk up to a join or a witness was for, and what it has found.
    walks: SmallVec<[(Base, i64, Content); 4]>,
}

impl Web {
    pub fn new(access: InstId, ty: Type, purpose: Purpose, fuel: usize) -> Self {
        Self {
            access,
            ty,
            purpose,
            tag: None,
            fuel,
            merges: Vec::new(),
            witnesses: SmallVec::new(),
            has_passed_a_witness: false,
            walks: SmallVec::new(),
        }
    }

    /// An alloca reads as `undef` at the start of its lifetime, and outside that as poison, which `undef` refines.
    fn uninitialized(&self) -> Evidence {
        match self.purpose {
            Purpose::Load | Purpose::LoadByAnyWitness => {
                Evidence::Witness(Constant::new(self.ty, ConstantKind::Undef).into())
            }
            Purpose::Store | Purpose::Copy => Evidence::Clobber,
        }
    }

    pub fn resolve(&mut self, mut content: Content) -> Content {
        while let Content::Merge(index) = content
            && let next = self.merges[index].same_as
            && next != content
        {
            if let Content::Merge(next) = next {
                self.merges[index].same_as = self.merges[next].same_as;
            }
            content = next;
        }
        content
    }

    /// The merges that need a PHI.
    pub fn phis(&self) -> impl Iterator<Item = (usize, &Merge)> {
        self.merges.iter().enumerate().filter(|&(index, merge)| merge.same_as == Content::Merge(index))
    }

    /// A merge into which only one content flows, beside itself, is that content.
    fn drop_trivial_merges(&mut self) {
        for _ in 0..MAX_SWEEPS {
            let mut is_changed = false;
            for index in (0..self.merges.len()).rev() {
                let own = Content::Merge(index);
                if self.merges[index].same_as != own {
                    continue;
                }
                let incoming = std::mem::take(&mut self.merges[index].incoming);
                let mut inputs =
                    incoming.iter().map(|&(_, input)| self.resolve(input)).filter(|&input| input != own);
                if let Some(first) = inputs.next()
                    && inputs.all(|input| input == first)
                {
                    (self.merges[index].same_as, is_changed) = (first, true);
                }
                self.merges[index].incoming = incoming;
            }
            if !is_changed {
                return;
            }
        }
    }
}

impl Reuse<'_> {
    /// What `place` holds just before the access of `web`.
    pub(super) fn look_back(&mut self, web: &mut Web, place: &Place) -> Option<Content> {
        self.look_backs += 1;
        let root = self.walk(web, place, self.states.found_by(web.access)?)?;
        web.fuel += STEPS_BEYOND_A_JOIN;
        let mut done = 0;
        while let Some(&Merge { block, key: (state, ..), place, .. }) = web.merges.get(done) {
            let Predecessor::Join(_, edges) = self.states.predecessor(state) else { return None };
            web.fuel = web.fuel.checked_sub(self.flow.cfg.predecessors(block).len())?;
            for edge in 0..self.states.incoming(edges).len() {
                count_steps(1);
                let (from, state) = self.states.incoming(edges)[edge];
                let content = self.walk(web, &self.translate_place(&place, block, from)?, state)?;
                web.merges[done].incoming.push((from, content));
            }
            done += 1;
        }
        web.drop_trivial_merges();
        Some(web.resolve(root))
    }

    fn walk(&mut self, web: &mut Web, place: &Place, state: State) -> Option<Content> {
        let content = self.look_up_to_join(web, place, state)?;
        web.walks.push((place.base, place.offset, content));
        Some(content)
    }

    /// Each access that this passes dominates the one before. So a value that both name is the same in both.
    ///
    /// The edges into a join often branch off one chain of tests. A walk that meets an earlier one for the same place
    /// ends as that did, so the chain is passed once and not once for each edge.
    fn look_up_to_join(&mut self, web: &mut Web, place: &Place, mut state: State) -> Option<Content> {
        loop {
            match self.states.predecessor(state) {
                Predecessor::None => return None,
                Predecessor::Join(block, _) => return self.merge_at(web, place, state, block),
                Predecessor::Inst(inst, before) => {
                    let own = (self.look_backs, web.walks.len() as u32);
                    let (look_back, earlier) = std::mem::replace(&mut self.last_walks[state], own);
                    if look_back == self.look_backs
                        && let Some(&(base, offset, content)) = web.walks.get(earlier as usize)
                        && (base, offset) == (place.base, place.offset)
                    {
                        return Some(content);
                    }
                    count_steps(1);
                    web.fuel = web.fuel.checked_sub(1)?;
                    match self.evidence(inst, web, place) {
                        Evidence::None => state = before,
                        Evidence::Clobber => return None,
                        Evidence::Witness(value) => {
                            web.witnesses.push(inst);
                            return Some(Content::Value(value));
                        }
                    }
                }
            }
        }
    }

    fn merge_at(&mut self, web: &mut Web, place: &Place, state: State, block: BlockId) -> Option<Content> {
        // The number may be left over from another look back.
        let number = self.merge_numbers[state] as usize;
        if let Some(merge) = web.merges.get(number).filter(|merge| merge.key.0 == state) {
            // A place that moves with each turn of a loop would be followed for ever.
            return (is_same(&merge.place, place)).then_some(Content::Merge(number));
        }
        let key = (state, place.base, place.offset, web.ty, web.tag);
        match (web.purpose, self.merged.get(&key)) {
            (Purpose::Copy, _) => return None,
            (Purpose::Store, _) | (_, None) => {}
            (_, Some(&value)) => return Some(Content::Value(self.current(value))),
        }
        let own = Content::Merge(web.merges.len());
        self.merge_numbers[state] = web.merges.len() as u32;
        web.merges.push(Merge { block, key, place: *place, incoming: SmallVec::new(), same_as: own });
        Some(own)
    }

    fn evidence(&mut self, id: InstId, web: &mut Web, place: &Place) -> Evidence {
        let inst = &self.function[id];
        let is_load = matches!(inst.kind, Kind::Load(access) if access.is_plain());
        if matches!(inst.kind, Kind::Alloca(_)) {
            return web.uninitialized();
        } else if matches!(inst.kind, Kind::Br | Kind::Switch)
            || (is_load && (inst.ty != web.ty || id == web.access))
            || self.edits.idle.contains(id)
        {
            return Evidence::None;
        }
        let Some(number) = self.place_of(id) else { return Evidence::Clobber };
        let own = &self.places[number];
        if !is_load {
            return self.evidence_of_write(&self.function[id], own, web, place);
        }
        let is_witness = is_same(own, place)
            && match web.purpose {
                Purpose::Load | Purpose::LoadByAnyWitness => is_exact(&self.function[id]),
                // What has replaced a load may be more defined than memory is.
                Purpose::Store => !self.edits.replacements.contains(id),
                Purpose::Copy => false,
            };
        if !is_witness {
            Evidence::None
        } else if web.purpose == Purpose::Load && !self.visited.contains(id) {
            // A later load in a loop is likely to go as well, so a PHI for it is the second choice.
            web.has_passed_a_witness = true;
            Evidence::None
        } else {
            Evidence::Witness(self.current(id.into()))
        }
    }

    fn evidence_of_write(&self, write: &Inst, written: &Place, web: &Web, place: &Place) -> Evidence {
        let (function, module) = (&*self.function, self.env.module);
        if module.leaves_unchanged(write, written, web.tag, place) {
            return Evidence::None;
        } else if function.marked_alloca(write).is_some() {
            let is_covered = written.object == place.object && function.marks_whole_alloca(write, module);
            return if is_covered { web.uninitialized() } else { Evidence::Clobber };
        }
        let is_store = write.call().is_none();
        let operand = self.current(write.operands[if is_store { 0 } else { 1 }]);
        let (ty, is_stored_there) = (function.type_of(operand), is_store && is_same(written, place));
        let has_no_padding =
            || ty.has_whole_bytes() || (ty.address_space().is_some() && ty.lanes().is_none());
        let constant_part =
            || module.read_written(write, operand.as_constant()?, written.position_of(place)?, web.ty);
        match web.purpose {
            Purpose::Copy if is_stored_there && written.size == place.size && has_no_padding() => {
                Evidence::Witness(operand)
            }
            Purpose::Copy => Evidence::Clobber,
            _ if is_stored_there && ty == web.ty => Evidence::Witness(operand),
            // Padding in a constant may be read as zero. Only a fill is sure to have none.
            Purpose::Store if write.memory_transfer().is_none_or(|transfer| transfer.source.is_some()) => {
                Evidence::Clobber
            }
            _ => constant_part().map_or(Evidence::Clobber, |part| Evidence::Witness(part.into())),
        }
    }

    /// Whether `content` is `value` in `block`: each way in brings what the value is on that way.
    pub(super) fn is_value(&self, web: &mut Web, content: Content, value: Value, block: BlockId) -> bool {
        let mut assumed = vec![None; web.merges.len()];
        let mut pending: SmallVec<[_; 8]> = SmallVec::from_elem((content, value, block, None), 1);
        while let Some((content, value, block, next)) = pending.pop() {
            count_steps(1);
            match web.resolve(content) {
                Content::Value(own) if own == value || self.are_tested_equal([own, value], block, next) => {}
                Content::Merge(index) if assumed[index] == Some(value) => {}
                Content::Merge(index) if assumed[index].is_none() => {
                    assumed[index] = Some(value);
                    let merge = &web.merges[index];
                    for &(from, content) in &merge.incoming {
                        let Some(value) = self.translate(value, merge.block, from) else { return false };
                        pending.push((content, value, from, Some(merge.block)));
                    }
                }
                _ => return false,
            }
        }
        true
    }

    /// Whether a branch on the way to `block`, or that from there to `next`, has found two integers equal.
    /// Equal pointers may differ in provenance, and equal floats in their sign.
    fn are_tested_equal(&self, pair: [Value; 2], block: BlockId, next: Option<BlockId>) -> bool {
        let (function, flow) = (&*self.function, self.flow);
        let is_pair = |first, second| {
            let (first, second) = (self.current(first), self.current(second));
            pair == [first, second] || pair == [second, first]
        };
        let is_test = |(from, to): (BlockId, BlockId)| {
            let branch = &function[function.terminator(from)];
            let mut edges = branch.blocks.iter().enumerate().filter(|&(_, &target)| target == to);
            if branch.blocks.len() > MAX_CASES {
                return false;
            }
            // Of two edges to one block, either may have been taken.
            let (Some((edge, _)), None) = (edges.next(), edges.next()) else { return false };
            match (&branch.kind, branch.operands.first()) {
                (Kind::Switch, Some(&value)) => edge > 0 && is_pair(value, branch.operands[edge]),
                (Kind::Br, Some(&condition)) => function.definition(condition).is_some_and(|test| {
                    test.int_op() == Some(IntOp::ICmp([Predicate::Eq, Predicate::Ne][edge]))
                        && is_pair(test.operands[0], test.operands[1])
                }),
                _ => false,
            }
        };
        let dominators = std::iter::successors(Some(block), |&block| flow.dominators.parent(block));
        let edges = dominators.take(MAX_TESTS).filter_map(|to| match *flow.cfg.predecessors(to) {
            [from] => Some((from, to)),
            _ => None,
        });
        function.type_of(pair[0]).int_width().is_some()
            && next.map(|to| (block, to)).into_iter().chain(edges).any(is_test)
    }
}

fn is_same(first: &Place, second: &Place) -> bool {
    first.base == second.base && first.offset == second.offset
}

/// Whether a load gives just what memory holds. Under `!noundef`, a promise that is broken is undefined behaviour.
fn is_exact(load: &Inst) -> bool {
    let is_kept = |promise: &Attachment| {
        POISONING_METADATA.contains(&promise.kind.as_str()) && load.attachment("noundef").is_some()
    };
    load.metadata_on_loaded_value().all(is_kept)
}
