//! The groups that events fall into, each once.

use std::{borrow::Cow, hash::BuildHasher};

use api::{
    query::Function,
    trace::{Color, Unit},
};
use foldhash::{HashMap, HashSet, fast};
use hashbrown::HashTable;
use model::{FrameTable, StringId, Strings, Trace};
use store::{YieldBudget, for_each};

use super::{
    grouping::{Grouping, OfFrames},
    location::KeyLocation,
    matching::{Matcher, Matching},
};
use crate::{
    aggregate::transforms::StageFrame,
    compare::names::{common_name, steady},
    expr::value::{Buckets, Value},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KeyId(pub u32);

impl KeyId {
    pub const ALL: Self = Self(0);
    pub const NO_STACK: Self = Self(1);
    pub const ROOT: Self = Self(2);
    pub const OWN: Self = Self(3);
    pub const FILTERED_OUT: Self = Self(4);
    pub const NONE: Self = Self(5);
    pub const OTHERS: Self = Self(6);
    pub const NARROW: Self = Self(7);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl model::Leaf for KeyId {
    #[inline(always)]
    fn number(self) -> Option<usize> {
        Some(self.index())
    }
}

pub const NO_VALUE: &str = "(none)";

/// Stored views hold hashes of these texts: see `stable_hash`.
pub const REMARKS: [&str; 8] = [
    "all",
    "(no stack)",
    "(root)",
    "(self)",
    "(children that are filtered out)",
    NO_VALUE,
    "(all further values)",
    "(too narrow to draw)",
];
/// An id or a time has a value for each event, and memory has no room for a row for each.
pub const MAX_VALUES: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Remark(u8),
    /// The texts are the name, the file and the library.
    Code {
        texts: [StringId; 3],
        declared_at: (u32, u32),
        line: u32,
        address: u64,
    },
    /// A label, or a thread or a process by its file and its first track. The texts are its name, detail and test.
    Described {
        texts: [StringId; 3],
        first_track: (u32, u32),
    },
    Text(StringId),
    /// As it is written, and the bits of its value as a float.
    Number(StringId, u64),
}

#[derive(Default)]
struct FrameKeys {
    /// By the index of a frame.
    frames: Vec<KeyId>,
    libraries: HashMap<StringId, KeyId>,
}

pub struct Keys {
    /// The functions of minified scripts that could not be matched across the sides.
    pub unmatched: foldhash::HashSet<KeyId>,
    pub keys: Vec<(Key, Option<Color>)>,
    /// By the id of a name, the first function to have it. Nearly every name has only one, which this finds without hashing.
    first_of_name: Vec<Option<KeyId>>,
    lookup: HashTable<KeyId>,
    pub strings: Strings,
    /// By the id of a name, how many keys have it.
    pub same_named: Vec<u8>,
    /// Spares writing a number out to find its key.
    integers: HashMap<i128, KeyId>,
    pub of_frames: Option<OfFrames>,
    /// For each file, if the keys come from frames.
    frames: Vec<FrameKeys>,
    pub unit: Option<(Unit, Option<Buckets>)>,
    pub tested: String,
    /// In a comparison of files: by what things that match have in common, their one key.
    pub matched: Option<HashMap<u64, KeyId>>,
    /// For each key that stands for several names, those names.
    pub aliases: HashMap<KeyId, HashSet<String>>,
    pub met_owners: SeenOwner,
    /// For a value that stands for a lock, the function in which it was first waited for.
    pub call_sites: HashMap<KeyId, String>,
}

fn hash(key: Key) -> u64 {
    fast::FixedState::default().hash_one(key)
}

impl Keys {
    pub fn new(grouping: &Grouping, tested: String, is_loose: bool) -> Self {
        Self {
            unmatched: Default::default(),
            keys: (0..REMARKS.len() as u8).map(|remark| (Key::Remark(remark), None)).collect(),
            first_of_name: Vec::new(),
            lookup: HashTable::new(),
            strings: Strings::default(),
            same_named: Vec::new(),
            integers: HashMap::default(),
            of_frames: grouping.of_frames(),
            frames: Vec::new(),
            unit: if let Grouping::Expression(expression) = grouping { expression.unit() } else { None },
            tested,
            matched: is_loose.then(HashMap::default),
            aliases: HashMap::default(),
            met_owners: Default::default(),
            call_sites: HashMap::default(),
        }
    }

    /// Those of every frame in the trace. They hold under any scope, and a million names take long to hash.
    pub async fn of_all_frames(by: OfFrames, tested: String, matching: Matching, trace: &Trace) -> Self {
        let is_loose = matching != Matching::Exact;
        let (mut keys, mut budget) = (Self::new(&Grouping::Frames(by), tested, is_loose), YieldBudget::default());
        let matcher = if is_loose { Some(Matcher::new(trace, matching, by == OfFrames::Name).await) } else { None };

        keys.frames.resize_with(trace.files().count(), Default::default);
        // A baseline comes last, so that what matches goes by its present name.
        for (id, file) in trace.own_files().chain(trace.files().filter(|&(id, _)| trace.alignment(id).is_baseline)) {
            let (frame_table, matching) =
                (&file.frame_table, matcher.as_ref().map(|matcher| (matcher, trace.alignment(id).is_baseline)));
            let (mut found, mut ids) = (FrameKeys::default(), frame_table.ids());
            keys.reserve(ids.len());
            while ids.len() > 0 {
                for_each(ids.by_ref().take(4096), |frame| {
                    if file.is_superseded(frame) {
                        return found.frames.push(KeyId::NONE);
                    }
                    found.frames.push(keys.add_frame(by, StageFrame::Frame(frame), frame_table, matching));
                    let library = frame_table.location(frame).library;
                    if library != StringId::EMPTY {
                        let add = || keys.add_frame(by, StageFrame::Library(library), frame_table, matching);
                        found.libraries.entry(library).or_insert_with(add);
                    }
                });
                budget.after(YieldBudget::STEPS).await;
            }
            keys.frames[id as usize] = found;
        }
        keys
    }

    fn reserve(&mut self, count: usize) {
        self.strings.reserve(count);
        self.keys.reserve(count);
    }

    /// None if the keys come from events.
    #[inline]
    pub fn of_frame(&self, file: u32, frame: StageFrame) -> Option<KeyId> {
        let keys = self.frames.get(file as usize)?;
        Some(match frame {
            StageFrame::Frame(frame) => keys.frames[frame.index()],
            StageFrame::Library(library) => keys.libraries.get(&library).copied().unwrap_or(KeyId::NONE),
        })
    }

    pub fn ids(&self) -> impl ExactSizeIterator<Item = KeyId> + Clone + use<> {
        (0..self.keys.len() as u32).map(KeyId)
    }

    fn find_key(&self, key: Key) -> Option<KeyId> {
        let is_it = |id: &KeyId| self.keys[id.index()].0 == key;
        if let Key::Code { texts: [name, ..], .. } = key
            && let Some(first) = Some((*self.first_of_name.get(name.index())?)?).filter(is_it)
        {
            return Some(first);
        }
        self.lookup.find(hash(key), is_it).copied()
    }

    pub fn intern(&mut self, key: Key, color: Option<Color>) -> KeyId {
        self.find_key(key).unwrap_or_else(|| {
            let id = KeyId(self.keys.len() as u32);
            self.keys.push((key, color));
            if let Key::Code { texts: [name, ..], .. } = key {
                self.same_named.resize(self.strings.len(), 0);
                self.same_named[name.index()] = self.same_named[name.index()].saturating_add(1);
                self.first_of_name.resize(self.strings.len(), None);
                if *self.first_of_name[name.index()].get_or_insert(id) == id {
                    return id;
                }
            }
            *self.lookup.insert_unique(hash(key), id, |id| hash(self.keys[id.index()].0)).get()
        })
    }

    /// In a comparison of files, `matching` also says whether the frame is a baseline's.
    fn add_frame(
        &mut self,
        by: OfFrames,
        frame: StageFrame,
        frame_table: &FrameTable,
        matching: Option<(&Matcher, bool)>,
    ) -> KeyId {
        let (location, name) = (frame.location(frame_table), frame.name(frame_table));
        let shared = |path| {
            matching
                .and_then(|(matcher, _)| matcher.shared_path(frame_table.text(path)))
                .unwrap_or(frame_table.text(path).into())
        };
        let (line, address) = match (by, frame) {
            (OfFrames::File, _) => return self.of_text(&shared(location.file)),
            (OfFrames::Library, _) => return self.of_text(&shared(location.library)),
            (OfFrames::Category, StageFrame::Frame(frame)) => {
                return self.of_text(frame_table.text(frame_table.get(frame).category));
            }
            (OfFrames::Category, _) => return KeyId::NONE,
            (OfFrames::Line, _) => (location.line, 0),
            (OfFrames::Address, _) => (0, location.address),
            (OfFrames::Place, _) => (location.line, location.address),
            (OfFrames::Name | OfFrames::Function, _) => (0, 0),
        };
        let site = if by == OfFrames::Name { model::CodeLocation::default() } else { location };
        let [file, library] = [site.file, site.library].map(|text| frame_table.text(text));
        let location = KeyLocation { name: &name, file, library, declared_at: site.declared_at, line, address };
        // A line outlasts a new build, and an address does not.
        let at = if by == OfFrames::Place { line.into() } else { address.max(line.into()) };
        let identity =
            matching.and_then(|(matcher, _)| matcher.identity(location)).map(|identity| identity.wrapping_add(at));
        if let Some(id) = identity.and_then(|identity| self.matched.as_ref()?.get(&identity).copied()) {
            if self.name(id) != name {
                self.add_alias(id, &name, matching.is_some_and(|(_, is_baseline)| is_baseline));
            }
            return id;
        }
        // The two builds may have one name at one place.
        let unmatched = matching.filter(|(matcher, _)| matcher.minified.is_unmatched(location));
        let is_apart = unmatched.is_some_and(|(_, is_baseline)| is_baseline);
        let name = if is_apart { format!("{name} (baseline)").into() } else { name };
        let texts = [&*name, file, library]
            .map(|text| if text.is_empty() { StringId::EMPTY } else { self.strings.intern(text) });
        let id = self
            .intern(Key::Code { texts, declared_at: site.declared_at, line, address }, Some(frame.color(frame_table)));
        self.matched.iter_mut().for_each(|matched| matched.extend(identity.zip(Some(id))));
        self.unmatched.extend(unmatched.map(|_| id));
        id
    }

    /// A row keeps its current name if only the baseline's address or hash differs. Otherwise no one name is right.
    fn add_alias(&mut self, id: KeyId, name: &str, is_baseline: bool) {
        let current = self.name(id).to_owned();
        if !is_baseline || steady(&current) != steady(name) {
            self.rename(id, &common_name(name));
        }
        self.aliases.entry(id).or_default().extend([current, name.into()]);
    }

    fn rename(&mut self, id: KeyId, name: &str) {
        if let Key::Code { texts, .. } = &mut self.keys[id.index()].0 {
            texts[0] = self.strings.intern(name);
            self.same_named.resize(self.strings.len(), 0);
        }
    }

    fn of_text(&mut self, text: &str) -> KeyId {
        if text.is_empty() { KeyId::NONE } else { self.of_value(Value::Text(text)) }
    }

    pub fn of_value(&mut self, value: Value) -> KeyId {
        let is_full = self.keys.len() >= MAX_VALUES;
        let (written, number) = match value {
            Value::Missing | Value::Unknown => return KeyId::NONE,
            Value::Integer(number) if let Some(&id) = self.integers.get(&number) => return id,
            Value::Text(text) => (Cow::from(text), None),
            Value::Bool(truth) => (if truth { "true" } else { "false" }.into(), Some(u8::from(truth).into())),
            Value::Integer(number) => (number.to_string().into(), Some(number as f64)),
            Value::Real(number) => (number.to_string().into(), Some(number)),
        };
        let key = |text| number.map_or(Key::Text(text), |number: f64| Key::Number(text, number.to_bits()));
        let id = match self.strings.find(written.as_bytes()).and_then(|text| self.find_key(key(text))) {
            Some(id) => id,
            None if is_full => return KeyId::OTHERS,
            None => {
                let key = key(self.strings.intern(&written));
                self.intern(key, number.is_none().then(|| Color::of_name(&written)))
            }
        };
        if let Value::Integer(number) = value {
            self.integers.insert(number, id);
        }
        id
    }

    /// Without the line or the address that its heading may add.
    pub fn name(&self, id: KeyId) -> &str {
        match self.keys[id.index()].0 {
            Key::Remark(remark) => REMARKS[usize::from(remark)],
            Key::Code { texts: [text, ..], .. }
            | Key::Described { texts: [text, ..], .. }
            | Key::Text(text)
            | Key::Number(text, _) => self.strings.get(text),
        }
    }

    /// What it is ordered by among those of its name, or in the place of its name if that is a number.
    pub fn number(&self, id: KeyId) -> (Option<f64>, u64) {
        match self.keys[id.index()].0 {
            Key::Number(_, bits) => (Some(f64::from_bits(bits)), 0),
            Key::Code { line, address, .. } => (None, address.max(line.into())),
            _ => (None, 0),
        }
    }

    pub fn is(&self, id: KeyId, function: &Function) -> bool {
        match self.keys[id.index()].0 {
            Key::Code { .. }
                if self.name(id) != function.name
                    && self.aliases.get(&id).is_some_and(|names| names.contains(&function.name)) =>
            {
                true
            }
            Key::Code { .. } if self.of_frames == Some(OfFrames::Name) => self.name(id) == function.name,
            Key::Code { texts, declared_at, .. } => function.is(texts.map(|text| self.strings.get(text)), declared_at),
            _ => false,
        }
    }
}

/// In a comparison of files: by a file and the hash of a name, and then by its first track, the number of each namesake.
pub type SeenOwner = HashMap<(usize, u64), HashMap<usize, u64>>;
