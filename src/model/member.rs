//! What a trace knows of each of its files, and where the user has put it.

use serde::{Deserialize, Serialize};

use super::Source;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Presence {
    On,
    Off,
    /// Only an undo brings it back. It is still listed while others from its archive are there.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Placement {
    /// Files of one side are merged, and the sides are compared with the lowest.
    pub side: u8,
    /// How much later than its clock, or else its start, would have it.
    pub shift: i64,
    pub presence: Presence,
}

impl Placement {
    pub const BASELINE: u8 = 0;
    pub const CURRENT: u8 = 1;
    pub const SIDES: u8 = 8;
    /// Three years. Times must stay far from overflowing.
    pub const LARGEST_SHIFT: i64 = 100_000_000_000_000_000;

    pub fn on(side: u8) -> Self {
        Self { side, shift: 0, presence: Presence::On }
    }

    pub fn is_on(&self) -> bool {
        self.presence == Presence::On
    }

    pub fn side_title(side: u8) -> String {
        match side {
            Self::BASELINE => "Baseline".into(),
            Self::CURRENT => "Current".into(),
            _ => format!("Group {}", side + 1),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// It counts the files in the order in which they came, and stays when others go.
    pub id: u32,
    /// With the folder or the archive that it was found in.
    pub name: String,
    /// Unlike any other on its side. It lacks an outermost folder that all those share, which differs between two builds.
    pub inner_name: String,
    /// Which of the files that were handed over holds it.
    pub lot: u32,
    /// The side that opening the same files again would put it on.
    pub given_side: u8,
    pub placement: Placement,
    pub format: String,
    pub rank: Option<u32>,
    /// It is one part of a run, and no repetition of the others: a rank, a compilation, or a program that ran beside another.
    pub is_part: bool,
    /// In the trace, while it is on.
    pub start: i64,
    pub duration: i64,
    /// Its start follows from a clock that it shares with another file.
    pub shares_clock: bool,
    /// It is a closer look at a step of another file, and starts with that.
    pub is_in_step: bool,
}

impl Member {
    pub fn new(name: String, lot: u32, side: u8, source: &Source) -> Self {
        let (rank, given_side) = (source.particulars.rank, side.min(Placement::CURRENT));
        Self {
            id: 0,
            inner_name: name.clone(),
            name,
            lot,
            given_side,
            placement: Placement::on(side),
            format: source.format.into(),
            rank,
            is_part: false,
            start: 0,
            duration: source.span.duration(),
            shares_clock: false,
            is_in_step: false,
        }
    }

    pub fn title(&self) -> String {
        self.rank.map_or_else(|| self.inner_name.clone(), |rank| format!("Rank {rank}"))
    }
}

/// The sides that have a file which is on, in order.
pub fn sides_of(placements: impl Iterator<Item = Placement>) -> Vec<u8> {
    let used = placements.filter(Placement::is_on).fold(0u8, |used, it| used | 1 << it.side);
    (0..Placement::SIDES).filter(|side| used >> side & 1 == 1).collect()
}

/// A process's name after its side and its file or rank, as its header in the timeline has them.
pub fn group_label(members: &[Member], member: usize, name: &str) -> String {
    let is_compared = sides_of(members.iter().map(|member| member.placement)).len() > 1;
    let side = is_compared.then(|| Placement::side_title(members[member].placement.side));
    let file = (members.len() > 1).then(|| members[member].title());
    side.into_iter().chain(file).chain([name.into()]).collect::<Vec<_>>().join(" · ")
}

/// Removes the files that were given as the baseline, wherever they have been put since, unless there are no others.
pub fn drop_baseline(members: &[Member], placements: &mut [Placement]) {
    let is_own =
        |(member, placement): (&Member, &Placement)| member.given_side != Placement::BASELINE && placement.is_on();
    let has_own = members.iter().zip(&*placements).any(is_own);
    for (member, placement) in members.iter().zip(placements) {
        if has_own && member.given_side == Placement::BASELINE {
            (placement.side, placement.presence) = (Placement::BASELINE, Presence::Removed);
        } else if placement.side == Placement::BASELINE {
            placement.side = Placement::CURRENT;
        }
    }
}
