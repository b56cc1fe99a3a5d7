//! The way from text to text: read, optimize each function, check it, print.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::anyhow;

use super::order;
use super::round::Carryover;
use crate::cost::CostModel;
use crate::driver::{Context, Options};
use crate::host::parallel;
use crate::ir::{DataLayout, Function, Module};
use crate::rewrite::Registry;
use crate::source::{Diagnostic, Source};
use crate::text::{PrintedFunction, Printer, Program};

/// The release of LLVM that the output is for, unless the options name one.
const CURRENT_LLVM: u32 = 22;
/// The same for a module with typed pointers: the last release that has them by default.
const TYPED_POINTER_LLVM: u32 = 14;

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
    Ok(program.print(optimize_functions(&program, options)?))
}

pub(crate) fn optimize_functions(
    program: &Program<'_>,
    options: &Options,
) -> anyhow::Result<Vec<PrintedFunction>> {
    let settings = Settings::new(program, options);
    let context = settings.context();
    map_functions(program, |function| Ok(optimize_function(function, context)?.printed))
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
        let mut program = Program::read(source)?;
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
        Ok(program)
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

/// Reads each function and hands it to `work`, in parallel. Of several errors, the first in the text wins.
pub(crate) fn map_functions<T: Send>(
    program: &Program<'_>,
    work: impl Fn(Function) -> anyhow::Result<T> + Sync,
) -> anyhow::Result<Vec<T>> {
    let first_failure = AtomicUsize::new(usize::MAX);
    let attempt = |index| {
        let result =
            (index < first_failure.load(Ordering::Relaxed)).then(|| work(program.function(index)?))?;
        Some(result.inspect_err(|_| _ = first_failure.fetch_min(index, Ordering::Relaxed)))
    };
    let order = largest_first(program);
    let mut results = Vec::from_iter(order.iter().map(|_| None));
    for (&index, result) in order.iter().zip(parallel::map(order.iter().copied(), attempt)) {
        results[index] = result;
    }
    results.into_iter().flatten().collect()
}

/// Large functions take long, so they start first and the others fill the gaps.
fn largest_first(program: &Program<'_>) -> Vec<usize> {
    let mut order: Vec<usize> = (0..program.function_count()).collect();
    order.sort_by_key(|&index| Reverse(program.function_text(index).len()));
    order
}

/// What has become of one function.
pub(crate) struct Optimized {
    pub function: Function,
    pub printed: PrintedFunction,
}

/// Runs the passes on `function`, checks what they made of it, and prints that.
pub(crate) fn optimize_function(mut function: Function, context: Context<'_>) -> anyhow::Result<Optimized> {
    let context = context.for_function(&function);
    let printer = Printer { module: context.module, llvm_version: context.llvm_version };
    let left_undeclared = printer.undeclared_intrinsics(&function);
    let mut carryover = Carryover::default();
    let changed = function.may_be_changed() && order::run(&mut function, context, &mut carryover);
    if !changed {
        return Ok(Optimized { printed: printer.of(&function).function(), function });
    }
    check(&function, printer)?;
    let mut printed = printer.of(&function).function();
    printed.changed = true;
    printed.new_intrinsics = printer.undeclared_intrinsics(&function);
    printed.new_intrinsics.retain(|name, _| !left_undeclared.contains_key(name));
    printed.raised_alignments.clone_from(&carryover.raised_alignments);
    Ok(Optimized { function, printed })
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
