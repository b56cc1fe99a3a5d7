//! z3 confirms the invariants and the answers that the solver finds in compiled C.
//!
//! A function becomes one formula over whole numbers, from its instructions and not from the solver's terms. Each loop
//! is cut at its header, where the PHIs may be anything that the invariants allow. So z3 checks the same induction.
//! `EQSAT_SAMPLE=file.ll` has it check another module.

use std::fmt::Write as _;

use super::induction::Status;
use super::linear::Sign;
use super::terms::Shape;
use super::{Check, Knowledge, Purpose};
use crate::analysis::Facts;
use crate::host::Tool;
use crate::ir::{
    Bits, BlockId, CastOp, Cfg, Dominators, Flags, Function, InstId, IntOp, Kind, Module, Op, Predicate,
    Value,
};
use crate::source::Source;
use crate::text::Program;

const SAMPLES: [&str; 3] = ["tests/workbench/loops.c", "tests/workbench/kernels.c", "examples/packets.c"];

/// A sum that is not negative on entry to a block, unless one of its values is poison.
#[derive(Clone)]
struct Claim {
    block: BlockId,
    values: Vec<(Value, Sign, i64)>,
    constant: i128,
    /// Whether none of them is.
    is_defined: bool,
    /// The sum is a multiple of this too.
    divisor: u128,
}

#[derive(Default)]
struct Findings {
    claims: Vec<Claim>,
    /// Tests with the value that they have before an instruction.
    answers: Vec<(Value, InstId, bool)>,
    /// How many of the claims relate two values, and how many of the answers are about checks.
    relations: usize,
    checks: usize,
}

fn findings(function: &Function, module: &Module, cfg: &Cfg, dominators: &Dominators) -> Findings {
    let (mut knowledge, mut found) = (Knowledge::new(function, cfg, dominators, true), Findings::default());
    let mut solver = knowledge.solver(function, module);
    for &block in &dominators.preorder {
        for &inst in &function[block].insts {
            if function[inst].is_phi()
                && solver.places.is_header(block)
                && function[inst].ty.lanes().is_none()
            {
                let facts = solver.facts_of(inst.into());
                let is_defined = facts.is_not_poison();
                let mut add = |sign, factor, constant, divisor| {
                    let values = vec![(inst.into(), sign, factor)];
                    found.claims.push(Claim { block, values, constant, is_defined, divisor });
                };
                if facts.width().is_some_and(|width| width <= 64) {
                    let ((least, greatest), (low, high)) = (facts.unsigned_range(), facts.signed_range());
                    add(
                        Sign::Unsigned,
                        1,
                        -(least as i128),
                        1 << (facts.zeros() | facts.ones()).trailing_ones(),
                    );
                    add(Sign::Unsigned, -1, greatest as i128, 1);
                    add(Sign::Signed, 1, -low, 1);
                    add(Sign::Signed, -1, high, 1);
                }
            } else if matches!(function[inst].int_op(), Some(IntOp::ICmp(_)))
                && function[inst].ty.lanes().is_none()
            {
                let answer = solver.decide(inst.into(), inst, Purpose::Instruction);
                found.answers.extend(answer.map(|truth| (inst.into(), inst, truth)));
            }
        }
        if let Some(check) = Check::at_end_of(block, function).filter(|&check| solver.always_passes(check)) {
            found.answers.push((function[check.branch].operands[0], check.branch, check.passes_if));
            found.checks += 1;
        }
    }
    for invariant in
        knowledge.invariants.all.values().filter(|invariant| invariant.status == Status::Confirmed)
    {
        let values = invariant.claim.atoms().iter().map(|&(atom, factor)| {
            let term = &knowledge.terms[atom.term];
            let value = if let Shape::Leaf(value) = term.shape { value } else { term.name?.into() };
            Some((value, atom.sign, factor))
        });
        if let Some(values) = values.collect::<Option<Vec<_>>>() {
            found.relations += usize::from(values.len() > 1);
            found.claims.push(Claim {
                block: invariant.block,
                values,
                constant: invariant.claim.constant,
                is_defined: false,
                divisor: 1,
            });
        }
    }
    found
}

fn number(value: i128) -> String {
    if value < 0 { format!("(- {})", value.unsigned_abs()) } else { value.to_string() }
}

/// Each value of up to 64 bits is its unsigned number `v`, and `p` says whether it is poison. `r` is a reached block.
struct Script<'a> {
    function: &'a Function,
    module: &'a Module,
    declarations: String,
    assertions: String,
    declared: Vec<Value>,
}

