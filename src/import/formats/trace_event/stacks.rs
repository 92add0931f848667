//! The stacks of events and samples: `sf` names an entry of the section `stackFrames`, and `stack` lists the frames.

use foldhash::HashMap;
use json::{Object, Value, quoted};
use model::{ArgsId, Builder, CodeLocation, FrameId, StackId};

use super::{
    fields::{Field, Fields},
    values::{self, is_empty_value},
};
use crate::frames::{self, ParsedFrame};

/// Of the stack in an event's args. Many events can name one deep stack.
const MAX_STACK_BYTES: usize = 8192;

const ARG_KEYS: [&[u8]; 2] = [b"\"stack\"", b"\"endStack\""];
/// Stands in for a stack until `stackFrames` has been read, which is usually after the events.
const REFERENCE: &[u8] = b"{\"sf\":";

/// Stores the args of an event that has a stack, with the stack as their first member.
#[inline(never)]
pub fn store_args(fields: &Fields, builder: &mut Builder) -> Option<ArgsId> {
    let mut members = Vec::new();
    for (key, stack) in ARG_KEYS.into_iter().zip([&fields[Field::Stack], &fields[Field::EndStack]]) {
        match stack {
            _ if is_empty_value(stack) => {}
            [b'[' | b'{', ..] => members.push([key, b":", stack].concat()),
            _ => members.push([key, b":", REFERENCE, stack, b"}"].concat()),
        }
    }
    match &fields[Field::Args] {
        args if is_empty_value(args) => {}
        [b'{', inner @ .., b'}'] => members.push(inner.into()),
        other => members.push([b"\"args\":", other].concat()),
    }
    (!members.is_empty()).then(|| builder.args.add(&[b"{", &members.join(&b',')[..], b"}"].concat()))
}

/// From a list of names or addresses, root first.
pub fn from_list(list: &[u8], builder: &mut Builder) -> StackId {
    Value { token: list, ..Value::default() }.items().fold(StackId::EMPTY, |stack, frame| {
        let label = ParsedFrame { name: &frame.text(), ..ParsedFrame::default() }.frame(builder);
        builder.stacks.push(stack, label)
    })
}

enum Entry {
    Unresolved { frame: FrameId, parent: Option<u64> },
    Resolved(StackId),
}

/// The section `stackFrames`, by id.
#[derive(Default)]
pub struct StackFrames(HashMap<u64, Entry>);

impl StackFrames {
    pub fn read(&mut self, section: Value, builder: &mut Builder) {
        for (id, frame) in section.object().0.into_iter().filter(|(_, frame)| frame.damage.is_none()) {
            let frame = frame.object();
            let parent = Some(frame.get("parent").whole()).filter(|parent| !is_empty_value(parent)).map(values::id);
            self.0.insert(values::id(id), Entry::Unresolved { frame: intern_frame(&frame, builder), parent });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The stack whose leaf has this id.
    pub fn stack(&mut self, leaf: u64, offset: u64, builder: &mut Builder) -> StackId {
        let (mut path, mut next) = (Vec::new(), Some(leaf));
        let mut stack = loop {
            let Some(id) = next else { break StackId::EMPTY };
            // Taking each entry out on the way up ends a cycle of parents.
            match self.0.remove(&id) {
                Some(Entry::Unresolved { frame, parent }) => {
                    path.push((id, frame));
                    next = parent;
                }
                Some(Entry::Resolved(stack)) => {
                    self.0.insert(id, Entry::Resolved(stack));
                    break stack;
                }
                None => {
                    let unknown = frames::unknown(offset, builder);
                    break builder.stacks.push(StackId::EMPTY, unknown);
                }
            }
        };
        for (id, frame) in path.into_iter().rev() {
            stack = builder.stacks.push(stack, frame);
            self.0.insert(id, Entry::Resolved(stack));
        }
        stack
    }

    /// Replaces the references that [`store_args`] left in `args`. None if there are none.
    pub fn resolve_args(&mut self, args: &[u8], offset: u64, builder: &mut Builder) -> Option<Vec<u8>> {
        let (mut resolved, mut rest) = (Vec::new(), args);
        for key in ARG_KEYS {
            // The first byte is the object's brace or a comma.
            let value = rest.get(1..).and_then(|member| member.strip_prefix(key)?.strip_prefix(b":"));
            let Some((value, stack)) = value.and_then(|value| Some((value, Value::first_in(value, 0)?))) else {
                continue;
            };
            resolved.extend_from_slice(&rest[..rest.len() - value.len() + stack.offset]);
            match stack.whole().strip_prefix(REFERENCE).and_then(|id| id.strip_suffix(b"}")) {
                Some(id) => resolved.extend(to_json(self.stack(values::id(id), offset, builder), builder).bytes()),
                None => resolved.extend_from_slice(stack.token),
            }
            rest = &value[stack.offset + stack.token.len()..];
        }
        (!resolved.is_empty()).then(|| [&resolved, rest].concat())
    }
}

/// Hermes appends the position of the call to a name, as in `render(app.js:12:3)`, and gives the function's own beside it.
fn intern_frame(frame: &Object, builder: &mut Builder) -> FrameId {
    let (text, category) = (frame.get("name").text(), frame.get("category").text());
    let [line, column, first_line, first_column] = ["line", "column", "funcLine", "funcColumn"]
        .map(|key| frame.get(key).integer().and_then(|number| u32::try_from(number).ok()).unwrap_or(0));
    let located = text.strip_suffix(&format!(":{line}:{column})")).and_then(|start| start.split_once('('));
    let (name, file) = located.unwrap_or((&text, ""));
    let location = match located {
        Some(_) => CodeLocation { line, declared_at: (first_line, first_column), ..CodeLocation::default() },
        None => CodeLocation::default(),
    };
    let name = if name.is_empty() { "(anonymous)" } else { name };
    ParsedFrame { name, category: &category, file, location, ..ParsedFrame::default() }.frame(builder)
}

/// Root first. If it is too long, the frames nearest the root are left out.
fn to_json(stack: StackId, Builder { stacks, frame_table, .. }: &Builder) -> String {
    let (mut frames, mut bytes) = (Vec::new(), 0);
    for (_, frame) in stacks.unwind(stack) {
        let (name, location) = (frame_table.name(frame), frame_table.location(frame));
        let frame = match frame_table.text(location.file) {
            "" => name.into(),
            file => format!("{name} ({file}:{})", location.line),
        };
        bytes += frame.len() + "\"\",".len();
        if bytes > MAX_STACK_BYTES {
            frames.push(quoted("…"));
            break;
        }
        frames.push(quoted(&frame));
    }
    frames.reverse();
    format!("[{}]", frames.join(","))
}
