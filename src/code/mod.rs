//! The program behind a profile: what its binaries say of an address, and which files are still lacking.

mod binary;
mod debug;
mod instructions;
mod names;
mod needs;
mod render;
mod symbols;

pub(crate) use self::{
    binary::Binary,
    debug::Origin,
    instructions::{Decoded, decode},
    names::{demangled, short},
    render::{WRONG, symbolicate_stacks},
};
pub use self::{
    needs::{RequiredFile, required_files, wanted},
    render::symbolicate,
    symbols::{SYMBOL_TABLE_FILE, SymbolTable},
};

/// Of a source file, which is UTF-8 unless it says that it is UTF-16.
pub(crate) fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
