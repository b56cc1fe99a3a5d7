//! What a rewrite from outside the crate can do at a [`Site`]. It works on integers and vectors of them.

use std::marker::PhantomData;

use egg::Id;

use super::Site;
use crate::egraph::Node;
use crate::ir::{Bits, IntOp, Op, Type};

/// A value in the e-graph. It cannot outlive the call in which it was found, since it may not exist elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value<'a>(Id, PhantomData<fn(&'a ()) -> &'a ()>);

/// One way to compute a value. Its flags are left out, which is always sound.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Operation<'a> {
    /// As in rule files, with the predicate of a compare: `add`, `umin`, `icmp ult`.
    pub name: String,
    /// A commutative operation has a constant last.
    pub operands: Vec<Value<'a>>,
}

fn spelling(op: Op) -> String {
    match op {
        Op::Int(IntOp::ICmp(predicate)) => format!("icmp {}", predicate.name()),
        Op::FCmp(predicate) => format!("fcmp {}", predicate.name()),
        _ => op.name().into(),
    }
}

impl<'a> Site<'a> {
    fn value(&self, id: Id) -> Value<'a> {
        Value(self.graph.resolve(id), PhantomData)
    }

    fn operation_of(&self, node: &Node) -> Option<Operation<'a>> {
        let name = spelling(node.op()?);
        // Other users see what a `freeze` has picked, so a rewrite must not look through one.
        let operands = node.args.iter().filter(|_| !node.is_freeze()).map(|&arg| self.value(arg));
        Some(Operation { name, operands: operands.collect() })
    }

    /// The value that the rewrite is asked about.
    pub fn result(&self) -> Value<'a> {
        self.value(self.root)
    }

    /// The operation that the rewrite is asked about.
    pub fn operation(&self) -> Operation<'a> {
        self.operation_of(self.node).expect("rewrites from outside are tried at operations only")
    }

    /// The operations that are equal to `value` or refine it.
    pub fn alternatives(&self, value: Value<'a>) -> Vec<Operation<'a>> {
        self.graph.nodes(value.0).filter_map(|node| self.operation_of(node)).collect()
    }

    /// The bits of an integer, or of each lane of a vector. None for other types, and beyond 128 bits.
    pub fn width(&self, value: Value<'a>) -> Option<u32> {
        self.graph.ty(value.0).modelled_width()
    }

    /// The number that `value` is in every lane, unless it is poison.
    pub fn constant(&self, value: Value<'a>) -> Option<u128> {
        self.graph.int(value.0).map(Bits::unsigned)
    }

    /// The bits that are known to be zero and those known to be one, unless `value` is poison.
    pub fn known_bits(&self, value: Value<'a>) -> (u128, u128) {
        let facts = self.graph.facts(value.0);
        (facts.zeros(), facts.ones())
    }

    /// Whether all uses of `value` see the same. A rewrite that adds a use of a value needs this.
    pub fn is_not_undef(&self, value: Value<'a>) -> bool {
        self.graph.facts(value.0).is_not_undef()
    }

    /// The type with the lanes of the result, and so many bits in each.
    fn type_of_width(&self, width: u32) -> Option<Type> {
        (1..=Bits::MAX_WIDTH).contains(&width).then(|| self.node.ty.with_width(width))
    }

    /// The low `width` bits of `number`. None for a width that is not from 1 to 128.
    pub fn make_constant(&mut self, width: u32, number: u128) -> Option<Value<'a>> {
        let id = self.add_bits(self.type_of_width(width)?, Bits::new(width, number));
        Some(self.value(id))
    }

    /// An integer operation without flags, whose result has `width` bits.
    ///
    /// None if there is no such operation, its operands do not fit, or it is a division or a `freeze`,
    /// which need a place in the function.
    pub fn make(&mut self, name: &str, width: u32, operands: &[Value<'a>]) -> Option<Value<'a>> {
        let op = Op::all().find(|&op| name.starts_with(op.name()) && spelling(op) == name)?.as_int()?;
        let (ty, args) =
            (self.type_of_width(width)?, operands.iter().map(|operand| operand.0).collect::<Vec<_>>());
        let fits = args.len() == op.arity()
            && Op::Int(op).signature().apply(args.iter().map(|&arg| self.graph.ty(arg)), Some(ty))
                == Some(ty)
            && op.exists_at(self.width(operands[0])?, width);
        if !fits || op.is_division() || op == IntOp::Freeze {
            return None;
        }
        let id = self.add_int(op, ty, &args);
        Some(self.value(id))
    }

    /// Says that `value` may stand for the result. The cost model decides whether it does.
    ///
    /// The rewrite answers for it that `value` refines the result. Returns false, and offers nothing, if their types differ.
    pub fn propose(&mut self, value: Value<'a>) -> bool {
        let fits = self.graph.ty(value.0) == self.node.ty;
        if fits {
            self.simplify(value.0);
        }
        fits
    }
}
