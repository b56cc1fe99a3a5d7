//! Reads calls, and what stands before the result type of a call or a function.

use std::sync::{Mutex, PoisonError};

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::instructions::{Builder, Hole};
use super::key::is_plain_callee;
use super::syntax::Rule;
use super::tree::Node;
use super::{Reader, Result, mistake};
use crate::ir::{
    Attribute, Attributes, Call, CallArgument, Constant, ConstantKind, Flags, Kind, Symbol, Type, TypeKind,
};

/// The words before a result type or a global's `global`, sorted by what they are.
#[derive(Default)]
pub struct Prefix {
    pub flags: Flags,
    pub convention: Option<Symbol>,
    pub address_space: Option<u32>,
    /// All other words, linkage and visibility among them.
    pub attributes: Vec<Attribute>,
}

impl Reader<'_> {
    pub(super) fn prefix<'s>(self, node: Node<'_, 's>) -> Result<'s, Prefix> {
        let mut prefix = Prefix::default();
        for part in node.children() {
            let text = part.as_str();
            if part.as_rule() == Rule::address_space {
                prefix.address_space = Some(self.address_space(part)?);
            } else if let Some(flag) = Flags::from_keyword(text) {
                prefix.flags |= flag;
            } else if is_convention(text) {
                prefix.convention = Some(Symbol::new(text));
            } else {
                prefix.attributes.push(Attribute::new(text));
            }
        }
        Ok(prefix)
    }
}

fn is_convention(text: &str) -> bool {
    let word = text.split(['(', ' ']).next().unwrap_or(text);
    let families = ["cc", "amdgpu_", "aarch64_", "ptx_", "spir_"];
    !text.starts_with('"') && (word.ends_with("cc") || families.iter().any(|family| word.starts_with(family)))
}

/// A module has few different lists, so each is read once.
pub fn attributes(node: Node<'_, '_>) -> Attributes {
    static LISTS: Mutex<FxHashMap<Symbol, Attributes>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
    if node.tokens().is_empty() {
        return Attributes::default();
    }
    let text = Symbol::new(node.as_str());
    let read = || node.children().map(|attribute| Attribute::new(attribute.as_str())).collect();
    *LISTS.lock().unwrap_or_else(PoisonError::into_inner).entry(text).or_insert_with(read)
}

impl<'s> Builder<'_, 's> {
    pub(super) fn call(&mut self, node: Node<'_, 's>) -> Result<'s, Kind> {
        let mut parts = node.children();
        let tail = parts.optional(Rule::tail).map(|tail| Symbol::new(tail.as_str()));
        let prefix = self.reader.prefix(parts.required())?;
        let written = self.reader.ty(parts.required())?;
        let callee = parts.required();
        if let Some(record) = callee.as_str().strip_prefix("@llvm.dbg.")
            && matches!(record, "value" | "declare" | "assign" | "label" | "addr")
            && node.as_rule() == Rule::call
        {
            return Ok(Kind::Debug(self.template(node, &format!("dbg_{record}"))?));
        }

        let signature = match *written.kind() {
            TypeKind::Function { result, .. } => Some(result),
            _ => None,
        };
        (self.inst.ty, self.inst.flags) = (signature.unwrap_or(written), prefix.flags);
        let mut call = Box::new(Call {
            tail,
            convention: prefix.convention,
            result_attributes: prefix.attributes.into_iter().collect(),
            address_space: prefix.address_space,
            signature: signature.map(|_| written),
            ..Call::default()
        });
        for part in parts {
            match part.as_rule() {
                Rule::plain_argument | Rule::metadata_argument => call.arguments.push(self.argument(part)?),
                Rule::call_attributes => call.attributes = attributes(part),
                Rule::bundle => call.bundles.push(self.bundle(part)?),
                Rule::label => self.label(part),
                // The `...` of a `musttail` call follows from the caller's type.
                _ => {}
            }
        }
        self.callee(callee, call.address_space.unwrap_or(self.reader.scope.program_space))?;
        Ok(match node.as_rule() {
            Rule::invoke => Kind::Invoke(call),
            Rule::callbr => Kind::CallBr(call),
            _ => Kind::Call(call),
        })
    }

    fn callee(&mut self, node: Node<'_, 's>, space: u32) -> Result<'s, ()> {
        let callee = match node.as_rule() {
            Rule::local => {
                self.holes.push((node.as_str(), Hole::Callee));
                Constant::poison(Type::pointer(space))
            }
            Rule::global if is_plain_callee(node.as_str()) => {
                self.holes.push((node.as_str(), Hole::GlobalCallee));
                Constant::poison(Type::pointer(space))
            }
            Rule::address | Rule::cast_expression => self.reader.expression(node)?,
            _ => return self.operand(node, Type::pointer(space)),
        };
        self.inst.operands.push(callee.into());
        Ok(())
    }

    fn argument(&mut self, node: Node<'_, 's>) -> Result<'s, CallArgument> {
        let mut parts = node.children();
        let first = parts.required();
        match first.as_rule() {
            Rule::ty => {
                let ty = self.reader.value_type(first)?;
                let attributes = attributes(parts.required());
                self.operand(parts.required(), ty)?;
                Ok(CallArgument { attributes, as_metadata: false })
            }
            Rule::typed_value => {
                self.typed_operand(first)?;
                Ok(CallArgument { as_metadata: true, ..CallArgument::default() })
            }
            _ => {
                let text = first.as_str();
                if text.starts_with("!DIArgList") && first.tokens().iter().any(|token| token.starts_with('%'))
                {
                    return mistake(text, "only a debug intrinsic takes a `!DIArgList`");
                }
                let node =
                    Constant::new(Type::new(TypeKind::Metadata), ConstantKind::Other(Symbol::new(text)));
                self.inst.operands.push(node.into());
                Ok(CallArgument::default())
            }
        }
    }

    fn bundle(&mut self, node: Node<'_, 's>) -> Result<'s, (Symbol, usize)> {
        let mut parts = node.children();
        let (tag, before) = (Symbol::new(parts.required().as_str()), self.inst.operands.len());
        for part in parts {
            let text = part.as_str();
            if self.argument(part)? != CallArgument::default() {
                return mistake(text, "an operand bundle takes plain values and metadata nodes");
            }
        }
        Ok((tag, self.inst.operands.len() - before))
    }
}
