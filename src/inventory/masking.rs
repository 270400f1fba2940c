//! Keeps secrets out of listings. A parametrised test's name may hold one.

use std::cell::OnceCell;
use std::sync::Arc;

use arcstr::ArcStr;
use serde_json::Value;

use super::inquiry::Binary;
use crate::model::{Contents, Glob, Listed, Patterns, number_namesakes};
use crate::plan::Plan;
use crate::process::Secrets;

/// Masks tests' names without changing which tests the config names.
pub struct NameMask<'a> {
    secrets: &'a Secrets,
    plan: &'a Plan,
    /// Every text in the plan, since any may be a glob or a name. Few runs ever need them.
    globs: OnceCell<Patterns<Glob>>,
}

impl<'a> NameMask<'a> {
    pub fn new(secrets: &'a Secrets, plan: &'a Plan) -> Self {
        Self { secrets, plan, globs: OnceCell::new() }
    }

    /// What the plan spells out of a secret is stored anyway, and stays.
    pub fn mask(&self, name: &str) -> String {
        if !self.secrets.occur_in(name.as_bytes()) {
            return name.to_owned();
        }
        let globs = self.globs.get_or_init(|| {
            let mut globs = Patterns::default();
            add_texts(&serde_json::json!(self.plan), &mut globs);
            globs
        });
        let mut naming = globs.candidates(name);
        naming.retain(|glob| glob.covers(name));
        let choices = [self.secrets.mask(name), self.secrets.mask_long_runs(name)];
        let is_named_alike = |masked: &String| naming.iter().all(|glob| glob.covers(masked));
        choices.into_iter().find(is_named_alike).unwrap_or_else(|| name.to_owned())
    }

    pub(super) fn mask_listing(&self, binary: &mut Binary) {
        for note in &mut binary.notes {
            *note = self.secrets.mask(note);
        }
        let listing = Arc::get_mut(&mut binary.listing).expect("it has just been made");
        if listing.tests.iter().any(|test| self.secrets.occur_in(test.name.as_bytes())) {
            binary.unmasked = Some(listing.tests.clone());
        }
        listing.edit_each(|test| self.mask_test(test));
        if binary.unmasked.is_some() {
            number_namesakes(&mut listing.tests);
        }
    }

    fn mask_test(&self, test: &mut Listed) {
        self.mask_in_place(&mut test.name);
        let Some(declared) = &mut test.declared else { return };
        if let Some(case) = &mut declared.case {
            self.mask_in_place(case);
        }
        let why_whole = match &mut declared.contents {
            Contents::Opaque { why } | Contents::Unknown { why, .. } => why.as_mut(),
            Contents::Case => None,
        };
        for text in why_whole.into_iter().chain(&mut declared.obstacle) {
            *text = self.secrets.mask(text);
        }
    }

    fn mask_in_place(&self, name: &mut ArcStr) {
        if self.secrets.occur_in(name.as_bytes()) {
            *name = self.mask(name).into();
        }
    }
}

fn add_texts(value: &Value, globs: &mut Patterns<Glob>) {
    match value {
        Value::String(text) => globs.extend([Glob::new(text)]),
        Value::Array(items) => items.iter().for_each(|item| add_texts(item, globs)),
        Value::Object(fields) => fields.values().for_each(|field| add_texts(field, globs)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
