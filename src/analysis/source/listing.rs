//! What a listing is made from, and its rows before they have sums.

use api::table::{CodeInfo, CodeLine};
use symbols::{Binary, RequiredFile};

use crate::keys::{location::KeyLocation, table::KeyId};

#[derive(Default)]
pub struct Row {
    pub text: String,
    pub remark: String,
    pub code: CodeLine,
    /// It shows zeros, where a line without code shows nothing.
    pub has_code: bool,
    /// The places that it sums.
    pub keys: Vec<KeyId>,
}

/// What a listing is made from.
pub struct ListingInput<'a> {
    /// The place in the function that the listing opens at.
    pub anchor: KeyLocation<'a>,
    /// All that weigh anything.
    pub places: Vec<(KeyId, KeyLocation<'a>)>,
    /// Those of the source that the function is in.
    pub needs: Vec<RequiredFile>,
    pub folder: &'a str,
    /// If the anchor's address is one of its own.
    pub binary: Option<Binary<'a>>,
    /// The name of a binary that would say more.
    pub lacking: Option<&'a str>,
}

#[derive(Default)]
pub struct Listing {
    pub rows: Vec<Row>,
    pub about: CodeInfo,
}

impl Listing {
    pub fn remark(remark: String, wants_file: bool) -> Self {
        Self { rows: Vec::new(), about: CodeInfo { remark, wants_file, ..CodeInfo::default() } }
    }
}
