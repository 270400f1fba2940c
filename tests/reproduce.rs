//! A failure's command, on another machine.

use crate::support::Project;

fn command_of(project: &Project, test: &str) -> String {
    let row = project.run("run --format json").exits(1).test(test);
    row["failure"]["reproduce"].as_str().unwrap().to_owned()
}

#[test]
fn it_works_in_another_folder_with_another_path() {
    let mut project = Project::with_suites(
        "s: { kind: command, tests: { a: [sh, -c, 'own && installed $0', '${CONFIG_DIR}/data'] },
              working-directory: work, env: { PATH: '${CONFIG_DIR}/my tools:${PATH}', LEVEL: 2 },
              reproduce: ['echo level ${LEVEL} ${OF_THE_SHELL} >${CONFIG_DIR}/noted'] }",
    );
    let runners_path = "/runner/only:/usr/bin:/bin";
    project.script("my tools/own", "true").write("work/keep", "").write("data", "its data");
    let command = command_of(project.env("PATH", runners_path), "a");
    assert!(
        !command.contains(runners_path) && !command.contains(project.root().to_str().unwrap()),
        "{command}"
    );

    let mut elsewhere = Project::new();
    elsewhere.shell(&format!("mv {}/* .", project.root().display())).exits(0);
    elsewhere.script("theirs/installed", "cat $1");
    let path = format!("{}:/usr/bin:/bin", elsewhere.path("theirs").display());
    elsewhere
        .env("PATH", path)
        .env("OF_THE_SHELL", "kept")
        .shell(&command)
        .exits(0)
        .prints("its data");
    assert_eq!(elsewhere.read("noted"), "level 2 kept\n");
}

#[test]
fn it_gives_the_image_and_the_pinning() {
    let runner = "container: { image: 'rocm/dev:7.0' }";
    let project =
        Project::with_gpus(&["gfx942"; 2], runner, "s: { kind: catch2, binaries: bin/s }");
    project.fixture("catch2", "bin/s", &["fail"]);
    let expected = "# in the container rocm/dev:7.0
# pinned with HIP_VISIBLE_DEVICES=0 GPU_DEVICE_ORDINAL=0
(cd bin && WAVEGATE_ARCH=gfx942 ./s fail)";
    assert_eq!(command_of(&project, "fail"), expected);
}
