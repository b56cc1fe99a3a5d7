//! Writes a draft in the rule language.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use super::terms::{Action, Kind, TermId};
use super::types::Types;
use crate::ir::{Bits, CastOp, Constant, Flags, Float, FloatClasses, IntOp, Op};
use crate::rules::{INTEGER_OPERATORS, Operator, is_reserved};

/// Shared terms are spelled at each use in a guard, which could take exponentially long.
const MAX_TERMS: u32 = 2000;

/// A promise about a part of the pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Promise {
    NotPoison,
    NotUndef,
    Invariant,
    NullIsInvalid,
    Dereferenceable(u64),
    DistinctFrom(TermId),
}

/// One way to write a draft.
#[derive(Clone, Default)]
pub struct Style {
    /// Whether the replacement names the pattern's operations, and does not build them again.
    pub reuses: bool,
    /// Whether numbers such as 7 and 127 at `i8` follow the width.
    pub scales: bool,
    /// Whether its one kind of float stands for all kinds.
    pub takes_any_float: bool,
    pub promises: Vec<(TermId, Promise)>,
}

/// The rule, with `widths` as its last guard. None if it is too large.
pub fn spell(
    draft: &Draft,
    types: &Types,
    name: &str,
    style: &Style,
    widths: Option<String>,
) -> Option<String> {
    let mut speller = Speller::new(draft, types, style);
    let pattern = speller.prefix(draft.pattern, None)?;
    if !style.reuses {
        speller.introduced = draft.matched().into_iter().filter(|&id| !speller.can_rebuild(id)).collect();
    }
    speller.in_replacement = true;
    let replacement = speller.prefix(draft.replacement, None)?;
    speller.introduced = draft.matched().into_iter().filter(|&id| !speller.names[id].is_empty()).collect();
    let mut guards =
        draft.guards.iter().map(|&guard| speller.condition(guard)).collect::<Option<Vec<_>>>()?;
    for (id, promise) in &style.promises {
        let has = |other| style.promises.contains(&(*id, other));
        let name = &speller.names[*id];
        guards.push(match *promise {
            Promise::NotPoison if has(Promise::NotUndef) => format!("noundef({name})"),
            Promise::NotPoison => format!("not_poison({name})"),
            Promise::NotUndef if has(Promise::NotPoison) => continue,
            Promise::NotUndef => format!("not_undef({name})"),
            Promise::Invariant => format!("invariant({name})"),
            Promise::NullIsInvalid => format!("null_is_invalid({name})"),
            Promise::Dereferenceable(bytes) => format!("dereferenceable({name}, {bytes})"),
            Promise::DistinctFrom(other) => format!("distinct_objects({name}, {})", speller.names[other]),
        });
    }
    guards.extend(types.guards());
    guards.extend(widths);
    let guard = if guards.is_empty() { String::new() } else { format!("\n  if {}", guards.join(" and ")) };
    Some(format!("rule {name}:\n  {pattern} => {replacement}{guard}"))
}

struct Speller<'a> {
    draft: &'a Draft,
    style: &'a Style,
    types: &'a Types,
    /// Empty for a term that is spelled out at each use.
    names: SecondaryMap<TermId, String>,
    /// The terms whose names can be used by now.
    introduced: FxHashSet<TermId>,
    in_replacement: bool,
    count: u32,
}

impl<'a> Speller<'a> {
    fn new(draft: &'a Draft, types: &'a Types, style: &'a Style) -> Self {
        let (names, introduced) = (SecondaryMap::new(), FxHashSet::default());
        let mut this = Self { draft, style, types, names, introduced, in_replacement: false, count: 0 };
        let (terms, matched) = (&draft.terms, draft.matched());
        let mut uses = SecondaryMap::<TermId, u32>::new();
        let built = terms.parts(draft.replacement).into_iter().filter(|id| !matched.contains(id));
        let users: Vec<_> = matched.iter().copied().chain(built).collect();
        let asked =
            draft.guards.iter().flat_map(|&guard| terms.parts(guard)).filter(|id| !matched.contains(id));
        for user in users.iter().copied().chain(asked) {
            let is_new = !matched.contains(&user);
            for &operand in terms[user].operands() {
                let is_rebuilt =
                    is_new && users.contains(&user) && !style.reuses && this.can_rebuild(operand);
                uses[operand] += u32::from(!(is_rebuilt && matched.contains(&operand)));
            }
        }
        let roots = draft.guards.iter().copied().chain([draft.pattern, draft.replacement]);
        roots.chain(style.promises.iter().map(|&(id, _)| id)).for_each(|root| uses[root] += 1);
        for id in users {
            if terms[id].is_variable()
                || (uses[id] > 1
                    && terms[id].action().is_some_and(|it| it != Action::Recurrence)
                    && !draft.is_constant(id))
            {
                this.names[id] = this.fresh_name(id);
            }
        }
        this
    }

