//! Places the boxes of a call graph in layers, and routes its arrows.

use api::{call_graph::CallGraphLayout, query::RowKey};
use dagre::{
    EdgeLabel, LayoutOptions, NodeLabel, RankDir,
    graph::{Graph, GraphOptions},
};

const MAX_LABEL_LEN: usize = 32;
/// Of the page's monospaced font at 12 px.
const LETTER_WIDTH: f64 = 7.3;
const MIN_BOX_WIDTH: f64 = 170.0;
const BOX_HEIGHT: f64 = 40.0;
const MARGIN: f64 = 12.0;

/// The end of a qualified name says the most. One such as `<listcomp>` needs its place.
pub fn label(RowKey { name, detail, .. }: &RowKey) -> String {
    let is_generic = name.starts_with(['<', '(']) && !name.contains(' ');
    let name = &*if is_generic { format!("{name} {detail}").trim_end().to_owned() } else { name.clone() };
    let name =
        Some(symbols::short(name)).filter(|short| name.len() > MAX_LABEL_LEN && !short.is_empty()).unwrap_or(name);
    match name.char_indices().nth_back(MAX_LABEL_LEN - 1) {
        Some((start @ 1.., _)) => format!("…{}", &name[start..]),
        _ => name.into(),
    }
}

pub fn place(mut layout: CallGraphLayout) -> CallGraphLayout {
    if layout.boxes.is_empty() {
        return layout;
    }
    let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: true });
    for (place, function) in layout.boxes.iter().enumerate() {
        let width = (LETTER_WIDTH * function.label.chars().count() as f64 + 20.0).max(MIN_BOX_WIDTH);
        graph.set_node(place.to_string(), Some(NodeLabel { width, height: BOX_HEIGHT, ..NodeLabel::default() }));
    }
    for arrow in &layout.arrows {
        // Heavy arrows are kept short and straight.
        let weight = 1 + (10.0 * arrow.weight / layout.whole).clamp(0.0, 10.0) as i32;
        let label = EdgeLabel { width: 56.0, height: 12.0, label_offset: 9.0, weight, ..EdgeLabel::default() };
        graph.set_edge(arrow.caller.to_string(), arrow.callee.to_string(), Some(label), None);
    }
    let options = LayoutOptions {
        rankdir: RankDir::TB,
        nodesep: 16.0,
        ranksep: 22.0,
        edgesep: 8.0,
        marginx: MARGIN,
        marginy: MARGIN,
        ..LayoutOptions::default()
    };
    dagre::layout(&mut graph, Some(options));

    let mut include = |[x, y]: [f64; 2], [width, height]: [f64; 2]| {
        layout.size = [
            layout.size[0].max((x + width / 2.0 + MARGIN) as f32),
            layout.size[1].max((y + height / 2.0 + MARGIN) as f32),
        ];
        [x as f32, y as f32]
    };
    for (place, function) in layout.boxes.iter_mut().enumerate() {
        let Some(&NodeLabel { x: Some(x), y: Some(y), width, height, .. }) = graph.node(&place.to_string()) else {
            continue;
        };
        (function.center, function.size) = (include([x, y], [width, height]), [width as f32, height as f32]);
    }
    for arrow in &mut layout.arrows {
        let Some(edge) = graph.edge(&arrow.caller.to_string(), &arrow.callee.to_string(), None) else { continue };
        arrow.points = edge.points.iter().map(|point| include([point.x, point.y], [0.0; 2])).collect();
        arrow.label_center = include([edge.x, edge.y].map(Option::unwrap_or_default), [edge.width, edge.height]);
    }
    layout
}
