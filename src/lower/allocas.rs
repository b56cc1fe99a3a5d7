//! Finds the allocas that copy a constant.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

use super::sources::{ConstantSource, SourceFinder};
use crate::cost::Environment;
use crate::ir::{AllocaUse, AllocaUses, Derivation, Function, InstId, Kind, Symbol, Usage, Value};
use crate::rewrite::Scope;

/// The attributes of an argument that hold for constant memory as they do for a copy of it. Through others, such
/// as `noalias`, `writable` and `dead_on_return`, the callee may rely on the memory being its own.
const SHAREABLE: [&str; 9] = [
    "readonly",
    "nocapture",
    "captures",
    "nofree",
    "noundef",
    "nonnull",
    "align",
    "dereferenceable",
    "dereferenceable_or_null",
];

#[derive(Default)]
pub struct Copies {
    /// The alloca that each write or lifetime marker is needed for, and for nothing else.
    served: FxHashMap<InstId, InstId>,
    /// The operands that read a copy, with the source's address space if the reader could use that.
    reads: FxHashMap<(InstId, usize), Option<u32>>,
    /// The pointers that may point into a copy.
    derived: EntitySet<InstId>,
    /// The source of each copy.
    sources: FxHashMap<InstId, Value>,
    pub raised_alignments: Vec<(Symbol, u64)>,
}

impl Copies {
    pub fn find(Scope { function, flow, env, registry, .. }: Scope<'_>, allocas: &[AllocaUses]) -> Self {
        let mut copies = Self::default();
        let finder = SourceFinder::new(function, flow, env);
        let changes = |used: &&AllocaUse| used.usage.writes() || used.usage == Usage::Mark;
        let allows_forwarding = |used: &AllocaUse| match used.usage {
            Usage::Write | Usage::Mark => used.pointer != Derivation::Merged,
            usage => !usage.writes() && can_read_source(used, function, env),
        };
        for uses in allocas.iter().filter(|_| registry.forwards_copies()) {
            if uses.uses.iter().all(allows_forwarding)
                && let Some(source) = finder.source_of(uses)
            {
                copies.served.extend(uses.uses.iter().filter(changes).map(|used| (used.inst, uses.alloca)));
                copies.add_copy(uses, source, function, env);
            }
        }
        copies
    }

    fn add_copy(
        &mut self,
        uses: &AllocaUses,
        source: ConstantSource,
        function: &Function,
        env: Environment<'_>,
    ) {
        let space = function.type_of(source.address).address_space();
        for used in uses.uses.iter().filter(|used| used.usage.reads()) {
            let is_load = matches!(function[used.inst].kind, Kind::Load(_));
            let takes_any_space = used.usage == Usage::Read && (is_load || !env.module.typed_pointers);
            self.reads.insert((used.inst, used.operand), space.filter(|_| takes_any_space));
        }
        self.derived.extend(uses.derived.keys().copied());
        self.sources.insert(uses.alloca, source.address);
        self.raised_alignments.extend(source.raised_alignment);
    }

    pub(super) fn any(&self) -> bool {
        !self.sources.is_empty()
    }

    pub(super) fn served_by(&self, inst: InstId) -> Option<InstId> {
        self.served.get(&inst).copied()
    }

    /// For an operand that reads a copy, the other address space that its instruction could read from.
    pub(super) fn read(&self, inst: InstId, operand: usize) -> Option<Option<u32>> {
        self.reads.get(&(inst, operand)).copied()
    }

    pub(super) fn points_into_copy(&self, inst: InstId) -> bool {
        self.derived.contains(inst)
    }

    pub(super) fn source(&self, alloca: InstId) -> Option<Value> {
        self.sources.get(&alloca).copied()
    }
}

/// Whether a use would be just as well served by other memory with the same contents.
fn can_read_source(used: &AllocaUse, function: &Function, env: Environment<'_>) -> bool {
    let attributes = || env.module.argument_attributes(&function[used.inst], used.operand);
    match used.usage {
        Usage::Pass { .. } if attributes().any(|attribute| attribute.name == "byval") => true,
        // A callee that reads nothing can only be asking where the pointer points. Where a flat pointer covers
        // several spaces, any callee can.
        Usage::Pass { reads, .. } => {
            reads
                && env.target.description.address_spaces.flat.is_none()
                && attributes().all(|attribute| SHAREABLE.contains(&attribute.name))
        }
        // The source may lie in a space that the metadata rules out.
        usage => usage == Usage::Read && function[used.inst].attachment("noalias.addrspace").is_none(),
    }
}
