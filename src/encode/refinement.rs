//! Whether what the target shows is something that the source may show.

use super::memory::Written;
use super::{Encoder, Memory, Modelled, Scalar, Scene, Side};
use crate::circuit::Wire;

/// The most bytes that a counterexample lists.
const MAX_SHOWN: usize = 8;

/// One look at some scalars of both sides.
pub struct Comparison {
    pub source: Vec<Scalar>,
    pub target: Vec<Scalar>,
    /// For each scalar, whether the target's may stand for the source's.
    lanes: Vec<Wire>,
    /// Where the scalars are bytes of memory, their addresses.
    addresses: Vec<Wire>,
    pub holds: Wire,
}

impl Encoder<'_> {
    /// Whether `target` may stand for `source`: the source is poison, or it has the same bits and no more rights.
    pub fn refines(&mut self, source: Scalar, target: Scalar) -> Wire {
        let same_bits = self.circuit.same(source.bits, target.bits);
        let same_rights = self.keeps_provenance(source, target, same_bits);
        let reasons = [self.circuit.is_poison(source.bits), self.circuit.all([same_bits, same_rights])];
        self.circuit.any(reasons)
    }

    /// Compares one use of each.
    pub fn compare(&mut self, source: &[Scalar], target: &[Scalar]) -> Comparison {
        debug_assert!(self.side == Side::Source);
        let must_not_round: Vec<_> =
            source.iter().zip(target).map(|(old, new)| self.must_not_round(old.bits, new.bits)).collect();
        let (source, target) = (self.settle(source), self.settle(target));
        let mut lanes = Vec::new();
        for ((&old, &new), must_not_round) in source.iter().zip(&target).zip(must_not_round) {
            lanes.push(if must_not_round {
                self.circuit.is_poison(old.bits)
            } else {
                self.refines(old, new)
            });
        }
        Comparison {
            holds: self.circuit.all(lanes.iter().copied()),
            source,
            target,
            lanes,
            addresses: Vec::new(),
        }
    }

    /// Compares what other code can see of the source's memory and the target's.
    pub fn compare_memories(
        &mut self,
        memories: [&Memory; 2],
        escaped: &[(Wire, Wire)],
    ) -> Modelled<Comparison> {
        let written = self.written_bytes(memories, escaped)?;
        let side = |byte: fn(&Written) -> Scalar| Vec::from_iter(written.iter().map(byte));
        let addresses = written.iter().map(|it| it.address).collect();
        Ok(Comparison { addresses, ..self.compare(&side(|it| it.source), &side(|it| it.target)) })
    }
}

impl Comparison {
    /// A line for each byte of memory that is wrong, with the names of the source and the target.
    pub fn wrong_bytes(&self, scene: &Scene, [source, target]: [&str; 2]) -> Vec<String> {
        let mut wrong: Vec<_> =
            (0..self.lanes.len()).filter(|&index| !scene.holds(self.lanes[index])).collect();
        wrong.sort_by_key(|&index| scene.number(self.addresses[index]));
        wrong.dedup_by_key(|index| scene.number(self.addresses[*index]));
        let line = |&index: &usize| {
            let [before, after] = [&self.source, &self.target].map(|bytes| scene.byte(bytes[index]));
            format!(
                "at {:#x}, {source} leaves {before} and {target} leaves {after}",
                scene.number(self.addresses[index])
            )
        };
        wrong.iter().take(MAX_SHOWN).map(line).collect()
    }
}
