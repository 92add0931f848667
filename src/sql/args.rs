//! Args by Perfetto's keys, such as `args.shape[0]`.
//!
//! The id of an arg set is that of its slice. Those of samples follow. Args are compressed in blocks in the order of the
//! file, while a scan goes row by row. So one key is read from a whole block at once, and kept for later queries.

use std::cell::RefCell;

use api::sql::Value;
use foldhash::{HashMap, HashSet};
use model::{ArgsId, ArgsReader, StringId, Strings, TraceFile};
use store::{Field, Packed, record};

use crate::{limits::Stop, source::Source, table::Place};

/// Of those that are kept decompressed, at 128 KiB each.
const MAX_READERS: usize = 1024;
const MAX_CACHE_BYTES: usize = 256_000_000;
/// Reading a value from JSON is about the work of testing this many rows.
const VALUE_WORK: usize = 64;
const DEFAULT_PREFIX: &str = "args";

#[derive(Clone, Default)]
pub struct Arg {
    pub value: Value<'static>,
    /// It is 0 or 1.
    pub is_bool: bool,
}

impl Arg {
    /// NULL for an object or an array, as in Perfetto.
    fn of(token: &[u8]) -> Self {
        let value = match token {
            [] | b"null" | [b'{' | b'[', ..] => Value::Null,
            b"true" | b"false" => return Self { value: (token == b"true").into(), is_bool: true },
            [b'"', ..] => json::to_text(token).into(),
            _ => (str::from_utf8(token).ok().and_then(|text| text.parse::<i64>().ok()).map(Value::from))
                .or_else(|| json::parse_real(token).map(Value::from))
                .unwrap_or_else(|| json::to_text(token).into()),
        };
        Self { value, is_bool: false }
    }
}

fn items(array: &[u8]) -> impl Iterator<Item = &[u8]> {
    json::Value::first_in(array, 0).into_iter().flat_map(json::Value::items).map(|item| item.token)
}

/// `path` is what follows the key of `json`, as in `.shape[0]`. A member's own key may have dots and brackets.
fn find<'j>(json: &'j [u8], path: &[u8]) -> Option<&'j [u8]> {
    match path {
        [] => Some(json),
        [b'[', rest @ ..] if json.starts_with(b"[") => {
            let close = memchr::memchr(b']', rest)?;
            find(items(json).nth(str::from_utf8(&rest[..close]).ok()?.parse().ok()?)?, &rest[close + 1..])
        }
        [b'.', rest @ ..] => json::members(json).find_map(|(key, value)| {
            let rest = match json::contents(key) {
                escaped if escaped.contains(&b'\\') => rest.strip_prefix(json::to_text(key).as_bytes()),
                plain => rest.strip_prefix(plain),
            };
            find(value, rest?)
        }),
        _ => None,
    }
}

pub struct KeyedArg {
    pub key: String,
    /// Without the indexes of arrays.
    pub flat_key: String,
    pub arg: Arg,
}

/// The JSON reader has limited the depth.
fn flatten(json: &[u8], key: String, flat_key: String, all: &mut Vec<KeyedArg>) {
    match json.first() {
        Some(b'{') => json::members(json).for_each(|(name, value)| {
            let name = json::to_text(name);
            flatten(value, format!("{key}.{name}"), format!("{flat_key}.{name}"), all)
        }),
        Some(b'[') => items(json)
            .zip(0..)
            .for_each(|(item, index)| flatten(item, format!("{key}[{index}]"), flat_key.clone(), all)),
        _ => all.extend(
            Some(KeyedArg { key, flat_key, arg: Arg::of(json) }).filter(|keyed| keyed.arg.value != Value::Null),
        ),
    }
}

record! {
    struct Cell {
        kind: u8,
        bits: i64,
    }
}

const MISSING: u8 = 0;
const BOOL: u8 = 1;
const INTEGER: u8 = 2;
const REAL: u8 = 3;
const TEXT: u8 = 4;

/// A file, and the index of the first value of one of its blocks.
type Block = (u32, usize);

#[derive(Default)]
pub struct ArgCache {
    /// By the path after the prefix.
    cells: HashMap<Box<str>, HashMap<Block, Packed<Cell>>>,
    texts: Strings,
    bytes: usize,
}

impl ArgCache {
    fn pack(&mut self, token: &[u8]) -> Cell {
        let is_text = token.starts_with(b"\"") && json::is_plain(token);
        if let Some(id) = self.texts.find(json::contents(token)).filter(|_| is_text) {
            return Cell { kind: TEXT, bits: id.to_bits() };
        }
        let Arg { value, is_bool } = Arg::of(token);
        let (kind, bits) = match value {
            Value::Null => (MISSING, 0),
            Value::Integer(number) => (if is_bool { BOOL } else { INTEGER }, number),
            Value::Real(number) => (REAL, Field::to_bits(number)),
            Value::Text(text) => (TEXT, self.texts.intern(&text).to_bits()),
        };
        Cell { kind, bits }
    }

    fn unpack(&self, Cell { kind, bits }: Cell) -> Arg {
        let value = match kind {
            MISSING => Value::Null,
            REAL => Value::Real(Field::from_bits(bits)),
            TEXT => self.texts.get(StringId::from_bits(bits)).to_owned().into(),
            _ => bits.into(),
        };
        Arg { value, is_bool: kind == BOOL }
    }
}

