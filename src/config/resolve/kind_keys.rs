//! The keys that only some kinds have. A suite may not give another kind's, and defaults may.

use super::resolver::Resolver;
use crate::config::Layer;
use crate::config::file::SuiteFile;
use crate::error::Result;
use crate::framework::Kind;

struct Key {
    name: &'static str,
    /// Where it is written, if it is.
    line: fn(&SuiteFile) -> Option<u32>,
    remove: fn(&mut Layer),
}

const KEYS: [Key; 11] = [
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
        name: "tests",
        line: |file| file.tests.as_ref()?.0.first().map(|(name, _)| name.line),
        remove: |layer| {
            layer.settings.tests.clear();
            layer.commands.clear();
        },
    },
    Key {
        name: "python",
        line: |file| Some(file.python.as_ref()?.line),
        remove: |layer| layer.settings.python = None,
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
        name: "skip-code",
        line: |file| Some(file.skip_code.as_ref()?.line),
        remove: |layer| layer.settings.skip_code = None,
    },
    Key {
        name: "cases",
        line: |file| Some(file.cases.as_ref()?.line),
        remove: |layer| layer.settings.cases = None,
    },
    Key {
        name: "case-args",
        line: |file| Some(file.case_args.as_ref()?.line),
        remove: |layer| layer.settings.case_args = None,
    },
    Key {
        name: "keep-whole",
        line: |file| Some(file.keep_whole.as_ref()?.line),
        remove: |layer| layer.settings.keep_whole = None,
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
    layer
}

impl Resolver<'_> {
    /// Of a suite and its overrides.
    pub(super) fn check_keys(&self, kind: Kind, file: &SuiteFile) -> Result<()> {
        for key in foreign_to(kind) {
            if let Some(line) = (key.line)(file) {
                let message = format!("`{}` has no meaning for kind {kind}", key.name);
                return Err(self.error(line, message).help("remove it, or change the kind"));
            }
        }
        for (_, over) in file.overrides.iter().flat_map(|overrides| &overrides.0) {
            self.check_keys(kind, over)?;
        }
        Ok(())
    }
}
