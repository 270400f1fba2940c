//! Which part of a failure's message is the assertion, and which the values that it met.

use crate::model::{Check, Location};

/// How the lines begin that hold nothing but values.
const VALUES: [&str; 2] = ["Which is:", "Actual:"];

/// `message` may go on with whatever the test printed next, so only one line of the author's counts.
pub fn check(place: Option<&Location>, message: &str) -> Check {
    let (own, traces) = message.split_once("Google Test trace:\n").unwrap_or((message, ""));
    let mut lines = own.trim_start().lines();
    let first = lines.next().unwrap_or_default();
    let mut source = String::new();
    let mut remark = String::new();
    if first.starts_with("Value of: ") {
        source += first;
    } else if let Some((comparison, _values)) = first.split_once(", actual: ") {
        source += comparison;
    } else if let Some((difference, _)) = first.split_once(" is ")
        && first.starts_with("The difference between ")
    {
        source += difference;
    } else if first != "Expected equality of these values:" && first != "Failed" {
        remark += first;
    }
    for line in lines.take_while(|line| !line.is_empty() && *line != "With diff:") {
        remark.extend(reason_in(line));
        if VALUES.iter().any(|start| line.trim_start().starts_with(start))
            || line.contains(" evaluates to ")
        {
            continue;
        }
        if line.starts_with("  ") && first.starts_with("Expected equality") {
            source += if source.is_empty() { "" } else { " ==" };
            source += line;
            continue;
        }
        remark += &format!(" {line}");
        if !line.starts_with("Expected: ") {
            break;
        }
    }
    // They say which of a loop's parameters it was.
    for (place, trace) in traces.lines().map_while(|line| line.split_once(": ")) {
        if Location::parse(place).is_some() {
            source += &format!(" [{trace}]");
        }
    }
    Check::new(place, &source, &remark)
}

/// What a predicate said of its result, or which exception was thrown.
fn reason_in(line: &str) -> Option<&str> {
    let actual = line.trim_start().strip_prefix("Actual:")?;
    let says_why = [" false (", " true (", " it throws"].iter().any(|it| actual.starts_with(it));
    says_why.then_some(actual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_later_output_are_left_out() {
        for (message, expected) in [
            (
                "Expected equality of these values:\n  a[1]\n    Which is: \"x\"\n  2\nat 7\nlog",
                "a[1] == 2 at N",
            ),
            (
                "Value of: ok(3)\n  Actual: false\nExpected: true\nwhy\nlog",
                "Value of: ok(3) Expected: true why",
            ),
            (
                "Value of: ok()\n  Actual: false (lost at 3)\nExpected: true",
                "Value of: ok() false (lost at N) Expected: true",
            ),
            (
                "Expected: f() doesn't throw an exception.\n  Actual: it throws E with \"lost\".",
                "Expected: f() doesn't throw an exception. it throws E with \"lost\".",
            ),
            ("Expected: (a) < (4), actual: 5 vs 4\n\nlog", "Expected: (a) < (4)"),
            (
                "The difference between a and 1.0 is 2, which exceeds e, where\na evaluates to 3,",
                "The difference between a and 1.0",
            ),
            ("Failed\nno device\nGoogle Test trace:\nt.cpp:3: size 4", "[size 4] no device"),
        ] {
            assert_eq!(check(None, message).to_string(), expected);
        }
    }
}
