//! The worker: the engine's host in a browser, or under Node. One worker loads the files, has the trace and answers the page. For a
//! large file, others help it to read.

mod blob;
mod export;
mod helper;
mod helper_link;
mod host;
mod inbox;
mod modules;
mod node;
mod port;
mod server;
mod warm_up;

fn main() {
    std::panic::set_hook(Box::new(|panic| {
        // A message that was formatted may quote the trace, and users pass this on.
        let message = panic.payload().downcast_ref::<&'static str>().unwrap_or(&"");
        let (file, line) = panic.location().map_or(("", 0), |location| (location.file(), location.line()));
        wasm_bindgen::throw_str(format!("panicked at {file}:{line} {message}").trim_end())
    }));
    // The command runs it in Node, outside any worker, and calls its exports itself.
    if js_sys::Reflect::has(&js_sys::global(), &"importScripts".into()) == Ok(true) {
        inbox::listen();
    }
}
