//! What the fuzzer does with an input. None of it may panic, hang or take much memory.

use spanloom::{
    analysis::{Analyzer, BY_STACK, Lens, Listing, Workload, details, outline},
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
    outline(&analyzer.trace);
    ids(&analyzer.trace).into_iter().take(20).for_each(|id| _ = details(&analyzer.trace, id));
    _ = complete(analyzer.list(&table_of(Lens::default(), "name")));
    _ = complete(analyzer.list(&request(Lens::default(), BY_STACK, Listing::Tree(Default::default()))));
    _ = complete(analyzer.parallelism(&Workload::default(), None));
    Some(analyzer.trace.source_at(0).format)
}

/// The text is tried as a filter, a grouping, a formula and a definition.
pub fn filter(bytes: &[u8]) {
    let (text, analyzer) = (String::from_utf8_lossy(bytes), Analyzer::new(shop()));
    let mut measured = table_of(Lens::default(), "name");
    measured.inquiry.measures = vec![text.to_string()];
    let defined = Lens { definitions: vec![format!("A = {text}")], ..filtered("A") };
    for request in
        [table_of(filtered(&text), "name"), table_of(Lens::default(), &text), measured, table_of(defined, "A")]
    {
        _ = complete(analyzer.list(&request));
    }
}

/// What is restored can be stored again, and its lens can be looked through.
pub fn view(bytes: &[u8]) {
    let analyzer = Analyzer::new(shop());
    let outline = outline(&analyzer.trace);
    if let Ok(restored) = read(&String::from_utf8_lossy(bytes), &outline) {
        assert!(read(&write(&restored.view, &outline), &outline).is_ok());
        _ = complete(analyzer.list(&table_of(restored.view.lens, &restored.view.by)));
    }
}
