//! Takes a file out of its codecs, a bounded amount at a time, and tells its format.

use model::DiagnosticKind;

use crate::{
    codecs::Codec,
    error::{ImportError, MAX_CODECS},
    head::SNIFF_BYTES,
    inflation::{INFLATED, INFLATION, is_overinflated},
    reader::Format,
    registry::{Detected, LoadRegistry, Readers, detect_common},
};

/// How much more an outer codec is asked for when the one inside it runs dry.
const REFILL_BYTES: usize = 1 << 18;

/// Bytes that wait for the next layer.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    taken: usize,
    /// No more will be added.
    ended: bool,
}

impl Buffer {
    fn waiting(&self) -> &[u8] {
        &self.bytes[self.taken..]
    }

    fn for_adding(&mut self) -> &mut Vec<u8> {
        self.bytes.drain(..std::mem::take(&mut self.taken));
        &mut self.bytes
    }
}

#[derive(Default)]
pub struct Decompressor {
    file: Buffer,
    /// Outermost first, each with what has come out of it.
    layers: Vec<(Box<dyn Codec>, Buffer)>,
    format: Option<Format>,
    fed_bytes: u64,
    text_bytes: u64,
    is_overinflated: bool,
}

impl Decompressor {
    /// Takes the next bytes of the file.
    pub fn feed(&mut self, bytes: impl Into<Vec<u8>>) {
        if !self.is_overinflated {
            let (bytes, waiting) = (bytes.into(), self.file.for_adding());
            self.fed_bytes += bytes.len() as u64;
            if waiting.is_empty() { *waiting = bytes } else { waiting.extend_from_slice(&bytes) }
        }
    }

    pub fn end(&mut self) {
        self.file.ended = true;
    }

    /// Whether the text differs from the file, once the format is known.
    pub fn is_compressed(&self) -> bool {
        !self.layers.is_empty()
    }

    /// How much of what was fed has not been looked at yet.
    pub fn unread_bytes(&self) -> u64 {
        self.file.waiting().len() as u64
    }

    /// None until enough has been fed. `registry` is awaited only for a file that is not plain Trace Event JSON.
    pub async fn format(&mut self, registry: impl LoadRegistry) -> Result<Option<Format>, ImportError> {
        while self.format.is_none() {
            let innermost = fill(&mut self.file, &mut self.layers, SNIFF_BYTES);
            let head = innermost.waiting();
            let is_all = innermost.ended;
            if head.len() < SNIFF_BYTES && !is_all {
                return Ok(None);
            }
            let head = &head[..head.len().min(SNIFF_BYTES)];
            let detected = match detect_common(head) {
                Some(detected) => Ok(detected),
                None => match (registry(Readers::Common).await?.detect)(head) {
                    Ok(Detected::Sqlite) => (registry(Readers::Sqlite).await?.detect)(head),
                    other => other,
                },
            };
            match detected {
                Ok(Detected::Format(format)) => self.format = Some(format),
                Ok(Detected::Sqlite) => unreachable!("its own registry has told its format"),
                Ok(Detected::Codec(_)) if self.layers.len() == MAX_CODECS => {
                    return Err(ImportError::TooManyCodecs);
                }
                Ok(Detected::Codec(codec)) => self.layers.push((codec, Buffer::default())),
                Err(error) => {
                    // Until its input has ended, a codec that is merely unfinished looks cut short.
                    let damage = self.layers.iter().find_map(|(codec, _)| codec.damage()).filter(|_| is_all);
                    return Err(match (error, damage) {
                        (ImportError::Empty | ImportError::Unrecognized(_), Some((diagnostic_kind, _))) => {
                            ImportError::NothingReadable(diagnostic_kind.text.into())
                        }
                        (error, _) => error,
                    });
                }
            }
        }
        Ok(self.format)
    }

    /// The next `len` bytes of text, or fewer at the end or if the file is its own text. None if more must be fed first, or there is no more.
    pub fn text(&mut self, len: usize) -> Option<&[u8]> {
        self.is_overinflated |= is_overinflated(self.text_bytes, self.fed_bytes - self.unread_bytes());
        if self.is_overinflated {
            return None;
        }
        let wanted = if self.is_compressed() { len.min(INFLATION.0 as usize) } else { 0 };
        let innermost = fill(&mut self.file, &mut self.layers, wanted);
        let (start, found) = (innermost.taken, innermost.waiting().len().min(len));
        if found == 0 || found < wanted && !innermost.ended {
            return None;
        }
        innermost.taken += found;
        self.text_bytes += found as u64;
        Some(&innermost.bytes[start..start + found])
    }

    pub(super) fn into_damage(self) -> Vec<(&'static DiagnosticKind, u64)> {
        let damage = self.layers.iter().filter_map(|(codec, _)| codec.damage());
        damage.chain(self.is_overinflated.then_some((&INFLATED, self.text_bytes))).collect()
    }
}

/// Decodes until `wanted` bytes wait in the innermost buffer or the input runs out, and returns that buffer.
fn fill<'a>(file: &'a mut Buffer, layers: &'a mut [(Box<dyn Codec>, Buffer)], wanted: usize) -> &'a mut Buffer {
    let Some(((codec, output), outer)) = layers.split_last_mut() else { return file };
    while output.waiting().len() < wanted && !output.ended {
        let input = fill(file, outer, REFILL_BYTES);
        let before = output.for_adding().len();
        let taken = codec.decode(input.waiting(), input.ended, &mut output.bytes);
        input.taken += taken;
        if taken == 0 && output.bytes.len() == before {
            output.ended = input.ended;
            break;
        }
    }
    output
}
