//! The reusable workflow's set-up on Windows, run by PowerShell 7 on Linux.

use serde_json::Value;

use crate::support::{Outcome, Project, repository, tools};

fn workflow(name: &str) -> Value {
    let text = std::fs::read_to_string(repository().join("workflows").join(name)).unwrap();
    serde_saphyr::from_str(&text).unwrap()
}

fn step() -> String {
    let workflow = workflow("reusable/wavegate-runner.yml");
    let mut steps = workflow["jobs"]["rest"]["steps"].as_array().unwrap().iter();
    let step = steps.find(|step| step["name"] == "Set up (Windows)").unwrap();
    step["run"].as_str().unwrap().to_owned()
}

fn powershell(project: &mut Project, script: &str) -> Outcome {
    project.env("POWERSHELL_TELEMETRY_OPTOUT", 1).env("POWERSHELL_UPDATECHECK", "Off");
    // The runner ends each script so.
    let ending = r"if (Test-Path -LiteralPath variable:\LASTEXITCODE) { exit $LASTEXITCODE }";
    project.write("step.ps1", format!("{script}\n{ending}"));
    project.shell(&format!("{:?} -NoProfile -File step.ps1", tools().join("bin/pwsh")))
}

#[test]
#[ignore = "needs PowerShell: scripts/install.sh actions"]
fn a_failing_program_fails_the_step_wherever_it_stands() {
    for (script, code, ends) in [
        ("sh -c 'exit 0' # fine\ntouch end", 0, true),
        ("sh -c 'exit 3'\ntouch end", 1, false),
        ("$x = sh -c 'exit 3'; touch end", 1, false),
        ("foreach ($n in 3, 0) {\n  sh -c `\n \"exit $n\" | Out-Null\n}\ntouch end", 1, false),
        ("Write-Host \"at $(Get-Date)\"; $all = @(1, 2); touch end", 0, true),
        ("try { sh -c 'exit 3' } catch { }\ntouch end", 0, true),
        ("sh -c 'exit 1'\nif ($LASTEXITCODE -ge 8) { exit 1 }\ntouch end", 0, true),
    ] {
        let mut project = Project::new();
        powershell(project.env("SETUP_SCRIPT", script), &step()).exits(code);
        assert_eq!(project.path("end").exists(), ends, "{script}");
    }
}

/// Version 7 parses more than 5.1, so its newer operators are looked for by name.
#[test]
#[ignore = "needs PowerShell: scripts/install.sh actions"]
fn every_script_keeps_to_the_syntax_of_powershell_5() {
    const CHECK: &str = "
        $tokens = $errors = $null
        $null = [Management.Automation.Language.Parser]::ParseFile(\"$PWD/checked.ps1\", [ref]$tokens, [ref]$errors)
        $newer = $tokens | Where-Object { \"$($_.Kind)\" -match '^(AndAnd|OrOr|Question.*)$' }
        exit [int]($errors.Count -gt 0 -or $null -ne $newer)";
    let check = |script: &str| {
        let mut project = Project::new();
        project.write("checked.ps1", script);
        powershell(&mut project, CHECK)
    };
    check("cmake -B build && cmake --build build").exits(1);
    check(&step()).exits(0);
    check(include_str!("../../scripts/find-binary.ps1")).exits(0);
    for starter in ["pull-request.yml", "nightly.yml", "audit.yml"] {
        check(workflow(starter)["jobs"]["gpu"]["with"]["build-windows"].as_str().unwrap()).exits(0);
    }
}
