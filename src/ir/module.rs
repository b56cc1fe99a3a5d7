//! What a function can know about the module around it.

use rustc_hash::FxHashMap;

use super::access_types::AccessTypes;
use super::{Attribute, Attributes, Constant, DataLayout, Inst, Metadata, Symbol, Type, TypeKind};

/// A module without its function bodies, which are read, optimized and printed one at a time.
#[derive(Debug, Default)]
pub struct Module {
    pub triple: Option<String>,
    pub layout: DataLayout,
    /// Whether the text has the typed pointers of older releases.
    pub typed_pointers: bool,
    /// Whether it has the flag `PIC Level`, which clang and rustc set for position-independent code.
    pub is_position_independent: bool,
    /// The body of each named struct; an opaque one has none.
    pub structs: FxHashMap<Symbol, Option<Type>>,
    pub globals: FxHashMap<Symbol, Global>,
    /// The attributes of each group, by its name with the `#`.
    pub attribute_groups: FxHashMap<&'static str, Attributes>,
    /// The operands of each numbered metadata tuple that has nothing but integers after an optional
    /// leading string, such as those of `!range` and `!prof`.
    pub integer_tuples: FxHashMap<u32, Vec<Constant>>,
    pub access_types: AccessTypes,
    /// The names of its named metadata, without the `!`.
    pub named_metadata: Vec<String>,
}

#[derive(Debug)]
pub struct Global {
    pub linkage: Linkage,
    pub kind: GlobalKind,
}

#[derive(Debug)]
pub enum GlobalKind {
    Variable {
        ty: Type,
        is_constant: bool,
        /// None also where it is `externally_initialized`.
        initializer: Option<Constant>,
        align: Option<u64>,
        /// Whether a section or an attribute says where it lies, so that padding before it could be seen.
        has_section: bool,
        is_thread_local: bool,
        /// Whether it is `unnamed_addr` or `local_unnamed_addr`, and so may share its address with another.
        is_unnamed: bool,
        is_dso_local: bool,
    },
    Function {
        signature: Type,
        /// With those of its groups.
        attributes: Attributes,
        result_attributes: Attributes,
        parameter_attributes: Vec<Attributes>,
        /// Whether it is defined here with debug info.
        has_subprogram: bool,
    },
    /// An alias or an ifunc.
    Indirect,
}

/// Linkages, by what they let the linker do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// `private` or `internal`.
    Local,
    External,
    /// `linkonce_odr`, `weak_odr` or `available_externally`: another definition with the same meaning may win.
    Equivalent,
    /// `weak`, `linkonce`, `common` or `appending`, or open to semantic interposition: any definition may win.
    Replaceable,
    /// `extern_weak`, or with `!absolute_symbol`: there may be no object at the address, and that may be null.
    MaybeAbsent,
}

impl Module {
    /// The body of a named struct; any other type itself.
    pub fn resolve(&self, ty: Type) -> Type {
        match ty.kind() {
            TypeKind::Named(name) => self.structs.get(name).copied().flatten().unwrap_or(ty),
            _ => ty,
        }
    }

    /// The type of the field or element at `index`. The length of an array or vector is not checked.
    pub fn element_type(&self, aggregate: Type, index: usize) -> Option<Type> {
        match self.resolve(aggregate).kind() {
            TypeKind::Struct { fields, .. } => fields.get(index).copied(),
            TypeKind::Array { element, .. } | TypeKind::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }

    /// The argument of a function attribute that `inst` has, itself or through a group or its callee.
    pub fn call_attribute(&self, inst: &Inst, name: &str) -> Option<&'static str> {
        let own = inst.call()?.attributes;
        let groups = own.iter().filter_map(|attribute| self.attribute_groups.get(attribute.name).copied());
        let declared = || match self.callee_of(inst)? {
            GlobalKind::Function { attributes, .. } => attributes.get(name),
            _ => None,
        };
        std::iter::once(own).chain(groups).find_map(|attributes| attributes.get(name)).or_else(declared)
    }

    /// The same for an attribute of the argument at `index`.
    pub fn argument_attribute(&self, inst: &Inst, index: usize, name: &str) -> Option<&'static str> {
        self.argument_attributes(inst, index)
            .find(|attribute| attribute.name == name)
            .map(|found| found.argument)
    }

    /// The attributes that the argument at `index` has at the call, and then those that the callee gives it.
    pub fn argument_attributes(&self, inst: &Inst, index: usize) -> impl Iterator<Item = Attribute> {
        let own = inst.call().and_then(|call| call.arguments.get(index)).map(|argument| argument.attributes);
        let declared = own.and_then(|_| match self.callee_of(inst)? {
            GlobalKind::Function { parameter_attributes, .. } => parameter_attributes.get(index).copied(),
            _ => None,
        });
        own.into_iter().chain(declared).flat_map(Attributes::iter)
    }

    /// The same for an attribute of the result.
    pub fn result_attribute(&self, inst: &Inst, name: &str) -> Option<&'static str> {
        inst.call()?.result_attributes.get(name).or_else(|| match self.callee_of(inst)? {
            GlobalKind::Function { signature, result_attributes, .. } => {
                let agrees =
                    matches!(signature.kind(), TypeKind::Function { result, .. } if *result == inst.ty);
                result_attributes.get(name).filter(|_| agrees)
            }
            _ => None,
        })
    }

    /// The integers of the attachment `kind` of `inst`.
    pub fn attached_integers(&self, inst: &Inst, kind: &str) -> Option<&[Constant]> {
        match inst.attachment(kind)?.node {
            Metadata::Numbered(number) => self.integer_tuples.get(&number).map(Vec::as_slice),
            Metadata::Inline(_) => None,
        }
    }

    pub fn callee_of(&self, inst: &Inst) -> Option<&GlobalKind> {
        Some(&self.globals.get(&inst.callee()?)?.kind)
    }
}
