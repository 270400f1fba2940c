//! What ocltst prints, as far as both listing and running need it.

/// What it prints, outside any test, when it cannot do as asked; and our words for that.
const REFUSALS: [(&str, &str); 5] = [
    ("Could not load module", "module not loaded"),
    ("clGetPlatformIDs failed", "no platform"),
    ("clGetDeviceIDs failed", "no device"),
    ("User specified deviceId", "wrong device"),
    (": enable Jenkins service messages", "usage"),
];

pub fn refusal(text: &str) -> Option<&'static str> {
    REFUSALS.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, reason)| *reason)
}

/// `before##jenkins[kind name='id' …]`
pub struct Message<'a> {
    pub before: &'a str,
    pub kind: &'a str,
    id: &'a str,
}

impl<'a> Message<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let (before, rest) = line.split_once("##jenkins[")?;
        let (kind, rest) = rest.split_once(" name='")?;
        let (id, _) = rest.split_once('\'')?;
        Some(Self { before, kind, id })
    }

    /// `module.Name.3` as `Name[3]`.
    pub fn subtest(&self) -> Option<String> {
        let mut parts = self.id.rsplit('.');
        let (index, test) = (parts.next()?, parts.next()?);
        Some(format!("{test}[{index}]"))
    }
}

/// The names beneath `Module: PATH (N tests)`, if all are there.
pub fn test_names(stdout: &str) -> Option<Vec<&str>> {
    let mut lines = stdout.lines().map(str::trim).skip_while(|line| !line.starts_with("Module: "));
    let (_, tests) = lines.next()?.rsplit_once('(')?;
    let count = tests.split(' ').next()?.parse().ok()?;
    let is_name =
        |line: &&str| !line.is_empty() && line.chars().all(|c| c.is_alphanumeric() || c == '_');
    let names: Vec<&str> = lines.filter(is_name).take(count).collect();
    if names.len() == count { Some(names) } else { None }
}

/// The subtests that a run passed over, if it came to its end.
pub fn subtest_names(stdout: &str) -> Option<Vec<String>> {
    if !stdout.contains("[testSuiteFinished") {
        return None;
    }
    let messages = stdout.lines().filter_map(Message::parse);
    let ignored = messages.filter(|message| message.kind == "testIgnored");
    Some(ignored.filter_map(|message| message.subtest()).collect())
}
