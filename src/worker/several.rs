//! Reads several files. Small ones go to the helpers whole, and a large one is shared out among them.

use std::{collections::VecDeque, pin::Pin, rc::Rc};

use js_sys::{Array, Uint8Array};
use spanloom::{
    analysis::TraceInfo,
    import::{Batch, Chunk, ImportError, InputMeta},
    model::{Trace, TraceFile},
    parts::ModuleLoadError,
    protocol::ToPage,
    split,
};
use wasm_bindgen::UnwrapThrowExt;
use web_sys::Blob;

use crate::{
    file::Reading,
    helper::Task,
    load::{LoadOptions, load, reserve_memory},
    owner::Owner,
    pool::Helper,
};

const MAX_SENT_WHOLE: f64 = 8e6;
/// The browser takes longer to start on a small file than to read it, so several are read as one.
const MAX_IN_A_BUNCH: usize = 16;
/// For each reader: one to work on, and one to be read meanwhile.
const BUNCHES_AHEAD: usize = 2;

pub type Files = Vec<(InputMeta, Blob)>;
type Opening = Pin<Box<dyn Future<Output = Result<(TraceInfo, Option<String>), String>>>>;

split!(
    files,
    /// With `read`, the only file has been read already, and is an archive.
    pub fn open(
        owner: Rc<Owner>,
        files: Files,
        read: Option<TraceFile>,
        helpers: Vec<Helper>,
        terms: LoadOptions,
    ) -> Result<Opening, ModuleLoadError> {
        Ok(Box::pin(async move {
            let (batch, mut trace) = (read_all(&owner, files, read, helpers, terms).await, Trace::default());
            let (warning, (files, diagnostics)) = (batch.warning(), batch.finish()?);
            trace.add(files, diagnostics);
            trace.arrange(&[]);
            Ok((owner.show(trace), warning))
        }))
    }
);

struct Reader<'a> {
    owner: &'a Owner,
    helpers: Vec<Helper>,
    terms: LoadOptions,
    batch: Batch,
    small: VecDeque<(InputMeta, Blob)>,
    /// They wait until the helpers are free.
    large: VecDeque<(InputMeta, Blob)>,
}

pub async fn read_all(
    owner: &Owner,
    files: Files,
    read: Option<TraceFile>,
    helpers: Vec<Helper>,
    terms: LoadOptions,
) -> Batch {
    reserve_memory(0.3 * files.iter().map(|it| it.1.size()).sum::<f64>());
    let terms = LoadOptions { is_alone: false, ..terms };
    let mut reader =
        Reader { owner, helpers, terms, batch: Batch::default(), small: VecDeque::new(), large: VecDeque::new() };
    match read {
        Some(archive) => reader.take(&files[0], Ok((archive, 0))),
        None => files.into_iter().for_each(|file| reader.queue(file)),
    }
    while !reader.small.is_empty() || !reader.large.is_empty() {
        reader.read_small().await;
        if let Some(file) = reader.next(false) {
            let outcome = load(&file.1, None, &mut reader.helpers, reader.terms, owner).await;
            reader.take(&file, outcome);
        }
    }
    owner.tell(&ToPage::Read);
    reader.batch
}

