use super::samples::{self, KERNEL_TRACE, sysinfo};

#[test]
fn each_kernel_shows_what_changed() {
    let project = samples::project();
    let head =
        KERNEL_TRACE.replace("1301,512,16,24", "1901,512,48,40").replace("\"fill\"", "\"zero\"");
    let again = head.lines().last().unwrap();
    project.write("head.csv", format!("{head}{again}\n"));
    assert_eq!(
        project.run("profile compare csv head.csv").exits(0).stdout,
        "\
kernel                                                                              base mean  head mean  change
scale(float*, int)  slower, calls 2 → 3, vector registers 24 → 40, scratch 16 → 48     200 ns     367 ns  +83.3%
zero                new                                                                     -      50 ns       -
fill                vanished                                                            50 ns          -       -
"
    );
    project.run("profile compare head.csv csv").exits(0).prints("scale(float*, int)  faster,");
    let tolerant = project.run("profile compare csv head.csv --threshold 90%").exits(0);
    assert!(!tolerant.prints("+83.3%").stdout.contains("slower"));
}

#[test]
fn kernels_match_across_profilers() {
    let outcome = samples::project().run("profile compare rocpd.db nsys.sqlite --format json");
    let kernels = &outcome.exits(0).json()["kernels"];
    assert_eq!([&kernels[0]["change"], &kernels[1]["change"]], [0.0, 0.0]);
    assert!(kernels[2].is_null());
}

#[test]
fn times_are_compared_only_on_comparable_hardware() {
    let project = samples::project();
    project.write("csv/sysinfo.csv", sysinfo(256, "7.0.0"));
    project.write("head/kernel_trace.csv", KERNEL_TRACE);
    let change = || {
        let comparison = project.run("profile compare csv head --format json").exits(0).json();
        let kernel = &comparison["kernels"][0];
        assert_eq!(kernel["name"], "scale(float*, int)");
        kernel["change"].clone()
    };

    project.write("head/sysinfo.csv", sysinfo(128, "7.0.0"));
    let outcome = project.run("profile compare csv head").exits(0);
    outcome.prints("Times are not compared").prints("compute units 256 against 128");
    assert!(change().is_null());

    project.write("head/sysinfo.csv", sysinfo(256, "7.1.0").replace("MI350", "MI350X"));
    let outcome = project.run("profile compare csv head").exits(0).prints("differ a little");
    outcome.prints("ROCm 7.0.0 against 7.1.0").prints("model MI350 against MI350X");
    assert_eq!(change(), 0.0);
}
