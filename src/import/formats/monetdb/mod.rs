//! MonetDB's profiler traces. Each layout is parsed into the same [`event::Event`], which a [`Run`] puts on the timeline.

mod event;
mod families;
mod inputs;
mod json;
mod layout;
mod machine;
mod queries;
mod run;
mod saved;
mod statement;
mod tuples;

use model::Builder;

use self::{layout::Layout, run::Run};
use crate::{
    endings::refuse_if_empty,
    error::ImportError,
    reader::{Format, Reader, Syntax},
};

pub const JSON_FORMAT: Format = Format {
    name: "monetdb",
    title: "a MonetDB trace",
    syntax: Syntax::Json,
    sniff: json::sniff,
    reader: || Box::<Profiler<json::Objects>>::default(),
    split: Some(json::split),
};
pub const TUPLES_FORMAT: Format = Format {
    syntax: Syntax::Text,
    sniff: tuples::sniff,
    split: None,
    reader: || Box::<Profiler<tuples::Tuples>>::default(),
    ..JSON_FORMAT
};
pub const SAVED_FORMAT: Format = Format {
    syntax: Syntax::Text,
    sniff: saved::sniff,
    split: None,
    reader: || Box::<Profiler<saved::Boxes>>::default(),
    ..JSON_FORMAT
};

#[derive(Default)]
struct Profiler<L> {
    layout: L,
    run: Run,
}

impl<L: Layout> Reader for Profiler<L> {
    fn push(&mut self, bytes: &[u8], builder: &mut Builder) -> Result<(), ImportError> {
        self.layout.push(bytes, &mut self.run, builder);
        Ok(())
    }

    fn take_chunk(&mut self, len: usize, records: &[u8], builder: &mut Builder) -> Result<bool, ImportError> {
        Ok(self.layout.take_chunk(len, records, &mut self.run, builder))
    }

    fn skip_damage(&mut self, len: u64, builder: &mut Builder) -> Result<(), ImportError> {
        self.layout.skip_damage(len, &mut self.run, builder);
        Ok(())
    }

    fn finish(&mut self, builder: &mut Builder) -> Result<(), ImportError> {
        self.layout.finish(&mut self.run, builder);
        self.finish_early(builder);
        refuse_if_empty(builder, ImportError::NoEvents)
    }

    fn finish_early(&mut self, builder: &mut Builder) {
        std::mem::take(&mut self.run).finish(L::reread, builder);
    }

    fn peak_bytes(&self) -> u64 {
        self.run.peak_bytes()
    }
}
