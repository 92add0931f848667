//! Nsight Systems' SQLite export. `fixtures/programs/nsight.py` writes the file.

use api::{export::Repack, gpu::RanksRequest};
use import::{ImportError, Registry, repack};
use pollster::block_on;

use crate::{
    sql::{context, rows},
    support::{args_of, ask, diagnostics, everything, open, titles, try_open},
};

const EXPORT: &[u8] = include_bytes!("../fixtures/formats/nsight.bin");

#[test]
fn each_kernel_is_joined_to_the_launch_in_its_own_process() {
    let trace = open(EXPORT);
    assert!(titles(&trace).ends_with(&["GPU 0 / stream 7".into(), "GPU 1 / stream 7".into()]), "{:?}", titles(&trace));
    assert_eq!(args_of(&trace, "aten::mm"), ["op_id=0", "sizes=[[2,3]]"]);
    let context = context(trace);
    let launches =
        "SELECT a.pid, a.name, b.process_name, b.name, b.dur FROM flow JOIN thread_slice a ON a.id = slice_out
        JOIN thread_slice b ON b.id = slice_in WHERE b.process_name = 'GPU 1' ORDER BY b.ts";
    let expected = [
        "101 cudaLaunchKernel GPU 1 void gemm<float>(float*) 790",
        "101 cudaMemcpyAsync GPU 1 Memcpy HtoD 500",
        "101 cudaGraphLaunch GPU 1 void gemm<float>(float*) 900",
        "101 cudaGraphLaunch GPU 1 ncclDevKernel_AllReduce(void*) 2500",
    ];
    assert_eq!(rows(&context, launches), expected);
    let devices = &ask(&context, RanksRequest(None)).ranks[0].devices;
    assert_eq!(
        devices.iter().map(|device| device.usage.times).collect::<Vec<_>>(),
        [[1700, 0, 2500, 500, 2800], [1690, 0, 2500, 500, 2800]]
    );
}

#[test]
fn an_exported_copy_gives_the_same_trace_without_the_environment() {
    let copy = block_on(repack(EXPORT, &Repack::ReadRows, &Registry::linked)).unwrap();
    let has_secret = |bytes: &[u8]| memchr::memmem::find(bytes, b"SECRET").is_some();
    assert_eq!([has_secret(EXPORT), has_secret(&copy)], [true, false]);
    assert_eq!(everything(&open(copy)), everything(&open(EXPORT)));
}

fn changed(sql: &str) -> Vec<u8> {
    let mut connection = rusqlite::Connection::open_in_memory().unwrap();
    connection.deserialize_read_exact(rusqlite::MAIN_DB, EXPORT, EXPORT.len(), false).unwrap();
    connection.execute_batch(sql).unwrap();
    connection.serialize(rusqlite::MAIN_DB).unwrap().to_vec()
}

#[test]
fn odd_databases_are_reported() {
    assert!(matches!(try_open(changed("DROP TABLE StringIds")), Err(ImportError::OtherFile(..))));
    assert_eq!(diagnostics(&open(changed("UPDATE OSRT_API SET end = 'soon'"))), ["bad-row×1"]);
    assert_eq!(diagnostics(&open(changed("CREATE TABLE GPU_METRICS AS SELECT 1"))), ["unread-table×1"]);
    let endless = "DROP TABLE OSRT_API;
        CREATE VIEW OSRT_API AS WITH RECURSIVE n(start) AS (SELECT 1 UNION ALL SELECT start FROM n) SELECT * FROM n";
    assert_eq!(diagnostics(&open(changed(endless))), [""; 0]);
    // A file in WAL mode says so in its header.
    let mut logged = EXPORT.to_vec();
    logged[18..20].fill(2);
    assert_eq!(everything(&open(logged)), everything(&open(EXPORT)));
}
