//! Uses of a pointer that can do with a simpler one.

use super::Sweep;
use crate::ir::{Flags, Function, Inst, InstId, IntOp, Kind, Op, Value};

/// The barriers and GEPs that are looked through.
const MAX_STEPS: usize = 8;

impl Sweep<'_> {
    pub(super) fn simplify_barrier(&mut self, id: InstId) {
        let Some(pointer) = barrier_operand(&self.function[id]) else { return };
        if self.uses(id) == 0 {
            self.edits.idle.insert(id);
        } else if self.function.is_invalid_null(pointer) {
            self.edits.replacements.insert(id, pointer);
        } else if let Some(plain) = without_barriers(pointer, self.function) {
            // The last barrier alone decides which accesses may be taken to see the same value.
            self.edits.operands.push((id, 0, plain));
        }
        self.has_barriers = true;
    }

    /// A barrier gives null for null alone, so a compare with null can look past it.
    pub(super) fn compare_below_barriers(&mut self) {
        let function = self.function;
        for (_, id) in
            function.code().filter(|&(_, id)| matches!(function[id].int_op(), Some(IntOp::ICmp(_))))
        {
            for side in (0..2).filter(|side| function.is_invalid_null(function[id].operands[1 - side])) {
                if let Some(plain) = without_barriers(function[id].operands[side], function) {
                    self.edits.operands.push((id, side, plain));
                }
            }
        }
    }

    /// An access, or an argument or a result that must not be null, has no use for the null arm of a `select`.
    pub(super) fn skip_null_arms(&mut self, of_accesses: bool, of_promises: bool) {
        let (function, module) = (self.function, self.module);
        for (_, id) in function.code() {
            let inst = &function[id];
            if let Some(address) = inst.plain_address().filter(|_| of_accesses) {
                self.skip_null_arm(id, address, true);
            } else if of_promises && matches!(inst.kind, Kind::Call(_) | Kind::Ret) {
                for index in 0..inst.operands.len() {
                    let attribute = |name| match inst.kind {
                        Kind::Ret => function.result_attributes.get(name),
                        _ => module.argument_attribute(inst, index, name),
                    };
                    let is_accessed = attribute("dereferenceable").is_some_and(|bytes| bytes != "0");
                    if is_accessed || attribute("nonnull").is_some() {
                        self.skip_null_arm(id, index, is_accessed);
                    }
                }
            }
        }
    }

    /// Looks for the `select` through the GEPs that serve this use alone. No GEP on null can be accessed, and one
    /// that is `inbounds` gives null again, or poison.
    fn skip_null_arm(&mut self, mut user: InstId, mut operand: usize, is_accessed: bool) {
        let function = self.function;
        for id in function.pointers_below(function[user].operands[operand]).map_while(Value::as_inst) {
            let inst = &function[id];
            if let (Kind::Pure(Op::Int(IntOp::Select)), [_, arms @ ..]) = (&inst.kind, &inst.operands[..]) {
                if let Some(null) = arms.iter().position(|&arm| function.is_invalid_null(arm)) {
                    self.edits.operands.push((user, operand, arms[1 - null]));
                }
                return;
            }
            if self.uses(id) != 1 || !(is_accessed || inst.flags.contains(Flags::INBOUNDS)) {
                return;
            }
            (user, operand) = (id, 0);
        }
    }
}

/// The pointer that a call of `llvm.launder.invariant.group` or `llvm.strip.invariant.group` gives anew.
fn barrier_operand(inst: &Inst) -> Option<Value> {
    let name = inst.intrinsic().filter(|_| matches!(inst.kind, Kind::Call(_)) && !inst.is_must_tail())?;
    let is_barrier = name.starts_with("launder.invariant.group") || name.starts_with("strip.invariant.group");
    let &[pointer] = inst.arguments() else { return None };
    (is_barrier && inst.operands.len() == 2 && inst.ty.address_space().is_some()).then_some(pointer)
}

/// The pointer below the barriers that `pointer` has come through, if there are any.
fn without_barriers(pointer: Value, function: &Function) -> Option<Value> {
    let below = |&pointer: &Value| {
        barrier_operand(function.definition(pointer)?)
            .filter(|&it| function.type_of(it) == function.type_of(pointer))
    };
    std::iter::successors(Some(pointer), below).take(MAX_STEPS).skip(1).last()
}
