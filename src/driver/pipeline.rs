//! The way from text to text: read, optimize each function, check it, print.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use anyhow::anyhow;

use super::order;
use super::round::Carryover;
use crate::cost::CostModel;
use crate::driver::{Context, Options};
use crate::host::parallel;
use crate::ir::{DataLayout, Function, Module, Symbol, Type};
use crate::rewrite::Registry;
use crate::source::{Diagnostic, Source};
use crate::text::{PrintedFunction, Printer, Program};

/// The release of LLVM that the output is for, unless the options name one.
const CURRENT_LLVM: u32 = 22;
/// The same for a module with typed pointers: the last release that has them by default.
const TYPED_POINTER_LLVM: u32 = 14;

/// How many bytes of text the functions of one batch may have.
const BATCH_BYTES: usize = 1 << 17;

/// Optimizes a module of textual LLVM IR, and returns its new text.
///
/// Functions are optimized in parallel on rayon's current thread pool. The result does not depend on its size.
///
/// # Errors
///
/// A [`Diagnostic`] for the first mistake in the input. Any other error is a bug that the check of an
/// optimized function has caught.
pub fn optimize(source: &Source, options: &Options) -> anyhow::Result<String> {
    let program = read(source, options)?;
    Ok(program.print(Settings::new(&program, options).optimize_functions()?))
}

/// Reads all but the function bodies, and gives the module the target that `options` ask for.
pub(crate) fn read<'s>(source: &'s Source, options: &Options) -> Result<Program<'s>, Diagnostic> {
    Reading::of(options).read(source)
}

/// The options that bear on how a module is read. Runs that agree on these can share what was read.
#[derive(Clone, Default, PartialEq, Eq)]
pub(crate) struct Reading {
    triple: Option<String>,
    llvm_version: Option<u32>,
    assume_noundef: bool,
}

impl Reading {
    pub fn of(&Options { ref triple, llvm_version, assume_noundef, .. }: &Options) -> Self {
        Self { triple: triple.clone(), llvm_version, assume_noundef }
    }

    pub fn read<'s>(&self, source: &'s Source) -> Result<Program<'s>, Diagnostic> {
        Ok(self.apply_to(Program::read(source)?))
    }

    pub fn apply_to<'s>(&self, mut program: Program<'s>) -> Program<'s> {
        if self.assume_noundef {
            program.remark = Some("Optimized on the assumption that no value is undef or poison.");
        }
        if let Some(triple) = &self.triple {
            program.set_triple(triple);
        }
        // LLVM gives a module without a layout that of its triple.
        if let Some(triple) =
            program.module().triple.as_deref().filter(|triple| !program.has_layout() && !triple.is_empty())
        {
            let llvm_version = llvm_version(program.module(), self.llvm_version);
            program.assume_layout(DataLayout::of_triple(triple, llvm_version));
        }
        program
    }
}

fn llvm_version(module: &Module, given: Option<u32>) -> u32 {
    given.unwrap_or(if module.typed_pointers { TYPED_POINTER_LLVM } else { CURRENT_LLVM })
}

/// Options with their defaults settled for one module. It owns what a [`Context`] borrows.
pub(crate) struct Settings<'a> {
    program: &'a Program<'a>,
    options: &'a Options,
    of_triple: CostModel,
    registry: Registry<'a>,
}

impl<'a> Settings<'a> {
    pub fn new(program: &'a Program<'a>, options: &'a Options) -> Self {
        let of_triple = CostModel::for_triple(program.module().triple.as_deref());
        Self { program, options, of_triple, registry: Registry::new(&options.rules, &options.rewrites) }
    }

    pub fn optimize_functions(&self) -> anyhow::Result<Vec<PrintedFunction>> {
        let context = self.context();
        map_batches(self.program, |functions| {
            let drafts = Vec::from_iter(functions.into_iter().map(|function| Draft::new(function, context)));
            drafts.into_iter().map(|draft| Ok(draft.finish(context.printer())?.printed)).collect()
        })
    }

    pub fn context(&self) -> Context<'_> {
        let (module, options) = (self.program.module(), self.options);
        let cost = options.cost.as_ref().unwrap_or(&self.of_triple);
        let target = if cost.has_spaces_of(module.triple.as_deref()) { cost } else { &self.of_triple };
        let llvm_version = llvm_version(module, options.llvm_version);
        let (registry, is_cost_given) = (&self.registry, options.cost.is_some());
        Context {
            module,
            options,
            cost,
            is_cost_given,
            target,
            llvm_version,
            registry,
            usage: None,
            observer: None,
        }
    }
}

/// Reads each function and hands it to `work`, in parallel. The results are in the order of the text.
pub(crate) fn map_functions<T: Send>(
    program: &Program<'_>,
    work: impl Fn(Function) -> anyhow::Result<T> + Sync,
) -> anyhow::Result<Vec<T>> {
    map_batches(program, |functions| functions.into_iter().map(&work).collect())
}

