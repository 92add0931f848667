//! The files that were handed over for a trace, and what they are called together.

use super::units::count;
use crate::model::{Member, Placement, sides_of};

/// It may be an archive, and so hold several members.
#[derive(Clone, Debug, PartialEq)]
pub struct Lot {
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
pub fn comparison_title(members: &[Member]) -> Option<String> {
    let name = |side: u8| {
        let on_it = members.iter().filter(|it| it.placement.is_on() && it.placement.side == side);
        name_of(&on_it.map(|it| &*it.name).collect::<Vec<_>>())
    };
    let names: Vec<_> = sides_of(members.iter().map(|it| it.placement)).into_iter().map(name).collect();
    let (baseline, others) = names.split_first().filter(|it| !it.1.is_empty())?;
    Some(format!("{} against {baseline}", others.join(", ")))
}

/// The numbers of the lots that are still in the trace: those to open, and those to give as its baseline.
pub fn in_use(members: &[Member]) -> [Vec<usize>; 2] {
    let mut lots = [Vec::new(), Vec::new()];
    let has_own = members.iter().any(|it| it.given_side != Placement::BASELINE);
    for member in members {
        let list = &mut lots[usize::from(has_own && member.given_side == Placement::BASELINE)];
        if let Err(place) = list.binary_search(&(member.lot as usize)) {
            list.insert(place, member.lot as usize);
        }
    }
    lots
}

/// Of some lots together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Bundle {
    pub name: String,
    /// Empty unless all have one.
    pub addresses: Vec<String>,
    pub size: u64,
}

impl Bundle {
    pub fn new(all: &[Lot], numbers: &[usize]) -> Self {
        let lots = || numbers.iter().filter_map(|&number| all.get(number));
        Self {
            name: name_of(&lots().map(|it| &*it.name).collect::<Vec<_>>()),
            addresses: lots().map(|it| it.address.clone()).collect::<Option<_>>().unwrap_or_default(),
            size: lots().map(|it| it.size).sum(),
        }
    }
}
