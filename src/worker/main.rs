//! The worker: reads one file, owns its trace, and answers the page.

#[cfg(target_arch = "wasm32")]
mod port;
#[cfg(target_arch = "wasm32")]
mod read;

fn main() {
    #[cfg(target_arch = "wasm32")]
    port::listen();
}
