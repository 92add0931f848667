//! The colour names that `cname` may hold, each taken to the nearest colour of the palette.

use api::trace::Color;

pub fn named(name: &[u8]) -> Option<Color> {
    Some(match name {
        b"terrible" | b"rail_animation" | b"cq_build_failed" | b"cq_build_attempt_failed" => Color::RED,
        b"bad" | b"rail_idle" | b"thread_state_iowait" | b"thread_state_unknown" | b"heap_dump_child_node_arrow" => {
            Color::ORANGE
        }
        // The format's own table misspells the last of these.
        b"yellow" | b"startup" | b"cq_build_running" | b"cq_build_attempt_running" | b"cq_build_attempt_runnig" => {
            Color::YELLOW
        }
        b"olive" => Color::OLIVE,
        b"good" | b"rail_load" | b"thread_state_running" | b"cq_build_passed" | b"cq_build_attempt_passed" => {
            Color::GREEN
        }
        b"background_memory_dump" => Color::TEAL,
        b"rail_response"
        | b"thread_state_runnable"
        | b"light_memory_dump"
        | b"vsync_highlight_color"
        | b"heap_dump_object_type" => Color::BLUE,
        b"detailed_memory_dump" => Color::PURPLE,
        b"thread_state_uninterruptible" => Color::PINK,
        b"white" | b"grey" | b"thread_state_sleeping" | b"cq_build_abandoned" => Color::LIGHT_GREY,
        b"black" | b"generic_work" | b"heap_dump_stack_frame" => Color::DARK_GREY,
        _ => return None,
    })
}
