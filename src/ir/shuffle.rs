//! The operations that only move lanes, and where each lane of their results comes from.

use super::{Bits, Constant, ConstantKind, IntOp, Lanes, Op, Type};

/// Where one lane of a result comes from. A scalar counts as a vector of one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Operand {
        position: usize,
        lane: usize,
    },
    Poison,
    /// An `undef` in a mask. That gives a poison lane since LLVM 17 and an `undef` lane before, so only another
    /// such mask or a value that is never poison refines it in all releases.
    UndefPick,
}

impl Op {
    /// Where lane `lane` of the result comes from, if this operation only moves it and its constant operands say
    /// from where. `first` is the type of the first operand.
    ///
    /// A `select` on a constant vector moves lanes too. Its flags only add poison or choices.
    pub fn origin(
        self,
        lane: usize,
        first: Type,
        constant: impl Fn(usize) -> Option<Constant>,
    ) -> Option<Origin> {
        let length = first.fixed_length()?;
        let index = |position| Some(constant(position)?.as_int()?.unsigned());
        let entry = |position| constant(position).and_then(|whole| whole.lane(lane));
        let from = |position, lane| Origin::Operand { position, lane };
        Some(match self {
            Self::ExtractElement => match index(1)? {
                index if index < length as u128 => from(0, index as usize),
                _ => Origin::Poison,
            },
            Self::InsertElement => match index(2)? {
                index if index == lane as u128 => from(1, 0),
                index if index < length as u128 => from(0, lane),
                _ => Origin::Poison,
            },
            Self::ShuffleVector => pick(entry(2)?, length)?,
            Self::Int(IntOp::Select) => match entry(0)? {
                condition if condition.is_poison() => Origin::Poison,
                condition => from(if condition.as_int()?.is_zero() { 2 } else { 1 }, lane),
            },
            _ => return None,
        })
    }
}

/// What an entry of a mask picks from two operands of `length` lanes each.
fn pick(entry: Constant, length: usize) -> Option<Origin> {
    match entry.kind() {
        ConstantKind::Poison => Some(Origin::Poison),
        ConstantKind::Undef => Some(Origin::UndefPick),
        _ => {
            let index = entry.as_int()?.unsigned() as usize;
            (index < 2 * length).then(|| Origin::Operand { position: index / length, lane: index % length })
        }
    }
}

impl Type {
    /// The number of lanes of a vector that is not scalable.
    pub fn fixed_length(self) -> Option<usize> {
        self.lanes().filter(|lanes| !lanes.scalable).map(|lanes| lanes.count as usize)
    }

    /// The vector of `length` lanes of this type, or of its lanes' type.
    pub fn with_length(self, length: usize) -> Self {
        self.scalar().with_lanes(Some(Lanes { count: length as u32, scalable: false }))
    }
}

impl Constant {
    /// One lane of a vector. A scalar is the same in every lane.
    pub fn lane(self, index: usize) -> Option<Self> {
        if self.ty().lanes().is_some() { self.element(index, self.ty().scalar()) } else { Some(self) }
    }

    /// The vector of these lanes, of which there is at least one.
    pub fn vector(lanes: Vec<Self>) -> Self {
        let ty = lanes[0].ty().with_length(lanes.len());
        let is_poison = lanes.iter().all(|lane| lane.is_poison());
        Self::new(ty, if is_poison { ConstantKind::Poison } else { ConstantKind::Aggregate(lanes) })
    }

    /// The mask of a shuffle whose operands have `length` lanes each.
    pub fn mask(picks: impl Iterator<Item = Origin>, length: usize) -> Self {
        let entry = |pick| match pick {
            Origin::Operand { position, lane } => {
                Self::scalar(Bits::new(32, (position * length + lane) as u128))
            }
            Origin::Poison => Self::poison(Type::int(32)),
            Origin::UndefPick => Self::new(Type::int(32), ConstantKind::Undef),
        };
        Self::vector(picks.map(entry).collect())
    }
}
