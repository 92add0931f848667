//! The rows of a function's instructions, each run of them under its line of source.

use std::ops::Range;

use api::{
    table::{CodeInfo, CodeLine},
    trace::base_name,
};
use itertools::Itertools;
use store::InOrder;
use symbols::{Binary, Decoded, Origin, demangled};

use super::{
    lines::Text,
    listing::{Listing, ListingInput, Row},
};
use crate::keys::table::KeyId;

/// Code between symbols can be most of a library.
const MAX_CODE_LEN: u64 = 1 << 20;

fn row_at(address: u64, bytes: &[u8], keys: Vec<KeyId>) -> Row {
    let bytes = bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" ");
    Row { code: CodeLine { place: format!("{address:x}"), bytes: Some(bytes) }, has_code: true, keys, ..Row::default() }
}

/// `places` are in order.
fn bare_addresses(places: &[(u64, KeyId)], remark: String, wants_file: bool) -> Listing {
    let row = |same: &[(u64, KeyId)]| row_at(same[0].0, &[], same.iter().map(|&(_, key)| key).collect());
    Listing { rows: places.chunk_by(|a, b| a.0 == b.0).map(row).collect(), ..Listing::remark(remark, wants_file) }
}

fn describe_target(binary: &Binary, target: u64) -> Option<String> {
    let function = binary.function_at(target)?;
    if function.is_stub {
        return Some(format!("→ {}@plt", binary.imported_by(target)?));
    }
    let into = Some(target - function.addresses.start).filter(|&into| into > 0);
    Some(format!("→ {}{}", function.name()?, into.map_or(String::new(), |into| format!("+{into:#x}"))))
}

pub(super) fn list(subject: &ListingInput) -> Listing {
    let ListingInput { anchor, places, binary, lacking, .. } = subject;
    let function = binary.as_ref().and_then(|binary| binary.function_at(anchor.address));
    let is_in_it = |address: u64, name| {
        function.as_ref().map_or(name == anchor.name, |function| function.addresses.contains(&address))
    };
    let places = places.iter().filter(|(_, location)| {
        location.library == anchor.library && location.address > 0 && is_in_it(location.address, location.name)
    });
    let places = places.map(|(key, location)| (location.address, *key)).in_order_by(|a, b| a.0.cmp(&b.0)).collect_vec();
    let Some((binary, function)) = binary.as_ref().zip(function) else {
        return match lacking {
            Some(name) => bare_addresses(
                &places,
                format!("Drop the binary {name} that was profiled to see its instructions."),
                true,
            ),
            None => {
                bare_addresses(&places, format!("The profile does not say which binary {} is in.", anchor.name), false)
            }
        };
    };
    let Range { start, end } = function.addresses;
    let first = if anchor.address - start < MAX_CODE_LEN { start } else { anchor.address };
    let addresses = first..end.min(first.saturating_add(MAX_CODE_LEN));
    let Some(instructions) = symbols::decode(binary.architecture(), binary.code(addresses.clone()), addresses.start)
    else {
        return bare_addresses(&places, "Only x86 and AArch64 instructions can be shown.".into(), false);
    };

    let (text, mut rows, mut last_line) = (Text::of(subject), Vec::new(), Origin::default());
    let mut rest = &places[places.partition_point(|&(start, _)| start < first)..];
    for Decoded { address, len, text: instruction, target } in instructions {
        let (next, origins) =
            (address.saturating_add(len as u64), binary.debug().map(|info| info.origins(address)).unwrap_or_default());
        if let Some(origin) = origins.first().filter(|&origin| origin.line > 0 && *origin != last_line) {
            let row = text.row(origin.line);
            let is_there = origin.file == anchor.file && !row.text.is_empty();
            rows.push(if is_there { row } else { Row { text: base_name(&origin.file).into(), ..row } });
            last_line.clone_from(origin);
        }
        let inlined = origins.last().filter(|_| origins.len() > 1);
        let remarks = [
            target.filter(|target| !(start..end).contains(target)).and_then(|target| describe_target(binary, target)),
            inlined.map(|origin| {
                format!("inlined {} ({}:{})", demangled(&origin.symbol), base_name(&origin.file), origin.line)
            }),
        ];
        // A caller may be known by the last byte of its call.
        let here;
        (here, rest) = rest.split_at(rest.partition_point(|&(start, _)| start < next));
        rows.push(Row {
            text: instruction,
            remark: remarks.into_iter().flatten().collect::<Vec<_>>().join(" · "),
            ..row_at(address, binary.code(address..next), here.iter().map(|&(_, key)| key).collect())
        });
    }
    let about = match text.about {
        _ if addresses != (start..end) => CodeInfo {
            remark: format!("Only {} MiB of this code is listed.", MAX_CODE_LEN >> 20),
            ..CodeInfo::default()
        },
        about if anchor.line > 0 => about,
        _ => CodeInfo::default(),
    };
    Listing { rows, about: CodeInfo { file: anchor.library.into(), ..about } }
}
