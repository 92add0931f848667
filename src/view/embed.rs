//! The HTML that shows a view or its tour in a page of a docs site.

use api::trace::TraceInfo;
use percent_encoding::utf8_percent_encode;

use crate::{
    file_names::stem,
    html_export::{rename_input, reopened},
    inputs::{Input, in_use},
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
    /// Where a page finds them.
    prefix: &'static str,
    is_mdx: bool,
    /// What comes before the HTML, and before each of its lines.
    head: &'static str,
    indent: &'static str,
}

const fn site(name: &'static str, folder: &'static str, prefix: &'static str) -> Site {
    Site { name, folder, prefix, is_mdx: false, head: "", indent: "" }
}

pub const SITES: [Site; 6] = [
    Site {
        head: "<script type=\"module\" src=\"spanloom/spanloom.js\"></script>\n",
        ..site("HTML", "the page's folder", "")
    },
    site("MkDocs", "the page's folder", "../"),
    site("mdBook", "the chapter's folder", ""),
    Site { head: ".. raw:: html\n\n", indent: "   ", ..site("Sphinx", "_static", "_static/") },
    Site {
        is_mdx: true,
        head: "import useBaseUrl from '@docusaurus/useBaseUrl';\n\n",
        ..site("Docusaurus", "static", "${useBaseUrl('/')}")
    },
    site("Vite", "public", ""),
];

impl Site {
    /// With a space before it, or nothing if there are no files.
    fn attribute<'a>(&self, name: &str, files: impl IntoIterator<Item = &'a str>) -> String {
        let address = |path| format!("{}{}", self.prefix, utf8_percent_encode(file_name(path), ESCAPED_IN_PATH));
        match Vec::from_iter(files.into_iter().map(address)).join(" ") {
            none if none.is_empty() => none,
            addresses if self.is_mdx => format!(" {name}={{`{addresses}`}}"),
            addresses => format!(" {name}=\"{addresses}\""),
        }
    }

    /// MDX finds links and emoji even in escaped text, but not in a JavaScript string.
    fn text(&self, text: &str) -> String {
        if self.is_mdx { format!("{{{:?}}}", text.replace(char::is_control, " ")) } else { escaped(text) }
    }
}

pub struct Embed {
    pub html: String,
    /// The numbers of the inputs that it refers to.
    pub inputs: Vec<usize>,
    /// The name of the picture that it refers to.
    pub poster: String,
}

/// For HTML. mdBook and others would take braces for a template.
fn escaped(text: &str) -> String {
    svg::escaped(text).replace('{', "&#123;")
}

/// A viewer names a file by the last part of its address.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `program` has the names of the binaries and sources that were added to the open trace.
pub fn embed(
    view: &ViewState,
    trace_info: &TraceInfo,
    inputs: &[Input],
    program: &[&str],
    site: &Site,
) -> Result<Embed, &'static str> {
    let (view, mut trace_info, [traces, _]) = reopened(view, trace_info);
    let [own, baseline] = in_use(&trace_info.summary.file_infos, true);
    let &first = traces.first().ok_or("No file is enabled.")?;
    let used = Vec::from_iter(own.iter().chain(&baseline).copied());
    if baseline.len() > 1 {
        return Err(
            "An embedded viewer takes one file as its baseline. Pack the baseline's files in a zip or tar archive, and open that.",
        );
    }
    let mut names =
        Vec::from_iter(used.iter().map(|&input| file_name(&inputs[input].name)).chain(program.iter().copied()));
    names.sort_unstable();
    if names.windows(2).any(|pair| pair[0] == pair[1]) {
        return Err(
            "Two of the files have the same name. Rename one, or pack them in a zip or tar archive, and open them again.",
        );
    }
    for &input in &used {
        rename_input(&mut trace_info, input, &inputs[input].name, file_name(&inputs[input].name));
    }

    let name_of = |&input: &usize| &*inputs[input].name;
    let others = own.iter().filter(|&&input| input != first).map(name_of).chain(program.iter().copied());
    let state = Some(write(&view, &trace_info)).filter(|state| view.tour.is_empty() && !stored::is_initial(state));
    let viewer = [
        site.attribute("src", [name_of(&first)]),
        site.attribute("with", others),
        site.attribute("baseline", baseline.iter().map(name_of)),
        if view.tour.is_empty() { String::new() } else { ROOM_FOR_A_TOUR.into() },
        state.map(|state| format!(" state=\"{state}\"")).unwrap_or_default(),
    ];

    let name = file_name(&inputs[first].name);
    let poster = format!("{}.svg", stem(name));
    let id = Vec::from_iter(stem(name).split(|sign: char| !sign.is_alphanumeric()).filter(|word| !word.is_empty()))
        .join("-");
    // Markdown takes a div for HTML, but would put an unknown element in a paragraph.
    let mut lines = vec!["<div>".into(), format!("<spanloom-viewer{}>", viewer.concat())];
    lines.push(format!("  <img{} alt=\"A picture of {}\" />", site.attribute("src", [&*poster]), escaped(name)));
    for (number, step) in (1..).zip(&view.tour) {
        lines.push(format!("  <spanloom-step id=\"{id}-{number}\" state=\"{}\">", write(&step.view, &trace_info)));
        lines.extend([format!("    <p>{}</p>", site.text(&step.caption)), "  </spanloom-step>".into()]);
    }
    lines.extend(["</spanloom-viewer>".into(), "</div>".into()]);
    let html = lines.iter().fold(site.head.to_owned(), |html, line| html + site.indent + line + "\n");
    Ok(Embed { html, inputs: used, poster })
}
