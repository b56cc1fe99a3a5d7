//! Adds users' files to a rule set, and reads them for `prove`.

mod subject;

use std::hash::Hash;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, bail};
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::subject::Subject;
use crate::decide::{Checker, DEFAULT_EFFORT, Judgement};
use crate::host::{Cache, file_identity};
use crate::pairs::{Pair, Rules, Trial, read_pairs};
use crate::prove::why_idle;
use crate::prove::with_noundef;
use crate::prove::{Proof, find_fault};
use crate::rules::{Rule, RuleFile, RuleSet, Trust};
use crate::smt::{DEFAULT_SOLVER, SolverCommand};
use crate::source::Source;

const ESCAPE: &str = "--no-rule-check loads it all the same";

/// The solver's effort on a rule as it loads. That ends within seconds, where `prove` may take a minute.
const EFFORT: u32 = 5;

/// Reads rule files.
#[derive(Clone, Debug)]
pub struct Loader<'a> {
    /// With [`Trust::Blind`] it takes rules without trying them, and pairs at their own widths only.
    pub trust: Trust,
    /// The command of the solver that tries rules and generalizes pairs.
    pub solver: &'a str,
    /// Where the outcome for each rule and pair is kept.
    pub cache: Option<Cache>,
}

#[derive(Default)]
pub struct Loaded {
    /// What the user should be told.
    pub warnings: Vec<String>,
    pub trials: Vec<Trial>,
}

impl RuleSet {
    /// Adds what `--rules` takes: a rule file, an `.ll` file of `@src`/`@tgt` pairs, or a folder of them.
    /// Returns warnings for the user.
    ///
    /// # Errors
    ///
    /// A file cannot be read, has a mistake, or has a rule for which trying inputs, or `z3` if it is on the
    /// path, finds a counterexample.
    pub fn load(&mut self, path: impl AsRef<Path>) -> anyhow::Result<Vec<String>> {
        let loader = Loader { trust: Trust::Checked, solver: DEFAULT_SOLVER, cache: None };
        Ok(loader.add_path(self, path.as_ref())?.warnings)
    }

    /// Like [`Self::load`], for the text of one file.
    ///
    /// # Errors
    ///
    /// The text has a mistake, or a rule with a counterexample.
    pub fn add(&mut self, source: Source) -> anyhow::Result<Vec<String>> {
        let loader = Loader { trust: Trust::Checked, solver: DEFAULT_SOLVER, cache: None };
        Ok(loader.add_sources(self, [Ok(source)])?.warnings)
    }
}

