//! How types are spelled.

use std::fmt;

use super::{FloatKind, Type, TypeKind};

impl FloatKind {
    const SPELLINGS: [(Self, &str); 7] = [
        (Self::Half, "half"),
        (Self::BFloat, "bfloat"),
        (Self::Float, "float"),
        (Self::Double, "double"),
        (Self::X86Fp80, "x86_fp80"),
        (Self::Fp128, "fp128"),
        (Self::PpcFp128, "ppc_fp128"),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::SPELLINGS.iter().find(|(_, spelling)| *spelling == name).map(|(kind, _)| *kind)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind() {
            TypeKind::Void => f.write_str("void"),
            TypeKind::Int(width) => write!(f, "i{width}"),
            TypeKind::Float(kind) => f.write_str(FloatKind::SPELLINGS[*kind as usize].1),
            TypeKind::Pointer { space: 0, pointee: None } => f.write_str("ptr"),
            TypeKind::Pointer { space, pointee: None } => write!(f, "ptr addrspace({space})"),
            TypeKind::Pointer { space: 0, pointee: Some(pointee) } => write!(f, "{pointee}*"),
            TypeKind::Pointer { space, pointee: Some(pointee) } => write!(f, "{pointee} addrspace({space})*"),
            TypeKind::Vector { element, lanes } => {
                write!(f, "<{}{} x {element}>", if lanes.scalable { "vscale x " } else { "" }, lanes.count)
            }
            TypeKind::Array { element, length } => write!(f, "[{length} x {element}]"),
            TypeKind::Struct { fields, packed } => {
                let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
                let gap = if fields.is_empty() { "" } else { " " };
                write!(f, "{open}{gap}{}{gap}{close}", list(fields))
            }
            TypeKind::Named(name) => write!(f, "%{name}"),
            TypeKind::Function { result, parameters, variadic } => {
                let dots = match (variadic, parameters.is_empty()) {
                    (false, _) => "",
                    (true, true) => "...",
                    (true, false) => ", ...",
                };
                write!(f, "{result} ({}{dots})", list(parameters))
            }
            TypeKind::Label => f.write_str("label"),
            TypeKind::Token => f.write_str("token"),
            TypeKind::Metadata => f.write_str("metadata"),
            TypeKind::Other(text) => f.write_str(text.as_str()),
        }
    }
}

fn list(types: &[Type]) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        types
            .iter()
            .enumerate()
            .try_for_each(|(index, ty)| write!(f, "{}{ty}", if index == 0 { "" } else { ", " }))
    })
}
