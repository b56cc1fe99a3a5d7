//! What it takes for the rules of a pair to match its own `@src`.

use super::Pair;
use super::draft::is_constant_name;
use crate::decide::Checker;
use crate::ir::{CastOp, ConstantKind, Function, Inst, Kind, Op, Value};
use crate::rules::{Native, Rule, RuleSet, TermKind};
use crate::source::Source;
use crate::text::Printer;

/// The rules of one pair, and the function that they should match. The caller has an optimizer to try that with.
pub struct Trial {
    pub place: String,
    /// There is at least one from the pair, and the others are its [`Pair::helpers`].
    pub rules: RuleSet,
    /// The pair's file without the functions of pairs, except for the one named `function`.
    pub module: Source,
    pub function: String,
}

impl Pair {
    /// The built-in rules in Rust that show the matcher `@src` in the terms that its rules are written in. A rule has
    /// a `select` for a PHI, for instance, and a guard for a branch.
    pub fn helpers(&self, rules: &RuleSet) -> Vec<Native> {
        let source = &self.source;
        let has = |is_wanted: &dyn Fn(&Inst) -> bool| source.code().any(|(_, id)| is_wanted(&source[id]));
        let tells_facts = |inst: &Inst| {
            inst.intrinsic() == Some("assume")
                || matches!(inst.kind, Kind::Br | Kind::Switch) && inst.blocks.len() > 1
        };
        let is_idle_cast = |inst: &Inst| {
            inst.as_pure().is_some_and(|pure| pure.op == Op::Cast(CastOp::BitCast))
                && source.type_of(inst.operands[0]) == inst.ty
        };
        let is_expression = |operand: &Value| {
            operand.as_constant().is_some_and(|it| matches!(it.kind(), ConstantKind::Expression { .. }))
        };
        let needs = [
            (Native::RegionFacts, has(&tells_facts) && rules.rules().iter().any(asks_about_variables)),
            (Native::PhiAsSelect, has(&Inst::is_phi)),
            (Native::PointerCasts, has(&is_idle_cast)),
            (Native::ConstantExpressions, has(&|inst| inst.operands.iter().any(is_expression))),
        ];
        needs.into_iter().filter_map(|(native, is_needed)| is_needed.then_some(native)).collect()
    }

    pub fn trial(&self, rules: RuleSet, checker: &mut Checker) -> anyhow::Result<Trial> {
        let is_symbolic =
            |rule: &Rule| rule.terms.values().any(|term| matches!(term.kind, TermKind::Symbolic(_)));
        let source = if rules.rules().iter().any(is_symbolic) {
            self.with_constants(checker)?
        } else {
            self.source.clone()
        };
        let printer = Printer { module: &self.module, llvm_version: u32::MAX };
        let text = format!("{}\n{}\n", self.surroundings, printer.of(&source).function());
        let function = source.name.as_str().trim_matches('"').into();
        Ok(Trial { place: self.place(), rules, module: Source::new(&self.file, text), function })
    }

    /// `@src` with numbers that meet its assumptions in place of arguments such as `%C1`, which stand for constants.
    fn with_constants(&self, checker: &mut Checker) -> anyhow::Result<Function> {
        let (mut source, example) = (self.source.clone(), self.functions().example(checker)?);
        let constant = |operand: Value| {
            let Value::Argument(index) = operand else { return None };
            let parameter = &self.source.parameters[index as usize];
            let is_constant = is_constant_name(parameter.name?.as_str(), parameter.ty.lane_width()?);
            if is_constant { example.as_ref()?[index as usize] } else { None }
        };
        source.map_operands(|operand| constant(operand).map_or(operand, Value::from));
        Ok(source)
    }
}

/// Whether a guard is about more than constants and widths.
pub fn asks_about_variables(rule: &Rule) -> bool {
    let mut asks = false;
    for guard in &rule.guards {
        guard.for_each_atom(&mut |_, term| asks |= !rule.terms[term].is_constant);
    }
    asks
}
