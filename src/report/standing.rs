//! Whose failure it is, and whether it counts.

use serde::Serialize;

use super::sentence::Sentence;
use crate::ledger::{Ledger, Precedent, Row};
use crate::model::{Excuse, Pardon, Quarantine, Signature, Status};

/// Of a failure or flake. What a contributor should look at first comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Standing {
    New,
    /// There is no history to ask.
    Unknown,
    KnownFlake,
    OnBase,
    /// The same, and excused for it.
    Known,
    Quarantined,
    Expected,
}

impl Standing {
    pub fn of(row: &Row) -> Self {
        match (row.excused, row.precedent.as_deref()) {
            (Some(Excuse::Quarantine), _) => Self::Quarantined,
            (Some(Excuse::Known), _) => Self::Known,
            (Some(Excuse::Expected), _) => Self::Expected,
            (None, Some(Precedent::New { .. })) => Self::New,
            (None, Some(Precedent::KnownFlake { .. })) => Self::KnownFlake,
            (None, Some(Precedent::FailingOnBase { .. })) => Self::OnBase,
            (None, None) => Self::Unknown,
        }
    }
}

/// Lowest first.
pub fn urgency(row: &Row) -> impl Ord + use<> {
    (!row.gating, Standing::of(row))
}

/// Fit to be shown unescaped.
pub fn base_branch(ledger: &Ledger) -> &str {
    let is_plain = |name: &&str| {
        name.len() <= 40 && name.chars().all(|c| c.is_ascii_alphanumeric() || "-./".contains(c))
    };
    ledger.base_branch.as_deref().filter(is_plain).unwrap_or("the base branch")
}

/// What there is to say of a failure or flake, apart from its cause.
pub fn marks(row: &Row, ledger: &Ledger) -> Vec<Sentence> {
    let words = |words: &str| Sentence::new().words(words);
    let mut marks = Vec::new();
    marks.extend(
        row.precedent.as_deref().map(|precedent| of_history(precedent, base_branch(ledger))),
    );
    marks.extend(row.after.as_deref().map(|earlier| words("after ").foreign(earlier)));
    if row.is_unconfirmed && row.excused.is_none() {
        marks.push(words("not tried alone"));
    }
    if row.is_a_failing_flake && row.is_required {
        marks.push(words("fails the run"));
    } else if let Some(pardon) = row.pardon {
        marks.push(words(match pardon {
            Pardon::Sharing => "only wavegate's sharing broke it",
            Pardon::Retry => "passed on a retry",
        }));
    }
    if row.excused == Some(Excuse::Known) {
        marks.push(words("excused as a known failure"));
    }
    if row.excused == Some(Excuse::Expected) {
        marks.push(words("as expected"));
    }
    let has_checks = row.failure.as_ref().is_some_and(|failure| failure.checks.is_some());
    let is_telling = row.kind.is_a_case() && (has_checks || row.status != Status::Failed);
    if Standing::of(row) == Standing::OnBase && row.status.is_failure() && !is_telling {
        marks.push(words("a new failure inside it would look the same"));
    }
    marks.extend(row.quarantine.as_deref().map(of_quarantine));
    if !row.is_required {
        marks.push(words("not required"));
    }
    marks
}

fn of_history(precedent: &Precedent, base: &str) -> Sentence {
    let sentence = Sentence::new();
    match precedent {
        Precedent::New { unlike: None } => sentence.words("new"),
        Precedent::New { unlike: Some(way) } => {
            sentence.words(format!("new: on {base} it ")).then(how_it_failed(way))
        }
        Precedent::KnownFlake { flakes, runs } => {
            sentence.words(format!("known flake, {flakes} of the last {runs} runs"))
        }
        Precedent::FailingOnBase { since: None, .. } => {
            sentence.words(format!("also failing on {base}"))
        }
        Precedent::FailingOnBase { since: Some(commit), .. } => {
            // Only a commit's own characters, since this is shown unescaped.
            let short: String =
                commit.chars().filter(char::is_ascii_alphanumeric).take(7).collect();
            sentence.words(format!("also failing on {base} since {short}"))
        }
    }
}

fn how_it_failed(Signature { status, text }: &Signature) -> Sentence {
    let verb = Sentence::new().words(status.as_a_verb());
    if text.is_empty() { verb } else { verb.words(": ").foreign(text) }
}

fn of_quarantine(item: &Quarantine) -> Sentence {
    let words = match item.until {
        Some(until) if item.expired => format!("its quarantine expired after {until}"),
        Some(until) => format!("quarantined until {until}"),
        None => "quarantined".to_owned(),
    };
    Sentence::new()
        .words(words)
        .words(" (")
        .place(&item.location)
        .words("): ")
        .foreign(&item.reason)
}
