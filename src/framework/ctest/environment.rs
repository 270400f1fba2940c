//! The `ENVIRONMENT_MODIFICATION` property.

use std::ffi::OsString;

use crate::process::Command;

/// Applies one `NAME=operation:value`. `None` if it is not a known one.
pub fn modify(command: &mut Command, unmodified: &Command, modification: &str) -> Option<()> {
    let (name, change) = modification.split_once('=')?;
    let (operation, value) = change.split_once(':')?;
    let new = match operation {
        "set" => Some(value.into()),
        "unset" => None,
        "reset" => unmodified.variable(name),
        _ => Some(extend(command.variable(name), operation, value)?),
    };
    command.env.push((name.to_owned(), new));
    Some(())
}

/// An operation such as `path_list_prepend`.
fn extend(old: Option<OsString>, operation: &str, value: &str) -> Option<OsString> {
    let (kind, side) = operation.rsplit_once('_')?;
    let separator = match kind {
        "string" => "",
        "path_list" if !cfg!(windows) => ":",
        "path_list" | "cmake_list" => ";",
        _ => return None,
    };
    let mut parts = Vec::from_iter(old.filter(|old| !old.is_empty()));
    match side {
        "append" => parts.push(value.into()),
        "prepend" => parts.insert(0, value.into()),
        _ => return None,
    }
    Some(parts.join(separator.as_ref()))
}
