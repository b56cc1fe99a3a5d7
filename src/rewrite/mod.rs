//! Rewrites: what adds alternatives to an e-graph. When and where they are tried is up to a schedule.

mod event;
pub mod native;
mod patterns;
mod registry;
mod site;

pub use event::{Event, Exhausted, Listener};
pub use patterns::Match;
pub use registry::{Candidate, Registry};
pub use site::{Notes, Scope, Site};

/// A rule that looks at one node of the e-graph, and offers other ways to compute its value.
pub trait Rewrite: Send + Sync {
    /// The name by which statistics and explanations know it.
    fn name(&self) -> &str;

    /// Offers what it finds at `site`, if anything.
    fn apply(&self, site: &mut Site<'_>);
}

impl<R: Rewrite + ?Sized> Rewrite for &R {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn apply(&self, site: &mut Site<'_>) {
        (**self).apply(site);
    }
}
