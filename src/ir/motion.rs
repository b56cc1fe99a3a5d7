//! What is left of an instruction's promises and of its debug location when it is merged with another, is moved,
//! or gets other operands. Every stage that does one of these asks here.

use super::{Attachment, Bits, CastOp, Function, Inst, InstId, IntOp, Kind, Metadata, Module, Op, Symbol};

/// The metadata that speaks of one turn of a loop: the accesses of an access group do not depend on those of other
/// turns, and an alias scope may be declared anew in each.
const METADATA_OF_A_TURN: [&str; 4] =
    ["llvm.access.group", "llvm.mem.parallel_loop_access", "alias.scope", "noalias"];

/// The metadata that speaks of the object which is accessed, and of the other accesses to that.
const METADATA_OF_AN_OBJECT: [&str; 4] = ["tbaa", "tbaa.struct", "invariant.load", "invariant.group"];

/// Where an instruction goes when it leaves its block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Motion {
    /// Further down the paths that ran it.
    Sunk,
    /// The same, and into the next turn of a loop or past the declaration of an alias scope.
    SunkIntoNextTurn,
    /// To where it also runs on paths that did not have it.
    Hoisted,
}

impl Inst {
    /// Gives up the flags and the metadata that `other` lacks, so that it can do the work of both where it stands.
    /// It keeps its location, since it still runs there for the reason that it did.
    pub fn stand_in_for(&mut self, other: &Self) {
        self.flags = self.flags.shared_with(other.flags);
        // The weights of a select are a ratio. Those of a call count its runs, which are now more.
        let is_count = self.call().is_some();
        self.metadata.retain(|own| match own.kind.as_str() {
            "dbg" | "DIAssignID" => true,
            "prof" if is_count => false,
            _ => other.metadata.contains(own),
        });
    }

    /// Gives up what it has promised of the object that it read, for a read of the same bytes in another.
    ///
    /// A `float` that was copied into an `int` variable is read as an `int`. Its source may not be.
    pub fn note_other_object(&mut self) {
        self.metadata.retain(|attachment| {
            let kind = attachment.kind.as_str();
            !METADATA_OF_AN_OBJECT.contains(&kind) && !METADATA_OF_A_TURN.contains(&kind)
        });
    }

    /// Whether it may run on a path that did not have it, as far as its operands are there and it cannot trap.
    ///
    /// What a cast between an integer and a non-integral pointer gives depends on when it runs, so it may not.
    pub fn may_move(&self, function: &Function, module: &Module) -> bool {
        let pointer = match self.kind {
            Kind::Pure(Op::Cast(CastOp::IntToPtr)) => self.ty,
            Kind::Pure(Op::Cast(CastOp::PtrToInt | CastOp::PtrToAddr)) => function.type_of(self.operands[0]),
            _ => return self.as_pure().is_some() && !self.is_must_tail(),
        };
        pointer.address_space().is_some_and(|space| module.layout.has_stable_addresses(space))
    }

    /// Gives a select the weights of the one that it replaces, as far as they are true of it.
    ///
    /// They say how often the condition holds. So they stay as long as the condition or both arms do, and change
    /// places with the arms.
    pub fn take_weights_from(&mut self, replaced: &Self, module: &Module) {
        let are_selects = self.int_op() == Some(IntOp::Select) && replaced.int_op() == Some(IntOp::Select);
        let Some(own) = replaced.attachment("prof").filter(|_| are_selects) else { return };
        let (old, new) = (&replaced.operands, &self.operands);
        if old[0] == new[0] || old[1..] == new[1..] {
            self.set_attachment("prof", Some(own.node));
        } else if old[1] == new[2] && old[2] == new[1] {
            let mut weights = module.branch_weights(replaced).unwrap_or_default();
            weights.reverse();
            self.set_branch_weights(&weights);
        } else {
            self.set_attachment("prof", None);
        }
    }

    /// With no weights it gets no `!prof`.
    pub fn set_branch_weights(&mut self, weights: &[Bits]) {
        let spelled: String =
            weights.iter().map(|weight| format!(", i{} {}", weight.width(), weight.unsigned())).collect();
        let node = Metadata::Inline(Symbol::new(&format!("!{{!\"branch_weights\"{spelled}}}")));
        self.set_attachment("prof", if weights.is_empty() { None } else { Some(node) });
    }

    pub fn set_attachment(&mut self, kind: &str, node: Option<Metadata>) {
        let position = self.metadata.iter().position(|attachment| attachment.kind.as_str() == kind);
        match (position, node) {
            (Some(position), Some(node)) => self.metadata[position].node = node,
            (Some(position), None) => _ = self.metadata.remove(position),
            (None, Some(node)) => self.metadata.push(Attachment { kind: Symbol::new(kind), node }),
            (None, None) => {}
        }
    }
}

impl Module {
    /// One weight for each edge of a terminator, or for each arm of a select.
    pub fn branch_weights(&self, inst: &Inst) -> Option<Vec<Bits>> {
        let weights: Vec<Bits> = match inst.attachment("prof")?.node {
            // This is how `set_branch_weights` spells them.
            Metadata::Inline(node) => {
                let list = node.as_str().strip_prefix("!{!\"branch_weights\", i32 ")?.strip_suffix('}')?;
                let weight = |digits: &str| Some(Bits::new(32, digits.parse::<u32>().ok()?.into()));
                list.split(", i32 ").map(weight).collect::<Option<_>>()?
            }
            Metadata::Numbered(_) => self
                .attached_integers(inst, "prof")?
                .iter()
                .map(|weight| weight.as_int())
                .collect::<Option<_>>()?,
        };
        let count = if inst.is_terminator() { inst.blocks.len() } else { 2 };
        (weights.len() == count).then_some(weights)
    }
}

impl Function {
    /// One instruction to run wherever one of `copies` did. It has the operands of the first.
    ///
    /// It has their location only if they agree on that. Otherwise a backtrace could name a branch that was not taken.
    pub fn merged(&self, copies: impl IntoIterator<Item = InstId>) -> Inst {
        let mut copies = copies.into_iter().map(|copy| &self[copy]);
        let first = copies.next().expect("there is a copy to merge");
        let mut merged = first.clone();
        for other in copies {
            merged.stand_in_for(other);
            if other.attachment("DIAssignID") != first.attachment("DIAssignID") {
                merged.set_attachment("DIAssignID", None);
            }
            if other.attachment("dbg") != first.attachment("dbg") {
                merged.set_attachment("dbg", self.unknown_location());
            }
        }
        merged
    }

    /// Takes from `inst` what is true only in the block that it leaves.
    pub fn note_motion(&self, inst: &mut Inst, motion: Motion) {
        if motion != Motion::Sunk {
            inst.metadata.retain(|attachment| !METADATA_OF_A_TURN.contains(&attachment.kind.as_str()));
        }
        if motion == Motion::Hoisted {
            inst.set_attachment("prof", None);
            if inst.attachment("dbg").is_some() {
                inst.set_attachment("dbg", self.unknown_location());
            }
        }
    }

    /// Line 0 says that no one line of the function is the source. Without any location a debugger would take
    /// the line of the instruction before, and LLVM refuses a call that could be inlined.
    pub fn unknown_location(&self) -> Option<Metadata> {
        let scope = self.subprogram?;
        Some(Metadata::Inline(Symbol::new(&format!("!DILocation(line: 0, scope: !{scope})"))))
    }
}