impl Script<'_> {
    fn width(&self, value: Value) -> Option<u32> {
        let ty = Some(self.function.type_of(value)).filter(|ty| ty.lanes().is_none())?;
        ty.address_space().map(|_| 64).or(ty.int_width()).filter(|&width| width <= 64)
    }

    fn index(&mut self, value: Value) -> usize {
        self.declared.iter().position(|&known| known == value).unwrap_or_else(|| {
            let (index, limit) = (self.declared.len(), 1u128 << self.width(value).unwrap_or(64));
            self.declared.push(value);
            _ = writeln!(self.declarations, "(declare-const v{index} Int) (declare-const p{index} Bool)");
            self.assert(format!("(and (<= 0 v{index}) (< v{index} {limit}))"));
            if let Some(constant) = value.as_constant().filter(|constant| !constant.is_poison()) {
                let is_null = *constant.kind() == crate::ir::ConstantKind::Zero;
                self.assert(format!("(not p{index})"));
                if let Some(bits) = constant.as_int().map(Bits::unsigned).or(is_null.then_some(0)) {
                    self.assert(format!("(= v{index} {})", bits % limit));
                }
            }
            index
        })
    }

    fn assert(&mut self, formula: String) {
        _ = writeln!(self.assertions, "(assert {formula})");
    }

    fn poison(&mut self, value: Value) -> String {
        format!("p{}", self.index(value))
    }

    fn read(&mut self, value: Value, sign: Sign) -> String {
        let (own, half) = (format!("v{}", self.index(value)), 1u128 << (self.width(value).unwrap_or(64) - 1));
        match (sign, value.as_int().and_then(|bits| sign.read(bits))) {
            (_, Some(constant)) => number(constant),
            (Sign::Unsigned, _) => own,
            (Sign::Signed, _) => format!("(ite (< {own} {half}) {own} (- {own} {}))", 2 * half),
        }
    }

    fn fits(exact: &str, sign: Sign, width: u32) -> String {
        let [low, high] = sign.limits(width).unwrap().map(number);
        format!("(<= {low} {exact} {high})")
    }

    /// The result of a linear operation before it wraps.
    fn exact(&mut self, op: IntOp, operands: &[Value], sign: Sign) -> Option<String> {
        let left = self.read(operands[0], sign);
        Some(match op {
            IntOp::Add => format!("(+ {left} {})", self.read(operands[1], sign)),
            IntOp::Sub => format!("(- {left} {})", self.read(operands[1], sign)),
            IntOp::Mul => format!("(* {left} {})", self.read(operands[1], sign)),
            IntOp::Shl => format!("(* {left} {})", 1u128 << operands[1].as_int()?.unsigned().min(64)),
            IntOp::Trunc => left,
            _ => return None,
        })
    }

    /// The number that `inst` gives, up to a multiple of 2^width, and when that is poison. None leaves both open.
    fn meaning(&mut self, id: InstId) -> Option<(String, String)> {
        let (inst, width) = (&self.function[id], self.width(id.into())?);
        let mut pure = inst.as_pure()?;
        if let Op::ExtractValue(path) = pure.op {
            pure = self.function.definition(pure.operands[0])?.as_pure()?;
            let Op::WithOverflow(kind) = pure.op else { return None };
            pure.op = Op::Int(if path[0] == 0 { kind.operation().0 } else { IntOp::Overflows(kind) });
        }
        let (operands, flags) = (pure.operands, pure.flags.with_implied());
        let operand_width =
            operands.iter().map(|&operand| self.width(operand)).collect::<Option<Vec<_>>>()?[0];
        let mut faults: Vec<String> = operands.iter().map(|&operand| self.poison(operand)).collect();
        let [unsigned, signed] =
            Sign::BOTH.map(|sign| Vec::from_iter(operands.iter().map(|&operand| self.read(operand, sign))));
        let (own, constant) = (self.read(id.into(), Sign::Unsigned), operands.last()?.as_int());
        let bit = |test: String| format!("(ite {test} 1 0)");
        let value = match pure.op {
            Op::Int(op) if let Some(exact) = self.exact(op, operands, Sign::Unsigned) => {
                for sign in Sign::BOTH.into_iter().filter(|sign| flags.contains(sign.no_wrap())) {
                    faults
                        .push(format!("(not {})", Self::fits(&self.exact(op, operands, sign)?, sign, width)));
                }
                exact
            }
            Op::Int(IntOp::Overflows(kind)) => {
                let sign = if kind.operation().1 == Flags::NSW { Sign::Signed } else { Sign::Unsigned };
                bit(format!(
                    "(not {})",
                    Self::fits(&self.exact(kind.operation().0, operands, sign)?, sign, operand_width)
                ))
            }
            Op::Int(IntOp::ICmp(predicate)) => {
                let relation =
                    ["=", "distinct", "<", "<=", ">", ">=", "<", "<=", ">", ">="][predicate as usize];
                if flags.contains(Flags::SAMESIGN) {
                    faults.push(format!("(distinct (< {} 0) (< {} 0))", signed[0], signed[1]));
                }
                bit(format!(
                    "({relation} {})",
                    if Predicate::is_signed(predicate) { &signed } else { &unsigned }.join(" ")
                ))
            }
            Op::Int(IntOp::Select) => {
                faults = vec![
                    faults[0].clone(),
                    format!("(ite (= {} 1) {} {})", unsigned[0], faults[1], faults[2]),
                ];
                format!("(ite (= {} 1) {} {})", unsigned[0], unsigned[1], unsigned[2])
            }
            Op::Int(IntOp::ZExt) | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => {
                faults.extend(flags.contains(Flags::NNEG).then(|| format!("(< {} 0)", signed[0])));
                unsigned[0].clone()
            }
            Op::Int(IntOp::SExt) => signed[0].clone(),
            Op::Int(IntOp::LShr) => {
                format!("(div {} {})", unsigned[0], 1u128 << constant?.unsigned().min(64))
            }
            Op::Int(IntOp::AShr) => format!("(div {} {})", signed[0], 1u128 << constant?.unsigned().min(64)),
            Op::Int(IntOp::UDiv) => format!("(div {} {})", unsigned[0], unsigned[1]),
            Op::Int(IntOp::URem) => format!("(mod {} {})", unsigned[0], unsigned[1]),
            Op::Int(IntOp::SDiv) => {
                format!("(ite (< {0} 0) (- (div (- {0}) {1})) (div {0} {1}))", signed[0], signed[1])
            }
            Op::Int(IntOp::SRem) => {
                format!("(ite (< {0} 0) (- (mod (- {0}) {1})) (mod {0} {1}))", signed[0], signed[1])
            }
            Op::Int(IntOp::USubSat) => format!("(ite (< {0} {1}) 0 (- {0} {1}))", unsigned[0], unsigned[1]),
            Op::Int(op @ (IntOp::UMin | IntOp::UMax | IntOp::SMin | IntOp::SMax)) => {
                let sides = if matches!(op, IntOp::SMin | IntOp::SMax) { &signed } else { &unsigned };
                let wins = if matches!(op, IntOp::UMin | IntOp::SMin) { "<" } else { ">" };
                format!("(ite ({wins} {0} {1}) {0} {1})", sides[0], sides[1])
            }
            Op::Int(IntOp::Xor) if width == 1 => bit(format!("(distinct {})", unsigned.join(" "))),
            Op::Int(IntOp::Xor) if constant.is_some_and(Bits::is_all_ones) => {
                format!("(- (- {}) 1)", unsigned[0])
            }
            Op::Int(IntOp::Or) if width == 1 => bit(format!("(< 0 (+ {}))", unsigned.join(" "))),
            Op::Int(IntOp::Or) if flags.contains(Flags::DISJOINT) => {
                let sum = format!("(+ {})", unsigned.join(" "));
                faults.push(format!("(not {})", Self::fits(&sum, Sign::Unsigned, width)));
                sum
            }
            // No bit is set above the highest of both operands.
            Op::Int(IntOp::Or | IntOp::Xor) => {
                for limit in (1..width).map(|bits| 1u128 << bits) {
                    self.assert(format!(
                        "(=> (and (< {} {limit}) (< {} {limit})) (< {own} {limit}))",
                        unsigned[0], unsigned[1]
                    ));
                }
                own
            }
            Op::Int(IntOp::And) if width == 1 => bit(format!("(= 2 (+ {}))", unsigned.join(" "))),
            // A mask with one run of ones keeps the bits from one place up to another.
            Op::Int(IntOp::And)
                if let Some(mask) = constant.map(Bits::unsigned).filter(|&mask| mask != 0) =>
            {
                let low = 1 << mask.trailing_zeros();
                let exact = format!("(- (mod {0} {1}) (mod {0} {low}))", unsigned[0], mask + low);
                if (mask + low).is_power_of_two() { exact } else { own }
            }
            Op::Gep(source) => {
                let offset =
                    self.module.gep_offset(source, operands[1..].iter().map(|index| index.as_int()))?;
                let steps =
                    offset.scaled.iter().map(|&(index, scale)| format!(" (* {} {scale})", signed[index + 1]));
                let bytes = format!("(+ 0 {}{})", number(offset.constant.into()), steps.collect::<String>());
                let address = format!("(+ {} {bytes})", unsigned[0]);
                if flags.contains(Flags::NUSW) {
                    faults.push(format!("(not {})", Self::fits(&address, Sign::Unsigned, width)));
                    faults.extend(flags.contains(Flags::NUW).then(|| format!("(< {bytes} 0)")));
                }
                address
            }
            Op::Int(IntOp::Freeze) => return None,
            _ => own,
        };
        Some((value, format!("(or false {})", faults.join(" "))))
    }

    fn define(&mut self, value: Value) {
        let (index, Some(width)) = (self.index(value), self.width(value)) else { return };
        if let Some((exact, poison)) = value.as_inst().and_then(|inst| self.meaning(inst)) {
            let limit = 1u128 << width;
            self.assert(format!(
                "(= v{index} (let ((e {exact})) (ite (and (<= 0 e) (< e {limit})) e (mod e {limit}))))"
            ));
            return self.assert(format!("(= p{index} {poison})"));
        }
        let declared = Facts::declared(value, self.function, self.module);
        let (unsigned, (low, high)) = (declared.unsigned_range(), declared.signed_range());
        let signed = self.read(value, Sign::Signed);
        self.assert(format!("(<= {} v{index} {})", unsigned.0, unsigned.1));
        self.assert(format!("(<= {} {signed} {})", number(low), number(high)));
        if declared.is_not_poison() {
            self.assert(format!("(not p{index})"));
        }
    }

    /// That a run without undefined behaviour takes this edge.
    fn edge(&mut self, from: BlockId, to: BlockId) -> String {
        let branch = &self.function[self.function.terminator(from)];
        let (Kind::Br | Kind::Switch, Some(&operand)) = (&branch.kind, branch.operands.first()) else {
            return format!("r{}", from.as_u32());
        };
        let (value, poison) = (self.read(operand, Sign::Unsigned), self.poison(operand));
        let mut target = branch.blocks[usize::from(branch.kind == Kind::Br)].as_u32().to_string();
        let cases = branch.incoming().skip(1).map(|(case, block)| (case.as_int().unwrap().unsigned(), block));
        for (case, block) in cases.chain((branch.kind == Kind::Br).then_some((1, branch.blocks[0]))) {
            target = format!("(ite (= {value} {case}) {} {target})", block.as_u32());
        }
        format!("(and r{} (not {poison}) (= {target} {}))", from.as_u32(), to.as_u32())
    }

    /// `claim` for the PHIs themselves, or for what they get from a block.
    fn claim(&mut self, claim: &Claim, from: Option<BlockId>) -> String {
        let (mut sum, mut poison) = (number(claim.constant), String::new());
        for &(mut value, sign, factor) in &claim.values {
            if let Some(phi) = self.function.phis(claim.block).find(|&phi| value == phi.into()) {
                value = self.function[phi]
                    .incoming()
                    .find(|edge| Some(edge.1) == from)
                    .map_or(value, |edge| edge.0);
            }
            _ = write!(sum, " (* {} {})", number(factor.into()), self.read(value, sign));
            _ = write!(poison, " {}", self.poison(value));
        }
        let (poison, holds) = (
            format!("(or false{poison})"),
            format!("(let ((e (+ {sum}))) (and (<= 0 e) (= 0 (mod e {}))))", claim.divisor),
        );
        if claim.is_defined {
            format!("(and (not {poison}) {holds})")
        } else {
            format!("(or {poison} {holds})")
        }
    }
}

