//! Formats that are known but not read.

use crate::support::try_open;

#[test]
fn each_is_named_with_a_way_to_convert_it() {
    let zone: Vec<_> = "@tzres.dll,-212".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let files: [(&[u8], [&str; 2]); 10] = [
        (b"v8-version,11,3,244\n", ["V8 log", "--cpu-prof"]),
        (b"go 1.21 trace\0\0\0", ["Go 1.21", "go tool trace"]),
        (b"Nettrace\x14\0\0\0", [".NET", "dotnet-trace convert"]),
        (b"JAVA PROFILE 1.0.2\0", ["heap dump", "JFR"]),
        (b"desc: (none)\ncmd: ./app\ntime_unit: i\n", ["Massif", "ms_print"]),
        (br#"{"snapshot":{"meta":{"node_fields":["type"]}}}"#, ["heap snapshot", "--heap-prof"]),
        (&[b"\0\0\x01\0\x10\x02\0\0", &zone[..]].concat(), ["ETL", "samply import"]),
        (b"bplist00\xd4\x01\x02_\x10\x1dcom.apple.xray.owner.template", ["Instruments", "speedscope"]),
        (b"tr\xfdP\x01\x04", ["Tracy", "tracy-csvexport"]),
        (b"NVIDIA Tegra Profiler Report 2025@3@1@90-253135822126v0.\n\x0b", ["nsys-rep", "nsys export"]),
    ];
    for (file, words) in files {
        let message = try_open(file).err().unwrap().to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
    }
}
