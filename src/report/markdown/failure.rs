//! A group of failures as Markdown.

use super::inert::{block, code};
use super::inline;
use super::links::Links;
use crate::report::sections::{remarks, whereabouts};
use crate::report::{Group, plain};

const OUTPUT_LINES: usize = 20;
/// One failure must not crowd out the others.
const LONGEST_BLOCK: usize = 2000;
const MOST_NAMED: usize = 10;

pub fn render(group: &Group, links: &dyn Links) -> String {
    let (lead, detail) = (group.lead(), group.detail());
    let mut text = format!("#### {} {}\n\n", code(&lead.title()), lead.status);
    text += &occurrences(group, links);
    let mut places = Vec::new();
    if let Some(source) = &detail.location {
        places.push(format!("at {}", inline::place(source, links)));
    }
    if let Some(entry) = &lead.manifest {
        places.push(format!("listed in {}", inline::place(entry, links)));
    }
    if !places.is_empty() {
        text += &format!("- {}\n", places.join(", "));
    }
    text += "\n";
    if let Some(message) = &detail.message {
        text += &paragraph(&start_of(message));
    }

    let label = match (&detail.output, &detail.reproduce) {
        (None, None) => return text,
        (Some(_), None) => "Output",
        (None, Some(_)) => "How to reproduce it",
        (Some(_), Some(_)) => "Output, and how to reproduce it",
    };
    text += &format!("<details><summary>{label}</summary>\n\n");
    if let Some(output) = &detail.output {
        text += &paragraph(&end_of(&plain::last_lines(output, OUTPUT_LINES)));
    }
    if let Some(command) = &detail.reproduce {
        text += &paragraph(&start_of(command));
    }
    text + "</details>\n\n"
}

/// The tests and runners that share a cause.
fn occurrences(group: &Group, links: &dyn Links) -> String {
    let named = &group.rows[..group.rows.len().min(MOST_NAMED)];
    let is_one_test = named.iter().all(|row| row.title() == group.lead().title());
    let mut text = String::new();
    for row in named {
        let test = if is_one_test { String::new() } else { code(&row.title()) + " " };
        text += &format!("- {test}on {}", inline::sentence(&whereabouts(row), links));
        for remark in remarks(row) {
            text += &format!(" · {remark}");
        }
        if let Some(earlier) = &row.after {
            text += &format!(" · after {}", code(earlier));
        }
        text += "\n";
    }
    if group.rows.len() > named.len() {
        text += &format!("- and {} more like it\n", group.rows.len() - named.len());
    }
    text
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
