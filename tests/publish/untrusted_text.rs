//! Whatever tests are called and print, it stays text, and holds no secret.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::json;

use super::workflow::{HEAD, RUN, Workflow, assert_has, attempt};
use crate::support::Project;
use crate::support::github::ACTIONS_TOKEN;

/// Each holds `EVIL`, by which it is recognised wherever it ends up.
fn hostile() -> Vec<String> {
    let texts = [
        "@EVIL #1 :smile: https://EVIL.invalid www.EVIL.invalid",
        "[EVIL](https://x.invalid) ![EVIL](x) <img src=EVIL> <!-- EVIL",
        "` @EVIL `` @EVIL",
        "EVIL`",
        r"EVIL | b \| c \",
        "a\n```\n@EVIL\n~~~\n</details>\n# EVIL",
        "a\r```\r\r@EVIL",
        "EVIL\n::error::EVIL\n  ::stop-commands::EVIL\r::add-mask::EVIL ##[error]EVIL",
        "\x1b[31m::error::EVIL #\x1b[0m#[group]EVIL",
        "EVIL]: x/tests/unit.cpp",
    ];
    let long_fence = format!("{0} @EVIL\n{0}\n@EVIL", "`".repeat(260));
    texts.map(String::from).into_iter().chain([long_fence]).collect()
}

#[track_caller]
fn assert_inert(markdown: &str, server: &str) {
    let (mut in_code, mut open_folds) = (false, 0);
    for event in Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(text) => {
                assert!(in_code || !text.contains("EVIL"), "{text} in:\n{markdown}")
            }
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(!html.contains("EVIL"), "{html} in:\n{markdown}");
                open_folds += html.matches("<details>").count();
                open_folds -= html.matches("</details>").count();
            }
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                assert!(dest_url.starts_with(server), "{dest_url}");
            }
            _ => {}
        }
    }
    assert_eq!(open_folds, 0);
    assert_eq!(Parser::new(markdown).reference_definitions().iter().count(), 0);
    // GitHub's parser, unlike this one, stops counting backticks at 80.
    assert!(!markdown.contains(&"`".repeat(80)));
}

#[test]
fn names_and_output_stay_text() {
    let mut tests = Vec::new();
    for (line, text) in (1..).zip(hostile()) {
        let file = if line % 2 == 0 { &text } else { "tests/unit.cpp" };
        let detail = json!({ "message": text, "output": text, "reproduce": text,
            "location": { "file": file, "line": line } });
        tests.push(attempt(&text, "failed", detail.clone()));
        tests.push(attempt(&format!("{text} too"), "failed", detail.clone()));
        tests.push(attempt(&format!("skipped {text}"), "skipped", detail));
    }
    let workflow = Workflow::with_results(&tests);
    let mut journal = workflow.project.read("wavegate-results/cpu_linux/events.jsonl");
    for text in hostile() {
        let detail = json!({ "message": text, "output": text });
        let exit = json!({ "bad-exit": { "suite": "unit", "binary": text, "detail": detail } });
        let trouble = json!({ "trouble": { "kind": "profile", "suite": text, "message": text } });
        journal += &format!("{exit}\n{trouble}\n{}\n", json!({ "note": text }));
    }
    workflow
        .project
        .write("wavegate-results/cpu_linux/events.jsonl", journal)
        .write("tests/unit.cpp", "");

    let change =
        |text| json!({ "runner": text, "suite": text, "name": text, "change": "disabled" });
    let finding = |text| json!({ "severity": "error", "code": "malformed-exclusion", "message": text, "file": text, "line": 1 });
    let texts = hostile();
    let review = json!({ "format": 1, "origin": { "commit": HEAD, "run": RUN.to_string() }, "created": 0,
        "changes": Vec::from_iter(texts.iter().map(change)),
        "findings": Vec::from_iter(texts.iter().map(finding)), "diff_error": texts[1] });
    workflow.project.write("wavegate-results/review.json", review.to_string());

    let outcome = workflow.publish("--no-check").exits(1);
    for markdown in [workflow.comment(), workflow.summary()] {
        assert_eq!(markdown.matches("\n#### ").count(), hostile().len());
        assert_has(&markdown, "turns off 1 test");
        assert_inert(&markdown, workflow.github.server_url());
    }
    let dry_run = workflow.publish("--dry-run").exits(1);
    let log = [outcome.stdout, outcome.stderr, dry_run.stdout, dry_run.stderr].join("\n");
    assert!(!log.contains("##["), "{log}");
    let commands = log.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::"));
    let commands: Vec<_> = commands.collect();
    assert!(!commands.is_empty());
    assert!(
        commands.iter().all(|command| command.starts_with("::error file=tests/unit.cpp,")),
        "{commands:#?}"
    );
}

#[test]
fn a_hostile_plan_cannot_break_the_table() {
    let workflow = Workflow::with_failures(1);
    let runner = json!(r"EVIL | ` \| <b>@EVIL").to_string();
    for file in ["plan.json", "cpu_linux/events.jsonl"] {
        let file = format!("wavegate-results/{file}");
        let text = workflow.project.read(&file);
        let text = text.replace("\"runner\":\"cpu_linux\"", &format!("\"runner\":{runner}"));
        workflow
            .project
            .write(&file, text.replace("\"name\":\"cpu_linux\"", &format!("\"name\":{runner}")));
    }
    workflow.publish("").exits(1);
    let comment = workflow.comment();
    assert_inert(&comment, workflow.github.server_url());
    let table = Vec::from_iter(comment.lines().filter(|line| line.starts_with('|')));
    assert_has(table[2], "EVIL");
    assert_eq!(table[2].matches('|').count(), table[0].matches('|').count());
}

#[test]
fn a_secret_is_in_no_log_journal_or_comment() {
    const SECRET: &str = "correct-horse-battery";
    let mut workflow = Workflow::of(Project::with_faults("catch2", &["pass", "leak"], ""));
    workflow.project.env("FAULT_TOKEN", SECRET);
    workflow.plan("");
    let run = workflow.run("").exits(1);
    // The summary job does not have the test job's secrets to look for.
    workflow.project.env("FAULT_TOKEN", "");
    let publish = workflow.publish("").exits(1);

    assert_has(&workflow.comment(), "token is ***");
    workflow
        .project
        .shell("grep -rlF 'token is ***' wavegate-results")
        .exits(0)
        .prints(".log\n")
        .prints("/events.jsonl\n");
    workflow
        .project
        .shell(&format!("grep -rF {SECRET} wavegate-results summary.md outputs"))
        .exits(1);
    assert!(!format!("{run:?} {publish:?} {:?}", workflow.github.requests()).contains(SECRET));
}

#[test]
fn the_summary_jobs_own_token_is_not_posted() {
    let detail = json!({ "message": format!("got {ACTIONS_TOKEN}"), "location": { "file": "wavegate.yml", "line": 1 } });
    let workflow = Workflow::with_results(&[attempt("a", "failed", detail)]);
    workflow.publish("").exits(1);
    assert_eq!(workflow.check().annotations[0]["message"], "got ***");
    assert_has(&workflow.comment(), "got ***");
    assert_has(&workflow.summary(), "got ***");
}
