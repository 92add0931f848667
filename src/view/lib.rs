//! The page's arithmetic, apart from the browser so that it is tested natively.

pub mod attributes;
pub mod color_map;
pub mod diff;
pub mod file_names;
pub mod flame;
pub mod history;
pub mod html_export;
pub mod inputs;
pub mod layout;
pub mod link;
pub mod palette;
pub mod raster;
pub mod rows;
pub mod ruler;
pub mod state;
pub mod stored;
pub mod surface;
pub mod svg;
pub mod units;
pub mod verdict;
pub mod viewport;
