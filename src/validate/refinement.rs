//! The formula that says that `@tgt` does something which `@src` cannot, and how to tell a reader what.

use super::calls::{Event, is_use};
use super::cut::Loops;
use super::execute::{Run, execute};
use super::{Functions, Reading};
use crate::circuit::{Assignment, Wire};
use crate::decide::Counterexample;
use crate::decide::Query;
use crate::encode::{Comparison, Encoder, Licence, Modelled, Scalar, Scene, Value, unmodelled};
use crate::ir::{CastOp, ConstantKind, Function, Inst, IntOp, Kind, Op};

const NAMES: [&str; 2] = ["@src", "@tgt"];

/// Which runs a formula is about.
#[derive(Clone)]
pub struct Scope {
    pub reading: Reading,
    pub licence: Licence,
    pub loops: Loops,
    pub arguments_may_be_poison: bool,
    /// The positions of the arguments that may be `undef`.
    pub undef: Vec<usize>,
}

pub struct Refinement<'a> {
    pub encoder: Encoder<'a>,
    pub fails: Wire,
    /// Whether both sides finish within the bound on loops.
    pub finishes: Wire,
    /// Whether a side goes on beyond the bound, while the source has had no undefined behaviour.
    pub goes_on: Wire,
    pub source_is_undefined: Wire,
    /// The name and value of each argument, and for each of its scalars whether that is `undef`.
    arguments: Vec<(String, Value, Vec<Wire>)>,
    pub source: Run,
    pub target: Run,
    results: Vec<Comparison>,
    memory: Comparison,
    /// For each event of the target, whether the source lacks it, and how it compares with each that is like it.
    events: Vec<(Wire, Vec<Match>)>,
    /// For each event of the source, whether the target lacks it.
    omissions: Vec<Wire>,
}

struct Match {
    /// The index of the source's event, and whether that happens at the same time.
    index: usize,
    coincides: Wire,
    arguments: Comparison,
    memory: Comparison,
}

impl<'a> Refinement<'a> {
    pub fn new(functions: Functions<'a>, scope: &Scope) -> Modelled<Self> {
        let Functions { module, source, target } = functions;
        if scope.licence == Licence::Algebra && [source, target].iter().any(|side| side.layout.len() > 1) {
            return unmodelled("branches over the reals");
        }
        let mut encoder = Encoder::new(module, scope.licence);
        encoder.heeds_alive2 = true;
        encoder.has_one_lane = is_lanewise(source) && is_lanewise(target);
        if source.null_is_valid(0) {
            encoder.allow_null();
        }
        let mut arguments = Vec::new();
        for (index, parameter) in source.parameters.iter().enumerate() {
            let value = encoder.input(parameter.ty)?;
            let value = if scope.arguments_may_be_poison { encoder.or_poison(value) } else { value };
            let flags: Vec<_> = value
                .lanes
                .iter()
                .filter(|_| scope.undef.contains(&index))
                .map(|_| encoder.circuit.flag())
                .collect();
            let unnamed = source.parameters[..index].iter().filter(|earlier| earlier.name.is_none()).count();
            arguments.push((
                parameter.name.map_or(unnamed.to_string(), |name| name.to_string()),
                value,
                flags,
            ));
        }
        let uses = |function: &Function| function.code().any(|(_, id)| is_use(&function[id]));
        let run = |encoder: &mut Encoder, function| {
            let inputs = arguments
                .iter()
                .enumerate()
                .map(|(index, (_, value, flags))| with_undef(encoder, index, value, flags));
            let inputs = inputs.collect::<Modelled<Vec<_>>>()?;
            execute(encoder, function, &inputs, scope.loops, uses(source) != uses(target))
        };
        let after = run(&mut encoder, target)?;
        encoder.turn_to_source();
        let before = run(&mut encoder, source)?;
        if let Some(promise) = after.unknown_promises.difference(&before.unknown_promises).next() {
            return unmodelled(format_args!("{promise}, which only @tgt has"));
        }
        before.unknown_promises.iter().for_each(|promise| encoder.doubt(encoder.path, promise));
        // A frozen value differs from `undef` only in that two uses of it agree.
        let freezes = source.code().any(|(_, id)| source[id].int_op() == Some(IntOp::Freeze));
        let results = (0..1 + usize::from(freezes))
            .map(|_| compare_if(&mut encoder, before.returns, &before.result.lanes, &after.result.lanes));
        let results = results.collect();
        let memory = encoder.compare_memories([&before.memory, &after.memory], &[])?;
        let (never, events, omissions) = (encoder.circuit.truth(false), Vec::new(), Vec::new());
        let mut this = Self {
            encoder,
            fails: never,
            finishes: never,
            goes_on: never,
            source_is_undefined: never,
            arguments,
            source: before,
            target: after,
            results,
            memory,
            events,
            omissions,
        };
        this.compare_events()?;
        this.conclude(scope.reading);
        Ok(this)
    }

