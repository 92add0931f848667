//! What goes into an exported HTML page. Each test opens the chosen files again.

use std::{io::Write, rc::Rc};

use analysis::{context::Context, trace_info::trace_info};
use api::{
    export::{Include, ListedFile},
    query::Scope,
    table::CodeView,
    trace::{FileStatus, NameForm, SymbolOptions},
};
use model::Trace;
use pollster::block_on;
use spanloom::{
    Host, LocalHost,
    export::{
        command::{CommandInput, SelectRequest, Selection, select},
        html::plan,
    },
};
use symbols::{required_files, symbolicate};
use view::{
    state::ViewState,
    stored::{read, write},
};

use crate::support::*;

const WORDS: &[u8] = include_bytes!("../../assets/examples/words.tar.gz");
const BOTH: Include = Include { binaries: true, sources: true };

type Files = Vec<(String, Vec<u8>)>;

fn named(files: &[(&str, &[u8])]) -> Files {
    files.iter().map(|(path, bytes)| ((*path).into(), bytes.to_vec())).collect()
}

fn tar(files: &Files) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (path, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, path, &bytes[..]).unwrap();
    }
    tar.into_inner().unwrap()
}

fn zip(files: &Files) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (path, bytes) in files {
        zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn untar(archive: impl std::io::Read) -> Files {
    let mut archive = tar::Archive::new(archive);
    let entries = archive.entries().unwrap().map(Result::unwrap).filter(|entry| entry.header().entry_type().is_file());
    let read = |mut entry: tar::Entry<_>| {
        let mut bytes = Vec::new();
        std::io::copy(&mut entry, &mut bytes).unwrap();
        (String::from_utf8(entry.path_bytes().into()).unwrap(), bytes)
    };
    entries.map(read).collect()
}

fn paths(archive: &[u8]) -> Vec<String> {
    untar(archive).into_iter().map(|(path, _)| path).collect()
}

fn holds(bytes: &[u8], text: &[u8]) -> bool {
    memchr::memmem::find(bytes, text).is_some()
}

/// Each file has a name and a side.
fn export(files: &[(&str, u8, Vec<u8>)], state: &str, include: Include) -> Selection {
    let input = |(name, side, bytes): &(&str, u8, Vec<u8>)| CommandInput {
        name: (*name).into(),
        size: bytes.len() as u64,
        is_baseline: *side == 0,
    };
    let request = SelectRequest { inputs: files.iter().map(input).collect(), state: state.into(), include };
    let sources: Vec<_> = files.iter().map(|(_, _, bytes)| LocalHost.store(bytes.clone())).collect();
    block_on(select(&LocalHost, request, &sources)).unwrap()
}

fn reopened(files: &[(&str, u8, Vec<u8>)], selection: &Selection) -> Trace {
    let sides = selection.own.iter().map(|&index| (index, 1)).chain(selection.baseline.iter().map(|&index| (index, 0)));
    let file = |(index, side): (usize, u8)| {
        (files[index].0, side, selection.repacked[index].as_ref().unwrap_or(&files[index].2))
    };
    merge(&sides.map(file).collect::<Vec<_>>())
}

/// The example's experiment, binary and source, among a project's other files.
fn project() -> Files {
    let mut files = untar(flate2::read::GzDecoder::new(WORDS));
    files.extend(named(&[
        ("words/.env", b"SECRET=1"),
        ("words/.git/config", b"SECRET remote"),
        ("words/other.cpp", b"// SECRET"),
        ("words/logs/log.xml", b"<log>SECRET</log>"),
        ("words/words.er/notes", b"SECRET notes"),
        ("words/words.er/archives/unused_0123456789a", b"\x7fELF SECRET"),
    ]));
    files
}

fn tables(trace: Trace) -> Vec<Vec<String>> {
    let context = Context::new(trace);
    Vec::from(
        ["function", "line", "address", "file", "stack"].map(|by| listed(&context, &table_of(Scope::default(), by))),
    )
}

#[test]
fn an_experiment_goes_in_without_its_neighbours_or_its_code_and_gives_the_same_tables() {
    let inner = named(&[("runs/words.zip", &zip(&project())), ("README", b"SECRET")]);
    for archive in [tar(&project()), gzip(&tar(&project())), zip(&project()), gzip(&tar(&inner))] {
        let files = [("project", 1, archive)];
        let selection = export(&files, "", Include::default());
        let kept = selection.repacked[0].as_ref().unwrap();
        for private in [&b"SECRET"[..], b"\x7fELF", b"same(entry->text", b".env", b"other.cpp"] {
            assert!(!holds(kept, private), "{}", String::from_utf8_lossy(private));
        }
        let mangled = SymbolOptions { names: NameForm::Mangled, has_inlined: Some(true), ..SymbolOptions::default() };
        for symbol_options in [SymbolOptions::default(), mangled] {
            let [copy, original] =
                [reopened(&files, &selection), merge(&files)].map(|trace| tables(presented(trace, symbol_options)));
            assert!(copy[0].iter().any(|row| row.contains("Table")), "{:?}", copy[0]);
            assert_eq!(copy, original);
        }
    }
}

#[test]
fn the_binary_and_the_source_are_listed_and_go_in_on_request() {
    let files = [("words", 1, tar(&project()))];
    let listing = export(&files, "", Include::default()).listing;
    let one = |name: &str, size| vec![ListedFile { name: name.into(), size }];
    assert_eq!(listing.traces, one("words/words.er/", 4 * 65536 + 5163 + 8231 + 12096));
    assert_eq!((listing.binaries, listing.sources), (one("words/words", 25016), one("words/words.cpp", 2108)));
    for (binaries, sources) in [(true, false), (false, true), (true, true)] {
        let selection = export(&files, "", Include { binaries, sources });
        let kept = paths(selection.repacked[0].as_ref().unwrap());
        assert_eq!(
            ["words/words", "words/words.cpp"].map(|path| kept.iter().any(|own| own == path)),
            [binaries, sources]
        );
        assert!(!holds(selection.repacked[0].as_ref().unwrap(), b"SECRET"));
        let context = Context::new(reopened(&files, &selection));
        let wants_file = |view| code(&context, None, view, "cpu").code.unwrap().remark;
        assert_eq!(wants_file(CodeView::Instructions).contains("Drop the binary words"), !binaries);
        assert_eq!(wants_file(CodeView::Source).contains("Drop words.cpp"), !sources);
    }
}

#[test]
fn a_page_without_binaries_can_be_exported_again() {
    let once = export(&[("words", 1, WORDS.into())], "", Include::default()).repacked.remove(0).unwrap();
    let twice = export(&[("words", 1, once)], "", BOTH).repacked.remove(0).unwrap();
    assert_eq!(tables(open(twice)), tables(open(WORDS)));
}

#[test]
fn a_binary_that_was_added_later_leaves_its_symbols() {
    let (data, program): (Files, Files) = project().into_iter().partition(|(path, _)| path.contains(".er/"));
    let (archive, mut trace) = (tar(&data), merge(&[("words.er", 1, tar(&data))]));
    let file = &mut trace.files_mut()[0];
    file.program_files.add(program.into_iter().map(|(path, bytes)| (path, Rc::from(bytes))));
    symbolicate(file, SymbolOptions::default());
    assert_eq!(required_files(file).iter().filter(|need| need.found.is_some()).count(), 2);

    let inputs = [ListedFile { name: "words.er".into(), size: 0 }];
    let added: Vec<_> = plan(&trace, &inputs, BOTH).program.into_iter().map(|file| file.path).collect();
    assert_eq!(added, ["words/words", "words/words.cpp"]);
    let bare = plan(&trace, &inputs, Include::default());
    assert_eq!(bare.program, []);
    let kept = block_on(import::repack(&archive, &bare.repacks[&0], &import::Registry::linked)).unwrap();
    assert_eq!(tables(open(kept)), tables(trace));
}

#[test]
fn of_an_archive_only_the_traces_go_in_however_it_is_nested() {
    let (long, trace) =
        (format!("{}/c.json", "deep".repeat(40)), |name: &str| file(&[format!("X {name} 0+5")]).into_bytes());
    let inner = named(&[("b.json.gz", &gzip(&trace("b"))), ("id_rsa", b"SECRET"), (&long, &trace("c"))]);
    let outer = named(&[
        ("./a.json", &trace("a")),
        (".env", b"SECRET=1"),
        ("package.json", br#"{"token":"SECRET"}"#),
        ("inner.tar.gz", &gzip(&tar(&inner))),
        ("keys.zip", &zip(&named(&[("key", b"SECRET")]))),
    ]);
    for archive in [gzip(&tar(&outer)), zip(&outer)] {
        let files = [("all", 1, archive), ("notes.txt", 1, b"SECRET notes".to_vec())];
        let selection = export(&files, "", BOTH);
        let kept = selection.repacked[0].as_ref().unwrap();
        assert_eq!(paths(kept), ["a.json", "inner.tar.gz/b.json.gz", &format!("inner.tar.gz/{long}")]);
        assert_eq!((&selection.own[..], &*selection.title, holds(kept, b"SECRET")), (&[0][..], "all", false));
        assert_eq!(
            selection.listing.traces[0],
            ListedFile { name: "all/a.json".into(), size: trace("a").len() as u64 }
        );
        assert!(selection.warnings[0].contains("notes.txt"));
        let [copy, original] = [reopened(&files, &selection), merge(&files)];
        assert_eq!((&copy.file_infos, everything(&copy)), (&original.file_infos, everything(&original)));
    }
}

#[test]
fn files_that_are_off_or_removed_leave_neither_their_contents_nor_their_names() {
    let trace = |name: &str| file(&[format!("X {name} 0+5")]).into_bytes();
    let archive = tar(&named(&[
        ("a.json", &trace("a")),
        ("secret-b.json", &trace("secret")),
        ("secret-c.json", &trace("secret")),
    ]));
    let files = [
        ("secret-first.json", 1, trace("secret")),
        ("runs.tar", 1, archive),
        ("old.json", 0, trace("old")),
        ("secret-old.json", 0, trace("secret")),
    ];
    let mut original = merge(&files);
    let mut file_settings = trace_info(&original).file_settings();
    for (file_info, settings) in original.file_infos.iter().zip(&mut file_settings) {
        match &*file_info.name {
            "runs.tar/secret-c.json" => settings.status = FileStatus::Removed,
            "old.json" => settings.shift = 2000,
            name if name.contains("secret") => settings.status = FileStatus::Off,
            _ => {}
        }
    }
    original.arrange(&file_settings);
    let before = trace_info(&original);
    let mut view = ViewState { file_settings: before.file_settings(), ..ViewState::initial(&before) };
    view.arrangement.pinned.push(before.groups[1].tracks[0].id);
    view.other_views.push(ViewState { number: 1, name: "Other".into(), ..view.clone() });
    let state = write::write(&view, &before);
    assert!(state.contains("secret"));

    let selection = export(&files, &state, BOTH);
    assert_eq!((&selection.own[..], &selection.baseline[..], &*selection.title), (&[1][..], &[2][..], "runs.tar"));
    assert_eq!(
        (paths(selection.repacked[1].as_ref().unwrap()), &selection.warnings[..]),
        (vec!["a.json".into()], &[][..])
    );
    assert!(!selection.state.contains("secret") && !format!("{:?}", selection.listing).contains("secret"));

    let mut copy = reopened(&files, &selection);
    copy.arrange(&read::read(&selection.state, &trace_info(&copy)).ok().unwrap().view.file_settings);
    let restored = read::read(&selection.state, &trace_info(&copy)).ok().unwrap();
    assert_eq!((restored.left_out, &restored.view.arrangement.pinned), (0, &view.arrangement.pinned));
    assert_eq!((everything(&copy), restored.view.other_views.len()), (everything(&original), 1));
}

#[test]
fn the_copy_of_a_cut_archive_still_says_that_it_is_cut() {
    let whole = tar(&named(&[("a.json", file(&["X a 0+5"]).as_bytes()), ("b.json", file(&["X b 0+5"]).as_bytes())]));
    for (length, is_cut) in [(whole.len(), false), (1100, true)] {
        let files = [("runs.tar", 1, whole[..length].to_vec())];
        let copy = reopened(&files, &export(&files, "", BOTH));
        assert_eq!(copy.diagnostics.iter().any(|diagnostic| diagnostic.kind == "archive-damaged"), is_cut);
    }
}

#[test]
fn another_view_that_loses_a_file_is_reported_and_keeps_its_diagnostics() {
    let files = [("a.json", 1, file(&["X a 0+5"]).into_bytes()), ("secret.json", 1, file(&["X b 0+5"]).into_bytes())];
    let (a_off, secret_off) = ("file_a.2ejson_0_1_0_off", "file_secret.2ejson_0_1_0_off");
    let original = trace_info(&merge(&files));
    let view = |settings: &str, number, name: &str| {
        let read = read::read(&format!("2~{settings}"), &original).unwrap();
        assert_eq!(read.left_out, 0);
        ViewState { number, name: name.into(), ..read.view }
    };
    let other_views = vec![view("mark_1000_2000_slow", 1, "Both"), view(secret_off, 2, "Same"), view(a_off, 3, "")];
    let state = write::write(&ViewState { other_views, ..view(secret_off, 0, "") }, &original);
    let selection = export(&files, &state, BOTH);
    let warned: Vec<_> = selection.warnings.iter().map(|warning| warning.split('"').nth(1)).collect();
    assert_eq!(warned, [Some("Both"), Some("View 4")]);
    assert!(selection.own == [0] && !selection.state.contains("secret"), "{}", selection.state);

    let views = read::read(&selection.state, &trace_info(&reopened(&files, &selection))).unwrap().view.other_views;
    let names: Vec<_> = views.iter().map(|view| &*view.name).collect();
    assert_eq!(names, ["Both (files left out)", "Same", "View 4 (files left out)"]);
    assert_eq!(views[0].marks[0].note, "slow");
    assert!(views.iter().all(|view| view.file_settings[0].is_on()));
}

#[test]
fn a_jfr_file_goes_in_without_its_environment() {
    let recording = crate::native::fixture("native/secret.jfr");
    assert!(holds(&recording, b"SECRET"));
    for file in [recording.clone(), gzip(&recording), tar(&named(&[("run/app.jfr", &recording)]))] {
        let files = [("app", 1, file)];
        let selection = export(&files, "", Include::default());
        assert!(!holds(selection.repacked[0].as_ref().unwrap(), b"SECRET"));
        assert_eq!(tables(reopened(&files, &selection)), tables(merge(&files)));
    }
}
