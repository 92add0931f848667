//! The keys of threads and processes.

use api::expr::literal;

use super::{
    location::stable_hash,
    table::{Key, KeyId, Keys},
};
use crate::expr::fields::TrackRef;

/// Nothing if it only spells out an id, which differs from run to run.
fn given_name(name: &str, key: Option<model::RecordedId>) -> &str {
    if matches!(key, Some(model::RecordedId::Number(id)) if name.ends_with(&format!(" {id}"))) { "" } else { name }
}

impl Keys {
    /// The key of a track's thread, or of its process. `is_merged` says that there are other files.
    pub fn of_owner(&mut self, owner: &TrackRef, index: usize, is_thread: bool, is_merged: bool) -> KeyId {
        let TrackRef { file, group, track, file_info, alignment, .. } = *owner;
        let before = file.tracks[group.tracks.start..index].iter().rev();
        let of_its_thread =
            before.take_while(|earlier| track.thread.is_some() && earlier.thread == track.thread).count();
        let first_track = if is_thread { index - of_its_thread } else { group.tracks.start };
        let identity = self.matched.is_some().then(|| self.identity(owner, first_track, is_thread));
        if let Some(&id) = identity.and_then(|identity| self.matched.as_ref()?.get(&identity)) {
            return id;
        }

        let test = |field: &str, key: Option<model::RecordedId>, by_name: &str, name: &str| match key
            .filter(|_| identity.is_none())
        {
            Some(model::RecordedId::Number(number)) => format!("{field} == {number}"),
            Some(model::RecordedId::Text(text)) => format!("{field} == {}", literal(file.frame_table.text(text))),
            _ => format!("{by_name} == {}", literal(name)),
        };
        let (mut details, mut tests) =
            (vec![group.detail.clone()], vec![test("pid", group.process, "process", &group.name)]);
        if is_thread {
            details = vec![track.detail.clone(), group.title()];
            tests.insert(0, test("tid", track.thread, "thread", &track.name));
        }
        if is_merged && identity.is_none() {
            details.push(file_info.title());
            tests.push(format!("trace == {}", literal(&file_info.inner_name)));
        }
        details.retain(|detail| !detail.is_empty());
        let texts = [if is_thread { &track.name } else { &group.name }, &details.join(" · "), &tests.join(" && ")];
        let texts = texts.map(|text| self.strings.intern(text));
        let id =
            self.intern(Key::Described { texts, first_track: (alignment.info_index as u32, first_track as u32) }, None);
        self.matched.iter_mut().for_each(|matched| matched.extend(identity.zip(Some(id))));
        id
    }

    /// Threads and processes of different runs match by their names, and namesakes by their order.
    fn identity(
        &mut self,
        TrackRef { group, track, file_info, alignment, .. }: &TrackRef,
        first_track: usize,
        is_thread: bool,
    ) -> u64 {
        let thread = if is_thread { given_name(&track.name, track.thread) } else { "" };
        let rank = file_info.rank.map_or(u64::MAX, u64::from);
        let name = stable_hash(&[given_name(&group.name, group.process), thread], &[rank]);
        let same_named = self.met_owners.entry((alignment.info_index, name)).or_default();
        let next = same_named.len() as u64;
        name.wrapping_add(*same_named.entry(first_track).or_insert(next))
    }
}
