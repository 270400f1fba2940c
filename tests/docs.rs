//! The manual's commands and configs are real.

use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::support::{Project, code_blocks, repository};

fn pages() -> impl Iterator<Item = (PathBuf, String)> {
    let docs =
        std::fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.chain(["README.md", "CHANGELOG.md"].map(|name| repository().join(name))).map(|path| {
        let text = std::fs::read_to_string(&path).unwrap();
        (path, text)
    })
}

fn blocks(page: &str, language: &str) -> Vec<String> {
    let in_language = code_blocks(page).into_iter().filter(|block| block.language == language);
    in_language.map(|block| block.text).collect()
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
    assert!(ran > 15, "only {ran} commands were found");
}

#[test]
fn configs_plan() {
    let blocks = pages().flat_map(|(_, page)| blocks(&page, "yaml"));
    let configs: Vec<_> =
        blocks.filter(|block| block.lines().any(|line| line.starts_with("suites:"))).collect();
    assert!(configs.len() > 3);
    for config in configs {
        let outcome = Project::example().write("wavegate.yml", &config).run("plan");
        assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""), "{config}");
    }
}

#[test]
fn the_readme_shows_the_starter_workflow() {
    let read = |name| std::fs::read_to_string(repository().join(name)).unwrap();
    assert!(blocks(&read("README.md"), "yaml").contains(&read("workflows/pull-request.yml")));
}

/// GitHub's anchor for a heading: lower case, with hyphens for spaces and no other punctuation
/// than `-` and `_`.
fn slug(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || [' ', '-', '_'].contains(letter);
    let kept: String = heading.to_lowercase().chars().filter(is_kept).collect();
    kept.replace(' ', "-")
}

/// The anchor of each heading. GitHub numbers those that repeat, from `-1`.
fn anchors(page: &str) -> Vec<String> {
    let mut anchors = Vec::new();
    let mut heading = String::new();
    for event in Parser::new_ext(page, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading.push_str(&text),
            Event::End(TagEnd::Heading(_)) => {
                let slug = slug(&heading);
                let mut anchor = slug.clone();
                let mut repeats = 0;
                while anchors.contains(&anchor) {
                    repeats += 1;
                    anchor = format!("{slug}-{repeats}");
                }
                anchors.push(anchor);
            }
            _ => {}
        }
    }
    anchors
}

/// Whether a relative link on the page at `path` names a file, and a heading in it if it has an
/// anchor.
fn leads_somewhere(path: &Path, link: &str) -> bool {
    let Some((file, anchor)) = link.split_once('#') else {
        return path.with_file_name(link).exists();
    };
    let target = if file.is_empty() { path.to_owned() } else { path.with_file_name(file) };
    std::fs::read_to_string(target).is_ok_and(|page| anchors(&page).contains(&anchor.to_owned()))
}

#[test]
fn anchors_are_made_as_github_makes_them() {
    let page = "# Whose *failure* is it?\ntext\n## `max_absent` & --flags\n## Größe\n## Größe\n\
                ```sh\n# a comment\n```\n";
    assert_eq!(anchors(page), ["whose-failure-is-it", "max_absent----flags", "größe", "größe-1"]);
}

#[test]
fn an_anchor_must_be_a_heading_of_the_page_that_it_names() {
    let project = Project::new();
    project.write("a.md", "# Here").write("b.md", "# There");
    let leads = |link| leads_somewhere(&project.path("a.md"), link);
    assert_eq!(["#here", "b.md", "b.md#there"].map(leads), [true; 3]);
    assert_eq!(["#there", "c.md", "b.md#here"].map(leads), [false; 3]);
}

#[test]
fn links_lead_somewhere() {
    let mut links = Vec::new();
    for (path, page) in pages() {
        for event in Parser::new_ext(&page, Options::ENABLE_TABLES) {
            if let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
                && !dest_url.starts_with("https://")
            {
                links.push((path.clone(), dest_url.to_string()));
            }
        }
    }
    assert!(links.iter().any(|(_, link)| link.contains('#')), "no link with an anchor was found");
    let broken: Vec<_> = links.iter().filter(|(path, link)| !leads_somewhere(path, link)).collect();
    assert!(broken.is_empty(), "{broken:#?}");
}
