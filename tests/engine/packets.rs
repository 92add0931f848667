//! Writes protobuf from a short notation: `1{8=5 23="a"}` is field 1 with a varint and a text in it.
//!
//! `=#7` is a fixed64, `=1.5` a double and `=[1,2]` packed varints.

fn varint(mut value: u64, out: &mut Vec<u8>) {
    while value >= 128 {
        out.push(value as u8 | 128);
        value >>= 7;
    }
    out.push(value as u8);
}

pub fn nested(number: u64, contents: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    varint(number << 3 | 2, &mut out);
    varint(contents.len() as u64, &mut out);
    [&out, contents].concat()
}

fn fields(text: &mut &str) -> Vec<u8> {
    let (mut out, integer) = (Vec::new(), |text: &str| text.parse::<i128>().unwrap() as u64);
    loop {
        *text = text.trim_start();
        let Some(at) = text.find(['=', '{', '}']) else { return out };
        let (number, mark) = (&text[..at], text.as_bytes()[at]);
        *text = &text[at + 1..];
        if mark == b'}' {
            return out;
        } else if mark == b'{' {
            out.extend(nested(integer(number), &fields(text)));
            continue;
        }
        let end = if let Some(rest) = text.strip_prefix('"') {
            rest.find('"').map(|at| at + 2)
        } else {
            text.find([' ', '}', '\n'])
        };
        let (value, number) = (&text[..end.unwrap_or(text.len())], integer(number));
        *text = &text[value.len()..];
        match value.as_bytes()[0] {
            b'"' => out.extend(nested(number, value.trim_matches('"').as_bytes())),
            b'[' => {
                let mut packed = Vec::new();
                value.trim_matches(['[', ']']).split(',').for_each(|item| varint(integer(item), &mut packed));
                out.extend(nested(number, &packed));
            }
            first if first == b'#' || value.contains('.') => {
                varint(number << 3 | 1, &mut out);
                out.extend(
                    value
                        .strip_prefix('#')
                        .map_or_else(|| value.parse::<f64>().unwrap().to_bits(), integer)
                        .to_le_bytes(),
                );
            }
            _ => [number << 3, integer(value)].into_iter().for_each(|word| varint(word, &mut out)),
        }
    }
}

pub fn packets(list: &[impl AsRef<str>]) -> Vec<u8> {
    list.iter().flat_map(|packet| nested(1, &fields(&mut packet.as_ref()))).collect()
}

/// The fields of one message.
pub fn message(mut text: &str) -> Vec<u8> {
    fields(&mut text)
}
