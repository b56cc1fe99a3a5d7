//! Reads types.

use super::syntax::{Rule, number};
use super::tree::Node;
use super::{MAX_NESTING, Reader, Result, mistake};
use crate::ir::{FloatKind, Lanes, Symbol, Type, TypeKind};
use crate::text::names;

/// The widest integer type that LLVM has.
const MAX_INT_WIDTH: u32 = 1 << 23;

impl Reader<'_> {
    pub(super) fn ty<'s>(self, node: Node<'_, 's>) -> Result<'s, Type> {
        self.nested_type(node, 0)
    }

    /// A type that a value can have.
    pub(super) fn value_type<'s>(self, node: Node<'_, 's>) -> Result<'s, Type> {
        self.element_type(node, 0)
    }

    fn element_type<'s>(self, node: Node<'_, 's>, depth: usize) -> Result<'s, Type> {
        let ty = self.nested_type(node, depth)?;
        match ty.kind() {
            TypeKind::Void | TypeKind::Function { .. } => {
                mistake(node.as_str(), format!("no value has the type `{ty}`"))
            }
            _ => Ok(ty),
        }
    }

    fn nested_type<'s>(self, node: Node<'_, 's>, depth: usize) -> Result<'s, Type> {
        let depth = depth + node.children().count();
        if depth > MAX_NESTING {
            return mistake(node.as_str(), format!("types nest more than {MAX_NESTING} deep"));
        }
        let mut children = node.children();
        let mut ty = self.base_type(children.required(), depth)?;
        for suffix in children {
            let rule = suffix.as_rule();
            let mut parts = suffix.children();
            ty = Type::new(if rule == Rule::pointer_suffix {
                let space = parts.next().map_or(Ok(0), |space| self.address_space(space))?;
                TypeKind::Pointer { space, pointee: self.module.typed_pointers.then_some(ty) }
            } else {
                let mut parameters = Vec::new();
                while let Some(parameter) = parts.optional(Rule::ty) {
                    parameters.push(self.element_type(parameter, depth)?);
                }
                TypeKind::Function { result: ty, parameters, variadic: parts.next().is_some() }
            });
        }
        Ok(ty)
    }

    fn base_type<'s>(self, node: Node<'_, 's>, depth: usize) -> Result<'s, Type> {
        let (rule, text) = (node.as_rule(), node.as_str());
        let mut parts = node.children();
        Ok(Type::new(match rule {
            Rule::opaque_pointer => {
                return Ok(Type::pointer(parts.next().map_or(Ok(0), |space| self.address_space(space))?));
            }
            Rule::integer_type => {
                return match text[1..].parse() {
                    Ok(width @ 1..=MAX_INT_WIDTH) => Ok(Type::int(width)),
                    _ => mistake(text, format!("an integer has 1 to {MAX_INT_WIDTH} bits")),
                };
            }
            Rule::local => match names::symbol(text) {
                name if self.module.structs.contains_key(&name) => match self.scope.aliases.get(&name) {
                    Some(&ty) => return Ok(ty),
                    None => TypeKind::Named(name),
                },
                _ => return mistake(text, format!("the type `{text}` is not defined")),
            },
            Rule::array_type => {
                let length = number(parts.required().as_str())?;
                TypeKind::Array { length, element: self.element_type(parts.required(), depth)? }
            }
            Rule::vector_type => {
                let scalable = parts.optional(Rule::vscale).is_some();
                let count = number(parts.required().as_str())?;
                let element = self.element_type(parts.required(), depth)?;
                let is_scalar = matches!(
                    element.kind(),
                    TypeKind::Int(_) | TypeKind::Float(_) | TypeKind::Pointer { .. } | TypeKind::Other(_)
                );
                if count == 0 || !is_scalar {
                    return mistake(text, "a vector has one or more integers, floats or pointers");
                }
                TypeKind::Vector { element, lanes: Lanes { count, scalable } }
            }
            Rule::struct_type | Rule::packed_type => TypeKind::Struct {
                fields: parts.map(|field| self.element_type(field, depth)).collect::<Result<'_, _>>()?,
                packed: rule == Rule::packed_type,
            },
            Rule::target_type => {
                let spell = |part: Node<'_, 's>| match part.as_rule() {
                    Rule::ty => Ok(self.nested_type(part, depth)?.to_string()),
                    _ => Ok(part.as_str().to_owned()),
                };
                let parts = parts.map(spell).collect::<Result<'_, Vec<_>>>()?;
                TypeKind::Other(Symbol::new(&format!("target({})", parts.join(", "))))
            }
            _ => match text {
                "void" => return Ok(Type::void()),
                "label" => TypeKind::Label,
                "token" => TypeKind::Token,
                "metadata" => TypeKind::Metadata,
                _ => FloatKind::from_name(text)
                    .map_or_else(|| TypeKind::Other(Symbol::new(text)), TypeKind::Float),
            },
        }))
    }

    pub(super) fn address_space<'s>(self, node: Node<'_, 's>) -> Result<'s, u32> {
        let space = node.children().required();
        let text = space.as_str();
        match (space.as_rule(), text.trim_matches('"')) {
            (Rule::number, digits) => match number(digits)? {
                space @ ..0x100_0000 => Ok(space),
                _ => mistake(text, "an address space has 24 bits"),
            },
            (_, letter @ ("A" | "G" | "P")) => Ok(self.layout_space(letter)),
            (_, name) => {
                let naming = format!("({name})");
                let pointer = self.scope.layout.split('-').find_map(|part| part.split_once(&naming));
                match pointer {
                    Some((prefix, _)) => {
                        Ok(prefix.trim_start_matches(char::is_alphabetic).parse().unwrap_or(0))
                    }
                    None => mistake(text, format!("the data layout has no address space {text}")),
                }
            }
        }
    }

    /// The address space that the data layout has for allocas (`A`), globals (`G`) or functions (`P`).
    pub(super) fn layout_space(self, letter: &str) -> u32 {
        self.scope.layout.rsplit('-').find_map(|part| part.strip_prefix(letter)?.parse().ok()).unwrap_or(0)
    }
}
