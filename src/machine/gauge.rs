//! Measures many versions of a module's functions, compiling each version once.
//!
//! One run of `llc` compiles a whole module with one new version of each function that has any. The other
//! functions are only declared in it, or else have an empty body. Both leave the code of their callers as it is.

use anyhow::{Context as _, ensure};
use rustc_hash::{FxHashMap, FxHashSet};

use super::symbols::{Name, name_in_assembly, with_symbols};
use super::{Build, Machine, Scope, assembly, cycles, objects};
use crate::cost::{CostModel, Platform};
use crate::driver::Context;
use crate::driver::pipeline::map_functions;
use crate::host::{digest, parallel};
use crate::ir::{Function, GlobalKind, Inst, Kind, Symbol, Type};
use crate::text::{PrintedFunction, Printer, Program, offset_in, tokens};

/// A run of `llc` gets at least this much text of functions, and at least so many times the text that is around
/// them, since each run pays for starting and for reading that.
const MIN_BYTES_PER_PART: usize = 400_000;
const MIN_RATIO_TO_SURROUNDINGS: usize = 2;

pub struct Gauge<'a> {
    program: &'a Program<'a>,
    machine: &'a Machine,
    context: Context<'a>,
    build: Build,
    subjects: Vec<Subject<'a>>,
    globals: Vec<Name>,
    bytes_per_part: usize,
    /// A digest of all that a measure depends on, apart from the text of its functions.
    circumstances: u64,
    /// By the digest of that text.
    known: FxHashMap<u64, Vec<u64>>,
}

struct Subject<'a> {
    name: Symbol,
    symbol: Name,
    platform: Platform<'a>,
    /// False for an `available_externally` function, whose code is in another object.
    is_emitted: bool,
    /// The function with an empty body.
    stub: PrintedFunction,
    /// What takes the place of `stub`, if anything may. `llc` runs all its passes even on an empty body.
    declaration: Option<String>,
}

/// A version of the function with this index.
type Version<'a> = (usize, &'a PrintedFunction);

/// The bytes of a module as a build would compile it.
pub struct ObjectSize {
    /// The sections of code.
    pub code: u64,
    /// With the constant pools and jump tables.
    pub total: u64,
    /// With its pools and tables, and its share of the outlined code that it calls. None if it is not emitted.
    pub functions: Vec<Option<u64>>,
}

impl<'a> Gauge<'a> {
    pub fn new(program: &'a Program<'a>, machine: &'a Machine, context: Context<'a>) -> anyhow::Result<Self> {
        let mut subjects = map_functions(program, |function| Ok(Subject::new(function, context)))?;
        // An alias needs a definition to stand for.
        if context.module.globals.values().any(|global| matches!(global.kind, GlobalKind::Indirect)) {
            subjects.iter_mut().for_each(|subject| subject.declaration = None);
        }
        let surroundings = program.print(subjects.iter().map(|subject| subject.stub.clone()).collect());
        let build = Build {
            triple: context.module.triple.clone().or_else(|| context.cost.description.target.triple.clone()),
            processor: context.options.processor.clone(),
            is_position_independent: context.module.is_position_independent,
        };
        let tools: Vec<_> = machine.mca.iter().chain([&machine.llc]).map(|tool| tool.identity()).collect();
        let trips = machine.mca.as_ref().map(|_| weights_of(context).weight(1));
        let circumstances =
            digest((env!("CARGO_PKG_VERSION"), tools, trips, &build.triple, &build.processor, &surroundings));
        Ok(Self {
            program,
            machine,
            context,
            build,
            subjects,
            globals: context.module.globals.keys().map(|name| Name::of_global(name.as_str())).collect(),
            bytes_per_part: MIN_BYTES_PER_PART.max(MIN_RATIO_TO_SURROUNDINGS * surroundings.len()),
            circumstances,
            known: FxHashMap::default(),
        })
    }

