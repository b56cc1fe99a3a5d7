//! Gives any test of a single float its shortest form: a constant, one `fcmp`, or one `is.fpclass`.
//!
//! Take `x < 1.0 && x > -1.0`. It is built from operations that only compare, pick values and change signs. Each
//! float in it is therefore `x`, `-x` or a constant, and the result can change only where `x` passes one of the
//! constants or enters another class. So one sample from each of the cells between those places decides the test
//! for all floats. A short test that agrees on the samples, here `fabs(x) < 1.0`, agrees everywhere.
//!
//! The short test uses `x` once, so it is right for `undef` too. Where `x` is poison the long one is as well,
//! since the condition of each `select` in it depends on `x`.

use egg::Id;
use smallvec::SmallVec;

use super::cells::Cells;
use crate::egraph::{Graph, Node};
use crate::ir::{Bits, CastOp, Constant, Float, FloatOp, FloatPredicate, IntOp, Op, Type};
use crate::rewrite::Site;
use crate::semantics::{Lane, Operation, float};

/// The operations that are looked at for one test.
const MAX_OPERATIONS: u32 = 16;

pub(in crate::rewrite) fn shorten_test(site: &mut Site<'_>, node: &Node) -> Option<()> {
    if !site.graph.has_default_floats() || !site.graph.has_floats() || node.ty.int_width() != Some(1) {
        return None;
    }
    let mut test = Test { graph: site.graph, steps: Vec::new(), subject: None, fuel: MAX_OPERATIONS };
    test.operation(node)?;
    // A lone `fcmp` is as short as can be, and the facts of its operand have had their say.
    let operations = test.steps.iter().filter(|step| matches!(step, Step::Operation(..))).count();
    if operations <= 1 && node.op() != Some(Op::IsFpClass) {
        return None;
    }
    let (subject, cells) = (test.subject?, test.cells()?);
    let table = test.table(&cells, subject)?;
    offer_forms(site, subject, &cells, &table);
    Some(())
}

/// The result for each sample that the subject may be, and for which the test is not poison.
type Table = Vec<(Float, bool)>;

fn offer_forms(site: &mut Site<'_>, subject: Id, cells: &Cells, table: &Table) {
    let (ty, float_type) = (site.node.ty, site.graph.ty(subject));
    let first = table.first().is_some_and(|&(_, result)| result);
    if table.iter().all(|&(_, result)| result == first) {
        let constant = site.add_bits(ty, Bits::from_bool(first));
        return site.simplify(constant);
    }
    let offer_compare = |site: &mut Site<'_>, value: Id, (predicate, bound): (FloatPredicate, Float)| {
        let bound = site.add_constant(Constant::from_bits(float_type, bound.bits()));
        let compare = site.add(Node::pure(Op::FCmp(predicate), ty, &[value, bound]));
        site.offer(compare);
    };
    if let Some(compare) = as_compare(cells, table, |sample| sample) {
        return offer_compare(site, subject, compare);
    }
    if let Some(compare) = as_compare(cells, table, |sample| sample.with_sign(false)) {
        let magnitude = site.add(Node::pure(Op::Float(FloatOp::Abs), float_type, &[subject]));
        offer_compare(site, magnitude, compare);
    }
    if let Some(classes) = deciding_set(table, |sample| sample.class().bits()) {
        let classes = site.add_bits(Type::int(32), Bits::new(32, classes.into()));
        let test = site.add(Node::pure(Op::IsFpClass, ty, &[subject, classes]));
        site.offer(test);
    }
}

/// The predicate and the constant of an `fcmp` of `operand(x)` that has this table.
fn as_compare(cells: &Cells, table: &Table, operand: fn(Float) -> Float) -> Option<(FloatPredicate, Float)> {
    cells.points().find_map(|bound| {
        let outcome =
            |sample| FloatPredicate::of_order(float::compare(operand(sample), bound)).outcomes().into();
        Some((FloatPredicate::from_outcomes(deciding_set(table, outcome)? as u8), bound))
    })
}

/// Sorts the samples into groups, each named by one bit. If the group decides the result, gives the true groups.
fn deciding_set(table: &Table, group: impl Fn(Float) -> u16) -> Option<u16> {
    let mut sets = [0; 2];
    for &(sample, result) in table {
        sets[usize::from(result)] |= group(sample);
        if sets[0] & sets[1] != 0 {
            return None;
        }
    }
    Some(sets[1])
}

enum Step<'a> {
    Subject,
    Constant(Bits),
    /// A node, and the places of the steps that give its operands.
    Operation(&'a Node, SmallVec<[usize; 3]>),
}

/// A test as a list of steps, operands first.
struct Test<'a> {
    graph: &'a Graph,
    steps: Vec<Step<'a>>,
    subject: Option<Id>,
    fuel: u32,
}

impl<'a> Test<'a> {
    fn push(&mut self, step: Step<'a>) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn is_constant(&self, class: Id) -> bool {
        self.graph.constant(class).is_some()
    }

