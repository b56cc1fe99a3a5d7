//! A rule as a function of C++ in LLVM's manner, and the plugin around such functions.
//!
//! A function has three parts. The first [matches](pattern) the [`tree`] of the pattern. The second gives up unless the
//! [`types`], the [`constants`] and the [`guards`] are as the proof of the rule assumes. Only the third
//! [builds](replacement), so a fold that gives up leaves nothing behind. The first is written last, since it has to name
//! whatever the others mention.

mod code;
mod constants;
mod floats;
mod guards;
mod pattern;
mod replacement;
mod tree;
mod types;

use cranelift_entity::SecondaryMap;

use self::code::{Expr, Line, wrapped};
use self::tree::Tree;
use super::evaluate::{Leaves, Scalars, Values, evaluate};
use super::names::{Names, is_mentioned};
use crate::ir::{CastOp, IntOp, Op, Predicate, Type};
use crate::rules::{Operator, Rule, ScalarType, Shape, TermId, TermKind, TypeId, Width};

/// The error is why a rule has no C++.
pub type Written<T> = Result<T, String>;

/// Macros can make a short rule stand for code of any length.
const MAX_EXPRESSION_BYTES: usize = 10_000;

/// The whole plugin, given the name of each rule with that of its function, and the functions.
pub fn plugin(names: &[(&str, &str)], functions: &str) -> String {
    let mut code = functions.to_owned();
    for helper in include_str!("helpers.cpp").rsplit("\n//@ ") {
        if let Some((name, definition)) = helper.split_once('\n').filter(|(name, _)| !name.starts_with("//"))
            && code.lines().any(|line| !line.starts_with("//") && is_mentioned(line, name))
        {
            code = format!("{definition}\n{code}");
        }
    }
    // The name of a rule has only letters, digits, dots, dashes and underscores.
    let table =
        String::from_iter(names.iter().map(|(rule, function)| format!("    {{\"{rule}\", {function}}},\n")));
    include_str!("plugin.cpp").replacen("@TABLE@", &table, 1).replacen("@FOLDS@", &code, 1)
}

/// The function `name` for `rule`.
pub fn function(rule: &Rule, name: &str) -> Written<String> {
    if rule.phi_kind().is_some() {
        return Err("it is about PHIs, for which there are no matchers".into());
    }
    check_terms(rule)?;
    let mut writer = Writer::new(rule)?;
    writer.check_types()?;
    writer.check_constants()?;
    writer.check_guards()?;
    writer.build_replacement()?;
    writer.compute_other_constants()?;
    let Writer { tree, mut names, mut checks, building, .. } = writer;
    for index in (0..checks.len()).rev() {
        let mut later = checks[index + 1..].iter().chain(&building);
        if matches!(&checks[index], Line::Let(name, _) if !later.any(|line| is_mentioned(line.text(), name)))
        {
            checks.remove(index);
        }
    }
    let lines = [pattern::lines(rule, &tree, &mut names, &checks, &building), checks, building].concat();
    let head =
        format!("static Value *{name}(Instruction &I, IRBuilderBase &Builder, const SimplifyQuery &Q) {{");
    Ok(format!("{}{}}}\n", wrapped(&head), code::body(&lines)))
}

/// Whether the C++ takes only scalars. A rule that is not lanewise is right for vectors only as its own types say.
pub fn takes_only_scalars(rule: &Rule) -> bool {
    let has_gep = rule.terms.values().any(|term| matches!(term.op(), Some(Op::Gep(_))));
    !rule.is_lanewise() || has_gep || rule.shapes[rule.terms[rule.pattern].shape] == Shape::Scalar
}

