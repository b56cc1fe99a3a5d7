//! Writes a circuit in SMT-LIB, and has a [`solver`] decide it.
//!
//! A lane is a bit vector and a Boolean that says whether it is poison, in which case the bits mean nothing.
//! The result of a float gate also has a term of the floating-point theory, or of the reals, so that one
//! operation feeds the next without a detour through the bits. Each lookup in a table is a variable, and two
//! with the same keys are equal.

mod connection;
mod floats;
mod integers;
mod outlines;
mod reals;
mod solver;

use std::fmt::Write as _;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;

pub use self::connection::EmbeddedZ3;
use self::integers::{literal, number};
use self::outlines::Application;
pub use self::solver::{Answer, DEFAULT_SOLVER, DEFAULT_TIMEOUT, Solver, SolverCommand};
use crate::circuit::{Circuit, Gate, Numbers, Shape, Table, Wire};
use crate::ir::{FloatKind, IntOp};
use crate::semantics::Lane;

const FALSE: &str = "false";

/// What a solver has to know to decide a script.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Theory {
    Bits,
    QuantifiedBits,
    Floats,
    Reals,
}

/// How float arithmetic is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Outline,
    Full,
}

pub struct Script {
    /// The commands that declare the variables and assert the goal.
    pub text: String,
    pub theory: Theory,
    /// The inputs and lookups that the goal depends on, each with its variable.
    pub variables: Vec<(Wire, String)>,
    /// False if an operation is only outlined, so that the script is true of more than the circuit is.
    pub is_exact: bool,
}

/// None if no solver could decide it: where choices meet floats or tables, or the bits of a real are needed.
pub fn script(circuit: &Circuit, goal: Wire, detail: Detail) -> Option<Script> {
    let mut writer = Writer::new(circuit, detail);
    let mut encoded = SecondaryMap::<Wire, Encoded>::new();
    let mut is_chosen = SecondaryMap::<Wire, bool>::new();
    for wire in circuit.cone(&[goal]) {
        let gate = circuit.gate(wire);
        is_chosen[wire] = matches!(gate, Gate::Choice(_)) || gate.operands().iter().any(|&it| is_chosen[it]);
        if is_chosen[wire] && matches!(gate, Gate::Lookup(..)) {
            return None;
        }
        let mut result = writer.encode(wire, &encoded)?;
        (result.bits, result.poison) = (writer.name(result.bits), writer.name(result.poison));
        result.number = result.number.map(|(kind, term)| (kind, writer.name(term)));
        encoded[wire] = result;
    }
    let Writer { declarations, bound, bindings, names, facts, variables, applications, has_numbers, .. } =
        writer;
    let theory = match (has_numbers, bound.is_empty(), circuit.numbers) {
        (false, true, _) => Theory::Bits,
        (false, false, _) if applications.is_empty() => Theory::QuantifiedBits,
        (true, true, Numbers::Floats) => Theory::Floats,
        (true, true, Numbers::Reals) => Theory::Reals,
        (_, false, _) => return None,
    };
    let body = format!("{bindings} (and true {facts}{}){}", encoded[goal].bits, ")".repeat(names.len()));
    let body = if bound.is_empty() { body } else { format!("(forall ({bound}){body})") };
    Some(Script {
        text: format!("{declarations}(assert {body})\n"),
        theory,
        variables,
        is_exact: applications.is_empty(),
    })
}

#[derive(Clone, Default)]
struct Encoded {
    /// A Boolean for a truth. Empty for a real.
    bits: String,
    poison: String,
    number: Option<(FloatKind, String)>,
    width: u32,
}

impl Encoded {
    fn is_always_poison(&self) -> bool {
        self.poison == "true"
    }
}

struct Writer<'a> {
    circuit: &'a Circuit,
    detail: Detail,
    declarations: String,
    /// The choices, as a quantifier lists them.
    bound: String,
    /// A `let` for each named term.
    bindings: String,
    names: FxHashMap<String, String>,
    /// What holds of the auxiliary variables.
    facts: String,
    auxiliaries: FxHashMap<String, String>,
    variables: Vec<(Wire, String)>,
    lookups: FxHashMap<Table, Vec<Wire>>,
    applications: Vec<Application>,
    has_numbers: bool,
}