    /// A second `freeze` may give another value.
    fn can_rebuild(&self, id: TermId) -> bool {
        self.draft.terms[id].op().is_some_and(|op| op != Op::Int(IntOp::Freeze))
    }

    fn fresh_name(&self, id: TermId) -> String {
        let written = self.draft.terms.names[id].map_or("t", |name| name.as_str().trim_matches('"'));
        let mut name = written.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if !self.draft.symbolic.contains(&id) {
            name.make_ascii_lowercase();
        }
        if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        while is_reserved(&name) || self.names.values().any(|taken| *taken == name) {
            name.push('_');
        }
        name
    }

    /// The term's type after a colon.
    fn annotation(&self, id: TermId) -> String {
        let spelled = self.types.spell(self.draft.terms[id].ty, self.style.takes_any_float);
        spelled.map(|ty| format!(":{ty}")).unwrap_or_default()
    }

    /// What a number means in terms of the widths, if the style asks for that.
    fn scaled(&self, value: Bits) -> Option<String> {
        let own = self
            .types
            .widths
            .get(&value.width())
            .filter(|_| self.style.scales && value.signed().unsigned_abs() > 1)?;
        let number = |number: u32| Bits::new(value.width(), number.into());
        let mut meanings = vec![
            (Bits::signed_min(value.width()), "signed_min".into()),
            (Bits::signed_max(value.width()), "signed_max".into()),
        ];
        for (&bits, name) in self.types.widths.iter().rev() {
            meanings.extend([(number(bits), name.clone()), (number(bits - 1), format!("{name} - 1"))]);
        }
        for (&bits, name) in self.types.widths.range(..value.width()) {
            let (mask, half) =
                (Bits::all_ones(bits).resize(value.width()), Bits::signed_max(bits).resize(value.width()));
            for (mask, text) in [(mask, format!("low_bits({name})")), (half, format!("low_bits({name} - 1)"))]
            {
                meanings.extend([
                    (mask + number(1), format!("{text} + 1")),
                    (!mask, format!("~{text}")),
                    (mask, text),
                ]);
            }
            meanings.push((number(value.width() - bits), format!("{own} - {name}")));
        }
        meanings.into_iter().find(|(meaning, _)| *meaning == value).map(|(_, text)| text)
    }

    /// The operation's name with its type where that is needed, then its flags and predicate.
    fn head(&self, id: TermId, action: Action, flags: Flags) -> Vec<String> {
        let (terms, operands) = (&self.draft.terms, self.draft.terms[id].operands());
        let (name, has_own_type, detail) = match action {
            Action::Load => ("load", true, None),
            Action::Store => ("store", false, None),
            Action::Recurrence => ("recurrence", true, None),
            Action::Macro(name) => (name, false, None),
            Action::Width(bits) => return vec![self.types.width(bits)],
            Action::Pure(Op::Cast(CastOp::BitCast))
                if terms[operands[0]].ty.lanes() == terms[id].ty.lanes()
                    && terms[operands[0]].ty.int_width().is_some() != terms[id].ty.int_width().is_some() =>
            {
                ("reinterpret", true, None)
            }
            Action::Pure(op) => {
                let picks_constant = op == Op::Int(IntOp::Select)
                    && operands[1..].iter().all(|&arm| self.draft.is_constant(arm));
                let detail = match op {
                    Op::Int(IntOp::ICmp(predicate)) => Some(predicate.name().into()),
                    // `true` and `false` are numbers of one bit, and a predicate has four.
                    Op::FCmp(predicate) if predicate.outcomes() % 15 == 0 => {
                        Some(predicate.outcomes().to_string())
                    }
                    Op::FCmp(predicate) => Some(predicate.name().into()),
                    Op::InsertValue(path) => Some(path[0].to_string()),
                    _ => None,
                };
                (
                    Operator::Pure(op).name(),
                    picks_constant || op.is_cast() || matches!(op, Op::Int(IntOp::UCmp | IntOp::SCmp)),
                    detail,
                )
            }
        };
        let name = format!("{name}{}", if has_own_type { self.annotation(id) } else { String::new() });
        [name].into_iter().chain(flags.keywords().map(str::to_owned)).chain(detail).collect()
    }

