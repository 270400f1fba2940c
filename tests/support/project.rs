use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Something under `build/`, such as `fixtures/gtest` or `examples`.
pub fn built(name: &str) -> PathBuf {
    let path = repository().join("build").join(name);
    assert!(path.exists(), "{} is not built; see the Makefile", path.display());
    path
}

/// Where `scripts/install.sh` puts what apt does not have.
pub fn tools() -> PathBuf {
    let default = || std::env::home_dir().expect("a home folder").join(".cache/wavegate-tools");
    std::env::var_os("WAVEGATE_TOOLS").map_or_else(default, PathBuf::from)
}

/// A program of `scripts/install.sh suites`, such as the `python` that has pyopencl.
pub fn python_tool(name: &str) -> String {
    let path = tools().join("python-suites/bin").join(name);
    assert!(path.exists(), "{} is missing; run `make suites`", path.display());
    path.display().to_string()
}

/// A file among the real ones from public projects, which are kept outside the repository.
pub fn corpus(name: &str) -> String {
    let root = std::env::var("WAVEGATE_CORPUS").expect("WAVEGATE_CORPUS names the corpus");
    format!("{root}/{name}")
}

pub struct Project {
    folder: TempDir,
    env: BTreeMap<String, String>,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap(), env: BTreeMap::new() }
    }

    /// A project whose one runner, `cpu_linux`, has these suites, given as YAML in flow style.
    pub fn with_suites(suites: &str) -> Self {
        let project = Self::new();
        project
            .write("wavegate.yml", format!("runners: {{ cpu_linux: }}\nsuites: {{ {suites} }}\n"));
        project
    }

    /// One suite, `faults`, of the fixture `bin/faults` with these tests and extra settings.
    /// `tests/fixtures/faults.hpp` says what the names do.
    pub fn with_faults(fixture: &str, tests: &[&str], settings: &str) -> Self {
        let kind = if fixture == "cts" { "opencl-cts" } else { fixture.trim_end_matches("-3") };
        let project = Self::with_suites(&format!(
            "faults: {{ kind: {kind}, binaries: bin/faults, {settings} }}"
        ));
        project.fixture(fixture, "bin/faults", tests);
        project
    }

    /// The example, with its manifests copied so that a test can change them.
    pub fn example() -> Self {
        let project = Self::new();
        let sources = [repository().join("wavegate.yml"), repository().join("manifests")];
        let copied = Command::new("cp").arg("-r").args(sources).arg(project.root()).status();
        assert!(copied.unwrap().success());
        std::os::unix::fs::symlink(built("examples"), project.parent_of("build/examples")).unwrap();
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    fn parent_of(&self, name: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.parent_of(name), content).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).expect(name)).into_owned()
    }

    /// An executable shell script. `install` makes it, because a file that this process has had
    /// open for writing can be "busy" while another test's child is starting.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        let source = tempfile::NamedTempFile::new().unwrap();
        fs::write(&source, format!("#!/bin/sh\n{body}\n")).unwrap();
        let installed =
            Command::new("install").arg(source.path()).arg(self.parent_of(name)).status();
        assert!(installed.unwrap().success());
        self
    }

    /// Puts a fault fixture at `name`, with these tests.
    pub fn fixture(&self, fixture: &str, name: &str, tests: &[&str]) -> &Self {
        if !self.path(name).exists() {
            std::os::unix::fs::symlink(built(&format!("fixtures/{fixture}")), self.parent_of(name))
                .unwrap();
        }
        let cases: String = tests.iter().flat_map(|test| [test, "\n"]).collect();
        self.write(&format!("{name}.cases"), cases)
    }

    /// Sets a variable for every later command.
    pub fn env(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.env.insert(name.to_owned(), value.to_string());
        self
    }

    /// Puts a folder at the front of `PATH`.
    pub fn look_first_in(&mut self, folder: &Path) -> &mut Self {
        let rest = self.env.get("PATH").cloned().unwrap_or_else(|| std::env::var("PATH").unwrap());
        self.env("PATH", format!("{}:{rest}", folder.display()))
    }

    pub fn without_an_opencl_driver(&mut self) -> &mut Self {
        self.write("no-vendors/README", "");
        self.env("OCL_ICD_VENDORS", self.path("no-vendors").display().to_string())
    }

    /// A program in this folder. It inherits next to nothing, so that no test can reach the real
    /// GitHub or depend on the job that it runs in.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        let inherited = std::env::vars().filter(|(name, _)| ["PATH", "HOME"].contains(&&**name));
        command
            .env_clear()
            .envs(inherited)
            .env("GITHUB_API_URL", "http://127.0.0.1:9")
            .envs(&self.env);
        command.current_dir(self.root()).stdin(Stdio::null());
        command
    }

    /// The binary, with arguments split as a shell would.
    pub fn wavegate(&self, args: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_wavegate"));
        command.args(shlex::split(args).unwrap());
        command
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.wavegate(args).output().unwrap().into()
    }

    pub fn shell(&self, script: &str) -> Outcome {
        self.command("sh").args(["-ec", script]).output().unwrap().into()
    }
}

/// How a command ended.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout holds `text`.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(stdout.contains(text), "no `{text}` in stdout:\n{stdout}\nstderr:\n{stderr}");
        self
    }

    /// Asserts that stderr, where progress, warnings and errors go, holds `text`.
    #[track_caller]
    pub fn warns(self, text: &str) -> Self {
        let Self { stdout, stderr, .. } = &self;
        assert!(stderr.contains(text), "no `{text}` in stderr:\n{stderr}\nstdout:\n{stdout}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// A JSON report's row for a test.
    #[track_caller]
    pub fn test(&self, name: &str) -> Value {
        let report = self.json();
        let row = report["tests"].as_array().unwrap().iter().find(|row| row["name"] == name);
        row.unwrap_or_else(|| panic!("no `{name}` in {report:#}")).clone()
    }

    /// A JSON report's messages under `problems`, on a line each.
    #[track_caller]
    pub fn problems(&self) -> String {
        let line = |problem: &Value| format!("{}\n", problem["message"].as_str().unwrap());
        self.json()["problems"].as_array().unwrap().iter().map(line).collect()
    }

    /// A JSON report's rows as `name: status` or `name (variant): status`, sorted, without
    /// GoogleTest's `Faults.`.
    #[track_caller]
    pub fn statuses(&self) -> Vec<String> {
        let line = |row: &Value| {
            let [name, status] = ["name", "status"].map(|key| row[key].as_str().unwrap());
            let name = name.trim_start_matches("Faults.");
            match row["variant"].as_str() {
                Some(variant) => format!("{name} ({variant}): {status}"),
                None => format!("{name}: {status}"),
            }
        };
        self.sorted_rows(line)
    }

    #[track_caller]
    pub fn statuses_without_variants(&self) -> Vec<String> {
        self.sorted_rows(|row| {
            let [name, status] = ["name", "status"].map(|key| row[key].as_str().unwrap());
            format!("{name}: {status}")
        })
    }

    #[track_caller]
    fn sorted_rows(&self, line: impl Fn(&Value) -> String) -> Vec<String> {
        let mut lines: Vec<_> = self.json()["tests"].as_array().unwrap().iter().map(line).collect();
        lines.sort();
        lines
    }
}
