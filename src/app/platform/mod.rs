//! The browser: the DOM, canvases, workers and files. It knows nothing of the rest of the page.

pub mod canvas;
pub mod dom;
pub mod engine;
pub mod folders;
pub mod inputs;
pub mod js;
pub mod modules;
pub mod runtime;
pub mod workers;
