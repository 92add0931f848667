//! JsonSlabs (`.jslb`), which samply and the Profiler now write: JSON whose long lists are set aside in binary.

use api::trace::Diagnostic;
use json_slabs::{DecodeError, MAGIC, ParsedFile, SlabPlaceholder, SlabPrimitive, SlabType};
use model::{Builder, DiagnosticKind};

use crate::error::MAX_WHOLE;

const BROKEN: DiagnosticKind =
    DiagnosticKind::data_loss("damaged", "The JsonSlabs file is truncated, damaged, or larger than 1 GiB as JSON.");
const PLACEHOLDER: &[u8] = b"{\"$s\":";

pub fn sniff(head: &[u8]) -> bool {
    head.starts_with(&MAGIC)
}

fn list<T: SlabPrimitive + serde::Serialize>(file: &ParsedFile, slab: SlabPlaceholder) -> Result<Vec<u8>, DecodeError> {
    Ok(serde_json::to_vec(&file.read::<T>(slab)?).unwrap_or_default())
}

fn expand(bytes: &[u8], json: &mut Vec<u8>) -> Option<()> {
    let file = ParsedFile::parse(bytes).ok()?;
    let (mut waiting, mut is_used) = (vec![file.root_json_bytes()], vec![false; file.slabs().len()]);
    while let Some(text) = waiting.pop().filter(|_| json.len() <= MAX_WHOLE) {
        let Some(start) = memchr::memmem::find(text, PLACEHOLDER) else {
            json.extend_from_slice(text);
            continue;
        };
        let end = start + memchr::memchr(b'}', &text[start..])?;
        let slab = SlabPlaceholder(str::from_utf8(&text[start + PLACEHOLDER.len()..end]).ok()?.trim().parse().ok()?);
        json.extend_from_slice(&text[..start]);
        waiting.push(&text[end + 1..]);
        let list = match file.slab_at(slab).ok()?.slab_type {
            SlabType::Json if std::mem::replace(&mut is_used[slab.index()], true) => return None,
            SlabType::Json => {
                waiting.push(file.read_subjson_bytes(slab).ok()?);
                continue;
            }
            SlabType::Int8 => list::<i8>,
            SlabType::Uint8 => list::<u8>,
            SlabType::Int16 => list::<i16>,
            SlabType::Uint16 => list::<u16>,
            SlabType::Int32 => list::<i32>,
            SlabType::Uint32 => list::<u32>,
            SlabType::Int64 => list::<i64>,
            SlabType::Uint64 => list::<u64>,
            SlabType::Float32 => list::<f32>,
            SlabType::Float64 => list::<f64>,
        };
        json.extend(list(&file, slab).ok()?);
    }
    (json.len() <= MAX_WHOLE).then_some(())
}

pub fn to_json(bytes: &[u8], builder: &mut Builder) -> Vec<u8> {
    let mut json = Vec::new();
    if expand(bytes, &mut json).is_none() {
        builder.diagnostics.add(&BROKEN, Diagnostic::NO_OFFSET, "");
    }
    json
}
