//! `data.frameinfo`: every stack as a list of words. Stacks share their outer parts through flows.

use foldhash::HashMap;
use model::Builder;

use super::packets::Encoding;

const STACK: u16 = 11;
const RUN: u16 = 17;
const LINKED: u64 = 1 << 31;
/// gprofng keeps at most 2,048 frames, of two words each for Java.
const MAX_WORDS: usize = 1 << 13;

#[derive(Clone, Copy)]
pub enum Language {
    Native,
    Java,
}

/// Where its words are among all, and the id of the run that goes on from it.
#[derive(Clone, Copy)]
struct Run {
    start: u32,
    end: u32,
    flow: Option<u64>,
}

#[derive(Default)]
pub struct FrameInfo {
    /// By an event's id for its stack, a run's for each language.
    stacks: HashMap<u64, [Option<u64>; 2]>,
    runs: HashMap<u64, Run>,
    words: Vec<i64>,
}

impl FrameInfo {
    pub fn new(file: &[u8], encoding: Encoding, builder: &mut Builder) -> Self {
        let mut info = Self::default();
        encoding.each_packet(("data.frameinfo", file), 0, builder, |kind, packet| match kind {
            STACK => info.add_stack(packet, encoding).is_some(),
            RUN => info.add_run(packet, encoding).is_some(),
            _ => true,
        });
        info
    }

    fn add_stack(&mut self, packet: &[u8], encoding: Encoding) -> Option<()> {
        let (mut rest, mut runs) = (packet.get(encoding.number(packet, 4, 4)? as usize..)?, [None; 2]);
        while let Some(len) = encoding.number(rest, 0, 4).filter(|&len| len > 0) {
            let section;
            (section, rest) = rest.split_at_checked(len as usize)?;
            if let language @ (1 | 2) = encoding.number(section, 4, 4)? & !LINKED {
                runs[language as usize - 1] = Some(self.add_run(section, encoding)?);
            }
        }
        self.stacks.entry(encoding.number(packet, 8, 8)?).or_insert(runs);
        Some(())
    }

    fn add_run(&mut self, section: &[u8], encoding: Encoding) -> Option<u64> {
        let (id, mut payload, mut flow) = (encoding.number(section, 8, 8)?, &section[16..], None);
        if payload.is_empty() || self.runs.contains_key(&id) {
            return Some(id);
        }
        if encoding.number(section, 4, 4)? & LINKED != 0 {
            let (words, last) = payload.split_last_chunk()?;
            (payload, flow) = (words, Some(u64::from_le_bytes(*last)));
        }
        // The markers are small negative numbers, whatever the size of a word.
        let widened =
            |word: u64| if encoding.word == 4 && word > 0xffff_fff0 { (word as i32).into() } else { word as i64 };
        let start = self.words.len() as u32;
        self.words.extend(
            payload.chunks_exact(encoding.word).filter_map(|word| encoding.number(word, 0, encoding.word)).map(widened),
        );
        self.runs.insert(id, Run { start, end: self.words.len() as u32, flow });
        Some(id)
    }

    pub fn has(&self, stack: u64) -> bool {
        self.stacks.contains_key(&stack)
    }

    /// Fills `words`, leaf first. Says whether every flow led somewhere, and the last to an end.
    pub fn words(&self, stack: u64, language: Language, words: &mut Vec<i64>) -> bool {
        words.clear();
        let (mut next, mut followed) = (self.stacks.get(&stack).and_then(|runs| runs[language as usize]), Vec::new());
        while let Some(id) = next.filter(|&id| id != 0) {
            let Some(run) = self
                .runs
                .get(&id)
                .filter(|_| words.len().max(8 * followed.len()) < MAX_WORDS && !followed.contains(&id))
            else {
                return false;
            };
            followed.push(id);
            words.extend_from_slice(&self.words[run.start as usize..run.end as usize]);
            next = run.flow;
        }
        true
    }
}
