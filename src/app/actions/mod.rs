//! What the user or the host page can do. Each is a function of the stores that it uses.

pub mod compare;
pub mod copy;
pub mod dropped_files;
pub mod evidence;
pub mod load;
pub mod marks;
pub mod navigate;
pub mod panels;
pub mod record;
pub mod requested_view;
pub mod scope;
pub mod select;
pub mod sql;
pub mod tour;
pub mod trace_files;
pub mod undo;
pub mod update;
pub mod update_queue;
pub mod views;
