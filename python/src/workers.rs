//! Runs the library on threads of its own, while the caller waits without the GIL and looks out for Ctrl-C.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use eqsat_opt::{Budgets, Cancellation, Extractor, Options, Schedule};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

pyo3::import_exception!(eqsat_opt._errors, Error);

/// The readers recurse as deep as their limits on nesting allow, and a Python thread may have a tiny stack.
const STACK_BYTES: usize = 64 << 20;

/// What has to be left of the caller's stack for brief work, which else gets a stack of its own.
const STACK_BYTES_IF_BRIEF: usize = 4 << 20;

/// The longest text of a function that is optimized on the caller's thread.
const MAX_BRIEF_BYTES: usize = 2048;

/// How often Python's signal handlers get their turn.
const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// How long an interrupted call waits for its work to end its solvers. What takes longer ends in the background.
const GRACE: Duration = Duration::from_millis(500);

thread_local! {
    /// Each Python thread has its own, so that Ctrl-C stops no call but the one that it is raised from.
    static IDLE: Cell<Option<Workers>> = const { Cell::new(None) };
}

struct Workers {
    /// It is only ever taken by `drop`.
    pool: Option<ThreadPool>,
    cancellation: Cancellation,
    /// The process that has the threads. The child of a fork has none of them.
    process: u32,
}

impl Workers {
    fn take() -> PyResult<Self> {
        let process = std::process::id();
        if let Some(idle) = IDLE.take().filter(|idle| idle.process == process) {
            return Ok(idle);
        }
        let cancellation = Cancellation::default();
        let obeyed = cancellation.clone();
        let pool =
            ThreadPoolBuilder::new().stack_size(STACK_BYTES).start_handler(move |_| obeyed.obey()).build();
        let pool = pool.map_err(|error| Error::new_err(format!("cannot start threads: {error}")))?;
        Ok(Self { pool: Some(pool), cancellation, process })
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        // Waking the threads takes locks, which they may have held at the time of a fork.
        if self.process != std::process::id() {
            std::mem::forget(self.pool.take());
        }
    }
}

/// What `work` returns. Its error or panic is raised as an `Error`.
pub fn run<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> PyResult<T> {
    let workers = Workers::take()?;
    let (sender, mut receiver) = mpsc::channel();
    let pool = workers.pool.as_ref().expect("workers have a pool until they are dropped");
    pool.spawn(move || _ = sender.send(catch_unwind(AssertUnwindSafe(work))));
    let outcome = loop {
        let outcome = wait(py, &mut receiver, POLL_INTERVAL);
        // Ctrl-C reaches a solver too, so it comes before an error that only says that the solver has died.
        if let Err(raised) = py.check_signals() {
            workers.cancellation.cancel();
            _ = wait(py, &mut receiver, GRACE);
            return Err(raised);
        }
        if let Ok(outcome) = outcome {
            break outcome;
        }
    };
    // Threads that have panicked are not used again.
    let result = outcome.map_err(|panic| Error::new_err(describe(&*panic)))?;
    IDLE.set(Some(workers));
    result.map_err(raise)
}

/// Whether a module is one short function and nothing else. The library hands no part of that to another thread.
pub fn is_one_short_function(text: &str) -> bool {
    let text = text.trim();
    text.len() <= MAX_BRIEF_BYTES && text.starts_with("define ") && text.find('}') == Some(text.len() - 1)
}

/// Like [`run`], for work that optimizes. Under the usual budgets [one short function](is_one_short_function) is done
/// before Ctrl-C could matter, and waking a thread would add a good part to its time. So it stays on this thread.
pub fn run_optimizer(
    py: Python<'_>,
    is_short: bool,
    options: &Options,
    work: impl FnOnce() -> anyhow::Result<String> + Send + 'static,
) -> PyResult<String> {
    let has_usual_effort = options.schedule == Schedule::Eager
        && options.budgets == Budgets::default()
        && options.extractor != Extractor::Ilp;
    if !is_short || !has_usual_effort {
        return run(py, work);
    }
    let work = AssertUnwindSafe(|| stacker::maybe_grow(STACK_BYTES_IF_BRIEF, STACK_BYTES, work));
    py.detach(|| catch_unwind(work)).map_err(|panic| Error::new_err(describe(&*panic)))?.map_err(raise)
}

pub fn raise(error: anyhow::Error) -> PyErr {
    Error::new_err(format!("{error:#}"))
}

/// The receiver is borrowed mutably since only that can be sent into `detach`.
fn wait<T: Send>(py: Python<'_>, receiver: &mut Receiver<T>, time: Duration) -> Result<T, RecvTimeoutError> {
    py.detach(move || receiver.recv_timeout(time))
}

fn describe(panic: &(dyn Any + Send)) -> String {
    let message =
        panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
    format!("this is a bug in eqsat-opt: {}", message.unwrap_or("it has panicked"))
}
