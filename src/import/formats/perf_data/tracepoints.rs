//! Decodes the payloads of tracepoints by the formats that the file has copied from tracefs.

use crate::sched::SwitchDetails;
use foldhash::HashMap;
use model::Builder;

use crate::{
    bytes::Bytes,
    sched::{Context, MAX_CPUS, SchedEvent, SchedEvents, Stage, codes},
};

struct Field {
    name: String,
    offset: usize,
    size: usize,
    /// It only says where in the payload its text is.
    is_indirect: bool,
}

pub struct Tracepoint {
    pub name: String,
    fields: Vec<Field>,
}

/// Of a line such as `field:char comm[16]; offset:8; size:16; signed:0;`.
fn field(line: &str) -> Option<Field> {
    let mut parts = line.split(';').map(str::trim);
    let declaration = parts.next()?.strip_prefix("field:")?;
    let mut number = |key| parts.next()?.strip_prefix(key)?.parse().ok();
    let name = declaration.rsplit([' ', '*']).next()?.split('[').next()?.into();
    Some(Field {
        name,
        offset: number("offset:")?,
        size: number("size:")?,
        is_indirect: declaration.starts_with("__data_loc"),
    })
}

/// By id. The formats are text, so the binary framing around them can be ignored.
pub fn formats(tracing_data: &[u8]) -> HashMap<u64, Tracepoint> {
    const MAX_FIELDS: usize = 64;
    let format = |text: &str| {
        let mut lines = text.lines();
        let (name, id) = (lines.next()?.into(), lines.next()?.strip_prefix("ID: ")?.parse().ok()?);
        Some((id, Tracepoint { name, fields: lines.filter_map(field).take(MAX_FIELDS).collect() }))
    };
    String::from_utf8_lossy(tracing_data).split("name: ").filter_map(format).collect()
}

#[derive(Clone, Copy)]
pub struct Payload<'a>(pub &'a Tracepoint, pub &'a [u8]);

impl<'a> Payload<'a> {
    fn bytes(self, name: &str) -> Option<&'a [u8]> {
        let Field { offset, size, is_indirect, .. } = self.0.fields.iter().find(|field| field.name == name)?;
        let mut bytes = Bytes(self.1.get(*offset..)?.get(..*size)?);
        if !is_indirect {
            return Some(bytes.0);
        }
        let (start, len) = (bytes.u16()?, bytes.u16()?);
        self.1.get(usize::from(start)..)?.get(..usize::from(len))
    }

    fn number(self, name: &str) -> Option<u64> {
        Some(self.bytes(name)?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte)))
    }

    fn text(self, name: &str) -> Option<&'a [u8]> {
        Some(Bytes(self.bytes(name)?).c_string())
    }

    pub fn context(self) -> Context {
        match self.number("common_flags") {
            Some(flags) if flags & 0x48 != 0 => Context::Hard,
            Some(flags) if flags & 0x10 != 0 => Context::Soft,
            Some(_) => Context::Task,
            None => Context::Untold,
        }
    }

    /// None if it lacks a field.
    pub fn event(self, recording: &mut SchedEvents, builder: &mut Builder) -> Option<SchedEvent> {
        let mut task = |id, name| Some(recording.in_payload(self.number(id)? as u32, self.text(name), builder));
        let cpu = |name| self.number(name).map(|cpu| cpu as u32).filter(|&cpu| cpu < MAX_CPUS);
        let request = |stage| {
            let (sector, transfer) =
                codes::request(self.text("rwbs")?, self.number("sector")?, self.number("nr_sector")? as u32);
            Some(SchedEvent::Request { device: self.number("dev")? as u32, sector, transfer: transfer.at(stage) })
        };
        let intern =
            |text: &[u8], builder: &mut Builder| builder.frame_table.intern_string(&String::from_utf8_lossy(text));
        Some(match &*self.0.name {
            "sched_switch" => SchedEvent::Switch {
                left: task("prev_pid", "prev_comm")?,
                details: self.number("prev_state").map(|bits| SwitchDetails {
                    state: codes::state(bits),
                    letters: codes::letters(bits),
                    priority: self.number("next_prio").map(|priority| priority as i16),
                })?,
                came: task("next_pid", "next_comm")?,
            },
            "sched_waking" => SchedEvent::Waking { target: task("pid", "comm")?, target_cpu: cpu("target_cpu") },
            "sched_wakeup" => SchedEvent::Wakeup { target: task("pid", "comm")?, target_cpu: cpu("target_cpu") },
            "sched_wakeup_new" => SchedEvent::FirstWakeup { target: task("pid", "comm")? },
            "sched_process_fork" => SchedEvent::Fork { child: task("child_pid", "child_comm")? },
            "sched_process_exit" | "sched_process_free" => SchedEvent::Nothing {},
            "sched_process_exec" => SchedEvent::Exec {
                thread: task("pid", "")?,
                old: task("old_pid", "")?,
                file: intern(self.text("filename")?, builder),
            },
            "block_rq_insert" => request(Stage::Insert)?,
            "block_rq_issue" => request(Stage::Issue)?,
            "block_rq_complete" => request(Stage::Complete)?,
            "irq_handler_entry" => {
                SchedEvent::Interrupt { context: Context::Hard, name: intern(self.text("name")?, builder) }
            }
            "local_timer_entry" => SchedEvent::Interrupt { context: Context::Hard, name: intern(b"timer", builder) },
            "softirq_entry" => {
                let name = codes::SOFT_INTERRUPTS.get(self.number("vec")? as usize)?;
                SchedEvent::Interrupt { context: Context::Soft, name: intern(name.as_bytes(), builder) }
            }
            "irq_handler_exit" | "local_timer_exit" => SchedEvent::Resume { context: Context::Hard },
            "softirq_exit" => SchedEvent::Resume { context: Context::Soft },
            "cpu_frequency" => SchedEvent::Frequency { cpu: cpu("cpu_id")?, kilohertz: self.number("state")? as u32 },
            _ => SchedEvent::Other {},
        })
    }
}
