//! An SMT solver, spoken to in SMT-LIB.

use std::path::PathBuf;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use anyhow::{Context as _, bail, ensure};
use rustc_hash::FxHashMap;

use super::connection::{Connection, EmbeddedZ3, Process};
use super::{Detail, Script, Theory, script};
use crate::circuit::{Assignment, Circuit, Values, Wire};
use crate::host::file_identity;
use crate::ir::Bits;

pub const DEFAULT_SOLVER: &str = "z3";

const LIMIT: &str = "set-option :reproducible-resource-limit";

/// Ends a query that its limit on steps does not end.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(100);

/// What a solver is told before its first query.
const OPENING: &str = "(set-option :produce-models true)\n(set-logic ALL)\n(push 1)\n";

/// How to start a solver.
pub struct SolverCommand {
    program: PathBuf,
    arguments: Vec<String>,
    /// It takes the place of the program.
    embedded: Option<EmbeddedZ3>,
    timeout: Duration,
    /// The processes that no [`Solver`] has at the moment. To start one takes longer than to prove most rules.
    idle: Mutex<Vec<Box<dyn Connection>>>,
}

impl SolverCommand {
    /// Takes a program and its arguments, separated by spaces.
    pub fn find(command: &str) -> anyhow::Result<Self> {
        let mut words = command.split_whitespace();
        let name = words.next().context("the solver's command is empty")?;
        let Ok(program) = which::which(name) else {
            bail!(
                "cannot find the SMT solver `{name}`; install z3 (`apt-get install z3`, `brew install z3` or \
                 `pip install z3-solver`), or name another with --solver"
            );
        };
        let arguments = words.map(str::to_owned).collect();
        Ok(Self { program, arguments, embedded: None, timeout: DEFAULT_TIMEOUT, idle: Mutex::default() })
    }

    pub fn embedded(z3: EmbeddedZ3) -> Self {
        let (program, arguments) = (DEFAULT_SOLVER.into(), Vec::new());
        Self { program, arguments, embedded: Some(z3), timeout: DEFAULT_TIMEOUT, idle: Mutex::default() }
    }

    /// What changes when the solver is replaced or gets other arguments.
    pub fn identity(&self) -> impl std::hash::Hash {
        (file_identity(&self.program), &self.arguments)
    }

    fn is_z3(&self) -> bool {
        self.program.file_stem().is_some_and(|stem| stem == "z3")
    }

    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The process starts with the first query.
    pub fn solver(&self) -> Solver<'_> {
        Solver { command: self, process: None }
    }

    /// A process that remembers nothing. Earlier queries change how many steps z3 takes for the next, so without
    /// the `reset` a verdict would depend on which thread had proved which rules before.
    fn process(&self) -> anyhow::Result<Box<dyn Connection>> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let process = match idle.or_else(|| Some(Box::new(self.embedded.clone()?))) {
            Some(used) => {
                used.tell("(reset)\n".into());
                used
            }
            None => {
                let mut command = Command::new(&self.program);
                Box::new(Process::start(command.args(&self.arguments).args(self.is_z3().then_some("-in")))?)
            }
        };
        process.tell(OPENING.into());
        Ok(process)
    }

    /// None if the time ran out.
    fn check(&self, process: &dyn Connection, script: &Script, steps: u64) -> anyhow::Result<Option<Reply>> {
        let (text, steps) = (&script.text, steps.min(u32::MAX.into()));
        // After a `push`, z3 leaves out its simplifications unless it is told otherwise.
        let check = match script.theory {
            _ if !self.is_z3() => "check-sat",
            Theory::Bits => "check-sat-using qfbv",
            Theory::QuantifiedBits => "check-sat-using bv",
            Theory::Floats => "check-sat-using (then simplify propagate-values fpa2bv qfbv)",
            Theory::Reals => "check-sat-using (then simplify bit-blast qfnra-nlsat)",
        };
        let request = format!("(pop 1)\n(push 1)\n{text}({LIMIT} {steps})\n({check})\n({LIMIT} 0)\n");
        let Some(verdict) = process.ask(request, self.timeout)? else { return Ok(None) };
        match verdict.as_str() {
            "unsat" => return Ok(Some(Reply::Impossible)),
            "unknown" | "timeout" => return Ok(Some(Reply::Unknown)),
            // z3 reports a limit that it reaches outside the search as an error, and may say more after it.
            _ if verdict.contains("resource limit") || verdict.contains("canceled") => return Ok(None),
            // A model over the reals may have numbers in it that the evaluator cannot hold.
            "sat" if script.theory == Theory::Reals => return Ok(Some(Reply::Unknown)),
            "sat" => {}
            _ => bail!("it said `{verdict}`"),
        }
        if script.variables.is_empty() {
            return Ok(Some(Reply::Model(FxHashMap::default())));
        }
        let names = Vec::from_iter(script.variables.iter().map(|(_, name)| name.as_str())).join(" ");
        let Some(reply) = process.ask(format!("(get-value ({names}))\n"), self.timeout)? else {
            return Ok(None);
        };
        let values = bit_vectors(&reply);
        ensure!(values.len() == script.variables.len(), "it said `{reply}`");
        Ok(Some(Reply::Model(script.variables.iter().map(|(wire, _)| *wire).zip(values).collect())))
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Impossible,
    /// The evaluator has confirmed it, with all choices zero.
    Satisfied(Assignment),
    Unknown,
}

