//! What a stored view calls groups and tracks.

use std::cell::OnceCell;

use api::trace::{TraceInfo, TrackId, TrackInfo, TrackKind};
use foldhash::HashMap;

/// The texts are a group's name and detail, and for a track then its own and its kind. The last is the name of its
/// file, if there are several. The number tells namesakes apart.
pub type Name<'a> = ([&'a str; 6], u32);

fn kind_of(track: &TrackInfo) -> &'static str {
    match track.kind {
        TrackKind::Thread => "thread",
        TrackKind::Lanes => "async",
        TrackKind::Samples => "samples",
        TrackKind::Counter { .. } => "counter",
        TrackKind::States => "states",
        TrackKind::Resource => "resource",
    }
}

/// A group by its index, or a track.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Listed {
    Group(usize),
    Track(TrackId),
}

/// How the tracks of different files are told apart.
#[derive(Clone, Copy, PartialEq)]
pub enum Files {
    /// This also fits another run of the program.
    ByName,
    /// This is exact, but holds only while the trace is open.
    ById,
}

impl Files {
    /// One for each file.
    pub fn labels(self, trace_info: &TraceInfo) -> Vec<String> {
        match (self, &trace_info.summary.file_infos[..]) {
            (Self::ByName, [_]) => vec![String::new()],
            (Self::ByName, file_infos) => file_infos.iter().map(|file_info| file_info.name.clone()).collect(),
            (Self::ById, file_infos) => file_infos.iter().map(|file_info| file_info.id.to_string()).collect(),
        }
    }
}

/// The texts of a name but for its details.
type LooseName<'a> = [&'a str; 4];

fn without_details<'a>(([group, _, track, _, kind, file], _): Name<'a>) -> LooseName<'a> {
    [group, track, kind, file]
}

struct Index<'a> {
    exact: HashMap<Name<'a>, Listed>,
    /// None where several share it.
    loose: HashMap<LooseName<'a>, Option<Listed>>,
}

pub struct Names<'a> {
    trace_info: &'a TraceInfo,
    files: Files,
    labels: &'a [String],
    /// Most views name no track, and a trace may have tens of thousands.
    names: OnceCell<HashMap<Listed, Name<'a>>>,
    index: OnceCell<Index<'a>>,
}

impl<'a> Names<'a> {
    /// `labels` are those of `files`.
    pub fn new(trace_info: &'a TraceInfo, files: Files, labels: &'a [String]) -> Self {
        Self { trace_info, files, labels, names: OnceCell::new(), index: OnceCell::new() }
    }

    fn names(&self) -> &HashMap<Listed, Name<'a>> {
        self.names.get_or_init(|| {
            let (mut names, mut seen) = (HashMap::default(), HashMap::<_, u32>::default());
            for (index, group) in self.trace_info.groups.iter().enumerate() {
                let tracks = group
                    .tracks
                    .iter()
                    .map(|track| (Listed::Track(track.id), [&*track.name, &track.detail, kind_of(track)]));
                for (listed, [name, detail, kind]) in [(Listed::Group(index), [""; 3])].into_iter().chain(tracks) {
                    let texts = [&*group.name, &group.detail, name, detail, kind, &self.labels[group.info_index]];
                    let before = seen.entry(texts).or_default();
                    names.insert(listed, (texts, std::mem::replace(before, *before + 1)));
                }
            }
            names
        })
    }

    fn index(&self) -> &Index<'a> {
        self.index.get_or_init(|| {
            let mut index = Index { exact: HashMap::default(), loose: HashMap::default() };
            for (&listed, &name) in self.names() {
                index.exact.insert(name, listed);
                index.loose.entry(without_details(name)).and_modify(|only| *only = None).or_insert(Some(listed));
            }
            index
        })
    }

    pub fn of(&self, listed: Listed) -> Name<'a> {
        self.names().get(&listed).copied().unwrap_or_default()
    }

    /// The details are pids and tids, which differ from run to run. Failing them, names will do if only one has them.
    /// A name without a file is of the first.
    pub fn find(&self, name: Name) -> Option<Listed> {
        let (mut name, index): (Name, &Index) = (name, self.index());
        let first = self.trace_info.summary.file_infos.first().filter(|_| self.files == Files::ByName);
        if first.is_some_and(|first| ["", &first.name].contains(&name.0[5])) {
            name.0[5] = &self.labels[0];
        }
        index.exact.get(&name).copied().or_else(|| *index.loose.get(&without_details(name))?)
    }
}
