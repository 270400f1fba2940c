//! Asking git about a checkout.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tracing::debug;

const FETCH: [&str; 4] = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];

/// What git prints, or the first line of its complaint.
pub fn bytes(repository: &Path, args: &[&str]) -> Result<Vec<u8>, String> {
    debug!("starting git {} in {}", args.join(" "), repository.display());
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

/// The top of the working tree around `folder`.
pub fn root(folder: &Path) -> Result<PathBuf, String> {
    let root = text(folder, &["rev-parse", "--show-toplevel"])?;
    dunce::canonicalize(root).map_err(|cause| cause.to_string())
}

pub fn parents(repository: &Path, commit: &str) -> Result<Vec<String>, String> {
    // Other commands hide the parents that a shallow clone lacks.
    let object = text(repository, &["cat-file", "commit", commit])?;
    let headers = object.lines().take_while(|line| !line.is_empty());
    Ok(headers.filter_map(|line| line.strip_prefix("parent ")).map(str::to_owned).collect())
}

/// Where the checked-out commit parted from `name`. A shallow clone is deepened to find it.
pub fn merge_base(root: &Path, name: &str) -> Result<String, String> {
    let ours = find_commit(root, "HEAD")?;
    let theirs = resolve(root, name)?;
    let mut depths = ["--deepen=100", "--deepen=1000", "--deepen=10000"].into_iter();
    loop {
        if let Ok(base) = text(root, &["merge-base", &ours, &theirs]) {
            return Ok(base);
        }
        match depths.next() {
            Some(depth) if is_shallow(root)? => {
                bytes(root, &[&FETCH[..], &[depth, "origin", &theirs, &ours]].concat())?;
            }
            _ => return Err("it has no history in common with what is checked out".to_owned()),
        }
    }
}

fn is_shallow(root: &Path) -> Result<bool, String> {
    Ok(text(root, &["rev-parse", "--is-shallow-repository"])? == "true")
}

/// The commit that `name` stands for, fetched if need be.
pub fn resolve(root: &Path, name: &str) -> Result<String, String> {
    match find_commit(root, name) {
        Ok(commit) => Ok(commit),
        // With these, a fetch would write to the repository's own refs.
        Err(why) if name.contains([':', '+', '*']) => Err(why),
        Err(_) => fetch_commit(root, name),
    }
}

fn find_commit(root: &Path, name: &str) -> Result<String, String> {
    text(root, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
}

/// As `origin` has it now.
pub fn fetch_commit(root: &Path, name: &str) -> Result<String, String> {
    let is_shallow = is_shallow(root)?;
    let names_ancestor = name.contains(['~', '^']);
    let mut fetch = FETCH.to_vec();
    if is_shallow && names_ancestor {
        fetch.extend(["--deepen=50", "origin"]);
        bytes(root, &fetch)?;
        return find_commit(root, name);
    }
    if is_shallow {
        fetch.push("--depth=1");
    }
    fetch.extend(["--end-of-options", "origin", name.strip_prefix("origin/").unwrap_or(name)]);
    bytes(root, &fetch)?;
    find_commit(root, "FETCH_HEAD")
}
