//! Judges wakeups that have neither a stack nor flags, as those of `perf sched record`.
//!
//! A wakeup from an interrupt is logged under whichever thread was running. That thread is named as the waker only if it
//! then blocks at once, or wakes the same target far more often than chance explains. A sleep that looks like a timeout
//! needs both.

use api::trace::ThreadState;
use foldhash::HashMap;
use model::Builder;
use store::for_each;

use super::{
    entry::{Context, Entry, SchedEvent},
    recording::{Capabilities, IDLE},
};

/// A waker that blocks within this much of its own running time has handed over its CPU.
const MAX_SYNC_WAKER_RUN_TIME: i64 = 100_000;
/// Fewer of a kind than this are no pattern.
const MIN_REPEATS: u32 = 3;

/// Which interrupts a file gives no sign of.
#[derive(Clone, Copy, PartialEq)]
pub enum Ambiguity {
    All,
    /// It has the devices' handlers, but on x86 the timer's is an event of its own.
    Timers,
}

impl Ambiguity {
    pub fn of(survey: &Capabilities, builder: &Builder) -> Option<Self> {
        // Without the kernel's symbols, a stack does not show an interrupt.
        let has_stacks = builder
            .stacks
            .split(survey.wakeup_stack)
            .is_some_and(|(_, leaf)| builder.frame_table.name(leaf) != "[unknown]");
        let has_timer = survey.handler_names.iter().any(|&name| builder.frame_table.text(name).contains("timer"));
        match survey.has_resumes[Context::Hard as usize] {
            _ if has_stacks || survey.has_context_flags => None,
            true if has_timer => None,
            true => Some(Self::Timers),
            false => Some(Self::All),
        }
    }
}

struct Wakeup {
    /// The task that was running.
    waker: u32,
    target: u32,
    timeout: Option<i64>,
    is_hand_over: bool,
    /// No interrupt does that.
    unparks: bool,
}

#[derive(Default)]
struct Task {
    first_switch: Option<i64>,
    last_switch: i64,
    /// Of its runs that have ended.
    running_time: i64,
    running_since: Option<i64>,
    blocked_since: Option<i64>,
    /// Its wakeups of others since it last blocked, by index, each with its running time until then.
    recent_wakeups: Vec<(usize, i64)>,
}

impl Task {
    fn running_time_at(&self, time: i64) -> i64 {
        self.running_time.saturating_add(self.running_since.map_or(0, |since| time - since))
    }

    fn switch(&mut self, time: i64, runs: bool) {
        (self.running_time, self.running_since) = (self.running_time_at(time), runs.then_some(time));
        self.first_switch.get_or_insert(time);
        self.last_switch = time;
    }

    /// The chance that an interrupt on its CPU hits it.
    fn load(&self) -> f64 {
        self.running_time.max(1) as f64 / self.first_switch.map_or(1, |first| (self.last_switch - first).max(1)) as f64
    }
}

/// The timeout that a sleep of this length would have been asked for with. Programs ask for round times, and the kernel
/// adds its default timer slack of 50 µs.
fn timeout_of(sleep: i64) -> Option<i64> {
    const ROUND: i64 = 500_000;
    (sleep > ROUND && (40_000..=80_000).contains(&(sleep % ROUND))).then_some(sleep / ROUND * ROUND)
}

/// For each wakeup that the replay uses, in order, whether the running task may be named. `entries` are in time order.
pub fn supported(entries: impl Iterator<Item = Entry>, blindness: Ambiguity, survey: &Capabilities) -> Vec<bool> {
    let (wakeups, tasks) = collect(entries, survey);
    let mut timeouts = HashMap::<_, u32>::default();
    for_each(wakeups.iter().filter(|wakeup| wakeup.timeout.is_some()), |wakeup| {
        *timeouts.entry((wakeup.target, wakeup.timeout)).or_default() += 1
    });
    let is_timeout =
        |wakeup: &Wakeup| timeouts.get(&(wakeup.target, wakeup.timeout)).is_some_and(|&count| count >= MIN_REPEATS);

    let (mut by_target, mut by_pair) = (HashMap::<_, u32>::default(), HashMap::<_, u32>::default());
    for_each(wakeups.iter().filter(|wakeup| !is_timeout(wakeup)), |wakeup| {
        *by_target.entry(wakeup.target).or_default() += 1;
        *by_pair.entry((wakeup.waker, wakeup.target)).or_default() += 1;
    });
    let is_repeated = |wakeup: &Wakeup| {
        let Some(&count) = by_pair.get(&(wakeup.waker, wakeup.target)).filter(|&&count| count >= MIN_REPEATS) else {
            return false;
        };
        let needed_share = (3.0 * tasks[&wakeup.waker].load()).clamp(0.2, 0.75);
        f64::from(count) >= needed_share * f64::from(by_target[&wakeup.target])
    };

    let mut verdicts = Vec::with_capacity(wakeups.len());
    for_each(wakeups.iter(), |wakeup| {
        verdicts.push(match is_timeout(wakeup) {
            _ if wakeup.unparks => true,
            true => wakeup.is_hand_over && is_repeated(wakeup),
            false => blindness == Ambiguity::Timers || wakeup.is_hand_over || is_repeated(wakeup),
        })
    });
    verdicts
}

fn collect(entries: impl Iterator<Item = Entry>, survey: &Capabilities) -> (Vec<Wakeup>, HashMap<u32, Task>) {
    let (mut wakeups, mut tasks, mut occupants) =
        (Vec::<Wakeup>::new(), HashMap::<u32, Task>::default(), HashMap::default());
    for_each(entries, |Entry { time, cpu, task, what, .. }| match what {
        SchedEvent::Switch { left, details, came } => {
            let leaver = tasks.entry(left).or_default();
            leaver.switch(time, false);
            if details.state != Some(ThreadState::Runnable) {
                leaver.blocked_since = Some(time);
                for (index, running_time) in leaver.recent_wakeups.drain(..) {
                    wakeups[index].is_hand_over = leaver.running_time - running_time < MAX_SYNC_WAKER_RUN_TIME;
                }
            }
            let comer = tasks.entry(came).or_default();
            comer.switch(time, true);
            comer.blocked_since = None;
            occupants.extend(cpu.map(|cpu| (cpu, came)));
        }
        SchedEvent::Wakeup { .. } if survey.has_waking => {}
        SchedEvent::Waking { target, .. } | SchedEvent::Wakeup { target, .. } => {
            let waker = cpu.and_then(|cpu| occupants.get(&cpu).copied()).unwrap_or(task);
            let running = tasks.entry(waker).or_default();
            running.running_since.get_or_insert(time);
            if waker != IDLE {
                running.recent_wakeups.push((wakeups.len(), running.running_time_at(time)));
            }
            let since = tasks.entry(target).or_default().blocked_since.take();
            let unparks = since.is_some_and(|since| survey.parkings.contains(&(target, since)));
            let sleep = since.map(|since| time - since);
            wakeups.push(Wakeup { waker, target, timeout: sleep.and_then(timeout_of), is_hand_over: false, unparks });
        }
        _ => {}
    });
    (wakeups, tasks)
}
