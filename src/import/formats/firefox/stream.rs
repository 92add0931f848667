//! Finds the processes, threads and tables in the text as it comes.

use json::Stop;
use model::{Builder, DiagnosticKind};

use super::{
    contents::{Contents, TableName},
    process::{Inherited, Process},
    stacks::{Code, Tables},
    table::{Column, Table},
};
use crate::{
    endings::{TRAILING_TEXT, refuse_if_empty},
    error::ImportError,
    json_stream::{Input, JsonStream, Step, Visitor},
    outline::{MAX_MOMENTS, outline},
};

const UNREAD: DiagnosticKind = DiagnosticKind::info("unread-section", "The profile contains data that is not shown.");
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy)]
pub enum Level {
    Process,
    Processes,
    Threads,
    Thread,
    Shared,
    Strings,
    Table(TableName),
    Column(Column),
    /// It is not read, and may be too large to hold.
    Skipped,
}

#[derive(Default)]
pub struct ProfileFile {
    /// Those that are open, the outermost first.
    processes: Vec<Process>,
    /// These two are being read.
    contents: Contents,
    table: Table,
    has_begun: bool,
    /// A recording of Firefox's old Performance panel has its profile under a key, beside lists of its own.
    is_recording: bool,
    recording_lists: Vec<(u64, String)>,
}

type Outcome = Result<Step<Level>, Stop>;

fn is_container(input: &Input) -> bool {
    input.starts_with(b'[') || input.starts_with(b'{')
}

fn skip(input: &mut Input) -> Outcome {
    if is_container(input) { Ok(Step::Enter(Level::Skipped)) } else { input.skip() }
}

fn has_items(input: &Input) -> Result<bool, Stop> {
    let mut cursor = input.cursor;
    Ok(input.starts_with(b'[') && cursor.enter(b'[')? && cursor.has_item()?)
}

impl ProfileFile {
    fn begin_process(&mut self, inherited: Option<Inherited>, input: &mut Input, builder: &mut Builder) -> Outcome {
        if self.processes.len() > MAX_DEPTH {
            let offset = input.offset();
            return skip(input).inspect(|_| builder.diagnostics.add(&UNREAD, offset, "processes within processes"));
        } else if !input.starts_with(b'{') {
            return skip(input);
        }
        self.processes.push(Process::within(inherited));
        self.has_begun = true;
        Ok(Step::Enter(Level::Process))
    }

    /// Old versions have a child's profile in a string.
    fn read_quoted_process(&mut self, input: &mut Input, builder: &mut Builder) -> Outcome {
        let (offset, text) = (input.offset(), input.value()?.text());
        if text.trim_start().starts_with('{') {
            self.has_begun = false;
            *self = JsonStream::new(std::mem::take(self), offset).end(text.as_bytes(), builder);
            self.has_begun = true;
        }
        Ok(Step::Taken)
    }

    fn begin_child(&mut self, input: &mut Input, builder: &mut Builder) -> Outcome {
        let inherited =
            self.processes.last_mut().map_or(Some(Inherited::default()), |parent| parent.settle(false, builder));
        self.begin_process(inherited, input, builder)
    }

    fn member_of_process(&mut self, key: &[u8], input: &mut Input, builder: &mut Builder) -> Outcome {
        let is_outermost = self.processes.len() == 1;
        match key {
            b"threads" if input.starts_with(b'[') => Ok(Step::Enter(Level::Threads)),
            b"processes" if input.starts_with(b'[') => Ok(Step::Enter(Level::Processes)),
            b"shared" if input.starts_with(b'{') => Ok(Step::Enter(Level::Shared)),
            b"profile" if is_outermost && input.starts_with(b'{') => {
                self.is_recording = true;
                self.begin_process(Some(Inherited::default()), input, builder)
            }
            b"meta" | b"libs" | b"counters" => {
                let value = input.value()?;
                if let Some(process) = self.processes.last_mut() {
                    process.members.add(key, value);
                }
                Ok(Step::Taken)
            }
            b"markers" | b"frames" | b"memory" | b"ticks" if is_outermost && has_items(input)? => {
                self.recording_lists.push((input.offset(), String::from_utf8_lossy(key).into()));
                skip(input)
            }
            _ => skip(input),
        }
    }

