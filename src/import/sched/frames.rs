//! What spans are called, and the args and weights that go with them. Each distinct one is made once.

use api::trace::{Metric, ThreadState, Unit};
use foldhash::HashMap;
use model::{ArgsId, Builder, FrameId, StackId};

const METRICS: [&str; 4] = [Metric::RUNNING, Metric::RUNNABLE, Metric::BLOCKED, Metric::OFF_CPU];
/// By state, what a nanosecond adds to each.
pub const RATES: [[f64; 4]; 5] =
    [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 1.0], [0.0, 0.0, 1.0, 1.0], [0.0, 0.0, 1.0, 1.0], [0.0; 4]];
const TITLES: [&str; 5] = ["Running", "Runnable", "Sleeping", "Uninterruptible", "Unknown"];

/// `{"cpu":…}`, by CPU.
#[derive(Default)]
pub struct CpuArgs(Vec<Option<ArgsId>>);

impl CpuArgs {
    /// `more` is further members, each after a comma. It is the same at every call.
    #[inline]
    pub fn get(&mut self, cpu: Option<u32>, more: &str, builder: &mut Builder) -> Option<ArgsId> {
        let place = cpu.map_or(0, |cpu| cpu as usize + 1);
        if self.0.len() <= place {
            self.0.resize(place + 1, None);
        }
        if self.0[place].is_none() && (cpu.is_some() || !more.is_empty()) {
            let members = cpu.map_or(String::new(), |cpu| format!(",\"cpu\":{cpu}")) + more;
            self.0[place] = Some(builder.args.add(format!("{{{}}}", &members[1..]).as_bytes()));
        }
        self.0[place]
    }
}

struct OfState {
    frame: FrameId,
    /// Its frame alone, for a span with no stack.
    stack: StackId,
    weights: u32,
    member: String,
    args: CpuArgs,
    /// Of closed spans.
    total: i64,
}

pub struct StateFrames {
    states: [OfState; 5],
    at_stacks: HashMap<(StackId, ThreadState), (FrameId, StackId)>,
    first_metric: usize,
}

impl StateFrames {
    pub fn new(builder: &mut Builder) -> Self {
        let first_metric = METRICS.map(|name| builder.metrics.declare(name, Unit::NANOSECONDS))[0];
        let states = ThreadState::ALL.map(|state| {
            let frame = builder.frame_table.named(TITLES[state as usize], state.name(), Some(state.color()));
            OfState {
                frame,
                stack: builder.stacks.push(StackId::EMPTY, frame),
                weights: builder.metrics.intern(&[&vec![0.0; first_metric][..], &RATES[state as usize]].concat()),
                member: format!(",\"state\":\"{}\"", state.name()),
                args: CpuArgs::default(),
                total: 0,
            }
        });
        Self { states, at_stacks: HashMap::default(), first_metric }
    }

    pub fn of_state(&self, state: ThreadState) -> FrameId {
        self.states[state as usize].frame
    }

    /// A sleep goes by the frame that blocked. The stack that is summed ends in the frame, so that a table or a filter
    /// calls a span what the timeline does.
    #[inline]
    pub fn frame_and_stack(&mut self, state: ThreadState, stack: StackId, builder: &mut Builder) -> (FrameId, StackId) {
        let OfState { frame: own, stack: alone, .. } = self.states[state as usize];
        if stack == StackId::EMPTY {
            return (own, alone);
        }
        *self.at_stacks.entry((stack, state)).or_insert_with(|| {
            let frame_table = &mut builder.frame_table;
            let telling = frame_table.representative_frame(builder.stacks.unwind(stack).map(|(_, frame)| frame));
            // Its binaries may come later, and name it in the tables.
            let unnamed =
                builder.stacks.unwind(stack).filter(|&(_, frame)| frame_table.location(frame).instruction.is_some());
            let unnamed = unnamed.min_by_key(|&(_, frame)| frame_table.is_kernel(frame));
            if let Some((cut, _)) = unnamed.filter(|_| telling.is_none()) {
                return (own, if state.is_blocked() { cut } else { builder.stacks.push(cut, own) });
            }
            let Some((cut, frame)) = builder.stacks.unwind(stack).find(|&(_, frame)| Some(frame) == telling) else {
                return (own, alone);
            };
            if !state.is_blocked() {
                return (own, builder.stacks.push(cut, own));
            }
            let location = frame_table.location(frame_table.function_of(frame));
            (
                frame_table.intern_at(
                    frame_table.get(frame).name,
                    frame_table.get(own).category,
                    Some(state.color()),
                    location,
                ),
                cut,
            )
        })
    }

    #[inline]
    pub fn args(&mut self, state: ThreadState, cpu: Option<u32>, builder: &mut Builder) -> Option<ArgsId> {
        let OfState { args, member, .. } = &mut self.states[state as usize];
        args.get(cpu, member, builder)
    }

    /// `duration` is none for a span that is open at an end, and so weighs nothing.
    #[inline]
    pub fn weigh(&mut self, state: ThreadState, duration: Option<i64>) -> u32 {
        let of = &mut self.states[duration.map_or(ThreadState::Unknown, |_| state) as usize];
        of.total = of.total.saturating_add(duration.unwrap_or(0));
        of.weights
    }

    pub fn add_totals(&self, builder: &mut Builder) {
        for (state, rates) in self.states.iter().zip(RATES) {
            let metrics = builder.metrics.list[self.first_metric..].iter_mut().zip(rates);
            metrics.for_each(|(metric, rate)| metric.total += rate * state.total as f64);
        }
    }
}
