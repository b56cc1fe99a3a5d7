//! Collects the expressions of a corpus, and counts those that are the same up to names.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use cranelift_entity::SecondaryMap;
use serde::{Deserialize, Serialize};

use super::excerpts::gather;
use super::expression::{Expression, Kind, Node, is_minable};
use super::knowledge::Promise;
use crate::analysis::Facts;
use crate::corpus::places::Place;
use crate::corpus::{Failure, survey};
use crate::cost::FlowAnalysis;
use crate::driver::Context;
use crate::driver::apply::KnownFacts;
use crate::host::digest;
use crate::ir::{Function, InstId, IntOp, Pure, Value};
use crate::synthesis::cone::Operation;

/// The operations of an expression: its root, and those nearest to that.
pub const MAX_OPERATIONS: usize = 12;

/// The places that are kept of each expression and each fold. All are counted.
const MAX_PLACES: usize = 8;

#[derive(Default, Deserialize, Serialize)]
pub struct Harvest {
    pub files: usize,
    pub functions: usize,
    /// By the line that an [`Expression`] or an [excerpt](super::excerpts) prints as.
    pub expressions: BTreeMap<String, Occurrences>,
    /// By the index of the file in the corpus.
    pub failures: BTreeMap<usize, Failure>,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Occurrences {
    pub count: u64,
    /// Each by the number of its program and a digest of its name. So an inline function of a header counts once.
    pub functions: BTreeSet<(usize, u32)>,
    /// The first ones, each with the index of its file and its number there.
    pub places: Vec<([usize; 2], Place)>,
}

impl Occurrences {
    /// The result does not depend on the order in which parts are added.
    pub fn add(&mut self, other: Self) {
        self.count += other.count;
        self.functions.extend(other.functions);
        self.places.extend(other.places);
        self.places.sort_by_key(|&(position, _)| position);
        self.places.truncate(MAX_PLACES);
    }

    pub fn programs(&self) -> usize {
        BTreeSet::from_iter(self.functions.iter().map(|(program, _)| program)).len()
    }
}

impl Harvest {
    /// Reads one file at a time. Each comes with its index in the corpus, at which `programs` has the number of its program.
    pub fn of(files: &[(usize, &Path)], programs: &[usize], llvm_version: Option<u32>) -> Self {
        let mut harvest = Self::default();
        survey(files, llvm_version, lines, |index, finds| match finds {
            Ok(functions) => harvest.add_file(index, programs[index], functions),
            Err(failure) => _ = harvest.failures.insert(index, failure),
        });
        harvest
    }

    pub fn add(&mut self, other: Self) {
        self.files += other.files;
        self.functions += other.functions;
        self.failures.extend(other.failures);
        other
            .expressions
            .into_iter()
            .for_each(|(line, more)| self.expressions.entry(line).or_default().add(more));
    }