impl<'a> Writer<'a> {
    fn new(circuit: &'a Circuit, detail: Detail) -> Self {
        let [declarations, bound, bindings, facts] = Default::default();
        let (names, auxiliaries, variables, lookups, applications, has_numbers) = Default::default();
        Self {
            circuit,
            detail,
            declarations,
            bound,
            bindings,
            names,
            facts,
            auxiliaries,
            variables,
            lookups,
            applications,
            has_numbers,
        }
    }

    /// A short name for a term. Equal terms get one name.
    fn name(&mut self, term: String) -> String {
        if !term.starts_with('(') {
            return term;
        }
        let fresh = format!("t{}", self.names.len());
        let bind = |term: &String| {
            _ = write!(self.bindings, "\n(let (({fresh} {term}))");
            fresh
        };
        self.names.entry(term).or_insert_with_key(bind).clone()
    }

    fn declare(&mut self, name: String, sort: &str) -> String {
        _ = writeln!(self.declarations, "(declare-const {name} {sort})");
        name
    }

    /// The variable that stands for `key`, of which `fact` is true.
    fn auxiliary(&mut self, key: String, sort: &str, fact: impl FnOnce(&str) -> String) -> String {
        if let Some(name) = self.auxiliaries.get(&key) {
            return name.clone();
        }
        let name = self.declare(format!("a{}", self.auxiliaries.len()), sort);
        _ = writeln!(self.facts, "{}", fact(&name));
        self.auxiliaries.insert(key, name.clone());
        name
    }

    fn variable(&mut self, wire: Wire, shape: Shape) -> Encoded {
        let plain = Encoded { poison: FALSE.into(), width: shape.width(), ..Encoded::default() };
        if let (Shape::Float(kind), Numbers::Reals) = (shape, self.circuit.numbers) {
            self.has_numbers = true;
            return Encoded { number: Some((kind, self.declare(wire.to_string(), "Real"))), ..plain };
        }
        let bits = self.declare(wire.to_string(), &bit_vector(shape.width()));
        self.variables.push((wire, bits.clone()));
        Encoded { bits, ..plain }
    }

    fn lookup(&mut self, wire: Wire, table: Table, encoded: &SecondaryMap<Wire, Encoded>) -> Option<Encoded> {
        let circuit = self.circuit;
        let earlier = self.lookups.entry(table).or_default();
        for &other in earlier.iter() {
            let keys = || circuit.gate(wire).operands().iter().zip(circuit.gate(other).operands());
            if !keys().any(|(&a, &b)| circuit.differ(a, b)) {
                let same: Option<Vec<_>> = keys().map(|(&a, &b)| same(&encoded[a], &encoded[b])).collect();
                _ = writeln!(self.facts, "(=> (and true {}) (= {wire} {other}))", same?.join(" "));
            }
        }
        earlier.push(wire);
        Some(self.variable(wire, table.entries))
    }