/// Describes each claim and answer that z3 does not confirm.
fn unconfirmed(function: &Function, module: &Module, cfg: &Cfg, found: &Findings, z3: &Tool) -> Vec<String> {
    let mut script = Script {
        function,
        module,
        declarations: String::new(),
        assertions: String::new(),
        declared: Vec::new(),
    };
    (0..function.parameters.len() as u32).for_each(|index| script.define(Value::Argument(index)));
    let mut goals = Vec::new();
    for &block in &cfg.order {
        let sources =
            Vec::from_iter(cfg.predecessors(block).iter().copied().filter(|&from| cfg.is_reachable(from)));
        let is_forward = |&&from: &&BlockId| cfg.rank(from) < cfg.rank(block);
        let is_header = !sources.iter().all(|from| is_forward(&from));
        let ways = Vec::from_iter(sources.iter().filter(is_forward).map(|&from| script.edge(from, block)));
        // The invariants restrict only the runs that get here, so none can hide that it fails on the way in.
        let mut allowed = String::from("true");
        for claim in found.claims.iter().filter(|claim| claim.block == block) {
            if is_header {
                _ = write!(allowed, " {}", script.claim(claim, None));
            }
            for &from in &sources {
                let goal =
                    format!("(and {} (not {}))", script.edge(from, block), script.claim(claim, Some(from)));
                goals.push((format!("{:?} + {} from {from} to {block}", claim.values, claim.constant), goal));
            }
        }
        _ = writeln!(script.declarations, "(declare-const r{} Bool)", block.as_u32());
        script.assert(format!(
            "(= r{} (and {allowed} (or {} {})))",
            block.as_u32(),
            sources.is_empty(),
            ways.join(" ")
        ));
        for &inst in &function[block].insts {
            script.define(inst.into());
            if function[inst].is_phi() && !is_header && script.width(inst.into()).is_some() {
                for (value, from) in function[inst].incoming().filter(|&(_, from)| cfg.is_reachable(from)) {
                    let (edge, own, other) =
                        (script.edge(from, block), script.index(inst.into()), script.index(value));
                    script.assert(format!("(=> {edge} (and (= v{own} v{other}) (= p{own} p{other})))"));
                }
            }
            for &(test, _, truth) in found.answers.iter().filter(|answer| answer.1 == inst) {
                let index = script.index(test);
                let goal =
                    format!("(and r{} (not p{index}) (= v{index} {}))", block.as_u32(), u8::from(!truth));
                goals.push((format!("{test:?} is {truth} in {block}"), goal));
            }
        }
    }
    let mut text = script.declarations + &script.assertions;
    goals.iter().for_each(|(_, goal)| _ = writeln!(text, "(push) (assert {goal}) (check-sat) (pop)"));
    let output = String::from_utf8(z3.run(&["-in", "rlimit=20000000"], text).unwrap()).unwrap();
    assert_eq!(output.lines().count(), goals.len(), "{output}");
    let failed = goals.iter().zip(output.lines()).filter(|&(_, verdict)| verdict != "unsat");
    failed.map(|((name, _), verdict)| format!("@{}: {name}: {verdict}", function.name)).collect()
}

