//! The requests of a distributed trace. Each is a span without a parent, with all that descends from it.

pub mod latency;
pub mod spans;
pub mod tables;
mod waterfall;

use std::rc::Rc;

use api::{
    query::Scope,
    trace::{EventId, Interval},
};
use foldhash::HashMap;
use model::{Category, Slice, TraceFile};
use store::{InOrder, YieldBudget, for_each};

use self::spans::Spans;
use crate::{
    batches::Boxed,
    cache::cached,
    context::Context,
    event::{kept::kept_by, span_tree::cached_span_tree},
    keys::location::stable_hash,
};

#[derive(Clone, Copy)]
pub struct Request {
    pub root: EventId,
    /// Of its root, in its file's span tree.
    pub place: usize,
    /// Of its root, in the trace.
    pub interval: Interval,
    pub spans: u32,
    pub errors: u32,
    pub endpoint: usize,
}

/// The requests that have one label and start in one service.
pub struct Endpoint {
    pub id: u64,
    pub label: String,
    pub service: String,
}

#[derive(Default)]
pub struct Requests {
    /// By their starts.
    pub list: Vec<Request>,
    pub endpoints: Vec<Endpoint>,
}

pub(crate) fn is_error(file: &TraceFile, span: &Slice) -> bool {
    file.frame_table.text(file.frame_table.get(span.frame).category) == Category::ERROR.name
}

impl Requests {
    async fn new(context: &Context) -> Self {
        let (trace, mut all, mut places) = (&context.trace, Self::default(), HashMap::default());
        let mut budget = YieldBudget::default();
        for (id, file) in trace.own_files() {
            let Some(spans) = Spans::of(context, id).await else { continue };
            // By span, the place of its request.
            let mut owners = Vec::<usize>::new();
            for (place, node) in spans.tree.members.iter().enumerate() {
                let owner = *owners.push_mut(node.parent.map_or(all.list.len(), |parent| owners[parent]));
                if node.parent.is_none() {
                    let (label, service) = (spans.label(&node.slice), &trace.group_of(node.id.track).name);
                    let endpoint_id = stable_hash(&[&label, service], &[]);
                    let endpoint = *places.entry(endpoint_id).or_insert_with(|| {
                        all.endpoints.push(Endpoint { id: endpoint_id, label: label.into(), service: service.clone() });
                        all.endpoints.len() - 1
                    });
                    let interval = node.slice.interval().shifted(-trace.origin(id));
                    all.list.push(Request { root: node.id, place, interval, spans: 0, errors: 0, endpoint });
                }
                all.list[owner].spans += 1;
                all.list[owner].errors += u32::from(is_error(file, &node.slice));
                budget.after(4).await;
            }
        }
        Self { list: all.list.into_iter().in_order_by(|a, b| a.interval.start.cmp(&b.interval.start)).collect(), ..all }
    }

    /// Of the request that a span is in.
    pub async fn number_of(&self, context: &Context, span: EventId) -> Option<u32> {
        let place = cached_span_tree(context, span.track.file).await?.root_of(span)?;
        let is_it = |request: &Request| (request.root.track.file, request.place) == (span.track.file, place);
        Some(self.list.iter().position(is_it)? as u32 + 1)
    }

    /// The places of those that reach into the scope's range, and of which it keeps any span.
    pub async fn in_scope(&self, context: &Context, scope: &Scope) -> Vec<usize> {
        let kept = if let Some(scope) = scope.for_dimming() { kept_by(context, &scope).await } else { None };
        // By file and by span, whether it or a descendant is kept.
        let mut has_kept = HashMap::default();
        for (id, _) in context.trace.own_files() {
            let Some((tree, kept)) = cached_span_tree(context, id).await.zip(kept.as_ref()) else { continue };
            let mut marks = vec![false; tree.members.len()];
            for_each(tree.members.iter().enumerate().rev(), |(place, node)| {
                marks[place] |= kept.contains(node.id);
                node.parent.inspect(|&parent| marks[parent] |= marks[place]);
            });
            has_kept.insert(id, marks);
        }
        let range = scope.range.unwrap_or(Interval::ALL);
        let is_in = |&place: &usize| {
            let Request { root, place, interval, .. } = self.list[place];
            interval.start <= range.end
                && interval.end >= range.start
                && has_kept.get(&root.track.file).is_none_or(|marks| marks[place])
        };
        (0..self.list.len()).filter(is_in).collect()
    }
}

cached!(AllRequests: () => Requests, |_| 1);

#[inline(never)]
pub fn cached_requests<'a>(context: &'a Context) -> Boxed<'a, Rc<Requests>> {
    Box::pin(async move { context.cache::<AllRequests>().get(&(), Box::pin(Requests::new(context))).await })
}
