//! The program behind a profile: what its binaries say of an address, and which files are still lacking.

mod binary;
mod debug;
mod instructions;
mod names;
mod needs;
mod render;

pub(crate) use self::{
    binary::Binary,
    debug::Origin,
    instructions::{Decoded, decode},
    names::{demangled, short},
    render::render,
};
pub use self::{
    needs::{Need, needs, wanted},
    render::present,
};

/// Of a source file, which is UTF-8 unless it says that it is UTF-16.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&rest.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => String::from_utf8_lossy(rest).into(),
    }
}
