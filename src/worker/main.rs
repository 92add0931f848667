//! The worker. One of them loads a file, owns its trace and answers the page; for a large file, others read
//! chunks of it for that one.

#[cfg(target_arch = "wasm32")]
mod allocator;
#[cfg(target_arch = "wasm32")]
mod export;
#[cfg(target_arch = "wasm32")]
mod file;
#[cfg(target_arch = "wasm32")]
mod helper;
#[cfg(target_arch = "wasm32")]
mod inbox;
#[cfg(target_arch = "wasm32")]
mod load;
#[cfg(target_arch = "wasm32")]
mod owner;
#[cfg(target_arch = "wasm32")]
mod pool;
#[cfg(target_arch = "wasm32")]
mod port;
#[cfg(target_arch = "wasm32")]
mod revise;
#[cfg(target_arch = "wasm32")]
mod several;
#[cfg(target_arch = "wasm32")]
mod warm_up;

fn main() {
    #[cfg(target_arch = "wasm32")]
    {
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
}
