//! Writes a fold in LLVM's syntax, as `@src` and `@tgt`.

use std::collections::BTreeSet;
use std::fmt::Write as _;

use super::expression::Node;
use super::fold::Fold;
use super::knowledge::{Promise, Relation};
use crate::ir::{Bits, Flags, IntOp, Op};
use crate::source::Source;
use crate::synthesis::cone::{Operation, members};

/// Whether the users that an operation has outside the fold are shown, as calls of `@use`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OtherUsers {
    Shown,
    Hidden,
}

/// A fold that can be written as a pair.
pub trait Paired {
    /// `suffix` follows `@src` and `@tgt`. What they call is added to `declarations`, without the word `declare`.
    fn functions(&self, suffix: &str, other_users: OtherUsers, declarations: &mut BTreeSet<String>)
    -> String;
}

impl Paired for Fold {
    fn functions(
        &self,
        suffix: &str,
        other_users: OtherUsers,
        declarations: &mut BTreeSet<String>,
    ) -> String {
        Writer::new(self, other_users, declarations).functions(suffix)
    }
}

/// The pair of one fold, as Alive2 takes it.
pub fn text(fold: &dyn Paired, other_users: OtherUsers) -> String {
    let mut declarations = BTreeSet::new();
    let functions = fold.functions("", other_users, &mut declarations);
    with_declarations(functions, &declarations)
}

/// One module with `@src0`, `@tgt0`, `@src1` and so on, in this order.
pub fn module(folds: &[&dyn Paired]) -> Source {
    let (mut functions, mut declarations) = (String::new(), BTreeSet::new());
    for (index, fold) in folds.iter().enumerate() {
        functions += &fold.functions(&index.to_string(), OtherUsers::Shown, &mut declarations);
    }
    Source::new("mined pairs", with_declarations(functions, &declarations))
}

fn with_declarations(functions: String, declarations: &BTreeSet<String>) -> String {
    let text =
        declarations.iter().fold(functions, |text, declaration| format!("{text}declare {declaration}\n"));
    // Nothing is known of a pointer in a module without a layout.
    let layout = if text.contains("ptr ") { "target datalayout = \"e\"\n\n" } else { "" };
    format!("{layout}{}\n", text.trim_end())
}

struct Writer<'a> {
    fold: &'a Fold,
    names: Vec<String>,
    other_users: OtherUsers,
    declarations: &'a mut BTreeSet<String>,
}

impl<'a> Writer<'a> {
    fn new(fold: &'a Fold, other_users: OtherUsers, declarations: &'a mut BTreeSet<String>) -> Self {
        Self { fold, names: fold.names(), other_users, declarations }
    }

