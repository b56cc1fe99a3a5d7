//! Applies the rules about memory, which move a read from a constant copy to its source.

use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Native;
use crate::egraph::class::Traits;
use crate::egraph::graph::Relation;
use crate::egraph::node::{Head, Node};
use crate::egraph::saturator::Saturator;
use crate::ir::{CastOp, Flags, IntOp, Op, Symbol, Type};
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

impl Saturator<'_> {
    /// An address that is only read through, by an instruction that can also take one in `space`.
    pub(in crate::egraph) fn add_read(&mut self, address: Id, space: Option<u32>, weight: u32) -> Id {
        let own = self.graph.ty(address);
        let read = self.add_original(Node::new(Head::Read, own, &[address]), weight);
        let Some(other) = space.map(|space| own.in_space(space)).filter(|&other| other != own) else {
            return read;
        };
        // The class of a read in the other space may stand for one in its own, but not the other way round.
        let flexible = self.add_original(Node::new(Head::Read, other, &[address]), weight);
        self.graph.link(Native::Sharing.name(), flexible, read, Relation::Refines);
        flexible
    }

    pub(super) fn apply_memory_rules(&mut self, node: &Node) {
        for rule in self.context.options.rules.memory_rules() {
            let attempt = self.begin_attempt();
            self.apply_memory_rule(rule, node);
            self.end_attempt(attempt, rule.name.as_str());
        }
    }

    fn apply_memory_rule(&mut self, rule: &MemoryRule, node: &Node) -> Option<()> {
        let mut matched = Matched::default();
        self.match_node(&rule.pattern, node, &mut matched)?;
        rule.guards
            .iter()
            .all(|guard| self.guard_holds(guard, node.ty, &matched) == Some(true))
            .then_some(())?;
        if let ("phi", Some(phi)) = (rule.replacement.word.as_str(), matched.phi) {
            let each = &rule.replacement.operands.first()?;
            (node.head == Head::Relocated && each.word.as_str() == "relocated").then_some(())?;
            self.offer_twin(rule.name.as_str(), self.phi_of(phi)?, node);
        } else {
            let result = self.build_pointer(&rule.replacement, node.ty, &matched)?;
            self.relate(rule.name.as_str(), result, Relation::Refines);
        }
        Some(())
    }

    fn match_class(&self, tree: &Tree, class: Id, matched: &mut Matched) -> Option<()> {
        let class = self.graph.plain(class);
        match (tree.word.as_str(), &tree.operands[..]) {
            (_, []) => (*matched.variables.entry(tree.word).or_insert(class) == class).then_some(()),
            ("phi", [_]) => self.phi_of(class).map(|_| matched.phi = Some(class)),
            _ => self.match_node(tree, self.graph.principal(class), matched),
        }
    }

    fn match_node(&self, tree: &Tree, node: &Node, matched: &mut Matched) -> Option<()> {
        let word = match node.head {
            Head::Read => "read",
            Head::Relocated => "relocated",
            Head::Pure(Op::Gep(_)) => "gep",
            Head::Pure(op) => op.name(),
            Head::Fixed(alloca) if tree.word.as_str() == "copy" => {
                return self.match_class(&tree.operands[0], self.copies.source_class(alloca)?, matched);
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
            .try_for_each(|(operand, &arg)| self.match_class(operand, arg, matched))
    }

    fn guard_holds(&self, guard: &Tree, wanted: Type, matched: &Matched) -> Option<bool> {
        let class = self.graph.class(*matched.variables.get(&guard.operands[0].word)?);
        Some(match guard.word.as_str() {
            "into_copy" => class.traits.contains(Traits::INTO_COPY),
            "apart" => !class.traits.contains(Traits::INTO_COPY),
            _ => self
                .context
                .target
                .description
                .address_spaces
                .can_cast(class.ty.address_space()?, wanted.address_space()?),
        })
    }

    /// Builds `tree` as a value of type `ty`, if it can be one.
    fn build_pointer(&mut self, tree: &Tree, ty: Type, matched: &Matched) -> Option<Id> {
        let Some(first) = tree.operands.first() else {
            return matched.variables.get(&tree.word).copied().filter(|&class| self.graph.ty(class) == ty);
        };
        let innermost = std::iter::successors(Some(first), |tree| tree.operands.first()).last()?;
        let (own, space) = (self.graph.ty(*matched.variables.get(&innermost.word)?), ty.address_space()?);
        let node = match tree.word.as_str() {
            "relocated" => Node::new(Head::Relocated, ty, &[self.build_pointer(first, own, matched)?]),
            "select" => {
                let types = [own, ty, ty].into_iter().zip(&tree.operands);
                let args: SmallVec<[Id; 3]> = types
                    .map(|(ty, operand)| self.build_pointer(operand, ty, matched))
                    .collect::<Option<_>>()?;
                Node::int(IntOp::Select, ty, &args)
            }
            "gep" => {
                let mut gep = self.moved_gep(matched.gep.as_ref()?, ty)?;
                gep.args[0] = self.build_pointer(first, own.in_space(space), matched)?;
                gep
            }
            "bitcast" => Node::pure(
                Op::Cast(CastOp::BitCast),
                ty,
                &[self.build_pointer(first, own.in_space(space), matched)?],
            ),
            "addrspacecast" if own.address_space() != Some(space) => {
                Node::pure(Op::Cast(CastOp::AddrSpaceCast), ty, &[self.build_pointer(first, own, matched)?])
            }
            _ => return None,
        };
        let is_identity = node.op() == Some(Op::Cast(CastOp::BitCast)) && self.graph.ty(node.args[0]) == ty;
        Some(if is_identity { node.args[0] } else { self.add(node) })
    }

    /// The same steps in the address space of `ty`. Offsets must not wrap where the two differ in width.
    fn moved_gep(&self, gep: &Node, ty: Type) -> Option<Node> {
        let width = |ty: Type| Some(self.context.module.layout.index_width(ty.address_space()?));
        let is_first_step = matches!(self.graph.principal(gep.args[0]).head, Head::Fixed(_))
            && self.offset_of(gep).is_some_and(|offset| offset.scaled.is_empty());
        let flags = gep.flags & Flags::INBOUNDS;
        (width(gep.ty) == width(ty) || !flags.is_empty() || is_first_step).then(|| Node {
            ty,
            flags,
            ..gep.clone()
        })
    }
}
