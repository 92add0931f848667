//! Wrappings that a trace comes in. Each streams, and keeps what it decoded before any damage.

use flate2::{Decompress, FlushDecompress, Status};
use lzma_rust2::{Action, XzStream};
use model::DiagnosticKind;
use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

pub(super) trait Codec {
    /// Adds a bounded amount to `output`, and returns how much of `input` it took. If it does neither, it needs
    /// more input, or is done. `is_last` says that no more will come.
    fn decode(&mut self, input: &[u8], is_last: bool, output: &mut Vec<u8>) -> usize;

    /// What is wrong if the file ends here, and after how many decoded bytes.
    fn damage(&self) -> Option<(&'static DiagnosticKind, u64)> {
        None
    }
}

const STEP_BYTES: usize = 1 << 20;

pub(super) const CUT: DiagnosticKind =
    DiagnosticKind::data_loss("compressed-cut-short", "The compressed data is truncated, so its end is missing.");
const DAMAGED: DiagnosticKind = DiagnosticKind::data_loss(
    "compressed-damaged",
    "The compressed data is damaged. What came after is missing, and what came before may be wrong.",
);
const DICTIONARY_TOO_LARGE: DiagnosticKind = DiagnosticKind::warning(
    "xz-dictionary",
    "The xz data was compressed with a dictionary of over 256 MiB. Decompress it first.",
);
const WINDOW_TOO_LARGE: DiagnosticKind = DiagnosticKind::warning(
    "zstd-window",
    "The zstd data was compressed with a window of over 128 MiB. Decompress it first, with zstd -d --long=31.",
);

#[derive(Default)]
pub(super) struct Gzip {
    /// None between members.
    member: Option<Decompress>,
    decoded: u64,
    damaged: bool,
}

impl Codec for Gzip {
    fn decode(&mut self, input: &[u8], _is_last: bool, output: &mut Vec<u8>) -> usize {
        if self.damaged {
            return input.len();
        }
        // Tapes and some uploaders pad the end with zeros.
        if self.member.is_none() && input.first().is_none_or(|&byte| byte == 0) {
            return input.iter().take_while(|&&byte| byte == 0).count();
        }
        let member = self.member.get_or_insert_with(|| Decompress::new_gzip(15));
        let (taken_before, length_before) = (member.total_in(), output.len());
        output.reserve(STEP_BYTES);
        let status = member.decompress_vec(input, output, FlushDecompress::None);
        let taken = (member.total_in() - taken_before) as usize;
        self.decoded += (output.len() - length_before) as u64;
        self.damaged = status.is_err();
        if let Ok(Status::StreamEnd) = status {
            self.member = None;
        }
        if self.damaged { input.len() } else { taken }
    }

    fn damage(&self) -> Option<(&'static DiagnosticKind, u64)> {
        self.member.as_ref().map(|_| (if self.damaged { &DAMAGED } else { &CUT }, self.decoded))
    }
}

#[derive(Default)]
pub(super) struct Zstd {
    frame: FrameDecoder,
    /// What is left of a frame that holds no data.
    to_skip: usize,
    decoded: u64,
    diagnostic_kind: Option<&'static DiagnosticKind>,
}

impl Zstd {
    /// The largest block with its header and the frame's checksum. The decoder cannot resume within one.
    const MAX_STEP: usize = (128 << 10) + 7;
    /// An empty last block and a checksum. Until a frame ends, the decoder holds back its last megabytes.
    const ENDING: &[u8] = &[1, 0, 0, 0, 0, 0, 0];

    fn step(&mut self, input: &mut &[u8], output: &mut Vec<u8>) -> Result<(), &'static DiagnosticKind> {
        let is_short = input.len() < Self::MAX_STEP;
        if self.frame.is_finished() {
            return match self.frame.reset(&mut *input) {
                Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                    self.to_skip = length as usize;
                    Ok(())
                }
                Err(FrameDecoderError::WindowSizeTooBig { .. }) => Err(&WINDOW_TOO_LARGE),
                outcome => outcome.map_err(|_| if input.is_empty() { &CUT } else { &DAMAGED }),
            };
        }
        let announced = input.first_chunk().map(|&[a, b, c]| u32::from_le_bytes([a, b, c, 0]) as usize >> 3);
        let may_be_cut = is_short && announced.is_none_or(|size| 3 + size + 4 > input.len());
        let outcome = self.frame.decode_blocks(input, BlockDecodingStrategy::UptoBlocks(1));
        if outcome.is_err() {
            _ = self.frame.decode_blocks(Self::ENDING, BlockDecodingStrategy::All);
        }
        self.decoded += self.frame.collect_to_writer(output).unwrap_or(0) as u64;
        let checksum = self.frame.get_checksum_from_data();
        match outcome {
            Err(_) if may_be_cut => Err(&CUT),
            Ok(_) if checksum.is_none() || checksum == self.frame.get_calculated_checksum() => Ok(()),
            _ => Err(&DAMAGED),
        }
    }
}