impl Loader<'_> {
    /// Adds a file, or the files of a folder, to `rules`.
    pub fn add_path(&self, rules: &mut RuleSet, path: &Path) -> anyhow::Result<Loaded> {
        self.add_sources(rules, rule_files(path)?.iter().map(|path| Source::read(path)))
    }

    pub fn add_sources(
        &self,
        rules: &mut RuleSet,
        sources: impl IntoIterator<Item = anyhow::Result<Source>>,
    ) -> anyhow::Result<Loaded> {
        let (mut loaded, solver) = (Loaded::default(), SolverCommand::find(self.solver));
        for source in sources {
            let source = source?;
            let name = source.name().to_owned();
            match Contents::of(source)? {
                Contents::Rules(file) => {
                    loaded.warnings.extend(self.check(&file, solver.as_ref().ok())?);
                    rules.insert(file.with_trust(self.trust))?;
                }
                Contents::Pairs(pairs) => {
                    let cause = match &solver {
                        _ if self.trust == Trust::Blind => Some("--no-rule-check is given".into()),
                        Ok(_) => None,
                        Err(error) => Some(format!("there is no solver: {error}")),
                    };
                    let warning =
                        |cause| format!("{name}: each pair fires at its own width only, as {cause}");
                    loaded.warnings.extend(cause.map(warning));
                    self.add_pairs(rules, &pairs, solver.as_ref().ok(), &mut loaded)?;
                }
            }
        }
        loaded.warnings.extend(rules.take_replacements());
        Ok(loaded)
    }

    /// What `work` says about `subject`, or said in an earlier run of this program with this solver.
    fn remembered<T: Serialize + DeserializeOwned>(
        &self,
        subject: impl Hash,
        solver: Option<&SolverCommand>,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let (Some(cache), Ok(program)) = (&self.cache, std::env::current_exe()) else { return work() };
        cache
            .answer((subject, self.trust, file_identity(&program), solver.map(SolverCommand::identity)), work)
    }

    /// Refuses the first rule that has a fault, or whose form cannot be applied. Returns warnings about the others.
    fn check(&self, file: &RuleFile, solver: Option<&SolverCommand>) -> anyhow::Result<Vec<String>> {
        if self.trust == Trust::Blind {
            return Ok(file.idle());
        } else if let Some(idle) = file.idle().first() {
            bail!("{idle}\n{ESCAPE}");
        }
        let check = |(rule, origin): &(Rule, _)| {
            let subject = ("rule", postcard::to_stdvec(rule)?);
            let outcome = self.remembered(subject, solver, || self.check_rule(&rule.as_proved(), solver));
            match outcome.with_context(|| format!("{origin}: cannot check `{}`; {ESCAPE}", rule.name))? {
                Ok(idle) => {
                    Ok(idle.map(|cause| format!("{origin}: `{}` can never fire: {cause}", rule.name)))
                }
                Err(fault) => bail!("{origin}: `{}` {fault}\n{ESCAPE}", rule.name),
            }
        };
        let outcomes: Vec<_> = file.rules.par_iter().with_max_len(1).map(check).collect();
        outcomes.into_iter().filter_map(Result::transpose).collect()
    }

    /// What is wrong with the rule, or else why it can never fire if that is so.
    fn check_rule(
        &self,
        rule: &Rule,
        solver: Option<&SolverCommand>,
    ) -> anyhow::Result<Result<Option<String>, String>> {
        let rule = &if self.trust == Trust::WithoutUndef { with_noundef(rule) } else { rule.clone() };
        Ok(match find_fault(rule, &mut Checker::new(solver, EFFORT).impatient())? {
            Some(Judgement::Refuted(found)) => Err(format!("is wrong; {found}")),
            Some(Judgement::Unmodelled(cause)) => {
                Err(format!("may be wrong: the prover does not model {cause}"))
            }
            _ => {
                let (small, wide) = Proof::exact(rule).typings();
                Ok(why_idle(rule, &[small, wide].concat()).map(str::to_owned))
            }
        })
    }

    fn add_pairs(
        &self,
        rules: &mut RuleSet,
        pairs: &[Pair],
        solver: Option<&SolverCommand>,
        loaded: &mut Loaded,
    ) -> anyhow::Result<()> {
        let is_trusted = self.trust == Trust::Blind;
        let checker = || {
            let mut checker = Checker::new(solver.filter(|_| !is_trusted), DEFAULT_EFFORT);
            checker.assumes_noundef = self.trust == Trust::WithoutUndef;
            checker
        };
        let derive = |pair: &Pair| {
            self.remembered(("pair", pair.identity()), solver, || pair.rules(&mut checker(), is_trusted))
        };
        let results: Vec<_> = pairs.par_iter().map(derive).collect();
        for (pair, result) in pairs.iter().zip(results) {
            let Rules { texts, obstacles } =
                result?.map_err(|fault| anyhow!("{}: `{}` {fault}\n{ESCAPE}", pair.place(), pair.name))?;
            if texts.is_empty() {
                let (place, name) = (pair.place(), &pair.name);
                loaded.warnings.push(format!("{place}: `{name}` cannot be a rule: {}", obstacles.join("; ")));
                continue;
            }
            let mut own = RuleSet::empty();
            for text in texts {
                for set in [&mut own, &mut *rules] {
                    set.insert(RuleFile::read(pair.source_of(&text))?.with_trust(self.trust))?;
                }
            }
            for helper in pair.helpers(&own) {
                own.include(helper);
                rules.include(helper);
            }
            loaded.trials.push(pair.trial(own, &mut checker())?);
        }
        Ok(())
    }
}

pub enum Contents {
    Rules(RuleFile),
    Pairs(Vec<Pair>),
}

impl Contents {
    /// A file is IR if its name or a `define` says so.
    pub fn of(source: Source) -> anyhow::Result<Self> {
        let is_ir = match Path::new(source.name()).extension().and_then(|end| end.to_str()) {
            Some(end @ ("ll" | "bc" | "rules")) => end != "rules",
            _ => source.text().lines().any(|line| line.trim_start().starts_with("define ")),
        };
        Ok(if is_ir { Self::Pairs(read_pairs(&source)?) } else { Self::Rules(RuleFile::read(source)?) })
    }
}

/// Reads what `--rules` takes: each path that is no folder, and the `.rules`, `.ll` and `.bc` files in each that is.
///
/// # Errors
///
/// One cannot be read, or a folder has no such file.
pub fn read_rule_files(paths: &[PathBuf]) -> anyhow::Result<Vec<Source>> {
    let files = paths.iter().map(|path| rule_files(path)).collect::<anyhow::Result<Vec<_>>>()?;
    files.iter().flatten().map(|file| Source::read(file)).collect()
}

/// The path itself, or the `.rules`, `.ll` and `.bc` files in that folder in the order of their names.
pub fn rule_files(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut files: Vec<_> = entries.with_context(|| format!("cannot read {}", path.display()))?;
    files.retain(|file: &PathBuf| {
        file.extension().is_some_and(|end| end == "rules" || end == "ll" || end == "bc")
    });
    files.sort();
    anyhow::ensure!(!files.is_empty(), "{} has no .rules, .ll or .bc file", path.display());
    Ok(files)
}
