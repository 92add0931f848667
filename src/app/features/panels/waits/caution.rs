//! Says when the wakers in a recording are uncertain.

use api::trace::Diagnostic;
use leptos::prelude::*;

use crate::state::stores::Stores;

/// The diagnostic that is `wanted`, if the trace has it.
pub fn caution(stores: Stores, wanted: fn(&Diagnostic) -> bool) -> Option<AnyView> {
    let text = stores
        .session
        .trace_info(|trace_info| Some(trace_info.summary.diagnostics.iter().find(|note| wanted(note))?.text.clone()))?;
    Some(view! { <p class="caution" role="note">{text}</p> }.into_any())
}
