//! Which slices the arrows join.

use analysis::event::details::event_details;
use model::Trace;

use crate::support::*;

fn arrows(trace: &Trace) -> Vec<String> {
    let from = |id| {
        let details = event_details(trace, id).unwrap();
        details
            .outgoing
            .iter()
            .map(|connection| format!("{}→{}", details.summary.name, connection.other.name))
            .collect::<Vec<_>>()
    };
    ids(trace).into_iter().flat_map(from).collect()
}

#[test]
fn a_flow_joins_the_innermost_slices_through_its_steps() {
    let trace = trace(&[
        "X outer 0+10",
        "X send 1+2",
        r#"s job 2 "id":7"#,
        r#"X relay 4+2 "tid":2"#,
        r#"t job 5 "id":7,"tid":2"#,
        r#"X receive 7+2 "tid":3"#,
        r#"f job 8 "id":"0x7","tid":3,"bp":"e""#,
    ]);
    assert_eq!(arrows(&trace), ["send→relay", "relay→receive"]);
    assert_eq!(event_details(&trace, named(&trace, "receive")).unwrap().incoming[0].other.name, "relay");
}

#[test]
fn an_end_without_a_binding_point_goes_to_the_next_slice() {
    let trace = trace(&[
        "X a 0+2",
        r#"s x 1 "id":1"#,
        r#"X around 0+9 "tid":2"#,
        r#"f x 3 "id":1,"tid":2"#,
        r#"X next 5+1 "tid":2"#,
    ]);
    assert_eq!(arrows(&trace), ["a→next"]);
}

