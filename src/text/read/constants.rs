//! Reads constants.

use super::syntax::Rule;
use super::tree::Node;
use super::{Reader, Result, mistake};
use crate::ir::{Bits, Constant, ConstantKind, Flags, Float, Op, Symbol, Type, TypeKind, Value};
use crate::text::names;

impl Reader<'_> {
    pub(super) fn typed_constant<'s>(self, node: Node<'_, 's>) -> Result<'s, Constant> {
        let mut parts = node.children();
        let ty = self.value_type(parts.required())?;
        self.constant(parts.required(), ty)
    }

    pub(super) fn constant<'s>(self, node: Node<'_, 's>, ty: Type) -> Result<'s, Constant> {
        let text = node.as_str();
        let as_written = || ConstantKind::Other(Symbol::new(text));
        let kind = match (node.as_rule(), self.module.resolve(ty).kind()) {
            (Rule::local, _) => {
                return mistake(text, format!("a constant cannot name the local value `{text}`"));
            }
            (Rule::integer, &TypeKind::Int(width)) if width <= Bits::MAX_WIDTH => {
                Some(ConstantKind::Int(Bits::new(width, low_bits(text))))
            }
            (Rule::float, &TypeKind::Float(kind)) if let Some(value) = Float::parse(text, kind) => {
                Some(ConstantKind::Float(value))
            }
            (Rule::integer, TypeKind::Int(_)) | (Rule::float, TypeKind::Float(_)) => {
                Some(ConstantKind::Number(Symbol::new(text)))
            }
            (Rule::global, TypeKind::Pointer { .. }) => Some(ConstantKind::Global(names::symbol(text))),
            (Rule::literal, kind) => match (text, kind) {
                ("true" | "false", TypeKind::Int(1)) => {
                    Some(ConstantKind::Int(Bits::from_bool(text == "true")))
                }
                ("null", TypeKind::Pointer { .. }) | ("zeroinitializer", _) => Some(ConstantKind::Zero),
                ("undef", _) => Some(ConstantKind::Undef),
                ("poison", _) => Some(ConstantKind::Poison),
                ("none", TypeKind::Token) => Some(as_written()),
                _ => None,
            },
            (Rule::bytes, &TypeKind::Array { element, length }) if element == Type::int(8) => {
                let bytes = names::unquote(node.children().required().as_str());
                (bytes.len() as u64 == length).then_some(ConstantKind::Bytes(bytes))
            }
            (Rule::array, &TypeKind::Array { length, .. }) => self.aggregate(node, ty, length)?,
            (Rule::vector, TypeKind::Vector { lanes, .. }) if !lanes.scalable => {
                self.aggregate(node, ty, lanes.count.into())?
            }
            (Rule::structure, TypeKind::Struct { fields, packed: false })
            | (Rule::packed, TypeKind::Struct { fields, packed: true }) => {
                self.aggregate(node, ty, fields.len() as u64)?
            }
            (Rule::splat, TypeKind::Vector { element, .. }) => {
                let lane = self.typed_constant(node.children().required())?;
                (lane.ty() == *element).then(|| match lane.kind() {
                    uniform @ (ConstantKind::Int(_)
                    | ConstantKind::Float(_)
                    | ConstantKind::Undef
                    | ConstantKind::Poison) => uniform.clone(),
                    _ => as_written(),
                })
            }
            (Rule::address | Rule::cast_expression | Rule::binary_expression, _) => {
                let expression = self.expression(node)?;
                (expression.ty() == ty).then(|| expression.kind().clone())
            }
            (Rule::other_constant, _) => Some(as_written()),
            _ => None,
        };
        match kind {
            Some(kind) => Ok(Constant::new(ty, kind)),
            None => mistake(text, format!("this constant is not of type `{ty}`")),
        }
    }

    /// None if the number of elements is not `length`.
    fn aggregate<'s>(self, node: Node<'_, 's>, ty: Type, length: u64) -> Result<'s, Option<ConstantKind>> {
        let mut elements = Vec::new();
        for node in node.children() {
            let text = node.as_str();
            let element = self.typed_constant(node)?;
            match self.module.element_type(ty, elements.len()) {
                Some(wanted) if wanted != element.ty() => {
                    return mistake(text, format!("this element has to be of type `{wanted}`"));
                }
                _ => elements.push(element),
            }
        }
        Ok((elements.len() as u64 == length).then_some(ConstantKind::Aggregate(elements)))
    }

    /// A constant expression, which gives its own type.
    pub(super) fn expression<'s>(self, node: Node<'_, 's>) -> Result<'s, Constant> {
        let text = node.as_str();
        let (mut op, mut flags, mut operands) = (None, Flags::empty(), Vec::new());
        let (mut target, mut is_modelled) = (None, true);
        for part in node.children() {
            match part.as_rule() {
                Rule::cast_opcode | Rule::binary_opcode => op = Some(operation(part.as_str())),
                Rule::flags => flags = read_flags(part),
                Rule::ty if op.is_none() => op = Some(Op::Gep(self.ty(part)?)),
                Rule::ty => target = Some(self.value_type(part)?),
                Rule::typed_value => operands.push(self.typed_constant(part)?),
                _ => is_modelled = false,
            }
        }
        let op = op.expect("an expression has an opcode or an element type");
        let typed: Vec<_> = operands.iter().map(|&operand| (Value::from(operand), operand.ty())).collect();
        let ty = self.module.result_type(op, &typed, target).or_else(|cause| mistake(text, cause))?;
        let kind = match is_modelled {
            true => ConstantKind::Expression { op, flags, operands },
            false => ConstantKind::Other(Symbol::new(text)),
        };
        Ok(Constant::new(ty, kind))
    }
}

/// The operation of an opcode that needs nothing besides its name.
pub fn operation(opcode: &str) -> Op {
    Op::from_name(opcode).expect("the grammar lists the opcodes")
}

pub fn read_flags(node: Node<'_, '_>) -> Flags {
    node.children().filter_map(|flag| Flags::from_keyword(flag.as_str())).collect()
}

/// The low 128 bits of an integer literal. LLVM too drops the bits that its type has no room for.
fn low_bits(literal: &str) -> u128 {
    let accumulate = |digits: &str, radix: u32| {
        let digits = digits.chars().filter_map(|digit| digit.to_digit(radix));
        digits.fold(0u128, |value, digit| value.wrapping_mul(radix.into()).wrapping_add(digit.into()))
    };
    if let Some(digits) = literal.strip_prefix("u0x") {
        accumulate(digits, 16)
    } else if let Some(digits) = literal.strip_prefix("s0x") {
        // The highest bit that is set is the sign.
        match accumulate(digits, 16) {
            value if value == 0 || digits.trim_start_matches('0').len() > 32 => value,
            value => value | !Bits::low_mask(value.ilog2()),
        }
    } else if let Some(digits) = literal.strip_prefix('-') {
        accumulate(digits, 10).wrapping_neg()
    } else {
        accumulate(literal, 10)
    }
}
