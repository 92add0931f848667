//! Damage costs only what it touches, and is always reported.

use spanloom::analysis::{Table, details, outline};

use crate::{files::gzip, generate::messy_events, support::*};

#[test]
fn a_file_cut_at_any_byte_keeps_its_whole_events_and_says_where() {
    let events = messy_events(&mut fastrand::Rng::with_seed(3), 40);
    let text = format!(r#"{{"traceEvents":{}}}"#, file(&events));
    let starts: Vec<_> = text.match_indices("\n{").map(|(at, _)| at + 1).collect();
    let ends: Vec<_> = starts.iter().zip(&events).map(|(start, short)| start + event(short).len()).collect();
    for cut in ends[0]..*ends.last().unwrap() {
        let whole = ends.partition_point(|&end| end <= cut);
        let opened = open(&text.as_bytes()[..cut]);
        assert_eq!(everything(&opened), everything(&trace(&events[..whole])), "cut at {cut}");
        let expected = if cut > starts[whole] { ("cut-short", starts[whole]) } else { ("unclosed", cut) };
        let notes = outline(&opened).summary.notes;
        assert!(
            notes.iter().any(|note| (&*note.kind, note.first_offset as usize) == expected),
            "cut at {cut}: {notes:?}"
        );
    }
}

#[test]
fn a_name_with_stray_bytes_is_kept_with_a_note() {
    for name in
        [r#"load "weights"#, r#"say "hi""#, r#"f("a", "b")"#, r"C:\dir\", r"C:\dir\file", "tab\there", "two\nlines"]
    {
        for separator in [",", ",\n"] {
            let odd = format!(r#"{{"name":"{name}","ph":"X","ts":1,"dur":1,"pid":1,"tid":1}}"#);
            let trace = open(format!("[{}]", [event("X before 0+1"), odd, event("X after 2+1")].join(separator)));
            assert_eq!(rows(&trace), [format!("before 0-1, {name} 1-2, after 2-3")]);
            assert_ne!(notes(&trace), [""; 0], "{name}");
        }
    }
}

#[test]
fn a_stray_quote_in_args_does_not_swallow_what_follows() {
    let trace = trace(&[r#"X a 0+1 "args":{"path":"say "hi","n":1}"#, "X b 1+1"]);
    assert_eq!((rows(&trace), notes(&trace)), (vec!["a 0-1, b 1-2".into()], vec!["mended×1".into()]));
    assert_eq!(details(&trace, named(&trace, "a")).unwrap().args.nodes[0].value.as_deref(), Some("say \"hi"));
}

#[test]
fn an_event_cut_in_the_middle_of_a_file_costs_only_itself() {
    let victim = event(r#"X victim 1+1 "args":{"list":[1,2],"text":"words"}"#);
    for cut in 1..victim.len() - 1 {
        let head = format!("[{},\n", event("X before 0+1"));
        let trace = open(format!("{head}{}\n{},\n{}]", &victim[..cut], event("X after 2+1"), event("X last 3+1")));
        assert_eq!(rows(&trace), ["before 0-1, after 2-3, last 3-4"], "{}", &victim[..cut]);
        let notes = outline(&trace).summary.notes;
        assert_eq!((&*notes[0].kind, notes[0].first_offset), ("damaged", head.len() as u64), "{}", &victim[..cut]);
    }
}

#[test]
fn log_lines_between_events_are_skipped() {
    let trace = open([event("X a 0+1"), "warning: {disk} \"full".into(), event("X b 1+1")].join("\n"));
    assert_eq!((rows(&trace), notes(&trace)), (vec!["a 0-1, b 1-2".into()], vec!["damaged×1".into()]));
}

#[test]
fn damaged_gzip_gives_what_came_before() {
    let events: Vec<_> = (0..5000).map(|n| format!("X a {n}+1")).collect();
    let packed = gzip(file(&events).as_bytes());
    let cut = open(&packed[..packed.len() / 2]);
    assert!((1500..3500).contains(&outline(&cut).summary.slices));
    assert!(notes(&cut).contains(&"gzip-cut-short×1".into()));

    let mut wrong_checksum = packed.clone();
    wrong_checksum[packed.len() - 6] ^= 1;
    let trace = open(wrong_checksum);
    assert_eq!((outline(&trace).summary.slices, notes(&trace)), (5000, vec!["gzip-damaged×1".into()]));
}

#[test]
fn mangled_files_never_panic_and_do_not_depend_on_how_they_are_read() {
    let mut rng = fastrand::Rng::with_seed(4);
    for round in 0..600 {
        let mut bytes = file(&messy_events(&mut rng, 30)).into_bytes();
        for _ in 0..rng.usize(1..12) {
            let at = rng.usize(5..bytes.len());
            match rng.u32(..3) {
                0 => bytes[at] = b"\"\\{}[],:\n\0\xff-9e"[rng.usize(..14)],
                1 => drop(bytes.drain(at..(at + rng.usize(..30)).min(bytes.len()))),
                _ => drop(bytes.splice(at..at, *b"999999999999999")),
            }
        }
        // Pieces reach the scanner as they are only after the part that is sniffed.
        bytes.splice(2..2, [format!(r#"{{"ph":"M","args":"{}"}},"#, " ".repeat(1 << 16)).into_bytes()].concat());
        let describe = |piece| {
            let trace = try_open_in_pieces(&bytes, piece)?;
            Ok::<_, spanloom::import::ImportError>((everything(&trace), outline(&trace), Table::new(&trace, None).rows))
        };
        assert!(describe(rng.usize(1..40)) == describe(usize::MAX), "round {round}");
    }
}
