//! What a stored view calls groups and tracks.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::{analysis::Outline, model::TrackId};

/// The texts are a name and a detail, and for a track those of its group before them. The number tells namesakes apart.
pub type Name<'a> = ([&'a str; 4], u32);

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
                let tracks = group.tracks.iter().map(|track| (Listed::Track(track.id), [&*track.name, &track.detail]));
                for (listed, [name, detail]) in [(Listed::Group(index), ["", ""])].into_iter().chain(tracks) {
                    let texts = [&*group.name, &group.detail, name, detail];
                    let before = seen.entry((texts, matches!(listed, Listed::Group(_)))).or_default();
                    all.push((listed, (texts, std::mem::replace(before, *before + 1))));
                }
            }
            all
        })
    }

    pub fn of(&self, listed: Listed) -> Name<'a> {
        let places = self.places.get_or_init(|| self.all().iter().map(|it| it.0).zip(0..).collect());
        places.get(&listed).map_or_else(Default::default, |&place| self.all()[place].1)
    }

    /// The details are pids and tids, which differ from run to run. Failing them, names will do if only one has them.
    pub fn find(&self, name: Name, is_group: bool) -> Option<Listed> {
        let of_its_kind = self.all().iter().filter(|it| matches!(it.0, Listed::Group(_)) == is_group);
        let alike = of_its_kind.filter(|(_, (texts, _))| [texts[0], texts[2]] == [name.0[0], name.0[2]]);
        let exact = alike.clone().find(|it| it.1 == name);
        exact.or_else(|| alike.clone().next().filter(|_| alike.count() == 1)).map(|it| it.0)
    }
}
