//! Writes a draft in the rule language.

use std::collections::BTreeMap;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

use super::draft::Draft;
use crate::ir::{Bits, Flags, IntOp, Predicate};
use crate::rules::{TermId, TermKind, is_reserved};

/// Shared terms are spelled at each use in a guard, which could take exponentially long.
const MAX_TERMS: u32 = 2000;

/// A promise about a part of the pattern.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Definedness {
    NotPoison,
    NotUndef,
}

/// One way to write a draft.
#[derive(Clone, Default)]
pub struct Style {
    /// Whether the replacement names the pattern's operations, and does not build them again.
    pub reuses: bool,
    /// Whether numbers such as 7 and 127 at `i8` follow the width.
    pub scales: bool,
    pub defined: Vec<(TermId, Definedness)>,
}

/// The widths of the pattern that may change, each with its name.
pub fn width_names(draft: &Draft) -> BTreeMap<u32, String> {
    let (terms, matched) = (&draft.terms, draft.matched());
    let mut untyped = terms.untyped.clone();
    for &id in &matched {
        let passes_on = matches!(terms[id].op(), Some(IntOp::Select | IntOp::Freeze));
        if passes_on && terms[id].operands().iter().any(|&operand| untyped.contains(operand)) {
            untyped.insert(id);
        }
    }
    let typed =
        matched.iter().filter(|&&id| !untyped.contains(id) && !matches!(terms[id].kind, TermKind::Poison));
    let mut widths: Vec<_> = typed.map(|&id| terms.width(id)).collect();
    widths.sort_by(|a, b| b.cmp(a));
    widths.dedup();
    let needs_truths =
        |id| matches!(terms[id].op(), Some(IntOp::Select | IntOp::ICmp(_) | IntOp::Overflows(_)));
    let roots = draft.guards.iter().chain([&draft.pattern, &draft.replacement]);
    if widths != [1]
        || !draft.guards.is_empty()
        || roots.flat_map(|&root| terms.parts(root)).any(needs_truths)
    {
        widths.retain(|&width| width > 1);
    }
    let name =
        |index: usize| ["W", "N", "M"].get(index).map_or_else(|| format!("W{index}"), |name| (*name).into());
    widths.into_iter().enumerate().map(|(index, width)| (width, name(index))).collect()
}

/// The rule, with `widths` as its last guard. None if it is too large.
pub fn spell(draft: &Draft, name: &str, style: &Style, widths: Option<String>) -> Option<String> {
    let mut speller = Speller::new(draft, style);
    let pattern = speller.prefix(draft.pattern)?;
    if !style.reuses {
        speller.introduced = draft.matched().into_iter().filter(|&id| !speller.can_rebuild(id)).collect();
    }
    speller.in_replacement = true;
    let replacement = speller.prefix(draft.replacement)?;
    speller.introduced = draft.matched().into_iter().filter(|&id| !speller.names[id].is_empty()).collect();
    let mut guards =
        draft.guards.iter().map(|&guard| speller.condition(guard)).collect::<Option<Vec<_>>>()?;
    for promises in style.defined.chunk_by(|a, b| a.0 == b.0) {
        let word = match promises {
            [(_, Definedness::NotPoison)] => "not_poison",
            [(_, Definedness::NotUndef)] => "not_undef",
            _ => "noundef",
        };
        guards.push(format!("{word}({})", speller.names[promises[0].0]));
    }
    guards.extend(widths);
    let guard = if guards.is_empty() { String::new() } else { format!("\n  if {}", guards.join(" and ")) };
    Some(format!("rule {name}:\n  {pattern} => {replacement}{guard}"))
}

struct Speller<'a> {
    draft: &'a Draft,
    style: &'a Style,
    widths: BTreeMap<u32, String>,
    /// Empty for a term that is spelled out at each use.
    names: SecondaryMap<TermId, String>,
    /// The terms whose names can be used by now.
    introduced: FxHashSet<TermId>,
    in_replacement: bool,
    count: u32,
}

impl<'a> Speller<'a> {
    fn new(draft: &'a Draft, style: &'a Style) -> Self {
        let (names, introduced) = (SecondaryMap::new(), FxHashSet::default());
        let mut this = Self {
            draft,
            style,
            widths: width_names(draft),
            names,
            introduced,
            in_replacement: false,
            count: 0,
        };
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
        roots.chain(style.defined.iter().map(|&(id, _)| id)).for_each(|root| uses[root] += 1);
        for id in users {
            if terms.is_variable(id) || (uses[id] > 1 && terms[id].op().is_some() && !draft.is_constant(id)) {
                this.names[id] = this.fresh_name(id);
            }
        }
        this
    }

