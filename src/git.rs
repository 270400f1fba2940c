//! Asking git about a checkout.

use std::path::Path;
use std::process::{Command, Stdio};

/// What git prints, or the first line of its complaint.
pub fn bytes(repository: &Path, args: &[&str]) -> Result<Vec<u8>, String> {
    let mut command = Command::new("git");
    // In a container the checkout belongs to another user, and git would refuse to look at it.
    command.args(["-c", "safe.directory=*"]).args(args).current_dir(repository);
    let output = command.env("GIT_TERMINAL_PROMPT", "0").stdin(Stdio::null()).output();
    let output = output.map_err(|cause| format!("git could not be started: {cause}"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        return Err(complaint.lines().next().unwrap_or("git failed").to_owned());
    }
    Ok(output.stdout)
}

/// The same as text, without the last line break.
pub fn text(repository: &Path, args: &[&str]) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&bytes(repository, args)?).trim_end().to_owned())
}