    fn member_of_thread(&mut self, key: &[u8], input: &mut Input, builder: &mut Builder) -> Outcome {
        match key {
            _ if let Some(name) = TableName::of(key).filter(|_| input.starts_with(b'{')) => {
                self.table = Table::at(input.offset());
                Ok(Step::Enter(Level::Table(name)))
            }
            b"stringArray" | b"stringTable" if input.starts_with(b'[') => {
                self.contents.strings = Some(Default::default());
                Ok(Step::Enter(Level::Strings))
            }
            b"samples" => {
                self.contents.is_too_old = has_items(input)?;
                skip(input)
            }
            b"jsAllocations" | b"nativeAllocations" | b"jsTracer" if is_container(input) => {
                let offset = input.offset();
                skip(input).inspect(|_| builder.diagnostics.add(&UNREAD, offset, &String::from_utf8_lossy(key)))
            }
            b"name" | b"pid" | b"tid" | b"isMainThread" | b"processName" | b"processType" | b"eTLD+1" | b"libs" => {
                self.contents.members.add(key, input.value()?);
                Ok(Step::Taken)
            }
            _ => skip(input),
        }
    }
}

impl Visitor for ProfileFile {
    type Level = Level;

    fn value(&mut self, level: Option<Level>, key: &[u8], input: &mut Input, builder: &mut Builder) -> Outcome {
        match level {
            Some(Level::Column(column))
                if column != Column::Data && self.table.add_numbers(column, &mut input.cursor) => {}
            Some(Level::Column(column)) => self.table.add_cell(column, json::Value::of(input.cursor.token()?)),
            Some(Level::Strings) => self.contents.strings.get_or_insert_default().push(input.cursor.token()?),
            Some(Level::Skipped) => {
                input.cursor.numbers(|_| true);
                if !input.starts_with(b',') {
                    input.cursor.skip()?;
                }
            }
            Some(Level::Table(_)) if input.starts_with(b'[') => {
                return Ok(Step::Enter(Column::named(key).map_or(Level::Skipped, Level::Column)));
            }
            Some(Level::Table(_)) => self.table.add_member(key, input.value()?),
            Some(Level::Thread | Level::Shared) => return self.member_of_thread(key, input, builder),
            Some(Level::Threads | Level::Processes) if input.starts_with(b'"') => {
                return self.read_quoted_process(input, builder);
            }
            Some(Level::Threads) if input.starts_with(b'{') => {
                self.contents.offset = input.offset();
                return Ok(Step::Enter(Level::Thread));
            }
            Some(Level::Threads) => return skip(input),
            Some(Level::Process) => return self.member_of_process(key, input, builder),
            None if self.has_begun => {
                builder.diagnostics.add(&TRAILING_TEXT, input.offset(), "");
                return Ok(Step::End);
            }
            None | Some(Level::Processes) => return self.begin_child(input, builder),
        }
        Ok(Step::Taken)
    }

    fn leave(&mut self, level: Level, builder: &mut Builder) {
        match (level, self.processes.last_mut()) {
            (Level::Table(name), _) => {
                self.table.end();
                *self.contents.table(name) = Some(std::mem::take(&mut self.table).into());
            }
            (Level::Shared, Some(process)) => {
                process.shared = Some(Code::new(Tables::new(&mut std::mem::take(&mut self.contents), None)).into())
            }
            (Level::Thread, Some(process)) => {
                process.threads.push(std::mem::take(&mut self.contents));
                process.report_threads(false, builder);
            }
            (Level::Process, _) => match (self.processes.pop(), self.processes.last_mut()) {
                (Some(process), Some(parent)) if process.inherited.is_none() => parent.children.push(process),
                (process, _) => process.into_iter().for_each(|process| process.finish(builder)),
            },
            _ => {}
        }
    }

    fn outline(&self, builder: &Builder) -> Option<Builder> {
        Some(outline(builder.sampled_leaves(MAX_MOMENTS)))
    }

    fn finish(self, builder: &mut Builder) -> Result<(), ImportError> {
        for (offset, key) in self.recording_lists.iter().filter(|_| self.is_recording) {
            builder.diagnostics.add(&UNREAD, *offset, key);
        }
        builder.metadata.display_names.key_args = &["name", "eventType", "URI", "filename", "message"];
        refuse_if_empty(builder, ImportError::NoSamples)
    }

    fn peak_bytes(&self) -> u64 {
        3 * (self.processes.iter().map(Process::bytes).sum::<usize>() + self.contents.bytes() + self.table.bytes())
            as u64
    }
}
