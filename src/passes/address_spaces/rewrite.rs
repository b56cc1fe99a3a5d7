//! Building the counterparts of flat pointers in their spaces, and moving users over to them.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::Target;
use super::accesses::addresses;
use super::guarantees::Guarantee;
use super::infer::{Inference, Origin, Use, sources};
use crate::ir::{Attributes, CastOp, Constant, Function, Inst, InstId, IntOp, Kind, Op, Type, Value};
use crate::passes::dead_code::remove_dead_code;
use crate::passes::replacements::Replacements;

/// Returns whether the function changed.
pub fn rewrite(function: &mut Function, target: Target<'_>, inference: &Inference<'_>) -> bool {
    let moves: Vec<_> =
        function.code().flat_map(|(_, inst)| movable_uses(function, inst, target, inference)).collect();
    if moves.is_empty() {
        return false;
    }
    let mut counterparts = Counterparts {
        function,
        target,
        inference,
        of_results: SecondaryMap::new(),
        of_guarantees: FxHashMap::default(),
        unfilled: Vec::new(),
        at_entry: Vec::new(),
        followers: SecondaryMap::new(),
        replacements: Replacements::default(),
    };
    // The counterparts are built from the function as it was, so no user changes before they are complete.
    let moves: Vec<_> =
        moves.into_iter().map(|(used, space)| (used, counterparts.of_use(used, space))).collect();
    let mut complete = Vec::new();
    while let Some((original, counterpart, space)) = counterparts.unfilled.pop() {
        counterparts.fill(original, counterpart, space);
        complete.push((original, counterpart));
    }
    moves.into_iter().for_each(|(used, counterpart)| counterparts.move_use(used, counterpart));
    // Nothing but PHIs can stand before a `catchswitch`.
    if !counterparts
        .function
        .code()
        .any(|(_, inst)| counterparts.function[inst].other_opcode() == Some("catchswitch"))
    {
        complete
            .into_iter()
            .for_each(|(original, counterpart)| counterparts.cast_back(original, counterpart));
    }
    counterparts.finish();
    true
}

/// The flat operands of `inst` that can give way to a counterpart, each with the counterpart's space.
fn movable_uses(
    function: &Function,
    user: InstId,
    target: Target<'_>,
    inference: &Inference<'_>,
) -> Vec<(Use, u32)> {
    let inst = &function[user];
    let inferred = |position: usize| {
        let is_flat = target.is_flat(function.type_of(inst.operands[position]));
        is_flat.then(|| inference.of_use(function, Use { user, position }))
    };
    let exact = |position| inferred(position)?.exact();
    let all_in = |space: Option<u32>| {
        let uses = (0..inst.operands.len()).map(|position| Some((Use { user, position }, space?)));
        uses.flatten().collect()
    };
    match inst.kind {
        // Only a cast that changes no bit keeps the order of pointers, `null` among them.
        Kind::Pure(Op::Int(IntOp::ICmp(predicate))) => all_in(exact(0).filter(|&space| {
            exact(1) == Some(space) && (predicate.is_equality() || target.spaces.has_flat_bits(space))
        })),
        Kind::Pure(Op::Cast(CastOp::AddrSpaceCast)) => {
            // The cast that makes a guaranteed pointer specific is what its counterpart would be.
            let is_guaranteed =
                matches!(inference.origin(function, Use { user, position: 0 }), Origin::Guaranteed(_));
            all_in(exact(0).filter(|&space| inst.ty.address_space() == Some(space) && !is_guaranteed))
        }
        _ => {
            let movable = addresses(inst).into_iter().filter_map(|address| {
                let space = inferred(address.position)?
                    .specific()
                    .filter(|&space| address.may_be_in(space, target))?;
                Some((Use { user, position: address.position }, space))
            });
            movable.collect()
        }
    }
}

struct Counterparts<'a> {
    function: &'a mut Function,
    target: Target<'a>,
    inference: &'a Inference<'a>,
    of_results: SecondaryMap<InstId, Option<InstId>>,
    of_guarantees: FxHashMap<Guarantee, InstId>,
    /// The counterparts that still have flat operands, each between its original and its space.
    unfilled: Vec<(InstId, InstId, u32)>,
    at_entry: Vec<InstId>,
    /// The new instructions that come after each old one.
    followers: SecondaryMap<InstId, Vec<InstId>>,
    replacements: Replacements,
}

