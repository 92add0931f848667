//! Tours in stored views, in exported pages and as HTML.

use analysis::trace_info::trace_info;
use api::{
    export::ListedFile,
    trace::{FileStatus, TraceInfo, Window},
};
use fastrand::Rng;
use view::{
    embed::{SITES, embed},
    html_export::{exported_view, view_warnings},
    inputs::Input,
    panel::Panel,
    state::{Mark, ViewState},
    stored::{carry::carry_over, read::read, write::write},
    tour::{MAX_STEPS, Step},
};

use super::{micros, shop, track, view_of_version_1};
use crate::{first_views::assert_opens_as, support::*};

fn mark(note: &str) -> Mark {
    Mark { interval: micros(50, 150), kept: true, note: note.into() }
}

fn with_tour(info: &TraceInfo) -> ViewState {
    let initial = ViewState::initial(info);
    let first =
        ViewState { window: Some(Window { start: 1e5, end: 5e5 }), marks: vec![mark("here")], ..initial.clone() };
    let mut second = ViewState { panel: Panel::Flame, ..initial.clone() };
    second.arrangement.pinned = vec![track(info, "worker")];
    let tour = vec![Step::new("Slow: <b>café</b>".into(), first), Step::new(String::new(), second)];
    ViewState { panel: Panel::Table, tour, ..initial }
}

fn inputs(names: &[&str]) -> Vec<Input> {
    names.iter().map(|&name| Input { name: name.into(), address: None, size: 1 }).collect()
}

/// Never change the file: it stands for the links that users hold.
#[test]
fn a_stored_tour_opens_whole() {
    let info = trace_info(&shop(1));
    assert_opens_as(include_str!("../../fixtures/view-2-tour.txt"), &with_tour(&info), &info);
}

#[test]
fn any_captions_and_views_read_back_beside_named_views() {
    let (info, mut rng) = (trace_info(&shop(1)), Rng::with_seed(3));
    let pieces = ["", "~step", "~another", "_", " ", "𝄞", "\n"];
    for _ in 0..50 {
        let mut view = view_of_version_1(&info);
        for _ in 0..rng.usize(..4) {
            let caption = (0..3).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            view.tour.push(Step::new(caption, if rng.bool() { view.clone() } else { ViewState::initial(&info) }));
        }
        assert_opens_as(&write(&view, &info), &view, &info);
    }
    let steps = |count| read(&format!("2{}", "~step".repeat(count)), &info).map(|restored| restored.view.tour.len());
    assert_eq!([steps(MAX_STEPS), steps(MAX_STEPS + 1)], [Ok(MAX_STEPS), Err("The saved view is too large.")]);
}

#[test]
fn a_step_brings_its_marks_and_leaves_those_of_the_user() {
    let info = trace_info(&shop(1));
    let mine = Mark { interval: micros(200, 300), ..mark("mine") };
    let start = ViewState { marks: vec![mine.clone()], name: "Mine".into(), ..with_tour(&info) };
    let first = start.clone().at_step(0);
    assert_eq!((first.window, &first.marks[..]), (start.tour[0].view.window, &[mark("here"), mine][..]));
    let edited = ViewState { marks: vec![mark("here, I think")], ..first.clone() };
    assert_eq!(edited.clone().at_step(0).marks, edited.marks);
    let second = first.at_step(1);
    assert_eq!((second.panel, &second.marks, &second.name), (Panel::Flame, &start.marks, &start.name));
    assert_eq!(second.tour, start.tour);
}

#[test]
fn steps_stay_on_their_events_when_an_earlier_file_is_added() {
    let [late, early] = [file(&["X a 20001000+600"]), file(&["X b 20000000+1100"])];
    let (old, new) =
        (trace_info(&merge(&[("late", 1, &late)])), trace_info(&merge(&[("late", 1, &late), ("early", 1, &early)])));
    let step = Step::new("One".into(), ViewState { marks: vec![mark("")], ..ViewState::initial(&old) });
    let view = ViewState { marks: vec![mark("")], tour: vec![step], ..ViewState::initial(&old) };
    let carried = carry_over(&view, &old, &new);
    assert_eq!([carried.marks[0].interval, carried.tour[0].view.marks[0].interval], [micros(1050, 1150); 2]);
}

