//! The terms of a pair's constants and instructions.

use super::translate::{Lanes, Purpose, Walk};
use super::{Attempt, obstacle};
use crate::ir::{
    Bits, CastOp, Constant, ConstantKind, Flags, Inst, IntOp, Kind, Op, Predicate, Pure, Symbol, Type,
    TypeKind, Value,
};
use crate::rules::TermId;

const MAX_LANES: u32 = 256;

/// A pointer is an address below some bits that say which object it belongs to, which `icmp` does not see.
const ADDRESS_WIDTH: u32 = 64;
const POINTER_WIDTH: u32 = 72;

/// A value that is not modelled. It is taken to be any value, the same on both sides.
pub struct Leaf {
    identity: Identity,
    pub lanes: Lanes,
    /// Such as ``the `load` ``.
    pub description: String,
    /// Whether it may trap or write.
    pub has_effect: bool,
    pub is_call: bool,
}

#[derive(PartialEq)]
enum Identity {
    Constant(Constant),
    Instruction { what: What, flags: Flags, ty: Type, operands: Vec<Lanes>, earlier_calls: usize },
}

#[derive(PartialEq)]
enum What {
    Operation(Op),
    Load(Option<u64>),
    Call(Symbol),
}

/// The operation of an `llvm.vector.reduce.*`.
fn reduction(inst: &Inst) -> Option<IntOp> {
    let name = inst.intrinsic()?.strip_prefix("vector.reduce.")?.split('.').next()?;
    IntOp::from_name(name).filter(|op| op.commuted() == Some(*op) && inst.arguments().len() == 1)
}

