//! Stacks that events carry in their args: Chromium's `stackTrace`, and a `stack` that lists names.

use foldhash::HashMap;
use json::Value;
use model::{Builder, CodeLocation, FrameId, FrameTable, StackId, StringId, limits::MAX_DEPTH};
use store::InOrder;

use crate::frames::ParsedFrame;

/// A minified script has many functions of one name.
type Functions = HashMap<(StringId, StringId), Vec<((u32, u32), FrameId)>>;

/// Those that a profile has declared, by name and file, in the order of their positions.
fn functions(frame_table: &FrameTable) -> Functions {
    let declared_at = |&id: &FrameId| frame_table.location(id).declared_at;
    let ids = frame_table.ids().filter(|id| declared_at(id).0 > 0 && frame_table.function_of(*id) == *id);
    let mut functions = Functions::default();
    for id in ids.in_order_by(|a, b| declared_at(a).cmp(&declared_at(b))) {
        let key = (frame_table.get(id).name, frame_table.location(id).file);
        functions.entry(key).or_default().push((declared_at(&id), id));
    }
    functions
}

/// A call site says where it is, but not where its function starts, which is how a profile tells functions apart.
fn call_site(name: &str, file: &str, position: (u32, u32), functions: &Functions, builder: &mut Builder) -> FrameId {
    let name = if name.is_empty() { "(anonymous)" } else { name };
    let key = [name, file].map(|text| builder.frame_table.intern_string(text)).into();
    let known = functions.get(&key).and_then(|all| all[..all.partition_point(|&(at, _)| at <= position)].last());
    let location =
        CodeLocation { line: position.0, declared_at: known.map_or((0, 0), |&(at, _)| at), ..CodeLocation::default() };
    ParsedFrame { name, file, location, ..ParsedFrame::default() }.frame(builder)
}

fn frame(item: Value, functions: &Functions, builder: &mut Builder) -> FrameId {
    if item.token.starts_with(b"{") {
        let item = item.object();
        let number = |key| item.get(key).integer().and_then(|number| number.try_into().ok()).unwrap_or(0);
        let position = (number("lineNumber"), number("columnNumber"));
        return call_site(&item.get("functionName").text(), &item.get("url").text(), position, functions, builder);
    }
    let text = item.text();
    let located = || {
        let (name, place) = text.strip_suffix(')')?.rsplit_once(" (")?;
        let (file, line) = place.rsplit_once(':')?;
        Some((name, file, line.parse().ok()?))
    };
    let (name, file, line) = located().unwrap_or((&text, "", 0));
    call_site(name, file, (line, u32::MAX), functions, builder)
}

pub fn read(builder: &mut Builder, is_of_browser: bool) {
    builder.args.seal();
    let key = if is_of_browser { "stackTrace" } else { "stack" };
    if !is_of_browser && !builder.args.is_likely_to_have(&[key]) {
        return;
    }
    let (args, functions) = (std::mem::take(&mut builder.args), functions(&builder.frame_table));
    args.for_each_with(&format!("\"{key}\""), &mut |id, json| {
        let outer = Value { token: json, ..Value::default() }.object();
        let list = Some(outer.get(key)).filter(|list| list.is_there());
        let list = list.unwrap_or_else(|| outer.either(&["beginData", "data"]).get(key));
        let mut frames: Vec<_> = list.items().take(MAX_DEPTH).map(|item| frame(item, &functions, builder)).collect();
        // Chromium lists them from the leaf.
        if is_of_browser {
            frames.reverse();
        }
        let stack = frames.into_iter().fold(StackId::EMPTY, |stack, frame| builder.stacks.push(stack, frame));
        builder.metadata.arg_stacks.extend((stack != StackId::EMPTY).then_some((id, stack)));
    });
    builder.args = args;
}
