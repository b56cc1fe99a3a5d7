//! The calls of `match` that find a pattern.
//!
//! A commutative matcher of LLVM keeps to the first order of the operands that fits, and is not asked again if something
//! fails later. So `m_UDiv(m_c_Mul(m_Value(X), m_Value(Y)), m_Deferred(Y))` misses `(y * x) / y`. Such an operation is
//! *open*. It is matched in a later call, when more is bound and may tell the order. If it is open even then, a loop tries both.

use rustc_hash::FxHashSet;

use super::code::{Line, fast_math_bits, flag_test};
use super::tree::{Place, ROOT, Role, Tree};
use super::{intrinsic_id, llvm_name, predicate_name};
use crate::export::names::{Names, is_mentioned, mentions};
use crate::ir::{CastOp, Flags, FloatOp, IntOp, Op};
use crate::rules::{Guard, Hint, Operator, Rule, TermKind};

/// The queries whose first two arguments may change places.
const SYMMETRIC: [&str; 5] =
    ["haveNoCommonBitsSet(", "UnsignedAdd(", "SignedAdd(", "UnsignedMul(", "SignedMul("];

/// The first part of a function, whose other parts are `checks` and `building`.
pub fn lines(rule: &Rule, tree: &Tree, names: &mut Names, checks: &[Line], building: &[Line]) -> Vec<Line> {
    let (bound, waiting, lines, declared) = Default::default();
    let mut stages =
        Stages { rule, places: &tree.places, tree, names, checks, building, bound, waiting, lines, declared };
    stages.waiting.push(0);
    while !stages.waiting.is_empty() {
        let next = stages.waiting.iter().position(|&index| !stages.is_open(index));
        let index = stages.waiting.remove(next.unwrap_or(0));
        if next.is_some() {
            let matcher = stages.operation(index);
            stages.require_match(index, &matcher);
        } else {
            stages.try_both_orders(index);
        }
    }
    let declarations =
        ["Value *", "const APInt *", "const APFloat *", "CmpPredicate "].into_iter().filter_map(|ty| {
            let names =
                Vec::from_iter(stages.declared.iter().filter(|(own, _)| *own == ty).map(|(_, name)| &**name));
            let separator = if ty.ends_with('*') { ", *" } else { ", " };
            (!names.is_empty()).then(|| Line::Statement(format!("{ty}{}", names.join(separator))))
        });
    declarations.chain(stages.lines.iter().cloned()).collect()
}

type Bound<'t> = FxHashSet<&'t str>;

struct Stages<'t> {
    rule: &'t Rule,
    tree: &'t Tree,
    places: &'t [Place],
    names: &'t mut Names,
    checks: &'t [Line],
    building: &'t [Line],
    /// The names of values that the matchers so far bind.
    bound: Bound<'t>,
    /// The operations whose names are bound, and that are yet to be looked into.
    waiting: Vec<usize>,
    lines: Vec<Line>,
    /// Each variable with its type.
    declared: Vec<(&'static str, String)>,
}

struct Survey {
    is_open: bool,
    /// Whether no operation in it is open.
    is_settled: bool,
}

impl<'t> Stages<'t> {
    fn op(&self, index: usize) -> Option<Op> {
        self.rule.terms[self.places[index].term].op().filter(|_| self.places[index].role == Role::Operation)
    }

    /// The two operands that may change places.
    fn exchangeable(&self, index: usize) -> Option<[usize; 2]> {
        let (op, operands) = (self.op(index)?, &self.places[index].operands);
        op.commuted()?;
        let first = usize::from(matches!(op, Op::FCmp(_)));
        let [left, right] = [operands[first], operands[first + 1]];
        // Even `icmp ule x, x` has a second spelling.
        let has_order = first == 1 || op.commuted() != Some(op);
        (has_order || self.places[left].name != self.places[right].name).then_some([left, right])
    }

    fn is_open(&self, index: usize) -> bool {
        self.survey(index, &mut self.bound.clone()).is_open
    }

    /// Looks at the operation `index` as one matcher would, and adds what that binds to `bound`.
    fn survey(&self, index: usize, bound: &mut Bound<'t>) -> Survey {
        let (before, mut are_settled) = (bound.clone(), true);
        for &operand in &self.places[index].operands {
            let place = &self.places[operand];
            if bound.insert(&place.name) && place.role == Role::Operation {
                are_settled &= self.survey(operand, bound).is_settled;
            }
        }
        let is_open = self.exchangeable(index).is_some_and(|pair| {
            let tells_order = |&operand: &usize| match self.places[operand].role {
                Role::Operation | Role::Value => before.contains(&*self.places[operand].name),
                _ => true,
            };
            let is_ordered =
                matches!(self.op(index), Some(Op::Int(IntOp::ICmp(predicate))) if !predicate.is_equality());
            let names = pair.map(|operand| self.op(operand).map(Op::name));
            let only_one_fits = names[0].is_some() && names[1].is_some() && names[0] != names[1];
            let may_matter = || !only_one_fits && self.is_consulted(index, pair, &before);
            !is_ordered && !pair.iter().any(tells_order) && (!are_settled || may_matter())
        });
        Survey { is_open, is_settled: are_settled && !is_open }
    }

