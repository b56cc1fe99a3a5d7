//! The ways to a solver that reads SMT-LIB: a subprocess, or a function that the caller has supplied.

use std::io::{BufRead as _, BufReader, Write as _};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use anyhow::{Context as _, bail};

use crate::host::cancel;

/// How long work that waits for a solver may take to notice that it is cancelled.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

/// A z3 that runs inside this program, as one in a browser does. It is given SMT-LIB commands, keeps its state
/// from one call to the next, and returns what the commands print.
pub type EmbeddedZ3 = Arc<dyn Fn(&str) -> anyhow::Result<String> + Send + Sync>;

pub trait Connection: Send {
    /// Sends commands that print nothing.
    fn tell(&self, commands: String);

    /// The whole reply to `commands`, or none if the time ran out.
    fn ask(&self, commands: String, timeout: Duration) -> anyhow::Result<Option<String>>;
}

impl Connection for EmbeddedZ3 {
    fn tell(&self, commands: String) {
        // A solver that has failed shows at the next question.
        _ = self(&commands);
    }

    fn ask(&self, commands: String, _: Duration) -> anyhow::Result<Option<String>> {
        Ok(Some(Vec::from_iter(self(&commands)?.split_whitespace()).join(" ")))
    }
}

/// Threads do the reading and writing, so that a solver that hangs holds up nobody.
pub struct Process {
    child: Child,
    requests: Sender<String>,
    lines: Receiver<String>,
}

impl Process {
    pub fn start(command: &mut Command) -> anyhow::Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((requests, pending), (replies, lines)) = (channel::<String>(), channel());
        std::thread::spawn(move || pending.iter().try_for_each(|text| input.write_all(text.as_bytes())));
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| replies.send(line))
        });
        Ok(Self { child, requests, lines })
    }
}

impl Connection for Process {
    fn tell(&self, commands: String) {
        // A solver that has ended shows in the reading.
        _ = self.requests.send(commands);
    }

    fn ask(&self, commands: String, timeout: Duration) -> anyhow::Result<Option<String>> {
        self.tell(commands);
        let (mut reply, deadline) = (String::new(), Instant::now() + timeout);
        while reply.is_empty() || reply.matches('(').count() > reply.matches(')').count() {
            cancel::checkpoint();
            match self
                .lines
                .recv_timeout(deadline.saturating_duration_since(Instant::now()).min(LONGEST_WAIT))
            {
                Ok(line) if matches!(line.trim(), "success" | "unsupported") => {}
                Ok(line) => reply = format!("{reply} {line}").trim().to_owned(),
                Err(RecvTimeoutError::Timeout) if Instant::now() < deadline => {}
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
