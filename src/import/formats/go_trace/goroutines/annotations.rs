//! The events that change no goroutine's state: regions, tasks and logs, and the runtime's collections and heap.

use api::trace::{Interval, Operation};
use model::{AsyncId, BeginEnd, Builder, Category, Event, InstantScope, StringId};
use serde_json::json;

use super::{GoEvent, Goroutines, RUNTIME, Timed};
use crate::collector;

/// Of a goroutine's regions.
const MAX_OPEN: usize = 1000;

impl Goroutines {
    fn region(&mut self, id: u64, event: Event, is_begin: bool, builder: &mut Builder) -> Option<()> {
        let open = &mut self.alive.get_mut(&id)?.open_regions;
        if is_begin && open.len() < MAX_OPEN {
            open.push(event);
        } else if let Some(place) = open.iter().rposition(|region| region.frame == event.frame && !is_begin) {
            self.close_regions(id, place, Some(self.now), builder);
        } else {
            // The builder pairs these, and reports an end whose begin came before the trace.
            let thread = self.thread(id, builder);
            builder.edge(thread, event, if is_begin { BeginEnd::Begin } else { BeginEnd::End }, None);
        }
        Some(())
    }

    pub(super) fn annotate(
        &mut self,
        Timed { event, offset, .. }: Timed,
        current: Option<u64>,
        builder: &mut Builder,
    ) -> Option<()> {
        let time = self.now;
        let at = |frame, args| Event { time, frame, args, offset };
        let named = |name, category, builder: &mut Builder| {
            let category = builder.frame_table.intern_string(category);
            builder.frame_table.intern(self.tables.string(name), category, None)
        };
        match event {
            GoEvent::Region { name, stack, is_begin } => {
                let frame = named(name, "region", builder);
                self.stack_of(current, stack, builder);
                self.region(current?, at(frame, None), is_begin, builder)?
            }
            GoEvent::AssistBegin | GoEvent::AssistEnd => {
                let frame = builder.frame_table.in_category("GC mark assist", Category::RUNTIME_GC);
                builder.frame_table.set_operation(frame, Operation::Collector);
                self.region(current?, at(frame, None), matches!(event, GoEvent::AssistBegin), builder)?
            }
            GoEvent::TaskBegin { task: id, name } => {
                let (frame, process) = (named(name, "task", builder), builder.process(RUNTIME));
                self.tasks.insert(id, frame);
                builder.async_edge(AsyncId { id, process }, at(frame, None), BeginEnd::Begin);
            }
            GoEvent::TaskEnd { task: id } => {
                let (frame, process) = (self.tasks.remove(&id)?, builder.process(RUNTIME));
                builder.async_edge(AsyncId { id, process }, at(frame, None), BeginEnd::End);
            }
            GoEvent::Log { key, text } => {
                let args = json!({"message": builder.frame_table.text(self.tables.string(text))}).to_string();
                let frame = match self.tables.string(key) {
                    StringId::EMPTY => builder.frame_table.named("log", "log", None),
                    _ => named(key, "log", builder),
                };
                let (args, thread) = (builder.args.add(args.as_bytes()), self.thread(current?, builder));
                builder.instant(InstantScope::Thread(thread), at(frame, Some(args)));
            }
            GoEvent::Heap { bytes, is_goal } => {
                let (process, name) = (
                    builder.process(RUNTIME),
                    builder.frame_table.intern_string(if is_goal {
                        "Heap limit of the next collection"
                    } else {
                        "Heap allocated"
                    }),
                );
                let counter = builder.counter(process, name);
                builder.reading(counter, time, bytes as f64, offset);
            }
            GoEvent::CollectionBegin => _ = self.collection.get_or_insert(time),
            GoEvent::CollectionEnd => collector::report(
                RUNTIME,
                Operation::Collector,
                Interval { start: self.collection.take()?, end: time },
                None,
                offset,
                builder,
            ),
            GoEvent::PauseBegin { reason } => self.pause = Some((time, self.tables.string(reason))),
            GoEvent::PauseEnd => {
                let (start, reason) = self.pause.take()?;
                let args = builder.args.add(json!({"reason": builder.frame_table.text(reason)}).to_string().as_bytes());
                collector::report(
                    RUNTIME,
                    Operation::Pause,
                    Interval { start, end: time },
                    Some(args),
                    offset,
                    builder,
                );
            }
            _ => {}
        }
        Some(())
    }
}
