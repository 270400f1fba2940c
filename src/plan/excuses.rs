//! Which failures of a suite a plan lets by. It is settled here, so that shards exit as the gate does.

use super::options::Options;
use crate::config::{Layer, Suite};
use crate::model::{Excuses, History, PastFailure, Quarantine, Runner};

/// `layer` is the suite on `runner`.
pub fn of(
    suite: &Suite,
    layer: &Layer,
    runner: &Runner,
    options: &Options,
    history: &History,
) -> Excuses {
    let mut excuses = Excuses::default();
    if !options.policy().allows_excuses() {
        return excuses;
    }
    let mut items = layer.quarantine.clone();
    let mut may_warn = layer.settings.excuses_known_failures();
    for (card, over) in suite.by_card(runner) {
        let on_the_card =
            |item: &Quarantine| Quarantine { card: Some(card.clone()), ..item.clone() };
        items.extend(over.quarantine.iter().map(on_the_card));
        may_warn |= over.settings.excuses_known_failures();
    }
    for item in &mut items {
        item.expired = item.has_expired_by(options.today);
    }
    excuses.quarantine = items.into_iter().collect();

    if may_warn
        && options.is_based_on_history
        && let Some(history) = history.suite(&runner.name, &suite.name)
    {
        for past in history.tests.values() {
            for failure in past.failures.iter().flatten() {
                if let PastFailure::Exact { test, .. } = failure {
                    excuses.known.entry(test.name.clone()).or_default().push(failure.clone());
                }
            }
        }
    }
    excuses
}