impl Walk<'_> {
    /// The width of each lane of a value.
    pub fn lane_widths(&self, ty: Type) -> Attempt<Vec<u32>> {
        let of_field = |ty: Type| {
            let width = match ty.scalar().kind() {
                TypeKind::Float(kind) => Some(kind.width()),
                TypeKind::Pointer { .. } => Some(POINTER_WIDTH),
                _ => ty.modelled_width(),
            };
            let count = match ty.lanes().filter(|_| self.purpose == Purpose::EachLane) {
                Some(lanes) => Some(lanes.count).filter(|&count| count <= MAX_LANES && !lanes.scalable),
                None => Some(1),
            };
            Some(vec![width?; count? as usize])
        };
        let widths = match self.pair.module.resolve(ty).kind() {
            TypeKind::Void => Some(Vec::new()),
            TypeKind::Struct { fields, .. } => fields
                .iter()
                .map(|&field| of_field(field))
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat()),
            _ => of_field(ty),
        };
        let limits =
            "integers of up to 128 bits, floats, pointers, and short vectors and flat structs of these";
        widths.map_or_else(
            || obstacle(format!("{} has a type that is not modelled; those are {limits}", self.side())),
            Ok,
        )
    }

    pub fn variables(&mut self, name: Symbol, ty: Type) -> Attempt<Lanes> {
        let widths = self.lane_widths(ty)?;
        let variable = |(index, &width)| {
            let label = if widths.len() > 1 { format!("%{name}[{index}]") } else { format!("%{name}") };
            let id = self.terms.variable(&label, width);
            self.terms.names[id] = Some(name);
            if ty.int_width().is_none() && widths.len() == 1 {
                self.terms.untyped.insert(id);
            }
            id
        };
        Ok(widths.iter().enumerate().map(variable).collect())
    }

    pub fn address(&mut self, pointer: TermId) -> TermId {
        self.terms.resize(pointer, ADDRESS_WIDTH)
    }

    pub fn value(&mut self, value: Value) -> Attempt<Lanes> {
        match value {
            Value::Argument(index) => Ok(self.local.arguments[index as usize].clone()),
            Value::Inst(inst) if self.local.values[inst].is_empty() => {
                obstacle("a value is used where it does not exist")
            }
            Value::Inst(inst) => Ok(self.local.values[inst].clone()),
            Value::Constant(constant) => self.constant(constant),
        }
    }

    fn constant(&mut self, constant: Constant) -> Attempt<Lanes> {
        let (ty, is_rule) = (constant.ty(), self.purpose == Purpose::Rule);
        let widths = self.lane_widths(ty)?.into_iter();
        Ok(match constant.kind() {
            ConstantKind::Int(value) => widths.map(|_| self.terms.literal(*value)).collect(),
            ConstantKind::Poison => widths.map(|width| self.terms.poison(width)).collect(),
            ConstantKind::Undef if !is_rule => widths.map(|width| self.terms.undefined(width)).collect(),
            ConstantKind::Undef if self.is_source() => self.variables(Symbol::new("u"), ty)?,
            ConstantKind::Zero | ConstantKind::Undef if !is_rule || ty.int_width().is_some() => {
                widths.map(|width| self.terms.literal(Bits::zero(width))).collect()
            }
            ConstantKind::Aggregate(elements) if !is_rule || ty.lanes().is_none() => {
                elements.iter().map(|&element| self.constant(element)).collect::<Attempt<Vec<_>>>()?.concat()
            }
            ConstantKind::Aggregate(lanes) if ty.int_width().is_some() => {
                let mut values = lanes.iter().filter(|lane| !lane.is_poison() && !lane.is_undef());
                match values.next().filter(|first| values.all(|other| other == *first)) {
                    Some(&splat) => self.constant(splat)?,
                    None => {
                        return obstacle(
                            "a vector constant differs between lanes, and rules match splats only",
                        );
                    }
                }
            }
            _ => {
                let index = self.leaf(
                    Identity::Constant(constant),
                    None,
                    ty,
                    "a constant that is no plain integer".into(),
                );
                let lanes = self.leaves[index?].lanes.clone();
                if !is_rule && self.is_source() && !matches!(constant.kind(), ConstantKind::Expression { .. })
                {
                    lanes.iter().for_each(|&lane| self.demand_defined(lane));
                }
                lanes
            }
        })
    }

    /// Finds or makes a leaf.
    fn leaf(
        &mut self,
        identity: Identity,
        name: Option<Symbol>,
        ty: Type,
        description: String,
    ) -> Attempt<usize> {
        if let Some(index) = self.leaves.iter().position(|leaf| leaf.identity == identity) {
            return Ok(index);
        } else if !self.is_source() {
            return obstacle(format!(
                "{description} in @tgt is not modelled, and @src does not have the same"
            ));
        }
        let lanes =
            self.variables(name.unwrap_or_else(|| Symbol::new(&format!("leaf{}", self.leaves.len()))), ty)?;
        let (has_effect, is_call) = match identity {
            Identity::Instruction { what: What::Load(_), .. } => (true, false),
            Identity::Instruction { what: What::Call(callee), .. } => {
                [!callee.as_str().starts_with("llvm."); 2].into()
            }
            _ => (false, false),
        };
        self.leaves.push(Leaf { identity, lanes, description, has_effect, is_call });
        Ok(self.leaves.len() - 1)
    }

    pub fn instruction(&mut self, inst: &Inst) -> Attempt<Lanes> {
        let module = &self.pair.module;
        let mut operands = Vec::new();
        if matches!(inst.kind, Kind::Store(_) | Kind::Alloca(_))
            || inst.intrinsic().is_some_and(|name| name.starts_with("mem"))
        {
            return obstacle(format!(
                "{} allocates or stores to memory, and a rule rewrites only a value",
                self.side()
            ));
        }
        for (index, &operand) in
            inst.call().map_or(&inst.operands[..], |_| inst.arguments()).iter().enumerate()
        {
            let lanes = self.value(operand)?;
            operands.push(self.promise(lanes, |name| module.argument_attribute(inst, index, name), &[])?);
        }
        let is_use =
            inst.callee().is_some_and(|callee| callee.as_str().starts_with("use")) && inst.ty.is_void();
        let lanes = match (inst.as_pure(), operands.as_slice()) {
            (None, [truth])
                if inst.intrinsic() == Some("assume") && inst.operands.len() == 2 && truth.len() == 1 =>
            {
                let truth = self.demand(truth[0]);
                self.local.behaviour.assumed.push(truth);
                Some(Lanes::new())
            }
            (None, _) if is_use => {
                self.local.behaviour.used.extend(operands.concat());
                Some(Lanes::new())
            }
            (Some(pure), _) if !matches!(pure.op, Op::Reduce(_)) => self.operation(inst, &pure, &operands)?,
            _ => reduction(inst).filter(|_| self.purpose == Purpose::EachLane).map(|op| {
                operands[0].iter().copied().reduce(|a, b| self.terms.plain(op, &[a, b])).into_iter().collect()
            }),
        };
        let lanes = lanes.map_or_else(|| self.unmodelled(inst, operands), Ok)?;
        self.local.behaviour.operation_count += usize::from(!lanes.is_empty());
        let bounds = module.attached_integers(inst, "range").unwrap_or_default();
        let bounds: Vec<_> = bounds.iter().filter_map(|bound| bound.as_int()).collect();
        self.promise(
            lanes,
            |name| module.result_attribute(inst, name).or(inst.attachment(name).map(|_| "")),
            &bounds,
        )
    }

    fn unmodelled(&mut self, inst: &Inst, operands: Vec<Lanes>) -> Attempt<Lanes> {
        let (what, word) = match (&inst.kind, inst.callee()) {
            (Kind::Pure(op), _) => (What::Operation(*op), op.name().to_owned()),
            (Kind::Load(access), _) if access.is_plain() => (What::Load(access.align), "load".into()),
            (Kind::Call(call), Some(callee))
                if call.bundles.is_empty() && (inst.intrinsic().is_none() || !inst.ty.is_void()) =>
            {
                (What::Call(callee), format!("call @{callee}"))
            }
            (_, callee) => {
                let word = inst
                    .other_opcode()
                    .or(callee.map(Symbol::as_str))
                    .unwrap_or("volatile, atomic or indirect");
                return obstacle(format!(
                    "{} has an instruction ({word}) with effects that are not modelled",
                    self.side()
                ));
            }
        };
        let earlier_calls = if matches!(what, What::Operation(_)) { 0 } else { self.local.calls };
        let identity =
            Identity::Instruction { what, flags: inst.flags, ty: inst.ty, operands, earlier_calls };
        let (index, path) = (self.leaf(identity, inst.name, inst.ty, format!("the `{word}`"))?, self.path());
        self.local.calls += usize::from(self.leaves[index].is_call);
        self.local.behaviour.leaves.push((index, path));
        Ok(self.leaves[index].lanes.clone())
    }

    /// None if it is not modelled.
    fn operation(&mut self, inst: &Inst, pure: &Pure, operands: &[Lanes]) -> Attempt<Option<Lanes>> {
        let (widths, is_rule) = (self.lane_widths(inst.ty)?, self.purpose == Purpose::Rule);
        let first = self.function.type_of(pure.operands[0]);
        let operands = &operands[..pure.operands.len()];
        Ok(Some(match (pure.op, operands) {
            (Op::Int(op), _) if !op.allowed_flags().contains(pure.flags) => return Ok(None),
            (Op::Int(IntOp::ICmp(_)), _)
                if is_rule
                    && first.int_width().is_none()
                    && pure.operands.iter().any(|it| it.as_constant().is_some()) =>
            {
                return Ok(None);
            }
            (Op::Int(op @ IntOp::ICmp(_)), _) if !is_rule && first.address_space().is_some() => {
                let addresses = |lanes: &Lanes| lanes.iter().map(|&lane| self.address(lane)).collect();
                let addresses: Vec<Lanes> = operands.iter().map(addresses).collect();
                self.lanewise(op, pure.flags, &widths, &addresses)
            }
            (Op::Int(op), _) => self.lanewise(op, pure.flags, &widths, operands),
            (Op::WithOverflow(arithmetic), _) => {
                let (values, bits) = widths.split_at(widths.len() / 2);
                let values = self.lanewise(arithmetic.operation().0, Flags::empty(), values, operands);
                [values, self.lanewise(IntOp::Overflows(arithmetic), Flags::empty(), bits, operands)].concat()
            }
            (Op::ExtractValue(path), [whole]) => {
                whole[self.field(first, path[0])?..][..widths.len()].to_vec()
            }
            (Op::InsertValue(path), [whole, part]) => {
                let (mut lanes, start) = (whole.clone(), self.field(first, path[0])?);
                lanes.splice(start..start + part.len(), part.iter().copied());
                lanes
            }
            _ if is_rule => return Ok(None),
            (Op::Cast(CastOp::PtrToInt), [pointers]) => {
                let integer = |&pointer| {
                    let address = self.address(pointer);
                    self.terms.resize(address, widths[0])
                };
                pointers.iter().map(integer).collect()
            }
            (Op::Cast(CastOp::BitCast), [lanes]) => return Ok(self.bitcast(lanes, &widths)),
            (Op::ExtractElement, [lanes, index]) => vec![self.element(lanes, index[0])],
            (Op::InsertElement, [lanes, new, index]) => self.insert(lanes, new[0], index[0]),
            (Op::ShuffleVector, [left, right, mask]) => {
                let both = [&left[..], right].concat();
                let pick = |&index| match self.terms.value(index) {
                    Some(_) => self.element(&both, index),
                    None => self.terms.poison(widths[0]),
                };
                mask.iter().map(pick).collect()
            }
            _ => return Ok(None),
        }))
    }

    /// The first lane of a struct's field.
    fn field(&self, whole: Type, index: u32) -> Attempt<usize> {
        let earlier = (0..index as usize).filter_map(|index| self.pair.module.element_type(whole, index));
        earlier.map(|field| Ok(self.lane_widths(field)?.len())).sum()
    }

    fn lanewise(&mut self, op: IntOp, flags: Flags, widths: &[u32], operands: &[Lanes]) -> Lanes {
        let lane = |(index, &width): (usize, &u32)| {
            let mut operands: Vec<_> = operands.iter().map(|lanes| lanes[index % lanes.len()]).collect();
            if op == IntOp::Freeze {
                let earlier =
                    self.local.freezes.entry(operands[0]).and_modify(|count| *count += 1).or_default();
                return self.terms.freeze(operands[0], *earlier);
            } else if op.is_division() && self.purpose != Purpose::Rule {
                operands = vec![self.here(operands[0], 0), self.here(operands[1], 1)];
            }
            let term = self.terms.operation(op, flags, width, &operands);
            self.local.behaviour.divisions.extend(op.is_division().then_some(term));
            term
        };
        widths.iter().enumerate().map(lane).collect()
    }

    /// Whether `index` is `position`.
    fn is_at(&mut self, index: TermId, position: usize) -> TermId {
        let wanted = Bits::new(self.terms.width(index), position as u128);
        match self.terms.value(index) {
            _ if wanted.unsigned() != position as u128 => self.terms.truth(false),
            Some(known) => self.terms.truth(known == wanted),
            None => self.terms.compare(Predicate::Eq, index, wanted),
        }
    }

    fn element(&mut self, lanes: &[TermId], index: TermId) -> TermId {
        let poison = self.terms.poison(self.terms.width(lanes[0]));
        lanes.iter().enumerate().fold(poison, |rest, (position, &lane)| {
            let is_here = self.is_at(index, position);
            self.terms.select(is_here, lane, rest)
        })
    }

    fn insert(&mut self, lanes: &[TermId], new: TermId, index: TermId) -> Lanes {
        let lane = |(position, &old)| {
            let mut outcomes = vec![old; lanes.len()];
            outcomes[position] = new;
            self.element(&outcomes, index)
        };
        lanes.iter().enumerate().map(lane).collect()
    }

    /// Joins or splits lanes; none if neither is enough.
    fn bitcast(&mut self, lanes: &[TermId], widths: &[u32]) -> Option<Lanes> {
        let (from, to) = (self.terms.width(lanes[0]), widths[0]);
        let is_big_endian = self.pair.module.layout.big_endian;
        let place = |index: u32, count: u32| if is_big_endian { count - 1 - index } else { index };
        let mut result = Lanes::new();
        if from.is_multiple_of(to) {
            for (&lane, index) in lanes.iter().flat_map(|lane| (0..from / to).map(move |index| (lane, index)))
            {
                let shifted = self.terms.with_number(IntOp::LShr, lane, place(index, from / to) * to);
                result.push(self.terms.resize(shifted, to));
            }
        } else if to.is_multiple_of(from) {
            for group in lanes.chunks((to / from) as usize) {
                let piece = |(&lane, index)| {
                    let wide = self.terms.resize(lane, to);
                    self.terms.with_number(IntOp::Shl, wide, place(index, to / from) * from)
                };
                let pieces: Lanes = group.iter().zip(0..).map(piece).collect();
                result.extend(pieces.into_iter().reduce(|a, b| self.terms.plain(IntOp::Or, &[a, b])));
            }
        }
        (!result.is_empty()).then_some(result)
    }
}
