//! The page's side of `<spanloom-viewer>`: components, painting and input. It never holds the trace.
//!
//! Each layer uses only those before it: `platform`, `state`, `ui`, `actions`, `features`, `shell`, `element`.

mod actions;
mod element;
mod features;
mod platform;
mod shell;
mod state;
mod ui;

fn main() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
