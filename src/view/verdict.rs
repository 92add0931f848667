//! A thread's waits, and how parallel some work was, in plain words.

use api::{
    parallelism::Parallelism,
    trace::CauseKind,
    units::{counted, duration, seconds},
    waits::{Blocker, Wait, WaitAnalysis},
};

pub fn total(waits: &[Wait]) -> i64 {
    waits.iter().map(|wait| wait.time).sum()
}

fn time(nanoseconds: i64) -> String {
    duration(nanoseconds as f64)
}

fn waiting_for(wait: &Wait) -> String {
    let Wait { blocker, name, doing, .. } = wait;
    match (blocker, doing) {
        (Blocker::Thread { .. }, Some((function, 0.8..))) => format!("waiting for {name} in {function}"),
        (Blocker::Thread { .. }, Some((function, 0.5..))) => format!("waiting for {name}, mostly in {function}"),
        (Blocker::Cause(CauseKind::Timer), _) => "waiting for timers".into(),
        (Blocker::Cause(CauseKind::Interrupt), _) if !name.starts_with("interrupt ") => "waiting for interrupts".into(),
        (Blocker::Cause(_), _) if ["disk", "network"].contains(&&**name) => format!("waiting for the {name}"),
        (Blocker::Unknown, _) => "for a reason that the file does not record".into(),
        _ => format!("waiting for {name}"),
    }
}

fn behind(wait: &Wait) -> String {
    match wait.blocker {
        Blocker::Thread { .. } => format!("behind {}", wait.name),
        Blocker::Nobody => "while that CPU was idle".into(),
        _ => "behind threads unknown".into(),
    }
}

/// "212 ms; 152 ms of that …", with a second part if the first is not most of it.
fn split(waits: &[Wait], describe: fn(&Wait) -> String) -> String {
    let (whole, first) = (total(waits), &waits[0]);
    let second = waits.get(1).filter(|second| 3 * first.time < 2 * whole && 5 * second.time > whole);
    let rest = second.map_or(String::new(), |wait| format!(", and {} {}", time(wait.time), describe(wait)));
    let part = if time(first.time) == time(whole) { "all".into() } else { time(first.time) };
    format!("; {part} of that {}{rest}.", describe(first))
}

/// The larger kind of wait comes first. The other is left out if it is slight.
pub fn verdict(WaitAnalysis { name, waits, cpu_contenders, time_breakdown, open_sleeps, .. }: &WaitAnalysis) -> String {
    let (blocked, runnable) = (total(waits), total(cpu_contenders));
    let was_blocked = || format!("was blocked {}{}", time(blocked), split(waits, waiting_for));
    let was_queued = || format!("waited {} for a CPU{}", time(runnable), split(cpu_contenders, behind));
    let closed = match (blocked, runnable) {
        _ if time_breakdown.is_empty() => format!("{name} did not exist in this range."),
        (0, 0) => format!("{name} has no wait with both ends recorded."),
        (0, _) if *open_sleeps == [0; 2] => format!("{name} never blocked, but {}", was_queued()),
        (0, _) => format!("{name} {}", was_queued()),
        _ if 10 * runnable < blocked => format!("{name} {}", was_blocked()),
        _ if runnable <= blocked => format!("{name} {} It also {}", was_blocked(), was_queued()),
        _ => format!("{name} {} It {}", was_queued(), was_blocked()),
    };
    let lifetime: i64 = time_breakdown.iter().map(|line| line.time).sum();
    let [first, last] = open_sleeps.map(|sleep| (5 * sleep > lifetime).then(|| time(sleep)));
    let first = first.map(|time| format!(" It slept through the first {time}."));
    let last = last.map(|time| format!(" It was still blocked when the recording ended, after {time}."));
    [Some(closed), first, last].into_iter().flatten().collect()
}

/// A line for each kind of time, in seconds.
pub fn breakdown_as_tsv(blame: &WaitAnalysis) -> String {
    let lines = blame.time_breakdown.iter().map(|line| (&*line.title, line.time));
    let whole = ("Total", lines.clone().map(|line| line.1).sum());
    let lines = lines.chain([whole]).map(|(title, time)| format!("{title}\t{}\n", seconds(time, 9)));
    "category\tseconds\n".to_owned() + &lines.collect::<String>()
}

/// How parallel a range was, and then how that is worked out.
pub fn parallelism(parallelism: &Parallelism) -> [String; 2] {
    if parallelism.threads == 0 {
        return ["No thread was busy here.".into(), String::new()];
    }
    let (average, threads) = (format!("{:.2}", parallelism.average()), counted(parallelism.threads.into(), "thread"));
    let most = parallelism.by_count.len() - 1;
    // More threads than CPUs could never all be busy.
    let (room, divisor, peak) = match (most as u32..parallelism.threads).contains(&parallelism.cpus) {
        true => (
            parallelism.cpus,
            counted(parallelism.cpus.into(), "CPU"),
            format!(", on {}", counted(parallelism.cpus.into(), "CPU")),
        ),
        false => {
            let peak =
                if most < parallelism.threads as usize { format!(", and at most {most}") } else { String::new() };
            let aside = match parallelism.coordinators {
                0 => String::new(),
                count => format!(" (without {})", counted(count.into(), "coordinator")),
            };
            (parallelism.threads, format!("{threads} that did work{aside}"), peak)
        }
    };
    let share = format!("{:.0}%", 100.0 * parallelism.average() / f64::from(room));
    let [busy, elapsed] = [parallelism.busy(), parallelism.elapsed as f64].map(duration);
    [
        format!(
            "On average {average} of {threads} {} busy{peak}: {share} parallelism.",
            if parallelism.threads == 1 { "was" } else { "were" }
        ),
        format!("{busy} busy ÷ {elapsed} elapsed = {average}; {average} ÷ {divisor} = {share}"),
    ]
}
