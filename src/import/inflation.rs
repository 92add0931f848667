//! The limit on how far compressed data may expand.

use model::DiagnosticKind;

/// Past the first, text may be only the second times as long as what it was compressed into. Real traces stay under 100.
pub const INFLATION: (u64, u64) = (256 << 20, 800);
pub(super) const INFLATED: DiagnosticKind = DiagnosticKind::data_loss(
    "inflated",
    "The file decompresses to over 800 times its size, which no real trace does, so reading stopped. Decompress it to read it all.",
);

pub(super) fn is_overinflated(unpacked: u64, packed: u64) -> bool {
    unpacked > INFLATION.0.max(INFLATION.1 * packed)
}
