//! When two instructions are the same. Every stage that lets one stand in for another asks here.

use std::hash::{Hash, Hasher};

use super::{Attachment, Inst};

/// Metadata that says nothing about the value, or about when the instruction is defined.
const NEUTRAL_METADATA: [&str; 8] =
    ["dbg", "DIAssignID", "heapallocsite", "prof", "unpredictable", "nosanitize", "annotation", "pcsections"];

/// The metadata that makes a load poison where it does not hold.
pub const POISONING_METADATA: [&str; 4] = ["range", "nonnull", "align", "nofpclass"];

/// The metadata of a load that is a hint, or makes the load undefined behaviour where it does not hold.
/// A load that has run with it gives what it would have given without.
const ACCESS_METADATA: [&str; 13] = [
    "tbaa",
    "tbaa.struct",
    "alias.scope",
    "noalias",
    "noalias.addrspace",
    "nontemporal",
    "invariant.load",
    "invariant.group",
    "noundef",
    "dereferenceable",
    "dereferenceable_or_null",
    "llvm.access.group",
    "llvm.mem.parallel_loop_access",
];

/// All of an instruction but its name, operands and neutral metadata.
///
/// Of two instructions with equal identities, either may stand in for the other if they also have the same
/// operands and see the same memory. Attributes and metadata count whether they are understood or not.
#[derive(Clone, Copy)]
pub struct Identity<'a>(&'a Inst);

impl PartialEq for Identity<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.0.flags == other.0.flags && self.0.is_same_but_for_flags(other.0)
    }
}

impl Eq for Identity<'_> {}

impl Hash for Identity<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (std::mem::discriminant(&self.0.kind), self.0.ty, self.0.flags).hash(state);
        self.0.promised_metadata().for_each(|attachment| attachment.hash(state));
    }
}

impl Inst {
    pub fn identity(&self) -> Identity<'_> {
        Identity(self)
    }

    /// For callers that settle a difference in flags themselves, by dropping some.
    pub fn is_same_but_for_flags(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.ty == other.ty
            && self.promised_metadata().eq(other.promised_metadata())
    }

    /// Whether the two have the same metadata of the kinds that are not understood. Only then can one do the work
    /// of both, whatever it gives up for that.
    pub fn agrees_in_the_unknown(&self, other: &Self) -> bool {
        let is_unknown = |attachment: &&Attachment| {
            let kind = attachment.kind.as_str();
            !POISONING_METADATA.contains(&kind) && !matches!(kind, "captures" | "DIAssignID")
        };
        self.metadata_on_loaded_value()
            .filter(is_unknown)
            .eq(other.metadata_on_loaded_value().filter(is_unknown))
    }

    /// Whether attributes or metadata may make an operation's result poison, or its execution undefined.
    pub fn promises_more(&self) -> bool {
        let has_attributes = self.call().is_some_and(|call| {
            !call.result_attributes.is_empty()
                || call.arguments.iter().any(|argument| !argument.attributes.is_empty())
        });
        has_attributes || self.promised_metadata().next().is_some()
    }

    /// The metadata of a load that may bear on the value that it gives: what makes poison, and what is unknown.
    pub fn metadata_on_loaded_value(&self) -> impl Iterator<Item = &Attachment> {
        self.promised_metadata().filter(|attachment| !ACCESS_METADATA.contains(&attachment.kind.as_str()))
    }

    /// The metadata of a load that holds for a load of the same bytes as another type.
    pub fn metadata_at_any_type(&self) -> impl Iterator<Item = &Attachment> {
        self.metadata.iter().filter(|attachment| {
            let kind = attachment.kind.as_str();
            NEUTRAL_METADATA.contains(&kind)
                || (ACCESS_METADATA.contains(&kind) && !kind.starts_with("dereferenceable"))
        })
    }

    fn promised_metadata(&self) -> impl Iterator<Item = &Attachment> {
        self.metadata.iter().filter(|attachment| !NEUTRAL_METADATA.contains(&attachment.kind.as_str()))
    }
}
