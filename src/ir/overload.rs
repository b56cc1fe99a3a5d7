//! The intrinsics that take pointers of any address space, and the names of their overloads.

use super::{Constant, ConstantKind, FloatKind, Inst, Kind, Symbol, Type, TypeKind};

/// What an intrinsic's name spells a type of.
#[derive(Clone, Copy)]
enum Suffix {
    Result,
    Argument(usize),
}

/// An intrinsic with an overload for each address space.
pub struct PointerIntrinsic {
    pub name: &'static str,
    suffixes: &'static [Suffix],
    /// The argument through which it reads.
    pub reads: Option<usize>,
    pub writes: Option<usize>,
    /// The argument that says whether it is volatile.
    pub volatile: Option<usize>,
}

/// A name comes before those that it starts with.
const POINTER_INTRINSICS: [PointerIntrinsic; 11] = {
    use Suffix::{Argument, Result};
    const fn reader(name: &'static str, suffixes: &'static [Suffix]) -> PointerIntrinsic {
        PointerIntrinsic { name, suffixes, reads: Some(0), writes: None, volatile: None }
    }
    const fn writer(name: &'static str) -> PointerIntrinsic {
        PointerIntrinsic { reads: None, writes: Some(1), ..reader(name, &[Argument(0), Argument(1)]) }
    }
    const fn copy(name: &'static str) -> PointerIntrinsic {
        let suffixes = &[Argument(0), Argument(1), Argument(2)];
        PointerIntrinsic { name, suffixes, reads: Some(1), writes: Some(0), volatile: Some(3) }
    }
    const fn fill(name: &'static str) -> PointerIntrinsic {
        PointerIntrinsic { suffixes: &[Argument(0), Argument(2)], reads: None, ..copy(name) }
    }
    [
        copy("memcpy.inline"),
        copy("memcpy"),
        copy("memmove"),
        fill("memset.inline"),
        fill("memset"),
        reader("masked.load", &[Result, Argument(0)]),
        reader("masked.gather", &[Result, Argument(0)]),
        writer("masked.store"),
        writer("masked.scatter"),
        reader("prefetch", &[Argument(0)]),
        PointerIntrinsic { reads: None, ..reader("ptrmask", &[Argument(0), Argument(1)]) },
    ]
};

impl Inst {
    /// The intrinsic that a `call` names, if its pointers may be of any address space.
    pub fn pointer_intrinsic(&self) -> Option<&'static PointerIntrinsic> {
        let name = self.intrinsic().filter(|_| matches!(self.kind, Kind::Call(_)) && !self.is_must_tail())?;
        let is_suffix = |rest: &str| {
            rest.is_empty() || rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(['p', 'v', 'n']))
        };
        let found =
            POINTER_INTRINSICS.iter().find(|known| name.strip_prefix(known.name).is_some_and(is_suffix))?;
        let is_given =
            |suffix: &Suffix| !matches!(suffix, Suffix::Argument(at) if *at >= self.arguments().len());
        found.suffixes.iter().all(is_given).then_some(found)
    }

    pub fn is_ptrmask(&self) -> bool {
        self.pointer_intrinsic().is_some_and(|intrinsic| intrinsic.name == "ptrmask")
    }

    /// Makes a call of a [`PointerIntrinsic`] name the overload for arguments of these types.
    pub fn name_overload(&mut self, argument_types: &[Type]) {
        let intrinsic = self.pointer_intrinsic().expect("the call is of a pointer intrinsic");
        let mut name = format!("llvm.{}", intrinsic.name);
        for suffix in intrinsic.suffixes {
            name.push('.');
            name += &mangled(match *suffix {
                Suffix::Result => self.ty,
                Suffix::Argument(index) => argument_types[index],
            });
        }
        let callee = Constant::new(Type::pointer(0), ConstantKind::Global(Symbol::new(&name)));
        *self.operands.last_mut().expect("a call has a callee") = callee.into();
        if let Kind::Call(call) = &mut self.kind {
            call.signature = None;
        }
    }
}

/// A type as the name of an intrinsic spells it.
pub fn mangled(ty: Type) -> String {
    let all = |types: &[Type]| types.iter().map(|&ty| mangled(ty)).collect::<String>();
    match ty.kind() {
        TypeKind::Int(width) => format!("i{width}"),
        TypeKind::Float(FloatKind::BFloat) => "bf16".into(),
        TypeKind::Float(FloatKind::PpcFp128) => "ppcf128".into(),
        TypeKind::Float(float) => format!("f{}", float.width()),
        TypeKind::Pointer { space, pointee } => format!("p{space}{}", all(pointee.as_slice())),
        TypeKind::Vector { element, lanes } => {
            format!("{}v{}{}", if lanes.scalable { "nx" } else { "" }, lanes.count, mangled(*element))
        }
        TypeKind::Array { element, length } => format!("a{length}{}", mangled(*element)),
        TypeKind::Struct { fields, .. } => format!("sl_{}s", all(fields)),
        // LLVM corrects a suffix as it reads, so the rarest types need only a spelling of their own.
        TypeKind::Named(name) | TypeKind::Other(name) => {
            format!("s_{}", name.as_str().replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_"))
        }
        TypeKind::Function { result, parameters, variadic } => {
            format!("f_{}{}{}f", mangled(*result), all(parameters), if *variadic { "vararg" } else { "" })
        }
        TypeKind::Void | TypeKind::Label | TypeKind::Token | TypeKind::Metadata => "isVoid".into(),
    }
}
