//! Reads several files. Small ones go to the helpers whole, and a large one is shared out among them.

use std::collections::VecDeque;

use ImportError::*;
use api::{protocol::InputMeta, trace::base_name};
use futures_util::FutureExt;
use import::{Batch, Chunk, ImportError};
use model::TraceFile;

use super::{
    file::{FileLoad, LoadedFile},
    options::{Budget, LoadOptions},
};
use crate::{
    host::{Helper, Host},
    program_files,
    source::{ByteSource, Pending, done},
};

/// A browser takes longer to start on a small file than to read it, so several are read as one.
const MAX_GROUP_LEN: usize = 16;
/// For each reader: one to work on, and one to be read meanwhile.
const GROUPS_AHEAD: usize = 2;

pub struct Input<S> {
    pub meta: InputMeta,
    pub source: S,
}

/// The files of one group that a helper has yet to send back.
type SentGroup<S> = VecDeque<(Input<S>, Pending<Chunk>)>;

pub struct BatchReader<'a, H: Host> {
    host: &'a H,
    budget: Budget,
    batch: Batch,
    small: VecDeque<Input<H::Source>>,
    /// They wait until the helpers are free.
    large: VecDeque<Input<H::Source>>,
    /// Those that are no trace, but may explain one.
    others: Vec<(Input<H::Source>, ImportError)>,
}

fn sources<S>(inputs: &[Input<S>]) -> Vec<&S> {
    inputs.iter().map(|input| &input.source).collect()
}

impl<'a, H: Host> BatchReader<'a, H> {
    /// `memory` is what files that are open already take.
    pub fn new(host: &'a H, options: LoadOptions, memory: u64) -> Self {
        let budget = Budget::new(options, memory);
        Self {
            host,
            budget,
            batch: Batch::default(),
            small: VecDeque::new(),
            large: VecDeque::new(),
            others: Vec::new(),
        }
    }

    pub fn queue_all(&mut self, inputs: Vec<Input<H::Source>>) {
        self.host.reserve_memory(inputs.iter().map(|input| input.source.size()).sum::<u64>() / 10 * 3);
        inputs.into_iter().for_each(|input| self.queue(input));
    }

    /// Takes a file that has been read already, and queues those in it if it is an archive.
    pub fn add_loaded(&mut self, input: Input<H::Source>, file: TraceFile) {
        self.add(input, Ok(LoadedFile { file, text_bytes: 0 }));
    }

    pub async fn finish(mut self) -> Batch {
        while !self.small.is_empty() || !self.large.is_empty() {
            self.read_small().await;
            self.refuse_the_rest_if_full();
            if let Some(input) = self.large.pop_front() {
                self.read(input, self.host.helpers(), None).await;
            }
        }
        self.host.release_helpers();
        self.batch.apply_companions();
        self.batch.skip_repeated_samples();
        program_files::attach(self.host, &mut self.batch, self.others).await;
        self.batch
    }

    fn queue(&mut self, input: Input<H::Source>) {
        match &input.meta.failure {
            Some(reason) => self.batch.refuse(&input.meta, reason),
            // It has no signature, and might pass for a damaged trace.
            None if input.meta.depth > 0 && base_name(&input.meta.name) == symbols::SYMBOL_TABLE_FILE => {
                self.others.push((input, LoneSymbols("a table of symbols")))
            }
            None if input.source.size() > self.budget.options.sizes.max_whole_file => self.large.push_back(input),
            None => self.small.push_back(input),
        }
    }

    fn refuse_the_rest_if_full(&mut self) {
        if self.host.is_cancelled() || !self.budget.has_room_for(0, 0) {
            for input in self.small.drain(..).chain(self.large.drain(..)) {
                self.batch.refuse(&input.meta, "The browser allows no more memory.");
            }
        }
    }

