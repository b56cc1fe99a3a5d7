//! The types at which a rule is checked.

mod describe;

use std::sync::LazyLock;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::terms::constant;
use crate::encode::{Encoder, Licence};
use crate::ir::{Bits, DataLayout, FloatKind, Lanes, Module, Type, TypeKind};
use crate::rules::{Operator, Rule, ScalarType, Shape, ShapeId, Term, TermId, TermKind, TypeId, Width};
use crate::rules::{is_width, reachable};
use crate::semantics::Lane;

/// Bounds the search for a rule with very many parameters.
const MAX_COMBINATIONS: usize = 20_000;

/// The most typings in one tier of a rule that is not about integers alone.
const MAX_COVER: usize = 40;

/// The most combinations of common types that a rule is tested at beforehand.
const MAX_COMMON: usize = 6000;

const MAX_LENGTH: u128 = 64;

/// The value of a length that is a scalar.
const SCALAR: u32 = 0;

/// Any type that is a pointer has this plus its width as its value.
const POINTER: u32 = 1000;

/// A float parameter has its precision as its value, which orders the kinds by how hard they are.
const BFLOAT: u32 = 8;
const HALF: u32 = 11;
const FLOAT: u32 = 24;
const DOUBLE: u32 = 53;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tier {
    /// A rule counts as proved only if the solver finishes at all of these.
    Small,
    Usual,
    /// Where a rule is only tested. These show what holds just for powers of two, or up to 64 bits.
    Unusual,
    /// For a rule that applies in no other tier.
    Remaining,
    /// What programs mostly have. Each combination is at least tested, so a match there needs no test of its own.
    Common,
}

/// Something about the types of a rule that does not follow from the rest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Parameter {
    Type(TypeId),
    Length(ShapeId),
    /// Its value is 1 for big-endian.
    ByteOrder,
}

/// A type for each term of a rule.
#[derive(Clone, Default)]
pub struct Typing {
    /// The value of each parameter.
    pub values: Vec<u32>,
    scalars: SecondaryMap<TypeId, Option<Type>>,
    lengths: SecondaryMap<ShapeId, Option<u32>>,
    pub is_big_endian: bool,
    /// The lanes of the symbolic constants, where a claim is about one match only.
    pub constants: SecondaryMap<TermId, Vec<Lane>>,
}

impl PartialEq for Typing {
    fn eq(&self, other: &Self) -> bool {
        self.values == other.values
    }
}

/// A pointer of 64 bits is in address space 0, and any other in the space that has its width as number.
fn pointer(width: u32) -> Type {
    Type::pointer(if width == 64 { 0 } else { width })
}

impl Typing {
    /// A module with the layout that the pointers of a typing need.
    pub fn module(&self) -> &'static Module {
        static MODULES: LazyLock<[Module; 2]> = LazyLock::new(|| {
            ["e", "E"].map(|order| {
                let widths = (8..=Bits::MAX_WIDTH).step_by(8).map(|width| format!("-p{width}:{width}:8"));
                let layout = DataLayout::parse(&format!("{order}{}", String::from_iter(widths))).ok();
                Module { layout: layout.expect("the layout is well formed"), ..Module::default() }
            })
        });
        &MODULES[usize::from(self.is_big_endian)]
    }

    /// `void` for memory.
    pub fn type_of(&self, rule: &Rule, term: TermId) -> Type {
        self.known_type(rule, term).expect("a complete typing has all types")
    }

    fn known_type(&self, rule: &Rule, term: TermId) -> Option<Type> {
        let (term, count) = (&rule.terms[term], self.lengths[rule.terms[term].shape]?);
        let scalar = self.scalars[term.ty]?;
        let shaped = scalar.with_lanes((count != SCALAR).then_some(Lanes { count, scalable: false }));
        Some(if let ScalarType::Overflow(_) = rule.types[term.ty] { shaped.with_overflow() } else { shaped })
    }

    /// The number of bits of an integer, a float or a pointer.
    pub fn bits(&self, ty: TypeId) -> Option<u32> {
        let ty = self.scalars[ty]?;
        ty.lane_width().or(ty.address_space().map(|space| if space == 0 { 64 } else { space }))
    }

    /// The number of lanes, which is 1 for a scalar.
    pub fn length(&self, shape: ShapeId) -> Option<u32> {
        Some(self.lengths[shape]?.max(1))
    }

    /// Whether no parameter is larger than in `other`.
    pub fn is_easier_than(&self, other: &Self) -> bool {
        self.values.iter().zip(&other.values).all(|(a, b)| a <= b)
    }
}

