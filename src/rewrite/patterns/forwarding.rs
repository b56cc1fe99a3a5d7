//! Builds the replacement of a rule that moves a read from a constant copy to its source.
//!
//! The types of such a rule are address spaces. What a typed pointer points to is no part of them, so a `bitcast`
//! is added wherever the pointer at hand points to something else than is wanted.

use egg::Id;

use super::bindings::Bindings;
use super::program::Program;
use crate::egraph::{Head, Node};
use crate::ir::{CastOp, Flags, IntOp, Op, Type};
use crate::rewrite::Site;
use crate::rewrite::native::twins::twin_of;
use crate::rules::{AddressOp, Operator, Rule, TermId};

#[derive(Clone, Copy)]
pub struct Forwarding<'a> {
    pub rule: &'a Rule,
    pub program: &'a Program,
    pub bindings: &'a Bindings,
}

impl Forwarding<'_> {
    pub fn build(self, site: &mut Site<'_>) -> Option<Id> {
        let wanted = site.node.ty;
        self.address_as(site, self.rule.replacement, wanted)
    }

    fn address_as(self, site: &mut Site<'_>, term: TermId, wanted: Type) -> Option<Id> {
        let address = self.address(site, term)?;
        let own = site.graph.ty(address);
        if own.address_space() != wanted.address_space() {
            return None;
        }
        Some(if own == wanted {
            address
        } else {
            site.add(Node::pure(Op::Cast(CastOp::BitCast), wanted, &[address]))
        })
    }

    fn address(self, site: &mut Site<'_>, id: TermId) -> Option<Id> {
        let Self { rule, program, bindings } = self;
        let (term, operands) = (&rule.terms[id], rule.terms[id].operands());
        let Some(op) = term.operator().filter(|_| !program.opened.contains(id)) else {
            return Some(site.graph.plain(bindings.classes[id]));
        };
        let space = bindings.types[term.ty]?.address_space()?;
        let node = match op {
            Operator::Address(AddressOp::Gep) => {
                let mut gep =
                    moved_gep(site, site.graph.node(bindings.classes[rule.matching_gep(id)?]), space)?;
                let base = site.graph.ty(gep.args[0]).in_space(space);
                gep.args[0] = self.address_as(site, operands[0], base)?;
                gep
            }
            Operator::Phi(_) => {
                let class = bindings.classes[rule.terms[operands[0]].operands()[0]];
                let Head::Phi(phi) = site.graph.principal(class).head else { return None };
                let each = Node::new(Head::Relocated, site.graph.ty(class).in_space(space), &[class]);
                return twin_of(site, phi, &each);
            }
            Operator::Pure(Op::Int(IntOp::Select)) => {
                let yes = self.address(site, operands[1])?;
                let ty = site.graph.ty(yes);
                let no = self.address_as(site, operands[2], ty)?;
                Node::int(IntOp::Select, ty, &[bindings.classes[operands[0]], yes, no])
            }
            Operator::BITCAST => return self.address(site, operands[0]),
            Operator::Pure(cast) => {
                let address = self.address(site, operands[0])?;
                let own = site.graph.ty(address);
                if !site.env().target.description.address_spaces.can_cast(own.address_space()?, space) {
                    return None;
                }
                Node::pure(
                    cast,
                    if id == rule.replacement { site.node.ty } else { own.in_space(space) },
                    &[address],
                )
            }
            _ => {
                let address = self.address(site, operands[0])?;
                Node::new(Head::Relocated, site.graph.ty(address).in_space(space), &[address])
            }
        };
        Some(site.add(node))
    }
}

/// The same steps in another address space. Offsets must not wrap where the two differ in width.
fn moved_gep(site: &Site<'_>, gep: &Node, space: u32) -> Option<Node> {
    let module = site.env().module;
    let is_as_wide = module.layout.index_width(gep.ty.address_space()?) == module.layout.index_width(space);
    let is_first_step = matches!(site.graph.principal(gep.args[0]).head, Head::Fixed(_))
        && site.graph.offset_of(gep, module).is_some_and(|offset| offset.scaled.is_empty());
    let flags = gep.flags & Flags::INBOUNDS;
    (is_as_wide || !flags.is_empty() || is_first_step).then(|| Node {
        ty: gep.ty.in_space(space),
        flags,
        ..gep.clone()
    })
}
