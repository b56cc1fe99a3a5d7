//! Constant expressions, such as `ptrtoint (ptr @g to i64)`.
//!
//! They cost nothing, but hide their operations from the rules. So an operation on constants is only offered
//! its expression and keeps its node, and an expression that an instruction uses is opened into nodes.

use egg::Id;
use smallvec::SmallVec;

use super::{describe_address, offsets};
use crate::egraph::{Node, Relation};
use crate::ir::{Bits, CastOp, Constant, ConstantKind, Flags, GlobalKind, IntOp, Module, Op};
use crate::rewrite::Site;

/// How deep expressions are nested at most, when they are made or opened.
const MAX_DEPTH: usize = 4;

/// Whether every release of LLVM has it as a constant expression.
pub fn has_expression(op: Op) -> bool {
    use IntOp::*;
    matches!(
        op,
        Op::Gep(_) | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) | Op::Int(Add | Sub | Xor | Trunc)
    )
}

/// Whether it is made of numbers and addresses that are the same in every thread, at most `depth` deep.
fn is_simple(constant: Constant, depth: usize, module: &Module) -> bool {
    match constant.kind() {
        ConstantKind::Int(_) | ConstantKind::Zero => true,
        ConstantKind::Global(name) => module.globals.get(name).is_some_and(|global| {
            !matches!(global.kind, GlobalKind::Variable { is_thread_local: true, .. } | GlobalKind::Indirect)
        }),
        ConstantKind::Expression { op, operands, .. } => {
            // Opening a cast of a non-integral pointer would make it run where none did.
            let is_stable = |side: &Constant| {
                side.ty().address_space().is_none_or(|space| module.layout.has_stable_addresses(space))
            };
            depth > 0
                && (!op.is_cast() || operands.iter().chain([&constant]).all(is_stable))
                && has_expression(*op)
                && operands.iter().all(|&operand| is_simple(operand, depth - 1, module))
        }
        _ => false,
    }
}

/// The constant that a class is, or has been offered.
fn constant_form(site: &Site<'_>, class: Id) -> Option<Constant> {
    let class = site.graph.class(site.graph.resolve(class));
    class.constant.or_else(|| class.refinements.iter().find_map(|&target| site.graph.constant(target)))
}

/// The operation of `node` as a constant, if all its operands have such a form.
fn expression(site: &Site<'_>, node: &Node) -> Option<Constant> {
    let (op, module) = (node.op()?, site.env().module);
    let mut operands = Vec::new();
    for &arg in &node.args {
        operands.push(constant_form(site, arg)?);
    }
    if op == Op::Cast(CastOp::IntToPtr) && operands[0].as_int().is_some_and(Bits::is_zero) {
        // LLVM reads the expression as this, and the rules about null know only this.
        return Some(Constant::zero(node.ty));
    }
    let is_valid = match op {
        Op::Gep(source) => module.size_of(source).is_some(),
        _ => op.as_int().is_none() || operands.iter().any(|operand| operand.as_int().is_none()),
    };
    (is_valid && operands.iter().all(|&operand| is_simple(operand, MAX_DEPTH - 1, module))).then(|| {
        Constant::new(node.ty, ConstantKind::Expression { op, flags: node.flags & Flags::INBOUNDS, operands })
    })
}

pub fn offer_expression(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let constant = expression(site, node)?;
    let constant = site.add_constant(constant);
    // `Site::offer` would let the constant replace the node.
    site.graph.link(site.rule, site.root, constant, Relation::Refines);
    Some(())
}

/// Offers an operation of the input on the nodes of its constant expressions.
pub fn open_operands(site: &mut Site<'_>, node: &Node) -> Option<()> {
    let is_expression = |&arg: &Id| {
        site.graph
            .constant(arg)
            .is_some_and(|constant| matches!(constant.kind(), ConstantKind::Expression { .. }))
    };
    if node.site.is_some() || !site.is_in_input() || !node.args.iter().any(is_expression) {
        return None;
    }
    let mut opened = node.clone();
    opened.args.iter_mut().for_each(|arg| *arg = open(site, *arg).unwrap_or(*arg));
    if opened == *node {
        return None;
    }
    let opened = site.add(opened);
    site.offer(opened);
    Some(())
}

/// A class that computes the constant expression `class` by nodes.
pub(super) fn open(site: &mut Site<'_>, class: Id) -> Option<Id> {
    let constant = site.graph.constant(class)?;
    let is_expression = matches!(constant.kind(), ConstantKind::Expression { .. });
    (is_expression && is_simple(constant, MAX_DEPTH, site.env().module)).then(|| add_nodes(site, constant))
}

fn add_nodes(site: &mut Site<'_>, constant: Constant) -> Id {
    let &ConstantKind::Expression { op, flags, ref operands } = constant.kind() else {
        return site.add_constant(constant);
    };
    let args: SmallVec<[Id; 4]> = operands.iter().map(|&operand| add_nodes(site, operand)).collect();
    let node = &Node::pure(op, constant.ty(), &args).with_flags(flags);
    let known = site.graph.size();
    let root = site.add(node.clone());
    // Its user is added before it is visited, and takes its facts from it.
    if usize::from(root) == known && site.graph.constant(root).is_none() {
        let site = &mut Site {
            graph: site.graph,
            scope: site.scope,
            notes: site.notes,
            root,
            node,
            rule: site.rule,
        };
        describe_address(site, node);
        offsets::spell_chain(site, root);
    }
    site.graph.resolve(root)
}
