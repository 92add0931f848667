//! The loader gives the same trace however many helpers it has, and stops cleanly at a limit or a failed read.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    rc::Rc,
};

use api::{
    protocol::{InputMeta, LoadProgress, TraceUpdate, decode, encode},
    trace::{FileSettings, SymbolOptions},
};
use futures_util::FutureExt;
use import::{Chunk, Format, ImportError, Registry};
use model::Trace;
use pollster::block_on;
use spanloom::{
    ByteSource, Helper, Host, Input, LoadOptions, LocalHost, OfferedFiles, Opened, Pending, ReadSizes, Service,
    TextOfChunk, update_trace,
};

use crate::{files::gzip, generate::*, support::*};

type Source = Rc<dyn ByteSource>;

/// Does a helper's work on this thread, once its reply is awaited. Chunks go through their encoding, as in a browser.
struct InlineHelper {
    chunks: Rc<Cell<usize>>,
}

impl InlineHelper {
    fn reply(&self, chunk: impl Future<Output = Option<Chunk>> + 'static) -> Pending<Chunk> {
        self.chunks.set(self.chunks.get() + 1);
        chunk
            .map(|chunk| decode::<Option<Chunk>>(&encode(&chunk)).unwrap().ok_or(ImportError::Unreadable))
            .boxed_local()
    }
}

impl Helper<Source> for InlineHelper {
    fn read_range(&self, format: Format, file: &Source, range: Range<u64>) -> Pending<Chunk> {
        let (offset, text) = (range.start, file.read(range));
        self.reply(
            async move { Some(Chunk::of_format(format.name, &text.await.ok()?, offset, Registry::linked).await) },
        )
    }

    fn read_text(&self, format: Format, text: &[u8], offset: u64) -> Pending<(Chunk, TextOfChunk)> {
        let chunk = Chunk::of_format(format.name, text, offset, Registry::linked).now_or_never();
        let (chunk, text) = (self.reply(std::future::ready(chunk)), text.to_vec());
        async { Ok((chunk.await?, Box::new(move |range: Range<usize>| text[range].to_vec()) as TextOfChunk)) }
            .boxed_local()
    }

    fn read_files(&self, files: &[&Source]) -> Vec<Pending<Chunk>> {
        let read = |bytes: Pending<Vec<u8>>| self.reply(async { Chunk::of_file(&bytes.await.ok()?).await });
        files.iter().map(|file| read(file.read_all())).collect()
    }
}

#[derive(Default)]
struct TestHost {
    helpers: Vec<Box<dyn Helper<Source>>>,
    chunks: Rc<Cell<usize>>,
    /// It gains 100 ms whenever it is read.
    clock: Cell<f64>,
    previews: RefCell<Vec<Trace>>,
    progress: RefCell<Vec<LoadProgress>>,
    registry_requests: Cell<usize>,
}

impl TestHost {
    fn with_helpers(count: usize) -> Self {
        let host = Self::default();
        Self {
            helpers: (0..count).map(|_| Box::new(InlineHelper { chunks: host.chunks.clone() }) as _).collect(),
            ..host
        }
    }

    fn open(&self, sources: Vec<Source>, options: LoadOptions) -> Result<Opened, String> {
        let input = |(input, source)| Input {
            meta: InputMeta {
                name: format!("file{input}"),
                input,
                side: FileSettings::CURRENT,
                ..InputMeta::default()
            },
            source,
        };
        block_on(spanloom::open(self, (0..).zip(sources).map(input).collect(), options))
    }
}

impl Host for TestHost {
    type Source = Source;

    fn store(&self, bytes: Vec<u8>) -> Source {
        Rc::new(bytes)
    }

    fn helpers(&self) -> &[Box<dyn Helper<Source>>] {
        &self.helpers
    }

    async fn registry(&self, readers: import::Readers) -> Result<&'static Registry, ImportError> {
        self.registry_requests.set(self.registry_requests.get() + 1);
        Registry::linked(readers).await
    }

    fn now(&self) -> f64 {
        self.clock.replace(self.clock.get() + 100.0)
    }

    fn report_progress(&self, progress: LoadProgress, _: bool) {
        self.progress.borrow_mut().push(progress);
    }

    fn show_preview(&self, trace: Trace) {
        self.previews.borrow_mut().push(trace);
    }
}

/// Small enough for a file of some 100 kB to be read as a large one is.
fn small_chunks() -> LoadOptions {
    let sizes = ReadSizes {
        first_read: 1000,
        read: 3000,
        min_chunk: 2000,
        max_chunk: 9000,
        max_decompressed_chunk: 5000,
        max_whole_file: 50_000,
    };
    LoadOptions { sizes, ..LoadOptions::default() }
}

fn messy_file(seed: u64, events: usize) -> Vec<u8> {
    file(&messy_events(&mut fastrand::Rng::with_seed(seed), events)).into_bytes()
}

fn plain_file(events: usize) -> Vec<u8> {
    file(&(0..events).map(|n| format!("X a {n}+1")).collect::<Vec<_>>()).into_bytes()
}

