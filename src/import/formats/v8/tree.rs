//! The nodes of a V8 profile. They name their children, name their parent, or nest.

use json::{Cursor, Stop, Value};
use model::{Builder, Category, CodeLocation, FrameId, StackId};
use store::DenseMap;

use crate::frames::{self, ParsedFrame};

#[derive(Default)]
pub struct Node {
    pub id: Option<i64>,
    /// None for the root, which is no frame.
    frame: Option<FrameId>,
    /// An index, if it is nested in its parent.
    outer: Option<usize>,
    pub hits: f64,
    pub bytes: f64,
    stack: Option<StackId>,
    /// Each line that was hit, after the number of hits on it and on those before.
    ticks: Vec<(u32, u32)>,
    samples_taken: u32,
}

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    /// These three are by the id of a node.
    indexes: DenseMap<usize>,
    parents: DenseMap<i64>,
    /// Of those that have been sampled and have no lines. It is far smaller than the nodes, so a lookup stays in the cache.
    stacks: DenseMap<StackId>,
}

/// A node that is being read.
#[derive(Default)]
struct Open {
    index: usize,
    name: String,
    url: String,
    /// From 1, or 0 if unknown.
    position: [u32; 2],
    parent: Option<i64>,
    children: Vec<i64>,
    is_in_children: bool,
}

impl Tree {
    /// Reads a node and all that nest in it, without recursion. `first_line` is the number of a file's first line.
    pub fn read_node(&mut self, cursor: &mut Cursor, first_line: i64, builder: &mut Builder) -> Result<(), Stop> {
        let mut open = Vec::new();
        let outcome = self.read_nested(cursor, first_line, &mut open, builder);
        // Damage among the children leaves their ancestors good.
        open.into_iter().filter(|node| node.is_in_children).for_each(|node| self.close(node, builder));
        outcome
    }

    fn read_nested(
        &mut self,
        cursor: &mut Cursor,
        first_line: i64,
        open: &mut Vec<Open>,
        builder: &mut Builder,
    ) -> Result<(), Stop> {
        open.extend(self.begin(cursor, None)?);
        while let Some(node) = open.last_mut() {
            if node.is_in_children {
                if !cursor.has_item()? {
                    node.is_in_children = false;
                } else if cursor.peek()? == b'{' {
                    let outer = Some(node.index);
                    open.extend(self.begin(cursor, outer)?);
                } else {
                    node.children.push(cursor.integer()?);
                }
                continue;
            }
            match cursor.key()? {
                None => open.pop().into_iter().for_each(|node| self.close(node, builder)),
                Some(b"id") => self.nodes[node.index].id = Some(cursor.integer()?),
                Some(b"parent") => node.parent = Value::of(cursor.token()?).integer(),
                Some(b"children") => node.is_in_children = cursor.enter(b'[')?,
                Some(b"hitCount") => self.nodes[node.index].hits = cursor.real()?.unwrap_or(0.0),
                Some(b"selfSize") => self.nodes[node.index].bytes = cursor.real()?.unwrap_or(0.0),
                Some(b"positionTicks") => cursor.items(&mut |cursor| self.nodes[node.index].read_ticks(cursor))?,
                Some(b"callFrame") => cursor.members(&mut |cursor, key| node.describe(cursor, key, 0))?,
                Some(key) => node.describe(cursor, key, first_line)?,
            }
        }
        Ok(())
    }

    fn begin(&mut self, cursor: &mut Cursor, outer: Option<usize>) -> Result<Option<Open>, Stop> {
        Ok(cursor.enter(b'{')?.then(|| {
            self.nodes.push(Node { outer, ..Node::default() });
            Open { index: self.nodes.len() - 1, ..Open::default() }
        }))
    }

    fn close(&mut self, open: Open, builder: &mut Builder) {
        let (name, color) = match &*open.name {
            "" => ("(anonymous)", None),
            name @ ("(idle)" | "(program)") => (name, Some(Category::PLACEHOLDER.color)),
            name @ "(garbage collector)" => (name, Some(Category::RUNTIME_GC.color)),
            name => (name, None),
        };
        let [line, column] = if open.url.is_empty() && color.is_some() { [0; 2] } else { open.position };
        let location = CodeLocation { declared_at: (line, column), ..CodeLocation::default() };
        let node = &mut self.nodes[open.index];
        node.frame = (name != "(root)")
            .then(|| ParsedFrame { name, file: &open.url, color, location, ..ParsedFrame::default() }.frame(builder));
        if let Some(id) = node.id {
            self.indexes.insert(id as u64, open.index);
            for (child, parent) in
                open.parent.map(|parent| (id, parent)).into_iter().chain(open.children.iter().map(|&child| (child, id)))
            {
                self.parents.insert(child as u64, parent);
            }
        }
    }