    /// One lane of a constant.
    fn scalar(&self, constant: Constant) -> String {
        match (constant.as_int(), constant.as_float()) {
            (Some(value), _) if self.types.widths.contains_key(&value.width()) => value.signed().to_string(),
            (Some(value), _) => value.to_string(),
            (_, Some(value)) => float(value),
            _ if constant.is_poison() || constant.is_undef() => "poison".into(),
            _ => "null".into(),
        }
    }

    /// A constant among the operands of `user`, and whether it is an expression. Lanes that differ are picked by
    /// their index.
    fn constant(&self, id: TermId, constant: Constant, user: Option<TermId>) -> (String, bool) {
        if let Some(text) = constant.as_int().and_then(|value| self.scaled(value)) {
            return (text, true);
        } else if let Some(value) = constant.ty().overflow_value().filter(|_| !constant.is_poison()) {
            let field =
                |index, ty| constant.element(index, ty).map_or("poison".into(), |field| self.scalar(field));
            let (value, overflows) = (field(0, value), field(1, value.with_width(1)));
            return (format!("(insertvalue 1 (insertvalue 0 poison {value}) {overflows})"), false);
        }
        let mut lanes: Vec<_> =
            constant.lanes().unwrap_or(vec![constant]).into_iter().map(|lane| self.scalar(lane)).collect();
        let last = lanes.pop().unwrap_or_default();
        let others = lanes.iter().enumerate().rev().filter(|(_, lane)| **lane != last);
        let text = others
            .fold(last.clone(), |rest, (index, lane)| format!("select(lane == {index}, {lane}, {rest})"));
        let is_expression = text.contains('(');
        let terms = &self.draft.terms;
        let shows_type =
            |&other: &TermId| terms[other].ty == terms[id].ty && terms[other].constant().is_none();
        // The operands that move lanes need not have the type that they seem to.
        let is_implied = |user: TermId| {
            terms[user].op().is_some_and(|op| {
                !matches!(op, Op::ShuffleVector | Op::ExtractElement | Op::InsertElement | Op::IsFpClass)
            }) && terms[user]
                .operands()
                .iter()
                .skip(usize::from(terms[user].int_op() == Some(IntOp::Select)))
                .any(shows_type)
        };
        match (self.types.is_exact && (is_expression || !user.is_none_or(is_implied)), is_expression) {
            (false, _) => (text, is_expression),
            (true, false) => (text + &self.annotation(id), false),
            (true, true) => (format!("{{{text}}}{}", self.annotation(id)), false),
        }
    }

