//! The page before a trace is open.

use js_sys::Array;
use leptos::prelude::*;

use crate::{
    actions::{
        dropped_files::{Purpose, pick_several},
        load::open_for_user,
    },
    platform::runtime::Runtime,
    state::stores::Stores,
    ui::commands::command,
};

/// File, title and description. assets/recipes/README.md says how each was recorded.
const EXAMPLES: [(&str, &str, &str); 8] = [
    ("service.perf.txt.gz", "A slow service", "A Linux scheduler trace: click a thread to see whom it waited for"),
    (
        "join.monetdb.json.gz",
        "A database query",
        "A MonetDB trace: workers, their operators, and where only one was busy",
    ),
    ("pipeline.json.gz", "An image pipeline", "Worker threads, queues as counters, and flows from stage to stage"),
    (
        "page.json.gz",
        "A slow web page",
        "A Chrome recording: forced layouts, a long task, interactions and screenshots",
    ),
    (
        "ranks.tar.gz",
        "PyTorch on four ranks",
        "Distributed training on CPUs, in which one rank keeps the others waiting",
    ),
    (
        "shop.otlp.pb.gz",
        "Requests to a shop",
        "OpenTelemetry spans: an N+1 query, serial calls and a few slow requests",
    ),
    ("build.tar.gz", "Clang compiling C++", "A build of four files: its costliest headers, and who includes them"),
    ("words.tar.gz", "Counting words", "A gprofng experiment with its source: a hot line, its instructions and a leak"),
];

#[component]
pub fn Welcome(stores: Stores) -> impl IntoView {
    let folder = move || stores.loader.workers.runtime.with_value(Runtime::examples);
    let manual = move |page: &str| format!("{}../manual/{page}", folder().unwrap_or_default());
    let example = move |(file, title, description): (&'static str, &'static str, &'static str)| {
        let open = move |_| open_for_user(stores, &Array::of1(&(folder().unwrap_or_default() + file).into()));
        view! {
            <button class="example" node_ref=command(title, description) on:click=open>
                <strong>{title}</strong>
                <span>{description}</span>
            </button>
        }
    };
    view! {
        <div class="welcome">
            <div>
                <h1>"See where the time went"</h1>
                <p class="lead">
                    "Spanloom is a fast viewer for traces and profiles. It runs entirely in your browser: your file never leaves this machine."
                </p>
                <div class="drop-zone">
                    <p>"Drop traces or profiles here, or"</p>
                    <button class="button primary" on:click=move |_| stores.elements.pick_file()>"Choose a file"</button>
                    <p class="muted">
                        "Chrome Trace Event JSON (from Chrome, PyTorch, clang, Bazel and many more), Perfetto, .cpuprofile, Firefox, Nsight Systems, JFR, Go traces, pprof, cProfile, Callgrind, perf.data, perf script, ftrace, folded stacks, speedscope, OpenTelemetry, Jaeger, Zipkin, a ninja log or MonetDB; plain or compressed"
                    </p>
                    <p class="muted">"For ranks, a build or a gprofng experiment: " <button class="button" node_ref=command("Choose a folder", "") on:click=move |_| pick_several(stores, true, Purpose::Any)>"Choose a folder"</button></p>
                </div>
                <section class="offers" hidden=folder().is_none()>
                    <h2>"Or try an example"</h2>
                    <div class="examples">{EXAMPLES.map(example)}</div>
                    <p class="manual">
                        "New to Spanloom? Take the " <a href=manual("docs/tutorial.html")>"five-minute tutorial"</a>
                        ", or read the " <a href=manual("index.html")>"manual"</a> "."
                    </p>
                </section>
            </div>
        </div>
    }
    .into_any()
}
