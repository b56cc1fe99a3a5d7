//! The flags that choose the rules in force.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::PathBuf;

use crate::host::Cache;
use crate::inspect::RuleLoader;
use crate::load::read_rule_files;
use crate::rules::RuleSet;
use crate::smt::DEFAULT_SOLVER;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Rules")]
pub struct RuleOptions {
    /// Add a rule file, a folder of them, or an .ll file of @src/@tgt pairs; may be repeated
    #[arg(long, value_name = "PATH")]
    pub rules: Vec<PathBuf>,

    /// Leave out all built-in rules except constant folding
    #[arg(long)]
    pub no_default_rules: bool,

    /// Leave out the rules, and the steps of lowering and clean-up, whose names match, as in 'narrow-*'; may be repeated
    #[arg(long, value_name = "GLOB")]
    disable: Vec<String>,

    /// Take the rules of --rules without testing them, so that unsound ones can be tried
    #[arg(long)]
    no_rule_check: bool,

    /// Take all values as free of undef and poison, to study algebra; the output is right only if they are
    #[arg(long)]
    pub assume_noundef: bool,

    /// The SMT solver that tries added rules, and takes pairs to other widths
    #[arg(long, value_name = "COMMAND", default_value = DEFAULT_SOLVER)]
    pub solver: String,

    /// Print the rules in force and stop
    #[arg(long)]
    pub list_rules: bool,
}

impl RuleOptions {
    pub fn load(&self) -> anyhow::Result<RuleSet> {
        let files = read_rule_files(&self.rules)?;
        let loader = RuleLoader {
            built_in: !self.no_default_rules,
            disable: self.disable.clone(),
            check: !self.no_rule_check,
            assume_noundef: self.assume_noundef,
            solver: self.solver.clone(),
            cache: if files.is_empty() { None } else { Cache::of_user()? },
        };
        let (rules, warnings) = loader.load(files)?;
        warnings.iter().for_each(|warning| _ = writeln!(std::io::stderr(), "warning: {warning}"));
        Ok(rules)
    }
}

/// What `--list-rules` prints: a line for each rule, with its name, its place and its text.
pub fn listing(rules: &RuleSet) -> String {
    let mut listing = String::new();
    for name in rules.rules().iter().map(|rule| rule.name) {
        let origin = rules.origin(name);
        let code = origin.text().lines().flat_map(|line| line.split('#').next());
        let words: Vec<_> = code.flat_map(str::split_whitespace).collect();
        _ = writeln!(listing, "{name}\t{origin}\t{}", words.join(" "));
    }
    for (name, purpose) in rules.native_rules() {
        _ = writeln!(listing, "{name}\twritten in Rust\t{purpose}");
    }
    listing
}
