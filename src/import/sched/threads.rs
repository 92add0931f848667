//! Gives tasks their threads and processes in the builder, with their names, the busiest first.

use foldhash::HashMap;
use model::{Builder, ProcessId, RecordedId, StringId, ThreadId};

use super::recording::{EXITED_TASK, IDLE, Task};

/// Those that are no process. They come in this order: the first three before all processes, and the last two after.
#[derive(Clone, Copy)]
pub enum Group {
    Cpus,
    Disks,
    Sockets,
    /// Threads whose process the file does not tell.
    Threads,
    Idle,
    Frequencies,
}

impl Group {
    pub fn process(self, builder: &mut Builder) -> ProcessId {
        const NAMES: [&str; 6] = ["CPUs", "Disks", "Sockets", "Threads", "Idle", "CPU frequency"];
        let (process, name) =
            (builder.process(RecordedId::Nth(self as u32)), builder.frame_table.intern_string(NAMES[self as usize]));
        builder.name_process(process, name);
        builder.rank_process(
            process,
            self as i64 + if matches!(self, Self::Idle | Self::Frequencies) { 0 } else { i64::MIN },
        );
        process
    }
}

pub struct Threads<'a> {
    tasks: &'a [Task],
    ids: Vec<Option<ThreadId>>,
    untimed_ids: HashMap<u32, ThreadId>,
}

impl<'a> Threads<'a> {
    pub fn new(tasks: &'a [Task]) -> Self {
        Self { tasks, ids: vec![None; tasks.len()], untimed_ids: HashMap::default() }
    }

    #[inline]
    pub fn known(&self, task: u32) -> Option<ThreadId> {
        self.ids[task as usize]
    }

    #[inline]
    pub fn id(&mut self, task: u32, cpu: Option<u32>, builder: &mut Builder) -> ThreadId {
        self.known(task).unwrap_or_else(|| self.add(task, cpu, builder))
    }

    /// A track beside the task's own, since a track's samples all have times or all lack them.
    pub fn id_for_untimed(&mut self, task: u32, suffix: &str, builder: &mut Builder) -> ThreadId {
        let Task { tid, pid, name, lacks_tid, .. } = self.tasks[task as usize];
        *self.untimed_ids.entry(task).or_insert_with(|| {
            if pid.is_none() {
                Group::Threads.process(builder);
            }
            let process = pid.map_or(RecordedId::Nth(Group::Threads as u32), |pid| RecordedId::Number(pid.into()));
            let thread = builder.thread(process, RecordedId::Nth(self.tasks.len() as u32 + task));
            let tid = if lacks_tid || task == EXITED_TASK { String::new() } else { format!(" {tid}") };
            let name =
                builder.frame_table.intern_string(&format!("{}{tid} ({suffix})", builder.frame_table.text(name)));
            builder.name_thread(thread, name);
            builder.rank_thread(thread, 1);
            thread
        })
    }

    fn add(&mut self, task: u32, cpu: Option<u32>, builder: &mut Builder) -> ThreadId {
        let Task { tid, pid, name, lacks_tid, .. } = self.tasks[task as usize];
        let (process, key, name) = match task {
            IDLE => {
                Group::Idle.process(builder);
                let name =
                    builder.frame_table.intern_string(&cpu.map_or("swapper".into(), |cpu| format!("swapper/{cpu}")));
                (RecordedId::Nth(Group::Idle as u32), RecordedId::Nth(cpu.unwrap_or(0)), name)
            }
            EXITED_TASK => (
                RecordedId::Nth(Group::Threads as u32),
                RecordedId::Nth(0),
                builder.frame_table.intern_string("(unknown task)"),
            ),
            _ => (
                pid.map_or(RecordedId::Nth(Group::Threads as u32), |pid| RecordedId::Number(pid.into())),
                if lacks_tid { RecordedId::Nth(task) } else { RecordedId::Number(tid.into()) },
                name,
            ),
        };
        if process == RecordedId::Nth(Group::Threads as u32) {
            Group::Threads.process(builder);
        }
        let thread = builder.thread(process, key);
        if name != StringId::EMPTY {
            builder.name_thread(thread, name);
        }
        self.ids[task as usize] = Some(thread).filter(|_| task != IDLE);
        thread
    }

    /// `busy` is by task. A process goes by the name of its first thread. If that is not in the file, its busiest
    /// is named beside its pid.
    pub fn finish(self, busy: &[i64], builder: &mut Builder) {
        let mut processes = HashMap::<Option<u32>, (i64, (i64, StringId))>::default();
        for ((task, id), &busy) in self.tasks.iter().zip(self.ids).zip(busy) {
            id.inspect(|&id| builder.rank_thread(id, -busy));
            let (total, namer) = processes.entry(task.pid).or_insert((0, (-1, StringId::EMPTY)));
            let claim = if task.pid == Some(task.tid) { i64::MAX } else { busy };
            *total = total.saturating_add(busy);
            *namer = if claim > namer.0 && task.name != StringId::EMPTY { (claim, task.name) } else { *namer };
        }
        let knows_processes = processes.keys().any(Option::is_some);
        for (pid, (total, (claim, name))) in processes {
            let process = match pid {
                Some(pid) => builder.process(RecordedId::Number(pid.into())),
                None if knows_processes => Group::Threads.process(builder),
                None => continue,
            };
            let name =
                if pid.is_some() { name } else { builder.frame_table.intern_string("Threads of unknown processes") };
            if pid.is_some() && claim < i64::MAX {
                builder.tag_process(process, name)
            } else {
                builder.name_process(process, name)
            }
            builder.rank_process(process, -total);
        }
    }
}
