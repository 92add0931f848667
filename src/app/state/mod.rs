//! The stores: signals, and what can be read from them. They change through `actions`.

pub mod appearance;
pub mod derived;
pub mod elements;
pub mod history;
pub mod loader;
pub mod moves;
pub mod notices;
pub mod popups;
pub mod recent;
pub mod requested;
pub mod resource;
pub mod session;
pub mod stores;
pub mod timeline;
pub mod tour;
pub mod updater;
pub mod view;