    /// A second `freeze` may give another value.
    fn can_rebuild(&self, id: TermId) -> bool {
        self.draft.terms[id].op().is_some_and(|op| op != IntOp::Freeze)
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

    fn width(&self, bits: u32) -> String {
        let multiple = self.widths.iter().rev().find(|&(&width, _)| bits > 1 && bits.is_multiple_of(width));
        match multiple {
            Some((&width, name)) if width < bits => format!("{{{} * {name}}}", bits / width),
            _ => self.widths.get(&bits).cloned().unwrap_or_else(|| bits.to_string()),
        }
    }

    /// What a number means in terms of the widths, if the style asks for that.
    fn scaled(&self, value: Bits) -> Option<String> {
        let own = self
            .widths
            .get(&value.width())
            .filter(|_| self.style.scales && value.signed().unsigned_abs() > 1)?;
        let number = |number: u32| Bits::new(value.width(), number.into());
        let mut meanings = vec![
            (Bits::signed_min(value.width()), "signed_min".into()),
            (Bits::signed_max(value.width()), "signed_max".into()),
        ];
        for (&bits, name) in self.widths.iter().rev() {
            meanings.extend([(number(bits), name.clone()), (number(bits - 1), format!("{name} - 1"))]);
        }
        for (&bits, name) in self.widths.range(..value.width()) {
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

    /// The operation's name with its width where that is needed, then its flags and predicate.
    fn head(&self, id: TermId, op: IntOp, flags: Flags) -> Vec<String> {
        let mut arms = self.draft.terms[id].operands().iter().skip(1);
        let picks_constant = op == IntOp::Select && arms.all(|&arm| self.draft.is_constant(arm));
        let has_own_width = picks_constant || op.is_cast() || matches!(op, IntOp::UCmp | IntOp::SCmp);
        let width = if has_own_width {
            format!(":{}", self.width(self.draft.terms.width(id)))
        } else {
            String::new()
        };
        let predicate = if let IntOp::ICmp(predicate) = op { Some(predicate.name()) } else { None };
        [format!("{}{width}", op.name())]
            .into_iter()
            .chain(flags.keywords().chain(predicate).map(str::to_owned))
            .collect()
    }

    fn literal(&self, id: TermId, value: Bits) -> String {
        let is_generic = self.widths.contains_key(&self.draft.terms.width(id));
        if is_generic { value.signed().to_string() } else { value.to_string() }
    }

    fn prefix(&mut self, id: TermId) -> Option<String> {
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let (terms, name) = (&self.draft.terms, self.names[id].clone());
        if !name.is_empty() && !self.introduced.insert(id) {
            return Some(name);
        }
        Some(match terms[id].kind {
            TermKind::Variable(_) if terms.untyped.contains(id) => format!("{name}:any"),
            TermKind::Variable(_) => format!("{name}:{}", self.width(terms.width(id))),
            TermKind::Operation { .. } if self.draft.is_constant(id) => format!("{{{}}}", self.infix(id)?),
            TermKind::Operation { op, flags, ref operands } => {
                let is_rebuilt = self.in_replacement && self.draft.matched().contains(&id);
                let label = if name.is_empty() || is_rebuilt { String::new() } else { format!("{name}@") };
                let mut words = self.head(id, op, flags);
                words.extend(
                    operands.iter().map(|&operand| self.prefix(operand)).collect::<Option<Vec<_>>>()?,
                );
                if is_rebuilt {
                    self.introduced.remove(&id);
                }
                format!("{label}({})", words.join(" "))
            }
            _ => match terms.value(id) {
                Some(value) => {
                    self.scaled(value).map_or_else(|| self.literal(id, value), |text| format!("{{{text}}}"))
                }
                None => "poison".into(),
            },
        })
    }

    /// A guard, in which each alternative can be decided on its own.
    fn condition(&mut self, id: TermId) -> Option<String> {
        let terms = &self.draft.terms;
        let is = |id, truth| terms.known_truth(id) == Some(truth);
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let (a, word, b) = match (terms[id].op(), terms[id].operands()) {
            _ if self.introduced.contains(&id) => return Some(format!("{} != 0", self.names[id])),
            (Some(IntOp::Xor), &[inner, ones]) if is(ones, true) => {
                return Some(format!("not {}", self.condition(inner)?));
            }
            (Some(IntOp::And), &[a, b]) => (a, "and", b),
            (Some(IntOp::Or), &[a, b]) => (a, "or", b),
            (Some(IntOp::Select), &[a, b, no]) if is(no, false) => (a, "and", b),
            (Some(IntOp::Select), &[a, yes, b]) if is(yes, true) => (a, "or", b),
            _ => return self.infix(id),
        };
        Some(format!("({} {word} {})", self.condition(a)?, self.condition(b)?))
    }

    fn infix(&mut self, id: TermId) -> Option<String> {
        self.count = Some(self.count + 1).filter(|&count| count < MAX_TERMS)?;
        let terms = &self.draft.terms;
        let (op, flags, operands) = match terms[id].kind {
            TermKind::Variable(_) => return Some(self.names[id].clone()),
            _ if self.introduced.contains(&id) => return Some(self.names[id].clone()),
            TermKind::Operation { op, flags, ref operands } => (op, flags, operands),
            _ => {
                let spell = |value| self.scaled(value).unwrap_or_else(|| self.literal(id, value));
                return Some(terms.value(id).map_or("poison".into(), spell));
            }
        };
        let mut operands = operands.iter().map(|&operand| self.infix(operand)).collect::<Option<Vec<_>>>()?;
        if let Some(operator) = operator(op).filter(|_| flags.is_empty()) {
            let is_compound = |text: &&mut String| text.contains(' ');
            operands.iter_mut().filter(is_compound).for_each(|text| *text = format!("({text})"));
            return Some(operands.join(&format!(" {operator} ")));
        }
        let words = self.head(id, op, flags);
        Some(format!("{}({})", words[0], [&words[1..], &operands].concat().join(", ")))
    }
}

fn operator(op: IntOp) -> Option<&'static str> {
    use IntOp::*;
    let arithmetic =
        [(Add, "+"), (Sub, "-"), (Mul, "*"), (And, "&"), (Or, "|"), (Xor, "^"), (Shl, "<<"), (LShr, ">>")];
    let compares = Predicate::ALL.iter().map(|&predicate| ICmp(predicate));
    let compares = compares.zip(["==", "!=", "<", "<=", ">", ">=", "<s", "<=s", ">s", ">=s"]);
    arithmetic.into_iter().chain(compares).find(|(known, _)| *known == op).map(|(_, operator)| operator)
}