pub struct Parameters<'a> {
    rule: &'a Rule,
    pub list: Vec<Parameter>,
    licence: Licence,
    /// Whether one lane stands for all shapes.
    is_lanewise: bool,
    /// The types of the addresses of its loads and stores.
    addresses: Vec<TypeId>,
}

impl<'a> Parameters<'a> {
    pub fn of(rule: &'a Rule, licence: Licence) -> Self {
        let is_symbolic = |id: &TermId| matches!(rule.terms[*id].kind, TermKind::Symbolic(_));
        let is_open = |term| reachable(&rule.terms, [term], |_| true).iter().any(is_symbolic);
        let types = rule.types.iter().filter(|(_, ty)| match **ty {
            ScalarType::Int(Width::Computed(term)) => is_open(term),
            ScalarType::Int(width) => matches!(width, Width::Matched(_) | Width::Register(_)),
            ScalarType::Float(kind, _) => kind.is_none(),
            ScalarType::Pointer(_) | ScalarType::Any(_) => true,
            ScalarType::Overflow(_) | ScalarType::Memory => false,
        });
        let is_lanewise = rule.is_lanewise();
        let shapes = rule.shapes.iter().filter(|(_, shape)| match **shape {
            Shape::Matched(_) | Shape::Vector(_) => !is_lanewise,
            Shape::Computed(term) => !is_lanewise && is_open(term),
            Shape::Scalar | Shape::Fixed(_) => false,
        });
        let accesses = rule
            .terms
            .values()
            .filter(|term| matches!(term.operator(), Some(Operator::Load | Operator::Store)));
        let addresses: Vec<_> =
            accesses.map(|term| rule.terms[term.operands()[term.operands().len() - 2]].ty).collect();
        let sees_order = rule.terms.iter().any(|(id, term)| {
            matches!(term.kind, TermKind::BigEndian)
                || term.operator() == Some(Operator::BITCAST) && rule.mixes_lanes(id)
        });
        let order = (sees_order || !addresses.is_empty()).then_some(Parameter::ByteOrder);
        let list =
            types.map(|(id, _)| Parameter::Type(id)).chain(shapes.map(|(id, _)| Parameter::Length(id)));
        Self { rule, list: list.chain(order).collect(), licence, is_lanewise, addresses }
    }

    /// The value of a float parameter that is this kind.
    pub fn value_of(kind: FloatKind) -> u32 {
        kind.precision()
    }

    fn pool(&self, parameter: Parameter, tier: Tier) -> &'static [u32] {
        const EVERY: [u32; Bits::MAX_WIDTH as usize] = {
            let (mut widths, mut index) = ([0; _], 0);
            while index < widths.len() {
                widths[index] = index as u32 + 1;
                index += 1;
            }
            widths
        };
        let by_tier = |pools: [&'static [u32]; 5]| pools[tier as usize];
        let ty = match parameter {
            Parameter::ByteOrder => return &[0, 1],
            Parameter::Length(shape) => {
                let lengths = by_tier([
                    &[SCALAR, 1, 2, 3],
                    &[SCALAR, 2, 4],
                    &[SCALAR, 3, 5, 8],
                    &[SCALAR, 1, 2, 3, 4, 6, 8, 16],
                    &[SCALAR, 2, 4, 8, 16],
                ]);
                return if matches!(self.rule.shapes[shape], Shape::Matched(_)) {
                    lengths
                } else {
                    &lengths[1..]
                };
            }
            Parameter::Type(ty) => self.rule.types[ty],
        };
        let small: &[u32] = if self.addresses.is_empty() { &[1, 2, 3, 4] } else { &[8, 16] };
        let (usual, unusual): (&[u32], _) = (&[1, 8, 16, 32, 64], &[5, 6, 7, 24, 33, 48, 128]);
        let every = if self.list.len() > 2 { &EVERY[..64] } else { &EVERY };
        match ty {
            ScalarType::Float(..) if self.licence == Licence::Algebra && tier != Tier::Common => {
                &[FLOAT, DOUBLE]
            }
            ScalarType::Float(..) if tier == Tier::Small => &[HALF],
            ScalarType::Float(..) => &[BFLOAT, HALF, FLOAT, DOUBLE],
            ScalarType::Pointer(_) => by_tier([&[8], &[32, 64], &[16, 64], &[8, 16, 32, 64], &[32, 64]]),
            ScalarType::Any(_) => {
                let usual = if self.addresses.is_empty() { usual } else { &[1, 32, 64, POINTER + 64] };
                by_tier([small, usual, unusual, every, &[1, 8, 16, 32, 64, POINTER + 32, POINTER + 64]])
            }
            _ => by_tier([small, usual, unusual, every, &[1, 8, 16, 32, 64, 128]]),
        }
    }

