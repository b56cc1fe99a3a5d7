//! The shortest form of a bitwise function that depends on up to three inputs.

use std::sync::LazyLock;

use smallvec::SmallVec;

use super::cone::{Cone, Expr, Terms, members};
use crate::ir::{Bits, IntOp};

/// The truth tables of six inputs. Their low bytes are those of the first three alone.
const INPUTS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

const GATES: [IntOp; 3] = [IntOp::And, IntOp::Or, IntOp::Xor];

pub fn is_gate(op: IntOp) -> bool {
    GATES.contains(&op)
}

fn gate(op: IntOp, a: u64, b: u64) -> u64 {
    match op {
        IntOp::And => a & b,
        IntOp::Or => a | b,
        _ => a ^ b,
    }
}

/// The functions of three inputs by the size of their shortest forms, and that size for each truth table.
struct Sizes {
    by_size: Vec<Vec<u8>>,
    of: [usize; 256],
}

static SIZES: LazyLock<Sizes> = LazyLock::new(|| {
    let given = vec![INPUTS[0] as u8, INPUTS[1] as u8, INPUTS[2] as u8, u8::MAX, 0];
    let mut sizes = Sizes {
        of: std::array::from_fn(|table| if given.contains(&(table as u8)) { 0 } else { usize::MAX }),
        by_size: vec![given],
    };
    while sizes.of.contains(&usize::MAX) {
        let size = sizes.by_size.len();
        let mut tables: Vec<u8> = sizes
            .splits(size)
            .map(|(op, a, b)| gate(op, a.into(), b.into()) as u8)
            .filter(|&table| sizes.of[usize::from(table)] > size)
            .collect();
        tables.sort_unstable();
        tables.dedup();
        tables.iter().for_each(|&table| sizes.of[usize::from(table)] = size);
        sizes.by_size.push(tables);
    }
    sizes
});

impl Sizes {
    /// Each gate on two shortest forms that has this size in all.
    fn splits(&self, size: usize) -> impl Iterator<Item = (IntOp, u8, u8)> {
        (0..size.div_ceil(2)).flat_map(move |small| {
            let pairs = self.by_size[size - 1 - small]
                .iter()
                .flat_map(move |&a| self.by_size[small].iter().map(move |&b| (a, b)));
            pairs.flat_map(|(a, b)| GATES.map(|op| (op, a, b)))
        })
    }

    /// The shortest forms of a function, up to a number that is enough to choose from.
    fn forms(&self, table: u8, inputs: &[usize], width: u32) -> Vec<Expr> {
        const MAX_FORMS: usize = 48;
        let size = self.of[usize::from(table)];
        if size == 0 {
            return match INPUTS[..3].iter().position(|&input| input as u8 == table) {
                Some(input) => inputs.get(input).map(|&term| Expr::Term(term)).into_iter().collect(),
                None => vec![Expr::Constant(Bits::from_signed(width, (table as i8).into()))],
            };
        }
        let splits = self.splits(size).filter(|&(op, a, b)| gate(op, a.into(), b.into()) as u8 == table);
        let forms = splits.flat_map(|(op, a, b)| {
            let rights = self.forms(b, inputs, width);
            self.forms(a, inputs, width).into_iter().flat_map(move |left| {
                rights.clone().into_iter().map(move |right| Expr::apply(op, width, [left.clone(), right]))
            })
        });
        forms.take(MAX_FORMS).collect()
    }
}

/// The bitwise operations at the root of a cone.
struct Logic<'a> {
    cone: &'a Cone,
    gates: Terms,
    inputs: SmallVec<[usize; 8]>,
}

impl<'a> Logic<'a> {
    fn of(cone: &'a Cone) -> Self {
        let (mut gates, mut reached, mut inputs) = (0, 1 << cone.root(), SmallVec::new());
        for term in (0..cone.terms.len()).rev() {
            if reached >> term & 1 == 0u64 {
                continue;
            }
            match &cone.terms[term].operation {
                Some(operation) if is_gate(operation.op) => {
                    gates |= 1 << term;
                    reached |= operation.operands.iter().fold(0, |set, operand| set | 1 << operand);
                }
                _ if uniform(cone, term).is_some() => {}
                _ => inputs.insert(0, term),
            }
        }
        Self { cone, gates, inputs }
    }

