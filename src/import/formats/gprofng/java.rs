//! `jclasses`: the names of Java's methods.

use foldhash::HashMap;
use model::Builder;

use super::packets::{Encoding, string_at};

const CLASS: u16 = 0x0a03;
const METHOD: u16 = 0x0b03;

pub struct Method {
    pub name: String,
    pub file: String,
}

/// The two strings that follow a packet's header.
fn strings(packet: &[u8]) -> [String; 2] {
    let first = string_at(packet, 24);
    [first, string_at(packet, 24 + (first.len() + 1).next_multiple_of(4))]
        .map(|text| String::from_utf8_lossy(text).into())
}

/// The first type of a descriptor as source spells it, and the rest of the descriptor.
fn spelled(descriptor: &str) -> Option<(String, &str)> {
    const PRIMITIVES: [(char, &str); 8] = [
        ('B', "byte"),
        ('C', "char"),
        ('D', "double"),
        ('F', "float"),
        ('I', "int"),
        ('J', "long"),
        ('S', "short"),
        ('Z', "boolean"),
    ];
    let element = descriptor.trim_start_matches('[');
    let (name, rest) = match element.strip_prefix('L') {
        Some(class) => class.split_once(';')?,
        None => PRIMITIVES.iter().find_map(|&(letter, name)| Some((name, element.strip_prefix(letter)?)))?,
    };
    Some((name.replace('/', ".") + &"[]".repeat(descriptor.len() - element.len()), rest))
}

/// By their ids.
pub fn methods(file: &[u8], encoding: Encoding, builder: &mut Builder) -> HashMap<u64, Method> {
    let (mut methods, mut class, mut source) = (HashMap::default(), String::new(), String::new());
    encoding.each_packet(("jclasses", file), 0, builder, |kind, packet| {
        match (kind, encoding.number(packet, 16, 8)) {
            (CLASS | METHOD, None) => return false,
            (CLASS, _) => {
                let [descriptor, file] = strings(packet);
                (class, source) = (spelled(&descriptor).map_or(descriptor.clone(), |(name, _)| name), file);
            }
            (METHOD, Some(id)) => {
                let [name, signature] = strings(packet);
                let first = spelled(signature.trim_start_matches('('));
                let parameters: Vec<_> =
                    std::iter::successors(first, |&(_, rest)| spelled(rest)).map(|(name, _)| name).collect();
                methods.insert(
                    id,
                    Method { name: format!("{class}.{name}({})", parameters.join(", ")), file: source.clone() },
                );
            }
            _ => {}
        }
        true
    });
    methods
}
