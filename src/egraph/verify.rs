//! Checks what extraction and placement take for granted about a graph.

use egg::Id;
use rustc_hash::FxHashMap;

use super::{Graph, Head, Traits};

impl Graph {
    /// Describes the first invariant that does not hold. Congruence has to be restored first.
    pub fn verify(&self) -> Result<(), String> {
        let mut by_canonical_form = FxHashMap::default();
        for root in self.ids().filter(|&id| self.find(id) == id) {
            self.verify_class(root).map_err(|fault| format!("class {root}: {fault}"))?;
            for &member in &self.at_root(root).members {
                let mut node = self.node(member).clone();
                self.canonicalize(&mut node);
                let other = *by_canonical_form.entry(node).or_insert(root);
                if other != root {
                    return Err(format!("the classes {other} and {root} have congruent nodes"));
                }
            }
        }
        Ok(())
    }

    fn verify_class(&self, root: Id) -> Result<(), &'static str> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(fault) };
        let class = self.at_root(root);
        require(!class.members.is_empty() && class.members.is_sorted(), "its members are not in order")?;
        require(class.original.is_none_or(|id| class.members.contains(&id)), "it lacks the input's node")?;
        let replacements = std::iter::successors(Some(root), |&id| self.class(id).replacement);
        require(replacements.take(self.size() + 1).count() <= self.size(), "it replaces itself")?;
        for &member in &class.members {
            let node = self.node(member);
            require(self.find(member) == root, "a member is in another class")?;
            require(node.ty == class.ty, "a member has another type")?;
            let is_alone = class.members.len() == 1;
            require(
                is_alone || !matches!(node.head, Head::Given(_)),
                "a region's facts have left the region",
            )?;
            let needs = node.args.iter().map(|&arg| self.class(arg).anchor).chain([self.pin_of(node)]).max();
            require(
                !class.traits.contains(Traits::DETERMINED) || needs <= Some(class.anchor),
                "a member needs a leaf that is not there wherever the class is used",
            )?;
            require(!node.is_freeze() || class.refinements.is_empty(), "the users of a freeze may disagree")?;
        }
        // A read may move to another address space.
        let is_read = matches!(self.node(root).head, Head::Read);
        let mut targets = class.refinements.iter().chain(&class.replacement);
        require(is_read || targets.all(|&target| self.ty(target) == class.ty), "an edge changes the type")
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Node, Relation};
    use super::*;
    use crate::ir::{IntOp, Type};

    #[test]
    fn a_freeze_gets_no_edge() {
        let (mut graph, ty) = (Graph::default(), Type::int(8));
        let x = graph.add(Node::new(Head::Argument(0), ty, &[]));
        let frozen = graph.add(Node::int(IntOp::Freeze, ty, &[x]));
        graph.link("test", frozen, x, Relation::Refines);
        assert!(!graph.refines_to(frozen, x));
    }

    #[test]
    fn the_verifier_finds_broken_graphs() {
        let (mut graph, ty) = (Graph::default(), Type::int(8));
        let [x, y] = [0, 1].map(|index| graph.add(Node::new(Head::Argument(index), ty, &[])));
        let [sum, product] = [IntOp::Add, IntOp::Mul].map(|op| graph.add(Node::int(op, ty, &[x, y])));
        let users = [sum, product].map(|operand| graph.add(Node::int(IntOp::Xor, ty, &[operand, x])));
        assert_eq!(graph.verify(), Ok(()));

        graph.link("test", sum, product, Relation::Equal);
        assert!(graph.verify().unwrap_err().contains("congruent"));
        graph.restore_congruence();
        assert_eq!((graph.verify(), graph.find(users[0])), (Ok(()), graph.find(users[1])));

        graph.class_mut(y).anchor = 7;
        assert!(graph.verify().unwrap_err().contains("needs a leaf"));
        graph.class_mut(y).anchor = 0;

        let wide = graph.add(Node::int(IntOp::ZExt, Type::int(16), &[x]));
        graph.link("test", sum, wide, Relation::Refines);
        assert!(graph.verify().unwrap_err().contains("changes the type"));
    }
}
