//! From an event's id for its stack to named frames. Java's are those of gprofng's user view.

use foldhash::HashMap;

use super::{
    binaries::Binaries,
    frameinfo::{FrameInfo, Language},
    java::Method,
    log::Log,
    map::{Code, Map},
};
use crate::{
    import::frames::Frame,
    model::{Builder, Color, LabelId, Problem, StackId},
};

const BROKEN: Problem = Problem::warning(
    "broken-stack",
    "Stacks are missing, or their links lead nowhere or in a circle. Their events count, with the frames that are left.",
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

pub struct Stacks<'a, 'b> {
    pub log: &'a Log<'a>,
    pub founder: &'a str,
    pub info: FrameInfo,
    pub map: Map<'a>,
    pub methods: HashMap<u64, Method>,
    pub binaries: &'a mut Binaries<'b>,
    pub known: Known,
}

/// Each by its epoch in the map too.
#[derive(Default)]
pub struct Known {
    stacks: HashMap<(u64, u32, Role), StackId>,
    addresses: HashMap<(i64, u32), (LabelId, bool)>,
    methods: HashMap<u64, LabelId>,
}

fn remark(name: &str, builder: &mut Builder) -> LabelId {
    Frame { name, color: Some(Color::LIGHT_GREY), ..Frame::default() }.label(builder)
}

impl Stacks<'_, '_> {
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
    fn frames(&mut self, id: u64, time: i64, role: Role, builder: &mut Builder) -> Vec<LabelId> {
        let mut words = Vec::new();
        let mut is_whole = (self.info.has(id) || id == 0) & self.info.words(id, Language::Java, &mut words);
        let has_java_leaf = words.get(1).is_some_and(|&method| self.methods.contains_key(&(method as u64)));
        let frames = if self.log.is_java && (role == Role::JvmSystem || role == Role::Native && !has_java_leaf) {
            vec![remark("<JVM-System>", builder)]
        } else if words.len() >= 2 {
            words.chunks_exact(2).map(|pair| self.method(pair[1], builder)).collect()
        } else {
            is_whole &= self.info.words(id, Language::Native, &mut words);
            self.native(&words, time, builder)
        };
        if !is_whole {
            builder.notes.add(&BROKEN, Problem::NOWHERE, "");
        }
        frames
    }

    fn method(&mut self, id: i64, builder: &mut Builder) -> LabelId {
        *self.known.methods.entry(id as u64).or_insert_with(|| match self.methods.get(&(id as u64)) {
            Some(Method { name, file }) => Frame { name, file, category: "java", ..Frame::default() }.label(builder),
            None => remark(if id == TRUNCATED { "<Truncated-stack>" } else { "<no Java callstack recorded>" }, builder),
        })
    }

    fn native(&mut self, words: &[i64], time: i64, builder: &mut Builder) -> Vec<LabelId> {
        // On x86 the collector has itself moved each return address back to its call.
        let call_size = if self.log.arch == "aarch64" { 4 } else { 0 };
        let mut frames = Vec::new();
        for (depth, &word) in words.iter().enumerate() {
            match word {
                SPARC_MARKER => {}
                TRUNCATED => frames.push(remark("<Truncated-stack>", builder)),
                UNWINDING_FAILED => frames.push(remark("<Stack-unwind-failed>", builder)),
                _ => {
                    let (frame, is_stub) =
                        self.address(if depth == 0 { word } else { word.wrapping_sub(call_size) }, time, builder);
                    frames.extend((depth > 0 || !is_stub || words.len() == 1).then_some(frame));
                }
            }
        }
        frames
    }

    fn address(&mut self, address: i64, time: i64, builder: &mut Builder) -> (LabelId, bool) {
        let key = (address, self.map.epoch(time));
        self.known.addresses.get(&key).copied().unwrap_or_else(|| {
            let found =
                match self.map.find(address as u64, time).map(|it| (it.code, address as u64 - it.addresses.start)) {
                    Some((Code::File(path, start), into)) => {
                        self.binaries.frame(self.founder, path, start.wrapping_add(into), builder)
                    }
                    Some((Code::Named(name), _)) => (Frame { name, ..Frame::default() }.label(builder), false),
                    Some((Code::CompiledMethod(id), _)) => (self.method(id as i64, builder), false),
                    None => (remark("<Unknown>", builder), false),
                };
            self.known.addresses.insert(key, found);
            found
        })
    }
}