    /// The stack of the next sample of the node with this id. `line` is zero if the sample has none of its own.
    #[inline(always)]
    pub fn stack_of_sample(&mut self, id: i64, line: u32, offset: u64, builder: &mut Builder) -> StackId {
        let known = self.stacks.get(id as u64).copied().filter(|_| line == 0);
        known.unwrap_or_else(|| self.stack_from_node(id, line, offset, builder))
    }

    fn stack_from_node(&mut self, id: i64, line: u32, offset: u64, builder: &mut Builder) -> StackId {
        let Some(&index) = self.indexes.get(id as u64) else { return unknown_stack(offset, builder) };
        let stack = self.stack_of(index, offset, builder);
        if self.nodes[index].ticks.is_empty() {
            self.stacks.insert(id as u64, stack);
        }
        let line = Some(line).filter(|&line| line > 0).or_else(|| self.nodes[index].next_line());
        line.map_or(stack, |line| at_line(stack, line, builder))
    }

    #[inline]
    pub fn stack_of(&mut self, index: usize, offset: u64, builder: &mut Builder) -> StackId {
        self.nodes[index].stack.unwrap_or_else(|| self.resolve(index, offset, builder))
    }

    #[inline(never)]
    fn resolve(&mut self, mut index: usize, offset: u64, builder: &mut Builder) -> StackId {
        let mut path = Vec::new();
        let mut stack = loop {
            // Marking it at once is what ends a cycle of parents.
            if let Some(stack) = self.nodes[index].stack.replace(StackId::EMPTY) {
                self.nodes[index].stack = Some(stack);
                break if stack == StackId::EMPTY && self.nodes[index].frame.is_some() {
                    unknown_stack(offset, builder)
                } else {
                    stack
                };
            }
            path.push(index);
            let Node { id, outer, .. } = self.nodes[index];
            index = match (
                outer,
                id.and_then(|id| self.parents.get(id as u64)).map(|&parent| self.indexes.get(parent as u64)),
            ) {
                (Some(parent), _) | (_, Some(Some(&parent))) => parent,
                (_, Some(None)) => break unknown_stack(offset, builder),
                (_, None) => break StackId::EMPTY,
            };
        };
        for index in path.into_iter().rev() {
            stack = self.nodes[index].frame.map_or(stack, |frame| builder.stacks.push(stack, frame));
            self.nodes[index].stack = Some(stack);
        }
        stack
    }
}

fn unknown_stack(offset: u64, builder: &mut Builder) -> StackId {
    let frame = frames::unknown(offset, builder);
    builder.stacks.push(StackId::EMPTY, frame)
}

fn at_line(stack: StackId, line: u32, builder: &mut Builder) -> StackId {
    let Some((caller, leaf)) = builder.stacks.split(stack) else { return stack };
    let leaf = builder.frame_table.at_line(leaf, line);
    builder.stacks.push(caller, leaf)
}

impl Node {
    fn read_ticks(&mut self, cursor: &mut Cursor) -> Result<(), Stop> {
        let (mut line, mut ticks) = (0, 0);
        cursor.members(&mut |cursor, key| match key {
            b"line" => cursor.integer().map(|number| line = number.max(0) as u32),
            b"ticks" => cursor.integer().map(|number| ticks = number.max(0) as u32),
            _ => cursor.skip(),
        })?;
        self.ticks.push((self.ticks.last().map_or(0, |last| last.0).saturating_add(ticks), line));
        Ok(())
    }

    /// V8 says how often each line was hit, but not when. Dealing the hits out by a prime stride gives each line its
    /// number over the whole profile, and about its share of any part.
    fn next_line(&mut self) -> Option<u32> {
        let hit = (u64::from(self.samples_taken) * 2_654_435_761).checked_rem(self.ticks.last()?.0.into())?;
        self.samples_taken += 1;
        Some(self.ticks[self.ticks.partition_point(|&(hits, _)| u64::from(hits) <= hit)].1)
    }
}

impl Open {
    fn describe(&mut self, cursor: &mut Cursor, key: &[u8], first_line: i64) -> Result<(), Stop> {
        let counted_from_one = |token| {
            Value::of(token).integer().and_then(|number| u32::try_from(number.checked_add(1 - first_line)?).ok())
        };
        match key {
            b"functionName" => self.name = cursor.text()?,
            b"url" => self.url = cursor.text()?,
            b"lineNumber" => self.position[0] = counted_from_one(cursor.token()?).unwrap_or(0),
            b"columnNumber" => self.position[1] = counted_from_one(cursor.token()?).unwrap_or(0),
            _ => cursor.skip()?,
        }
        Ok(())
    }
}