/// Each has one block decompressed.
#[derive(Default)]
pub struct Readers<'a>(RefCell<HashMap<Block, ArgsReader<'a>>>);

/// Those of one event.
#[derive(Clone, Copy)]
pub struct ArgSet<'a> {
    source: Source<'a>,
    pub file: u32,
    /// Those of a slice's end, which win, and then of its begin.
    pub ids: [Option<ArgsId>; 2],
}

impl<'a> Source<'a> {
    pub fn arg_set_count(self) -> i64 {
        i64::from(self.catalog.slices.row_count()) + i64::from(self.catalog.samples.row_count())
    }

    pub fn arg_set(self, id: i64) -> Option<ArgSet<'a>> {
        let (slices, samples) = (&self.catalog.slices, &self.catalog.samples);
        let (part, ids) = if let Some(Place { partition, index }) = slices.locate_id(id) {
            let part = self.part(slices, partition);
            let slice = Some(part.row().slices.at(index)).filter(|slice| !slice.is_sampled())?;
            (part, [slice.end_args, slice.args])
        } else {
            let Place { partition, index } = samples.locate_id(id.checked_sub(slices.row_count().into())?)?;
            let part = self.part(samples, partition);
            (part, [None, part.track.samples()?.list.at(index).args])
        };
        (ids != [None; 2]).then_some(ArgSet { source: self, file: part.numbered.id.file, ids })
    }
}

impl<'a> ArgSet<'a> {
    fn trace_file(&self) -> &'a TraceFile {
        self.source.trace.file_at(self.file)
    }

    pub fn prefix(&self) -> &'static str {
        self.trace_file().metadata.args_prefix.unwrap_or(DEFAULT_PREFIX)
    }

    fn with_json<T>(&self, id: ArgsId, read: impl FnOnce(&[u8]) -> T) -> T {
        let (store, mut readers) = (&self.trace_file().args, self.source.readers.0.borrow_mut());
        let block = (self.file, store.block_around(id).start);
        if readers.len() == MAX_READERS && !readers.contains_key(&block) {
            readers.clear();
        }
        read(readers.entry(block).or_insert_with(|| ArgsReader::new(store)).json(id))
    }

    fn cached(&self, id: ArgsId, path: &str) -> Result<Arg, Stop> {
        let (store, mut cache) = (&self.trace_file().args, self.source.catalog.args.borrow_mut());
        let indexes = store.block_around(id);
        let (block, place) = ((self.file, indexes.start), id.index() - indexes.start);
        if let Some(cells) = cache.cells.get(path).and_then(|blocks| blocks.get(&block)) {
            return Ok(cache.unpack(cells.at(place)));
        }
        self.source.limits.spend(VALUE_WORK * indexes.len())?;
        if cache.bytes + cache.texts.text_bytes() > MAX_CACHE_BYTES {
            *cache = ArgCache::default();
        }
        cache.bytes += 256 + path.len() + 8 * indexes.len();
        let mut reader = ArgsReader::new(store);
        let cell = |index: usize| {
            cache.pack(find(reader.json(ArgsId::from_bits(index as i64)), path.as_bytes()).unwrap_or_default())
        };
        let cells: Packed<_> = indexes.map(cell).collect();
        let arg = cache.unpack(cells.at(place));
        cache.cells.entry(path.into()).or_default().insert(block, cells);
        Ok(arg)
    }

    /// A key may start with `args` in any file, since that is what the rest of Spanloom calls them.
    pub fn get(&self, key: &str) -> Result<Arg, Stop> {
        let Some(path) = key.strip_prefix(self.prefix()).or(key.strip_prefix(DEFAULT_PREFIX)) else {
            return Ok(Arg::default());
        };
        for id in self.ids.into_iter().flatten() {
            let arg = self.cached(id, path)?;
            if arg.value != Value::Null {
                return Ok(arg);
            }
        }
        Ok(Arg::default())
    }

    /// Each key once.
    pub fn all(&self) -> Result<Vec<KeyedArg>, Stop> {
        let (mut all, mut seen) = (Vec::new(), HashSet::default());
        for id in self.ids.into_iter().flatten() {
            self.with_json(id, |json| flatten(json, self.prefix().into(), self.prefix().into(), &mut all));
        }
        self.source.limits.spend(VALUE_WORK * (1 + all.len()))?;
        all.retain(|keyed| seen.insert(keyed.key.clone()));
        Ok(all)
    }

    /// One JSON text. A member of the end takes the place of the begin's.
    pub fn json(&self) -> String {
        let [end, begin] = self.ids.map(|id| id.map(|id| self.with_json(id, <[u8]>::to_vec)));
        let merged = match (begin, end) {
            (Some(begin), Some(end)) if begin.starts_with(b"{") && end.starts_with(b"{") => {
                let of_end: HashSet<_> = json::members(&end).map(|(key, _)| key).collect();
                let members = json::members(&begin).filter(|(key, _)| !of_end.contains(key)).chain(json::members(&end));
                let members: Vec<_> = members.map(|(key, value)| [key, b":", value].concat()).collect();
                [b"{", &*members.join(&b','), b"}"].concat()
            }
            (begin, end) => begin.or(end).unwrap_or_default(),
        };
        String::from_utf8_lossy(&merged).into()
    }
}