    fn encode(&mut self, wire: Wire, encoded: &SecondaryMap<Wire, Encoded>) -> Option<Encoded> {
        let (gate, width) = (self.circuit.gate(wire), self.circuit.width(wire));
        let operands: Vec<_> = gate.operands().iter().map(|&wire| &encoded[wire]).collect();
        let inherited = || any(operands.iter().map(|operand| operand.poison.clone()));
        let never = |bits| (bits, FALSE.to_owned());
        let (bits, poison) = match (gate, operands.as_slice()) {
            (Gate::Input(index), _) => return Some(self.variable(wire, self.circuit.inputs[*index].shape)),
            (Gate::Lookup(table, _), _) => return self.lookup(wire, *table, encoded),
            (Gate::Choice(_), _) => {
                _ = write!(self.bound, "({wire} {})", bit_vector(width));
                never(wire.to_string())
            }
            (Gate::Constant(Lane::Value(value)), _) => never(literal(*value)),
            (Gate::Constant(Lane::Poison), _) => (number(0, width), "true".into()),
            (Gate::Operation(IntOp::Select, ..), [condition, yes, no]) => {
                let chosen = self.choose(&format!("(= {} #b1)", condition.bits), yes, no)?;
                return Some(Encoded { poison: any([condition.poison.clone(), chosen.poison]), ..chosen });
            }
            (Gate::Operation(..), _) if operands.iter().any(|operand| operand.bits.is_empty()) => {
                return None;
            }
            (Gate::Operation(op, flags, _), _) => {
                let (bits, poison) = integers::operation(*op, *flags, width, &operands);
                (bits, any([inherited(), poison]))
            }
            (Gate::Float(op, kind, _), _) => {
                let result = match self.circuit.numbers {
                    Numbers::Floats => self.float(*op, *kind, width, &operands),
                    Numbers::Reals => self.real(*op, gate.operands(), &operands)?,
                };
                return Some(Encoded { poison: any([inherited(), result.poison]), width, ..result });
            }
            (Gate::If(_), [condition, yes, no]) => return self.choose(&condition.bits, yes, no),
            (Gate::Truth(holds), _) => never(holds.to_string()),
            (Gate::Same(_), [a, b]) => never(same(a, b)?),
            (Gate::Traps(op, _), [a, b]) => never(integers::traps(*op, a, b)),
            (Gate::Not(_), [a]) => never(format!("(not {})", a.bits)),
            (Gate::And(_), [a, b]) => never(format!("(and {} {})", a.bits, b.bits)),
            _ => unreachable!("each gate has its number of operands"),
        };
        Some(Encoded { bits, poison, number: None, width })
    }

    /// The operand as a term of the theory.
    fn number(&mut self, operand: &Encoded, kind: FloatKind) -> Option<String> {
        self.has_numbers = true;
        match (&operand.number, self.circuit.numbers) {
            (Some((own, term)), _) if *own == kind => Some(term.clone()),
            (_, Numbers::Floats) => Some(floats::from_bits(kind, &operand.bits)),
            (_, Numbers::Reals) => None,
        }
    }

    fn choose(&mut self, condition: &str, yes: &Encoded, no: &Encoded) -> Option<Encoded> {
        let either =
            |a: &str, b: &str| if a == b { a.to_owned() } else { format!("(ite {condition} {a} {b})") };
        let poison = either(&yes.poison, &no.poison);
        if yes.is_always_poison() || no.is_always_poison() {
            return Some(Encoded { poison, ..if yes.is_always_poison() { no } else { yes }.clone() });
        }
        let number = match yes.number.as_ref().or(no.number.as_ref()) {
            Some(&(kind, _)) => Some((kind, either(&self.number(yes, kind)?, &self.number(no, kind)?))),
            None => None,
        };
        Some(Encoded { bits: either(&yes.bits, &no.bits), poison, number, width: yes.width })
    }
}

fn same(a: &Encoded, b: &Encoded) -> Option<String> {
    let (left, right) = match (&a.number, &b.number) {
        _ if a.is_always_poison() => return Some(b.poison.clone()),
        _ if b.is_always_poison() => return Some(a.poison.clone()),
        _ if !a.bits.is_empty() && !b.bits.is_empty() => (&a.bits, &b.bits),
        (Some((_, left)), Some((_, right))) => (left, right),
        _ => return None,
    };
    Some(format!("(and (= {0} {1}) (or {0} (= {left} {right})))", a.poison, b.poison))
}

fn any(truths: impl IntoIterator<Item = String>) -> String {
    let mut open: Vec<_> = truths.into_iter().filter(|truth| truth != FALSE).collect();
    if open.len() > 1 { format!("(or {})", open.join(" ")) } else { open.pop().unwrap_or(FALSE.into()) }
}

fn bit_vector(width: u32) -> String {
    format!("(_ BitVec {width})")
}
