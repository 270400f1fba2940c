//! Takes a build from the machine that made it to one that tests it.
//!
//! CTest's files, run paths and compiled-in data folders all spell out the builder's workspace.
//! Where the tester's is elsewhere, each mention is overwritten with the path of a link to it. The
//! link's path is just as long, so this is safe in any file, executables included.

use std::fs::{self, File};
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Component, Path, PathBuf};

use aho_corasick::AhoCorasick;

use crate::error::{Error, Result};
use crate::input::text;
use crate::model::portable;
use crate::process::{link, short_link_prefix};

/// A tar file, because an artifact loses links and executable bits.
const ARCHIVE: &str = "build.tar";
const BUILT_IN: &str = "workspace.txt";

/// Packs `paths`, which are inside `workspace`, into the folder `parcel`.
pub fn pack(workspace: &Path, paths: &[PathBuf], parcel: &Path) -> Result<()> {
    for path in paths {
        let is_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !path.components().all(is_inside) {
            return Err(Error::input(format!("{} is outside the workspace", path.display()))
                .help("build inside it, and give a relative path"));
        }
        if !workspace.join(path).exists() {
            return Err(Error::input(format!("the build did not make {}", path.display()))
                .help("in `build-paths`, name the files and folders that the tests need"));
        }
    }
    let write = || {
        fs::create_dir_all(parcel)?;
        fs::write(parcel.join(BUILT_IN), workspace.to_string_lossy().as_bytes())?;
        let mut archive = tar::Builder::new(BufWriter::new(File::create(parcel.join(ARCHIVE))?));
        // Making a link to a file takes a privilege on Windows.
        archive.follow_symlinks(cfg!(windows));
        for path in paths {
            if workspace.join(path).is_dir() {
                archive.append_dir_all(path, workspace.join(path))?;
            } else {
                archive.append_path_with_name(workspace.join(path), path)?;
            }
        }
        archive.into_inner()?.flush()
    };
    write().map_err(|cause| Error::writing(parcel, cause))
}

pub fn unpack(parcel: &Path, workspace: &Path) -> Result<()> {
    let built_in = PathBuf::from(text::read(&parcel.join(BUILT_IN))?);
    let mut unpacked = Vec::new();
    let mut extract = || {
        let mut archive = tar::Archive::new(BufReader::new(File::open(parcel.join(ARCHIVE))?));
        for entry in archive.entries()? {
            let mut entry = entry?;
            if entry.unpack_in(workspace)? {
                unpacked.push(workspace.join(entry.path()?));
            }
        }
        Ok::<_, io::Error>(())
    };
    extract().map_err(|cause| Error::writing(workspace, cause))?;
    if built_in == workspace {
        return Ok(());
    }
    let relocation = Relocation::new(&built_in, &link_as_long_as(&built_in, workspace)?);
    for path in &unpacked {
        relocation.apply(path).map_err(|cause| Error::writing(path, cause))?;
    }
    Ok(())
}

/// Several runners may share a machine, so each workspace has a link of its own, and keeps it.
fn link_as_long_as(model: &Path, workspace: &Path) -> Result<PathBuf> {
    let length = model.as_os_str().len();
    for number in 0.. {
        let start = format!("{}{number}", short_link_prefix());
        if start.len() > length {
            break;
        }
        let path = PathBuf::from(format!("{start:-<length$}"));
        let made = link(workspace, &path);
        if same_file::is_same_file(&path, workspace).unwrap_or(false) {
            return Ok(path);
        }
        if let Err(cause) = made
            && path.symlink_metadata().is_err()
        {
            return Err(Error::writing(&path, cause));
        }
    }
    Err(Error::infrastructure(format!("no link's path is as short as {}", model.display()))
        .help("build on a machine whose workspace has a longer path"))
}

struct Relocation {
    from: PathBuf,
    to: PathBuf,
    /// As the system spells them, and as CMake does.
    old_spellings: AhoCorasick,
    new_spellings: [String; 2],
}

impl Relocation {
    fn new(from: &Path, to: &Path) -> Self {
        let spellings = |path: &Path| [path.to_string_lossy().into_owned(), portable(path)];
        Self {
            from: from.to_owned(),
            to: to.to_owned(),
            old_spellings: AhoCorasick::new(spellings(from)).expect("two paths are few"),
            new_spellings: spellings(to),
        }
    }

    fn apply(&self, path: &Path) -> io::Result<()> {
        let metadata = path.symlink_metadata()?;
        if metadata.is_file() {
            return self.rewrite(path, &metadata);
        }
        if metadata.is_symlink()
            && let Ok(inside) = path.read_link()?.strip_prefix(&self.from)
        {
            fs::remove_file(path)?;
            link(&self.to.join(inside), path)?;
        }
        Ok(())
    }

    /// The file keeps its time, or a test that calls the build tool would build it again.
    fn rewrite(&self, path: &Path, before: &fs::Metadata) -> io::Result<()> {
        let mentions = self.old_spellings.stream_find_iter(File::open(path)?);
        let mut file = File::open(path)?;
        let mut own = Vec::new();
        for mention in mentions {
            let mention = mention?;
            if !name_goes_on(&mut file, mention.end() as u64)? {
                own.push(mention);
            }
        }
        if own.is_empty() {
            return Ok(());
        }
        // A copy, since the file itself may be read-only.
        let mut copy = tempfile::NamedTempFile::new_in(path.with_file_name(""))?;
        io::copy(&mut File::open(path)?, &mut copy)?;
        for mention in own {
            copy.seek(SeekFrom::Start(mention.start() as u64))?;
            copy.write_all(self.new_spellings[mention.pattern().as_usize()].as_bytes())?;
        }
        // Windows replaces no file that is open.
        drop(file);
        let file = copy.persist(path)?;
        file.set_modified(before.modified()?)?;
        file.set_permissions(before.permissions())
    }
}

/// Then the mention is of another folder, such as `repo-deps` beside `repo`.
fn name_goes_on(file: &mut File, at: u64) -> io::Result<bool> {
    let mut next = [0];
    file.seek(SeekFrom::Start(at))?;
    let has_more = file.read(&mut next)? == 1;
    Ok(has_more && (next[0].is_ascii_alphanumeric() || b"-_.".contains(&next[0])))
}