pub struct Solver<'a> {
    pub command: &'a SolverCommand,
    process: Option<Box<dyn Connection>>,
}

impl Solver<'_> {
    /// Whether some inputs make `goal` true. The limit counts the solver's steps, so answers are reproducible.
    pub fn solve(&mut self, circuit: &Circuit, goal: Wire, steps: u64) -> anyhow::Result<Answer> {
        if circuit.decided(goal) == Some(false) {
            return Ok(Answer::Impossible);
        }
        let Some(outline) = script(circuit, goal, Detail::Outline) else { return Ok(Answer::Unknown) };
        let answer = self.solve_script(circuit, goal, &outline, steps)?;
        let full =
            (answer == Answer::Unknown && !outline.is_exact).then(|| script(circuit, goal, Detail::Full));
        match full.flatten().filter(|full| full.text != outline.text) {
            Some(full) => self.solve_script(circuit, goal, &full, steps),
            None => Ok(answer),
        }
    }

    /// Decides one way to write the goal.
    pub fn solve_script(
        &mut self,
        circuit: &Circuit,
        goal: Wire,
        script: &Script,
        steps: u64,
    ) -> anyhow::Result<Answer> {
        let process = self.process.take().map_or_else(|| self.command.process(), Ok)?;
        let reply = self.command.check(&*process, script, steps);
        let reply = reply.with_context(|| format!("the solver {} failed", self.command.program.display()))?;
        self.process = reply.is_some().then_some(process);
        let model = match reply {
            Some(Reply::Model(model)) => model,
            Some(Reply::Impossible) => return Ok(Answer::Impossible),
            Some(Reply::Unknown) | None => return Ok(Answer::Unknown),
        };
        let value = |wire| Bits::new(circuit.width(wire), model.get(&wire).copied().unwrap_or(0));
        let inputs = circuit.inputs.iter().map(|input| value(input.wire)).collect();
        let choices: Vec<_> = circuit.choices.iter().map(|choice| value(choice.wire)).collect();
        let (mut assignment, mut values) =
            (Assignment { inputs, ..Assignment::default() }, Values::default());
        circuit.run(&circuit.cone(&[goal]), &mut assignment, &choices, &mut values, |wire, _, _| value(wire));
        ensure!(values.holds(goal) || !script.is_exact, "the evaluator rejects the solver's answer");
        Ok(if values.holds(goal) { Answer::Satisfied(assignment) } else { Answer::Unknown })
    }
}

impl Drop for Solver<'_> {
    fn drop(&mut self) {
        // Of other solvers nothing is asked but `push` and `pop`.
        if let (true, Ok(mut idle)) = (self.command.is_z3(), self.command.idle.lock()) {
            idle.extend(self.process.take());
        }
    }
}

enum Reply {
    Impossible,
    Model(FxHashMap<Wire, u128>),
    Unknown,
}

/// The numbers in a reply such as `((w0 #x2a) (w3 (_ bv1 8)))`.
fn bit_vectors(reply: &str) -> Vec<u128> {
    let number = |word: &str| {
        let (radix, digits) = [(2, "#b"), (16, "#x"), (10, "bv")]
            .into_iter()
            .find_map(|(radix, prefix)| Some((radix, word.strip_prefix(prefix)?)))?;
        u128::from_str_radix(digits, radix).ok()
    };
    reply.split(['(', ')', ' ']).filter_map(number).collect()
}
