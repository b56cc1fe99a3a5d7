//! Stops work that is under way, for a program that goes on afterwards.
//!
//! Cancelled work unwinds from its next [`checkpoint`]. So no stage has to pass an error up, and what it holds is
//! dropped on the way: solvers are ended, and temporary folders removed.

use std::cell::OnceCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

thread_local! {
    static OBEYED: OnceCell<Cancellation> = const { OnceCell::new() };
}

/// Lets one thread stop the work of others. It needs `panic = "unwind"`, which is cargo's default.
///
/// ```
/// use std::panic::{AssertUnwindSafe, catch_unwind};
///
/// use eqsat_opt::{Cancellation, Options, Source, optimize};
///
/// let cancellation = Cancellation::default();
/// let obeyed = cancellation.clone();
/// let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| obeyed.obey()).build()?;
///
/// let source = Source::new("f.ll", "define void @f() {\n  ret void\n}");
/// let run = || catch_unwind(AssertUnwindSafe(|| pool.install(|| optimize(&source, &Options::default()))));
/// assert!(run().is_ok());
/// cancellation.cancel();
/// assert!(run().unwrap_err().is::<Cancellation>());
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Cancellation {
    /// Binds the current thread to it for good, unless that is bound to another.
    pub fn obey(&self) {
        OBEYED.with(|obeyed| _ = obeyed.set(self.clone()));
    }

    /// Makes all work of the threads that obey it unwind soon, with the `Cancellation` as the payload.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Unwinds if the work of this thread has been cancelled. No message is printed.
///
/// It must not be reached from a destructor, nor from what initializes a `LazyLock`.
#[inline]
pub fn checkpoint() {
    OBEYED.with(|obeyed| {
        if let Some(cancellation) = obeyed.get()
            && cancellation.0.load(Ordering::Relaxed)
        {
            std::panic::resume_unwind(Box::new(cancellation.clone()));
        }
    });
}
