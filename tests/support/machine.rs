//! An `amd_linux` runner, with a script standing in for `rocminfo`.

use super::Project;

/// Settings for a runner whose devices are sick once the fault fixtures have wedged them.
pub const HEALTH: &str =
    "health: [sh, -c, 'test ! -e bin/wedged-$WAVEGATE_DEVICE'], recovery-time: 50ms";

impl Project {
    /// Its `rocminfo`, under `ROCM_PATH`, lists a CPU and GPUs of these architectures. `runner` and
    /// `suites` are YAML in flow style.
    pub fn with_gpus(gpus: &[&str], runner: &str, suites: &str) -> Self {
        let mut project = Self::new().traced();
        let config = format!("runners: {{ amd_linux: {{ {runner} }} }}\nsuites: {{ {suites} }}");
        project.write("wavegate.yml", config);
        let mut agents = agent(1, "Processor", "CPU");
        for (number, arch) in (2..).zip(gpus) {
            agents += &agent(number, arch, "GPU");
        }
        project.write("agents", agents);
        project.script("rocm/bin/rocminfo", &format!("cat {:?}", project.path("agents")));
        // The machine's own PATH may have a real rocminfo.
        let tools = "cat sh test sleep mkdir rmdir rm touch";
        project
            .shell(&format!("mkdir tools; for tool in {tools}; do ln -s /bin/$tool tools; done"))
            .exits(0);
        for (name, path) in [("PATH", "tools"), ("ROCM_PATH", "rocm")] {
            project.env(name, project.path(path).display().to_string());
        }
        project
    }
}

fn agent(number: usize, name: &str, kind: &str) -> String {
    format!(
        "*******\nAgent {number}\n*******\n  Name: {name}\n  Uuid: {kind}-{number:016x}\n  \
         Marketing Name: Card\n  Device Type: {kind}\n"
    )
}
