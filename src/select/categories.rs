//! What a suite's categories make of a test.

use super::rules::Rules;
use crate::model::{Arguments, Category, Exclusion, Listed, Reason, Rule};

/// The selected categories that run a test, which are none if no category mentions it. `stops` says
/// whether an exclusion takes the test out.
pub fn running<'a>(
    rules: &'a Rules,
    test: &Listed,
    stops: impl Fn(&Exclusion) -> bool,
) -> Result<Vec<&'a Category>, Reason> {
    let mut running = Vec::new();
    let mut first_exclusion = None;
    for category in rules.selected_categories() {
        let is_included = category.includes(test);
        // With no tier, what a category rules out stays out unless another runs it.
        if !is_included && rules.label().is_some() {
            continue;
        }
        match category
            .exclusions
            .candidates(&test.name)
            .into_iter()
            .find(|exclusion| stops(exclusion))
        {
            Some(exclusion) => _ = first_exclusion.get_or_insert(exclusion),
            None if is_included => running.push(category),
            None => {}
        }
    }
    if !running.is_empty() {
        return Ok(running);
    }
    if let Some(exclusion) = first_exclusion {
        return Err(exclusion.off.reason.clone());
    }
    if rules.label().is_some() {
        let first = rules.selected_categories().next();
        return Err(Reason::new(Rule::Tier, first.map(|category| category.location.clone())));
    }
    Ok(running)
}

/// Those of `running` that give a binary these arguments. A test that none does is left out, unless
/// it needs no arguments and no tier was asked for.
pub fn with_arguments<'a>(
    rules: &Rules,
    mut running: Vec<&'a Category>,
    arguments: Arguments,
) -> Result<Vec<&'a Category>, Reason> {
    running.retain(|category| category.arguments() == arguments);
    if running.is_empty() && rules.label().is_some() {
        return Err(Reason::new(Rule::Tier, None));
    }
    if running.is_empty() && !arguments.is_empty() {
        return Err(Reason::new(Rule::Unlisted, None));
    }
    Ok(running)
}

/// For a test that must run though no selected category has it, the others that run it. It keeps
/// their exclusions, and stays out unless the binary is being given the very arguments that it needs.
pub fn outside_the_tier<'a>(
    rules: &'a Rules,
    test: &Listed,
    stops: impl Fn(&Exclusion) -> bool,
    arguments: Arguments,
) -> Result<Vec<&'a Category>, Reason> {
    let mut own: Vec<&Category> =
        rules.categories.iter().filter(|category| category.includes(test)).collect();
    if own.is_empty() && arguments.is_empty() {
        return Ok(own);
    }
    let exclusion_in =
        |category: &&'a Category| category.exclusions.iter().find(|exclusion| stops(exclusion));
    if let Some(exclusion) = own.iter().find_map(exclusion_in) {
        return Err(exclusion.off.reason.clone());
    }
    own.retain(|category| category.arguments() == arguments);
    if own.is_empty() || rules.selected_categories().any(|category| category.includes(test)) {
        let remark = Some("the tier gives its binary other arguments than it needs".to_owned());
        return Err(Reason { remark, ..Reason::new(Rule::Tier, None) });
    }
    Ok(own)
}

/// An exclusion that is sure to empty the tier, if `stops` finds one in each of its categories.
pub fn emptying(rules: &Rules, stops: impl Fn(&Exclusion) -> bool) -> Option<&Exclusion> {
    rules.label()?;
    let mut found = None;
    for category in rules.selected_categories() {
        found = Some(category.exclusions.iter().find(|exclusion| stops(exclusion))?);
    }
    found
}
