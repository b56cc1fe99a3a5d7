//! Building the twins of flat pointers in their spaces, and moving users over to them.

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
    let mut twins = Twins {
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
    // The twins are built from the function as it was, so no user changes before they are complete.
    let moves: Vec<_> = moves.into_iter().map(|(used, space)| (used, twins.of_use(used, space))).collect();
    let mut complete = Vec::new();
    while let Some((original, twin, space)) = twins.unfilled.pop() {
        twins.fill(original, twin, space);
        complete.push((original, twin));
    }
    moves.into_iter().for_each(|(used, twin)| twins.move_use(used, twin));
    // Nothing but PHIs can stand before a `catchswitch`.
    if !twins.function.code().any(|(_, inst)| twins.function[inst].other_opcode() == Some("catchswitch")) {
        complete.into_iter().for_each(|(original, twin)| twins.cast_back(original, twin));
    }
    twins.finish();
    true
}

/// The flat operands of `inst` that can give way to a twin, each with the twin's space.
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
            // The cast that makes a guaranteed pointer specific is what its twin would be.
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

struct Twins<'a> {
    function: &'a mut Function,
    target: Target<'a>,
    inference: &'a Inference<'a>,
    of_results: SecondaryMap<InstId, Option<InstId>>,
    of_guarantees: FxHashMap<Guarantee, InstId>,
    /// The twins that still have flat operands, each between its original and its space.
    unfilled: Vec<(InstId, InstId, u32)>,
    at_entry: Vec<InstId>,
    /// The new instructions that come after each old one.
    followers: SecondaryMap<InstId, Vec<InstId>>,
    replacements: Replacements,
}

impl Twins<'_> {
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
        if let Some(&twin) = self.of_guarantees.get(&guarantee) {
            return twin;
        }
        let ty = self.function.type_of(guarantee.pointer).in_space(guarantee.space);
        let twin = self.add(cast(Op::Cast(CastOp::AddrSpaceCast), guarantee.pointer, ty), guarantee.after);
        self.of_guarantees.insert(guarantee, twin);
        twin
    }

    fn of_result(&mut self, original: InstId, space: u32) -> InstId {
        self.of_results[original].unwrap_or_else(|| {
            let inst = &self.function[original];
            let twin = self.add(Inst { ty: inst.ty.in_space(space), ..inst.clone() }, Some(original));
            self.of_results[original] = Some(twin);
            self.unfilled.push((original, twin, space));
            twin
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

    fn fill(&mut self, original: InstId, twin: InstId, space: u32) {
        for source in sources(self.function, original, self.target) {
            self.function[twin].operands[source.position] = self.of_use(source, space);
        }
        match self.function[twin].kind {
            Kind::Pure(Op::Cast(_)) => self.simplify_cast(twin),
            Kind::Pure(Op::Gep(_)) => {
                self.function[twin].flags = self.target.gep_flags(self.function[twin].flags, space);
            }
            Kind::Call(_) => {
                self.narrow_mask(original, twin, space);
                self.overload(twin, 0);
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

    fn narrow_mask(&mut self, original: InstId, twin: InstId, space: u32) {
        let (mask, width) = (self.function[twin].operands[1], self.target.module.layout.index_width(space));
        let wide = self.function.type_of(mask);
        if wide.int_width() <= Some(width) {
            return;
        }
        self.function[twin].operands[1] = match mask.as_int() {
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

    fn move_use(&mut self, Use { user, position }: Use, twin: Value) {
        self.function[user].operands[position] = twin;
        match self.function[user].kind {
            Kind::Pure(Op::Cast(_)) => self.simplify_cast(user),
            Kind::Call(_) => self.overload(user, position),
            _ => {}
        }
    }

    /// Serves the users that need the flat pointer from its twin, so that it is not computed twice.
    fn cast_back(&mut self, original: InstId, twin: InstId) {
        let inst = &self.function[original];
        let (Some(space), false) =
            (self.inference.of_result(original).exact(), matches!(inst.kind, Kind::Pure(Op::Cast(_))))
        else {
            return;
        };
        if self.target.spaces.can_cast(space, self.target.flat) {
            let back = self.add(cast(Op::Cast(CastOp::AddrSpaceCast), twin.into(), inst.ty), Some(original));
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
