//! The manual's commands and configs are real.

use std::path::PathBuf;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::support::{Project, repository};

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs =
        std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain([repository().join("README.md")]).map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let mut events = Parser::new(page);
    let mut blocks = Vec::new();
    while let Some(event) = events.next() {
        if matches!(event, Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(it))) if *it == *language)
        {
            let text = events
                .by_ref()
                .map_while(|it| if let Event::Text(text) = it { Some(text) } else { None });
            blocks.push(text.map(|text| text.to_string()).collect());
        }
    }
    blocks
}

/// Each page's commands run in order, in a copy of the example that is a git repository. One that
/// is not meant to exit 0 says so, as in `# exits 3`.
#[test]
fn commands_run() {
    let mut ran = 0;
    for (path, page) in pages() {
        let project = Project::example();
        let commit = "git -c user.name=test -c user.email=test@example.invalid commit -qm example";
        project
            .shell(&format!("git init -qb main; git add manifests wavegate.yml; {commit}"))
            .exits(0);
        let script = blocks(&page, "sh").concat().replace("\\\n", " ");
        for arguments in script.lines().filter_map(|line| line.strip_prefix("wavegate ")) {
            let code =
                arguments.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
            let outcome =
                project.shell(&format!("{:?} {arguments}", env!("CARGO_BIN_EXE_wavegate")));
            assert_eq!(outcome.code, Some(code), "{}: {arguments}\n{outcome:#?}", path.display());
            ran += 1;
        }
    }
    assert!(ran > 20, "only {ran} commands were found");
}

#[test]
fn configs_plan() {
    let blocks = pages().flat_map(|(_, page)| blocks(&page, "yaml"));
    let configs: Vec<_> =
        blocks.filter(|it| it.lines().any(|line| line.starts_with("suites:"))).collect();
    assert!(configs.len() > 3);
    for config in configs {
        let outcome = Project::example().write("wavegate.yml", &config).run("plan");
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""), "{config}");
    }
}

#[test]
fn the_readme_shows_the_starter_workflow() {
    let read = |name| std::fs::read_to_string(repository().join(name)).unwrap();
    assert_eq!(blocks(&read("README.md"), "yaml")[0], read("workflows/pull-request.yml"));
}

#[test]
fn links_lead_somewhere() {
    for (path, page) in pages() {
        for event in Parser::new_ext(&page, pulldown_cmark::Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event {
                let file = dest_url.split('#').next().unwrap();
                let found = file.starts_with("https://") || path.with_file_name(file).exists();
                assert!(found, "{}: {dest_url}", path.display());
            }
        }
    }
}
