//! For formats whose parts refer to each other in any order, and so are read once all their bytes are there.

use model::Builder;

use crate::{
    error::{ImportError, MAX_WHOLE},
    reader::Reader,
};

type Read = fn(&[u8], &mut Builder) -> Result<(), ImportError>;

pub(super) struct Whole {
    bytes: Vec<u8>,
    read: Read,
}

impl Whole {
    pub fn reader(read: Read) -> Box<dyn Reader> {
        Box::new(Self { bytes: Vec::new(), read })
    }
}

impl Reader for Whole {
    fn push(&mut self, bytes: &[u8], _: &mut Builder) -> Result<(), ImportError> {
        if self.bytes.len() + bytes.len() > MAX_WHOLE {
            return Err(ImportError::TooLarge);
        }
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        (self.read)(&self.bytes, builder)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        _ = self.finish(builder);
    }

    fn peak_bytes(&self) -> u64 {
        3 * self.bytes.len() as u64
    }
}
