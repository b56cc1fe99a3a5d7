//! Makes a rule of each place at which the two functions of a pair differ.

use super::Pair;
use super::draft::{Capitals, Reading};
use super::translate::{RESULT, Reach, Translation, translate};
use crate::decide::Checker;
use crate::generalize::{
    Ambition, Attempt, Candidate, Derived, Draft, Obstacle, Style, Types, obstacle, spell,
};

/// The most places that become rules.
const MAX_PLACES: usize = 6;

#[derive(Default)]
pub struct Derivation {
    pub rules: Vec<Derived>,
    /// Why a difference, or the whole pair, gives no rule.
    pub obstacles: Vec<String>,
}

pub fn derive(pair: &Pair, checker: &mut Checker, is_trusted: bool) -> anyhow::Result<Derivation> {
    let translations: Attempt<Vec<_>> = Reach::ALL.into_iter().map(|reach| translate(pair, reach)).collect();
    let translations = match translations {
        Ok(translations) => translations,
        Err(Obstacle(reason)) => return Ok(Derivation { rules: Vec::new(), obstacles: vec![reason] }),
    };
    // A place is a name and a count, as each field of a struct has the name of the whole.
    let places_of = |translation: &Translation| -> Vec<(String, usize)> {
        let names: Vec<_> = translation.differences.iter().map(|it| &it.place).collect();
        let place = |(index, &name): (usize, &&String)| {
            (name.clone(), names[..index].iter().filter(|&&it| it == name).count())
        };
        names.iter().enumerate().map(place).collect()
    };
    // Memory differs whenever a stored value does, so it is looked at only if nothing else explains the pair.
    let places =
        translations[1..].iter().map(places_of).find(|places| !places.is_empty()).unwrap_or_default();
    checker.renew_patience();
    let (mut derivation, count) = (Derivation::default(), places.len());
    let ambition = match count {
        _ if is_trusted => Ambition::Trusting,
        1 => Ambition::AllWidths,
        _ => Ambition::UsualWidths,
    };
    for (number, place) in places.iter().take(MAX_PLACES).enumerate() {
        let name = if derivation.rules.is_empty() {
            pair.name.clone()
        } else {
            format!("{}-place{}", pair.name, number + 1)
        };
        let views = translations
            .iter()
            .filter_map(|it| Some((it, places_of(it).iter().position(|other| other == place)?)));
        match (Search { pair, views: views.collect(), ambition }).rules(&name, checker)? {
            Ok(rules) => derivation.rules.extend(rules),
            Err(Obstacle(reason)) if count == 1 && place.0.starts_with(RESULT) => {
                derivation.obstacles.push(reason)
            }
            Err(Obstacle(reason)) => derivation.obstacles.push(format!("for {}, {reason}", place.0)),
        }
    }
    if count == 0 {
        let reason =
            "both sides compute their values in the same way, and differ only in what a rule cannot rewrite";
        derivation.obstacles.push(reason.into());
    }
    derivation.obstacles.extend(
        (count > MAX_PLACES).then(|| format!("only {MAX_PLACES} of {count} differences are looked at")),
    );
    Ok(derivation)
}

/// Looks for the reading of one difference that gives the most general rule that is right.
struct Search<'a> {
    pair: &'a Pair,
    /// Each translation that has the difference, with its index there.
    views: Vec<(&'a Translation, usize)>,
    ambition: Ambition,
}

impl Search<'_> {
    fn rules(&self, name: &str, checker: &mut Checker) -> anyhow::Result<Attempt<Vec<Derived>>> {
        Ok(match self.first_right(Capitals::Constants, name, checker)? {
            Ok((mut rules, true)) => {
                let general = self.first_right(Capitals::AnyValue, &format!("{name}-of-any"), checker)?;
                rules.extend(general.unwrap_or_default().0);
                Ok(rules)
            }
            Ok((rules, false)) => Ok(rules),
            Err(_) if self.has_capitals() => {
                self.first_right(Capitals::AnyValue, name, checker)?.map(|(rules, _)| rules)
            }
            Err(obstacle) => Err(obstacle),
        })
    }

    fn has_capitals(&self) -> bool {
        self.pair
            .source
            .parameters
            .iter()
            .any(|parameter| parameter.name.is_some_and(|name| name.as_str().starts_with('C')))
    }

    /// The rules, and whether they are worth having for values that are no constants too.
    fn first_right(
        &self,
        capitals: Capitals,
        name: &str,
        checker: &mut Checker,
    ) -> anyhow::Result<Attempt<(Vec<Derived>, bool)>> {
        let (mut tried, mut failures, mut trusted) = (Vec::new(), Vec::new(), None);
        // A rule that fires without more `noundef` than the pair has is better than any that needs it.
        for may_gain in [false, true] {
            tried.clear();
            for &(translation, index) in &self.views {
                for reading in Reading::all(capitals) {
                    let draft = match Draft::new(translation, &translation.differences[index], reading) {
                        Ok(draft) => draft,
                        Err(obstacle) => {
                            failures.push((false, obstacle));
                            continue;
                        }
                    };
                    let types = Types::of(&draft, &self.pair.module);
                    let text = spell(&draft, &types, name, &Style::default(), None);
                    if tried.contains(&text) {
                        continue;
                    }
                    tried.push(text);
                    let candidate = Candidate { draft: &draft, types: &types, name, ambition: self.ambition };
                    let wants_more = draft.pays_on_any_value
                        && draft.matched().iter().any(|id| draft.symbolic.contains(id));
                    match candidate.derive(checker, may_gain)? {
                        Ok(rules) => return Ok(Ok((rules, wants_more))),
                        Err(obstacle) => failures.push((may_gain, obstacle)),
                    }
                    if self.ambition == Ambition::Trusting && trusted.is_none() {
                        trusted = candidate.on_trust().ok().map(|rule| (vec![rule], wants_more));
                    }
                }
            }
        }
        // The last rule that was written out in full has the most of the pair in it, and says best what goes wrong.
        let telling =
            failures.iter().rposition(|(was_written, _)| *was_written).or(failures.len().checked_sub(1));
        Ok(match (trusted, telling) {
            (Some(rules), _) => Ok(rules),
            (None, Some(index)) => Err(failures.swap_remove(index).1),
            (None, None) => obstacle("it is too large"),
        })
    }
}
