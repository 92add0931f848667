//! The files that were handed over for a trace, and what they are called together.

use api::{
    trace::{FileInfo, FileSettings, sides_of},
    units::count,
};

/// It may be an archive, and so hold several files.
#[derive(Clone, Debug, PartialEq)]
pub struct Input {
    pub name: String,
    /// Where others can fetch it, if anywhere.
    pub address: Option<String>,
    pub size: u64,
}

/// That of their folder, if several share one.
pub fn name_of(names: &[&str]) -> String {
    if let [only] = names {
        return (*only).into();
    }
    let outermost = |name: &&str| name.split('/').next().unwrap_or_default().to_owned();
    let mut names: Vec<_> = names.iter().map(outermost).collect();
    names.dedup();
    match &names[..] {
        [first, rest @ ..] if !rest.is_empty() => format!("{first} and {} more", count(rest.len() as u64)),
        _ => names.pop().unwrap_or_default(),
    }
}

/// "A against B", if the files are on several sides.
pub fn comparison_title(file_infos: &[FileInfo]) -> Option<String> {
    let name = |side: u8| {
        let on_it = file_infos.iter().filter(|file_info| file_info.settings.is_on() && file_info.settings.side == side);
        name_of(&on_it.map(|file_info| &*file_info.name).collect::<Vec<_>>())
    };
    let names: Vec<_> = sides_of(file_infos.iter().map(|file_info| file_info.settings)).into_iter().map(name).collect();
    let (baseline, others) = names.split_first().filter(|&(_, others)| !others.is_empty())?;
    Some(format!("{} against {baseline}", others.join(", ")))
}

/// The numbers of the inputs that are still in the trace: those to open, and those to give as its baseline.
pub fn in_use(file_infos: &[FileInfo], with_program: bool) -> [Vec<usize>; 2] {
    let mut inputs = [Vec::new(), Vec::new()];
    let has_own = file_infos.iter().any(|file_info| file_info.initial_side != FileSettings::BASELINE);
    for file_info in file_infos {
        let list = &mut inputs[usize::from(has_own && file_info.initial_side == FileSettings::BASELINE)];
        let program = file_info.program_inputs.iter().copied().filter(|_| with_program);
        for input in file_info.companions.iter().map(|&(input, _)| input).chain([file_info.input]).chain(program) {
            if let Err(place) = list.binary_search(&(input as usize)) {
                list.insert(place, input as usize);
            }
        }
    }
    inputs
}

/// Of some inputs together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputSet {
    pub name: String,
    /// Empty unless all have one.
    pub addresses: Vec<String>,
    pub size: u64,
}

impl InputSet {
    pub fn new(all: &[Input], numbers: &[usize]) -> Self {
        let inputs = || numbers.iter().filter_map(|&number| all.get(number));
        Self {
            name: name_of(&inputs().map(|input| &*input.name).collect::<Vec<_>>()),
            addresses: inputs().map(|input| input.address.clone()).collect::<Option<_>>().unwrap_or_default(),
            size: inputs().map(|input| input.size).sum(),
        }
    }
}
