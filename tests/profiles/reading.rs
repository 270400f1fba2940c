use std::fs;

use serde_json::{Value, json};

use super::samples::{self, COPY_TRACE, KERNEL_TRACE, execute, sysinfo};
use crate::support::Project;

fn summary(project: &Project, paths: &str) -> Value {
    project.run(&format!("profile summary --format json {paths}")).exits(0).json()
}

#[test]
fn every_format_gives_the_same_summary() {
    let project = samples::project();
    for path in ["csv", "rocpd.db", "nsys.sqlite"] {
        let summary = summary(&project, path);
        let [scale, fill] = [0, 1].map(|at| &summary["kernels"][at]);
        assert_eq!(summary["format"], 1);
        assert_eq!([&summary["dispatches"], &summary["total_ns"]], [3, 450], "{path}");
        assert_eq!([&scale["name"], &fill["name"]], ["scale(float*, int)", "fill"], "{path}");
        assert_eq!([&scale["calls"], &scale["min_ns"], &scale["max_ns"]], [2, 100, 300], "{path}");
        assert_eq!([&scale["mean_ns"], &scale["stddev_ns"]], [200.0, 100.0], "{path}");
        assert_eq!(fill["launches"], json!([{ "grid": [256, 1, 1], "workgroup": [64, 1, 1] }]));
        assert_eq!(summary["copies"]["directions"]["HOST_TO_DEVICE"]["total_ns"], 70, "{path}");
    }
}

#[test]
fn the_summary_as_people_read_it() {
    let project = samples::project();
    project.write("csv/sysinfo.csv", sysinfo(256, "7.0.0"));
    assert_eq!(
        project.run("profile summary csv").exits(0).stdout,
        "\
kernel              calls   total    mean    spread  share
scale(float*, int)      2  400 ns  200 ns  ± 100 ns  88.9%
fill                    1   50 ns   50 ns    ± 0 ns  11.1%

kernel              grid / workgroup   VGPR  SGPR  LDS  scratch
scale(float*, int)  1024×2×1 / 64×1×1    24    32  512       16
fill                256×1×1 / 64×1×1      8    16    0        0

copies          count  total  bytes
host to device      1  70 ns      -

Machine
  - MI350, gfx950, 256 compute units, ROCm 7.0.0

3 dispatches of 2 kernels in 450 ns
"
    );
    project.run("profile summary rocpd.db").exits(0).prints("Some GPU, gfx942, 304 compute units");
}

#[test]
fn older_traces_are_read_by_column_name() {
    let project = Project::new();
    project.write(
        "old.csv",
        "\"Kernel_Name\",\"Private_Segment_Size\",\"Group_Segment_Size\",\"Start_Timestamp\",\"End_Timestamp\"\n\
         \"tag<\"a\", 2>(int)\",16,512,10,30\n",
    );
    project.write("copies.csv", COPY_TRACE.replace("MEMORY_COPY_HOST", "HOST"));
    let summary = summary(&project, ".");
    let kernel = &summary["kernels"][0];
    assert_eq!(
        [&kernel["scratch_bytes"], &kernel["lds_bytes"], &kernel["total_ns"]],
        [16, 512, 20]
    );
    assert_eq!(summary["copies"]["directions"]["HOST_TO_DEVICE"]["count"], 1);
}

