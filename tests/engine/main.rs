//! Tests of the engine from a file's bytes to its answers. They are one program, which links once.

mod analysis;
mod damage;
mod events;
mod excerpts;
mod experiments;
mod files;
mod filters;
mod flows;
mod generate;
mod kernel;
mod links;
mod nesting;
mod paths;
mod pictures;
mod pieces;
mod profiles;
mod scene;
mod schedules;
mod service;
mod stacks;
mod stored;
mod support;
mod tables;
mod tracks;
mod waits;
