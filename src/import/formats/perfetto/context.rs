//! What the readers of all kinds of packet share.

use model::Builder;

use super::{clocks::Clocks, sequence::Sequence, unread::Unread};

pub struct Context<'a> {
    pub sequence: &'a mut Sequence,
    pub clocks: &'a mut Clocks,
    pub unread: &'a mut Unread,
    pub builder: &'a mut Builder,
    /// The packet's clock and its time on that.
    pub stamp: Option<(u32, i64)>,
    pub offset: u64,
}

impl Context<'_> {
    /// On the trace's clock. If there is none, that has been noted.
    #[inline(always)]
    pub fn time(&mut self, stamp: Option<(u32, i64)>) -> Option<i64> {
        self.clocks.convert(stamp, self.offset, &mut self.builder.diagnostics)
    }
}
