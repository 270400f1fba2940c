//! Catch2's test specs, which ignore letter case and cannot escape a `*` at either end.

use std::collections::HashSet;

use crate::framework::adapter::{names, unwanted};
use crate::model::Listed;

/// Selects among one binary's tests.
#[derive(Default)]
pub struct Specs {
    /// Names, in lower case, that no spec can tell from another test's.
    ambiguous: HashSet<String>,
}

impl Specs {
    pub fn new(listing: &[Listed]) -> Self {
        let mut seen = HashSet::new();
        let names = listing.iter().map(|test| test.name.to_lowercase());
        Self { ambiguous: names.filter(|name| !seen.insert(name.clone())).collect() }
    }

    /// Whether a name selects just one test.
    pub fn is_exact(&self, name: &str) -> bool {
        let is_wildcard = name.starts_with('*') || name.ends_with('*');
        !is_wildcard
            && (self.ambiguous.is_empty() || !self.ambiguous.contains(&name.to_lowercase()))
    }

    /// The content of an `-f` file. Matching costs names × tests, so the shorter list is used.
    pub fn file(&self, listing: &[Listed], wanted: &[usize]) -> String {
        let wants_most = wanted.len() * 2 > listing.len();
        if wants_most && unwanted(listing, wanted).all(|name| self.is_exact(name)) {
            let negatives = unwanted(listing, wanted).map(|name| format!("~\"{}\"", escape(name)));
            return format!("\"*\"{}\n", String::from_iter(negatives));
        }
        names(listing, wanted).map(|name| escape(name) + "\n").collect()
    }
}

/// Whether the spec for `name` selects the test `other`.
pub fn selects(name: &str, other: &str) -> bool {
    let (name, other) = (name.to_lowercase(), other.to_lowercase());
    let open_start = name.strip_prefix('*');
    let rest = open_start.unwrap_or(&name);
    match (open_start, rest.strip_suffix('*')) {
        (None, None) => other == name,
        (None, Some(start)) => other.starts_with(start),
        (Some(end), None) => other.ends_with(end),
        (Some(_), Some(middle)) => other.contains(middle),
    }
}

/// After a leading escape the parser is not yet inside a name, and would drop a space.
pub fn argument(name: &str) -> String {
    let spec = escape(name);
    if spec.starts_with('\\') { format!("\"{spec}\"") } else { spec }
}

fn escape(name: &str) -> String {
    let mut spec = String::with_capacity(name.len());
    for (at, c) in name.char_indices() {
        if "\\,[]\"~".contains(c) || at == 0 && "-#/".contains(c) {
            spec.push('\\');
        }
        spec.push(c);
    }
    // This prefix negates a spec, but only in lower case, and names match in any case.
    if spec.starts_with("exclude:") {
        spec[..1].make_ascii_uppercase();
    }
    spec
}
