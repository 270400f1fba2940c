//! A profile's list of tests, from the XML that piglit's build leaves in `tests/`.

use std::env::consts::EXE_SUFFIX;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::GzDecoder;
use serde::Deserialize;

use super::literal;
use crate::input::{file, text};
use crate::model::portable;
use crate::process::Command;

const LARGEST_MIB: u64 = 64;

pub struct Test {
    pub name: String,
    pub command: Command,
}

#[derive(Deserialize)]
struct TestList {
    #[serde(rename = "@count")]
    count: Option<usize>,
    #[serde(default, rename = "Test")]
    tests: Vec<Written>,
}

#[derive(Deserialize)]
struct Written {
    #[serde(rename = "@type")]
    kind: String,
    #[serde(rename = "@name")]
    name: String,
    #[serde(default, rename = "option")]
    options: Vec<Setting>,
    #[serde(default)]
    environment: Environment,
}

#[derive(Default, Deserialize)]
struct Environment {
    #[serde(default)]
    env: Vec<Setting>,
}

#[derive(Deserialize)]
struct Setting {
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@value")]
    value: String,
}

pub fn read(root: &Path, profile: &str) -> Result<Vec<Test>, String> {
    let file = |suffix| root.join("tests").join(format!("{profile}.{suffix}"));
    let Some(path) = [file("xml.gz"), file("xml")].into_iter().find(|path| path.is_file()) else {
        if file("meta.xml").is_file() {
            return Err(format!("`{profile}` is a list of profiles; name one of them, such as cl"));
        }
        let missing = portable(&file("xml.gz"));
        return Err(format!(
            "{missing} is missing; `binaries` is the folder of piglit's bin and tests"
        ));
    };
    let unreadable = |why: String| format!("{} cannot be read: {why}", portable(&path));
    let xml = text_of(&path).map_err(|cause| unreadable(cause.to_string()))?;
    let list: TestList =
        quick_xml::de::from_str(&xml).map_err(|why| unreadable(why.to_string()))?;
    if let Some(count) = list.count.filter(|&count| count != list.tests.len()) {
        return Err(unreadable(format!("it counts {count} tests, and has {}", list.tests.len())));
    }
    list.tests.into_iter().map(|written| written.resolve(root)).collect()
}

fn text_of(path: &Path) -> io::Result<String> {
    let source: Box<dyn Read> = if path.extension().is_some_and(|extension| extension == "gz") {
        Box::new(GzDecoder::new(file::open(path)?))
    } else {
        Box::new(text::open(path)?)
    };
    let mut xml = String::new();
    let most = LARGEST_MIB << 20;
    if source.take(most + 1).read_to_string(&mut xml)? as u64 > most {
        return Err(io::Error::other(format!("it is over the limit of {LARGEST_MIB} MiB")));
    }
    Ok(xml)
}

impl Written {
    fn resolve(self, root: &Path) -> Result<Test, String> {
        let program = |name: &str| {
            let file = format!("{}{EXE_SUFFIX}", name.trim_end_matches(".exe"));
            Command::new(root.join("bin").join(file))
        };
        let mut command = match &*self.kind {
            "cl" => {
                let words = self.option("command")?;
                program(&words[0]).args(&words[1..])
            }
            "cl_prog" => program("cl-program-tester").arg(root.join(&self.option("filename")?[0])),
            other => {
                let name = &self.name;
                return Err(format!(
                    "`{name}` is of type {other}, and only OpenCL tests can be run"
                ));
            }
        };
        for Setting { name, value } in &self.environment.env {
            command = command.env(name, value);
        }
        Ok(Test { name: self.name, command })
    }

    /// At least one word.
    fn option(&self, key: &str) -> Result<Vec<String>, String> {
        let option = self.options.iter().find(|option| option.name == key);
        let words = option.and_then(|option| literal::strings(&option.value));
        words
            .filter(|words| !words.is_empty())
            .ok_or(format!("`{}` has no usable {key}", self.name))
    }
}
