//! Constant expressions over the symbolic constants and the widths of a rule.

use crate::ir::{Bits, Flags, IntOp};
use crate::semantics::Lane;
use crate::synthesis::cone::compute;

/// A width is known by the number of bits that it has in the fold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Formula {
    pub width: u32,
    pub kind: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// The constant that this node of the source matches.
    Symbol(usize),
    Number(i128),
    /// That width, as a number.
    Width(u32),
    SignedMin,
    SignedMax,
    LowBits(Box<Formula>),
    Log2(Box<Formula>),
    Apply(IntOp, Vec<Formula>),
}

/// The widths and constants of one match of a rule.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Instance {
    /// Each width of the fold, with the one that stands for it here. One that is not listed stays as it is.
    pub widths: Vec<(u32, u32)>,
    /// The value of each symbol, by its node.
    pub symbols: Vec<Option<Bits>>,
}

impl Instance {
    pub fn width(&self, own: u32) -> u32 {
        self.widths.iter().find(|&&(known, _)| known == own).map_or(own, |&(_, width)| width)
    }
}

impl Formula {
    pub fn number(width: u32, value: i128) -> Self {
        Self { width, kind: Form::Number(value) }
    }

    pub fn apply<const N: usize>(op: IntOp, width: u32, operands: [&Self; N]) -> Self {
        Self { width, kind: Form::Apply(op, operands.map(Self::clone).into()) }
    }

