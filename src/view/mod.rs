//! The page's arithmetic, apart from the browser so that it is tested natively.

pub mod flame;
pub mod history;
pub mod layout;
pub mod palette;
pub mod raster;
pub mod ruler;
pub mod units;
pub mod viewport;
