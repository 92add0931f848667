//! The program behind a profile: what its binaries say of an address, and which files are still lacking.

mod binary;
mod debug;
mod find;
mod instructions;
mod list;
mod names;
mod required;
mod source_maps;
mod symbolicate;
mod table;
mod unwind;

pub use self::{
    binary::Binary,
    debug::Origin,
    find::Finder,
    instructions::{Decoded, decode},
    names::{demangled, short},
    required::{RequiredFile, refusal, required_files, wanted},
    symbolicate::{WRONG, symbolicate},
    table::{SYMBOL_TABLE_FILE, SymbolTable},
};

/// Of a source file, which is UTF-8 unless it says that it is UTF-16.
pub fn text_of(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
