//! Applies the rules about memory, which move a read from a constant copy to its source.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::twins::{offer_twin, phi_of};
use crate::egraph::{Head, Node, Traits};
use crate::ir::{CastOp, Flags, IntOp, Op, Symbol, Type};
use crate::rewrite::{Rewrite, Site};
use crate::rules::{MemoryRule, Tree};

/// What a pattern has matched.
#[derive(Default)]
struct Matched {
    variables: FxHashMap<Symbol, Id>,
    /// The GEP, which gives one in the replacement its indices.
    gep: Option<Node>,
    /// The PHI, of which one in the replacement is a twin.
    phi: Option<Id>,
}

impl Rewrite for MemoryRule {
    fn name(&self) -> &str {
        self.name.as_str()
    }

    fn apply(&self, site: &mut Site<'_>) {
        let node = site.node;
        apply_memory_rule(site, self, node);
    }
}

fn apply_memory_rule(site: &mut Site<'_>, rule: &MemoryRule, node: &Node) -> Option<()> {
    let mut matched = Matched::default();
    match_node(site, &rule.pattern, node, &mut matched)?;
    rule.guards.iter().all(|guard| guard_holds(site, guard, node.ty, &matched) == Some(true)).then_some(())?;
    if let ("phi", Some(phi)) = (rule.replacement.word.as_str(), matched.phi) {
        let each = &rule.replacement.operands.first()?;
        (node.head == Head::Relocated && each.word.as_str() == "relocated").then_some(())?;
        offer_twin(site, phi_of(site, phi)?, node);
    } else {
        let result = build_pointer(site, &rule.replacement, node.ty, &matched)?;
        site.offer(result);
    }
    Some(())
}

fn match_class(site: &Site<'_>, tree: &Tree, class: Id, matched: &mut Matched) -> Option<()> {
    let class = site.graph.plain(class);
    match (tree.word.as_str(), &tree.operands[..]) {
        (_, []) => (*matched.variables.entry(tree.word).or_insert(class) == class).then_some(()),
        ("phi", [_]) => phi_of(site, class).map(|_| matched.phi = Some(class)),
        _ => match_node(site, tree, site.graph.principal(class), matched),
    }
}

fn match_node(site: &Site<'_>, tree: &Tree, node: &Node, matched: &mut Matched) -> Option<()> {
    let word = match node.head {
        Head::Read => "read",
        Head::Relocated => "relocated",
        Head::Pure(Op::Gep(_)) => "gep",
        Head::Pure(op) => op.name(),
        Head::Fixed(alloca) if tree.word.as_str() == "copy" => {
            return match_class(site, &tree.operands[0], *site.graph.copy_sources.get(&alloca)?, matched);
        }
        _ => return None,
    };
    (word == tree.word.as_str()).then_some(())?;
    if word == "gep" {
        matched.gep = Some(node.clone());
    }
    tree.operands
        .iter()
        .zip(&node.args)
        .try_for_each(|(operand, &arg)| match_class(site, operand, arg, matched))
}

fn guard_holds(site: &Site<'_>, guard: &Tree, wanted: Type, matched: &Matched) -> Option<bool> {
    let class = site.graph.class(*matched.variables.get(&guard.operands[0].word)?);
    Some(match guard.word.as_str() {
        "into_copy" => class.traits.contains(Traits::INTO_COPY),
        "apart" => !class.traits.contains(Traits::INTO_COPY),
        _ => site
            .env()
            .target
            .description
            .address_spaces
            .can_cast(class.ty.address_space()?, wanted.address_space()?),
    })
}

/// Builds `tree` as a value of type `ty`, if it can be one.
fn build_pointer(site: &mut Site<'_>, tree: &Tree, ty: Type, matched: &Matched) -> Option<Id> {
    let Some(first) = tree.operands.first() else {
        return matched.variables.get(&tree.word).copied().filter(|&class| site.graph.ty(class) == ty);
    };
    let innermost = std::iter::successors(Some(first), |tree| tree.operands.first()).last()?;
    let (own, space) = (site.graph.ty(*matched.variables.get(&innermost.word)?), ty.address_space()?);
    let node = match tree.word.as_str() {
        "relocated" => Node::new(Head::Relocated, ty, &[build_pointer(site, first, own, matched)?]),
        "select" => {
            let types = [own, ty, ty].into_iter().zip(&tree.operands);
            let args: SmallVec<[Id; 3]> = types
                .map(|(ty, operand)| build_pointer(site, operand, ty, matched))
                .collect::<Option<_>>()?;
            Node::int(IntOp::Select, ty, &args)
        }
        "gep" => {
            let mut gep = moved_gep(site, matched.gep.as_ref()?, ty)?;
            gep.args[0] = build_pointer(site, first, own.in_space(space), matched)?;
            gep
        }
        "bitcast" => Node::pure(
            Op::Cast(CastOp::BitCast),
            ty,
            &[build_pointer(site, first, own.in_space(space), matched)?],
        ),
        "addrspacecast" if own.address_space() != Some(space) => {
            Node::pure(Op::Cast(CastOp::AddrSpaceCast), ty, &[build_pointer(site, first, own, matched)?])
        }
        _ => return None,
    };
    let is_identity = node.op() == Some(Op::Cast(CastOp::BitCast)) && site.graph.ty(node.args[0]) == ty;
    Some(if is_identity { node.args[0] } else { site.add(node) })
}

/// The same steps in the address space of `ty`. Offsets must not wrap where the two differ in width.
fn moved_gep(site: &Site<'_>, gep: &Node, ty: Type) -> Option<Node> {
    let width = |ty: Type| Some(site.env().module.layout.index_width(ty.address_space()?));
    let is_first_step = matches!(site.graph.principal(gep.args[0]).head, Head::Fixed(_))
        && site.graph.offset_of(gep, site.env().module).is_some_and(|offset| offset.scaled.is_empty());
    let flags = gep.flags & Flags::INBOUNDS;
    (width(gep.ty) == width(ty) || !flags.is_empty() || is_first_step).then(|| Node {
        ty,
        flags,
        ..gep.clone()
    })
}