#[test]
fn a_trace_survives_other_editors() {
    let project = samples::project();
    let expected = summary(&project, "csv/7_kernel_trace.csv");
    let utf16 = format!("\u{feff}{KERNEL_TRACE}");
    let variants: [Vec<u8>; 6] = [
        KERNEL_TRACE.replace('\n', "\r\n").into(),
        KERNEL_TRACE.replace('\n', "\r").into(),
        KERNEL_TRACE.replace(',', ";").replace("*; ", "*, ").into(),
        format!("A title\n\n{KERNEL_TRACE}\n,,,\n").into(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        utf16.into(),
    ];
    for (number, variant) in variants.iter().enumerate() {
        project.write("trace.csv", variant);
        assert_eq!(summary(&project, "trace.csv"), expected, "variant {number}");
    }
}

#[test]
fn a_bad_file_is_named_with_its_cause_and_the_rest_survive() {
    let project = samples::project();
    execute(&project, "other.db", "CREATE TABLE recipes (name)");
    let whole = fs::read(project.path("rocpd.db")).unwrap();
    project.write("cut.db", &whole[..whole.len() / 2]).write("empty.db", "");
    project.write("cut.csv", KERNEL_TRACE[..KERNEL_TRACE.len() - 30].replace('\n', "\r\n"));
    project.write("cut-time.csv", &COPY_TRACE[..COPY_TRACE.len() - 2]);
    project.write("totals.csv", format!("{KERNEL_TRACE}Total,,,,10,460,,,,,,,,,,\n"));
    project.write("copy-totals.csv", format!("{COPY_TRACE}Total,,,,101,171\n"));
    project.write("float.csv", KERNEL_TRACE.replace("9900000000000051", "9.9E+15"));
    project.write(
        "rounded.csv",
        "Kernel_Name,Start_Timestamp,End_Timestamp\nk,9900000000000010,9900000000000050\n",
    );
    project.write("units.csv", sysinfo(1, "7").replace("gfx950", ""));
    project.write("photo.png", b"\x89PNG\r\n\x1a\n\0\0");
    for (file, cause) in [
        ("other.db", "it is SQLite, but neither rocpd nor an nsys export"),
        ("cut.db", "it is damaged or cut short"),
        ("empty.db", "it is empty"),
        ("cut.csv", "line 4 has 6 of 16 columns"),
        ("cut-time.csv", "line 2: a record ends at 17, before its start 101"),
        ("totals.csv", "line 5: it names no kernel"),
        ("copy-totals.csv", "line 3: it has no direction"),
        ("float.csv", "line 3: end_timestamp is `9.9E+15`"),
        ("rounded.csv", "a spreadsheet rounded its timestamps"),
        ("units.csv", "line 2: it has no gpu_arch"),
        ("photo.png", "it is not a rocpd database"),
        ("missing.db", "No such file"),
    ] {
        let outcome = project.run(&format!("profile summary --format json {file} nsys.sqlite"));
        let outcome = outcome.exits(2).warns(&format!("cannot read {file}: {cause}"));
        assert_eq!(outcome.json()["total_ns"], 450, "{file}");
    }
}

#[test]
fn a_folder_without_a_profile_is_an_error() {
    let project = Project::new();
    project.write("out/profile.nsys-rep", "packed");
    project.run("profile summary out").exits(2).warns("out holds no profile").warns("nsys export");
}

#[test]
fn an_nsys_export_without_kernels_has_no_such_table() {
    let project = samples::project();
    execute(&project, "nsys.sqlite", "DROP TABLE CUPTI_ACTIVITY_KIND_KERNEL");
    let summary = summary(&project, "nsys.sqlite");
    assert_eq!([&summary["dispatches"], &summary["copies"]["bytes"]], [0, 4096]);
}

#[test]
fn a_dispatch_recorded_in_several_files_counts_once() {
    let project = samples::project();
    fs::copy(project.path("rocpd.db"), project.path("csv/7_results.db")).unwrap();
    project.write("csv/7_counter_collection.csv", KERNEL_TRACE);
    let once = summary(&project, "csv csv/7_results.db");
    assert_eq!([&once["dispatches"], &once["copies"]["count"]], [3, 1]);

    project.write("csv/8_kernel_trace.csv", KERNEL_TRACE);
    assert_eq!(summary(&project, "csv")["dispatches"], 6, "another process adds to it");
}

#[test]
fn counter_files_count_each_dispatch_once_packed_or_not() {
    let project = Project::new();
    let counters = "Kernel_Name,Arch_VGPR,Start_Timestamp,End_Timestamp,Counter_Name,Counter_Value\n\
                    copy,8,11,31,SQ_WAVES,4.0\ncopy,8,11,31,TCC_HIT,9.0\ncopy,8,41,51,SQ_WAVES,4.0\n";
    project.write("load/sysinfo.csv", sysinfo(256, "7.14.0"));
    project
        .write("load/results_pmc_perf_0.csv", counters)
        .write("load/results_pmc_perf_1.csv", counters);
    let plain = summary(&project, "load");
    assert_eq!([&plain["dispatches"], &plain["total_ns"]], [2, 30]);
    assert_eq!(plain["kernels"][0]["vector_registers"], 8);

    project.shell("gzip load/results_*").exits(0);
    assert_eq!(summary(&project, "load"), plain);
}
