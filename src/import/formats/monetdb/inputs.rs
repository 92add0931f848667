//! Which instruction made each value that another one used.

use api::trace::FlowKind;
use foldhash::HashMap;
use model::{ArgsId, Builder};
use store::{Ordered, Sorter, for_each, record};

use super::statement::Statement;

record! {
    struct Use {
        /// Of the instruction's end.
        time: i64,
        /// None for an assignment, which is not drawn and only hands a value on.
        args: Option<ArgsId>,
        is_result: u8,
        execution: u32,
        variable: u32,
    }
}

/// An instruction reads before it writes.
impl Ordered for Use {
    type TieBreak = (i64, Option<ArgsId>, u8);
    fn key(&self) -> (i64, Self::TieBreak) {
        (self.execution.into(), (self.time, self.args, self.is_result))
    }
}

#[derive(Default)]
pub struct Inputs {
    uses: Sorter<Use>,
    /// From the hash of a name, or from a pc, which stands for all that its instruction makes.
    numbers: HashMap<u64, u32>,
}

impl Inputs {
    pub fn add(&mut self, statement: &Statement, pc: Option<i64>, execution: u32, time: i64, args: Option<ArgsId>) {
        let mut add = |name: u64, is_result: bool| {
            let next = self.numbers.len() as u32;
            let variable = *self.numbers.entry(name).or_insert(next);
            self.uses.push(Use { time, args, is_result: is_result.into(), execution, variable });
        };
        if let Some((needed, pc)) = statement.prerequisites.as_ref().zip(pc) {
            needed.iter().for_each(|&other| add(other as u64, false));
            add(pc as u64, true);
        } else {
            statement.arguments.variables.iter().for_each(|&name| add(name, false));
            statement.results.variables.iter().for_each(|&name| add(name, true));
        }
    }

    pub fn peak_bytes(&self) -> u64 {
        4 * self.uses.bytes() + 40 * self.numbers.len() as u64
    }

    /// The records of a file can be out of order, so this waits for all of them.
    pub fn finish(self, builder: &mut Builder) {
        let mut makers: Vec<Option<(u32, ArgsId)>> = vec![None; self.numbers.len()];
        let mut linked_to = HashMap::default();
        let (mut last_execution, mut assigned) = (None, None);
        for_each(self.uses.into_sorted(), |Use { args, is_result, execution, variable, .. }| {
            if last_execution.replace(execution) != Some(execution) {
                linked_to = HashMap::default();
            }
            match (&mut makers[variable as usize], args) {
                (maker, None) if is_result == 1 => *maker = assigned.take(),
                (maker, None) => assigned = *maker,
                (maker, Some(args)) if is_result == 1 => *maker = Some((execution, args)),
                (Some((of, maker)), Some(args)) if *of == execution && linked_to.insert(*maker, args) != Some(args) => {
                    builder.dependency(*maker, args, FlowKind::Dependency);
                }
                _ => {}
            }
        });
    }
}