impl Counterparts<'_> {
    fn of_use(&mut self, used: Use, space: u32) -> Value {
        match self.inference.origin(self.function, used) {
            Origin::Specific(value, _) => value,
            Origin::Constant(constant) => self.target.constant_in(constant, space).into(),
            Origin::Guaranteed(guarantee) => self.of_guarantee(guarantee).into(),
            Origin::Derived(inst) => self.of_result(inst, space).into(),
            Origin::Unknown => unreachable!("nothing specific is derived from an unknown pointer"),
        }
    }

    fn of_guarantee(&mut self, guarantee: Guarantee) -> InstId {
        if let Some(&counterpart) = self.of_guarantees.get(&guarantee) {
            return counterpart;
        }
        let ty = self.function.type_of(guarantee.pointer).in_space(guarantee.space);
        let counterpart =
            self.add(cast(Op::Cast(CastOp::AddrSpaceCast), guarantee.pointer, ty), guarantee.after);
        self.of_guarantees.insert(guarantee, counterpart);
        counterpart
    }

    fn of_result(&mut self, original: InstId, space: u32) -> InstId {
        self.of_results[original].unwrap_or_else(|| {
            let inst = &self.function[original];
            let counterpart = self.add(Inst { ty: inst.ty.in_space(space), ..inst.clone() }, Some(original));
            self.of_results[original] = Some(counterpart);
            self.unfilled.push((original, counterpart, space));
            counterpart
        })
    }

    /// Places `inst` after `anchor` and at its location, or else at the entry.
    fn add(&mut self, mut inst: Inst, anchor: Option<InstId>) -> InstId {
        if inst.metadata.is_empty() {
            inst.metadata.extend(anchor.and_then(|anchor| self.function[anchor].attachment("dbg")));
        }
        let inst = self.function.insts.push(inst);
        anchor.map_or(&mut self.at_entry, |anchor| &mut self.followers[anchor]).push(inst);
        inst
    }

    fn fill(&mut self, original: InstId, counterpart: InstId, space: u32) {
        for source in sources(self.function, original, self.target) {
            self.function[counterpart].operands[source.position] = self.of_use(source, space);
        }
        match self.function[counterpart].kind {
            Kind::Pure(Op::Cast(_)) => self.simplify_cast(counterpart),
            Kind::Pure(Op::Gep(_)) => {
                self.function[counterpart].flags =
                    self.target.gep_flags(self.function[counterpart].flags, space);
            }
            Kind::Call(_) => {
                self.narrow_mask(original, counterpart, space);
                self.overload(counterpart, 0);
            }
            _ => {}
        }
    }

    /// Settles a cast within one space, which changes at most the pointee of a typed pointer.
    fn simplify_cast(&mut self, inst: InstId) {
        let operand = self.function[inst].operands[0];
        self.function[inst].kind = Kind::Pure(Op::Cast(CastOp::BitCast));
        if self.function.type_of(operand) == self.function[inst].ty {
            self.replacements.insert(inst, operand);
        }
    }

    fn narrow_mask(&mut self, original: InstId, counterpart: InstId, space: u32) {
        let (mask, width) =
            (self.function[counterpart].operands[1], self.target.module.layout.index_width(space));
        let wide = self.function.type_of(mask);
        if wide.int_width() <= Some(width) {
            return;
        }
        self.function[counterpart].operands[1] = match mask.as_int() {
            Some(bits) => Constant::int(wide.with_width(width), bits.resize(width)).into(),
            None => {
                let narrow =
                    self.add(cast(Op::Int(IntOp::Trunc), mask, wide.with_width(width)), Some(original));
                self.followers[original].rotate_right(1);
                narrow.into()
            }
        };
    }

    /// Adapts a call of an intrinsic to the new space of an argument. An object may start at its address 0.
    fn overload(&mut self, inst: InstId, position: usize) {
        let types: Vec<_> =
            self.function[inst].arguments().iter().map(|&argument| self.function.type_of(argument)).collect();
        self.function[inst].name_overload(&types);
        if let Kind::Call(call) = &mut self.function[inst].kind {
            for attributes in [&mut call.arguments[position].attributes, &mut call.result_attributes] {
                *attributes = without_claims_on_null(*attributes);
            }
        }
    }

    fn move_use(&mut self, Use { user, position }: Use, counterpart: Value) {
        self.function[user].operands[position] = counterpart;
        match self.function[user].kind {
            Kind::Pure(Op::Cast(_)) => self.simplify_cast(user),
            Kind::Call(_) => self.overload(user, position),
            _ => {}
        }
    }

    /// Serves the users that need the flat pointer from its counterpart, so that it is not computed twice.
    fn cast_back(&mut self, original: InstId, counterpart: InstId) {
        let inst = &self.function[original];
        let (Some(space), false) =
            (self.inference.of_result(original).exact(), matches!(inst.kind, Kind::Pure(Op::Cast(_))))
        else {
            return;
        };
        if self.target.spaces.can_cast(space, self.target.flat) {
            let back =
                self.add(cast(Op::Cast(CastOp::AddrSpaceCast), counterpart.into(), inst.ty), Some(original));
            self.replacements.insert(original, back.into());
        }
    }

    fn finish(mut self) {
        let function = self.function;
        for block in function.layout.clone() {
            let mut insts = std::mem::take(&mut self.at_entry);
            for &inst in &function[block].insts {
                insts.push(inst);
                insts.append(&mut self.followers[inst]);
            }
            // The casts of PHIs go below all PHIs, and below the pad.
            insts.sort_by_key(|&inst| (!function[inst].is_phi(), !function[inst].is_exception_pad()));
            function[block].insts = insts;
        }
        self.replacements.apply(function);
        remove_dead_code(function, self.target.module);
    }
}

fn cast(op: Op, operand: Value, ty: Type) -> Inst {
    Inst::new(Kind::Pure(op), ty, [operand])
}

fn without_claims_on_null(attributes: Attributes) -> Attributes {
    attributes
        .iter()
        .filter(|attribute| !matches!(attribute.name, "nonnull" | "dereferenceable_or_null"))
        .collect()
}