    fn compare_events(&mut self) -> Modelled<()> {
        let encoder = &mut self.encoder;
        let mut partners = vec![Vec::new(); self.source.events.len()];
        for after in &self.target.events {
            let (mut matches, mut reasons) = (Vec::new(), Vec::new());
            for (index, before) in
                self.source.events.iter().enumerate().filter(|(_, it)| it.signature == after.signature)
            {
                let is_same_turn = encoder.circuit.same(before.number, after.number);
                let coincides = encoder.circuit.all([is_same_turn, before.path, after.path]);
                if encoder.circuit.decided(coincides) == Some(false) {
                    continue;
                }
                let lanes = |event: &Event| {
                    Vec::from_iter(event.arguments.iter().flat_map(|it| it.lanes.iter().copied()))
                };
                let arguments = compare_if(encoder, coincides, &lanes(before), &lanes(after));
                let memory = encoder.compare_memories([&before.memory, &after.memory], &before.escaped)?;
                reasons.push(encoder.circuit.all([coincides, arguments.holds, memory.holds]));
                partners[index].push(coincides);
                matches.push(Match { index, coincides, arguments, memory });
            }
            let is_explained = encoder.circuit.any(reasons);
            self.events.push((encoder.circuit.but_not(after.path, is_explained), matches));
        }
        for (event, partners) in self.source.events.iter().zip(partners) {
            let is_made = encoder.circuit.any(partners);
            self.omissions.push(encoder.circuit.but_not(event.path, is_made));
        }
        Ok(())
    }

    fn conclude(&mut self, reading: Reading) {
        let (axioms, is_placed) = (self.encoder.axioms(), self.encoder.source_layout_is_possible());
        let (circuit, source, target) = (&mut self.encoder.circuit, &self.source, &self.target);
        let ends_alike =
            circuit.all(self.results.iter().map(|result| result.holds).chain([self.memory.holds]));
        let both_return = circuit.all([source.returns, target.returns]);
        let (ends_wrongly, omits) =
            (circuit.but_not(both_return, ends_alike), circuit.any(self.omissions.iter().copied()));
        let omits = circuit.but_not(omits, target.is_cut_off);
        let faults = |run: &Run| Vec::from_iter(run.faults.iter().map(|(is_broken, _)| *is_broken));
        let strays = self.events.iter().map(|(is_stray, _)| *is_stray);
        let is_wrong = circuit.any(faults(target).into_iter().chain(strays).chain([omits, ends_wrongly]));
        let assumed = target.broken_preconditions.iter().filter(|_| reading == Reading::Lenient);
        let is_undefined = circuit.any(faults(source).into_iter().chain(assumed.copied()));
        self.source_is_undefined = is_undefined;
        let is_excused = circuit.any([is_undefined, source.is_cut_off]);
        let fails = circuit.but_not(is_wrong, is_excused);
        let fails = circuit.implies(is_placed, fails);
        self.fails = circuit.all([axioms, fails]);
        let is_cut_off = circuit.any([source.is_cut_off, target.is_cut_off]);
        self.finishes = circuit.not(is_cut_off);
        let goes_on = circuit.but_not(is_cut_off, is_undefined);
        self.goes_on = circuit.all([axioms, goes_on]);
    }

    pub fn target_has_preconditions(&self) -> bool {
        self.target
            .broken_preconditions
            .iter()
            .any(|&is_broken| self.encoder.circuit.decided(is_broken) != Some(false))
    }

    /// The positions of the arguments of which the target makes more than one use that matters.
    pub fn repeated_arguments(&self) -> Vec<usize> {
        let circuit = &self.encoder.circuit;
        let cone = circuit.cone(&[self.fails]);
        let draws = |number| {
            circuit
                .inputs
                .iter()
                .filter(|it| it.undef == Some(number) && cone.binary_search(&it.wire).is_ok())
                .count()
        };
        let is_repeated = |&index: &usize| {
            (0..self.arguments[index].2.len()).any(|lane| draws(undef_number(index, lane)) > 1)
        };
        (0..self.arguments.len()).filter(is_repeated).collect()
    }

