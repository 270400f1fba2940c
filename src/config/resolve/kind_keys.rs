//! The keys that only some kinds have. A suite may not give another kind's, and defaults may.

use serde_json::{Value, json};

use super::resolver::Resolver;
use super::value::globs_or_boolean;
use crate::config::Layer;
use crate::config::file::{SuiteFile, SuiteKeys};
use crate::config::shapes::{Word, Words};
use crate::error::Result;
use crate::framework::{Kind, Shape};
use crate::input::yaml::Lined;

/// One that several kinds have.
struct Key {
    name: &'static str,
    /// Where it is written, if it is.
    line: fn(&SuiteKeys) -> Option<u32>,
    remove: fn(&mut Layer),
}

const KEYS: [Key; 7] = [
    Key {
        name: "output.pass",
        line: |file| Some(file.output.as_ref()?.pass.as_ref()?.line),
        remove: |layer| layer.settings.output.pass = None,
    },
    Key {
        name: "output.fail",
        line: |file| Some(file.output.as_ref()?.fail.as_ref()?.line),
        remove: |layer| layer.settings.output.fail = None,
    },
    Key {
        name: "output.metrics",
        line: |file| Some(file.output.as_ref()?.metrics.as_ref()?.line),
        remove: |layer| layer.settings.output.metrics = None,
    },
    Key {
        name: "tests",
        line: |file| file.tests.as_ref()?.0.first().map(|(name, _)| name.line),
        remove: |layer| {
            layer.settings.tests.clear();
            layer.commands.clear();
        },
    },
    Key {
        name: "binaries",
        line: |file| Some(file.binaries.as_ref()?.line),
        remove: |layer| layer.settings.binaries = None,
    },
    Key {
        name: "module",
        line: |file| Some(file.module.as_ref()?.line),
        remove: |layer| layer.settings.module = None,
    },
    Key {
        name: "working-directory",
        line: |file| Some(file.working_directory.as_ref()?.line),
        remove: |layer| layer.settings.working_directory = None,
    },
];

fn foreign_to(kind: Kind) -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(move |key| !kind.keys.contains(&key.name))
}

/// A layer of the defaults, without what `kind` has no use for.
pub fn usable(kind: Kind, layer: &Layer) -> Layer {
    let mut layer = layer.clone();
    for key in foreign_to(kind) {
        (key.remove)(&mut layer);
    }
    layer.settings.own.retain(|field, _| kind.own_keys.iter().any(|key| key.field() == *field));
    layer
}

impl Resolver<'_> {
    /// Of a suite and its overrides.
    pub(super) fn check_keys(&self, kind: Kind, file: &SuiteFile) -> Result<()> {
        let of_several =
            foreign_to(kind).filter_map(|key| Some((key.name, (key.line)(&file.common)?)));
        let mut of_one = file.own.iter().map(|(key, value)| (key.name, value.line));
        let is_foreign =
            |(name, _): &(&str, u32)| kind.own_keys.iter().all(|own| own.name != *name);
        if let Some((name, line)) = of_one.find(is_foreign).into_iter().chain(of_several).next() {
            let message = format!("`{name}` has no meaning for kind {kind}");
            return Err(self.error(line, message).help("remove it, or change the kind"));
        }
        for (_, over) in file.common.overrides.iter().flat_map(|overrides| &overrides.0) {
            self.check_keys(kind, over)?;
        }
        Ok(())
    }

    pub(super) fn own_value(&self, shape: Shape, words: Lined<Words>) -> Result<Value> {
        let word = Lined { line: words.line, value: Word(words.value.0.concat()) };
        Ok(match shape {
            Shape::Flag => json!(self.flag(word)?),
            Shape::Number => json!(self.number::<i32>(Some(word))?),
            Shape::Word => json!(self.template(Some(word))?),
            Shape::Words => json!(self.templates(Some(words))?),
            Shape::Globs => json!(globs_or_boolean(words.value)),
        })
    }
}
