//! What the fuzzer does with an input. None of it may panic, hang or take much memory.

use spanloom::{
    analysis::{Analyzer, BY_STACK, Scope, TableKind, Workload, event_details, trace_info},
    model::Trace,
    view::stored::{read, write},
};

use crate::support::{complete, filtered, ids, open, request, table_of, try_open};

fn shop() -> Trace {
    open(include_bytes!("../fixtures/formats/chrome-json.json"))
}

/// Opens it and asks what a first look would. Gives its format.
pub fn file(bytes: &[u8]) -> Option<&'static str> {
    let analyzer = Analyzer::new(try_open(bytes).ok()?);
    trace_info(&analyzer.trace);
    ids(&analyzer.trace).into_iter().take(20).for_each(|id| _ = event_details(&analyzer.trace, id));
    _ = complete(analyzer.list(&table_of(Scope::default(), "name")));
    _ = complete(analyzer.list(&request(Scope::default(), BY_STACK, TableKind::Tree(Default::default()))));
    _ = complete(analyzer.parallelism(&Workload::default(), None));
    Some(analyzer.trace.file_at(0).format)
}

/// The text is tried as a filter, a grouping, a formula and a definition.
pub fn filter(bytes: &[u8]) {
    let (text, analyzer) = (String::from_utf8_lossy(bytes), Analyzer::new(shop()));
    let mut measured = table_of(Scope::default(), "name");
    measured.query.metrics = vec![text.to_string()];
    let defined = Scope { definitions: vec![format!("A = {text}")], ..filtered("A") };
    for request in
        [table_of(filtered(&text), "name"), table_of(Scope::default(), &text), measured, table_of(defined, "A")]
    {
        _ = complete(analyzer.list(&request));
    }
}

/// What is restored can be stored again, and its scope can be looked through.
pub fn view(bytes: &[u8]) {
    let analyzer = Analyzer::new(shop());
    let outline = trace_info(&analyzer.trace);
    if let Ok(restored) = read(&String::from_utf8_lossy(bytes), &outline) {
        assert!(read(&write(&restored.view, &outline), &outline).is_ok());
        _ = complete(analyzer.list(&table_of(restored.view.scope, &restored.view.by)));
    }
}
