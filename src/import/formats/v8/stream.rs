//! A profile that is a file of its own. Its long lists are read as they come.

use json::{Cursor, Stop};
use model::Builder;

use super::{Coverage, Profile, profile::List};
use crate::{
    endings::{TRAILING_TEXT, refuse_if_empty},
    error::ImportError,
    json_stream::{Input, Step, Visitor},
};

#[derive(Clone, Copy)]
pub enum Level {
    Profile,
    List(List),
}

#[derive(Default)]
pub struct ProfileFile {
    profile: Profile,
    has_begun: bool,
}

/// Gives `take` a value once all of it has come that ever will.
fn read(input: &mut Input, take: impl FnOnce(&mut Cursor) -> Result<(), Stop>) -> Result<(), Stop> {
    let text = input.cursor.rest();
    let value = input.value()?;
    match value.damage {
        // A number ends only where something else starts.
        None => take(&mut Cursor::new(text)),
        // The input knows of the damage already.
        Some(_) => take(&mut Cursor::new(value.token)).or(Ok(())),
    }
}

impl Visitor for ProfileFile {
    type Level = Level;

    #[inline(always)]
    fn value(
        &mut self,
        level: Option<Level>,
        key: &[u8],
        input: &mut Input,
        builder: &mut Builder,
    ) -> Result<Step<Level>, Stop> {
        match level {
            None if self.has_begun => {
                builder.diagnostics.add(&TRAILING_TEXT, input.offset(), "");
                return Ok(Step::End);
            }
            Some(Level::List(list)) if self.profile.read_numbers(list, &mut input.cursor) => {}
            Some(Level::List(list)) => read(input, |cursor| self.profile.read_item(list, cursor, builder))?,
            _ if (level.is_none() || Profile::is_wrapper(key)) && input.starts_with(b'{') => {
                self.has_begun = true;
                return Ok(Step::Enter(Level::Profile));
            }
            _ if let Some(list) = List::named(key).filter(|_| input.starts_with(b'[')) => {
                return Ok(Step::Enter(Level::List(list)));
            }
            _ if key == b"head" => self.profile.read_member(key, input.wait_for_the_end()?, builder)?,
            _ => read(input, |cursor| self.profile.read_member(key, cursor, builder))?,
        }
        Ok(Step::Taken)
    }

    fn finish(self, builder: &mut Builder) -> Result<(), ImportError> {
        let thread = builder.lone_thread(0, "JavaScript");
        self.profile.report(thread, &mut Coverage::default(), builder);
        refuse_if_empty(builder, ImportError::NoSamples)
    }

    fn peak_bytes(&self) -> u64 {
        self.profile.peak_bytes()
    }
}
