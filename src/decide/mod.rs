//! Decides whether a circuit has a counterexample, by trying inputs and then with a solver.

mod search;

use std::fmt;

use self::search::search;
use crate::circuit::{Assignment, Circuit, Wire, satisfy, satisfy_without_rounding};
use crate::encode::Doubt;
use crate::smt::{Answer, Solver, SolverCommand};

pub const DEFAULT_EFFORT: u32 = 20;

/// The solver's own steps in one unit of effort.
const STEPS_PER_EFFORT: u64 = 100_000;

/// The inputs that are tried before a solver is asked, and in place of one.
const TRIES_WITH_SOLVER: u32 = 64;
const TRIES_WITHOUT_SOLVER: u32 = 1 << 15;
const TRIES_IN_DOUBT: u32 = 1024;
const TRIES_WITHOUT_ROUNDING: u32 = 1024;

#[derive(Debug)]
pub enum Judgement {
    Proved,
    Refuted(Counterexample),
    Unfinished,
    /// It rests on this, which is not modelled.
    Unmodelled(String),
}

/// A line for each input and each result.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub lines: Vec<String>,
}

impl Counterexample {
    /// The lines, indented.
    pub fn facts(&self) -> String {
        format!("    {}", self.lines.join("\n    "))
    }
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "counterexample:\n{}", self.facts())
    }
}

/// The question whether any inputs make `fails` true, whatever the choices are.
pub struct Query<'a> {
    pub circuit: &'a mut Circuit,
    pub fails: Wire,
    pub doubts: &'a [Doubt],
    /// The lanes of each value that the target shows, at which the source's choices are aimed first.
    pub aims: Vec<Vec<Wire>>,
}

impl Query<'_> {
    /// True of the inputs that are a counterexample beyond doubt.
    fn surely_fails(&mut self) -> Wire {
        let is_in_doubt = self.circuit.any(self.doubts.iter().map(|doubt| doubt.when));
        self.circuit.but_not(self.fails, is_in_doubt)
    }

    /// Why these inputs may be no counterexample.
    pub fn doubt(&self, inputs: &Assignment) -> Option<String> {
        let values = self.circuit.values(inputs);
        Some(self.doubts.iter().find(|doubt| values.holds(doubt.when))?.cause.clone())
    }

    /// Looks for a counterexample among `tries` inputs.
    pub fn test(&mut self, tries: u32) -> Option<Assignment> {
        let goal = self.surely_fails();
        satisfy(self.circuit, goal, tries)
    }

    /// Looks for a counterexample that no fast-math flag excuses. `reassoc` and its kin allow other rounding, but
    /// where nothing is rounded they turn no NaN into a number, and change the sign of no zero.
    pub fn test_without_rounding(&mut self) -> Option<Assignment> {
        let goal = self.surely_fails();
        satisfy_without_rounding(self.circuit, goal, TRIES_WITHOUT_ROUNDING)
    }
}

/// The answer to a query: the inputs of a counterexample, or any other judgement.
pub enum Decision {
    Fails(Assignment),
    Other(Judgement),
}

impl Decision {
    pub fn judgement(self, explain: impl FnOnce(&Assignment) -> Counterexample) -> Judgement {
        match self {
            Self::Fails(inputs) => Judgement::Refuted(explain(&inputs)),
            Self::Other(judgement) => judgement,
        }
    }
}

impl Judgement {
    pub fn is_refuted(&self) -> bool {
        matches!(self, Self::Refuted(_))
    }
}

/// The judgement on several claims together. It stops at the first that is refuted.
pub fn judge_all(
    judgements: impl IntoIterator<Item = anyhow::Result<Judgement>>,
) -> anyhow::Result<Judgement> {
    let mut overall = Judgement::Proved;
    for judgement in judgements {
        match judgement? {
            Judgement::Proved => {}
            refuted @ Judgement::Refuted(_) => return Ok(refuted),
            other => overall = other,
        }
    }
    Ok(overall)
}

/// How much an answer is worth.
#[derive(Clone, Copy)]
pub enum Effort {
    Slight,
    Usual,
    /// Whether a pair fires at a usual width depends on it.
    Raised,
    /// Whether a pair fires at all depends on it, or whether a rule is proved in full.
    High,
    /// The verdict depends on it.
    Full,
}

impl Effort {
    fn steps(self, usual: u64) -> u64 {
        match self {
            Self::Slight => usual / 8,
            Self::Usual => usual,
            Self::Raised => usual * 4,
            Self::High => usual * 12,
            Self::Full => usual * 50,
        }
    }
}