    fn add(&mut self, input: Input<H::Source>, outcome: Result<LoadedFile, ImportError>) {
        let Input { meta, source } = &input;
        let (progress, memory_before) = (&mut self.budget.progress, self.batch.estimated_bytes);
        progress.file_bytes += if meta.depth == 0 { source.size() } else { 0 };
        progress.text_bytes += outcome.as_ref().map_or(0, |loaded| loaded.text_bytes);
        self.host.report_progress(*progress, false);
        if let Err(error @ (Unrecognized(_) | NoEvents | LoneBinary | LoneSymbols(_))) = outcome {
            return self.others.push((input, error));
        }
        let outcome = outcome.map(|LoadedFile { mut file, .. }| {
            file.program_files.size_in_archive = (meta.depth > 0).then(|| source.size());
            file
        });
        for (meta, bytes) in self.batch.add(meta, outcome) {
            self.queue(Input { meta, source: self.host.store(bytes) });
        }
        self.budget.memory += self.batch.estimated_bytes - memory_before;
    }

    async fn read(
        &mut self,
        input: Input<H::Source>,
        helpers: &[Box<dyn Helper<H::Source>>],
        whole: Option<Pending<Vec<u8>>>,
    ) {
        let load = FileLoad { host: self.host, source: &input.source, helpers, budget: self.budget, is_alone: false };
        let outcome = load.run(whole).await;
        self.add(input, outcome);
    }

    /// A file that a helper could not read as one chunk is read here.
    async fn add_chunk(&mut self, input: Input<H::Source>, chunk: Result<Chunk, ImportError>) {
        match chunk.ok().and_then(Chunk::into_file) {
            Some(file) => {
                let text_bytes = input.source.size();
                self.add(input, Ok(LoadedFile { file, text_bytes }))
            }
            None => {
                let whole = input.source.read_all();
                self.read(input, &[], Some(whole)).await
            }
        }
    }

    /// Some small files. Towards the end they get fewer, so that all readers finish together.
    fn next_group(&mut self) -> Option<Vec<Input<H::Source>>> {
        self.refuse_the_rest_if_full();
        let readers = self.host.helpers().len() + 1;
        let max_len = (self.small.len() / (2 * GROUPS_AHEAD * readers)).clamp(1, MAX_GROUP_LEN);
        let (mut group, mut size) = (Vec::new(), 0);
        while group.len() < max_len
            && size < self.budget.options.sizes.max_whole_file
            && let Some(input) = self.small.pop_front()
        {
            size += input.source.size();
            group.push(input);
        }
        (!group.is_empty()).then_some(group)
    }

    /// If one of them cannot be read, each is tried alone.
    async fn read_group(&mut self, group: Vec<Input<H::Source>>, bytes: Pending<Vec<u8>>) {
        let bytes = bytes.await.unwrap_or_default();
        let mut rest = &bytes[..];
        for input in group {
            let whole = rest.split_off(..input.source.size() as usize).map(|bytes| done(bytes.to_vec()));
            self.read(input, &[], whole).await;
        }
    }

    /// This thread finishes what the helpers send, and reads files itself whenever no reply is waiting.
    async fn read_small(&mut self) {
        let host = self.host;
        let mut sent: Vec<VecDeque<SentGroup<H::Source>>> = host.helpers().iter().map(|_| VecDeque::new()).collect();
        let mut own = VecDeque::new();
        loop {
            for (helper, groups) in host.helpers().iter().zip(&mut sent) {
                groups.retain(|group| !group.is_empty());
                while groups.len() <= GROUPS_AHEAD
                    && let Some(group) = self.next_group()
                {
                    let chunks = helper.read_files(&sources(&group));
                    groups.push_back(group.into_iter().zip(chunks).collect());
                }
            }
            while own.len() < GROUPS_AHEAD
                && let Some(group) = self.next_group()
            {
                own.push_back((host.read_together(&sources(&group)), group));
            }
            let take_if_ready = |group: &mut SentGroup<H::Source>| {
                let (_, pending) = group.front_mut()?;
                let chunk = pending.now_or_never()?;
                group.pop_front().map(|(input, _)| (input, chunk))
            };
            if let Some((input, chunk)) = sent.iter_mut().filter_map(VecDeque::front_mut).find_map(take_if_ready) {
                self.add_chunk(input, chunk).await;
            } else if let Some((bytes, group)) = own.pop_front() {
                self.read_group(group, bytes).await;
                host.yield_now().await;
            } else if let Some((input, chunk)) = sent.iter_mut().find_map(|groups| groups.front_mut()?.pop_front()) {
                self.add_chunk(input, chunk.await).await;
            } else {
                return;
            }
        }
    }
}
