//! The HTML that shows a view or its tour in a page of a docs site.

use api::trace::{FileInfo, TraceInfo, base_name, compare_names};
use percent_encoding::utf8_percent_encode;

use crate::{
    file_names::stem,
    html_export::{rename_input, reopened},
    inputs::Input,
    link::ESCAPED_IN_PATH,
    state::ViewState,
    stored::{self, write::write},
    svg,
};

/// The captions take their room from the viewer.
const ROOM_FOR_A_TOUR: &str = r#" height="720" chrome="compact""#;

/// How a kind of site refers to its files. docs/embedding.md has the recipe for each.
pub struct Site {
    pub name: &'static str,
    /// Where the files go.
    pub folder: &'static str,
    /// When the addresses in the HTML need a change.
    pub exception: &'static str,
    /// Where a page finds them.
    prefix: &'static str,
    is_mdx: bool,
    /// What comes before the HTML, and before each of its lines.
    head: &'static str,
    indent: &'static str,
}

const fn site(name: &'static str, folder: &'static str, prefix: &'static str) -> Site {
    Site { name, folder, exception: "", prefix, is_mdx: false, head: "", indent: "" }
}

pub const SITES: [Site; 6] = [
    Site {
        head: "<script type=\"module\" src=\"spanloom/spanloom.js\"></script>\n",
        ..site("HTML", "the page's folder", "")
    },
    Site { exception: "In an index.md, remove each “../”.", ..site("MkDocs", "the page's folder", "../") },
    site("mdBook", "the chapter's folder", ""),
    Site {
        exception: "For a page in a subfolder, write “../_static”.",
        head: ".. raw:: html\n\n",
        indent: "   ",
        ..site("Sphinx", "_static", "_static/")
    },
    Site {
        is_mdx: true,
        head: "import useBaseUrl from '@docusaurus/useBaseUrl';\n\n",
        ..site("Docusaurus", "static", "${useBaseUrl('/')}")
    },
    site("Vite", "public", ""),
];

impl Site {
    /// With a space before it.
    fn attribute(&self, name: &str, file: &str) -> String {
        let address = format!("{}{}", self.prefix, utf8_percent_encode(file, ESCAPED_IN_PATH));
        if self.is_mdx { format!(" {name}={{`{address}`}}") } else { format!(" {name}=\"{address}\"") }
    }

    /// MDX finds links and emoji even in escaped text, but not in a JavaScript string.
    fn text(&self, text: &str) -> String {
        if self.is_mdx { format!("{{{:?}}}", text.replace(char::is_control, " ")) } else { escaped(text) }
    }
}

/// What the HTML refers to for the trace, or for its baseline.
#[derive(Clone, Debug, PartialEq)]
pub struct SiteFile {
    pub name: String,
    /// Inputs, each with its path if this is an archive.
    pub members: Vec<(usize, String)>,
    /// It is a gzipped tar archive of the inputs' exported copies and the program's files, not the one input as it is.
    pub is_archive: bool,
}

impl SiteFile {
    fn new(
        numbers: &[usize],
        inputs: &[Input],
        trace_info: &TraceInfo,
        is_repacked: &dyn Fn(usize) -> bool,
    ) -> Option<Self> {
        // Site generators leave out hidden files.
        let name = base_name(&inputs[*numbers.first()?].name).trim_start_matches('.');
        let is_archive = numbers.len() > 1 || is_repacked(numbers[0]);
        let name = if is_archive { format!("{}-embed.tar.gz", stem(name)) } else { name.into() };

        // An archive's files are opened in the order of their paths. Numbered folders keep any other order.
        let files = || trace_info.summary.file_infos.iter().filter(|file| numbers.contains(&(file.input as usize)));
        let is_in_order = files().is_sorted_by(|a, b| compare_names(&a.name, &b.name).is_le());
        let member = |&input: &usize| {
            let is_its = |file: &FileInfo| {
                file.companions.iter().map(|own| own.0).chain([file.input]).any(|own| own as usize == input)
            };
            let place = (!is_in_order).then(|| files().position(is_its)).flatten();
            (input, place.map(|place| format!("{}/", place + 1)).unwrap_or_default() + &inputs[input].name)
        };
        Some(Self { name, members: numbers.iter().map(member).collect(), is_archive })
    }
}

pub struct Embed {
    pub html: String,
    pub files: Vec<SiteFile>,
    /// The name of the picture that it refers to.
    pub poster: String,
}

/// For HTML. mdBook and others would take braces for a template.
fn escaped(text: &str) -> String {
    svg::escaped(text).replace('{', "&#123;")
}

/// `is_repacked` says whether an input must lose something before it is published, or needs the program's files.
pub fn embed(
    view: &ViewState,
    trace_info: &TraceInfo,
    inputs: &[Input],
    is_repacked: &dyn Fn(usize) -> bool,
    site: &Site,
) -> Result<Embed, &'static str> {
    let (view, mut trace_info, [own, baseline]) = reopened(view, trace_info);
    let [own, mut baseline] = [own, baseline].map(|numbers| SiteFile::new(&numbers, inputs, &trace_info, is_repacked));
    let own = own.ok_or("No file is enabled.")?;
    baseline.iter_mut().filter(|file| file.name == own.name).for_each(|file| file.name.insert_str(0, "baseline-"));
    let files = Vec::from_iter([own].into_iter().chain(baseline));
    for file in &files {
        for (input, path) in &file.members {
            let new = if file.is_archive { format!("{}/{path}", file.name) } else { file.name.clone() };
            rename_input(&mut trace_info, *input, &inputs[*input].name, &new);
        }
    }

    let mut viewer =
        String::from_iter(["src", "baseline"].iter().zip(&files).map(|(name, file)| site.attribute(name, &file.name)));
    let state = write(&view, &trace_info);
    if !view.tour.is_empty() {
        viewer += ROOM_FOR_A_TOUR;
    } else if !stored::is_initial(&state) {
        viewer += &format!(" state=\"{state}\"");
    }

    let name = &files[0].name;
    let poster = format!("{}.svg", stem(name));
    let id = Vec::from_iter(stem(name).split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty()))
        .join("-");
    let description =
        if view.tour.is_empty() { format!("A view of {name}") } else { format!("The first step of a tour of {name}") };
    // Markdown takes a div for HTML, but would put an unknown element in a paragraph.
    let mut lines = vec!["<div>".into(), format!("<spanloom-viewer{viewer}>")];
    lines.push(format!("  <img{} alt=\"{}\" />", site.attribute("src", &poster), escaped(&description)));
    for (number, step) in (1..).zip(&view.tour) {
        lines.push(format!("  <spanloom-step id=\"{id}-{number}\" state=\"{}\">", write(&step.view, &trace_info)));
        lines.extend([format!("    <p>{}</p>", site.text(&step.caption)), "  </spanloom-step>".into()]);
    }
    lines.extend(["</spanloom-viewer>".into(), "</div>".into()]);
    let html = lines.iter().fold(site.head.to_owned(), |html, line| html + site.indent + line + "\n");
    Ok(Embed { html, files, poster })
}
