//! Findings as views and as Markdown.

use analysis::trace_info::trace_info;
use api::{findings::Rule, trace::Interval, units::interval_text};
use view::{
    bug_report::markdown,
    layout::Layout,
    panel::Panel,
    state::ViewState,
    stored::{read::read, write::write},
};

use super::{PLANTED, diagnose, diagnose_in, recording};
use crate::support::trace;

#[test]
fn the_evidence_for_each_finding_survives_a_link() {
    for (_, planted, ..) in PLANTED {
        let info = trace_info(&recording(planted));
        for finding in diagnose(recording(planted)) {
            let view = ViewState::initial(&info).showing(&finding.evidence, &info);
            let restored = read(&write(&view, &info), &info).unwrap();
            assert_ne!(view.panel, Panel::Summary);
            assert_eq!(
                (restored.left_out, restored.view.panel, restored.view.main_scroll),
                (0, view.panel, view.main_scroll),
                "{}",
                finding.title
            );
        }
    }
}

#[test]
fn the_evidence_zooms_and_scrolls_to_a_track_that_was_hidden() {
    let mut events = Vec::from_iter((1..=40).map(|tid| format!(r#"X map 0+500000 "tid":{tid}"#)));
    events.push(r#"X reduce 500000+500000 "tid":30"#.into());
    let info = trace_info(&trace(&events));
    let finding = diagnose(trace(&events)).into_iter().find(|finding| finding.rule == Rule::SerialStretch).unwrap();
    let mut before = ViewState::initial(&info);
    (before.arrangement.filter, before.scope.filter) = ("nothing".into(), "dur < 1us".into());
    before.arrangement.collapsed_groups.insert(0);

    let view = before.showing(&finding.evidence, &info);
    let track = info.tracks().find(|track| track.name == "Thread 30").unwrap().id;
    let (top, height) = Layout::new(&info, &view.arrangement).main.place_of(track, 0).unwrap();
    assert!(height > 0.0 && (0.0..60.0).contains(&(top - view.main_scroll)));
    assert!((4e8..5e8).contains(&view.window.unwrap().start));
    assert_eq!((view.panel, &*view.scope.filter), (Panel::Parallelism, ""));
}

#[test]
#[expect(clippy::invisible_characters, reason = "word joiners keep an address or a mention from becoming a link")]
fn the_markdown_has_findings_functions_and_warnings_and_names_stay_text() {
    let events = ["X ![a](https://x.example)<b>@team|`c` 0+90000", "X other 90000+10000", "E unopened 5 \"tid\":2"];
    let text = markdown("a`b.json", &trace_info(&trace(&events)), None, &diagnose_in(trace(&events), None), None);
    expect_test::expect![[r#"
        ## `` a`b.json ``

        chrome-json, 100 ms, 1 thread, 2 slices.

        ### Findings

        1. **!\[a\](https:⁠//x.example)\<b\>@⁠team\|\`c\` takes 90.0 ms, 90% of the traced time.** It runs once. Sample it, or trace what it calls, to see what takes the time inside it. At stake: 90.0 ms, 90% of the run.

        Checked: Unreliable recording, Outlier, Hot spot.

        Not checked:

        - Lock contention. Record waits with their stacks: perf record -a -g -e sched:sched\_switch -e sched:sched\_waking, or gprofng collect app -s all.
        - Blocking call. Record I/O calls or waits: perf record -a -g -e sched:sched\_switch -e sched:sched\_waking, or gprofng collect app -i on.
        - CPU contention. Record scheduler events: perf sched record, or sched in Perfetto, atrace or trace-cmd.
        - Growth. Record a counter of memory use or of a queue's length.

        ### Top names by self elapsed time

        | Name | Self | Share |
        |---|--:|--:|
        | `` ![a](https://x.example)<b>@team\|`c` `` | 90.0 ms | 90.0% |
        | ` other ` | 10.0 ms | 10.0% |

        ### Import warnings

        - 1× End events with no begin were skipped. The recording may have started late. At byte 160: unopened.
    "#]].assert_eq(&text);
}

#[test]
fn the_ends_of_an_interval_have_enough_digits_to_differ() {
    let text = |start, end| interval_text(Interval { start, end });
    assert_eq!(text(25_104_400_000, 25_136_600_000), "25.104 s to 25.137 s");
    assert_eq!(text(0, 120_000_000), "0 ms to 120 ms");
    assert_eq!(text(2_000_000_001, 2_000_000_003), "2.000\u{202f}000\u{202f}001 s to 2.000\u{202f}000\u{202f}003 s");
}
