//! The one answer to "does this test run here, and if not, why?", and to "did a selector match
//! nothing?". Planning, running, listing, explaining and the ledger all ask here. Pure.

mod categories;
mod changes;
mod decide;
mod rerun;
mod rules;
mod subject;
mod tier;
mod unmatched;

pub use changes::{Affected, Changes, Comparison, Extent, Impact, Occasion, Reads};
pub use decide::{Caveat, Decision, Pick, Selector};
pub use rerun::{Rerun, RerunTest, WHOLE_SUITE};
pub use rules::{Rules, Selection};
pub use subject::Subject;
pub use tier::{USUAL_TIERS, borrowed_levels, most_fit_for_tiers, tier_warning, tiers};
pub use unmatched::Known;

#[cfg(test)]
mod tests;
