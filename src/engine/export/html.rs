//! Chooses what goes into an exported HTML page: the files that are switched on and, of an archive or a folder, only
//! what they were read from. Binaries and source files go in on request. loader/single-file.js writes the page.

use std::{collections::BTreeMap, rc::Rc};

use api::{
    export::{ArchivedTrace, HtmlContents, HtmlPlan, Include, ListedFile, NamedBytes, Repack},
    trace::base_name,
};
use model::{PrivateText, ProgramFile, Trace, TraceFile};
use symbols::{SYMBOL_TABLE_FILE, SymbolTable, required_files};

struct ExportedProgramFile {
    file: Rc<ProgramFile>,
    is_binary: bool,
}

/// Those at hand that the source's frames refer to, each once.
fn program_files(file: &TraceFile) -> Vec<ExportedProgramFile> {
    let mut seen = foldhash::HashSet::default();
    let found = required_files(file)
        .into_iter()
        .filter_map(|need| Some(ExportedProgramFile { file: need.found?, is_binary: need.is_binary }));
    found.filter(|found| seen.insert(Rc::as_ptr(&found.file))).collect()
}

pub fn listing(trace: &Trace, inputs: &[ListedFile]) -> HtmlContents {
    let (mut listing, mut seen) = (HtmlContents::default(), foldhash::HashSet::default());
    for (id, source) in trace.files() {
        let file_info = trace.file_info(id);
        let mut folders = BTreeMap::<_, u64>::new();
        for file in &source.program_files.recording {
            *folders.entry(&file.path[..file.path.len() - base_name(&file.path).len()]).or_default() += file.size;
        }
        if folders.is_empty() {
            let size = source
                .program_files
                .size_in_archive
                .or(inputs.get(file_info.input as usize).map(|input| input.size))
                .unwrap_or(0);
            listing.traces.push(ListedFile { name: file_info.name.clone(), size });
        }
        let companion = |(input, name): &(u32, String)| ListedFile {
            name: name.clone(),
            size: inputs.get(*input as usize).filter(|input| input.name == *name).map_or(0, |input| input.size),
        };
        listing.traces.extend(file_info.companions.iter().map(companion));
        // The paths in a dropped folder start with its name already.
        let in_member = |path: &str| match path.trim_start_matches("./") {
            path if path.starts_with(&format!("{}/", file_info.name)) => path.to_owned(),
            path => format!("{}/{path}", file_info.name),
        };
        listing.traces.extend(folders.into_iter().map(|(folder, size)| ListedFile { name: in_member(folder), size }));
        for ExportedProgramFile { file, is_binary } in program_files(source) {
            if seen.insert(file.bytes.as_ptr()) {
                let name = if source.program_files.came_with_recording(&file) {
                    in_member(&file.path)
                } else {
                    file.path.clone()
                };
                let list = if is_binary { &mut listing.binaries } else { &mut listing.sources };
                list.push(ListedFile { name, size: file.bytes.len() as u64 });
            }
        }
    }
    listing
}

fn symbol_file(table: &SymbolTable) -> Option<NamedBytes> {
    // In a folder, since files directly in an experiment's folder count as its data.
    Some(NamedBytes { path: format!("symbols/{SYMBOL_TABLE_FILE}"), bytes: table.to_bytes()?.into() })
}

pub fn plan(trace: &Trace, inputs: &[ListedFile], include: Include) -> HtmlPlan {
    let (mut plan, mut shared_symbols, mut seen) =
        (HtmlPlan::default(), SymbolTable::default(), foldhash::HashSet::default());
    let mut recordings = foldhash::HashMap::default();
    for (id, source) in trace.files() {
        let is_wanted = |found: &ExportedProgramFile| if found.is_binary { include.binaries } else { include.sources };
        let wanted: Vec<_> = program_files(source).into_iter().filter(is_wanted).map(|found| found.file).collect();
        let is_included = |file: &ProgramFile| wanted.iter().any(|own| std::ptr::eq(&**own, file));
        let (archived, added): (Vec<_>, Vec<_>) =
            wanted.iter().partition(|file| source.program_files.came_with_recording(file));
        for file in added.into_iter().filter(|file| seen.insert(file.bytes.as_ptr())) {
            plan.program.push(NamedBytes { path: file.path.clone(), bytes: file.bytes.to_vec().into() });
        }
        if source.program_files.recording.is_empty() {
            shared_symbols.add(source, is_included);
            let repack = match &source.metadata.private_text {
                PrivateText::None => None,
                PrivateText::At(places) => Some(Repack::Redacted(places.clone())),
                PrivateText::InUnreadRows => Some(Repack::ReadRows),
            };
            recordings.extend(repack.map(|repack| (trace.alignment(id).info_index, repack)));
        } else {
            let mut symbols = SymbolTable::default();
            symbols.add(source, is_included);
            let paths = source
                .program_files
                .recording
                .iter()
                .map(|file| &file.path)
                .chain(archived.iter().map(|file| &file.path));
            let repack =
                Repack::Recording { paths: paths.cloned().collect(), added: Vec::from_iter(symbol_file(&symbols)) };
            recordings.insert(trace.alignment(id).info_index, repack);
        }
    }
    plan.program.extend(symbol_file(&shared_symbols));

    let mut archives = BTreeMap::<_, Vec<ArchivedTrace>>::new();
    for (index, file_info) in trace.file_infos.iter().enumerate() {
        let repack = recordings.remove(&index);
        let archive = inputs.get(file_info.input as usize).map_or("", |input| &input.name);
        let in_archive = |name: &str| name.strip_prefix(archive)?.strip_prefix('/').map(String::from);
        if let Some(path) = in_archive(&file_info.name) {
            let companions = file_info.companions.iter().filter_map(|(_, name)| in_archive(name));
            let companion = |path| ArchivedTrace { path, is_kept: file_info.settings.is_on(), repack: None };
            archives.entry(file_info.input).or_default().extend(companions.map(companion));
            archives.entry(file_info.input).or_default().push(ArchivedTrace {
                path,
                is_kept: file_info.settings.is_on(),
                repack,
            });
        } else {
            plan.repacks.extend(repack.map(|repack| (file_info.input, repack)));
        }
    }
    plan.repacks.extend(archives.into_iter().map(|(input, traces)| (input, Repack::Traces(traces))));
    plan
}
