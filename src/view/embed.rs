//! The HTML that shows a view or its tour in a page of a docs site.

use std::fmt::Write;

use api::trace::TraceInfo;
use percent_encoding::utf8_percent_encode;

use crate::{
    file_names::stem,
    html_export::{rename_input, reopened},
    inputs::{Input, in_use},
    link::ESCAPED_IN_PATH,
    state::ViewState,
    stored::{self, write::write},
};

/// How a kind of site refers to its files. docs/embedding.md has the recipe for each.
pub struct Site {
    pub name: &'static str,
    /// Where the files go.
    pub folder: &'static str,
    /// Where a page finds them.
    prefix: &'static str,
    /// Around an attribute that holds addresses.
    quotes: [&'static str; 2],
    /// What comes before the HTML, and before each of its lines.
    head: &'static str,
    indent: &'static str,
}

const fn site(name: &'static str, folder: &'static str, prefix: &'static str) -> Site {
    Site { name, folder, prefix, quotes: ["\""; 2], head: "", indent: "" }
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
        quotes: ["{`", "`}"],
        head: "import useBaseUrl from '@docusaurus/useBaseUrl';\n\n",
        ..site("Docusaurus", "static", "${useBaseUrl('/')}")
    },
    site("Vite", "public", ""),
];

impl Site {
    /// With a space before it, or nothing if there are no files.
    fn attribute<'a>(&self, name: &str, files: impl IntoIterator<Item = &'a str>) -> String {
        let address = |path| format!("{}{}", self.prefix, utf8_percent_encode(file_name(path), ESCAPED_IN_PATH));
        let (addresses, [open, close]) = (Vec::from_iter(files.into_iter().map(address)).join(" "), self.quotes);
        if addresses.is_empty() { addresses } else { format!(" {name}={open}{addresses}{close}") }
    }
}

pub struct Embed {
    pub html: String,
    /// The numbers of the inputs that it refers to.
    pub inputs: Vec<usize>,
    /// The name of the picture that it refers to.
    pub poster: String,
}

/// MDX reads Markdown and expressions within HTML, and some generators read templates, so their signs are escaped too.
fn escaped(text: &str) -> String {
    let (mut out, characters) = (String::new(), Vec::from_iter(text.chars()));
    let is_in_word = |place: usize| {
        [place.wrapping_sub(1), place + 1]
            .iter()
            .all(|&near| characters.get(near).is_some_and(|near| near.is_alphanumeric()))
    };
    for (place, &character) in characters.iter().enumerate() {
        match character {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '_' if is_in_word(place) => out.push(character),
            ':' if characters.get(place + 1).is_none_or(|&next| next == ' ') => out.push(character),
            '_' | ':' | '*' | '`' | '[' | '\\' | '~' | '{' | '}' | '$' => {
                _ = write!(out, "&#{};", u32::from(character))
            }
            '\u{2028}' | '\u{2029}' => out.push(' '),
            _ => out.push(if character.is_control() { ' ' } else { character }),
        }
    }
    out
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
        lines.extend([format!("    <p>{}</p>", escaped(&step.caption)), "  </spanloom-step>".into()]);
    }
    lines.extend(["</spanloom-viewer>".into(), "</div>".into()]);
    let html = lines.iter().fold(site.head.to_owned(), |html, line| html + site.indent + line + "\n");
    Ok(Embed { html, inputs: used, poster })
}
