//! A group of failures as Markdown.

use super::inert::{block, prose};
use super::inline;
use super::links::Links;
use crate::ledger::Ledger;
use crate::report::figures::figure;
use crate::report::{Group, plain};

const OUTPUT_LINES: usize = 20;
const STACK_LINES: usize = 30;
/// One failure must not crowd out the others.
const LONGEST_BLOCK: usize = 2000;
const MOST_NAMED: usize = 10;

pub fn render(group: &Group, ledger: &Ledger, links: &dyn Links) -> String {
    let detail = group.detail();
    let occurrences = group.occurrences(ledger);
    let tests = occurrences.len();
    let mut text = format!("#### {}\n\n", inline::sentence(&group.heading(), links));
    if let Some(evidence) = group.evidence() {
        text += &paragraph(&start_of(&evidence));
    }
    for occurrence in occurrences.take(MOST_NAMED) {
        text += &format!("- {}\n", inline::sentence(&occurrence, links));
    }
    if tests > MOST_NAMED {
        text += &format!("- and {} more\n", figure(tests - MOST_NAMED));
    }
    text += "\n";

    let mut facts = Vec::new();
    if let Some(source) = &detail.location {
        let subject = if tests == 1 { "At" } else { "The first at" };
        facts.push(format!("{subject} {}.", inline::place(source, links)));
    }
    if let Some(entry) = &group.lead().manifest
        && tests == 1
    {
        facts.push(format!("Listed in {}.", inline::place(entry, links)));
    }
    if let Some(limit) = &detail.limit {
        facts.push(format!("The limit is {}.", prose(limit, LONGEST_BLOCK)));
    }
    if !facts.is_empty() {
        text += &format!("{}\n\n", facts.join(" "));
    }

    let folded = [
        ("output", detail.output.map(|output| end_of(&plain::last_lines(&output, OUTPUT_LINES)))),
        ("stacks", detail.stacks.map(|stacks| start_of(&plain::first_lines(&stacks, STACK_LINES)))),
        ("command", detail.reproduce.map(|command| start_of(&command))),
    ];
    let (labels, blocks): (Vec<&str>, String) =
        folded.iter().filter_map(|(label, text)| Some((*label, paragraph(text.as_ref()?)))).unzip();
    if labels.is_empty() {
        return text;
    }
    let whose = if tests == 1 { "Its" } else { "The first one's" };
    format!(
        "{text}<details><summary>{whose} {}</summary>\n\n{blocks}</details>\n\n",
        in_a_row(&labels)
    )
}

/// `a`, `a and b`, or `a, b and c`.
fn in_a_row(words: &[&str]) -> String {
    match words {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => words.concat(),
    }
}

fn paragraph(text: &str) -> String {
    block(text) + "\n"
}

fn start_of(text: &str) -> String {
    if text.len() <= LONGEST_BLOCK {
        return text.to_owned();
    }
    format!("{}…", &text[..text.floor_char_boundary(LONGEST_BLOCK)])
}

fn end_of(text: &str) -> String {
    if text.len() <= LONGEST_BLOCK {
        return text.to_owned();
    }
    format!("…{}", &text[text.ceil_char_boundary(text.len() - LONGEST_BLOCK)..])
}
