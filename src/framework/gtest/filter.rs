//! The value of `--gtest_filter`.

use crate::model::Listed;

/// A filter has no escapes, so its separators are matched by a wildcard.
pub fn pattern(name: &str) -> String {
    name.replace(['-', ':', '*'], "?")
}

pub fn exactly<'a>(names: impl Iterator<Item = &'a str>) -> String {
    names.map(pattern).collect::<Vec<_>>().join(":")
}

/// The shorter of the positive and the negative list, with whole suites as one pattern. It is
/// never longer than `exactly`.
pub fn shortest(listing: &[Listed], wanted: &[usize]) -> String {
    let mut positive = Vec::new();
    let mut negative = Vec::new();
    let mut position = 0;
    for suite in listing.chunk_by(|a, b| suite_of(a) == suite_of(b)) {
        let mut inside = Vec::new();
        let mut outside = Vec::new();
        for test in suite {
            if wanted.binary_search(&position).is_ok() {
                inside.push(&*test.name);
            } else {
                outside.push(&*test.name);
            }
            position += 1;
        }
        let whole = pattern(suite_of(&suite[0])) + ".*";
        if outside.is_empty() {
            positive.push(whole);
        } else if inside.is_empty() {
            negative.push(whole);
        } else {
            positive.extend(inside.into_iter().map(pattern));
            negative.extend(outside.into_iter().map(pattern));
        }
    }
    if negative.is_empty() {
        return "*".to_owned();
    }
    let positive = positive.join(":");
    let negative = format!("*-{}", negative.join(":"));
    // A wildcard in the negative list could take a wanted test with it.
    if negative.len() < positive.len() && !negative.contains('?') { negative } else { positive }
}

fn suite_of(test: &Listed) -> &str {
    test.name.split('.').next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filters_use_the_shorter_list() {
        let listing = ["A.a", "A.b", "A.c", "B.a", "C.x-y"].map(Listed::named);
        assert_eq!(shortest(&listing, &[0, 1, 2, 3, 4]), "*");
        assert_eq!(shortest(&listing, &[0, 1, 3, 4]), "*-A.c");
        assert_eq!(shortest(&listing, &[0, 1, 2]), "A.*");
    }
}