    /// The truth table of a term, each use of an input having the table that `input` gives.
    fn unfolded(&self, term: usize, input: &mut impl FnMut(usize) -> u64) -> u64 {
        match &self.cone.terms[term].operation {
            Some(operation) if self.gates >> term & 1 == 1 => {
                let [a, b] = [0, 1].map(|position| self.unfolded(operation.operands[position], input));
                gate(operation.op, a, b)
            }
            _ => uniform(self.cone, term).unwrap_or_else(|| input(term)),
        }
    }

    fn table(&self, input: impl Fn(usize) -> u64) -> u64 {
        let mut tables: SmallVec<[u64; 32]> = (0..self.cone.terms.len())
            .map(|term| uniform(self.cone, term).unwrap_or_else(|| input(term)))
            .collect();
        for term in members(self.gates) {
            let Some(operation) = &self.cone.terms[term].operation else { continue };
            tables[term] = gate(operation.op, tables[operation.operands[0]], tables[operation.operands[1]]);
        }
        tables[self.cone.root()]
    }

    /// Each use of an `undef` sees a value of its own. So `form` refines the root if each use in the root
    /// can be paired with one in `form` such that the two agree on all those values.
    fn allows(&self, form: &Expr) -> bool {
        const MAX_PAIRINGS: usize = 256;
        const MAX_GATES: u32 = 12;
        let mut uses: SmallVec<[usize; 8]> = SmallVec::new();
        let wanted = table_of(form, &mut |term| {
            let earlier = uses
                .iter()
                .position(|&other| other == term)
                .filter(|_| self.cone.terms[term].facts.is_not_undef());
            let place = earlier.unwrap_or_else(|| {
                uses.push(term);
                uses.len() - 1
            });
            INPUTS[place % INPUTS.len()]
        });
        if (1..uses.len()).all(|place| !uses[..place].contains(&uses[place])) {
            return true;
        } else if uses.len() > INPUTS.len() || self.gates.count_ones() > MAX_GATES {
            return false;
        }
        for pairing in 0..MAX_PAIRINGS {
            let mut digits = pairing;
            let table = self.unfolded(self.cone.root(), &mut |term| {
                let places: SmallVec<[usize; 4]> =
                    (0..uses.len()).filter(|&place| uses[place] == term).collect();
                let chosen = digits % places.len().max(1);
                digits /= places.len().max(1);
                places.get(chosen).map_or(0, |&place| INPUTS[place])
            });
            if table == wanted || digits > 0 {
                return table == wanted;
            }
        }
        false
    }
}

/// The truth table of a constant whose bits are all the same.
fn uniform(cone: &Cone, term: usize) -> Option<u64> {
    cone.constant(term)
        .filter(|value| value.is_zero() || value.is_all_ones())
        .map(|value| value.signed() as u64)
}

fn table_of(expr: &Expr, input: &mut impl FnMut(usize) -> u64) -> u64 {
    match expr {
        Expr::Term(term) => input(*term),
        Expr::Constant(value) => value.signed() as u64,
        Expr::Apply(op, _, operands) => {
            gate(*op, table_of(&operands[0], input), table_of(&operands[1], input))
        }
    }
}

/// A form of the root with fewer gates.
pub fn shortest_logic(cone: &Cone) -> Option<Expr> {
    let logic = Logic::of(cone);
    if logic.gates.count_ones() < 2 || logic.inputs.len() > INPUTS.len() {
        return None;
    }
    let table_over = |inputs: &[usize]| {
        logic.table(|term| inputs.iter().position(|&input| input == term).map_or(0, |place| INPUTS[place]))
    };
    let whole = table_over(&logic.inputs);
    let matters = |place: &usize| (whole ^ whole >> (1 << place)) & !INPUTS[*place] != 0;
    let inputs: SmallVec<[usize; 6]> =
        (0..logic.inputs.len()).filter(matters).map(|place| logic.inputs[place]).collect();
    let gates = logic.gates.count_ones() as usize;
    if inputs.len() > 3 || gates < inputs.len() {
        return None;
    }
    let table = table_over(&inputs) as u8;
    if SIZES.of[usize::from(table)] >= gates {
        return None;
    }
    SIZES.forms(table, &inputs, cone.terms[cone.root()].width).into_iter().find(|form| logic.allows(form))
}