    fn prefix(&mut self, id: TermId, user: Option<TermId>) -> Option<String> {
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let (terms, name) = (&self.draft.terms, self.names[id].clone());
        if !name.is_empty() && !self.introduced.insert(id) {
            return Some(name);
        }
        Some(match terms[id].kind {
            Kind::Variable(_) => name + &self.annotation(id),
            Kind::Operation(..) if self.draft.is_constant(id) => format!("{{{}}}", self.infix(id, user)?),
            Kind::Operation(Action::Recurrence, flags, ref operands, _) => {
                let name = self.names[operands[2]].clone();
                if !self.introduced.insert(operands[2]) {
                    return Some(name);
                }
                let mut words = self.head(id, Action::Recurrence, flags);
                words.extend([self.prefix(operands[0], Some(id))?, self.prefix(operands[1], Some(id))?]);
                if let Some(&neighbour) = operands.get(3) {
                    words.push(format!("(beside {})", self.prefix(neighbour, Some(id))?));
                }
                format!("{name}@({})", words.join(" "))
            }
            Kind::Operation(action, flags, ref operands, _) => {
                let is_rebuilt = self.in_replacement && self.draft.matched().contains(&id);
                let label = if name.is_empty() || is_rebuilt { String::new() } else { format!("{name}@") };
                let mut words = self.head(id, action, flags);
                words.extend(
                    operands
                        .iter()
                        .map(|&operand| self.prefix(operand, Some(id)))
                        .collect::<Option<Vec<_>>>()?,
                );
                if is_rebuilt {
                    self.introduced.remove(&id);
                }
                match &words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
                    ["xor", operand, "-1" | "true"] => format!("{label}(not {operand})"),
                    ["sub", "0", operand] => format!("{label}(neg {operand})"),
                    words => format!("{label}({})", words.join(" ")),
                }
            }
            Kind::Constant(constant) => match self.constant(id, constant, user) {
                (text, true) => format!("{{{text}}}"),
                (text, false) => text,
            },
        })
    }

    /// A guard, in which each alternative can be decided on its own.
    fn condition(&mut self, id: TermId) -> Option<String> {
        let terms = &self.draft.terms;
        let is = |id: TermId, truth| terms[id].known_truth() == Some(truth);
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let (a, word, b) = match (terms[id].int_op(), terms[id].operands()) {
            _ if self.introduced.contains(&id) => return Some(format!("{} != 0", self.names[id])),
            (Some(IntOp::Xor), &[inner, ones]) if is(ones, true) => {
                return Some(format!("not {}", self.condition(inner)?));
            }
            (Some(IntOp::And), &[a, b]) => (a, "and", b),
            (Some(IntOp::Or), &[a, b]) => (a, "or", b),
            (Some(IntOp::Select), &[a, b, no]) if is(no, false) => (a, "and", b),
            (Some(IntOp::Select), &[a, yes, b]) if is(yes, true) => (a, "or", b),
            _ => return self.infix(id, None),
        };
        Some(format!("({} {word} {})", self.condition(a)?, self.condition(b)?))
    }

    fn infix(&mut self, id: TermId, user: Option<TermId>) -> Option<String> {
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let terms = &self.draft.terms;
        let (action, flags, operands) = match terms[id].kind {
            Kind::Variable(_) => return Some(self.names[id].clone()),
            _ if self.introduced.contains(&id) => return Some(self.names[id].clone()),
            Kind::Operation(action, flags, ref operands, _) => (action, flags, operands),
            Kind::Constant(constant) => return Some(self.constant(id, constant, user).0),
        };
        let mut operands =
            operands.iter().map(|&operand| self.infix(operand, Some(id))).collect::<Option<Vec<_>>>()?;
        let operator =
            INTEGER_OPERATORS.iter().find(|&&(_, op)| terms[id].int_op() == Some(op) && flags.is_empty());
        if let Some((operator, _)) = operator {
            let is_compound = |text: &&mut String| text.contains(' ');
            operands.iter_mut().filter(is_compound).for_each(|text| *text = format!("({text})"));
            return Some(match (*operator, &operands[0][..], &operands[1][..]) {
                ("^", operand, "-1") => format!("~{operand}"),
                ("-", "0", operand) => format!("-{operand}"),
                (_, a, b) => format!("{a} {operator} {b}"),
            });
        }
        let mut words = self.head(id, action, flags);
        let arguments = [words.split_off(1), operands].concat().join(", ");
        Some(if arguments.is_empty() { words.remove(0) } else { format!("{}({arguments})", words[0]) })
    }
}

/// A NaN other than the preferred one is written as its bits.
fn float(value: Float) -> String {
    match (value.class(), format!("{:?}", value.to_f64())) {
        _ if value == Float::nan(value.kind()) => "nan".into(),
        _ if value.is_nan() => {
            format!("reinterpret({:#x}:{})", value.bits().unsigned(), value.kind().width())
        }
        (class, text) if text.contains('.') || FloatClasses::INFINITY.contains(class) => text,
        (_, text) => text.replace('e', ".0e"),
    }
    .replace('e', if value.to_f64().abs() > 1.0 { "e+" } else { "e" })
}
