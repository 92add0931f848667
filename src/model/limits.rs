//! What one source may hold, whatever its format. Each is far above what real files have.

/// Of each kind: processes, threads, counters, and so on.
pub const MOST_TRACKS: usize = 250_000;
/// Of slices within slices, and of the frames of a stack.
pub const DEEPEST: usize = 100_000;
/// In bytes, of any text but args.
pub const LONGEST_NAME: usize = 64 << 10;
