//! Prints constants.

use std::fmt::Write as _;

use super::{Printer, separated, write_number, write_words};
use crate::ir::{Bits, Constant, ConstantKind, Flags, Lanes, Op, Type, TypeKind};
use crate::text::names::quote;

/// The first releases of LLVM that read `poison` and `splat`.
const POISON_SINCE: u32 = 12;
const SPLAT_SINCE: u32 = 18;

impl Printer<'_> {
    pub(super) fn write_constant(self, out: &mut String, constant: Constant) {
        let ty = constant.ty();
        match constant.kind() {
            ConstantKind::Int(value) => match ty.lanes() {
                None if value.width() == 1 => out.push_str(if value.is_zero() { "false" } else { "true" }),
                None if value.width() <= 64 => write_number(out, value.signed() as i64),
                None => write_number(out, value.signed()),
                Some(lanes) => self.write_splat(out, ty.scalar(), *value, lanes),
            },
            ConstantKind::Float(value) => match ty.lanes() {
                None => _ = write!(out, "{value}"),
                Some(lanes) => self.write_splat(out, ty.scalar(), value.bits(), lanes),
            },
            ConstantKind::Zero if matches!(ty.kind(), TypeKind::Pointer { .. }) => out.push_str("null"),
            ConstantKind::Zero => out.push_str("zeroinitializer"),
            ConstantKind::Poison if self.llvm_version >= POISON_SINCE => out.push_str("poison"),
            ConstantKind::Undef | ConstantKind::Poison => out.push_str("undef"),
            ConstantKind::Global(name) => out.extend(["@", name.as_str()]),
            ConstantKind::Aggregate(elements) => {
                let (open, close) = match self.module.resolve(ty).kind() {
                    TypeKind::Vector { .. } => ("<", ">"),
                    TypeKind::Struct { packed: true, .. } => ("<{ ", " }>"),
                    TypeKind::Struct { .. } => ("{ ", " }"),
                    _ => ("[", "]"),
                };
                out.push_str(open);
                self.write_list(out, elements.iter().copied());
                out.push_str(close);
            }
            ConstantKind::Bytes(bytes) => out.extend(["c", &quote(bytes)]),
            ConstantKind::Expression { op, flags, operands } => {
                self.write_expression(out, *op, *flags, operands, ty)
            }
            ConstantKind::Number(text) | ConstantKind::Other(text) => out.push_str(text.as_str()),
        }
    }

    fn write_splat(self, out: &mut String, element: Type, bits: Bits, lanes: Lanes) {
        let (lane, mut value) = (Constant::from_bits(element, bits), String::new());
        self.write_constant(&mut value, lane);
        if bits.is_zero() {
            out.push_str("zeroinitializer");
        } else if self.llvm_version >= SPLAT_SINCE {
            _ = write!(out, "splat ({element} {value})");
        } else if lanes.scalable {
            let (ty, mask) = (element.with_lanes(Some(lanes)), Type::int(32).with_lanes(Some(lanes)));
            let first = format_args!("insertelement ({ty} undef, {element} {value}, i32 0)");
            _ = write!(out, "shufflevector ({ty} {first}, {ty} undef, {mask} zeroinitializer)");
        } else {
            out.push('<');
            self.write_list(out, std::iter::repeat_n(lane, lanes.count as usize));
            out.push('>');
        }
    }

    fn write_expression(self, out: &mut String, op: Op, flags: Flags, operands: &[Constant], ty: Type) {
        out.push_str(op.name());
        write_words(out, flags.keywords());
        out.push_str(" (");
        if let Op::Gep(element) = op {
            _ = write!(out, "{element}, ");
        }
        self.write_list(out, operands.iter().copied());
        if op.is_cast() {
            _ = write!(out, " to {ty}");
        }
        out.push(')');
    }

    fn write_list(self, out: &mut String, constants: impl Iterator<Item = Constant>) {
        separated(out, constants, |out, constant| {
            _ = write!(out, "{} ", constant.ty());
            self.write_constant(out, constant);
        });
    }
}