fn compiled_samples() -> Vec<String> {
    if let Ok(path) = std::env::var("EQSAT_SAMPLE") {
        return vec![std::fs::read_to_string(path).unwrap()];
    }
    let (_, clang) = Tool::of_release("clang", Some(22)).expect("clang is missing; scripts/test installs it");
    let compile = |path| {
        let flags = "-O1 -S -emit-llvm -o - --target=x86_64-linux-gnu -ffreestanding -fsanitize-trap=all \
                     -fsanitize=signed-integer-overflow,array-bounds";
        let arguments: Vec<&str> = flags.split_whitespace().chain([path]).collect();
        String::from_utf8(clang.run(&arguments, "").unwrap()).unwrap()
    };
    SAMPLES.map(compile).into()
}

#[test]
fn z3_confirms_the_invariants_of_real_functions() {
    let (_, z3) = Tool::of_release("z3", None).expect("z3 is missing; scripts/test installs it");
    let (mut relations, mut checks, mut faults, mut is_error_found) = (0, 0, Vec::new(), false);
    for text in compiled_samples() {
        let source = Source::new("sample", text);
        let program = Program::read(&source).unwrap();
        for function in (0..program.function_count()).map(|index| program.function(index).unwrap()) {
            let (cfg, module) = (Cfg::new(&function), program.module());
            let dominators = Dominators::new(&cfg);
            let is_reducible = cfg.order.iter().all(|&from| {
                let is_natural =
                    |&to: &BlockId| cfg.rank(from) < cfg.rank(to) || dominators.dominates(to, from);
                function.successors(from).iter().all(is_natural)
            });
            let mut found = findings(&function, module, &cfg, &dominators);
            if !is_reducible || found.relations + found.answers.len() == 0 {
                continue;
            }
            faults.extend(unconfirmed(&function, module, &cfg, &found, &z3));
            (relations, checks) = (relations + found.relations, checks + found.checks);
            // A relation that is off by one has to be noticed.
            if !is_error_found && found.relations > 0 {
                found
                    .claims
                    .iter_mut()
                    .filter(|claim| claim.values.len() > 1)
                    .for_each(|claim| claim.constant -= 1);
                is_error_found = !unconfirmed(&function, module, &cfg, &found, &z3).is_empty();
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(relations >= 5 && checks >= 8 && is_error_found, "{relations} relations and {checks} checks");
}
