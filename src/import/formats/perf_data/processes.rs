//! Follows what each process has mapped and what each thread is called, and so turns addresses into frames.

use std::{collections::BTreeMap, rc::Rc};

use api::trace::KERNEL_SYMBOLS;
use foldhash::HashMap;
use model::{AddressKind, Builder, CodeLocation, Instruction, Mapping, StackId, Stacks, StringId};

use super::records::{Address, Change};
use crate::frames::ParsedFrame;

/// The mappings of a process at some time, by their starts. A child shares its parent's until either changes them.
#[derive(Clone, Default)]
struct Space {
    /// It changes with the mappings.
    version: u32,
    mappings: Rc<BTreeMap<u64, Mapping>>,
}

#[derive(Default)]
pub struct Processes {
    spaces: HashMap<u32, Space>,
    versions: u32,
    names: HashMap<u32, Rc<[u8]>>,
    /// By the version of a space and a stack of addresses.
    stacks: HashMap<(u32, StackId), StackId>,
    /// By version, its place among those that snapshots refer to.
    kept_spaces: HashMap<u32, u32>,
    /// How many mappings have been copied.
    pub copied: usize,
}

impl Processes {
    pub fn apply(&mut self, change: Change) {
        match change {
            Change::Map { pid, mapping } => {
                let space = self.spaces.entry(pid).or_default();
                self.copied += if Rc::strong_count(&space.mappings) > 1 { space.mappings.len() } else { 0 };
                let mappings = Rc::make_mut(&mut space.mappings);
                // It replaces whatever part of the others it covers.
                let covered =
                    mappings.range(..mapping.end).rev().map(|(_, &old)| old).take_while(|old| old.end > mapping.start);
                for old in covered.collect::<Vec<_>>() {
                    mappings.remove(&old.start);
                    let after = Mapping { start: mapping.end, file_offset: old.offset_of(mapping.end), ..old };
                    let parts =
                        [Mapping { end: mapping.start, ..old }, after].into_iter().filter(|part| part.start < part.end);
                    mappings.extend(parts.map(|part| (part.start, part)));
                }
                mappings.insert(mapping.start, mapping);
                self.versions += 1;
                space.version = self.versions;
            }
            Change::Name { pid, tid, name, is_exec } => {
                self.names.insert(tid, name);
                if is_exec {
                    self.spaces.remove(&pid);
                }
            }
            Change::Fork { parent: [parent_pid, parent_tid], child: [pid, tid] } => {
                self.names.get(&parent_tid).cloned().map(|name| self.names.insert(tid, name));
                if pid != parent_pid {
                    self.spaces.insert(pid, self.spaces.get(&parent_pid).cloned().unwrap_or_default());
                }
            }
        }
    }

    pub fn name(&self, tid: Option<u32>) -> &[u8] {
        tid.and_then(|tid| self.names.get(&tid)).map_or(&[], |name| name)
    }

    /// The stack that stands for the callers in a snapshot.
    pub fn callers_in_snapshot(&mut self, pid: Option<u32>, snapshot: u32, builder: &mut Builder) -> StackId {
        let (space, snapshots) = (
            pid.and_then(|pid| self.spaces.get(&pid)).cloned().unwrap_or_default(),
            &mut builder.metadata.stack_snapshots,
        );
        snapshots.list[snapshot as usize].space = *self.kept_spaces.entry(space.version).or_insert_with(|| {
            self.copied += space.mappings.len();
            snapshots.spaces.push(space.mappings.values().copied().collect());
            snapshots.spaces.len() as u32 - 1
        });
        let (binary, folder) = (StringId::EMPTY, StringId::EMPTY);
        let instruction = Some(Instruction { binary, folder, address_kind: AddressKind::Callers { snapshot } });
        let frame = ParsedFrame {
            name: "[unknown]",
            location: CodeLocation { instruction, ..CodeLocation::default() },
            ..ParsedFrame::default()
        }
        .frame(builder);
        builder.stacks.push(StackId::EMPTY, frame)
    }

    /// `root` has further callers, if any.
    pub fn stack(
        &mut self,
        pid: Option<u32>,
        root: StackId,
        addresses: &Stacks<Address>,
        leaf: StackId,
        builder: &mut Builder,
    ) -> StackId {
        let space = pid.and_then(|pid| self.spaces.get(&pid));
        let key = |stack| (space.map_or(0, |space| space.version), stack);
        let (mut stack, mut new) = (root, Vec::new());
        for (prefix, address) in addresses.unwind(leaf) {
            if let Some(&known) = self.stacks.get(&key(prefix)).filter(|_| root == StackId::EMPTY) {
                stack = known;
                break;
            }
            new.push((prefix, address));
        }
        for (prefix, Address { value, is_kernel }) in new.into_iter().rev() {
            let mapping = space
                .and_then(|space| space.mappings.range(..=value).next_back())
                .filter(|(_, mapping)| value < mapping.end);
            let frame_table = &mut builder.frame_table;
            let frame = match mapping {
                _ if is_kernel => {
                    let list = frame_table.intern_string(KERNEL_SYMBOLS);
                    frame_table.unnamed(list, value)
                }
                Some((_, mapping)) => frame_table.unnamed(mapping.binary, mapping.offset_of(value)),
                None => frame_table.named("[unknown]", "", None),
            };
            stack = builder.stacks.push(stack, frame);
            if root == StackId::EMPTY {
                self.stacks.insert(key(prefix), stack);
            }
        }
        stack
    }
}
