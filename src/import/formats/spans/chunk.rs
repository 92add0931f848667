//! Reads the resources in a chunk of OTLP's JSON, for as long as they are written as the collector writes them.
//! Whatever this accepts, [`super::exports`] must read alike.

use std::ops::Range;

use api::protocol::encode_after;
use json::{Cursor, Stop, Value};

use super::{
    otlp,
    span::{ParsedSpan, Resource},
};

/// The spans have their templates.
pub type Record = (Resource, Vec<ParsedSpan>);

const OPENING: &[u8; 12] = br#"{"resource":"#;

pub fn split(text: &[u8], offset: u64) -> (Range<usize>, Vec<u8>) {
    let start = memchr::memmem::find(text, OPENING).unwrap_or(0);
    let (mut cursor, mut end, mut records) = (Cursor::starting_at(text, start), start, Vec::new());
    while let Ok(record) = resource(&mut cursor, offset) {
        encode_after(&mut records, &record);
        end = cursor.at;
        if !to_next_resource(&mut cursor) {
            break;
        }
    }
    (start..end, records)
}

/// It may be in the next export.
fn to_next_resource(cursor: &mut Cursor) -> bool {
    cursor.skip_text(b",")
        || cursor.skip_text(b"]}") && cursor.peek().is_ok() && cursor.skip_text(br#"{"resourceSpans":["#)
}

fn expect<const N: usize>(cursor: &mut Cursor, text: &[u8; N]) -> Result<(), Stop> {
    cursor.skip_text(text).then_some(()).ok_or(Stop::Malformed)
}

/// Steps out of an object whose list has been read.
fn close(cursor: &mut Cursor) -> Result<(), Stop> {
    if cursor.skip_text(br#","schemaUrl":"#) {
        cursor.skip()?;
    }
    expect(cursor, b"}")
}

fn resource(cursor: &mut Cursor, offset: u64) -> Result<Record, Stop> {
    expect(cursor, OPENING)?;
    let (resource, mut spans) = (otlp::resource(Value::of(cursor.token()?)), Vec::new());
    expect(cursor, br#","scopeSpans":["#)?;
    while cursor.has_item()? {
        expect(cursor, br#"{"scope":"#)?;
        let library = Value::of(cursor.token()?).get("name").whole();
        expect(cursor, br#","spans":["#)?;
        while cursor.has_item()? {
            // After a line that is cut, this would be the next export.
            if !cursor.rest().starts_with(br#"{"traceId":"#) {
                return Err(Stop::Malformed);
            }
            let offset = offset + cursor.at as u64;
            spans.push(otlp::span(cursor, library, offset)?.with_template());
        }
        close(cursor)?;
    }
    close(cursor).map(|()| (resource, spans))
}
