//! Keeps a variable visible in the debugger once its alloca is gone.
//!
//! A `#dbg_declare` says that the variable lies in the alloca for good. It gives way to a `#dbg_value` for each
//! write and each new PHI, which says what the variable, or a part of it, is from there on.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::places::Place;
use super::reuse::Reuse;
use crate::ir::{
    AllocaUses, Constant, GlobalKind, Inst, InstId, Kind, Piece, Symbol, Template, TypeKind, Usage, Value,
};

/// An alloca that is declared to be more variables than this loses them, since each takes a record for each write.
const MAX_DECLARATIONS: usize = 8;

const EMPTY: &str = "!DIExpression()";

impl Reuse<'_> {
    /// The writes to the `dropped` allocas are about to go.
    pub(super) fn describe_variables(&mut self, dropped: &[&AllocaUses]) {
        let mut declarations = FxHashMap::<Value, SmallVec<[InstId; 1]>>::default();
        for (_, id) in self.function.body() {
            if let (Kind::Debug(template), &[alloca]) =
                (&self.function[id].kind, &self.function[id].operands[..])
                && template.opcode == "dbg_declare"
            {
                declarations.entry(alloca).or_default().push(id);
            }
        }
        // Up to LLVM 5 a value record is a call with one more argument.
        let has_old_calls =
            match self.env.module.globals.get(&Symbol::new("llvm.dbg.value")).map(|global| &global.kind) {
                Some(GlobalKind::Function { parameter_attributes, .. }) => parameter_attributes.len() != 3,
                _ => false,
            };
        if declarations.is_empty() || has_old_calls {
            return;
        }
        // For each alloca: where a record goes, and the value with its place if those are known.
        let mut assignments: FxHashMap<Value, Vec<_>> =
            dropped.iter().map(|uses| (uses.alloca.into(), Vec::new())).collect();
        for &(phi, place) in &self.phis {
            let insts = self.homes[phi].map_or(&[][..], |block| &self.function[block].insts);
            let rest = &insts[insts.partition_point(|&inst| self.function[inst].is_phi())..];
            let first = rest.iter().find(|&&inst| !self.function[inst].is_exception_pad());
            if let (Some(own), Some(&first)) = (assignments.get_mut(&place.object.pointer), first) {
                own.push((first, Some((Value::Inst(phi), place))));
            }
        }
        for uses in dropped {
            let alloca = Value::Inst(uses.alloca);
            let Some(declared) = declarations.get(&alloca).filter(|all| all.len() <= MAX_DECLARATIONS) else {
                continue;
            };
            let mut assignments = assignments.remove(&alloca).unwrap_or_default();
            for used in uses.uses.iter().filter(|used| used.usage.writes()) {
                let is_store = used.usage == Usage::Write && self.function[used.inst].call().is_none();
                let place = self.place_of(used.inst).filter(|_| is_store).map(|number| self.places[number]);
                assignments
                    .push((used.inst, place.map(|place| (self.function[used.inst].operands[0], place))));
            }
            for &declaration in declared {
                for &(before, stored) in &assignments {
                    let Some(record) = self.value_record(declaration, stored, declared.len() == 1) else {
                        break;
                    };
                    self.edits.inserted.push((before, self.function.insts.push(record)));
                    // No operand names a record, so this only deletes it.
                    self.edits.replacements.insert(declaration, alloca);
                }
            }
        }
    }

    /// A record for the variable of `declaration`. It names poison where the value cannot be described.
    ///
    /// Only a variable that `is_alone` in its alloca is sure to be as large, and so to have each part of that.
    fn value_record(
        &self,
        declaration: InstId,
        stored: Option<(Value, Place)>,
        is_alone: bool,
    ) -> Option<Inst> {
        let (function, module, declaration) = (&*self.function, self.env.module, &self.function[declaration]);
        let (Kind::Debug(template), alloca) = (&declaration.kind, declaration.operands[0]) else {
            return None;
        };
        let [Piece::Text(head), Piece::TypedOperand, Piece::Text(tail)] = &template.pieces[..] else {
            return None;
        };
        let Kind::Alloca(details) = &function.definition(alloca)?.kind else { return None };
        let expression = tail.split_once("!DIExpression(")?.1.split_once(')')?.0;
        let is_aggregate = matches!(
            module.resolve(details.allocated).kind(),
            TypeKind::Struct { .. } | TypeKind::Array { .. }
        );
        let describe = |(value, place): (Value, Place)| {
            let (start, size) = (u64::try_from(place.offset).ok()?, place.size?);
            let whole = function.size_of_object(alloca, module)?;
            // A `long double` has padding, and is all of its variable nonetheless.
            let is_whole = size == whole || function.type_of(value) == details.allocated;
            if place.base != alloca.into() || size == 0 || start + size > whole {
                None
            } else if is_whole {
                // With a `deref` the alloca holds the address of the variable, and so the value is that address.
                let is_plain =
                    matches!(expression, "" | "DW_OP_deref") || expression.starts_with("DW_OP_LLVM_fragment");
                is_plain.then(|| (value, tail.clone()))
            } else if expression.is_empty() && is_aggregate && is_alone {
                let fragment = format!("!DIExpression(DW_OP_LLVM_fragment, {}, {})", 8 * start, 8 * size);
                Some((value, tail.replacen(EMPTY, &fragment, 1).into()))
            } else {
                None
            }
        };
        let unknown = || (Constant::poison(function.type_of(alloca)).into(), tail.clone());
        let (value, tail) = stored.and_then(describe).unwrap_or_else(unknown);
        let pieces = vec![
            Piece::Text(head.replacen("declare", "value", 1).into()),
            Piece::TypedOperand,
            Piece::Text(tail),
        ];
        let kind = Kind::Debug(Box::new(Template { opcode: "dbg_value", pieces }));
        Some(Inst { kind, operands: [value].into_iter().collect(), ..declaration.clone() })
    }
}
