//! Counts the bytes that the engine holds for a plain Trace Event file: once it is read, at the peak, and at rest.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    io::Read,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use import::{Decompressor, Format, Importer};

struct Counting;

static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

#[expect(unsafe_code, reason = "an allocator cannot be written without it; this one only counts")]
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(LIVE.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        LIVE.fetch_sub(layout.size(), Relaxed);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("name a file")?;
    let (mut file, mut piece) = (std::fs::File::open(&path)?, vec![0; 1 << 16]);
    let mut importer = Importer::new(Format::TRACE_EVENT);
    while let len @ 1.. = file.read(&mut piece)? {
        importer.push(&piece[..len])?;
    }
    let (staged, estimate) = (LIVE.load(Relaxed), importer.peak_bytes() as usize);
    let file = importer.finish(Decompressor::default())?;
    let (at_rest, slices) = (LIVE.load(Relaxed), file.totals.slices);
    drop(file.args);
    let without_args = LIVE.load(Relaxed);
    drop(file.flows);
    let rows = LIVE.load(Relaxed);

    println!("{path}: {slices} slices");
    for (what, bytes) in [
        ("staged", staged),
        ("peak", PEAK.load(Relaxed)),
        ("estimated peak", estimate),
        ("at rest", at_rest),
        ("  rows and index", rows),
        ("  args", at_rest - without_args),
        ("  flows", without_args - rows),
    ] {
        println!("{what:18}{:6.0} MB{:7.1} a slice", bytes as f64 / 1e6, bytes as f64 / slices as f64);
    }
    Ok(())
}
