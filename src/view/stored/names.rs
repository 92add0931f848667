//! What a stored view calls groups and tracks.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::{
    analysis::{Outline, TrackKind, TrackOutline},
    model::TrackId,
};

/// The texts are a group's name and detail, and for a track then its own and its kind. The last is the name of its
/// file, if there are several. The number tells namesakes apart.
pub type Name<'a> = ([&'a str; 6], u32);

fn kind_of(track: &TrackOutline) -> &'static str {
    match track.kind {
        TrackKind::Thread => "thread",
        TrackKind::Lanes => "async",
        TrackKind::Samples => "samples",
        TrackKind::Counter(_) => "counter",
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

pub struct Names<'a> {
    outline: &'a Outline,
    /// Most views name no track, and a trace may have tens of thousands.
    all: OnceCell<Vec<(Listed, Name<'a>)>>,
    places: OnceCell<HashMap<Listed, usize>>,
}

impl<'a> Names<'a> {
    pub fn new(outline: &'a Outline) -> Self {
        Self { outline, all: OnceCell::new(), places: OnceCell::new() }
    }

    fn all(&self) -> &[(Listed, Name<'a>)] {
        self.all.get_or_init(|| {
            let (mut all, mut seen) = (Vec::new(), HashMap::<_, u32>::default());
            for (index, group) in self.outline.groups.iter().enumerate() {
                let tracks = group
                    .tracks
                    .iter()
                    .map(|track| (Listed::Track(track.id), [&*track.name, &track.detail, kind_of(track)]));
                for (listed, [name, detail, kind]) in [(Listed::Group(index), [""; 3])].into_iter().chain(tracks) {
                    let texts = [&*group.name, &group.detail, name, detail, kind, self.file(group.member)];
                    let before = seen.entry(texts).or_default();
                    all.push((listed, (texts, std::mem::replace(before, *before + 1))));
                }
            }
            all
        })
    }

    fn file(&self, member: usize) -> &'a str {
        let members = &self.outline.summary.members;
        if members.len() > 1 { &members[member].name } else { "" }
    }

    pub fn of(&self, listed: Listed) -> Name<'a> {
        let places = self.places.get_or_init(|| self.all().iter().map(|it| it.0).zip(0..).collect());
        places.get(&listed).map_or_else(Default::default, |&place| self.all()[place].1)
    }

    /// The details are pids and tids, which differ from run to run. Failing them, names will do if only one has them.
    /// A name without a file is of the first.
    pub fn find(&self, name: Name) -> Option<Listed> {
        let mut name: Name = name;
        if self.outline.summary.members.first().is_some_and(|first| ["", &first.name].contains(&name.0[5])) {
            name.0[5] = self.file(0);
        }
        let without_details = |[group, _, track, _, kind, file]: [&'_ str; 6]| {
            [group, track, kind, file] == [0, 2, 4, 5].map(|it| name.0[it])
        };
        let alike = self.all().iter().filter(|(_, (texts, _))| without_details(*texts));
        let exact = alike.clone().find(|it| it.1 == name);
        exact.or_else(|| alike.clone().next().filter(|_| alike.count() == 1)).map(|it| it.0)
    }
}
