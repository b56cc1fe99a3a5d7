//! Says which inputs refute a claim, and what each side gives.

use super::claim::{Case, Claim};
use super::obligation::Obligation;
use super::terms::Datum;
use crate::circuit::Assignment;
use crate::decide::Counterexample;
use crate::encode::{Licence, Scalar, Scene, Value};
use crate::ir::{Flags, Type};
use crate::rules::{TermId, TermKind};

/// The most values that are named for something that varies.
const MAX_SHOWN: usize = 4;

pub fn counterexample(claim: &Claim, obligation: &Obligation, inputs: &Assignment) -> Counterexample {
    let (scene, mut lines) = (Scene::new(&obligation.encoder, inputs), Vec::new());
    let drawn = |id| distinct(&scene, claim.type_of(id), obligation.drawn[id].iter().map(Datum::lanes));
    for (id, term) in &claim.rule.terms {
        match term.kind {
            TermKind::Variable(name) | TermKind::Symbolic(name) if !claim.type_of(id).is_void() => {
                let values = drawn(id);
                let kind = if values.len() > 1 { "undef, of which each use sees " } else { "" };
                lines.extend(
                    (!values.is_empty())
                        .then(|| format!("{name} = {} {kind}{}", name_of(claim, id), alternatives(values))),
                );
            }
            TermKind::Operation { op, .. } if obligation.poisoned[id].iter().any(|&is| scene.holds(is)) => {
                lines.push(format!("the matched `{}` is poison, as it may be with more flags", op.name()));
            }
            TermKind::Operation { op, .. }
                if obligation.unsigned_zeros[id].is_some_and(|has| scene.holds(has)) =>
            {
                lines.push(format!("the matched `{}` has `nsz` too, as it may", op.name()));
            }
            _ => {}
        }
    }
    let shared = obligation.shared_flags.iter().filter(|(_, is_set)| scene.holds(*is_set));
    let shared = Vec::from_iter(shared.map(|&(flag, _)| flag).collect::<Flags>().keywords()).join(" ");
    lines.extend((!shared.is_empty()).then(|| format!("`...` stands for `{shared}`")));
    let memory = scene.memory();
    if memory.iter().any(|line| line.contains('\'')) {
        lines.push("memory has `undef` in it, and a name with `'` is what another use of it sees".into());
    }
    lines.extend(memory);
    lines.extend(claim.typing.is_big_endian.then(|| "the target is big-endian".into()));
    for &id in &claim.freezes()[0] {
        lines.push(format!(
            "the matched `freeze` gives {}, which its other users may have seen",
            alternatives(drawn(id))
        ));
    }
    match claim.case {
        Case::Edge(edge) => lines.push(format!("the run comes by the {} edge", ["first", "second"][edge])),
        Case::Turn(turn) => lines.push(format!("the loop is in turn {}", turn + 1)),
        Case::All | Case::Step => {}
    }
    lines.extend(results(claim, obligation, &scene));
    lines.extend(
        (claim.licence == Licence::Algebra)
            .then(|| "that is over the reals, where nothing is rounded".into()),
    );
    lines.extend(
        claim
            .is_backward
            .then(|| "so it does not hold from right to left; `=>` asks for one way only".into()),
    );
    Counterexample { lines }
}

fn results(claim: &Claim, obligation: &Obligation, scene: &Scene) -> Vec<String> {
    let (source, target, ty) = (claim.source.name, claim.target.name, claim.type_of(claim.source.result));
    let (first, is_undefined) = (&obligation.comparisons[0], scene.holds(obligation.target_is_undefined));
    let fault = match claim.trap_excuses() {
        true => format!("{target} has undefined behaviour"),
        false => format!("{target} has undefined behaviour, which no side of an equality may have"),
    };
    if ty.is_void() {
        return if is_undefined { vec![fault] } else { first.wrong_bytes(scene, [source, target]) };
    }
    let name = name_of(claim, claim.source.result);
    let given = alternatives(distinct(scene, ty, obligation.comparisons.iter().map(|it| &it.source[..])));
    let result = alternatives(distinct(scene, ty, [&first.target[..]].into_iter()));
    vec![
        match is_undefined || !scene.is_chosen(&first.source) {
            true => format!("{source} gives {name} {given}"),
            false => format!("{source} can give {name} {given}, but never {result}"),
        },
        if is_undefined { fault } else { format!("{target} gives {name} {result}") },
    ]
}

/// The type of a term. A typing tells the widths of pointers apart by address spaces, which the rule does not have.
fn name_of(claim: &Claim, term: TermId) -> String {
    let ty = claim.type_of(term);
    match ty.address_space() {
        Some(bits @ 1..) => ty.to_string().replace(&format!("addrspace({bits})"), &format!("({bits} bits)")),
        _ => ty.to_string(),
    }
}

fn distinct<'a>(scene: &Scene, ty: Type, values: impl Iterator<Item = &'a [Scalar]>) -> Vec<String> {
    let mut values: Vec<_> = values.collect();
    values.sort_by_key(|lanes| Vec::from_iter(lanes.iter().map(|lane| scene.values.lane(lane.bits))));
    let mut shown: Vec<_> =
        values.into_iter().map(|lanes| scene.value(&Value { ty, lanes: lanes.to_vec() })).collect();
    shown.dedup();
    shown
}

fn alternatives(mut values: Vec<String>) -> String {
    let hidden = values.split_off(MAX_SHOWN.min(values.len())).len();
    values.extend((hidden > 0).then(|| format!("{hidden} more")));
    values.join(" or ")
}
