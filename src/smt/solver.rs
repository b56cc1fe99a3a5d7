//! An SMT solver in a subprocess, spoken to in SMT-LIB.

use std::io::{BufRead as _, BufReader, Write as _};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail, ensure};
use rustc_hash::FxHashMap;

use super::{Detail, Script, Theory, script};
use crate::circuit::{Assignment, Circuit, Values, Wire};
use crate::host::file_identity;
use crate::ir::Bits;

pub const DEFAULT_SOLVER: &str = "z3";

const LIMIT: &str = "set-option :reproducible-resource-limit";

/// Ends a query that its limit on steps does not end.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(100);

/// What a solver is told before its first query.
const OPENING: &str = "(set-option :produce-models true)\n(set-logic ALL)\n(push 1)\n";

/// How to start a solver.
#[derive(Debug)]
pub struct SolverCommand {
    program: PathBuf,
    arguments: Vec<String>,
    timeout: Duration,
    /// The processes that no [`Solver`] has at the moment. To start one takes longer than to prove most rules.
    idle: Mutex<Vec<Process>>,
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
        Ok(Self { program, arguments, timeout: DEFAULT_TIMEOUT, idle: Mutex::default() })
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
    fn process(&self) -> anyhow::Result<Process> {
        let Some(process) = self.idle.lock().ok().and_then(|mut idle| idle.pop()) else {
            return Process::start(self);
        };
        _ = process.requests.send(format!("(reset)\n{OPENING}"));
        Ok(process)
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
    process: Option<Process>,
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
        let reply = process.solve(script, steps, Instant::now() + self.command.timeout);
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

/// Threads do the reading and writing, so that a solver that hangs holds up nobody.
#[derive(Debug)]
struct Process {
    child: Child,
    requests: Sender<String>,
    lines: Receiver<String>,
    is_z3: bool,
}

impl Process {
    fn start(command: &SolverCommand) -> anyhow::Result<Self> {
        let mut child = (Command::new(&command.program).args(&command.arguments))
            .args(command.is_z3().then_some("-in"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .with_context(|| format!("cannot start {}", command.program.display()))?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((requests, pending), (replies, lines)) = (channel::<String>(), channel());
        std::thread::spawn(move || pending.iter().try_for_each(|text| input.write_all(text.as_bytes())));
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| replies.send(line))
        });
        _ = requests.send(OPENING.into());
        Ok(Self { child, requests, lines, is_z3: command.is_z3() })
    }

    /// None if the deadline passed.
    fn solve(&self, script: &Script, steps: u64, deadline: Instant) -> anyhow::Result<Option<Reply>> {
        let (text, steps) = (&script.text, steps.min(u32::MAX.into()));
        // After a `push`, z3 leaves out its simplifications unless it is told otherwise.
        let check = match script.theory {
            _ if !self.is_z3 => "check-sat",
            Theory::Bits => "check-sat-using qfbv",
            Theory::QuantifiedBits => "check-sat-using bv",
            Theory::Floats => "check-sat-using (then simplify propagate-values fpa2bv qfbv)",
            Theory::Reals => "check-sat-using (then simplify bit-blast qfnra-nlsat)",
        };
        let request = format!("(pop 1)\n(push 1)\n{text}({LIMIT} {steps})\n({check})\n({LIMIT} 0)\n");
        let Some(verdict) = self.ask(request, deadline)? else { return Ok(None) };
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
        let Some(reply) = self.ask(format!("(get-value ({names}))\n"), deadline)? else { return Ok(None) };
        let values = bit_vectors(&reply);
        ensure!(values.len() == script.variables.len(), "it said `{reply}`");
        Ok(Some(Reply::Model(script.variables.iter().map(|(wire, _)| *wire).zip(values).collect())))
    }

    /// The next whole reply, or none if the deadline passed.
    fn ask(&self, request: String, deadline: Instant) -> anyhow::Result<Option<String>> {
        // A solver that has ended shows in the reading.
        _ = self.requests.send(request);
        let mut reply = String::new();
        while reply.is_empty() || reply.matches('(').count() > reply.matches(')').count() {
            match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) if matches!(line.trim(), "success" | "unsupported") => {}
                Ok(line) => reply = format!("{reply} {line}").trim().to_owned(),
                Err(RecvTimeoutError::Timeout) => return Ok(None),
                Err(RecvTimeoutError::Disconnected) => bail!("it ended without an answer"),
            }
        }
        Ok(Some(reply))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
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
