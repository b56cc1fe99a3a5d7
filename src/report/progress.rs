//! Shows on standard error that a long command is alive.

use std::io::Write as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A log gets its first line after this time, so that a short run stays silent.
const FIRST_LINE: Duration = Duration::from_secs(5);
/// The pause between lines doubles up to this.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

/// Another program that calls the library has its own use for standard error.
static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// Counts steps from any thread. A terminal shows a bar that goes when this is dropped. A log gets a line now and
/// then, also while one step takes long: `eqsat-opt: 7 of 22 models after 35 s`.
pub struct Progress {
    bar: ProgressBar,
    /// Dropping it ends the thread that writes the lines.
    _logging: Option<mpsc::Sender<()>>,
}

impl Progress {
    /// Until this is called, none is shown.
    pub fn enable() {
        IS_WANTED.store(true, Ordering::Relaxed);
    }

    /// `steps` is how many of `noun` there will be, if that is known.
    pub fn new(steps: impl Into<Option<usize>>, noun: &'static str) -> Self {
        let bar = Self::on_terminal(steps, noun).bar;
        let logging = (IS_WANTED.load(Ordering::Relaxed) && bar.is_hidden()).then(|| {
            let (sender, ended) = mpsc::channel();
            let bar = bar.clone();
            std::thread::spawn(move || {
                let mut pause = FIRST_LINE;
                while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
                    let of_all = bar.length().map(|steps| format!(" of {steps}")).unwrap_or_default();
                    let (done, seconds) = (bar.position(), bar.elapsed().as_secs());
                    _ = writeln!(std::io::stderr(), "eqsat-opt: {done}{of_all} {noun} after {seconds} s");
                    pause = LONGEST_PAUSE.min(pause * 2);
                }
            });
            sender
        });
        Self { bar, _logging: logging }
    }

    /// Writes nothing to a log. It suits what runs as a step of a build.
    pub fn on_terminal(steps: impl Into<Option<usize>>, noun: &'static str) -> Self {
        if !IS_WANTED.load(Ordering::Relaxed) {
            return Self { bar: ProgressBar::hidden(), _logging: None };
        }
        let (bar, template) = match steps.into() {
            Some(steps) => (ProgressBar::new(steps as u64), "{wide_bar} {pos}/{len} {msg}, {elapsed}"),
            None => (ProgressBar::no_length(), "{spinner} {pos} {msg}, {elapsed}"),
        };
        let style = ProgressStyle::with_template(template).expect("the template is well formed");
        let bar = bar.with_style(style).with_message(noun).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(500));
        }
        Self { bar, _logging: None }
    }

    pub fn advance(&self, steps: usize) {
        self.bar.inc(steps as u64);
    }
}