    /// Whether `node` is an operation that a test may have, given that its operands are parts of one too.
    fn is_allowed(&self, node: &Node) -> Option<bool> {
        use FloatOp::*;
        use IntOp::{And, ICmp, Or, Select, Xor};
        let (op, has_floats) = (node.op()?, self.graph.ty(*node.args.first()?).modelled_float().is_some());
        let is_truth = node.ty.int_width() == Some(1);
        Some(match op {
            Op::Float(
                Neg | Abs | CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum,
            )
            | Op::FCmp(_)
            | Op::IsFpClass => has_floats,
            Op::Cast(CastOp::BitCast) => {
                has_floats && node.ty.int_width() == self.graph.ty(node.args[0]).lane_width()
            }
            Op::Int(Select) => {
                (is_truth || node.ty.modelled_float().is_some()) && !self.is_constant(node.args[0])
            }
            Op::Int(And | Or | Xor) if is_truth => true,
            Op::Int(And | ICmp(_)) => self.is_constant(node.args[1]),
            _ => false,
        })
    }

    fn operation(&mut self, node: &'a Node) -> Option<usize> {
        self.fuel = self.fuel.checked_sub(1)?;
        if !self.is_allowed(node)? || node.args.iter().all(|&arg| self.is_constant(arg)) {
            return None;
        }
        let operands = node.args.iter().map(|&arg| self.value(arg)).collect::<Option<_>>()?;
        Some(self.push(Step::Operation(node, operands)))
    }

    /// A float that cannot be taken apart is the subject, of which there is only one.
    fn value(&mut self, class: Id) -> Option<usize> {
        let graph = self.graph;
        if let Some(constant) = graph.constant(class) {
            return Some(self.push(Step::Constant(constant.as_bits()?)));
        }
        let (length, subject) = (self.steps.len(), self.subject);
        if subject.is_none_or(|subject| graph.plain(subject) != graph.plain(class)) {
            if let Some(step) = self.operation(graph.principal(class)) {
                return Some(step);
            }
            if subject.is_some() || graph.ty(class).modelled_float().is_none() {
                return None;
            }
            self.steps.truncate(length);
            self.subject = Some(graph.resolve(class));
        }
        Some(self.push(Step::Subject))
    }

    /// None if the test looks at bits in a way that no few cells describe.
    fn cells(&self) -> Option<Cells> {
        let ty = self.graph.ty(self.subject?);
        let kind = ty.modelled_float()?;
        let mut cells = Cells::new(kind);
        let constant = |place: usize| match self.steps[place] {
            Step::Constant(bits) => Some(bits),
            _ => None,
        };
        for step in &self.steps {
            let Step::Operation(node, operands) = step else { continue };
            if node.ty.lanes() != ty.lanes() {
                return None;
            }
            let is_float = |(arg, _): &(&Id, _)| self.graph.ty(**arg) == ty;
            let floats =
                node.args.iter().zip(operands).filter(is_float).filter_map(|(_, &place)| constant(place));
            floats.for_each(|bits| cells.cut_at(Float::new(kind, bits)));
            if let Some(IntOp::ICmp(_)) = node.int_op() {
                let bound = constant(operands[1]).filter(|bound| bound.width() == kind.width())?;
                let (mut mask, mut bits) = (Bits::all_ones(bound.width()), &self.steps[operands[0]]);
                while let Step::Operation(node, operands) = bits
                    && node.int_op() == Some(IntOp::And)
                {
                    (mask, bits) = (mask & constant(operands[1])?, &self.steps[operands[0]]);
                }
                cells.cut_bits(mask, bound)?;
            }
        }
        Some(cells)
    }

    fn table(&self, cells: &Cells, subject: Id) -> Option<Table> {
        let (facts, mut table) = (self.graph.facts(subject).floats(), Table::new());
        for sample in cells.samples().filter(|&sample| facts.admits(sample)) {
            table.extend(self.run(sample)?.value().map(|result| (sample, !result.is_zero())));
        }
        Some(table)
    }

    fn run(&self, sample: Float) -> Option<Lane> {
        let mut values = SmallVec::<[Lane; 16]>::new();
        for step in &self.steps {
            values.push(match *step {
                Step::Subject => Lane::Value(sample.bits()),
                Step::Constant(bits) => Lane::Value(bits),
                Step::Operation(node, ref operands) => {
                    let types: SmallVec<[_; 3]> =
                        node.args.iter().map(|&arg| self.graph.ty(arg).scalar()).collect();
                    let lanes: SmallVec<[_; 3]> = operands.iter().map(|&place| values[place]).collect();
                    let (op, flags, ty) = (node.op()?, node.flags, node.ty.scalar());
                    Operation { op, flags, ty, operand_types: &types, is_big_endian: None }.scalar(&lanes)?
                }
            });
        }
        values.pop()
    }
}
