//! Failures that share a cause, across runners.

use indexmap::IndexMap;

use crate::ledger::{Ledger, Precedent, Row};
use crate::model::{Cause, Detail, Status};

pub struct Group<'a> {
    /// The first stands for them all.
    pub rows: Vec<&'a Row>,
}

/// What the rows of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Fault(Cause),
    Ending {
        status: Status,
        cause: Option<Cause>,
        reason: Option<&'a str>,
        /// A file's name and a line. Paths differ between runners' builds.
        place: Option<(&'a str, u32)>,
        /// With no assertion in common, two tests that ended alike are unrelated.
        name: Option<&'a str>,
    },
}

impl<'a> Likeness<'a> {
    fn of(row: &'a Row) -> Self {
        if let Some(fault) = row.cause.filter(|cause| cause.is_fault()) {
            return Self::Fault(fault);
        }
        let location = row.failure.as_ref().and_then(|failure| failure.location.as_ref());
        let place = location.map(|location| {
            (location.file.rsplit(['/', '\\']).next().unwrap_or_default(), location.line)
        });
        let failed_an_assertion = place.is_some() && row.status == Status::Failed;
        let name = if failed_an_assertion { None } else { Some(&*row.name) };
        Self::Ending {
            status: row.status,
            cause: row.cause,
            reason: row.reason.as_deref(),
            place,
            name,
        }
    }
}

/// Lowest first: those that gate, and of them the new ones.
pub fn urgency(row: &Row) -> impl Ord + use<> {
    (!row.gating, row.precedent.as_deref().map(Precedent::rank))
}

impl<'a> Group<'a> {
    pub fn failures(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger, Status::is_failure)
    }

    pub(super) fn flakes(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger, |status| status == Status::Flaky)
    }

    fn of(ledger: &'a Ledger, is_wanted: fn(Status) -> bool) -> Vec<Self> {
        // That disabled tests fail is no news.
        if ledger.policy.seeks_disabled {
            return Vec::new();
        }
        let mut alike = IndexMap::<Likeness, Vec<&Row>>::new();
        for row in ledger.rows.iter().filter(|row| is_wanted(row.status)) {
            alike.entry(Likeness::of(row)).or_default().push(row);
        }
        let mut groups = Vec::new();
        for mut rows in alike.into_values() {
            rows.sort_by_key(|row| urgency(row));
            groups.push(Self { rows });
        }
        groups.sort_by_key(|group| urgency(group.lead()));
        groups
    }

    pub fn lead(&self) -> &'a Row {
        self.rows[0]
    }

    pub fn detail(&self) -> Detail {
        let row = self.lead();
        let mut detail = row.failure.as_deref().cloned().unwrap_or_default();
        // GoogleTest prints its assertion, so the output is often that and one line of heading.
        if let Some((_, below_heading)) =
            detail.output.as_ref().and_then(|all| all.split_once('\n'))
            && detail.message.as_deref() == Some(below_heading.trim())
        {
            detail.output = None;
        }
        Detail { message: detail.message.or(row.reason.as_deref().map(str::to_owned)), ..detail }
    }
}