    fn node(&self, index: usize) -> &'a Node {
        &self.fold.both.nodes[index]
    }

    fn value(&self, index: usize) -> String {
        match self.node(index).constant() {
            Some(value) => value.to_string(),
            None if index == self.fold.root || index == self.fold.result && index > self.fold.root => {
                "%r".into()
            }
            None => format!("%{}", self.names[index]),
        }
    }

    fn typed(&self, index: usize) -> String {
        format!("i{} {}", self.node(index).width, self.value(index))
    }

    /// Both functions make the same promises about their arguments, so that neither is shorter for those.
    fn functions(mut self, suffix: &str) -> String {
        let (fold, mut assumptions) = (self.fold, String::new());
        let variables = members(fold.both.nodes_where(|node| node.promises().is_some()));
        let parameters =
            Vec::from_iter(variables.map(|index| self.parameter(index, &mut assumptions))).join(", ");
        let shared =
            if self.other_users == OtherUsers::Shown { fold.both.nodes_where(Node::is_shared) } else { 0 };
        let mut text = String::new();
        for (name, root) in [("src", fold.root), ("tgt", fold.result)] {
            _ = write!(
                text,
                "define i{} @{name}{suffix}({parameters}) {{\n{assumptions}",
                self.node(root).width
            );
            for index in members(fold.both.reach(1 << root | shared)) {
                if let Some(operation) = self.node(index).operation() {
                    let instruction = self.instruction(operation, self.node(index).width);
                    _ = writeln!(text, "  {} = {instruction}", self.value(index));
                }
            }
            for index in members(shared) {
                let callee = format!("void @use.i{}", self.node(index).width);
                self.declarations.insert(format!("{callee}(i{})", self.node(index).width));
                _ = writeln!(text, "  call {callee}({})", self.typed(index));
            }
            _ = write!(text, "  ret {}\n}}\n\n", self.typed(root));
        }
        text
    }

    /// What attributes cannot say of a variable is added to `assumptions`.
    fn parameter(&mut self, index: usize, assumptions: &mut String) -> String {
        use Relation::*;
        let (width, promises) = (self.node(index).width, self.node(index).promises().unwrap_or_default());
        let as_bound = |promise: &Promise| {
            if let Promise::Bound(relation, bound) = *promise { Some((relation, bound)) } else { None }
        };
        let mut bounds: Vec<_> = promises.iter().filter_map(as_bound).collect();
        let mut attributes = String::from(if bounds.len() < promises.len() { " noundef" } else { "" });
        let is_bounded = |ends: &[Relation; 2]| bounds.iter().any(|(relation, _)| ends.contains(relation));
        if let Some(ends) = [[AtLeast, AtMost], [SignedAtLeast, SignedAtMost]].into_iter().find(is_bounded) {
            let given =
                |end: Relation| bounds.iter().find(|(relation, _)| *relation == end).map(|&(_, bound)| bound);
            let [low, high] = ends.map(|end| given(end).unwrap_or(end.loosest(width)));
            _ = write!(
                attributes,
                " range(i{width} {}, {})",
                low.signed(),
                (high + Bits::new(width, 1)).signed()
            );
            bounds.retain(|(relation, _)| !ends.contains(relation));
        }
        bounds
            .into_iter()
            .for_each(|(relation, bound)| *assumptions += &self.assumption(index, relation, bound));
        format!("i{width}{attributes} {}", self.value(index))
    }

    fn assumption(&mut self, index: usize, relation: Relation, bound: Bits) -> String {
        self.declarations.insert("void @llvm.assume(i1)".into());
        let (typed, width) = (self.typed(index), bound.width());
        let name = format!("{}.{}", self.value(index), format!("{relation:?}").to_lowercase());
        let test = match relation.predicate() {
            Some(predicate) => format!("  {name} = icmp {} {typed}, {bound}", predicate.name()),
            None => {
                let wanted = if relation == Relation::Ones { bound } else { Bits::zero(width) };
                format!(
                    "  {name}.mask = and {typed}, {bound}\n  {name} = icmp eq i{width} {name}.mask, {wanted}"
                )
            }
        };
        format!("{test}\n  call void @llvm.assume(i1 {name})\n")
    }

    fn instruction(&mut self, &Operation { op, flags, ref operands }: &Operation, width: u32) -> String {
        let typed: Vec<_> = operands.iter().map(|&operand| self.typed(operand)).collect();
        if let Some(intrinsic) = Op::Int(op).intrinsic() {
            let mut arguments = typed;
            if op.allowed_flags().intersects(Flags::MIN_POISON | Flags::ZERO_POISON) {
                arguments.push(format!("i1 {}", !flags.is_empty()));
            }
            let overload = matches!(op, IntOp::UCmp | IntOp::SCmp)
                .then(|| format!(".i{}", self.node(operands[0]).width));
            let callee = format!("i{width} @llvm.{intrinsic}.i{width}{}", overload.unwrap_or_default());
            let types: Vec<_> = arguments.iter().filter_map(|argument| argument.split(' ').next()).collect();
            self.declarations.insert(format!("{callee}({})", types.join(", ")));
            return format!("call {callee}({})", arguments.join(", "));
        }
        let head = flags.keywords().fold(op.name().to_owned(), |head, flag| format!("{head} {flag}"));
        match op {
            IntOp::Select => format!("{head} {}", typed.join(", ")),
            IntOp::ICmp(predicate) => {
                format!("{head} {} {}, {}", predicate.name(), typed[0], self.value(operands[1]))
            }
            _ if op.is_cast() => format!("{head} {} to i{width}", typed[0]),
            _ => format!("{head} {}, {}", typed[0], self.value(operands[1])),
        }
    }
}
