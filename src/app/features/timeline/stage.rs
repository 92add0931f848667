//! What the parts of the timeline share.

use std::sync::Arc;

use api::{scene::SceneRequest, units::counted};
use leptos::{html::Canvas, prelude::*};
use view::{layout::Layout, viewport::Viewport};

use crate::state::{resource::QueryResource, stores::Stores};

/// What the parts of the timeline share.
#[derive(Clone, Copy)]
pub struct TimelineContext {
    pub stores: Stores,
    pub canvas: NodeRef<Canvas>,
    pub viewport: Signal<Viewport>,
    pub layout: Memo<Arc<Layout>>,
    pub scene: QueryResource<SceneRequest>,
}

pub const BUSY_THREADS: &str = "Busy threads";

impl TimelineContext {
    pub fn max_busy(self) -> u32 {
        self.scene.latest().map_or(0, |scene| scene.max_busy)
    }
}

pub fn near_idle_title(count: usize) -> String {
    counted(count as u64, "near-idle track")
}
