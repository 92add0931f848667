//! Where the bytes of a file come from.

use std::{ops::Range, rc::Rc};

use futures_util::{
    FutureExt, StreamExt,
    future::{LocalBoxFuture, ready},
    stream::LocalBoxStream,
};
use import::ImportError;

/// Work that may go on before anyone awaits it. It fails with [`ImportError::Unreadable`].
pub type Pending<T> = LocalBoxFuture<'static, Result<T, ImportError>>;

pub type Pieces = LocalBoxStream<'static, Result<Vec<u8>, ImportError>>;

/// A file of which any range can be read.
pub trait ByteSource {
    fn size(&self) -> u64;

    /// The range is within the size.
    fn read(&self, range: Range<u64>) -> Pending<Vec<u8>>;

    /// The same in pieces, which the source may read while the caller is busy with the one before.
    fn read_pieces(&self, range: Range<u64>) -> Pieces {
        self.read(range).into_stream().boxed_local()
    }

    fn read_all(&self) -> Pending<Vec<u8>> {
        self.read(0..self.size())
    }
}

impl ByteSource for Vec<u8> {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, range: Range<u64>) -> Pending<Vec<u8>> {
        done(self[range.start as usize..range.end as usize].to_vec())
    }
}

impl<S: ByteSource + ?Sized> ByteSource for Rc<S> {
    fn size(&self) -> u64 {
        S::size(self)
    }

    fn read(&self, range: Range<u64>) -> Pending<Vec<u8>> {
        S::read(self, range)
    }

    fn read_pieces(&self, range: Range<u64>) -> Pieces {
        S::read_pieces(self, range)
    }
}

pub fn done<T: 'static>(value: T) -> Pending<T> {
    ready(Ok(value)).boxed_local()
}
