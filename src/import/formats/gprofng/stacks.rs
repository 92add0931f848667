//! From an event's id for its stack to frames. Native ones get their names later, from their binaries.

use api::trace::{Diagnostic, JavaView, base_name};
use foldhash::HashMap;
use model::{AddressKind, Builder, Category, CodeLocation, DiagnosticKind, FrameId, Instruction, StackId};

use super::{
    frameinfo::{FrameInfo, Language},
    java::Method,
    log::Log,
    map::{Code, Map},
};
use crate::frames::ParsedFrame;

const BROKEN: DiagnosticKind = DiagnosticKind::warning(
    "broken-stack",
    "Stacks are missing, or their references are broken or circular. Their events count, with the frames that are left.",
);
const TRUNCATED: i64 = -2;
const UNWINDING_FAILED: i64 = -3;
const SPARC_MARKER: i64 = -1;

/// What the log says of an event's thread.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Native,
    Java,
    JvmSystem,
}

pub struct Stacks<'a> {
    pub log: &'a Log<'a>,
    pub founder: &'a str,
    pub info: FrameInfo,
    pub map: Map<'a>,
    pub methods: HashMap<u64, Method>,
    pub known: Known,
}

/// Each by its epoch in the map too.
#[derive(Default)]
pub struct Known {
    stacks: HashMap<(u64, u32, Role), StackId>,
    addresses: HashMap<(i64, bool, u32), FrameId>,
    methods: HashMap<u64, FrameId>,
}

fn remark(name: &str, builder: &mut Builder) -> FrameId {
    ParsedFrame { name, color: Some(Category::PLACEHOLDER.color), ..ParsedFrame::default() }.frame(builder)
}

fn only_in(view: JavaView, frame: FrameId, builder: &mut Builder) -> FrameId {
    let (label, location) = (builder.frame_table.get(frame), builder.frame_table.location(frame));
    let name = builder.frame_table.text(label.name).to_owned();
    builder.frame_table.intern_like(frame, &name, CodeLocation { hidden_in: !view.bit(), ..location })
}

fn in_file(path: &str, founder: &str, offset: u64, is_call: bool, builder: &mut Builder) -> FrameId {
    let ([binary, folder], library) =
        ([path, founder].map(|text| builder.frame_table.intern_string(text)), base_name(path));
    let instruction =
        Some(Instruction { binary, folder, address_kind: AddressKind::InFile { offset, is_named: false, is_call } });
    let location = CodeLocation { address: offset, instruction, ..CodeLocation::default() };
    ParsedFrame { name: &format!("<static>@0x0 (<{library}>)"), library, location, ..ParsedFrame::default() }
        .frame(builder)
}

impl Stacks<'_> {
    #[inline]
    pub fn get(&mut self, id: u64, time: i64, role: Role, builder: &mut Builder) -> StackId {
        let key = (id, self.map.epoch(time), role);
        self.known.stacks.get(&key).copied().unwrap_or_else(|| {
            let frames = self.frames(id, time, role, builder);
            let stack = frames.iter().rfold(StackId::EMPTY, |caller, &frame| builder.stacks.push(caller, frame));
            self.known.stacks.insert(key, stack);
            stack
        })
    }

    /// Leaf first.
    #[inline(never)]
    fn frames(&mut self, id: u64, time: i64, role: Role, builder: &mut Builder) -> Vec<FrameId> {
        let mut words = Vec::new();
        let mut is_whole = (self.info.has(id) || id == 0) & self.info.words(id, Language::Java, &mut words);
        let has_java_leaf = words.get(1).is_some_and(|&method| self.methods.contains_key(&(method as u64)));
        let java: Vec<_> = words.chunks_exact(2).map(|pair| self.method(pair[1], builder)).collect();
        is_whole &= self.info.words(id, Language::Native, &mut words);
        let mut frames = self.native(&words, time, builder);
        if self.log.is_java {
            let is_system = role == Role::JvmSystem || role == Role::Native && !has_java_leaf;
            let system = [remark("<JVM-System>", builder)];
            let user = if is_system {
                &system[..]
            } else if java.is_empty() {
                &frames
            } else {
                &java
            };
            let expert = if has_java_leaf { &java } else { &frames };
            let views = [(JavaView::User, user), (JavaView::Expert, expert), (JavaView::Machine, &frames)];
            let all = views.into_iter().flat_map(|(view, frames)| frames.iter().map(move |&frame| (frame, view)));
            frames = all.map(|(frame, view)| only_in(view, frame, builder)).collect();
        }
        if !is_whole {
            builder.diagnostics.add(&BROKEN, Diagnostic::NO_OFFSET, "");
        }
        frames
    }

    fn method(&mut self, id: i64, builder: &mut Builder) -> FrameId {
        *self.known.methods.entry(id as u64).or_insert_with(|| match self.methods.get(&(id as u64)) {
            Some(Method { name, file }) => {
                ParsedFrame { name, file, category: "java", ..ParsedFrame::default() }.frame(builder)
            }
            None => remark(if id == TRUNCATED { "<Truncated-stack>" } else { "<no Java callstack recorded>" }, builder),
        })
    }

    fn native(&mut self, words: &[i64], time: i64, builder: &mut Builder) -> Vec<FrameId> {
        let mut frames = Vec::new();
        for (depth, &word) in words.iter().enumerate() {
            match word {
                SPARC_MARKER => {}
                TRUNCATED => frames.push(remark("<Truncated-stack>", builder)),
                UNWINDING_FAILED => frames.push(remark("<Stack-unwind-failed>", builder)),
                _ => frames.push(self.address(word, depth > 0, time, builder)),
            }
        }
        frames
    }

    fn address(&mut self, address: i64, is_call: bool, time: i64, builder: &mut Builder) -> FrameId {
        // On x86 the collector has itself moved each return address back to its call.
        let address = address.wrapping_sub(if is_call && self.log.arch == "aarch64" { 4 } else { 0 });
        let key = (address, is_call, self.map.epoch(time));
        self.known.addresses.get(&key).copied().unwrap_or_else(|| {
            let found = match self
                .map
                .find(address as u64, time)
                .map(|mapping| (mapping.code, address as u64 - mapping.addresses.start))
            {
                Some((Code::File(path, start), into)) => {
                    in_file(path, self.founder, start.wrapping_add(into), is_call, builder)
                }
                Some((Code::Named(name), _)) => ParsedFrame { name, ..ParsedFrame::default() }.frame(builder),
                Some((Code::CompiledMethod(id), _)) => self.method(id as i64, builder),
                None => remark("<Unknown>", builder),
            };
            self.known.addresses.insert(key, found);
            found
        })
    }
}
