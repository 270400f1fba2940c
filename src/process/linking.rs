//! What a program's own headers say: whether it is whole, and which libraries it links.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Duration;

use object::elf::{FileHeader32, FileHeader64};
use object::pe::{ImageNtHeaders32, ImageNtHeaders64};
use object::read::elf::{FileHeader, ProgramHeader};
use object::read::pe::{ImageNtHeaders, PeFile};
use object::{Endianness, FileKind, LittleEndian, ReadCache, ReadRef};

use super::Command;
use crate::input::file;

const TIME_FOR_THE_LOADER: Duration = Duration::from_secs(30);

/// How a program finds its libraries.
enum Linking {
    Static,
    /// On Linux, through this one.
    Loader(PathBuf),
    /// On Windows, by these names.
    Imports(Vec<String>),
}

/// For a file that begins as a program does.
pub fn is_cut_short(program: &Path) -> bool {
    linking(program).is_none()
}

/// Those that a command's program is given as it starts, directly or not. The program is not run.
/// The error is its loader's complaint, as when one is missing.
pub async fn libraries(command: &Command) -> Result<BTreeSet<PathBuf>, String> {
    match linking(&command.program) {
        None | Some(Linking::Static) => Ok(BTreeSet::new()),
        Some(Linking::Loader(loader)) => ask_loader(loader, command).await,
        Some(Linking::Imports(names)) => Ok(find_imports(names, command)),
    }
}

async fn ask_loader(loader: PathBuf, command: &Command) -> Result<BTreeSet<PathBuf>, String> {
    // The loader takes `$ORIGIN` from the path as it is given, and the kernel follows links.
    let program = dunce::canonicalize(&command.program).map_err(|cause| cause.to_string())?;
    let question = Command { program: loader, ..command.without_args() }.arg("--list").arg(program);
    let answer = question.output(TIME_FOR_THE_LOADER).await?;
    let path = |line: &str| {
        let (library, _address) = line.trim().rsplit_once(" (")?;
        let path = library.split_once(" => ").map_or(library, |(_name, path)| path);
        dunce::canonicalize(command.dir.clone().unwrap_or_default().join(path)).ok()
    };
    Ok(answer.lines().filter_map(path).collect())
}

/// Beside the program or on `PATH`, apart from Windows' own.
fn find_imports(mut names: Vec<String>, command: &Command) -> BTreeSet<PathBuf> {
    let mut folders = vec![command.program.with_file_name("")];
    folders.extend(std::env::split_paths(&command.variable("PATH").unwrap_or_default()));
    if let Some(windows) = command.variable("SystemRoot") {
        let windows = windows.to_string_lossy().to_lowercase();
        folders.retain(|folder| !folder.to_string_lossy().to_lowercase().starts_with(&windows));
    }
    let mut found = BTreeSet::new();
    while let Some(name) = names.pop() {
        let mut places = folders.iter().map(|folder| folder.join(&name));
        if let Some(library) = places.find(|place| place.is_file())
            && found.insert(library.clone())
            && let Some(Linking::Imports(more)) = linking(&library)
        {
            names.extend(more);
        }
    }
    found
}

/// `None` unless it is a whole program.
fn linking(program: &Path) -> Option<Linking> {
    file::check_regular(program).ok()?;
    let data = &ReadCache::new(File::open(program).ok()?);
    match FileKind::parse(data).ok()? {
        FileKind::Elf32 => of_elf::<FileHeader32<Endianness>>(data),
        FileKind::Elf64 => of_elf::<FileHeader64<Endianness>>(data),
        FileKind::Pe32 => of_pe::<ImageNtHeaders32>(data),
        FileKind::Pe64 => of_pe::<ImageNtHeaders64>(data),
        _ => None,
    }
}

fn of_elf<Header: FileHeader>(data: &ReadCache<File>) -> Option<Linking> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    // They come last in the file.
    header.section_headers(endian, data).ok()?;
    let segments = header.program_headers(endian, data).ok()?;
    let loader = segments.iter().find_map(|segment| segment.interpreter(endian, data).ok()?);
    Some(loader.map_or(Linking::Static, |path| {
        Linking::Loader(String::from_utf8_lossy(path).as_ref().into())
    }))
}

fn of_pe<Headers: ImageNtHeaders>(data: &ReadCache<File>) -> Option<Linking> {
    let program = PeFile::<Headers, _>::parse(data).ok()?;
    if program.section_table().max_section_file_offset() > data.len().ok()? {
        return None;
    }
    let Some(imports) = program.import_table().ok()? else { return Some(Linking::Static) };
    let mut names = Vec::new();
    for import in imports.descriptors().ok()? {
        let name = imports.name(import.ok()?.name.get(LittleEndian)).ok()?;
        names.push(String::from_utf8_lossy(name).into_owned());
    }
    Some(Linking::Imports(names))
}
