//! What processes and threads are called, and which thread is whose. That may be said at any time.

use api::trace::base_name;
use foldhash::HashMap;
use model::{Builder, ProcessId, RecordedId, ThreadId};
use store::InOrder;

use crate::{
    sched::SchedEvents,
    wire::{Decoded, Value, decode, repeated},
};

#[derive(Clone, Copy)]
pub struct Identified {
    pub id: ThreadId,
    pub pid: i64,
    pub tid: i64,
}

impl Identified {
    pub fn new(pid: i64, tid: i64, builder: &mut Builder) -> Self {
        Self { id: builder.thread(RecordedId::Number(pid), RecordedId::Number(tid)), pid, tid }
    }
}

/// Names are given again at the end, since they go before the kernel's, which are cut short.
#[derive(Default)]
pub struct ProcessTable {
    /// By pid: the name, and whether a descriptor gave it.
    processes: HashMap<i64, (String, bool)>,
    /// By the kernel's tid: the pid and the name.
    threads: HashMap<i64, (i64, String)>,
    /// By tid, what descriptors say of the same. None if they disagree, as sandboxes' do.
    described: HashMap<i64, Option<(i64, String)>>,
}

// By Chrome's numbers. A trace that was filtered for privacy has no other names.
const PROCESS_TYPES: [&str; 7] = ["", "Browser", "Renderer", "Utility", "Zygote", "Sandbox helper", "GPU Process"];
const THREAD_TYPES: [&str; 12] = [
    "",
    "Main",
    "IO",
    "Background worker",
    "Foreground worker",
    "Foreground blocking worker",
    "Background blocking worker",
    "Thread pool service",
    "Compositor",
    "Viz compositor",
    "Compositor worker",
    "Service worker",
];

fn type_name(names: &[&'static str], types: [Value; 2]) -> &'static str {
    types.into_iter().find_map(|value| names.get(value.number? as usize)).copied().unwrap_or_default()
}

/// Some programs put all their arguments in the first, and Chrome gives that as its name. Its type tells its processes apart.
fn program(command: &str) -> String {
    let path = command.split(" -").next().unwrap_or(command);
    let kind = command.split(' ').find_map(|word| word.strip_prefix("--type="));
    [if path.starts_with('/') { base_name(path) } else { path }].into_iter().chain(kind).collect::<Vec<_>>().join(" ")
}

impl ProcessTable {
    fn name_process(&mut self, pid: i64, name: &str, is_described: bool) {
        if !name.is_empty() && self.processes.get(&pid).is_none_or(|&(_, is_final)| is_described || !is_final) {
            self.processes.insert(pid, (name.into(), is_described));
        }
    }

    fn add_thread(&mut self, tid: i64, pid: i64, name: &str) {
        let known = self.threads.entry(tid).or_default();
        known.0 = pid;
        if !name.is_empty() {
            known.1 = name.into();
        }
    }

    pub fn take_tree(&mut self, tree: &[u8]) -> Decoded {
        for process in repeated(tree, 1).map(|value| value.message()) {
            decode!(process => pid = 1);
            self.name_process(pid.int(), &program(&repeated(process, 3).next().unwrap_or_default().text()), false);
            self.add_thread(pid.int(), pid.int(), "");
        }
        for thread in repeated(tree, 2) {
            decode!(thread.message() => tid = 1, name = 2, pid = 3);
            self.add_thread(tid.int(), pid.int(), &name.text());
        }
        Ok(())
    }

    pub fn take_process(&mut self, descriptor: &[u8], of_chrome: &[u8], builder: &mut Builder) -> Decoded<ProcessId> {
        decode!(descriptor => pid = 1, sort_index = 3, old_type = 4, name = 6);
        decode!(of_chrome => new_type = 1);
        if !self.processes.contains_key(&pid.int()) {
            self.name_process(pid.int(), type_name(&PROCESS_TYPES, [new_type, old_type]), false);
        }
        let (process, command) =
            (builder.process(RecordedId::Number(pid.int())), repeated(descriptor, 2).next().unwrap_or_default().text());
        self.name_process(pid.int(), &program(&command), false);
        let name = name.text();
        self.name_process(pid.int(), &if name.starts_with('/') { program(&name) } else { name.into() }, true);
        if let Some((name, _)) = self.processes.get(&pid.int()) {
            let name = builder.frame_table.intern_string(name);
            builder.name_process(process, name);
        }
        for label in repeated(descriptor, 8) {
            let tag = builder.frame_table.intern_string(&label.text());
            builder.tag_process(process, tag);
        }
        sort_index.number.inspect(|_| builder.rank_process(process, sort_index.int()));
        Ok(process)
    }

    pub fn take_thread(&mut self, descriptor: &[u8], of_chrome: &[u8], builder: &mut Builder) -> Decoded<Identified> {
        decode!(descriptor => pid = 1, tid = 2, sort_index = 3, old_type = 4, name = 5);
        decode!(of_chrome => new_type = 1, is_sandboxed = 3);
        let (thread, name) = (Identified::new(pid.int(), tid.int(), builder), name.text());
        let known = self.described.entry(thread.tid).or_insert(Some((thread.pid, String::new())));
        known.take_if(|(pid, _)| *pid != thread.pid || is_sandboxed.uint() != 0);
        let is_unnamed = known.as_ref().is_none_or(|(_, name)| name.is_empty());
        let name = if name.is_empty() && is_unnamed { type_name(&THREAD_TYPES, [new_type, old_type]) } else { &name };
        if !name.is_empty() {
            known.iter_mut().for_each(|(_, known_name)| *known_name = name.into());
            let name = builder.frame_table.intern_string(name);
            builder.name_thread(thread.id, name);
        }
        sort_index.number.inspect(|_| builder.rank_thread(thread.id, sort_index.int()));
        Ok(thread)
    }

    pub fn tell(&mut self, recording: &mut SchedEvents, builder: &mut Builder) {
        for (tid, (pid, name)) in
            std::mem::take(&mut self.described).into_iter().filter_map(|(tid, thread)| Some((tid, thread?)))
        {
            if self.threads.get(&tid).is_none_or(|&(known_pid, _)| known_pid == pid) {
                self.add_thread(tid, pid, &name);
            }
        }
        for (&tid, (pid, name)) in self.threads.iter().in_order_by(|a, b| a.0.cmp(b.0)) {
            if let (Ok(tid @ 1..), Ok(pid)) = (u32::try_from(tid), u32::try_from(*pid)) {
                let program = self.processes.get(&tid.into()).map_or("", |(name, _)| name);
                recording.in_header(Some(tid), program.as_bytes(), Some(pid), builder);
                recording.in_payload(tid, Some(name.as_bytes()).filter(|name| !name.is_empty()), builder);
            }
        }
    }

    pub fn name_all(self, builder: &mut Builder) {
        for (pid, (name, _)) in self.processes.into_iter().in_order_by(|a, b| a.0.cmp(&b.0)) {
            let (process, name) = (builder.process(RecordedId::Number(pid)), builder.frame_table.intern_string(&name));
            builder.name_process(process, name);
        }
    }
}
