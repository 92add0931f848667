//! The stages of a scene: its shapes with their highlights, and then what is derived from the whole trace.

use std::rc::Rc;

use api::{
    legend::Coloring,
    query::Scope,
    scene::{Derived, PrepareRequest, Scene, SceneRequest},
    search::SearchQuery,
    trace::TrackId,
};
use itertools::Itertools;

use super::{
    add_arrows, build_scene,
    colors::prepare_coloring,
    derived::{add_curves, recolor_scene},
};
use crate::{
    context::Context,
    event::{
        kept::kept_by,
        search::{Matches, cached_matches},
    },
    flows::rerouted_flows,
    parallelism::prepare_workload,
};

/// What a search finds, and what a scope keeps.
pub async fn highlights(
    context: &Context,
    search: &Option<SearchQuery>,
    scope: &Option<Scope>,
) -> [Option<Rc<Matches>>; 2] {
    let found = if let Some(search) = search { Some(cached_matches(context, search).await) } else { None };
    [found, if let Some(scope) = scope { kept_by(context, scope).await } else { None }]
}

/// All of a scene whose request [is basic](SceneRequest::is_basic).
pub async fn highlighted_scene(context: &Context, request: &SceneRequest) -> Scene {
    let [found, kept] = highlights(context, &request.search, &request.scope).await;
    build_scene(&context.trace, request.clone(), [found.as_deref(), kept.as_deref()])
}

pub async fn derived_scene(context: &Context, request: &SceneRequest) -> Scene {
    let Derived { coloring, workload, .. } = &request.derived;
    let mut scene = highlighted_scene(context, request).await;
    if let Some(divisor) = request.scene_options.idle_divisor {
        add_arrows(&mut scene, &context.trace, &mut rerouted_flows(context, divisor).await.iter());
    }
    if *coloring != Coloring::default() {
        recolor_scene(&mut scene, context, coloring).await;
    }
    if let Some(workload) = workload {
        add_curves(&mut scene, context, workload).await;
    }
    scene
}

/// Fills the caches that [`highlighted_scene`] will read, and gives the tracks of which the scope keeps anything.
pub async fn prepare_highlights(context: &Context, request: &PrepareRequest) -> Option<Vec<TrackId>> {
    let [_, kept] = highlights(context, &request.search, &request.scope).await;
    Some(kept?.rows.iter().map(|row| row.track).dedup().collect())
}

/// Likewise for [`derived_scene`].
pub async fn prepare_derived(
    context: &Context,
    request @ PrepareRequest { derived, .. }: &PrepareRequest,
) -> Option<Vec<TrackId>> {
    let kept = prepare_highlights(context, request).await;
    prepare_coloring(context, &derived.coloring).await;
    if let Some(workload) = &derived.workload {
        prepare_workload(context, workload).await;
    }
    kept
}
