//! Where CTest looks for an entry's program. It looks when the test is due, since a fixture may
//! have built it.

use std::cell::RefCell;
use std::collections::HashMap;
use std::env::consts::EXE_SUFFIX;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::listing::NOT_AVAILABLE;
use crate::framework::entry_support::EntrySupport;
use crate::framework::recognise;
use crate::process::Command;

/// The folders that are tried if no configuration is chosen.
const CONFIGURATIONS: [&str; 6] =
    ["Release", "Debug", "MinSizeRel", "RelWithDebInfo", "Deployment", "Development"];

#[derive(Default)]
pub struct Search {
    configuration: String,
    /// The tree's, which an entry's own `ENVIRONMENT` does not change.
    path: Option<OsString>,
    /// By program, since looking inside one takes time.
    supports: RefCell<HashMap<PathBuf, Option<&'static EntrySupport>>>,
}

impl Search {
    pub fn new(configuration: String, path: Option<OsString>) -> Self {
        Self { configuration, path, supports: RefCell::default() }
    }

    /// That of the framework which a program was built with.
    pub fn support_for(&self, program: &Path) -> Option<&'static EntrySupport> {
        let mut supports = self.supports.borrow_mut();
        *supports.entry(program.to_owned()).or_insert_with(|| recognise(program)?.entry_support)
    }

    /// The command with its program's whole path, or why there is none.
    pub fn resolve(&self, command: &Command) -> Result<Command, String> {
        let written = &command.program;
        let dir = command.dir.as_deref().unwrap_or(".".as_ref());
        if written == NOT_AVAILABLE {
            return Err(
                "it is not in this configuration; choose one with `args: [-C, Release]`".to_owned()
            );
        }
        match self.find(written, dir) {
            Some(program) => Ok(Command { program, ..command.clone() }),
            None => Err(format!("its program {} is missing", written.display())),
        }
    }

    fn find(&self, written: &Path, dir: &Path) -> Option<PathBuf> {
        let (folder, file) = (written.parent()?, written.file_name()?);
        let mut places = vec![written.to_owned()];
        if self.configuration.is_empty() {
            places
                .extend(CONFIGURATIONS.map(|configuration| folder.join(configuration).join(file)));
        } else {
            places.push(folder.join(&self.configuration).join(file));
            places.push(Path::new(&self.configuration).join(written));
        }
        for place in places {
            for suffix in ["", EXE_SUFFIX] {
                let mut candidate: PathBuf = dir.join(&place).components().collect();
                candidate.as_mut_os_string().push(suffix);
                if candidate.is_file() {
                    return Some(candidate);
                }
            }
        }
        if folder != "" {
            return None;
        }
        which::which_in(file, self.path.as_ref(), dir).ok()
    }
}