    fn combinations(&self, tier: Tier) -> usize {
        self.list.iter().fold(1, |count, &parameter| count.saturating_mul(self.pool(parameter, tier).len()))
    }

    /// The values of each parameter in [`Tier::Common`]. None if the rule is not tested at all their combinations.
    pub fn common_values(&self) -> Option<Vec<&'static [u32]>> {
        let pools = self.list.iter().map(|&parameter| self.pool(parameter, Tier::Common));
        (self.combinations(Tier::Common) <= MAX_COMMON).then(|| pools.collect())
    }

    /// Whether all loads and stores have pointers of one width. The prover models no others.
    pub fn has_one_space(&self, values: &[u32]) -> bool {
        let value_of =
            |ty| self.list.iter().position(|&it| it == Parameter::Type(ty)).map(|index| values[index]);
        self.addresses.iter().all(|&ty| value_of(ty) == value_of(self.addresses[0]))
    }

    /// The value of a parameter that is this scalar type of a program. None if no typing can stand for it.
    pub fn value_in(&self, parameter: TypeId, ty: Type, layout: &DataLayout) -> Option<u32> {
        let is_any = matches!(self.rule.types[parameter], ScalarType::Any(_));
        let bits = match *ty.kind() {
            TypeKind::Float(kind) if !is_any => return Some(Self::value_of(kind)),
            TypeKind::Float(kind) => Some(kind.width()),
            TypeKind::Int(width) => Some(width),
            TypeKind::Pointer { space, .. } => Some(layout.index_width(space)).filter(|bits| bits % 8 == 0),
            _ => None,
        };
        let sees_bits = || {
            let mut operators = self.rule.terms.values().filter_map(Term::operator);
            !self.addresses.is_empty() || operators.any(|op| op == Operator::BITCAST)
        };
        match bits.filter(|&bits| bits <= Bits::MAX_WIDTH) {
            Some(bits) if is_any && ty.address_space().is_some() => Some(POINTER + bits),
            // To a rule that only picks or compares values, a struct or an `i256` is like any other.
            None if is_any && !sees_bits() => Some(64),
            bits => bits,
        }
    }

    /// Whether all combinations of a tier are taken, and not just enough to cover each pair of values.
    fn takes_all(&self) -> bool {
        let is_width = |parameter: &Parameter| matches!(*parameter, Parameter::Type(ty) if matches!(self.rule.types[ty], ScalarType::Int(_) | ScalarType::Any(_)));
        self.list.iter().all(is_width)
    }

    /// The typings of a tier that `is_wanted` accepts, the easiest first.
    pub fn typings(&self, tier: Tier, mut is_wanted: impl FnMut(&Typing) -> bool) -> Vec<Typing> {
        let pools: Vec<_> = self.list.iter().map(|&parameter| self.pool(parameter, tier)).collect();
        let count = self.combinations(tier);
        if tier == Tier::Common && count > MAX_COMMON {
            return Vec::new();
        }
        let mut random = fastrand::Rng::with_seed(0);
        let mut indices: Vec<_> = match count <= MAX_COMBINATIONS {
            true => (0..count).collect(),
            false => (0..MAX_COMBINATIONS).map(|_| random.usize(..count)).collect(),
        };
        let takes_all = self.takes_all() || tier == Tier::Common;
        if !takes_all {
            random.shuffle(&mut indices);
        }
        let (mut covered, mut all) = (FxHashSet::default(), Vec::new());
        for mut index in indices {
            let mut values = vec![0; pools.len()];
            for (value, pool) in values.iter_mut().zip(&pools).rev() {
                (*value, index) = (pool[index % pool.len()], index / pool.len());
            }
            let pairs = || {
                (0..values.len())
                    .flat_map(|b| (0..=b).map(move |a| (a, b)))
                    .map(|(a, b)| (a, values[a], b, values[b]))
            };
            if !takes_all && (all.len() == MAX_COVER || pairs().all(|pair| covered.contains(&pair))) {
                continue;
            }
            if let Some(typing) = self.complete(&values).filter(|typing| is_wanted(typing)) {
                covered.extend(pairs().filter(|_| !takes_all));
                all.push(typing);
            }
        }
        all.sort_by(|a, b| (a.values.iter().max(), &a.values).cmp(&(b.values.iter().max(), &b.values)));
        all.dedup();
        all
    }

    /// All types, if the rule is well typed with these values of its parameters.
    pub fn complete(&self, values: &[u32]) -> Option<Typing> {
        let rule = self.rule;
        let given =
            |wanted| self.list.iter().position(|&parameter| parameter == wanted).map(|index| values[index]);
        let mut typing = Typing {
            values: values.to_vec(),
            is_big_endian: given(Parameter::ByteOrder) == Some(1),
            ..Typing::default()
        };
        for (id, shape) in &rule.shapes {
            typing.lengths[id] = match *shape {
                _ if self.is_lanewise => Some(SCALAR),
                Shape::Scalar => Some(SCALAR),
                Shape::Fixed(length) => Some(length),
                _ => given(Parameter::Length(id)),
            };
        }
        // A width may be computed from a length and a length from a width, so a second pass fills in the rest.
        for _ in 0..2 {
            for (id, ty) in &rule.types {
                typing.scalars[id] =
                    typing.scalars[id].or_else(|| self.scalar(*ty, given(Parameter::Type(id)), &typing));
            }
            for (id, shape) in &rule.shapes {
                if let (Shape::Computed(term), None) = (*shape, typing.lengths[id]) {
                    let length =
                        self.compute(term, &typing).filter(|length| (1..=MAX_LENGTH).contains(length));
                    typing.lengths[id] = length.map(|length| length as u32);
                }
            }
        }
        (self.has_one_space(values) && rule.terms.keys().all(|id| self.is_typed(id, &typing)))
            .then_some(typing)
    }

    fn scalar(&self, ty: ScalarType, value: Option<u32>, typing: &Typing) -> Option<Type> {
        Some(match ty {
            ScalarType::Int(Width::Fixed(bits)) => Type::int(bits),
            ScalarType::Int(Width::Register(of)) => {
                Type::int(value.filter(|&bits| Some(bits) > typing.bits(of))?)
            }
            ScalarType::Int(Width::SizeOf(of)) => Type::int(typing.bits(of)?),
            ScalarType::Int(Width::Computed(term)) if value.is_none() => {
                Type::int(self.compute(term, typing).filter(|&bits| is_width(bits))? as u32)
            }
            ScalarType::Any(_) if value? > POINTER => pointer(value? - POINTER),
            ScalarType::Int(_) | ScalarType::Any(_) => Type::int(value?),
            ScalarType::Float(kind, _) => Type::float(kind.or_else(|| {
                FloatKind::MODELLED.into_iter().find(|&kind| value == Some(Self::value_of(kind)))
            })?),
            ScalarType::Pointer(_) => pointer(value?),
            ScalarType::Overflow(of) => typing.scalars[of]?,
            ScalarType::Memory => Type::void(),
        })
    }

    fn is_typed(&self, id: TermId, typing: &Typing) -> bool {
        let rule = self.rule;
        let is_known = match rule.terms[id].kind {
            TermKind::WidthOf(ty) => typing.bits(ty).is_some(),
            TermKind::LengthOf(shape) => typing.length(shape).is_some(),
            _ => true,
        };
        let has_type = |&id: &TermId| typing.known_type(rule, id).is_some();
        is_known
            && has_type(&id)
            && rule.terms[id].operands().iter().all(has_type)
            && rule.is_well_typed(id, |id| typing.type_of(rule, id))
    }

    /// The value of a constant term that has no symbolic constant in it.
    fn compute(&self, root: TermId, typing: &Typing) -> Option<u128> {
        let (mut encoder, mut values) = (Encoder::new(typing.module(), Licence::Strict), SecondaryMap::new());
        for id in reachable(&self.rule.terms, [root], |_| true) {
            let term = Some(&self.rule.terms[id]).filter(|_| self.is_typed(id, typing))?;
            let operands =
                term.operands().iter().map(|&id| Option::clone(&values[id])).collect::<Option<Vec<_>>>()?;
            values[id] = constant(&mut encoder, self.rule, typing, id, &operands).ok();
        }
        Some(encoder.circuit.fixed(values[root].as_ref()?.lanes[0].bits)?.value()?.unsigned())
    }

    /// Whether the types are those in which a counterexample is easiest to read: bytes, floats and usual pointers.
    pub fn is_familiar(&self, typing: &Typing) -> bool {
        let of = |wanted: fn(ScalarType) -> bool| {
            let is_wanted = move |(parameter, _): &(&Parameter, &u32)| matches!(**parameter, Parameter::Type(ty) if wanted(self.rule.types[ty]));
            self.list.iter().zip(&typing.values).filter(is_wanted).map(|(_, &value)| value)
        };
        of(|ty| matches!(ty, ScalarType::Int(_) | ScalarType::Any(_))).min().is_none_or(|width| width == 8)
            && of(|ty| matches!(ty, ScalarType::Float(..))).all(|kind| kind >= FLOAT)
            && of(|ty| matches!(ty, ScalarType::Pointer(_))).all(|width| width == 64)
    }
}