#[test]
fn one_file_is_the_same_with_any_number_of_helpers() {
    let text = messy_file(1, 3000);
    let expected = open(&text);
    for (bytes, helpers) in
        [text.clone(), gzip(&text)].into_iter().flat_map(|bytes| [1, 2, 5].map(|n| (bytes.clone(), n)))
    {
        let host = TestHost::with_helpers(helpers);
        let trace = host.open(vec![Rc::new(bytes)], small_chunks()).unwrap().trace;
        assert!(
            (everything(&trace), diagnostics(&trace)) == (everything(&expected), diagnostics(&expected)),
            "{helpers} helpers"
        );
        assert!(host.chunks.get() > 10, "the helpers read only {} chunks", host.chunks.get());
        assert_eq!(host.registry_requests.get(), 0, "Trace Event JSON needs no other format's code");
    }
}

#[test]
fn several_files_are_the_same_with_any_number_of_helpers() {
    let mut files: Vec<_> = (0..40).map(|seed| messy_file(seed, if seed % 13 == 0 { 1500 } else { 30 })).collect();
    files.extend([b"main;read 3\n".to_vec(), b"Dear diary".to_vec(), gzip(&plain_file(5))]);
    let open_with = |helpers| {
        let host = TestHost::with_helpers(helpers);
        let Opened { trace, warning } =
            host.open(files.iter().map(|bytes| host.store(bytes.clone())).collect(), small_chunks()).unwrap();
        assert_eq!(host.chunks.get() > 0, helpers > 0);
        (trace.file_infos.len(), warning, everything(&trace))
    };
    let alone = open_with(0);
    assert!(alone.0 == 42 && alone.1.as_ref().is_some_and(|warning| warning.contains("file41")));
    assert!([1, 4].into_iter().all(|helpers| open_with(helpers) == alone));
}

#[test]
fn a_slow_load_reports_its_progress_and_shows_previews() {
    let (host, bytes) = (TestHost::default(), plain_file(5000));
    let size = bytes.len() as u64;
    host.open(vec![Rc::new(bytes)], small_chunks()).unwrap();
    let progress = host.progress.take();
    assert!(progress.is_sorted_by_key(|progress| progress.text_bytes));
    assert_eq!(progress.last(), Some(&LoadProgress { file_bytes: size, text_bytes: size }));
    let durations: Vec<_> = host.previews.take().iter().map(Trace::duration).collect();
    assert!(durations.len() > 1 && durations.is_sorted() && durations[0] < 5_000_000, "{durations:?}");
}

#[test]
fn at_a_limit_the_start_is_kept_and_further_files_are_refused() {
    let options = LoadOptions { max_text_bytes: 100_000, ..small_chunks() };
    for helpers in [0, 2] {
        let trace = TestHost::with_helpers(helpers).open(vec![Rc::new(plain_file(5000))], options).unwrap().trace;
        assert!(diagnostics(&trace).contains(&"out-of-memory×1".into()));
        assert!((1500..3000).contains(&trace.file_at(0).totals.slices));
    }
    let files = (0..3).map(|_| Rc::new(plain_file(5000)) as Source).collect();
    let Opened { trace, warning } = TestHost::default().open(files, options).unwrap();
    assert_eq!(trace.file_infos.len(), 1);
    assert!(warning.unwrap().ends_with("no more memory. 1 more failed too."));
}

/// A file that was cut to `readable` bytes after it was chosen.
struct Shrunk {
    bytes: Vec<u8>,
    readable: u64,
}

impl ByteSource for Shrunk {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn read(&self, range: Range<u64>) -> Pending<Vec<u8>> {
        if range.end <= self.readable {
            self.bytes.read(range)
        } else {
            async { Err(ImportError::Unreadable) }.boxed_local()
        }
    }
}

#[test]
fn a_file_that_changes_while_it_is_read_keeps_what_was_read() {
    for helpers in [0, 2] {
        let open_until = |readable| {
            TestHost::with_helpers(helpers)
                .open(vec![Rc::new(Shrunk { bytes: plain_file(5000), readable })], small_chunks())
        };
        assert!(diagnostics(&open_until(150_000).unwrap().trace).contains(&"unreadable×1".into()));
        assert_eq!(open_until(0).err(), Some(ImportError::Unreadable.to_string()));
    }
}

#[test]
fn an_update_adds_a_baseline_and_names_a_file_that_it_cannot_open() {
    let service = Service::default();
    service.set_trace(open(plain_file(3)));
    let meta = |name: &str, input| InputMeta {
        name: name.into(),
        input,
        side: FileSettings::BASELINE,
        ..InputMeta::default()
    };
    let change = TraceUpdate {
        query_tracks: Vec::new(),
        symbol_options: SymbolOptions::default(),
        file_settings: vec![FileSettings::on(FileSettings::CURRENT)],
        added: vec![meta("before", 1), meta("diary", 2)],
        replaces_baseline: true,
    };
    let sources = [plain_file(2), b"Dear diary".to_vec()].map(|bytes| LocalHost.store(bytes)).into();
    let updated = block_on(update_trace(&LocalHost, &service, &mut OfferedFiles::default(), change, sources));
    let sides: Vec<_> = updated.trace_info.file_settings().iter().map(|settings| settings.side).collect();
    assert_eq!(sides, [FileSettings::CURRENT, FileSettings::BASELINE]);
    assert!(updated.warning.unwrap().starts_with("Could not open diary."));
}
