//! The `for` clauses of a rule: each choice of their members is one rule.

use super::syntax::{Checked, Family, RuleText};
use crate::ir::{Predicate, Symbol};

const MAX_INSTANCES: usize = 10_000;

/// Each name of the `for` clauses, with the word that it stands for.
pub type Substitution<'a> = [(&'a str, &'a str)];

pub fn substitute<'a>(substitution: &Substitution<'a>, word: &'a str) -> &'a str {
    substitution.iter().find(|(name, _)| *name == word).map_or(word, |(_, meaning)| meaning)
}

/// Calls `visit` with the name and the substitution of each rule that `text` stands for.
pub fn for_each_instance<'a>(
    text: &RuleText<'a>,
    mut visit: impl FnMut(Symbol, &Substitution<'a>) -> Checked<()>,
) -> Checked<()> {
    let tables = text.families.iter().map(table).collect::<Checked<Vec<_>>>()?;
    let rows = |(family, table): (&Family, &Vec<&str>)| table.len() / family.names.len();
    let count = text.families.iter().zip(&tables).map(rows).fold(1, usize::saturating_mul);
    if count > MAX_INSTANCES {
        return text.name.at.mistake(format!("this family has more than {MAX_INSTANCES} rules"));
    }
    let (mut substitution, mut name) = (Vec::new(), String::new());
    for index in 0..count {
        substitution.clear();
        let mut stride = count;
        for (family, table) in text.families.iter().zip(&tables) {
            let rows = rows((family, table));
            stride /= rows;
            let row = &table[index / stride % rows * family.names.len()..];
            substitution.extend(family.names.iter().copied().zip(row.iter().copied()));
        }
        name.clear();
        for (position, piece) in text.name.word.split(['{', '}']).enumerate() {
            let is_placeholder = position % 2 == 1;
            if is_placeholder && substitution.iter().all(|(name, _)| *name != piece) {
                return text.name.at.mistake(format!("no `for` clause gives `{piece}` a meaning"));
            }
            name += if is_placeholder { substitute(&substitution, piece) } else { piece };
        }
        visit(Symbol::new(&name), &substitution).map_err(|mut mistake| {
            if count > 1 {
                mistake.cause += &format!(" (in {name})");
            }
            mistake
        })?;
    }
    Ok(())
}

/// The members row after row, with named sets spelled out.
fn table<'a>(family: &Family<'a>) -> Checked<Vec<&'a str>> {
    let mut table = Vec::new();
    for (at, member) in &family.members {
        if member.len() != family.names.len() {
            let names = family.names.join(", ");
            return at.mistake(format!("expected one word for each of `{names}`, in brackets"));
        }
        match predicate_set(member[0]).filter(|_| member.len() == 1) {
            Some(contains) => table.extend(Predicate::ALL.iter().filter(|&&p| contains(p)).map(|p| p.name())),
            None => table.extend(member),
        }
    }
    Ok(table)
}

fn predicate_set(name: &str) -> Option<fn(Predicate) -> bool> {
    use Predicate::*;
    Some(match name {
        "predicates" => |_| true,
        "equality" => Predicate::is_equality,
        "ordered" => |predicate| !predicate.is_equality(),
        "signed" => Predicate::is_signed,
        "unsigned" => |predicate| matches!(predicate, Ult | Ule | Ugt | Uge),
        "strict" => |predicate| matches!(predicate, Ult | Ugt | Slt | Sgt),
        _ => return None,
    })
}