#[test]
fn an_exported_step_does_not_name_a_disabled_file() {
    let trace = file(&["X a 0+1"]);
    let mut info = trace_info(&merge(&[("shown", 1, &trace), ("private", 1, &trace)]));
    let mut step = Step::new("Both".into(), ViewState::initial(&info));
    step.view.file_settings[1].shift = 5;
    info.summary.file_infos[1].settings.status = FileStatus::Off;
    let view = ViewState { file_settings: info.file_settings(), tour: vec![step], ..ViewState::initial(&info) };
    assert!(write(&view, &info).split_once("~step").unwrap().1.contains("private"));

    let listed = ["shown", "private"].map(|name| ListedFile { name: name.into(), size: 1 });
    assert_eq!(exported_view(&view, &info, &listed, None).state, "2~step_Both-.28files-left-out.29");
    assert!(view_warnings(&view, &info)[0].starts_with("Step 1 uses files that are disabled"));
    assert!(
        !embed(&view, &info, &inputs(&["shown", "private"]), &|_| false, &SITES[0]).unwrap().html.contains("private")
    );
}

#[test]
fn the_html_of_a_tour_has_each_step_as_an_element_and_its_caption_as_text() {
    let info = trace_info(&shop(1));
    let mut view = with_tour(&info);
    view.tour[1].caption = "{{#include a}}\n\n& b".into();
    let site = SITES.iter().find(|site| site.name == "MkDocs").unwrap();
    let html = embed(&view, &info, &inputs(&["runs/my \"shop\".json"]), &|_| false, site).unwrap().html;
    let expected = r#"<div>
<spanloom-viewer src="../my%20%22shop%22.json" height="720" chrome="compact">
  <img src="../my%20%22shop%22.svg" alt="The first step of a tour of my &#34;shop&#34;.json" />
  <spanloom-step id="my-shop-1" state="2~window_100000_500000~mark_50000_150000_here">
    <p>Slow: &#60;b&#62;café&#60;/b&#62;</p>
  </spanloom-step>
  <spanloom-step id="my-shop-2" state="2~pin_shop_pid-1_worker_tid-2_thread_0~panel_flame">
    <p>&#123;&#123;#include a}}  &#38; b</p>
  </spanloom-step>
</spanloom-viewer>
</div>
"#;
    assert_eq!(html, expected);
}

#[test]
fn without_a_tour_the_html_has_the_view_and_one_file_for_each_side() {
    let trace = file(&["X a 0+1"]);
    let viewer = |files: &[(&str, u8)], is_repacked: bool| {
        let info = trace_info(&merge(&Vec::from_iter(files.iter().map(|&(name, side)| (name, side, &trace)))));
        let view = ViewState { panel: Panel::Diff, ..ViewState::initial(&info) };
        let names = Vec::from_iter(files.iter().map(|&(name, _)| name));
        let html = embed(&view, &info, &inputs(&names), &|_| is_repacked, &SITES[3]).unwrap().html;
        html.split(['<', '>']).find(|tag| tag.starts_with("spanloom-viewer")).unwrap().replace("_static/", "")
    };
    let tag = |src, baseline| format!(r#"spanloom-viewer src="{src}" baseline="{baseline}" state="2~panel_changes""#);
    assert_eq!(viewer(&[("new/.log", 1), ("old/.log", 0)], false), tag("log", "baseline-log"));
    assert_eq!(viewer(&[("a.json", 1), ("b", 1), ("old", 0)], false), tag("a-embed.tar.gz", "old"));
    assert_eq!(viewer(&[("a.zip", 1), ("old.jfr", 0)], true), tag("a-embed.tar.gz", "old.jfr-embed.tar.gz"));
}

#[test]
fn a_step_keeps_the_row_that_it_shows_unless_it_had_a_file_that_stays_out() {
    let trace = file(&["X a 0+1"]);
    let mut info = trace_info(&merge(&[("shown", 1, &trace), ("private", 1, &trace)]));
    let selected_row = view_of_version_1(&trace_info(&shop(1))).selected_row;
    let both = ViewState { selected_row, row_is_highlighted: true, ..ViewState::initial(&info) };
    info.summary.file_infos[1].settings.status = FileStatus::Off;
    let one = ViewState { file_settings: info.file_settings(), ..both.clone() };
    let unseen = ViewState { row_is_highlighted: false, ..one.clone() };
    let view = ViewState { tour: [both, one.clone(), unseen].map(|view| Step::new(String::new(), view)).into(), ..one };

    let listed = ["shown", "private"].map(|name| ListedFile { name: name.into(), size: 1 });
    let state = exported_view(&view, &info, &listed, None).state;
    let tour = read(&state, &trace_info(&merge(&[("shown", 1, &trace)]))).unwrap().view.tour;
    assert_eq!(Vec::from_iter(tour.iter().map(|step| step.view.selected_row.is_some())), [false, true, false]);
}
