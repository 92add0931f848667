//! The page's side of `<spanloom-viewer>`: components, painting and input. It never holds the trace.

#![cfg_attr(not(target_arch = "wasm32"), no_main)]
#![cfg(target_arch = "wasm32")]

mod action_menu;
mod actions;
mod api;
mod appearance;
mod canvas;
mod commands;
mod comparing;
mod dom;
mod element;
mod engine;
mod expression;
mod follow;
mod frames;
mod icons;
mod journey;
mod keys;
mod loading;
mod menus;
mod names;
mod narrowing;
mod panels;
mod pen;
mod popup;
mod queries;
mod revising;
mod schedule_key;
mod selecting;
mod sharing;
mod shell;
mod split;
mod splitter;
mod standalone;
mod state;
mod timeline;
mod uncounted;
mod widgets;
mod wishes;

fn main() {
    std::panic::set_hook(Box::new(|panic| wasm_bindgen::throw_str(&panic.to_string())));
}
