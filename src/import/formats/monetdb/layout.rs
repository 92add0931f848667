//! What the layouts of MonetDB's traces have in common.

use model::Builder;

use super::{run::Run, statement::Statement};

/// How the text is cut into events.
pub trait Layout: Default {
    fn push(&mut self, bytes: &[u8], run: &mut Run, builder: &mut Builder);

    /// As [`crate::reader::Reader::take_chunk`].
    fn take_chunk(&mut self, _len: usize, _records: &[u8], _run: &mut Run, _builder: &mut Builder) -> bool {
        false
    }

    fn skip_damage(&mut self, len: u64, run: &mut Run, builder: &mut Builder);

    fn finish(&mut self, run: &mut Run, builder: &mut Builder);

    /// Reads in full a record that it has only [skimmed](Statement::skimmed).
    fn reread(_record: &[u8], _builder: &mut Builder) -> Statement {
        Statement::default()
    }
}
