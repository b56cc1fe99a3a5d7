//! `find` for another program.

use super::{Pattern, Sightings};
use crate::corpus::Module;

/// The instructions of a corpus at which a pattern occurs. A module that fails is left out, and listed in the result.
///
/// ```
/// use eqsat_opt::{Module, Pattern, find};
///
/// let corpus = Module::files(&["examples/bytes.ll".into()])?;
/// let sightings = find(&Pattern::parse("(xor x 90)")?, &corpus);
/// assert_eq!(sightings.sites[0].instruction, "%mixed = xor i32 %sum, 90");
/// # Ok::<(), anyhow::Error>(())
/// ```
pub fn find(pattern: &Pattern, corpus: &[Module]) -> Sightings {
    pattern.search(&Vec::from_iter(corpus.iter().enumerate()), None).summed()
}