#[test]
fn flows_reach_instants_and_extra_rows() {
    let trace = trace(&["X a 0+9", "i post 1", r#"s x 1 "id":1"#, "X overlapping 5+9", r#"f x 12 "id":1,"bp":"e""#]);
    assert_eq!(arrows(&trace), ["post→overlapping"]);
}

#[test]
fn a_carried_flow_stays_on_its_slice_and_may_fan_out() {
    let trace = trace(&[
        r#"X post 0+5 "bind_id":"0x1","flow_out":true"#,
        "X child 0+1",
        r#"X run 6+1 "bind_id":"0x1","flow_in":true,"cat":"other""#,
        r#"X again 8+1 "bind_id":"0x1","flow_in":true"#,
    ]);
    assert_eq!(arrows(&trace), ["post→run", "post→again"]);
}

#[test]
fn a_carried_flow_leaves_at_its_slices_end_unless_it_arrives_sooner() {
    let trace = trace(&[
        r#"X post 1+4 "bind_id":1,"flow_out":true"#,
        r#"X during 3+1 "bind_id":1,"flow_in":true,"tid":2"#,
        r#"X after 8+1 "bind_id":1,"flow_in":true,"tid":2"#,
    ]);
    let times = [0, 1].map(|index| trace.file_at(0).flows.at(index)).map(|flow| (flow.from_time, flow.to_time));
    assert_eq!(times, [(1000, 3000), (5000, 8000)]);
}

#[test]
fn an_id_can_be_used_again_and_under_several_names() {
    let mut events = ["X a 0+1", "X b 2+1", "X c 4+1", "X d 6+1"].map(String::from).to_vec();
    events.extend(
        ["s x 0", "s y 0", "f x 2", "s x 2", "f y 4", "f x 6"].map(|short| format!(r#"{short} "id":1,"bp":"e""#)),
    );
    assert_eq!(arrows(&trace(&events)), ["a→b", "a→c", "b→d"]);
}

#[test]
fn a_lone_start_and_end_are_joined_despite_their_names_and_clocks() {
    let trace = trace(&[
        "X launch 5+1",
        r#"s send 5 "id":1"#,
        r#"X kernel 4+3 "tid":2"#,
        r#"f receive 4 "id":1,"tid":2,"bp":"e""#,
    ]);
    assert_eq!((arrows(&trace), diagnostics(&trace)), (vec!["launch→kernel".into()], vec!["mismatched-flow×1".into()]));
}

#[test]
fn flows_that_cannot_be_drawn_are_counted() {
    let trace = trace(&["X a 0+2", r#"f x 1 "id":1,"bp":"e""#, r#"s x 1 "id":2"#, r#"f x 7 "id":2,"bp":"e""#, "s x 1"]);
    assert_eq!(arrows(&trace), [""; 0]);
    assert_eq!(diagnostics(&trace), ["unbound-flow×1", "flow-without-id×1", "unmatched-flow×1"]);
}

/// One slice a thread, named after it, and these points of one flow as "PHASE TS TID".
fn flow_across_threads(points: &[&str]) -> Trace {
    let slices = (1..=4).map(|tid| format!(r#"X t{tid} 0+200 "tid":{tid}"#));
    let point = |short: &&str| {
        let words: Vec<_> = short.split(' ').collect();
        format!(r#"{} x {} "tid":{},"id":1,"bp":"e""#, words[0], words[1], words[2])
    };
    trace(&slices.chain(points.iter().map(point)).collect::<Vec<_>>())
}

#[test]
fn a_step_may_share_its_moment_with_the_start_or_the_end() {
    for points in [["s 1 1", "t 5 2", "f 5 3"], ["s 1 1", "t 1 2", "f 5 3"], ["f 1 3", "t 1 2", "s 1 1"]] {
        let trace = flow_across_threads(&points);
        assert_eq!((arrows(&trace), diagnostics(&trace)), (vec!["t1→t2".into(), "t2→t3".into()], vec![]), "{points:?}");
    }
}

#[test]
fn the_leftovers_of_a_reused_id_are_not_joined() {
    let trace = flow_across_threads(&["f 1 1", "s 2 2", "f 3 3", "s 100 4"]);
    assert_eq!((arrows(&trace), diagnostics(&trace)), (vec!["t2→t3".into()], vec!["unmatched-flow×2".into()]));
}

#[test]
fn ends_that_wait_for_their_slices_keep_their_order() {
    let points = ["s x 0", "s x 2"].map(|short| format!(r#"{short} "id":1"#));
    let ends = [(1, 2), (3, 3)].map(|(time, tid)| format!(r#"f x {time} "id":1,"tid":{tid}"#));
    let slices = ["X a 0+1", "X b 2+1", r#"X c 10+1 "tid":2"#, r#"X d 12+1 "tid":3"#].map(String::from);
    assert_eq!(arrows(&trace(&[&points[..], &ends, &slices].concat())), ["a→c", "b→d"]);
}

#[test]
fn one_start_has_an_arrow_to_each_of_its_ends() {
    for points in [["s 1 1", "f 2 2", "f 3 3", "f 3 4"], ["f 1 2", "f 1 3", "s 1 1", "f 2 4"]] {
        let trace = flow_across_threads(&points);
        let mut links = flows(&trace);
        links.sort();
        assert_eq!((links.join(" "), diagnostics(&trace)), ("t1>t2 t1>t3 t1>t4".into(), vec![]), "{points:?}");
    }
    let skewed = flow_across_threads(&["f 1 2", "f 2 3", "s 5 1"]);
    assert_eq!(
        (flows(&skewed).join(" "), diagnostics(&skewed)),
        ("t1>t2 t1>t3".into(), vec!["mismatched-flow×2".into()])
    );
}

#[test]
fn a_new_start_takes_the_steps_and_ends_of_its_own_moment() {
    let trace = flow_across_threads(&["s 1 1", "f 2 2", "s 5 3", "f 5 4"]);
    assert_eq!((flows(&trace).join(" "), diagnostics(&trace)), ("t1>t2 t3>t4".into(), vec![]));
    let trace = flow_across_threads(&["s 1 1", "f 2 2", "s 5 3", "t 5 4", "f 6 1"]);
    assert_eq!((arrows(&trace).join(" "), diagnostics(&trace)), ("t1→t2 t3→t4 t4→t1".into(), vec![]));
}

#[test]
fn flows_that_have_ended_do_not_crowd_out_an_open_one_of_their_id() {
    let short = (1..400).flat_map(|number| {
        [("s", 0), ("f", 1)].map(|(phase, delay)| format!("{phase} n{number} {}", 2 * number + delay))
    });
    let points =
        short.chain(["s long 0".into(), "f long 900".into()]).map(|point| format!(r#"{point} "id":1,"bp":"e""#));
    let trace = trace(&points.chain(["X a 0+999".into()]).collect::<Vec<_>>());
    assert_eq!((flows(&trace).len(), diagnostics(&trace)), (400, vec![]));
}
