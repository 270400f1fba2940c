//! What a config, a runner, a job or a suite may be called.

use crate::error::{Error, Result};

pub const DEFAULT_NAME: &str = "wavegate";

/// Names end up in folder, artifact and job names.
pub fn check_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || "._-+".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.len() <= 64 && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` cannot be used as a name"))
        .help("use up to 64 letters, digits and `._-+`, starting with a letter or digit"))
}