    /// Whether the fold may still fail on what the operation `index` binds.
    fn is_consulted(&self, index: usize, pair: [usize; 2], before: &Bound<'_>) -> bool {
        let (end, class) = (self.places[index].end, self.places[pair[0]].class);
        let inside = self.places[index + 1..end].iter().filter(|place| !before.contains(&*place.name));
        let outside = || self.places[..index].iter().chain(&self.places[end..]);
        if inside.clone().any(|place| outside().any(|other| other.name == place.name)) {
            return true;
        }
        let names = pair.map(|operand| &*self.places[operand].name);
        let is_symmetric = |check: &str| {
            let has_both = |[a, b]: [&str; 2]| {
                SYMMETRIC.iter().any(|query| check.contains(&format!("{query}{a}, {b},")))
            };
            let has_twin = |other: &Line| {
                [0, 1].into_iter().any(|at| other.text() == renamed(check, names[at], names[1 - at]))
            };
            let is_one_query =
                !check.contains(['&', '|']) && (has_both(names) || has_both([names[1], names[0]]));
            is_one_query
                || (!names.iter().all(|name| is_mentioned(check, name))
                    && self.checks.iter().any(|it| it.text() != check && has_twin(it)))
        };
        let are_variables = pair.iter().all(|&operand| self.places[operand].role == Role::Value);
        let consults = |check: &str, place: &Place| match &place.role {
            Role::Constant(name) | Role::Predicate(name) if is_mentioned(check, name) => true,
            // Both operands have one type, so it is the same in either order.
            _ if mentions(check, &place.name)
                .all(|rest| place.class == class && rest.starts_with("->getType()")) =>
            {
                false
            }
            _ => !(are_variables && names.contains(&&*place.name) && is_symmetric(check)),
        };
        self.checks.iter().any(|check| inside.clone().any(|place| consults(check.text(), place)))
    }

    fn declare(&mut self, ty: &'static str, name: &str) {
        self.declared.push((ty, name.into()));
    }

    fn require_match(&mut self, index: usize, matcher: &str) {
        self.lines.push(Line::Unless(format!("!match({}, {matcher})", self.places[index].name)));
    }

    /// The matcher for a place below an operation.
    fn operand(&mut self, index: usize) -> String {
        let place = &self.places[index];
        let (name, is_operation) = (&*place.name, place.role == Role::Operation);
        if !self.bound.insert(name) {
            self.waiting.extend(is_operation.then_some(index));
            return format!("m_Deferred({name})");
        }
        let inner = match &place.role {
            Role::Operation if self.is_open(index) => {
                self.waiting.push(index);
                self.declare("Value *", name);
                return format!("m_Value({name})");
            }
            Role::Operation => self.operation(index),
            Role::Value => String::new(),
            Role::Literal(matcher) => matcher.clone(),
            Role::Predicate(predicate) => {
                self.declare("CmpPredicate ", predicate);
                return predicate.clone();
            }
            Role::Constant(constant) => {
                let (ty, matcher) = if place.is_float(self.rule) {
                    ("const APFloat *", "m_APFloat")
                } else {
                    ("const APInt *", "m_APInt")
                };
                self.declare(ty, constant);
                format!(
                    "{matcher}{}({constant})",
                    if self.tree.forbids_poison { "ForbidPoison" } else { "AllowPoison" }
                )
            }
        };
        let is_repeated = self.places.iter().filter(|other| other.name == name).count() > 1;
        if !is_repeated
            && !self.checks.iter().chain(self.building).any(|line| is_mentioned(line.text(), name))
        {
            return if inner.is_empty() { "m_Value()".into() } else { inner };
        }
        self.declare("Value *", name);
        if inner.is_empty() { format!("m_Value({name})") } else { format!("m_Value({name}, {inner})") }
    }

    /// The matcher for an operation that is not open.
    fn operation(&mut self, index: usize) -> String {
        let operands =
            Vec::from_iter(self.places[index].operands.iter().map(|&operand| self.operand(operand)));
        self.matcher(index, &operands, self.exchangeable(index).is_some())
    }

