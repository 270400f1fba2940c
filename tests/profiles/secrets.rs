//! What is kept for upload is searched byte by byte.

use std::fs;

use super::samples::{self, KERNEL_TRACE, configure, execute, kept};
use crate::support::Project;

fn holds(bytes: &[u8], text: &str) -> bool {
    memchr::memmem::find(bytes, text.as_bytes()).is_some()
}

/// Runs a test that leaves `files` as its profile, and gives the bytes of all results.
fn results(project: &Project, files: &str) -> Vec<u8> {
    configure(project, "profile: { tool: self }");
    project.script("app", &format!("cp {files} \"$WAVEGATE_PROFILE_DIR\""));
    project.run("run").exits(0);
    kept(project, "").iter().flat_map(|path| fs::read(path).unwrap()).collect()
}

#[test]
fn the_environment_goes_whole_whatever_its_variables_are_called() {
    let project = samples::project();
    execute(
        &project,
        "rocpd.db",
        r#"UPDATE rocpd_info_process_a1 SET environment = '{"DEPLOY": "swordfish"}'"#,
    );
    execute(
        &project,
        "nsys.sqlite",
        "INSERT INTO META_DATA_CAPTURE VALUES
            ('PROCESS_0:ENVIRONMENT_VARIABLE', 'DEPLOY=swordfish'), ('PROCESS_0:COMMAND', 'harmless');
         INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('DeviceEnvironment', 'A=1;DEPLOY=swordfish');",
    );
    project.write("profile.nsys-rep", "DEPLOY=swordfish");
    let bytes = results(&project, "rocpd.db nsys.sqlite profile.nsys-rep");
    assert!(!holds(&bytes, "swordfish") && holds(&bytes, "harmless"));
    project.run("profile summary wavegate-results").exits(0).prints("\n6 dispatches of 2 kernels");
}

#[test]
fn a_secret_is_gone_from_every_cell_free_page_and_file() {
    let mut project = samples::project();
    project.env("API_TOKEN", "hunter2hunter2");
    let places = "
        CREATE TABLE notes (number INTEGER, data BLOB, text TEXT UNIQUE);
        INSERT INTO notes VALUES ('hunter2hunter2', CAST('hunter2hunter2' AS BLOB), 'a hunter2hunter2');
        CREATE TABLE dropped AS SELECT 'hunter2hunter2' AS text;
        DROP TABLE dropped;";
    execute(&project, "rocpd.db", places);
    execute(&project, "nsys.sqlite", &format!("PRAGMA journal_mode = WAL; {places}"));
    project.write("log.txt", "token=hunter2hunter2 end");
    project.write("packed.csv", KERNEL_TRACE.replace("fill", "hunter2hunter2"));
    project.shell("gzip packed.csv").exits(0);
    let bytes = results(&project, "rocpd.db nsys.sqlite log.txt packed.csv.gz");
    assert!(!holds(&bytes, "hunter2") && holds(&bytes, "token=*** end"));
    assert_eq!(kept(&project, "packed.csv").len(), 1);
    // The summary reads a packed file, in which a search of the bytes would find nothing.
    let summary = project.run("profile summary wavegate-results").exits(0);
    assert!(!summary.prints("\n9 dispatches of 3 kernels").stdout.contains("hunter2"));
}

#[test]
fn a_secret_that_spans_overflow_pages_is_gone() {
    let mut project = samples::project();
    let secret: String = (0..2000).map(|number| format!("key{number:04}")).collect();
    project.env("SIGNING_KEY", &secret);
    execute(
        &project,
        "rocpd.db",
        &format!("UPDATE rocpd_info_process_a1 SET command = 'app {secret}'"),
    );
    execute(&project, "nsys.sqlite", &format!("INSERT INTO StringIds VALUES (9, 'app {secret}')"));
    let raw = fs::read(project.path("rocpd.db")).unwrap();
    assert!(!holds(&raw, &secret) && holds(&raw, "key1000"), "the secret is there in pieces");

    let bytes = results(&project, "rocpd.db nsys.sqlite");
    assert!(!holds(&bytes, "key0") && !holds(&bytes, "key1") && holds(&bytes, "app ***"));
    assert_eq!(kept(&project, "/profiles/").len(), 2);
}
