//! Turns the threads, classes and stacks of a chunk's pools into those of the model, each once.

use std::rc::Rc;

use foldhash::HashMap;
use model::{Builder, DiagnosticKind, FrameId, FrameTable, RecordedId, StackId, ThreadId};

use super::values::{Value, Values};
use crate::frames::ParsedFrame;

const TRUNCATED: DiagnosticKind = DiagnosticKind::warning(
    "truncated-stacks",
    "Deep stacks lack their outermost frames. Record with -XX:FlightRecorderOptions=stackdepth=256, or more.",
);
pub const PROCESS: RecordedId = RecordedId::Nth(0);

#[derive(Clone, Copy)]
struct Method {
    function: FrameId,
    /// Java leaves it out of its own stack traces, as it does the glue of a lambda.
    is_hidden: bool,
}

#[derive(Default)]
pub struct Constants {
    threads: HashMap<Option<u64>, (ThreadId, Rc<str>)>,
    classes: HashMap<Option<u64>, Rc<str>>,
    /// By the keys of the method and of the type of frame.
    methods: HashMap<[Option<u64>; 2], Method>,
    lines: HashMap<(FrameId, u32), FrameId>,
    stacks: HashMap<Option<u64>, StackId>,
}

/// From the JVM's form, such as `[Ljava/lang/String;`.
fn source_name(name: &str) -> String {
    let element = name.trim_start_matches('[');
    let brackets = "[]".repeat(name.len() - element.len());
    let element = match element {
        _ if brackets.is_empty() => element,
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        _ => element.strip_prefix('L').unwrap_or(element).trim_end_matches(';'),
    };
    element.replace('/', ".") + &brackets
}

impl Constants {
    pub fn thread<'a>(&mut self, values: &Values<'a>, thread: Value<'a>, builder: &mut Builder) -> (ThreadId, Rc<str>) {
        let declare = || {
            let [java_name, os_name, java_id, os_id, is_virtual] =
                values.fields(thread, ["javaName", "osName", "javaThreadId", "osThreadId", "virtual"]);
            let name =
                Some(values.text(java_name)).filter(|name| !name.is_empty()).unwrap_or_else(|| values.text(os_name));
            // There may be millions, so they share a track.
            let (key, name) = match [is_virtual, os_id, java_id].map(|value| value.integer().unwrap_or(0)) {
                [1, ..] => (RecordedId::Nth(1), "Virtual threads".into()),
                [_, 0, 0] => (RecordedId::Nth(2), "(unknown thread)".into()),
                [_, 0, id] | [_, id, _] => (RecordedId::Number(id), name),
            };
            let (id, text) = (builder.thread(PROCESS, key), builder.frame_table.intern_string(&name));
            if !name.is_empty() {
                builder.name_thread(id, text);
            }
            (id, name.into())
        };
        self.threads.entry(thread.key()).or_insert_with(declare).clone()
    }

    /// Empty if there is none.
    pub fn class<'a>(&mut self, values: &Values<'a>, class: Value<'a>) -> Rc<str> {
        self.classes
            .entry(class.key())
            .or_insert_with(|| source_name(&values.text(values.get(class, "name"))).into())
            .clone()
    }

    fn method<'a>(&mut self, values: &Values<'a>, method: Value<'a>, kind: Value<'a>, builder: &mut Builder) -> Method {
        if let Some(&known) = self.methods.get(&[method.key(), kind.key()]) {
            return known;
        }
        let [class, name, is_hidden] = values.fields(method, ["type", "name", "hidden"]);
        let (class, name, kind_name) = (self.class(values, class), values.text(name), values.text(kind));
        // For native code, async-profiler gives the library as the class.
        let is_library = kind_name == "Native" && (class.ends_with(".so") || class.contains(".so."));
        let is_java = !matches!(&*kind_name, "C++" | "Kernel") && !class.is_empty() && !is_library;
        let (name, file) = match is_java {
            true => {
                (format!("{class}.{name}"), class.split('$').next().unwrap_or_default().replace('.', "/") + ".java")
            }
            false => (if name.is_empty() { "(unknown)".into() } else { name }, String::new()),
        };
        let category = if kind_name == "Kernel" { FrameTable::KERNEL } else { "" };
        let library = if is_java || class.is_empty() { category } else { &class };
        let function =
            ParsedFrame { name: &name, file: &file, library, category, ..ParsedFrame::default() }.frame(builder);
        let found = Method { function, is_hidden: is_hidden.integer() == Some(1) };
        self.methods.insert([method.key(), kind.key()], found);
        found
    }

    pub fn stack<'a>(&mut self, values: &Values<'a>, stack: Value<'a>, offset: u64, builder: &mut Builder) -> StackId {
        if let Some(&known) = self.stacks.get(&stack.key()) {
            return known;
        }
        let [is_truncated, list] = values.fields(stack, ["truncated", "frames"]);
        if is_truncated.integer() == Some(1) {
            builder.diagnostics.add(&TRUNCATED, offset, "");
        }
        let mut frames = Vec::new();
        for [method, line, kind] in values.rows(list, ["method", "lineNumber", "type"]) {
            let Method { function, is_hidden } = self.method(values, method, kind, builder);
            if !is_hidden || frames.is_empty() {
                let line = line.integer().and_then(|line| line.try_into().ok()).unwrap_or(0);
                frames.push(
                    *self.lines.entry((function, line)).or_insert_with(|| builder.frame_table.at_line(function, line)),
                );
            }
        }
        let id = frames.into_iter().rfold(StackId::EMPTY, |caller, frame| builder.stacks.push(caller, frame));
        self.stacks.insert(stack.key(), id);
        id
    }
}