    fn try_both_orders(&mut self, index: usize) {
        let pair = self.exchangeable(index).expect("an open operation commutes");
        let (mut operands, mut arguments, mut looped) = (Vec::new(), Vec::new(), Vec::new());
        for &operand in &self.places[index].operands {
            if let Role::Predicate(name) = &self.places[operand].role {
                let written = self.names.unique("WrittenPred");
                self.declare("CmpPredicate ", &written);
                operands.push(written.clone());
                arguments.push(written);
                looped.push(name.clone());
            } else if pair.contains(&operand) {
                let written = self.names.unique(&format!("Op{}", usize::from(operand == pair[1])));
                self.declare("Value *", &written);
                operands.push(format!("m_Value({written})"));
                arguments.push(written);
            } else {
                operands.push(self.operand(operand));
            }
        }
        let matcher = self.matcher(index, &operands, false);
        self.require_match(index, &matcher);
        let mut comparisons = Vec::new();
        for operand in pair {
            let place = &self.places[operand];
            self.waiting.extend((place.role == Role::Operation).then_some(operand));
            if self.bound.insert(&place.name) {
                looped.push(place.name.clone());
            } else {
                let again = self.names.unique(&place.name);
                comparisons.push(Line::Unless(format!("{again} != {}", place.name)));
                looped.push(again);
            }
        }
        let orders = if looped.len() == 2 { "bothOrders" } else { "bothCompares" };
        self.lines.push(Line::Loop(format!(
            "auto [{}] : {orders}({})",
            looped.join(", "),
            arguments.join(", ")
        )));
        self.lines.extend(comparisons);
    }

    /// The matcher of an operation with its flags, given those of its operands.
    fn matcher(&self, index: usize, operands: &[String], commutes: bool) -> String {
        let id = self.places[index].term;
        let TermKind::Operation { op, mut flags, .. } = self.rule.terms[id].kind else {
            unreachable!("it is an operation")
        };
        let mut text = plain_matcher(op, &mut flags, operands, commutes);
        for flag in (flags - Flags::FAST).iter() {
            text = if flag == Flags::EXACT {
                format!("m_Exact({text})")
            } else {
                format!("m_Flagged({}, {text})", flag_test(flag))
            };
        }
        if flags.intersects(Flags::FAST) {
            text = format!("m_FastMath({}, {text})", fast_math_bits(flags));
        }
        let is_unshared = |guard: &Guard| matches!(*guard, Guard::Hint(Hint::Unshared, own) if own == id);
        if self.places[index].name != ROOT && self.rule.guards.iter().any(is_unshared) {
            format!("m_OneUse({text})")
        } else {
            text
        }
    }
}

/// `code` with the identifier `old` replaced by `new`.
fn renamed(code: &str, old: &str, new: &str) -> String {
    let mut text = code.to_owned();
    for rest in Vec::from_iter(mentions(code, old)).into_iter().rev() {
        let end = code.len() - rest.len();
        text.replace_range(end - old.len()..end, new);
    }
    text
}

/// Takes those of `flags` away that LLVM's own matcher tests.
fn plain_matcher(operator: Operator, flags: &mut Flags, operands: &[String], commutes: bool) -> String {
    let (op, all, c) = (
        operator.op().expect("it is an operation on values"),
        operands.join(", "),
        if commutes { "c_" } else { "" },
    );
    if let Some(id) = intrinsic_id(op) {
        let call = match operands {
            [a, b, third] if commutes => {
                format!("m_CombineAnd(m_c_Intrinsic<{id}>({a}, {b}), m_Argument<2>({third}))")
            }
            _ if flags.intersects(Flags::MIN_POISON | Flags::ZERO_POISON) => {
                format!("m_Intrinsic<{id}>({all}, m_One())")
            }
            _ => format!("m_{c}Intrinsic<{id}>({all})"),
        };
        *flags &= Flags::FAST;
        return if op.is_intrinsic() { call } else { format!("m_ExtractValue<1>({call})") };
    }
    let has_own_matcher = match (op, *flags) {
        (Op::Int(IntOp::Mul), _) => !commutes,
        (Op::Int(_), _) => true,
        _ => false,
    };
    let prefixes =
        [(Flags::NUW, "NUW"), (Flags::NSW, "NSW"), (Flags::DISJOINT, "Disjoint"), (Flags::NNEG, "NNeg")];
    let (own, prefix) =
        prefixes.into_iter().find(|(flag, _)| has_own_matcher && flags.contains(*flag)).unwrap_or_default();
    *flags -= own;
    match (op, operands) {
        (Op::Int(IntOp::ICmp(predicate)), _) => {
            format!("m_{c}SpecificICmp({}, {all})", predicate_name(predicate))
        }
        (Op::FCmp(_), _) => format!("m_{c}FCmp({all})"),
        (Op::Int(IntOp::Xor), [value, ones]) if ones == "m_AllOnes()" => format!("m_Not({value})"),
        (Op::Int(IntOp::Sub), [zero, value]) if zero == "m_ZeroInt()" && own.is_empty() => {
            format!("m_Neg({value})")
        }
        (Op::Float(FloatOp::Neg), _) => format!("m_UnaryFNeg({all})"),
        (Op::Cast(CastOp::BitCast), _) => format!("m_ElementWiseBitCast({all})"),
        (Op::Gep(_), _) => format!("m_ByteGEP({all})"),
        _ => {
            format!("m_{c}{prefix}{}({all})", llvm_name(operator).expect("all other operations were refused"))
        }
    }
}
