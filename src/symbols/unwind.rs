//! Finds the callers in a snapshot of a stack, by the call frame information of the binaries at hand.

use std::{cell::LazyCell, rc::Rc};

use api::trace::{base_name, is_jit_map};
use foldhash::HashMap;
use framehop::{
    ExplicitModuleSectionInfo, Module, Unwinder as _,
    aarch64::{CacheAarch64, PtrAuthMask, UnwindRegsAarch64, UnwinderAarch64},
    x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64},
};
use model::{FrameTable, Mapping, Registers, StackSnapshots, StringId};
use object::{Object, ObjectSection};

use crate::find::{Finder, FoundFiles};

const MAX_FRAMES: usize = 1024;

type Section = Rc<[u8]>;

/// What unwinding needs of a binary.
struct Tables {
    sections: ExplicitModuleSectionInfo<Section>,
    /// What an offset in the file must be moved by to be the address of its code.
    shift: u64,
}

impl Tables {
    fn of(found: FoundFiles) -> Option<Self> {
        let elf = object::File::parse(&*found.main?.bytes).ok()?;
        let addresses = |name| {
            elf.section_by_name(name).map(|section| section.address()..section.address().saturating_add(section.size()))
        };
        let contents = |name| Some(elf.section_by_name(name)?.data().ok()?.into());
        let sections = ExplicitModuleSectionInfo {
            text_svma: addresses(".text"),
            got_svma: addresses(".got"),
            eh_frame_svma: addresses(".eh_frame"),
            eh_frame: contents(".eh_frame"),
            eh_frame_hdr_svma: addresses(".eh_frame_hdr"),
            eh_frame_hdr: contents(".eh_frame_hdr"),
            debug_frame: contents(".debug_frame"),
            ..ExplicitModuleSectionInfo::default()
        };
        let code = elf.section_by_name(".text")?;
        Some(Self { sections, shift: code.address().wrapping_sub(code.file_range()?.0) })
    }

    fn module(&self, mapping: Mapping) -> Module<Section> {
        let base = mapping.start.wrapping_sub(mapping.file_offset).wrapping_sub(self.shift);
        Module::new(String::new(), mapping.start..mapping.end, base, self.sections.clone())
    }
}

/// For one address space.
#[derive(Default)]
struct Space {
    x86: UnwinderX86_64<Section>,
    arm: UnwinderAarch64<Section>,
    /// By mapping, whether it has tables, once a frame has been found in it.
    has_tables: HashMap<usize, bool>,
}

pub(super) struct Unwinder<'a> {
    snapshots: &'a StackSnapshots,
    finder: &'a Finder<'a>,
    /// By binary.
    tables: HashMap<StringId, Option<Tables>>,
    spaces: HashMap<u32, Space>,
    caches: Box<(CacheX86_64, CacheAarch64)>,
    /// Each binary at which unwinding had to stop.
    pub lacking: Vec<StringId>,
}

impl<'a> Unwinder<'a> {
    pub fn new(snapshots: &'a StackSnapshots, finder: &'a Finder<'a>) -> Self {
        let (tables, spaces, caches, lacking) = Default::default();
        Self { snapshots, finder, tables, spaces, caches, lacking }
    }

    /// From the leaf's caller outward: the place of a mapping in the snapshot's space, and the offset of a call in its
    /// binary. It stops at a binary that is missing, since a guess would give stacks that never ran.
    pub fn callers(&mut self, snapshot: u32, frame_table: &FrameTable) -> Vec<(u32, u64)> {
        let snapshot = &self.snapshots.list[snapshot as usize];
        let (mappings, space) =
            (&self.snapshots.spaces[snapshot.space as usize], self.spaces.entry(snapshot.space).or_default());
        let Registers { instruction, stack, frame, link } = snapshot.registers;
        let memory = LazyCell::new(|| snapshot.memory());
        let mut read = |address: u64| {
            let rest = usize::try_from(address.wrapping_sub(stack)).ok().and_then(|at| memory.get(at..));
            rest.and_then(<[u8]>::first_chunk).map(|&word| u64::from_le_bytes(word)).ok_or(())
        };
        let mut x86 = UnwindRegsX86_64::new(instruction, stack, frame);
        let mut arm = link.map(|link| {
            UnwindRegsAarch64::new_with_ptr_auth_mask(
                PtrAuthMask::from_max_known_address((1 << 48) - 1),
                link,
                stack,
                frame,
            )
        });

        let (mut address, mut callers) =
            (Some(framehop::FrameAddress::from_instruction_pointer(instruction)), Vec::new());
        while let Some(at) = address.take().filter(|_| callers.len() < MAX_FRAMES) {
            let place = mappings.partition_point(|mapping| mapping.end <= at.address_for_lookup());
            let Some(&mapping) = mappings.get(place).filter(|mapping| mapping.start <= at.address_for_lookup()) else {
                break;
            };
            callers.extend(at.is_return_address().then(|| (place as u32, mapping.offset_of(at.address_for_lookup()))));

            let has_tables = *space.has_tables.entry(place).or_insert_with(|| {
                let tables = self.tables.entry(mapping.binary).or_insert_with(|| {
                    let tables = Tables::of(self.finder.find(frame_table.text(mapping.binary), ""));
                    self.lacking.extend(tables.is_none().then_some(mapping.binary));
                    tables
                });
                let module = tables.as_ref().map(|tables| tables.module(mapping));
                module
                    .map(
                        |module| {
                            if link.is_some() { space.arm.add_module(module) } else { space.x86.add_module(module) }
                        },
                    )
                    .is_some()
            });
            // Code from a JIT compiler has no tables, but keeps frame pointers.
            if has_tables || is_jit_map(base_name(frame_table.text(mapping.binary))) {
                let caller = match &mut arm {
                    Some(registers) => space.arm.unwind_frame(at, registers, &mut self.caches.1, &mut read),
                    None => space.x86.unwind_frame(at, &mut x86, &mut self.caches.0, &mut read),
                };
                address = caller.ok().flatten().and_then(framehop::FrameAddress::from_return_address);
            }
        }
        callers
    }
}
