//! Tells a program's own functions from those of the kernel, the runtime and the standard library. Every program calls
//! the same few of those, so one of its own says more.

use model::{FrameId, FrameTable, TraceFile};

const LIBRARIES: [&str; 17] = [
    "libc.",
    "libc-",
    "libpthread",
    "libm.",
    "libm-",
    "ld-",
    "[vdso]",
    "[kernel",
    "libstdc++",
    "libc++",
    "libgcc",
    "libsystem_",
    "libjvm",
    "libgp-",
    "ntdll",
    "KERNELBASE",
    "kernel32",
];
const PREFIXES: [&str; 25] = [
    "std::",
    "<std::",
    "core::",
    "<core::",
    "alloc::",
    "<alloc::",
    "__gnu_cxx::",
    "java.",
    "java/",
    "jdk.",
    "jdk/",
    "sun.",
    "sun/",
    "Ljava/",
    "Lsun/",
    "runtime.",
    "syscall.",
    "sync.",
    "builtins.",
    "<built-in method ",
    "<method '",
    "javax.",
    "runtime/",
    "internal/",
    "_thread.",
];
/// Go may be installed anywhere, or have its paths trimmed.
const GO_PACKAGES: [&str; 24] = [
    "bufio",
    "bytes",
    "compress",
    "container",
    "crypto",
    "database",
    "encoding",
    "fmt",
    "hash",
    "internal",
    "io",
    "log",
    "maps",
    "math",
    "net",
    "os",
    "reflect",
    "regexp",
    "slices",
    "sort",
    "strconv",
    "strings",
    "time",
    "unicode",
];
/// Parts of the paths of standard libraries.
const PATHS: [&str; 5] = ["/lib/python", "<frozen ", "/go/src/", "/usr/include/", "/rustc/"];

fn is_standard_path(path: &str) -> bool {
    PATHS.iter().any(|part| path.contains(part)) && !path.contains("-packages")
}

/// A placeholder or an address.
pub fn is_unnamed(name: &str) -> bool {
    matches!(name, "[unknown]" | "(unknown)" | "<Unknown>" | "??")
        || name.starts_with("0x") && name[2..].bytes().all(|byte| byte.is_ascii_hexdigit())
        || name.starts_with("<static>@0x")
}

pub fn is_system(frame_table: &FrameTable, frame: FrameId) -> bool {
    let (name, location) = (frame_table.name(frame), frame_table.location(frame));
    let [file, library] = [location.file, location.library].map(|text| frame_table.text(text));
    frame_table.is_kernel(frame)
        || matches!(library, "node" | "python") && !file.is_empty()
        || LIBRARIES.iter().any(|prefix| library.starts_with(prefix))
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || is_standard_path(file)
        || file.ends_with(".go") && GO_PACKAGES.contains(&name.split(['.', '/']).next().unwrap_or(name))
        // Tracers of Python put the file in the name.
        || name.ends_with(')') && is_standard_path(name)
}

/// Of a stack, leaf first, the innermost frame of the program's own or, failing that, the one that says most.
pub fn own_frame(file: &TraceFile, frames: impl Iterator<Item = FrameId> + Clone) -> Option<FrameId> {
    let frame_table = &file.frame_table;
    let own = frames.clone().filter(|&frame| !is_system(frame_table, frame));
    frame_table.representative_frame(own).or_else(|| frame_table.representative_frame(frames))
}

/// Python's tracers put the file and the line after a function's name.
pub fn is_python_slice(name: &str) -> bool {
    name.ends_with(')') && name.contains(".py:")
}
