//! Measures many versions of a module's functions, compiling each version once.
//!
//! One run of `llc` compiles a whole module with one new version of each function that has any. The other
//! functions have an empty body in it, which leaves the code of their callers as it is.

use std::collections::hash_map::Entry;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Machine, Measures};
use crate::driver::Context;
use crate::driver::pipeline::map_functions;
use crate::ir::{Function, Inst, Kind, Type};
use crate::text::{PrintedFunction, Printer, Program, unquote};
use crate::workbench::fingerprint;

/// Text for less work than this is not split among threads, since each part pays for reading the module.
const MIN_BYTES_PER_PART: usize = 200_000;

pub struct Gauge<'a> {
    program: &'a Program<'a>,
    machine: &'a Machine,
    context: Context<'a>,
    subjects: Vec<Subject>,
}

struct Subject {
    symbol: Vec<u8>,
    stub: PrintedFunction,
    /// By the hash of a version's text. There is no measure of a function that `llc` does not emit.
    known: FxHashMap<u64, Option<u64>>,
}

/// A version that has to be compiled.
#[derive(Clone, Copy)]
struct Job<'a> {
    function: usize,
    key: u64,
    printed: &'a PrintedFunction,
}

impl<'a> Gauge<'a> {
    pub fn new(program: &'a Program<'a>, machine: &'a Machine, context: Context<'a>) -> anyhow::Result<Self> {
        let printer = Printer { module: context.module, llvm_version: context.llvm_version };
        let subjects = map_functions(program, |mut function| {
            empty(&mut function);
            let mut stub = printer.of(&function).function();
            stub.changed = true;
            Ok(Subject { symbol: symbol_of(function.name.as_str()), stub, known: FxHashMap::default() })
        })?;
        Ok(Self { program, machine, context, subjects })
    }

    /// The measure of each version, which comes with the index of its function.
    pub fn measure(&mut self, versions: &[(usize, &PrintedFunction)]) -> anyhow::Result<Vec<Option<u64>>> {
        let job = |&(function, printed): &(usize, _)| Job {
            function,
            key: fingerprint(PrintedFunction::text(printed)),
            printed,
        };
        let jobs: Vec<_> = versions.iter().map(job).collect();
        let (mut modules, mut counts) = (Vec::<Vec<Job<'_>>>::new(), vec![0; self.subjects.len()]);
        for job in &jobs {
            let known = &mut self.subjects[job.function].known;
            if let Entry::Vacant(unknown) = known.entry(job.key) {
                unknown.insert(None);
                counts[job.function] += 1;
                modules.resize_with(modules.len().max(counts[job.function]), Vec::new);
                modules[counts[job.function] - 1].push(*job);
            }
        }
        let threads_per_module = rayon::current_num_threads().div_ceil(modules.len().max(1));
        let parts: Vec<_> = modules.iter().flat_map(|module| split(module, threads_per_module)).collect();
        let results: Vec<_> = parts.par_iter().with_max_len(1).map(|part| self.compile(part)).collect();
        for (part, measures) in parts.iter().zip(results) {
            let measures = measures?;
            for job in part {
                let Subject { symbol, known, .. } = &mut self.subjects[job.function];
                // Mach-O and 32-bit COFF put an underscore before each name.
                let decorated = measures.get(&[b"_", &symbol[..]].concat());
                known.insert(job.key, measures.get(symbol).or(decorated).copied());
            }
        }
        Ok(jobs.iter().map(|job| self.subjects[job.function].known[&job.key]).collect())
    }

    fn compile(&self, jobs: &[Job<'_>]) -> anyhow::Result<Measures> {
        let mut functions: Vec<_> = self.subjects.iter().map(|subject| subject.stub.clone()).collect();
        jobs.iter().for_each(|job| functions[job.function].clone_from(job.printed));
        // A private function gets no symbol.
        let module = self.program.print(functions).replace("define private ", "define internal ");
        let Context { module: header, cost, target, .. } = self.context;
        let triple = header.triple.as_deref().or(cost.description.target.triple.as_deref());
        self.machine.measure(&module, triple, if cost.weight(1) > 1 { cost } else { target })
    }
}

/// At most `count` parts with about as much text in each.
fn split<'a>(jobs: &[Job<'a>], count: usize) -> Vec<Vec<Job<'a>>> {
    let length = |job: &Job<'_>| job.printed.text().len();
    let count =
        count.min(jobs.iter().map(length).sum::<usize>().div_ceil(MIN_BYTES_PER_PART)).min(jobs.len());
    let (mut parts, mut longest_first) = (vec![(0, Vec::new()); count], jobs.to_vec());
    longest_first.sort_by_key(|job| std::cmp::Reverse(length(job)));
    for job in longest_first {
        if let Some((total, part)) = parts.iter_mut().min_by_key(|(total, _)| *total) {
            *total += length(&job);
            part.push(job);
        }
    }
    parts.into_iter().map(|(_, part)| part).collect()
}

/// Leaves the entry, and the blocks that a `blockaddress` names, with nothing in them.
fn empty(function: &mut Function) {
    let entry = function.entry();
    function.layout.retain(|&block| block == entry || function.blocks[block].address.is_some());
    for &block in &function.layout {
        function.blocks[block].insts =
            vec![function.insts.push(Inst::new(Kind::Unreachable, Type::void(), []))];
    }
    function.use_list_orders.clear();
}

/// A name that starts with `\01` is the symbol as it stands.
fn symbol_of(name: &str) -> Vec<u8> {
    let bytes = unquote(name);
    bytes.strip_prefix(&[1]).unwrap_or(&bytes).to_vec()
}