/// The same for several functions at a time. A stage that takes them in a row finds its code and its tables still in
/// the processor's caches, from which optimizing one function would drive them.
fn map_batches<T: Send>(
    program: &Program<'_>,
    work: impl Fn(Vec<Function>) -> anyhow::Result<Vec<T>> + Sync,
) -> anyhow::Result<Vec<T>> {
    let batches = batches(program);
    let read = |batch: &[usize]| batch.iter().map(|&index| program.function(index)).collect::<Result<_, _>>();
    // Whichever batch has failed, the first mistake in the text is the one to report.
    let first_mistake = || (0..program.function_count()).find_map(|index| program.function(index).err());
    let done = parallel::try_map(&batches, |batch| work(read(batch)?))
        .map_err(|error| first_mistake().map_or(error, Into::into))?;
    let mut results = Vec::from_iter((0..program.function_count()).map(|_| None));
    for (&index, result) in batches.iter().flatten().zip(done.into_iter().flatten()) {
        results[index] = Some(result);
    }
    Ok(results.into_iter().map(|result| result.expect("each function is in a batch")).collect())
}

/// Large functions take long, so they start first and the others fill the gaps. The batches get smaller toward the
/// end, so that the threads finish together.
fn batches(program: &Program<'_>) -> Vec<Vec<usize>> {
    let size = |index: usize| program.function_text(index).len();
    let mut order: Vec<usize> = (0..program.function_count()).collect();
    order.sort_by_key(|&index| Reverse(size(index)));
    let mut bytes_left: usize = order.iter().map(|&index| size(index)).sum();
    let (mut batches, mut room) = (Vec::<Vec<usize>>::new(), 0);
    for index in order {
        match batches.last_mut() {
            Some(batch) if size(index) <= room => batch.push(index),
            _ => {
                room = BATCH_BYTES.min(bytes_left / (4 * rayon::current_num_threads()));
                batches.push(vec![index]);
            }
        }
        (room, bytes_left) = (room.saturating_sub(size(index)), bytes_left - size(index));
    }
    batches
}

/// What has become of one function.
pub(crate) struct Optimized {
    pub function: Function,
    pub printed: PrintedFunction,
}

/// Runs the passes on `function`, checks what they made of it, and prints that.
pub(crate) fn optimize_function(function: Function, context: Context<'_>) -> anyhow::Result<Optimized> {
    Draft::new(function, context).finish(context.printer())
}

/// A function as the passes have left it.
struct Draft {
    function: Function,
    changed: bool,
    carryover: Carryover,
    /// The intrinsics that the input calls without a declaration.
    left_undeclared: BTreeMap<Symbol, Type>,
}

impl Draft {
    fn new(mut function: Function, context: Context<'_>) -> Self {
        let context = context.for_function(&function);
        let left_undeclared = context.printer().undeclared_intrinsics(&function);
        let mut carryover = Carryover::default();
        let changed = function.may_be_changed() && order::run(&mut function, context, &mut carryover);
        Self { function, changed, carryover, left_undeclared }
    }

    fn finish(self, printer: Printer<'_>) -> anyhow::Result<Optimized> {
        let Self { function, changed, carryover, left_undeclared } = self;
        if !changed {
            return Ok(Optimized { printed: printer.of(&function).function(), function });
        }
        check(&function, printer)?;
        let mut printed = printer.of(&function).function();
        printed.changed = true;
        printed.new_intrinsics = printer.undeclared_intrinsics(&function);
        printed.new_intrinsics.retain(|name, _| !left_undeclared.contains_key(name));
        printed.raised_alignments = carryover.raised_alignments;
        Ok(Optimized { function, printed })
    }
}

/// Keeps a function that a pass has broken from being written.
#[inline(never)]
pub(crate) fn check(function: &Function, printer: Printer<'_>) -> anyhow::Result<()> {
    function.verify(printer.module).map_err(|fault| {
        let (name, statement) = (function.name, printer.of(function).statement(fault.inst));
        anyhow!("this is a bug in eqsat-opt: it made `@{name}` invalid: {}\n  {statement}", fault.cause)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Its functions grow, so that those at the end are read first.
    fn growing_module(body_of: impl Fn(usize) -> &'static str) -> Source {
        let function = |n| format!("define i8 @f{n}{}() {{\n  {}\n}}\n", "_".repeat(n), body_of(n));
        Source::new("in.ll", String::from_iter((0..300).map(function)))
    }

    #[test]
    fn batches_keep_the_order_of_the_text() {
        let source = growing_module(|_| "ret i8 0");
        let program = Program::read(&source).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        assert!(pool.install(|| batches(&program)).iter().any(|batch| batch.len() > 1));
        let names = pool.install(|| map_functions(&program, |function| Ok(function.name))).unwrap();
        let numbers =
            names.iter().map(|name| name.as_str().trim_matches(['f', '_']).parse::<usize>().unwrap());
        assert!(numbers.eq(0..300));
    }

    #[test]
    fn the_first_mistake_in_the_text_is_reported() {
        let source = growing_module(|n| if n % 100 == 7 { "ret i8 %missing" } else { "ret i8 0" });
        let error = map_functions(&Program::read(&source).unwrap(), Ok).unwrap_err();
        assert!(error.to_string().starts_with("in.ll:23:10: `%missing` is not defined"), "{error}");
    }

    #[test]
    fn a_broken_function_is_reported_as_a_bug() {
        let source = Source::new("in.ll", "define i8 @f(i8 %x) {\n  %y = add i8 %x, 1\n  ret i8 %y\n}");
        let program = Program::read(&source).unwrap();
        let mut function = program.function(0).unwrap();
        let entry = function.entry();
        function[entry].insts.remove(0);
        let error =
            check(&function, Printer { module: program.module(), llvm_version: CURRENT_LLVM }).unwrap_err();
        assert_eq!(
            error.to_string(),
            "this is a bug in eqsat-opt: it made `@f` invalid: this operand was deleted\n  ret i8 %<deleted>"
        );
    }
}
