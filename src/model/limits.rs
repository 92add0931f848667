//! What one file may hold, whatever its format. Each is far above what real files have.

/// Of each kind: processes, threads, counters, and so on.
pub const MAX_TRACKS: usize = 250_000;
/// Of slices within slices, and of the frames of a stack.
pub const MAX_DEPTH: usize = 100_000;
/// In bytes, of any text but args.
pub const MAX_NAME_LEN: usize = 64 << 10;
