//! Binary decision diagrams: a form of Boolean functions in which equal functions are identical.

use std::ops::Not;

use rustc_hash::FxHashMap;

/// A Boolean function. The lowest bit negates the node that the others name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Bit(u32);

/// A variable. Lower ones are decided first.
pub type Level = u32;

impl Bit {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        self.negated_if(true)
    }
}

/// `low` is never negated, which makes the form unique.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Decision {
    level: Level,
    low: Bit,
    high: Bit,
}

pub struct Diagrams {
    nodes: Vec<Decision>,
    unique: FxHashMap<Decision, Bit>,
    choices: FxHashMap<(Bit, Bit, Bit), Bit>,
    /// The steps that are left. Once they are used up, results mean nothing.
    pub fuel: u32,
}

impl Diagrams {
    pub fn new(fuel: u32) -> Self {
        const USUAL_SIZE: u32 = 890;
        let size = fuel.min(USUAL_SIZE) as usize;
        Self {
            nodes: vec![Decision { level: Level::MAX, low: Bit::FALSE, high: Bit::FALSE }],
            unique: FxHashMap::with_capacity_and_hasher(size, Default::default()),
            choices: FxHashMap::with_capacity_and_hasher(size, Default::default()),
            fuel,
        }
    }

    pub fn variable(&mut self, level: Level) -> Bit {
        self.decide(level, Bit::FALSE, Bit::TRUE)
    }

    fn decide(&mut self, level: Level, low: Bit, high: Bit) -> Bit {
        if low == high {
            return low;
        }
        let negate = low.is_negated();
        let node = Decision { level, low: low.negated_if(negate), high: high.negated_if(negate) };
        let bit = self.unique.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            Bit((self.nodes.len() as u32 - 1) << 1)
        });
        bit.negated_if(negate)
    }

    fn top(&self, bit: Bit) -> Decision {
        let Decision { level, low, high } = self.nodes[bit.0 as usize >> 1];
        Decision { level, low: low.negated_if(bit.is_negated()), high: high.negated_if(bit.is_negated()) }
    }

    /// If, then, else. It recurses once for each variable at most.
    #[inline]
    pub fn choose(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        let (condition, yes, no) =
            if condition.is_negated() { (!condition, no, yes) } else { (condition, yes, no) };
        let given = |arm: Bit, truth: bool| {
            if arm.0 >> 1 == condition.0 >> 1 { Bit::constant(truth != arm.is_negated()) } else { arm }
        };
        if condition == Bit::FALSE {
            return no;
        }
        let (yes, no) = (given(yes, true), given(no, false));
        if yes == no || self.fuel == 0 {
            return no;
        } else if yes.max(no) == Bit::TRUE {
            return condition.negated_if(no == Bit::TRUE);
        }
        let negate = no.is_negated();
        self.expand(condition, yes.negated_if(negate), no.negated_if(negate)).negated_if(negate)
    }

    /// A choice that its form does not decide, by its cases for the first variable.
    fn expand(&mut self, condition: Bit, yes: Bit, no: Bit) -> Bit {
        if let Some(&known) = self.choices.get(&(condition, yes, no)) {
            return known;
        }
        self.fuel -= 1;
        let level = self.top(condition).level.min(self.top(yes).level).min(self.top(no).level);
        let cases = |bit: Bit| match self.top(bit) {
            top if top.level == level => (top.low, top.high),
            _ => (bit, bit),
        };
        let (first, second, third) = (cases(condition), cases(yes), cases(no));
        let (low, high) = (self.choose(first.0, second.0, third.0), self.choose(first.1, second.1, third.1));
        let result = self.decide(level, low, high);
        self.choices.insert((condition, yes, no), result);
        result
    }

    pub fn and(&mut self, a: Bit, b: Bit) -> Bit {
        self.choose(a.min(b), a.max(b), Bit::FALSE)
    }

    pub fn or(&mut self, a: Bit, b: Bit) -> Bit {
        !self.and(!a, !b)
    }

    pub fn xor(&mut self, a: Bit, b: Bit) -> Bit {
        self.choose(a.min(b), !a.max(b), a.max(b))
    }

    /// Values of the variables that make `bit` true, as near to `preferred` as can be. `bit` is not false.
    pub fn witness<P: Fn(Level) -> bool>(
        &self,
        mut bit: Bit,
        preferred: P,
    ) -> impl Fn(Level) -> bool + use<P> {
        let mut exceptions = Vec::new();
        while bit > Bit::TRUE {
            let Decision { level, low, high } = self.top(bit);
            let (wanted, other) = if preferred(level) { (high, low) } else { (low, high) };
            exceptions.extend((wanted == Bit::FALSE).then_some(level));
            bit = if wanted == Bit::FALSE { other } else { wanted };
        }
        move |level| preferred(level) != exceptions.binary_search(&level).is_ok()
    }

    pub fn value(&self, mut bit: Bit, variables: &impl Fn(Level) -> bool) -> bool {
        while bit > Bit::TRUE {
            let Decision { level, low, high } = self.top(bit);
            bit = if variables(level) { high } else { low };
        }
        bit == Bit::TRUE
    }
}
