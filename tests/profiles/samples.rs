//! One small run in each profiler's format: `scale` twice (100 and 300 ns), `fill` once (50 ns),
//! and 4096 bytes copied to the device (70 ns).

use std::path::PathBuf;

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::Project;

pub const KERNEL_TRACE: &str = r#""Kind","Agent_Id","Queue_Id","Kernel_Name","Start_Timestamp","End_Timestamp","LDS_Block_Size","Scratch_Size","VGPR_Count","SGPR_Count","Workgroup_Size_X","Workgroup_Size_Y","Workgroup_Size_Z","Grid_Size_X","Grid_Size_Y","Grid_Size_Z"
"KERNEL_DISPATCH","Agent 2",1,"scale(float*, int)",9900000000001001,9900000000001301,512,16,24,32,64,1,1,1024,2,1
"KERNEL_DISPATCH","Agent 2",1,"fill",9900000000000001,9900000000000051,0,0,8,16,64,1,1,256,1,1
"KERNEL_DISPATCH","Agent 2",1,"scale(float*, int)",9900000000000501,9900000000000601,512,16,24,32,64,1,1,1024,2,1
"#;

pub const COPY_TRACE: &str = r#""Kind","Direction","Source_Agent_Id","Destination_Agent_Id","Start_Timestamp","End_Timestamp"
"MEMORY_COPY","MEMORY_COPY_HOST_TO_DEVICE","Agent 0","Agent 2",101,171
"#;

const ROCPD: &str = r#"
    CREATE TABLE rocpd_metadata (tag TEXT, value TEXT);
    CREATE TABLE rocpd_info_process_a1 (pid INTEGER, command TEXT, environment JSONB NOT NULL);
    CREATE TABLE rocpd_info_agent (type TEXT, name TEXT, product_name TEXT, extdata JSONB);
    CREATE TABLE rocpd_string_a1 (id INTEGER PRIMARY KEY, string TEXT NOT NULL UNIQUE);
    CREATE TABLE rocpd_dispatch_a1 (kernel INTEGER, start BIGINT, end BIGINT, grid INTEGER);
    CREATE TABLE memory_copies (name TEXT, start BIGINT, end BIGINT, duration BIGINT, size BIGINT);
    CREATE VIEW kernels AS
        SELECT string AS name, start, end, end - start AS duration, grid AS grid_x, 64 AS workgroup_x
        FROM rocpd_dispatch_a1 JOIN rocpd_string_a1 ON id = kernel;
    INSERT INTO rocpd_info_process_a1 VALUES (7, './app', '{}');
    INSERT INTO rocpd_info_agent VALUES
        ('CPU', 'cpu', 'Some CPU', '{}'), ('GPU', 'gfx942', 'Some GPU', '{"cu_count": 304}');
    INSERT INTO rocpd_string_a1 VALUES (1, 'scale(float*, int) [clone .kd]'), (2, 'fill.kd');
    INSERT INTO rocpd_dispatch_a1 VALUES (1, 1000, 1300, 1024), (2, 0, 50, 256), (1, 500, 600, 1024);
    INSERT INTO memory_copies VALUES ('MEMORY_COPY_HOST_TO_DEVICE', 101, 171, 70, 4096);"#;

const NSYS: &str = "
    CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
    CREATE TABLE META_DATA_CAPTURE (name TEXT, value TEXT);
    CREATE TABLE TARGET_INFO_SYSTEM_ENV (name TEXT, value TEXT);
    CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY (start, end, bytes, copyKind);
    CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL (
        demangledName, start, end, gridX, gridY DEFAULT 1, gridZ DEFAULT 1,
        blockX DEFAULT 64, blockY DEFAULT 1, blockZ DEFAULT 1, contextId, streamId,
        registersPerThread DEFAULT 24, staticSharedMemory DEFAULT 500,
        dynamicSharedMemory DEFAULT 12, localMemoryPerThread DEFAULT 0);
    INSERT INTO StringIds VALUES (1, 'scale(float*, int)'), (2, 'fill');
    INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL (demangledName, start, end, gridX)
        VALUES (1, 1000, 1300, 16), (2, 0, 50, 4), (1, 500, 600, 16);
    INSERT INTO CUPTI_ACTIVITY_KIND_MEMCPY VALUES (101, 171, 4096, 1);";

/// A project holding the run as `csv/`, `rocpd.db` and `nsys.sqlite`.
pub fn project() -> Project {
    let project = Project::new();
    project.write("csv/7_kernel_trace.csv", KERNEL_TRACE);
    project.write("csv/7_memory_copy_trace.csv", COPY_TRACE);
    execute(&project, "rocpd.db", ROCPD);
    execute(&project, "nsys.sqlite", NSYS);
    project
}

pub fn execute(project: &Project, database: &str, sql: &str) {
    let sql = format!("PRAGMA synchronous = OFF; {sql}");
    Connection::open(project.path(database)).unwrap().execute_batch(&sql).unwrap();
}

pub fn sysinfo(compute_units: u32, rocm: &str) -> String {
    format!(
        "command,gpu_model,gpu_arch,gpu_chip_id,cu_per_gpu,compute_partition,rocm_version\n\
         \"app 1,2\",MI350,gfx950,30112,{compute_units}.0,N/A,{rocm}\n"
    )
}

pub fn query(sql: &str, expected: impl Into<Value>) -> Value {
    json!({ "description": "As expected", "error_message": "it is not",
            "query": sql, "expected_result": expected.into() })
}

/// A rule file with these queries on `kernels`.
pub fn rules(queries: &[Value]) -> String {
    json!({ "required_tables": [{ "name": "kernels", "validation_queries": queries }] }).to_string()
}

/// Makes the project's one suite, `app`, run the script `app` as its test `launch`.
pub fn configure(project: &Project, settings: &str) {
    let suite = format!("app: {{ kind: command, tests: {{ launch: [./app] }}, {settings} }}");
    project.write("wavegate.yml", format!("runners: {{ cpu_linux: }}\nsuites: {{ {suite} }}\n"));
}

/// Every file under `folder` of the results.
pub fn kept(project: &Project, folder: &str) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(project.path("wavegate-results")).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file() && path.to_string_lossy().contains(folder)).collect()
}
