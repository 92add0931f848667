//! What a trace knows of each of its files, and where the user has put it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum FileStatus {
    On,
    Off,
    /// Only an undo brings it back. It is still listed while others from its archive are there.
    Removed,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileSettings {
    /// Files of one side are merged, and the sides are compared with the lowest.
    pub side: u8,
    /// How much later than its clock, or else its start, would have it.
    pub shift: i64,
    pub status: FileStatus,
}

impl FileSettings {
    pub const BASELINE: u8 = 0;
    pub const CURRENT: u8 = 1;
    pub const SIDES: u8 = 8;
    /// Three years. Times must stay far from overflowing.
    pub const MAX_SHIFT: i64 = 100_000_000_000_000_000;

    pub fn on(side: u8) -> Self {
        Self { side, shift: 0, status: FileStatus::On }
    }

    pub fn is_on(&self) -> bool {
        self.status == FileStatus::On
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
pub struct FileInfo {
    /// It counts the files in the order in which they came, and stays when others go.
    pub id: u32,
    /// With the folder or the archive that it was found in.
    pub name: String,
    /// Unlike any other on its side. It lacks an outermost folder that all those share, which differs between two builds.
    pub inner_name: String,
    /// Which of the files that were handed over holds it.
    pub input: u32,
    /// The input and the name of each file that came with it and only explains it.
    pub companions: Vec<(u32, String)>,
    /// The inputs that hold its binaries, source files and source maps. An exported page has these only on request.
    pub program_inputs: Vec<u32>,
    /// The side that opening the same files again would put it on.
    pub initial_side: u8,
    pub settings: FileSettings,
    pub format: String,
    pub rank: Option<u32>,
    /// It is one part of a run, and no repetition of the others: a rank, a compilation, or a program that ran beside another.
    pub is_part_of_run: bool,
    /// In the trace, while it is on.
    pub start: i64,
    pub duration: i64,
    /// Its start follows from a clock that it shares with another file.
    pub shares_clock: bool,
    /// It is a closer look at a step of another file, and starts with that.
    pub is_in_step: bool,
}

impl FileInfo {
    pub fn title(&self) -> String {
        self.rank.map_or_else(|| self.inner_name.clone(), |rank| format!("Rank {rank}"))
    }
}

/// The sides that have a file which is on, in order.
pub fn sides_of(file_settings: impl Iterator<Item = FileSettings>) -> Vec<u8> {
    let used = file_settings.filter(FileSettings::is_on).fold(0u8, |used, settings| used | 1 << settings.side);
    (0..FileSettings::SIDES).filter(|side| used >> side & 1 == 1).collect()
}

/// A process's name after its side and its file or rank, as its header in the timeline has them.
pub fn group_label(file_infos: &[FileInfo], member: usize, name: &str) -> String {
    let is_compared = sides_of(file_infos.iter().map(|file_info| file_info.settings)).len() > 1;
    let side = is_compared.then(|| FileSettings::side_title(file_infos[member].settings.side));
    let file = (file_infos.len() > 1).then(|| file_infos[member].title());
    side.into_iter().chain(file).chain([name.into()]).collect::<Vec<_>>().join(" · ")
}

/// Removes the files that were given as the baseline, wherever they have been put since, unless there are no others.
pub fn remove_baseline_settings(file_infos: &[FileInfo], file_settings: &mut [FileSettings]) {
    let is_own = |(file_info, settings): (&FileInfo, &FileSettings)| {
        file_info.initial_side != FileSettings::BASELINE && settings.is_on()
    };
    let has_own = file_infos.iter().zip(&*file_settings).any(is_own);
    for (file_info, settings) in file_infos.iter().zip(file_settings) {
        if has_own && file_info.initial_side == FileSettings::BASELINE {
            (settings.side, settings.status) = (FileSettings::BASELINE, FileStatus::Removed);
        } else if settings.side == FileSettings::BASELINE {
            settings.side = FileSettings::CURRENT;
        }
    }
}