    pub fn query(&mut self) -> Query<'_> {
        let calls = self.events.iter().flat_map(|(_, matches)| matches.first()).map(|found| &found.arguments);
        let shown =
            self.results.iter().chain(calls).map(|comparison| &comparison.target).chain(&self.target.stored);
        let aims = shown
            .filter(|lanes| !lanes.is_empty())
            .map(|lanes| lanes.iter().map(|lane| lane.bits).collect())
            .collect();
        Query { circuit: &mut self.encoder.circuit, fails: self.fails, doubts: &self.encoder.doubts, aims }
    }

    pub fn counterexample(&self, assignment: &Assignment) -> Counterexample {
        let scene = Scene::new(&self.encoder, assignment);
        let mut lines = Vec::new();
        for (name, value, flags) in &self.arguments {
            let is_undef = |index: usize| flags.get(index).is_some_and(|&flag| scene.holds(flag));
            let scalar = |index, ty| {
                if is_undef(index) { "undef".into() } else { scene.scalar(value.lanes[index], ty) }
            };
            lines.push(format!("%{name} = {} {}", value.ty, scene.value_with(value, scalar)));
        }
        lines.extend(scene.memory());
        for event in self.source.events.iter().filter(|event| scene.holds(event.path)) {
            if scene.holds(event.never_returns) {
                lines.push(format!("{} does not return", event.name));
            } else if !event.result.ty.is_void() {
                lines.push(format!(
                    "{} returns {} {}",
                    event.name,
                    event.result.ty,
                    scene.value(&event.result)
                ));
            }
        }
        lines.extend(self.difference(&scene));
        Counterexample { lines }
    }

    fn difference(&self, scene: &Scene) -> Vec<String> {
        let typed = |like: &Value, lanes: &[Scalar]| {
            format!("{} {}", like.ty, scene.value(&Value { ty: like.ty, lanes: lanes.to_vec() }))
        };
        let call = |event: &Event, mut lanes: &[Scalar]| {
            let each = event
                .arguments
                .iter()
                .map(|it| typed(it, lanes.split_off(..it.lanes.len()).unwrap_or_default()));
            format!("{}({})", event.name, each.collect::<Vec<_>>().join(", "))
        };
        if let Some((_, fault)) = self.target.faults.iter().find(|(is_broken, _)| scene.holds(*is_broken)) {
            return vec![format!("@tgt has undefined behaviour, and @src has none: {fault}")];
        }
        if let Some((after, (_, matches))) =
            self.target.events.iter().zip(&self.events).find(|(_, (it, _))| scene.holds(*it))
        {
            return match matches.iter().find(|found| scene.holds(found.coincides)) {
                None => vec![format!("@tgt calls {} where @src does not", after.name)],
                Some(found) if scene.holds(found.arguments.holds) => [
                    vec![format!("memory differs when {} is called:", after.name)],
                    found.memory.wrong_bytes(scene, NAMES),
                ]
                .concat(),
                Some(Match { index, arguments, .. }) => vec![
                    format!("@src calls {}", call(&self.source.events[*index], &arguments.source)),
                    format!("@tgt calls {}", call(after, &arguments.target)),
                ],
            };
        }
        if let Some((omitted, _)) =
            self.source.events.iter().zip(&self.omissions).find(|(_, it)| scene.holds(**it))
        {
            return vec![format!("@src calls {} where @tgt does not", omitted.name)];
        }
        if self.results.iter().all(|result| scene.holds(result.holds)) {
            return self.memory.wrong_bytes(scene, NAMES);
        }
        let shown = |side: fn(&Comparison) -> &[Scalar]| {
            let mut uses: Vec<_> =
                self.results.iter().map(|it| typed(&self.source.result, side(it))).collect();
            uses.dedup();
            uses.join(" to one use, and to another ")
        };
        let (before, after) = (shown(|it| &it.source), shown(|it| &it.target));
        let first = match scene.is_chosen(&self.results[0].source) {
            true => format!("@src can give {before}, but never what @tgt gives"),
            false => format!("@src gives {before}"),
        };
        vec![first, format!("@tgt gives {after}")]
    }
}

/// A comparison that casts doubt on a counterexample only where it is made.
fn compare_if(encoder: &mut Encoder, is_made: Wire, source: &[Scalar], target: &[Scalar]) -> Comparison {
    let outer = std::mem::replace(&mut encoder.path, is_made);
    let comparison = encoder.compare(source, target);
    encoder.path = outer;
    comparison
}

fn undef_number(argument: usize, lane: usize) -> u32 {
    ((argument + 1) << 8 | lane) as u32
}

/// The argument with `undef` in each lane whose flag is set.
fn with_undef(encoder: &mut Encoder, argument: usize, value: &Value, flags: &[Wire]) -> Modelled<Value> {
    let mut value = value.clone();
    for (index, (&flag, ty)) in flags.iter().zip(encoder.scalar_types(value.ty)?).enumerate() {
        let undef = encoder.undef(encoder.shape(ty), undef_number(argument, index));
        value.lanes[index] = encoder.either(flag, undef, value.lanes[index]);
    }
    Ok(value)
}

/// Whether the function does the same in each lane of its vectors.
fn is_lanewise(function: &Function) -> bool {
    let keeps_lanes = |inst: &Inst| {
        let mut types = inst.operands.iter().map(|&operand| function.type_of(operand));
        match inst.as_pure().map(|pure| pure.op) {
            Some(Op::ExtractElement | Op::InsertElement | Op::ShuffleVector | Op::Reduce(_)) => false,
            Some(Op::Cast(CastOp::BitCast)) => types.all(|ty| ty.lanes() == inst.ty.lanes()),
            Some(_) => true,
            None => {
                matches!(inst.kind, Kind::Phi | Kind::Br | Kind::Switch | Kind::Ret | Kind::Unreachable)
                    || is_use(inst)
            }
        }
    };
    let is_uniform = |constant: crate::ir::Constant| {
        !matches!(constant.kind(), ConstantKind::Aggregate(_) | ConstantKind::Expression { .. })
    };
    let has_splats_only =
        |inst: &Inst| inst.operands.iter().filter_map(|operand| operand.as_constant()).all(is_uniform);
    function.code().all(|(_, id)| keeps_lanes(&function[id]) && has_splats_only(&function[id]))
}
