//! From what the page's editors and controls hold to the optimizer's options.

use std::cell::RefCell;

use eqsat_opt::{Budgets, CostModel, Options, RuleSet, Schedule, Source};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub ir: String,
    /// Empty for the model of the target.
    cost: String,
    /// Empty for the triple in the IR.
    target: String,
    schedule: String,
    #[serde(flatten)]
    rules: RuleSettings,
}

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
struct RuleSettings {
    rules: String,
    has_built_in_rules: bool,
    skips_rule_check: bool,
    /// Globs, with spaces or commas between them.
    disabled: String,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Editor {
    Ir,
    Rules,
    Cost,
}

impl Editor {
    /// The name has no extension, so that the rules may also be `@src` and `@tgt` pairs.
    fn file_name(self) -> &'static str {
        match self {
            Self::Ir => "input",
            Self::Rules => "rules",
            Self::Cost => "cost-model",
        }
    }

    pub fn source(self, text: &str) -> Source {
        Source::new(self.file_name(), text)
    }
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    editor: Editor,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    is_warning: bool,
}

impl Problem {
    /// The library's messages start with `FILE:LINE` or `FILE:LINE:COLUMN` if they are about a place.
    fn warning(editor: Editor, message: String) -> Self {
        let place = message.strip_prefix(editor.file_name()).unwrap_or_default();
        let mut numbers = place.split(':').skip(1).map_while(|number| number.parse().ok());
        let (line, column) = (numbers.next(), numbers.next());
        Self { editor, line, column, message, is_warning: true }
    }

    pub fn error(editor: Editor, error: impl Into<anyhow::Error>) -> Self {
        Self { is_warning: false, ..Self::warning(editor, format!("{:#}", error.into())) }
    }
}

/// A rule set, and the warnings that loading it gave.
type Loaded = Result<(RuleSet, Vec<Problem>), Problem>;

thread_local! {
    /// Testing the user's rules takes longer than optimizing, and most edits are to the IR.
    static LATEST_RULES: RefCell<Option<(RuleSettings, Loaded)>> = const { RefCell::new(None) };
}

impl Settings {
    pub fn options(&self, warnings: &mut Vec<Problem>) -> Result<Options, Problem> {
        let (rules, rule_warnings) = LATEST_RULES.with_borrow_mut(|latest| {
            latest.take_if(|(settings, _)| *settings != self.rules);
            latest.get_or_insert_with(|| (self.rules.clone(), self.rules.load())).1.clone()
        })?;
        warnings.extend(rule_warnings);
        let mut options = Options::default();
        options.rules = rules;
        options.triple = Some(self.target.clone()).filter(|target| !target.is_empty());
        options.schedule = if self.schedule == "fixpoint" { Schedule::Fixpoint } else { Schedule::Eager };
        options.budgets = Budgets::for_schedule(options.schedule);
        if !self.cost.trim().is_empty() {
            let model = CostModel::parse(&Editor::Cost.source(&self.cost));
            options.cost = Some(model.map_err(|error| Problem::error(Editor::Cost, error))?);
        }
        Ok(options)
    }
}

impl RuleSettings {
    fn load(&self) -> Loaded {
        let mut rules = if self.has_built_in_rules { RuleSet::default() } else { RuleSet::empty() };
        let warnings = self.add_to(&mut rules).map_err(|error| Problem::error(Editor::Rules, error))?;
        Ok((rules, warnings.into_iter().map(|warning| Problem::warning(Editor::Rules, warning)).collect()))
    }

    fn add_to(&self, rules: &mut RuleSet) -> anyhow::Result<Vec<String>> {
        let (source, mut warnings) = (Editor::Rules.source(&self.rules), Vec::new());
        match self.skips_rule_check {
            _ if self.rules.trim().is_empty() => {}
            true => rules.add_unproved(source)?,
            false => warnings = rules.add(source)?,
        }
        for glob in self.disabled.split([' ', ',']).filter(|glob| !glob.is_empty()) {
            warnings.extend(rules.disable(glob).err().map(|error| error.to_string()));
        }
        Ok(warnings)
    }
}
