//! The expressions that compute a state: choices between values, and arithmetic on one value.

use smallvec::SmallVec;

use crate::ir::{Bits, Constant, Function, Inst, InstId, IntOp, Type, Value};
use crate::semantics::{Lane, evaluate};

/// The longest chain of operations that is looked through.
const MAX_STEPS: usize = 4;
/// The most branches that one edge is unfolded into. Its outcomes then fit into a `u64` as a set.
pub const MAX_CHOICES: usize = 63;

/// A value as a chain of operations on `base`, whose other operands are constants.
pub struct Derived {
    pub base: Value,
    /// The last operation comes first.
    steps: SmallVec<[InstId; MAX_STEPS]>,
}

impl Derived {
    pub fn of(function: &Function, value: Value) -> Self {
        let mut derived = Self { base: value, steps: SmallVec::new() };
        while let Value::Inst(step) = derived.base
            && derived.steps.len() < MAX_STEPS
            && let Some(operand) = only_variable(function, &function[step])
        {
            derived.steps.push(step);
            derived.base = operand;
        }
        derived
    }

    pub fn is_identity(&self) -> bool {
        self.steps.is_empty()
    }

    /// The base, if that is a PHI.
    pub fn phi(&self, function: &Function) -> Option<InstId> {
        self.base.as_inst().filter(|&inst| function[inst].is_phi())
    }

    /// The value for a given base, unless that is poison.
    pub fn evaluate(&self, function: &Function, base: Bits) -> Option<Bits> {
        self.steps.iter().rev().try_fold(base, |variable, &step| {
            let step = &function[step];
            let lane = |operand: &Value| Lane::Value(operand.as_int().unwrap_or(variable));
            let operands: SmallVec<[_; 2]> = step.operands.iter().map(lane).collect();
            evaluate(step.int_op()?, step.flags, step.ty.modelled_width()?, &operands).ok()?.value()
        })
    }
}

/// The one operand that is not a constant, of an operation that gives an integer wider than a condition.
fn only_variable(function: &Function, inst: &Inst) -> Option<Value> {
    let op = inst.int_op()?;
    let mut variables = inst.operands.iter().copied().filter(|operand| operand.as_int().is_none());
    let variable = variables.next().filter(|_| variables.next().is_none())?;
    let is_modelled = |ty: Type| ty.lanes().is_none() && ty.modelled_width().is_some();
    let is_step = op != IntOp::Select && inst.ty != Type::bool();
    (is_step && is_modelled(inst.ty) && is_modelled(function.type_of(variable))).then_some(variable)
}

/// A `select`, or arithmetic that amounts to one between constants.
pub struct Choice {
    pub condition: Value,
    /// The values for true and for false.
    pub arms: [Value; 2],
    /// The instruction that has the location and the branch weights.
    pub source: InstId,
}

impl Choice {
    pub fn of(function: &Function, value: Value) -> Option<Self> {
        let derived = Derived::of(function, value);
        let base = match derived.base.as_inst().map(|inst| (inst, &function[inst])) {
            Some((source, select))
                if select.int_op() == Some(IntOp::Select)
                    && (derived.is_identity() || select.ty != Type::bool()) =>
            {
                Self { condition: select.operands[0], arms: [select.operands[1], select.operands[2]], source }
            }
            _ => {
                let arms = [true, false].map(|arm| Constant::bool(arm).into());
                Self { condition: derived.base, arms, source: *derived.steps.first()? }
            }
        };
        // The other users of a `freeze` have to see the same choice, so it cannot be made a second time.
        let is_frozen = derived.steps.iter().any(|&step| function[step].int_op() == Some(IntOp::Freeze));
        if is_frozen || function.type_of(base.condition) != Type::bool() {
            return None;
        }
        if derived.is_identity() {
            return Some(base);
        }
        let [yes, no] = base.arms.map(|arm| derived.evaluate(function, arm.as_int()?).map(Constant::scalar));
        Some(Self { arms: [yes?.into(), no?.into()], ..base })
    }
}

/// The values that an expression takes, once its choices are unfolded.
#[derive(Default)]
pub struct Outcomes {
    pub leaves: SmallVec<[Value; 2]>,
    /// Each choice, with the set of the leaves below it.
    pub choices: SmallVec<[(InstId, u64); 1]>,
}

impl Outcomes {
    /// Looks through at most `limit` choices.
    pub fn of(function: &Function, value: Value, limit: usize) -> Self {
        let mut outcomes = Self::default();
        outcomes.expand(function, value, limit);
        outcomes
    }

    fn expand(&mut self, function: &Function, value: Value, limit: usize) -> u64 {
        let index = self.choices.len();
        if index < limit
            && let (Value::Inst(inst), Some(choice)) = (value, Choice::of(function, value))
        {
            self.choices.push((inst, 0));
            let [yes, no] = choice.arms.map(|arm| self.expand(function, arm, limit));
            self.choices[index].1 = yes | no;
            return yes | no;
        }
        self.leaves.push(value);
        1 << (self.leaves.len() - 1)
    }

    /// The PHIs that the leaves are computed from.
    pub fn phis(&self, function: &Function) -> impl Iterator<Item = InstId> {
        self.leaves.iter().filter_map(|&leaf| Derived::of(function, leaf).phi(function))
    }
}
