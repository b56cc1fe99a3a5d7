//! Reads what `find` looks for: a term of the rule language, the rules of a file, or the function `@src` of one.

use anyhow::{Context as _, anyhow, bail, ensure};
use rustc_hash::FxHashSet;

use crate::ir::{Bits, Function, InstId, IntOp, Kind, Op, Type, TypeKind, Value};
use crate::report::bare_name;
use crate::rules::{Rule, RuleFile, read_pattern};
use crate::source::Source;
use crate::text::{Printer, Program};

/// The instructions that an `@src` may have, and the terms that its assumptions may come to.
const MAX_INSTRUCTIONS: usize = 64;
const MAX_TERMS: usize = 1000;

/// What [`find`](crate::find) looks for.
pub struct Pattern {
    /// In the rule language.
    pub text: String,
    /// Their replacements mean nothing.
    pub(super) rules: Vec<Rule>,
    /// Whether the user has named the rules.
    pub(super) has_names: bool,
}

impl Pattern {
    /// A term, and perhaps `if` and a guard.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        Ok(Self { text: text.into(), rules: vec![read_pattern(text)?], has_names: false })
    }

    /// The left sides and guards of a rule file, or else the `@src` of a module.
    pub fn of_file(source: &Source) -> anyhow::Result<Self> {
        if !source.name().ends_with(".rules")
            && !source.text().lines().any(|line| line.trim_start().starts_with("rule "))
        {
            return Self::of_source_function(source);
        }
        let rules = RuleFile::read(source.clone())?.rules;
        ensure!(!rules.is_empty(), "{} has no rule", source.name());
        Ok(Self {
            text: source.text().into(),
            rules: rules.into_iter().map(|(rule, _)| rule).collect(),
            has_names: true,
        })
    }

    /// What `@src` returns, at its own types. What it assumes, and the attributes of its arguments, are the guard.
    fn of_source_function(source: &Source) -> anyhow::Result<Self> {
        let program = Program::read(source)?;
        let functions: Vec<_> =
            (0..program.function_count()).map(|index| program.function(index)).collect::<Result<_, _>>()?;
        let function = functions.iter().find(|function| bare_name(function) == "src");
        let function = function.with_context(|| format!("{} defines no function @src", source.name()))?;
        let printer = Printer { module: program.module(), llvm_version: u32::MAX };
        let mut speller = Speller { function, printer, matched: FxHashSet::default(), terms: 0 };
        let pattern = speller.pattern().and_then(|text| Self::parse(&text));
        pattern.with_context(|| format!("@src of {} cannot be a pattern", source.name()))
    }
}

/// Writes a function in the rule language.
struct Speller<'a> {
    function: &'a Function,
    printer: Printer<'a>,
    /// The values that the pattern has named so far.
    matched: FxHashSet<Value>,
    terms: usize,
}

/// A pattern has `(add x y)` where a guard has `add(x, y)`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Pattern,
    Guard,
}