    fn add_file(&mut self, index: usize, program: usize, functions: Vec<Vec<(String, Place)>>) {
        self.files += 1;
        self.functions += functions.len();
        for (number, (line, place)) in functions.into_iter().flatten().enumerate() {
            let functions = [(program, digest(&place.function) as u32)].into();
            let occurrence = Occurrences { count: 1, functions, places: vec![([index, number], place)] };
            self.expressions.entry(line).or_default().add(occurrence);
        }
    }
}

/// The lines of the expressions and excerpts of a function, each with its root. `context` has the options of a [`survey`].
pub fn lines(function: &Function, context: Context<'_>) -> Vec<(InstId, String)> {
    let analysis = FlowAnalysis::new(function, context.cost, context.module);
    let (known, uses) = (KnownFacts::new(function, &analysis, context), function.use_counts());
    let roots = function.code().filter(|&(block, inst)| {
        analysis.flow.cfg.is_reachable(block) && operation(function, inst).is_some()
    });
    let expression = |(_, root)| {
        let opened =
            nearest_operations(root, &uses, MAX_OPERATIONS, |inst| Some(operation(function, inst)?.1));
        let mut gathering = Gathering {
            function,
            known: &known,
            uses: &uses,
            opened: &opened,
            values: Vec::new(),
            nodes: Vec::new(),
        };
        gathering.node(Value::Inst(root));
        (root, Expression { nodes: gathering.nodes }.to_string())
    };
    let excerpts = gather(function, &analysis.flow, &known, &uses);
    roots
        .map(expression)
        .chain(excerpts.into_iter().map(|(root, excerpt)| (root, excerpt.to_string())))
        .collect()
}

/// What `inst` computes, if that is an operation on scalar integers that an expression may have.
pub fn operation(function: &Function, inst: InstId) -> Option<(IntOp, Pure<'_>)> {
    let (pure, ty) = (function[inst].as_pure()?, function[inst].ty);
    let mut types = pure.operands.iter().map(|&operand| function.type_of(operand)).chain([ty]);
    let is_plain = types.all(|ty| ty.modelled_width().is_some() && ty.lanes().is_none())
        && pure.operands.iter().all(|operand| operand.as_constant().is_none_or(|it| it.as_int().is_some()));
    let op = pure.op.as_int().filter(|&op| is_plain && is_minable(op) && pure.is_well_typed(ty, function))?;
    Some((op, pure))
}

/// `root` and the operations nearest to it. Those with one user come first, since a fold can free them.
pub fn nearest_operations<'f>(
    root: InstId,
    uses: &SecondaryMap<InstId, u32>,
    limit: usize,
    open: impl Fn(InstId) -> Option<Pure<'f>>,
) -> Vec<InstId> {
    let (mut opened, mut waiting) = (Vec::new(), vec![root]);
    while !waiting.is_empty() && opened.len() < limit {
        let inst = waiting.remove(waiting.iter().position(|&inst| uses[inst] == 1).unwrap_or(0));
        if let Some(pure) = open(inst).filter(|_| !opened.contains(&inst)) {
            opened.push(inst);
            waiting.extend(pure.operands.iter().filter_map(|operand| operand.as_inst()));
        }
    }
    opened
}

struct Gathering<'a> {
    function: &'a Function,
    known: &'a KnownFacts<'a>,
    uses: &'a SecondaryMap<InstId, u32>,
    /// The operations of the expression, the root first.
    opened: &'a [InstId],
    /// The value of each node.
    values: Vec<Value>,
    nodes: Vec<Node>,
}

impl Gathering<'_> {
    /// Adds `value` after its operands.
    fn node(&mut self, value: Value) -> usize {
        if let Some(index) = self.values.iter().position(|&known| known == value && value.as_int().is_none())
        {
            return index;
        }
        let function = self.function;
        let width = function.type_of(value).modelled_width().expect("operations have integer operands");
        let users = self.opened.iter().flat_map(|&user| {
            function[user].operands.iter().filter(move |&&operand| operand == value).map(move |_| user)
        });
        let opened = value.as_inst().filter(|inst| self.opened.contains(inst));
        let kind = if let Some(constant) = value.as_int() {
            Kind::Constant(constant)
        } else if let Some((inst, (op, pure))) =
            opened.and_then(|inst| Some((inst, operation(function, inst)?)))
        {
            let is_shared = inst != self.opened[0] && users.count() < self.uses[inst] as usize;
            let operands = pure.operands.iter().map(|&operand| self.node(operand)).collect();
            Kind::Operation { operation: Operation { op, flags: pure.flags, operands }, is_shared }
        } else {
            let facts = users
                .fold(Facts::unknown(Some(width)), |facts, user| facts.meet(&self.known.at(user, value)));
            Kind::Variable(Promise::all_of(&facts, width))
        };
        self.values.push(value);
        self.nodes.push(Node { width, kind });
        self.nodes.len() - 1
    }
}