    /// The measure of each version on its own, with nothing outlined. None for a function that is not emitted.
    pub fn measure(&mut self, versions: &[Version<'_>]) -> anyhow::Result<Vec<Option<u64>>> {
        let key = |(_, printed): &Version<'_>| digest(printed.text());
        let (mut modules, mut counts) = (Vec::<Vec<Version<'_>>>::new(), vec![0; self.subjects.len()]);
        let mut planned = FxHashSet::default();
        for version @ &(function, printed) in versions {
            let key = key(version);
            if self.subjects[function].is_emitted && self.recall(key).is_none() && planned.insert(key) {
                counts[function] += 1;
                modules.resize_with(modules.len().max(counts[function]), Vec::new);
                modules[counts[function] - 1].push((function, printed));
            }
        }
        let parts: Vec<_> = modules.iter().flat_map(|module| self.split(module)).collect();
        let results = parallel::map(&parts, |part| self.measure_part(part));
        for (part, measures) in parts.iter().zip(results) {
            for (version, measure) in part.iter().zip(measures?) {
                self.keep(key(version), vec![measure]);
            }
        }
        Ok(versions.iter().map(|version| self.known.get(&key(version))?.first().copied()).collect())
    }

    /// What this run has measured, or an earlier one with the same cache.
    fn recall(&mut self, key: u64) -> Option<&[u64]> {
        if !self.known.contains_key(&key) {
            self.known.insert(key, self.machine.cache.as_ref()?.get(("llc", self.circumstances, key))?);
        }
        Some(&self.known[&key])
    }

    fn keep(&mut self, key: u64, values: Vec<u64>) {
        if let Some(cache) = &self.machine.cache {
            cache.insert(("llc", self.circumstances, key), &values);
        }
        self.known.insert(key, values);
    }

    /// The bytes of the module with `functions` in it, one for each of its own.
    pub fn measure_object(&mut self, functions: &[&PrintedFunction]) -> anyhow::Result<ObjectSize> {
        let key = digest(functions.iter().map(|function| function.text()).collect::<Vec<_>>());
        let all: Vec<_> = functions.iter().copied().enumerate().collect();
        let emitted: Vec<_> =
            all.iter().copied().filter(|&(index, _)| self.subjects[index].is_emitted).collect();
        let values = match self.recall(key).filter(|values| values.len() == emitted.len() + 2) {
            Some(values) => values.to_vec(),
            None => {
                let sizes = self.sizes(&emitted, Scope::Object)?;
                let values =
                    [vec![sizes.code, sizes.pools], self.all_found(&emitted, sizes.functions)?].concat();
                self.keep(key, values.clone());
                values
            }
        };
        let mut own = values[2..].iter().copied();
        let functions = self.subjects.iter().map(|subject| subject.is_emitted.then(|| own.next()).flatten());
        Ok(ObjectSize { code: values[0], total: values[0] + values[1], functions: functions.collect() })
    }

    /// The assembly of at most one version of each function, with nothing outlined. It is empty for a function
    /// that is not emitted.
    pub fn listings(&self, versions: &[Version<'_>]) -> anyhow::Result<Vec<String>> {
        let text = self.assembly(versions)?;
        let functions = assembly::functions(&text);
        let listing = |&(index, _): &Version<'_>| {
            let lines = functions.get(&*name_in_assembly(self.subjects[index].name.as_str()));
            lines.map(|lines| assembly::listing(lines)).unwrap_or_default()
        };
        Ok(versions.iter().map(listing).collect())
    }

    fn measure_part(&self, versions: &[Version<'_>]) -> anyhow::Result<Vec<u64>> {
        let Some(mca) = &self.machine.mca else {
            return self.all_found(versions, self.sizes(versions, Scope::Function)?.functions);
        };
        let text = self.assembly(versions)?;
        let (triple, platform) = (self.build.triple.as_deref(), &self.subjects[0].platform);
        let cycles = cycles::measure(&text, mca, triple, platform, weights_of(self.context))?;
        let own =
            |&(index, _): &Version<'_>| cycles.get(&*name_in_assembly(self.subjects[index].name.as_str()));
        self.all_found(versions, versions.iter().map(|version| own(version).copied()).collect())
    }

    /// A function that cannot be found is an error. With a measure of 0, any version of it would be the best.
    fn all_found(&self, versions: &[Version<'_>], measures: Vec<Option<u64>>) -> anyhow::Result<Vec<u64>> {
        for (&(index, _), measure) in versions.iter().zip(&measures) {
            ensure!(measure.is_some(), "cannot find `@{}` in what llc wrote", self.subjects[index].name);
        }
        Ok(measures.into_iter().flatten().collect())
    }

    fn sizes(&self, versions: &[Version<'_>], scope: Scope) -> anyhow::Result<objects::Sizes> {
        let object = self.machine.compile(&self.module_with(versions), &self.build, scope, "obj")?;
        let names: Vec<_> = versions.iter().map(|&(index, _)| &self.subjects[index].symbol).collect();
        objects::sizes(&object, &self.globals, &names).context("cannot read the object file that llc wrote")
    }

    fn assembly(&self, versions: &[Version<'_>]) -> anyhow::Result<String> {
        let text = self.machine.compile(&self.module_with(versions), &self.build, Scope::Function, "asm")?;
        Ok(String::from_utf8_lossy(&text).into())
    }

    fn module_with(&self, versions: &[Version<'_>]) -> String {
        let mut given = vec![None; self.subjects.len()];
        versions.iter().for_each(|&(index, printed)| given[index] = Some(printed));
        let places = || self.subjects.iter().zip(&given);
        let functions = places().map(|(subject, given)| given.unwrap_or(&subject.stub).clone());
        let printed = self.program.print(functions.collect());
        let (mut module, mut rest) = (String::with_capacity(printed.len()), printed.as_str());
        for (subject, _) in places().filter(|(_, given)| given.is_none()) {
            if let Some(declaration) = &subject.declaration
                && let Some((before, after)) = rest.split_once(&subject.stub.to_string())
            {
                module.extend([before, declaration]);
                rest = after;
            }
        }
        with_symbols(&(module + rest))
    }

    /// Parts with about as much text in each, to be compiled side by side. They do not depend on the threads.
    fn split<'v>(&self, versions: &[Version<'v>]) -> Vec<Vec<Version<'v>>> {
        let length = |(_, printed): &Version<'_>| printed.text().len();
        let count =
            (versions.iter().map(length).sum::<usize>() / self.bytes_per_part).clamp(1, versions.len());
        let (mut parts, mut longest_first) = (vec![(0, Vec::new()); count], versions.to_vec());
        longest_first.sort_by_key(|version| std::cmp::Reverse(length(version)));
        for version in longest_first {
            if let Some((total, part)) = parts.iter_mut().min_by_key(|(total, _)| *total) {
                *total += length(&version);
                part.push(version);
            }
        }
        parts.into_iter().map(|(_, part)| part).collect()
    }
}

/// The model that says how often a loop runs.
fn weights_of(context: Context<'_>) -> &CostModel {
    if context.cost.weight(1) > 1 { context.cost } else { context.target }
}

impl<'a> Subject<'a> {
    fn new(mut function: Function, context: Context<'a>) -> Self {
        empty(&mut function);
        let mut stub = context.printer().of(&function).function();
        stub.changed = true;
        Self {
            name: function.name,
            symbol: Name::of_function(&function),
            platform: context.platform_of(&function),
            is_emitted: !function.prefix.split(' ').any(|word| word == "available_externally"),
            stub,
            declaration: declaration(function, context.printer()),
        }
    }
}

/// None for a function that others need to be defined: for the address of a block, or as the key of a comdat.
fn declaration(mut function: Function, printer: Printer<'_>) -> Option<String> {
    if function.layout.len() > 1 || tokens(&function.suffix).any(|word| word == "comdat") {
        return None;
    }
    let (linkage, rest) = function.prefix.split_once(' ').unwrap_or((&function.prefix, ""));
    match linkage {
        "private" | "internal" => {
            function.prefix = format!("dso_local {}", rest.trim_start_matches("dso_local"))
        }
        "weak" | "weak_odr" | "linkonce" | "linkonce_odr" | "available_externally" => {
            function.prefix = rest.into()
        }
        _ => {}
    }
    // The suffix ends with what only a definition can have.
    let is_of_body =
        |word: &&str| matches!(*word, "prefix" | "prologue" | "personality") || word.starts_with('!');
    let end = tokens(&function.suffix).find(is_of_body).map(|word| offset_in(&function.suffix, word));
    function.suffix.truncate(end.unwrap_or(function.suffix.len()));
    let printed = printer.of(&function).function();
    let (header, _) = printed.text().strip_prefix("define")?.rsplit_once(" {\n")?;
    Some(format!("declare{header}"))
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