/// Without a solver it refutes what it can, and proves nothing.
pub struct Checker<'a> {
    solver: Option<Solver<'a>>,
    steps: u64,
    /// The steps that may still go to queries that do not finish. After that each gets few, so the whole ends soon.
    patience: u64,
    /// Whether all values are taken to be neither `undef` nor poison.
    pub assumes_noundef: bool,
    /// What a rule gets at each of its wide types.
    pub wide_effort: Effort,
}

impl<'a> Checker<'a> {
    pub fn new(command: Option<&'a SolverCommand>, effort: u32) -> Self {
        let (solver, steps) = (command.map(SolverCommand::solver), u64::from(effort) * STEPS_PER_EFFORT);
        Self {
            solver,
            steps,
            patience: Effort::Full.steps(steps),
            assumes_noundef: false,
            wide_effort: Effort::High,
        }
    }

    /// Starts on a task of many queries, of which a few may run out of steps.
    pub fn renew_patience(&mut self) {
        self.patience = 2 * Effort::High.steps(self.steps);
    }

    /// Gives up sooner on a query that decides a verdict.
    pub fn impatient(self) -> Self {
        Self { patience: Effort::High.steps(self.steps), wide_effort: Effort::Usual, ..self }
    }

    /// One that has been asked nothing. Earlier queries change how many steps a solver takes for the next.
    pub fn afresh(&self) -> Self {
        Self::new(self.solver.as_ref().map(|solver| solver.command), (self.steps / STEPS_PER_EFFORT) as u32)
    }

    pub fn has_solver(&self) -> bool {
        self.solver.is_some()
    }

    pub fn solve(&mut self, circuit: &Circuit, goal: Wire, effort: Effort) -> anyhow::Result<Answer> {
        self.search(circuit, goal, &[], effort)
    }

    /// Inputs that make `goal` true. The solver is asked only if trying some finds none.
    pub fn find(&mut self, circuit: &Circuit, goal: Wire, effort: Effort) -> anyhow::Result<Answer> {
        match satisfy(circuit, goal, self.tries()) {
            Some(found) => Ok(Answer::Satisfied(found)),
            None => self.solve(circuit, goal, effort),
        }
    }

    pub fn tries(&self) -> u32 {
        if self.has_solver() { TRIES_WITH_SOLVER } else { TRIES_WITHOUT_SOLVER }
    }

    fn search(
        &mut self,
        circuit: &Circuit,
        goal: Wire,
        aims: &[Vec<Wire>],
        effort: Effort,
    ) -> anyhow::Result<Answer> {
        let steps = effort.steps(self.steps).min(self.patience.max(self.steps / 4));
        let Some(solver) = &mut self.solver else { return Ok(Answer::Unknown) };
        let answer = search(solver, circuit, goal, aims, steps)?;
        if answer == Answer::Unknown {
            self.patience = self.patience.saturating_sub(steps);
        }
        Ok(answer)
    }

    /// Tries some inputs, and then asks the solver.
    pub fn decide(&mut self, mut query: Query, effort: Effort) -> anyhow::Result<Decision> {
        if let Some(inputs) = query.test(self.tries()) {
            return Ok(Decision::Fails(inputs));
        }
        // Where all inputs are in doubt, one that fails is as much as the solver could find.
        let surely_fails = query.surely_fails();
        if query.circuit.decided(surely_fails) == Some(false)
            && let Some(inputs) = satisfy(query.circuit, query.fails, TRIES_IN_DOUBT)
            && let Some(cause) = query.doubt(&inputs)
        {
            return Ok(Decision::Other(Judgement::Unmodelled(cause)));
        }
        self.consult(query, effort)
    }

    /// The solver's own decision.
    pub fn consult(&mut self, mut query: Query, effort: Effort) -> anyhow::Result<Decision> {
        let surely_fails = query.surely_fails();
        let first = match self.search(query.circuit, query.fails, &query.aims, effort)? {
            Answer::Impossible => return Ok(Decision::Other(Judgement::Proved)),
            Answer::Unknown => return Ok(Decision::Other(Judgement::Unfinished)),
            Answer::Satisfied(inputs) if surely_fails == query.fails => return Ok(Decision::Fails(inputs)),
            Answer::Satisfied(inputs) => inputs,
        };
        if let Answer::Satisfied(inputs) = self.search(query.circuit, surely_fails, &query.aims, effort)? {
            return Ok(Decision::Fails(inputs));
        }
        Ok(Decision::Other(query.doubt(&first).map_or(Judgement::Unfinished, Judgement::Unmodelled)))
    }
}