impl Reader<'_> {
    fn queue(&mut self, file: (InputMeta, Blob)) {
        match &file.0.failure {
            Some(reason) => self.batch.refuse(&file.0, reason),
            None if file.1.size() > MAX_SENT_WHOLE => self.large.push_back(file),
            None => self.small.push_back(file),
        }
    }

    /// Once there is no room, those that are left are refused.
    fn next(&mut self, is_small: bool) -> Option<(InputMeta, Blob)> {
        if self.owner.is_cancelled.get() || !self.terms.has_room_for(0, 0) {
            for (input_meta, _) in self.small.drain(..).chain(self.large.drain(..)) {
                self.batch.refuse(&input_meta, "The browser allows no more memory.");
            }
        }
        if is_small { self.small.pop_front() } else { self.large.pop_front() }
    }

    fn take(&mut self, (input_meta, file): &(InputMeta, Blob), outcome: Result<(TraceFile, u64), ImportError>) {
        let (progress, before) = (&mut self.terms.progress, self.batch.estimated_bytes);
        progress.file_bytes += if input_meta.depth == 0 { file.size() as u64 } else { 0 };
        progress.text_bytes += outcome.as_ref().map_or(0, |it| it.1);
        self.owner.report(*progress);
        let outcome = outcome.map(|(mut source, _)| {
            source.program_files.size_in_archive = (input_meta.depth > 0).then(|| file.size() as u64);
            source
        });
        for (input_meta, bytes) in self.batch.add(input_meta, outcome) {
            let blob = Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(&bytes[..]))).unwrap_throw();
            self.queue((input_meta, blob));
        }
        self.terms.taken += self.batch.estimated_bytes - before;
    }

    async fn read_here(&mut self, file: &(InputMeta, Blob), reading: Option<Reading>) {
        let outcome = load(&file.1, reading, &mut [], self.terms, self.owner).await;
        self.take(file, outcome);
    }

    async fn take_chunk(&mut self, file: &(InputMeta, Blob), chunk: Option<Chunk>) {
        match chunk.and_then(Chunk::into_file) {
            Some(source) => self.take(file, Ok((source, file.1.size() as u64))),
            None => self.read_here(file, Some(Reading::start(file.1.clone()))).await,
        }
    }

    /// Some small files, and all their bytes. Towards the end they get fewer, so that all readers finish together.
    fn next_bunch(&mut self) -> Option<(Files, Blob)> {
        let most = (self.small.len() / (2 * BUNCHES_AHEAD * (self.helpers.len() + 1))).clamp(1, MAX_IN_A_BUNCH);
        let (mut files, mut size) = (Files::new(), 0.0);
        while let Some(file) = (files.len() < most && size < MAX_SENT_WHOLE).then(|| self.next(true)).flatten() {
            size += file.1.size();
            files.push(file);
        }
        let whole = Blob::new_with_blob_sequence(&files.iter().map(|it| &it.1).collect::<Array>()).unwrap_throw();
        (!files.is_empty()).then_some((files, whole))
    }

    /// If one of them cannot be read, each is tried alone.
    async fn read_bunch(&mut self, files: Files, reading: Reading) {
        let bytes = reading.bytes().await.unwrap_or_default();
        let mut rest = &bytes[..];
        for file in files {
            let own = rest.split_off(..file.1.size() as usize).map(|it| Reading::done(it.into()));
            self.read_here(&file, own).await;
        }
    }

    /// This worker finishes what the helpers send, and reads files itself whenever none is waiting.
    async fn read_small(&mut self) {
        // For each helper, the bunches that it has yet to send all of.
        let (mut away, mut own) = (vec![VecDeque::<VecDeque<_>>::new(); self.helpers.len()], VecDeque::new());
        loop {
            for (place, sent) in away.iter_mut().enumerate() {
                while let Some((files, whole)) = (sent.len() <= BUNCHES_AHEAD).then(|| self.next_bunch()).flatten() {
                    self.helpers[place]
                        .port
                        .post(&Task::Files(files.iter().map(|it| it.1.size() as u32).collect()), &whole);
                    sent.push_back(files.into());
                }
            }
            while let Some((files, whole)) = (own.len() < BUNCHES_AHEAD).then(|| self.next_bunch()).flatten() {
                own.push_back((files, Reading::start(whole)));
            }
            let mut busy = (0..away.len()).filter(|&it| !away[it].is_empty());
            let ready = busy.clone().find_map(|place| Some((place, self.helpers[place].replies.try_recv().ok()?)));
            let (place, reply) = match (ready, busy.next()) {
                (Some(ready), _) => (ready.0, Some(ready.1)),
                (None, _) if let Some((files, reading)) = own.pop_front() => {
                    self.read_bunch(files, reading).await;
                    // Replies come in only between tasks.
                    self.owner.give_way().await;
                    continue;
                }
                (None, Some(place)) => (place, self.helpers[place].replies.recv().await.ok()),
                (None, None) => return,
            };
            if let Some(file) = away[place][0].pop_front() {
                self.take_chunk(&file, reply.and_then(|it| it.0.ok())).await;
            }
            away[place].retain(|bunch| !bunch.is_empty());
        }
    }
}
