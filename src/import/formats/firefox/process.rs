//! The profile of one process, or a processed profile. Its threads are reported as soon as all that they refer to has come.

use std::rc::Rc;

use json::Object;
use model::{Builder, DiagnosticKind, ProcessId, RecordedId, ThreadId};

use super::{
    contents::{Contents, Members, TableName},
    counters,
    markers::{self, Schemas},
    profile::{Profile, key},
    samples,
    stacks::{self, Code, Libraries, Tables},
};

const TOO_OLD: DiagnosticKind = DiagnosticKind::warning("too-old", "Threads in the pre-2015 format were skipped.");

/// What a process takes from the one that it is in.
#[derive(Clone, Default)]
pub struct Inherited {
    /// Of the outermost process, in milliseconds.
    first_start: Option<f64>,
    schemas: Option<Rc<Schemas>>,
    depth: u32,
}

#[derive(Default)]
pub struct Process {
    /// None for as long as the process around it has not said it.
    pub inherited: Option<Inherited>,
    /// `meta`, `libs` and `counters`.
    pub members: Members,
    pub shared: Option<Box<Code>>,
    /// These have yet to be reported.
    pub threads: Vec<Contents>,
    pub children: Vec<Process>,
    /// From `meta` and from `libs`, once they are needed.
    profile: Option<(Profile, Inherited)>,
    libraries: Option<Libraries>,
    first_process: Option<ProcessId>,
}

impl Process {
    pub fn within(inherited: Option<Inherited>) -> Self {
        Self { inherited, ..Self::default() }
    }

    /// Reads `meta`, unless that cannot be done yet. Gives what its children inherit.
    pub fn settle(&mut self, is_whole: bool, builder: &mut Builder) -> Option<Inherited> {
        if self.profile.is_none() {
            let Inherited { first_start, schemas, depth } = self.inherited.clone()?;
            let meta = Some(self.members.object().get("meta")).filter(|meta| meta.is_there() || is_whole)?.object();
            let first_start = if depth == 0 { meta.get("startTime").real() } else { first_start };
            if let Some(milliseconds) = first_start.filter(|milliseconds| (1e11..4e12).contains(milliseconds)) {
                builder.metadata.clock_base = Some((milliseconds * 1e3) as i64 * 1000);
            }
            let inherited =
                Inherited { first_start, schemas: Some(Rc::new(Schemas::new(&meta, schemas))), depth: depth + 1 };
            self.profile = Some((Profile::new(&meta, first_start), inherited));
        }
        self.profile.as_ref().map(|(_, inherited)| inherited.clone())
    }

    /// Reports the threads that have come, unless they must wait.
    pub fn report_threads(&mut self, is_whole: bool, builder: &mut Builder) -> Option<()> {
        let Inherited { schemas, depth, .. } = self.settle(is_whole, builder)?;
        if self.libraries.is_none() {
            self.libraries = Some(stacks::libraries(
                Some(self.members.object().get("libs")).filter(|libs| libs.is_there() || is_whole)?,
            ));
        }
        if self.shared.is_none() && !is_whole && self.threads.first()?.strings.is_none() {
            return None;
        }
        let ((profile, _), libraries, schemas) = (self.profile.as_ref()?, self.libraries.as_ref()?, schemas?);
        for mut thread in self.threads.drain(..) {
            if thread.is_too_old {
                builder.diagnostics.add(&TOO_OLD, thread.offset, "");
                continue;
            }
            let shared = self.shared.as_ref().map(|code| &code.tables);
            let mut own =
                (thread.has_own_code() || shared.is_none()).then(|| Code::new(Tables::new(&mut thread, shared)));
            let (samples, markers) = (thread.take(TableName::Samples), thread.take(TableName::Markers));
            let (code, members) = (own.as_mut().or(self.shared.as_deref_mut())?, thread.members.object());
            let id = identify(&members, thread.offset, depth, builder);
            self.first_process.get_or_insert(builder.process_of(id));
            samples::read(&samples, id, profile, libraries, code, builder);
            markers::read(&markers, (id, members.get("name").text()), profile, &schemas, &code.tables, builder);
        }
        Some(())
    }

    /// Reports the rest, once it is whole and has what it inherits.
    pub fn finish(mut self, builder: &mut Builder) {
        self.report_threads(true, builder);
        let Some((profile, inherited)) = &self.profile else { return };
        for counter in self.members.object().get("counters").items() {
            counters::read(counter, self.first_process, profile, builder);
        }
        self.children
            .into_iter()
            .for_each(|child| Self { inherited: Some(inherited.clone()), ..child }.finish(builder));
    }

    pub fn bytes(&self) -> usize {
        let shared = self.shared.iter().map(|code| code.tables.bytes());
        let waiting = self.threads.iter().map(Contents::bytes).chain(self.children.iter().map(Self::bytes));
        size_of::<Self>() + self.members.bytes() + waiting.chain(shared).sum::<usize>()
    }
}

/// Threads stand in the order of the file, with their process's main thread first. A process stands before those in it.
fn identify(thread: &Object, offset: u64, depth: u32, builder: &mut Builder) -> ThreadId {
    let (pid, tid) = (key(thread.get("pid"), builder), key(thread.get("tid"), builder));
    let (id, name) = (
        builder.thread(pid.unwrap_or(RecordedId::Nth(0)), tid.unwrap_or(RecordedId::Nth(offset as u32))),
        thread.get("name").text(),
    );
    let (process, is_main) = (builder.process_of(id), thread.get("isMainThread").is_true() || name == "GeckoMain");
    let [name, process_name, location] =
        [name, thread.either(&["processName", "processType"]).text(), thread.get("eTLD+1").text()]
            .map(|text| builder.frame_table.intern_string(&text));
    builder.name_thread(id, name);
    builder.rank_thread(id, if is_main { -1 } else { offset as i64 });
    if is_main || thread.get("processName").is_there() {
        builder.name_process(process, process_name);
        builder.tag_process(process, location);
    }
    builder.rank_process(process, i64::from(depth) << 32 | process.index() as i64);
    id
}
