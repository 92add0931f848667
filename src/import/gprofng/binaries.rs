//! Finds the file that an address is in, and names the frame.

use foldhash::HashMap;

use crate::{
    import::{
        archive::Files,
        binary::{Binary, Place},
        frames::{Frame, base_name},
    },
    model::{Builder, LabelId, Problem, Site},
};

const MISSING: Problem = Problem::info(
    "missing-binary",
    "Binaries that are neither in archives/ nor beside the experiment are one function each. Run gprofng archive -a on, or add them.",
);
const WRONG: Problem = Problem::warning(
    "wrong-binary",
    "Binaries have no code where the program ran, so they are not the ones that ran. Their names and lines are not to be trusted.",
);

/// The name of the copy that gprofng keeps of a file: its own, and a CRC of its folder's.
fn archived_name(path: &str) -> String {
    const DIGITS: &[u8; 64] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    let name = base_name(path);
    let folder = Some(&path[..path.len() - name.len()]).filter(|it| !it.is_empty()).unwrap_or("./");
    let shift = |crc: u64, _| crc << 1 ^ if crc >> 63 == 1 { 0x807 } else { 0 };
    let crc = folder.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ u64::from(byte) << 56, shift));
    format!(
        "{name}_{}",
        (0..11).map(|place| char::from(DIGITS[(crc >> (6 * place)) as usize & 63])).collect::<String>()
    )
}

pub struct Binaries<'a> {
    /// By their base names.
    files: HashMap<&'a str, Vec<(&'a str, &'a [u8])>>,
    /// By the folder of the founding experiment, and the path that the program had them at.
    opened: HashMap<(String, String), Option<Binary<'a>>>,
}

impl<'a> Binaries<'a> {
    pub fn new(all: &'a Files) -> Self {
        let mut files = HashMap::<_, Vec<_>>::default();
        all.iter().for_each(|(path, bytes)| files.entry(base_name(path)).or_default().push((&**path, &**bytes)));
        Self { files, opened: HashMap::default() }
    }

    /// Also says whether it is a stub that leads to another library.
    pub fn frame(&mut self, founder: &str, path: &str, offset: u64, builder: &mut Builder) -> (LabelId, bool) {
        let (library, files) = (base_name(path), &self.files);
        let binary = self.opened.entry((founder.into(), path.into())).or_insert_with(|| {
            let named = |name: &str| files.get(name).into_iter().flatten();
            let archived = named(&archived_name(path)).filter(|it| it.0.starts_with(founder));
            // Of several with its name, the nearest to the experiment.
            let beside =
                named(library).max_by_key(|it| crate::store::common_prefix(it.0.as_bytes(), founder.as_bytes()));
            let binary = archived.chain(beside).find_map(|it| Binary::new(it.1));
            if binary.is_none() {
                builder.notes.add(&MISSING, Problem::NOWHERE, library);
            }
            binary
        });
        let nameless = |start: u64| format!("<static>@{start:#x} (<{library}>)");
        let (name, file, site, is_stub) = match binary.as_ref().map(|binary| binary.place(offset)) {
            Some(Place::Function { name, file, line, address }) => {
                (name, file, Site { line, address, ..Site::default() }, false)
            }
            Some(Place::Gap { start, address, is_stub }) => {
                (nameless(start), String::new(), Site { address, ..Site::default() }, is_stub)
            }
            place => {
                place.inspect(|_| builder.notes.add(&WRONG, Problem::NOWHERE, library));
                (nameless(0), String::new(), Site { address: offset, ..Site::default() }, false)
            }
        };
        (Frame { name: &name, file: &file, library, site, ..Frame::default() }.label(builder), is_stub)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_copy_is_named_for_its_folder() {
        assert_eq!(super::archived_name("/usr/lib/x86_64-linux-gnu/libc.so.6"), "libc.so.6_dnWuQRcLhw9");
    }
}