impl Codec for Zstd {
    fn decode(&mut self, input: &[u8], is_last: bool, output: &mut Vec<u8>) -> usize {
        let mut rest = input;
        if self.diagnostic_kind.is_some() {
            rest = &[];
        } else if self.to_skip > 0 {
            rest = &input[self.to_skip.min(input.len())..];
            self.to_skip -= input.len() - rest.len();
        } else if input.len() >= Self::MAX_STEP || is_last && !(input.is_empty() && self.frame.is_finished()) {
            self.diagnostic_kind = self.step(&mut rest, output).err();
        }
        input.len() - rest.len()
    }

    fn damage(&self) -> Option<(&'static DiagnosticKind, u64)> {
        self.diagnostic_kind.map(|diagnostic_kind| (diagnostic_kind, self.decoded))
    }
}

/// Parallel compressors write several streams, as `pbzip2` does.
#[derive(Default)]
pub(super) struct Bzip2 {
    /// None between streams.
    stream: Option<bzip2::Decompress>,
    decoded: u64,
    damaged: bool,
}

impl Codec for Bzip2 {
    fn decode(&mut self, input: &[u8], _is_last: bool, output: &mut Vec<u8>) -> usize {
        if self.damaged || self.stream.is_none() && input.is_empty() {
            return input.len();
        }
        let stream = self.stream.get_or_insert_with(|| bzip2::Decompress::new(false));
        let (taken_before, length_before) = (stream.total_in(), output.len());
        output.reserve(STEP_BYTES);
        let status = stream.decompress_vec(input, output);
        let taken = (stream.total_in() - taken_before) as usize;
        self.decoded += (output.len() - length_before) as u64;
        self.damaged = status.is_err();
        self.stream.take_if(|_| status == Ok(bzip2::Status::StreamEnd));
        if self.damaged { input.len() } else { taken }
    }

    fn damage(&self) -> Option<(&'static DiagnosticKind, u64)> {
        self.stream.as_ref().map(|_| (if self.damaged { &DAMAGED } else { &CUT }, self.decoded))
    }
}

pub(super) struct Xz {
    stream: XzStream,
    block: Vec<u8>,
    /// Once it has stopped, what is wrong.
    ending: Option<Option<&'static DiagnosticKind>>,
}

impl Default for Xz {
    fn default() -> Self {
        const MAX_KILOBYTES: u32 = 300 << 10;
        Self { stream: XzStream::new_mem_limit(true, MAX_KILOBYTES), block: vec![0; 1 << 16], ending: None }
    }
}

impl Codec for Xz {
    fn decode(&mut self, input: &[u8], is_last: bool, output: &mut Vec<u8>) -> usize {
        if self.ending.is_some() {
            return input.len();
        }
        // It fails at once if it is told of an early end, and so would lose what it still holds.
        let mut step = self.stream.process(input, &mut self.block, Action::Run);
        let has_ended = is_last && step.as_ref().is_ok_and(|step| step.bytes_consumed + step.bytes_produced == 0);
        if has_ended {
            step = self.stream.process(input, &mut self.block, Action::Finish);
        }
        match step {
            Ok(step) => {
                output.extend_from_slice(&self.block[..step.bytes_produced]);
                if step.status == lzma_rust2::Status::StreamEnd {
                    self.ending = Some(None);
                }
                step.bytes_consumed
            }
            Err(error) => {
                let is_too_large = error.kind() == std::io::ErrorKind::OutOfMemory;
                self.ending = Some(Some(if is_too_large {
                    &DICTIONARY_TOO_LARGE
                } else if has_ended {
                    &CUT
                } else {
                    &DAMAGED
                }));
                input.len()
            }
        }
    }

    fn damage(&self) -> Option<(&'static DiagnosticKind, u64)> {
        self.ending.unwrap_or(Some(&CUT)).map(|kind| (kind, self.stream.total_out()))
    }
}

/// It holds the function that makes a unit of two bytes.
pub(super) struct Utf16(pub fn([u8; 2]) -> u16);

impl Codec for Utf16 {
    fn decode(&mut self, input: &[u8], _is_last: bool, output: &mut Vec<u8>) -> usize {
        let mut units: Vec<u16> = input.as_chunks().0.iter().take(STEP_BYTES).copied().map(self.0).collect();
        // The first half of a pair waits for the second.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        output.extend_from_slice(String::from_utf16_lossy(&units).as_bytes());
        2 * units.len()
    }
}

/// Messages that each follow their length, in four big-endian bytes. Joined without it, they are one valid stream.
#[derive(Default)]
pub(super) struct LengthPrefixed {
    /// Of the present message.
    left: usize,
}

impl Codec for LengthPrefixed {
    fn decode(&mut self, input: &[u8], _is_last: bool, output: &mut Vec<u8>) -> usize {
        let mut rest = &input[..input.len().min(STEP_BYTES)];
        loop {
            let (part, after) = rest.split_at(self.left.min(rest.len()));
            output.extend_from_slice(part);
            self.left -= part.len();
            let Some((&length, after)) = after.split_first_chunk() else {
                return input.len().min(STEP_BYTES) - after.len();
            };
            (self.left, rest) = (u32::from_be_bytes(length) as usize, after);
        }
    }
}
