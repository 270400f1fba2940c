//! A test whose result is not the one that it was expected to have, or had in other results.

use arcstr::ArcStr;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::context::Context;
use super::problem::{Problem, ProblemKind};
use crate::model::{Expectation, Identity, Location, Signature, Sort, Status, counted, portable};
use crate::{expected, gate};

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize)]
pub struct Difference {
    pub sort: Sort,
    pub runner: ArcStr,
    #[serde(flatten)]
    pub test: Identity,
    pub from: Status,
    /// `absent` if it is gone.
    pub to: Status,
    pub from_signature: Option<String>,
    pub to_signature: Option<String>,
    /// The line that expected something else.
    #[serde(flatten)]
    pub location: Option<Location>,
    /// Whether its job weighs in the verdict.
    #[serde(skip)]
    pub is_required: bool,
    #[serde(skip)]
    pub can_be_accepted: bool,
}

impl Difference {
    pub fn new(sort: Sort, runner: &str, test: Identity, from: Signature, to: Signature) -> Self {
        let text = |signature: Signature| Some(signature.text).filter(|text| !text.is_empty());
        Self {
            sort,
            runner: runner.into(),
            test,
            from: from.status,
            to: to.status,
            from_signature: text(from),
            to_signature: text(to),
            location: None,
            is_required: true,
            can_be_accepted: true,
        }
    }

    pub(super) fn of(test: &Identity, found: &gate::Difference, context: &Context) -> Self {
        let from = found.expected.map_or(Signature::bare(Status::Passed), |it| it.result.clone());
        let runner = &context.runner().name;
        Self {
            location: found.expected.map(|line| line.location.clone()),
            is_required: context.is_gating,
            can_be_accepted: found.can_be_expected,
            ..Self::new(found.sort, runner, test.clone(), from, found.found.clone())
        }
    }

    pub(super) fn of_gone(line: &Expectation, context: &Context) -> Self {
        let found = Signature::bare(Status::Absent);
        let expected = Some(line);
        let gone = gate::Difference { sort: Sort::Gone, expected, found, can_be_expected: true };
        Self::of(&line.test, &gone, context)
    }

    pub fn after(&self) -> Signature {
        Signature { status: self.to, text: self.to_signature.clone().unwrap_or_default() }
    }
}

/// One for all of a job's, so that no format shows green beside a red verdict.
pub(super) fn problem(differences: &[Difference], context: &Context) -> Option<Problem> {
    let folder = &context.plan.expected.as_ref().filter(|_| !differences.is_empty())?.folder;
    let file = portable(&expected::path_of(folder.as_ref(), &context.runner().name));
    let results = counted(differences.len(), "result");
    let verb = if differences.len() == 1 { "differs" } else { "differ" };
    Some(context.problem(ProblemKind::Unexpected, format!("{results} {verb} from {file}")))
}
