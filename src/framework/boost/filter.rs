//! `--run_test`: writing one, and working out what somebody else's chooses.

use super::listing::Case;

/// Boost keeps `/`, `,`, `:` and `*` out of names, so none needs quoting.
/// What `own` filters turn off stays off, though a case depends on it.
pub fn exactly<'a>(paths: impl Iterator<Item = &'a str>, own: &[String]) -> String {
    let mut filter = String::new();
    let mut last_suite = None;
    for path in paths {
        let (suite, case) = path.rsplit_once('/').unwrap_or(("", path));
        match last_suite.replace(suite) {
            None => filter += path,
            Some(last) if last == suite => filter.extend([",", case]),
            Some(_) => filter.extend([":", path]),
        }
    }
    for disabler in own.iter().flat_map(|it| it.split(':')).filter(|part| part.starts_with('!')) {
        filter.extend([":", disabler]);
    }
    format!("--run_test={filter}")
}

/// For each case, whether it runs. A selector also turns on the disabled cases that it matches.
pub fn apply(filters: &[String], cases: &[Case]) -> Vec<bool> {
    let (mut selectors, mut enablers, mut disablers) = (Vec::new(), Vec::new(), Vec::new());
    for part in filters.iter().flat_map(|filter| filter.split(':')) {
        if let Some(rest) = part.strip_prefix('!') {
            disablers.push(rest);
        } else if let Some(rest) = part.strip_prefix('+') {
            enablers.push(rest);
        } else if !part.is_empty() {
            selectors.push(part);
        }
    }
    let runs = |case: &Case| {
        let is_in = |parts: &[&str]| parts.iter().any(|part| matches(part, case));
        // An enabler does nothing inside a suite that is on already.
        let enables = |part: &&str| {
            let is_idle = !part.starts_with('@') && part.split('/').count() <= case.enabled_suites;
            matches(part, case) && !is_idle
        };
        let is_on = if selectors.is_empty() {
            case.is_enabled || enablers.iter().any(enables)
        } else {
            is_in(&selectors) || is_in(&enablers)
        };
        is_on && !is_in(&disablers)
    };
    cases.iter().map(runs).collect()
}

/// Whether it names the case, or one of its suites.
fn matches(part: &str, case: &Case) -> bool {
    if let Some(label) = part.strip_prefix('@') {
        return case.labels.iter().any(|own| own == label);
    }
    let mut names = case.path.split('/');
    part.split('/').filter(|level| !level.is_empty()).all(|level| {
        names.next().is_some_and(|name| level.split(',').any(|pattern| fits(pattern, name)))
    })
}

/// A star counts only at either end.
fn fits(pattern: &str, name: &str) -> bool {
    let core = pattern.trim_matches('*');
    match (pattern.starts_with('*'), pattern.ends_with('*')) {
        (true, true) => name.contains(core),
        (true, false) => name.ends_with(core),
        (false, true) => name.starts_with(core),
        (false, false) => name == core,
    }
}
