//! Which category file is for which binaries, in a tree of several libraries.
//!
//! A file's patterns cannot tell, since most files have `*`. So this goes by the library's name,
//! which both paths hold: `projects/rocfft/test_categories.yaml` and `build/bin/rocfft-test`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// Words that any project has in its paths, and that name no library.
const COMMON_WORDS: [&str; 29] = [
    "bin",
    "build",
    "catch",
    "catch2",
    "categories",
    "category",
    "ci",
    "client",
    "clients",
    "config",
    "debug",
    "gtest",
    "install",
    "lib",
    "libraries",
    "libs",
    "out",
    "projects",
    "pytest",
    "python",
    "release",
    "share",
    "shared",
    "source",
    "src",
    "test",
    "testing",
    "tests",
    "unit",
];

#[derive(Debug, Default, PartialEq)]
pub struct Library {
    /// Empty if no path gives it one.
    pub name: String,
    pub files: Vec<PathBuf>,
    pub binaries: Vec<PathBuf>,
}

/// Every file is in one of these. A library has no binaries if none has its name, and a binary
/// that has no library's name is in none.
pub fn pair(files: &[PathBuf], binaries: &[PathBuf]) -> Vec<Library> {
    let mut by_name = BTreeMap::<String, Library>::new();
    for file in files {
        let name = name_of(file, files, binaries);
        let library = by_name.entry(name.clone()).or_insert(Library { name, ..Library::default() });
        library.files.push(file.clone());
    }
    let mut libraries = Vec::from_iter(by_name.into_values());
    for binary in binaries {
        if let Some(owner) = owner_of(binary, &libraries) {
            libraries[owner].binaries.push(binary.clone());
        }
    }
    // A project of one library need not put its name on anything.
    if let [only] = &mut libraries[..]
        && only.binaries.is_empty()
    {
        only.name.clear();
        only.binaries = binaries.to_vec();
    }
    libraries
}

/// Of several libraries in its path, the outermost: `hipcub/test/rocprim` tests hipcub's use of
/// rocprim. But a library whose sources are inside the other's is a part of it, and owns its own.
fn owner_of(binary: &Path, libraries: &[Library]) -> Option<usize> {
    let named = (0..libraries.len()).filter(|&each| has_name(binary, &libraries[each].name));
    let named = Vec::from_iter(named);
    let has_a_named_part = |&whole: &usize| {
        let others = named.iter().filter(|&&other| other != whole);
        others
            .flat_map(|&other| &libraries[other].files)
            .any(|file| has_name(file, &libraries[whole].name))
    };
    named.iter().copied().min_by_key(|each| {
        let name = &libraries[*each].name;
        let folders_below = binary.ancestors().filter(|folder| has_name(folder, name)).count();
        // `hip-blas` is a better fit than `blas`.
        (has_a_named_part(each), Reverse(folders_below), Reverse(name.len()))
    })
}

/// The innermost name in its path that a binary has too, or else the innermost.
fn name_of(file: &Path, files: &[PathBuf], binaries: &[PathBuf]) -> String {
    let names = names_in(file);
    let Some(innermost) = names.first() else { return String::new() };
    let others = files.iter().map(|other| names_in(other));
    let of_others = Vec::from_iter(others.filter(|of| of.first() != Some(innermost)).flatten());
    // A folder that holds other libraries too says nothing of this one.
    let mut own = names.iter().filter(|name| *name == innermost || !of_others.contains(name));
    let built = own.find(|name| binaries.iter().any(|binary| has_name(binary, name)));
    built.unwrap_or(innermost).clone()
}

/// Innermost first.
fn names_in(file: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for part in file.with_extension("").iter().rev() {
        let part = part.to_string_lossy().to_lowercase();
        let words = part.split(|letter: char| !letter.is_ascii_alphanumeric());
        let words = words.filter(|word| !word.is_empty() && !COMMON_WORDS.contains(word));
        names.push(Vec::from_iter(words).join("-"));
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Whether whole words of a path spell the name, so that `hipblaslt-test` is not of `hipblas`.
pub fn has_name(path: &Path, name: &str) -> bool {
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("[A-Z]+[a-z0-9]*|[a-z0-9]+").expect("a valid pattern"));
    let path = path.to_string_lossy();
    let name = name.replace('-', "");
    let words = Vec::from_iter(WORD.find_iter(&path).map(|word| word.as_str().to_lowercase()));
    let is_the_name = |spelt: String| {
        let rest = spelt.strip_prefix(&name).or(spelt.strip_suffix(&name));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("test"))
    };
    let mut runs = (1..=words.len()).flat_map(|length| words.windows(length));
    !name.is_empty() && runs.any(|run| is_the_name(run.concat()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paired(files: &[&str], binaries: &[&str]) -> Vec<String> {
        let paths = |texts: &[&str]| Vec::from_iter(texts.iter().map(PathBuf::from));
        let describe = |library: Library| {
            let binaries = library.binaries.iter().map(|path| path.display().to_string());
            format!("{}: {}", library.name, Vec::from_iter(binaries).join(" "))
        };
        pair(&paths(files), &paths(binaries)).into_iter().map(describe).collect()
    }

    #[test]
    fn a_name_is_whole_words_in_any_spelling() {
        for path in
            ["hipblas-test", "test_hipblas_gemm", "hipBLAS/a", "HipblasTests", "hipblastest"]
        {
            assert!(has_name(Path::new(path), "hipblas"), "{path}");
        }
        for path in ["hipblaslt-test", "hipBLASLt/a", "chipblas"] {
            assert!(!has_name(Path::new(path), "hipblas"), "{path}");
        }
    }

    #[test]
    fn a_folder_of_several_libraries_names_none() {
        let files = ["math/fft/test_categories.yaml", "math/rand/clients/test_categories.yaml"];
        let binaries = ["build/math/fft-test", "build/math/other"];
        assert_eq!(paired(&files, &binaries), ["fft: build/math/fft-test", "rand: "]);
    }

    #[test]
    fn the_name_may_be_further_out_or_on_the_file() {
        let files = ["miopen/driver/test_categories.yaml", "ci/rccl_categories.yaml"];
        let binaries = ["bin/MIOpen/conv", "bin/rccl-UnitTests"];
        let expected = ["miopen: bin/MIOpen/conv", "rccl: bin/rccl-UnitTests"];
        assert_eq!(paired(&files, &binaries), expected);
    }

    #[test]
    fn of_two_names_in_a_path_the_outer_owns_it_unless_the_inner_is_its_part() {
        let files = ["hipcub/test_categories.yaml", "rocprim/test_categories.yaml"];
        let binaries = ["build/hipcub/rocprim/a", "build/rocprim/b"];
        let expected = ["hipcub: build/hipcub/rocprim/a", "rocprim: build/rocprim/b"];
        assert_eq!(paired(&files, &binaries), expected);

        let files = ["blas/test_categories.yaml", "blas/tensile/test_categories.yaml"];
        let binaries = ["build/blas/a", "build/blas/tensile/b"];
        let expected = ["blas: build/blas/a", "tensile: build/blas/tensile/b"];
        assert_eq!(paired(&files, &binaries), expected);
    }

    #[test]
    fn a_lone_file_takes_every_binary_only_if_none_has_its_name() {
        let files = ["fft/test_categories.yaml"];
        assert_eq!(paired(&files, &["bin/a", "bin/b"]), [": bin/a bin/b"]);
        assert_eq!(paired(&files, &["bin/a", "bin/fft"]), ["fft: bin/fft"]);
    }
}
