//! The verdict stands, and nothing is posted twice, whatever GitHub and the network do.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::workflow::{Workflow, assert_has, passed};
use crate::support::Project;
use crate::support::github::{Fault, GitHub};

#[test]
fn a_lost_answer_duplicates_no_check_or_annotation() {
    let workflow = Workflow::with_failures(170);
    workflow.github.inject("POST", "check-runs", 1, Fault::After(502));
    workflow.github.inject("PATCH", "check-runs", 1, Fault::After(500));
    workflow.github.inject("PATCH", "check-runs", 1, Fault::RetryAfter { status: 503, seconds: 0 });
    workflow.publish("").exits(1).warns("posted the check run");
    workflow.github.assert_every_fault_struck();
    let annotations = workflow.check().annotations;
    let lines = annotations.iter().map(|annotation| annotation["start_line"].as_u64().unwrap());
    assert_eq!(Vec::from_iter(lines), Vec::from_iter(1..=170));
}

#[test]
fn a_lost_answer_duplicates_no_comment() {
    let workflow = Workflow::with_failures(1);
    workflow.github.inject("POST", "comments", 1, Fault::Before(503));
    workflow.github.inject("POST", "comments", 1, Fault::After(502));
    workflow.publish("").exits(1);
    workflow.github.assert_every_fault_struck();
    assert_has(&workflow.comment(), "failed: 1 failed");
}

#[test]
fn rate_limits_are_waited_out() {
    let workflow = Workflow::with_failures(1);
    workflow.github.inject("GET", "jobs", 1, Fault::RetryAfter { status: 429, seconds: 1 });
    workflow.github.inject("POST", "check-runs", 1, Fault::RetryAfter { status: 403, seconds: 1 });
    workflow.github.inject("POST", "comments", 1, Fault::Exhausted { seconds: 2 });
    workflow.publish("").exits(1);
    workflow.github.assert_every_fault_struck();
    assert_eq!(workflow.github.state().impatient, 0);
    assert_eq!(workflow.check().annotations.len(), 1);
    assert_has(&workflow.comment(), "failed: 1 failed");
}

#[test]
fn a_long_rate_limit_ends_all_requests() {
    let workflow = Workflow::with_failures(0);
    workflow.github.inject("*", "", 1, Fault::RetryAfter { status: 429, seconds: 3600 });
    workflow
        .publish("")
        .exits(0)
        .prints("::warning::no comment: GitHub's rate limit asks for a wait of 1h");
    assert_eq!(workflow.github.requests().len(), 1);
}

#[test]
fn if_github_stays_down_the_verdict_stands() {
    for (failures, code) in [(0, 0), (1, 1)] {
        let workflow = Workflow::with_failures(failures);
        workflow.github.inject("*", "", usize::MAX, Fault::RetryAfter { status: 503, seconds: 0 });
        workflow
            .publish("")
            .exits(code)
            .prints("::warning::no check run: GitHub answered 503")
            .prints("::warning::no comment: GitHub answered 503");
        assert_has(&workflow.summary(), "1 passed");
        assert!(workflow.github.requests().len() <= 12);
    }
}

#[test]
fn a_server_that_hangs_up_is_reported() {
    let mut workflow = Workflow::with_failures(0);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    workflow.project.env("GITHUB_API_URL", format!("http://{}", listener.local_addr().unwrap()));
    thread::spawn(move || listener.incoming().for_each(drop));
    workflow.publish("--no-check").exits(0).prints("no comment: GitHub could not be reached");
}

#[test]
fn a_read_only_token_leaves_the_summary_a_notice_and_the_verdict() {
    for (failures, code) in [(0, 0), (1, 1)] {
        let workflow = Workflow::with_failures(failures);
        workflow.github.state().read_only = true;
        let outcome =
            workflow.publish("").exits(code).prints("::notice::no comment, as the token may not");
        assert_eq!(
            outcome.stdout.matches("::error file=tests/unit.cpp").count(),
            failures as usize
        );
        assert_has(&workflow.summary(), "1 passed");
        assert_eq!(workflow.github.requests_to("POST", "").len(), 2, "a refusal is not retried");
    }
}

#[test]
fn without_a_token_the_summary_is_still_written() {
    let mut workflow = Workflow::with_failures(1);
    workflow.project.env("GITHUB_TOKEN", "");
    workflow.publish("").exits(1).prints("GITHUB_TOKEN is not set");
    assert_has(&workflow.summary(), "failed: 1 failed");
}

#[test]
fn an_enterprise_servers_prefix_is_kept() {
    let project = Project::with_suites("unit: { kind: catch2, binaries: unit }");
    let mut workflow = Workflow::on(GitHub::start_under("/api/v3"), project);
    workflow.project.env("GITHUB_API_URL", format!("{}/", workflow.github.api_url()));
    workflow.plan("");
    workflow.record("cpu_linux", &[passed("a")]);
    workflow.publish("").exits(0);
    assert_eq!(workflow.check().conclusion.unwrap(), "success");
    assert_has(&workflow.comment(), "1 passed");
}

/// Passes every connection on to `github`, and reports the first line of each.
fn proxy(github: &GitHub) -> (String, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let upstream = github.server_url().trim_start_matches("http://").to_owned();
    let (report, first_lines) = mpsc::channel();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let (mut requests, mut line) = (BufReader::new(client.try_clone()?), String::new());
            requests.read_line(&mut line)?;
            _ = report.send(line.clone());
            let mut server = TcpStream::connect(&upstream)?;
            server.write_all(line.as_bytes())?;
            let mut replies = server.try_clone()?;
            thread::spawn(move || io::copy(&mut replies, &mut client));
            thread::spawn(move || {
                io::copy(&mut requests, &mut server).and(server.shutdown(Shutdown::Both))
            });
        }
        io::Result::Ok(())
    });
    (url, first_lines)
}

#[test]
fn a_proxy_is_used_unless_no_proxy_says_otherwise() {
    let mut workflow = Workflow::with_failures(0);
    let (url, first_lines) = proxy(&workflow.github);
    workflow.project.env("http_proxy", url).env("no_proxy", "127.0.0.1");
    workflow.publish("--comment never").exits(0).warns("posted the check run");
    assert!(first_lines.try_recv().is_err());

    workflow.project.env("no_proxy", "");
    workflow.publish("").exits(0).warns("posted the comment");
    assert_has(&first_lines.try_recv().unwrap(), &format!("GET {}/", workflow.github.api_url()));
}