/// Refuses whatever the rest of this module does not know.
fn check_terms(rule: &Rule) -> Written<()> {
    for (id, term) in &rule.terms {
        let is_known = match (&term.kind, term.op()) {
            (TermKind::Operation { op, .. }, None) => {
                return Err(format!("`{}` is no operation on values, and the C++ has only those", op.name()));
            }
            (TermKind::Operation { .. }, Some(Op::Int(IntOp::AnyExt))) if id <= rule.pattern => {
                return Err("no instruction is an `anyext`".into());
            }
            (TermKind::Operation { .. }, Some(Op::Cast(CastOp::BitCast))) => {
                let mut sides =
                    [id, term.operands()[0]].into_iter().map(|side| rule.types[rule.terms[side].ty]);
                sides.all(|ty| matches!(ty, ScalarType::Int(_) | ScalarType::Float(..)))
            }
            (TermKind::Operation { op, .. }, Some(pure)) => {
                let is_named = llvm_name(*op).is_some() || pure.is_intrinsic() || pure.as_int().is_some();
                (is_named || *op == Operator::FCmp)
                    && !rule.mixes_lanes(id)
                    && !matches!(pure, Op::WithOverflow(_))
            }
            (TermKind::Variable(_) | TermKind::Symbolic(_) | TermKind::Null | TermKind::Poison, _) => true,
            (
                TermKind::Literal(_)
                | TermKind::FloatLiteral(_)
                | TermKind::WidthOf(_)
                | TermKind::Converted(_),
                _,
            ) => true,
            _ => false,
        };
        if !is_known {
            return Err(format!("there is no C++ for `{}`", crate::rules::Printer::new(rule).term(id)));
        }
    }
    if rule.shapes.values().any(|shape| !matches!(shape, Shape::Scalar | Shape::Matched(_))) {
        return Err("it is about vectors of certain lengths".into());
    } else if rule.types.values().any(|ty| matches!(ty, ScalarType::Int(Width::Register(_)))) {
        return Err("the width of a register is a matter of the cost model".into());
    }
    Ok(())
}

/// The name of an instruction after `m_` and `Create`.
fn llvm_name(op: Operator) -> Option<&'static str> {
    const NAMES: &str = "Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor Select Freeze Trunc ZExt SExt FNeg FAdd \
        FSub FMul FDiv FRem FPTrunc FPExt FPToUI FPToSI UIToFP SIToFP PtrToInt IntToPtr BitCast PtrAdd";
    NAMES.split(' ').find(|name| name.eq_ignore_ascii_case(op.name()))
}

/// Such as `Intrinsic::uadd_sat`. For an overflow bit it is the intrinsic that gives the pair.
fn intrinsic_id(op: Op) -> Option<String> {
    let op = if let Op::Int(IntOp::Overflows(arithmetic)) = op { Op::WithOverflow(arithmetic) } else { op };
    Some(format!("Intrinsic::{}", op.intrinsic()?.replace('.', "_")))
}

fn predicate_name(predicate: Predicate) -> String {
    format!("ICmpInst::ICMP_{}", predicate.name().to_ascii_uppercase())
}

/// Writes the second and the third part of one function.
struct Writer<'r> {
    rule: &'r Rule,
    tree: Tree,
    names: Names,
    checks: Vec<Line>,
    building: Vec<Line>,
    /// The terms that have one value wherever the rule applies.
    closed: Values,
    constants: SecondaryMap<TermId, Option<Expr>>,
    built: SecondaryMap<TermId, Option<String>>,
    widths: SecondaryMap<TypeId, Option<String>>,
    /// The constants that the checks so far have found not to be zero.
    nonzero: Vec<TermId>,
}

impl<'r> Writer<'r> {
    fn new(rule: &'r Rule) -> Written<Self> {
        let (mut names, mut fixed) = (Names::default(), Scalars::new());
        for (id, ty) in &rule.types {
            fixed[id] = match *ty {
                ScalarType::Int(Width::Fixed(bits)) => Some(Type::int(bits)),
                ScalarType::Float(kind, _) => kind.map(Type::float),
                _ => None,
            };
        }
        let (tree, closed) = (Tree::new(rule, &mut names)?, evaluate(rule, &fixed, &Leaves::new()));
        let (checks, building, constants, built, widths, nonzero) = Default::default();
        Ok(Self { rule, tree, names, checks, building, closed, constants, built, widths, nonzero })
    }

    /// Gives up unless `condition` holds.
    fn require(&mut self, condition: Expr) {
        let line = Line::Unless(condition.negated().text);
        if condition.text != "true" && !self.checks.contains(&line) {
            self.checks.push(line);
        }
    }

    /// Declares a variable of the type `ty` among the checks, and returns its name.
    fn declare(&mut self, ty: &str, wish: &str, value: &str) -> String {
        let name = self.names.unique(wish);
        self.checks.push(Line::Let(name.clone(), format!("{ty}{name} = {value}")));
        name
    }
}
