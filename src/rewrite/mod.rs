//! Rewrites: what adds alternatives to an e-graph. When and where they are tried is up to a schedule.

mod event;
pub mod native;
mod patterns;
mod public;
mod registry;
mod site;

pub use event::{Event, Limits, Listener};
#[cfg(test)]
pub use patterns::GIVES_ALL;
pub use patterns::{LiteralMatcher, Match, Mismatch, Miss, Tile, Tiler, diagnose};
pub use public::{Operation, Value};
pub use registry::{Candidate, Registry};
pub use site::{Engine, Notes, Scope, Site, Visit};

/// A rule that looks at one node of the e-graph, and offers other ways to compute its value.
///
/// One in [`Options::rewrites`](crate::Options::rewrites) is tried at every operation, and again where its operands
/// have changed if the schedule comes back. `examples/rewrite.rs` has one.
pub trait Rewrite: Send + Sync {
    /// The name by which statistics and explanations know it.
    fn name(&self) -> &str;

    /// Offers what it finds at `site`, if anything.
    fn apply(&self, site: &mut Site<'_>);
}

impl std::fmt::Debug for dyn Rewrite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

impl<R: Rewrite + ?Sized> Rewrite for &R {
    fn name(&self) -> &str {
        (**self).name()
    }

    fn apply(&self, site: &mut Site<'_>) {
        (**self).apply(site);
    }
}