impl Speller<'_> {
    fn pattern(&mut self) -> anyhow::Result<String> {
        let function = self.function;
        ensure!(function.layout.len() == 1, "it has branches");
        ensure!(
            function.code().count() <= MAX_INSTRUCTIONS,
            "it has more than {MAX_INSTRUCTIONS} instructions"
        );
        let last = &function[function.terminator(function.entry())];
        let result =
            last.operands.first().filter(|result| last.kind == Kind::Ret && result.as_inst().is_some());
        let term =
            self.term(*result.context("it returns no result of an instruction")?, Position::Pattern)?;
        let mut guards = Vec::new();
        for (index, parameter) in function.parameters.iter().enumerate() {
            let argument = Value::Argument(index as u32);
            if self.matched.contains(&argument) {
                let name = self.name(argument);
                let range = parameter.attributes.get("range").zip(parameter.ty.modelled_width());
                let bounds = range.and_then(|(range, width)| Bits::parse_range(range, width));
                guards.extend(
                    bounds
                        .map(|[low, end]| format!("{name} - ({}) < {}", low.signed(), (end - low).signed())),
                );
                guards.extend(parameter.attributes.has("noundef").then(|| format!("noundef({name})")));
            }
        }
        for (_, inst) in function.code().filter(|&(_, inst)| function[inst].intrinsic() == Some("assume")) {
            let condition = *function[inst].arguments().first().context("it assumes nothing")?;
            guards.push(self.term(condition, Position::Guard)?);
        }
        Ok(if guards.is_empty() { term } else { format!("{term} if {}", guards.join(" and ")) })
    }

    /// As in a pair, an argument such as `%C` or `%C1` stands for a constant.
    fn name(&self, value: Value) -> String {
        match value {
            Value::Argument(index) => {
                let parameter = &self.function.parameters[index as usize];
                let named = parameter.name.zip(parameter.ty.lane_width());
                let is_constant =
                    named.is_some_and(|(name, width)| crate::pairs::is_constant_name(name.as_str(), width));
                format!("{}{index}", if is_constant { "C" } else { "x" })
            }
            _ => value.as_inst().map(|inst| inst.to_string()).unwrap_or_default(),
        }
    }

    fn term(&mut self, value: Value, position: Position) -> anyhow::Result<String> {
        self.terms += 1;
        ensure!(self.terms <= MAX_TERMS, "its assumptions are too large");
        if self.matched.contains(&value) {
            return Ok(self.name(value));
        }
        let unknown =
            || anyhow!("the rule language has no term for `{}`", self.printer.of(self.function).value(value));
        let ty = self.function.type_of(value);
        let text = match value {
            Value::Constant(constant) => {
                return match (constant.as_int(), constant.as_float()) {
                    (Some(integer), _) => Ok(format!("{}:{}", integer.signed(), integer.width())),
                    (_, Some(float)) => {
                        Ok(format!("{{reinterpret:{}({})}}", ty.scalar(), float.bits().unsigned()))
                    }
                    _ if constant.is_poison() => Ok("poison".into()),
                    _ if constant == crate::ir::Constant::zero(ty) && ty.address_space().is_some() => {
                        Ok("null".into())
                    }
                    _ => Err(unknown()),
                };
            }
            Value::Argument(_) if position == Position::Guard => {
                bail!("it assumes something of an argument that it does not use")
            }
            Value::Argument(_) => format!("{}:{}", self.name(value), type_name(ty).ok_or_else(unknown)?),
            Value::Inst(inst) => self.operation(inst, position)?,
        };
        if position == Position::Pattern {
            self.matched.insert(value);
        }
        Ok(text)
    }

    fn operation(&mut self, id: InstId, position: Position) -> anyhow::Result<String> {
        let inst = &self.function[id];
        let unknown = || {
            anyhow!("the rule language has no term for `{}`", self.printer.of(self.function).statement(id))
        };
        let pure = inst.as_pure().ok_or_else(unknown)?;
        let mut words: Vec<_> = pure.flags.keywords().map(String::from).collect();
        let mut head = pure.op.name().to_owned();
        match pure.op {
            Op::Int(IntOp::ICmp(predicate)) => words.push(predicate.name().into()),
            Op::FCmp(predicate) => words.push(predicate.name().into()),
            Op::ExtractValue(path) | Op::InsertValue(path) => words.extend(path.iter().map(u32::to_string)),
            op if op == Op::ptradd() => head = "ptradd".into(),
            Op::Gep(_) => return Err(unknown()),
            _ => {}
        }
        head.extend(type_name(inst.ty).map(|name| format!(":{name}")));
        for &operand in pure.operands {
            words.push(self.term(operand, position)?);
        }
        Ok(match position {
            Position::Pattern => format!("{}@({head} {})", self.name(id.into()), words.join(" ")),
            Position::Guard => format!("{head}({})", words.join(", ")),
        })
    }
}

fn type_name(ty: Type) -> Option<String> {
    let element = match ty.scalar().kind() {
        TypeKind::Int(width) => width.to_string(),
        TypeKind::Float(kind) if kind.is_modelled() => ty.scalar().to_string(),
        TypeKind::Pointer { .. } => "ptr".into(),
        _ => return None,
    };
    match ty.lanes() {
        None => Some(format!("scalar({element})")),
        Some(lanes) => (!lanes.scalable).then(|| format!("<{} x {element}>", lanes.count)),
    }
}