    pub fn operands(&self) -> &[Self] {
        match &self.kind {
            Form::LowBits(operand) | Form::Log2(operand) => std::slice::from_ref(operand),
            Form::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    pub fn symbol(&self) -> Option<usize> {
        if let Form::Symbol(node) = self.kind { Some(node) } else { None }
    }

    pub fn has_symbol(&self, wanted: &impl Fn(usize) -> bool) -> bool {
        self.symbol().is_some_and(wanted) || self.operands().iter().any(|operand| operand.has_symbol(wanted))
    }

    pub fn is_symbolic(&self) -> bool {
        self.has_symbol(&|_| true)
    }

    pub fn is_intricate(&self) -> bool {
        use IntOp::*;
        matches!(self.kind, Form::Apply(Mul | UDiv | UMin | UMax | SMin | SMax, _))
    }

    /// Whether it is a shift of a shift, or a mask of something, as in `(C1 << C2) >> C2` and `C1 & low_bits(C2)`.
    /// That these give `C1` again says that `C1` has no bits in some place.
    pub fn is_round_trip(&self) -> bool {
        match &self.kind {
            Form::Apply(IntOp::And, operands) => !operands[0].is_intricate(),
            Form::Apply(outer, operands) => {
                outer.is_shift() && matches!(operands[0].kind, Form::Apply(inner, _) if inner.is_shift())
            }
            _ => false,
        }
    }

    /// How hard it is to read.
    pub fn size(&self) -> usize {
        let own = match self.kind {
            Form::Symbol(_) | Form::Number(_) => 0,
            Form::Apply(
                IntOp::Add | IntOp::Sub | IntOp::And | IntOp::Or | IntOp::Xor | IntOp::Shl | IntOp::LShr,
                _,
            ) => 2,
            Form::Apply(..) | Form::Log2(_) => 3,
            _ => 1,
        };
        own + self.operands().iter().map(Self::size).sum::<usize>()
    }

    /// None where a rule that has it does not apply: it is poison, or a number does not fit.
    pub fn value(&self, instance: &Instance) -> Option<Bits> {
        let width = instance.width(self.width);
        let number = |value: i128| {
            let bits = Bits::from_signed(width, value);
            (bits.signed() == value || bits.unsigned() == value as u128).then_some(bits)
        };
        match &self.kind {
            Form::Symbol(node) => instance.symbols[*node],
            Form::Number(value) => number(*value),
            Form::Width(of) => number(instance.width(*of).into()),
            Form::SignedMin => Some(Bits::signed_min(width)),
            Form::SignedMax => Some(Bits::signed_max(width)),
            Form::LowBits(count) => Some(Bits::new(
                width,
                Bits::low_mask(count.value(instance)?.unsigned().min(width.into()) as u32),
            )),
            Form::Log2(operand) => Some(Bits::from_signed(
                width,
                i128::from(width) - 1 - i128::from(operand.value(instance)?.leading_zeros()),
            )),
            Form::Apply(op, operands) => {
                let mut lanes = [Lane::Poison; 2];
                for (lane, operand) in lanes.iter_mut().zip(operands) {
                    *lane = Lane::Value(operand.value(instance)?);
                }
                compute(*op, Flags::empty(), width, &lanes[..operands.len()]).value()
            }
        }
    }
}

/// The formulas of one width that are worth trying, the simplest first.
pub struct Vocabulary {
    /// Those without a symbol, such as 0 and `bit_width - 1`.
    pub fixed: Vec<Formula>,
    /// The symbols, cast to this width where they have another.
    pub symbols: Vec<Formula>,
    /// One operation on those.
    pub short: Vec<Formula>,
    /// The same at another width, and then cast.
    foreign: Vec<Formula>,
}

impl Vocabulary {
    /// `widths` are those that are generic.
    pub fn new(width: u32, widths: &[u32], all_symbols: &[Formula]) -> Self {
        let symbols: Vec<_> = all_symbols.iter().flat_map(|symbol| casts(symbol, width)).collect();
        let mut short: Vec<_> = symbols.iter().flat_map(|symbol| on_one(symbol, widths)).collect();
        for (index, a) in symbols.iter().enumerate() {
            short.extend(symbols[..index].iter().flat_map(|b| on_two(b, a)));
        }
        short.sort_by_key(Formula::size);
        let mut foreign = Vec::new();
        let others: Vec<_> = all_symbols.iter().filter(|symbol| symbol.width != width).collect();
        for (index, a) in others.iter().enumerate() {
            let pairs = others[..index].iter().filter(|b| b.width == a.width).flat_map(|b| on_two(b, a));
            foreign.extend(
                on_one(a, widths).into_iter().chain(pairs).flat_map(|formula| casts(&formula, width)),
            );
        }
        Self { fixed: fixed(width, widths), symbols, short, foreign }
    }

    /// Those with up to two operations that are `value` at `instance`, the simplest first.
    pub fn equal_to(&self, value: Bits, instance: &Instance) -> Vec<Formula> {
        const MAX_FORMULAS: usize = 200;
        let longer = self.short.iter().flat_map(|a| {
            on_one(a, &[]).into_iter().chain(self.symbols.iter().flat_map(move |b| on_two(a, b)))
        });
        let known = self.symbols.iter().chain(&self.fixed).chain(&self.short).chain(&self.foreign).cloned();
        let mut found: Vec<_> =
            known.chain(longer).filter(|formula| formula.value(instance) == Some(value)).collect();
        found.sort_by_key(Formula::size);
        found.truncate(MAX_FORMULAS);
        found
    }
}

fn fixed(width: u32, widths: &[u32]) -> Vec<Formula> {
    let of = |kind| Formula { width, kind };
    let [zero, one, all_ones] = [0, 1, -1].map(|value| Formula::number(width, value));
    let mut formulas = vec![zero, one.clone(), all_ones.clone(), of(Form::SignedMin), of(Form::SignedMax)];
    for &other in widths {
        let bits = of(Form::Width(other));
        let last = Formula::apply(IntOp::Sub, width, [&bits, &one]);
        if other < width {
            for count in [&bits, &last] {
                formulas.push(of(Form::LowBits(Box::new(count.clone()))));
                formulas
                    .extend([&one, &all_ones].map(|base| Formula::apply(IntOp::Shl, width, [base, count])));
            }
            formulas.push(Formula::apply(IntOp::Sub, width, [&of(Form::Width(width)), &bits]));
        }
        formulas.extend([bits, last]);
    }
    formulas.push(Formula::number(width, 2));
    formulas.sort_by_key(Formula::size);
    formulas
}

fn casts(formula: &Formula, width: u32) -> Vec<Formula> {
    let ops: &[IntOp] = match formula.width.cmp(&width) {
        std::cmp::Ordering::Equal => return vec![formula.clone()],
        std::cmp::Ordering::Less => &[IntOp::ZExt, IntOp::SExt],
        std::cmp::Ordering::Greater => &[IntOp::Trunc],
    };
    ops.iter().map(|&op| Formula::apply(op, width, [formula])).collect()
}

fn on_one(a: &Formula, widths: &[u32]) -> Vec<Formula> {
    use IntOp::*;
    let width = a.width;
    let of = |kind| Formula { width, kind };
    let [zero, one, all_ones] = &[0, 1, -1].map(|value| Formula::number(width, value));
    let sign = &of(Form::SignedMin);
    let binary = [
        (Xor, a, all_ones),
        (Sub, zero, a),
        (Add, a, one),
        (Sub, a, one),
        (Shl, one, a),
        (Shl, all_ones, a),
        (LShr, all_ones, a),
        (Xor, a, sign),
    ];
    let mut formulas = vec![of(Form::LowBits(Box::new(a.clone()))), of(Form::Log2(Box::new(a.clone())))];
    formulas.extend(binary.map(|(op, left, right)| Formula::apply(op, width, [left, right])));
    formulas.push(Formula::apply(Cttz, width, [a]));
    formulas.extend(widths.iter().map(|&other| Formula::apply(Sub, width, [&of(Form::Width(other)), a])));
    formulas
}

fn on_two<'a>(a: &'a Formula, b: &'a Formula) -> impl Iterator<Item = Formula> + use<'a> {
    use IntOp::*;
    let symmetric = [Add, And, Or, Xor, Mul, UMin, UMax, SMin, SMax].map(|op| (op, a, b));
    let ordered = [Sub, Shl, LShr, AShr, UDiv].into_iter().flat_map(move |op| [(op, a, b), (op, b, a)]);
    symmetric.into_iter().chain(ordered).map(|(op, left, right)| Formula::apply(op, a.width, [left, right]))
}
