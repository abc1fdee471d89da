//! Converts between scene files as people write them and plain JSON.

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::SceneError;

/// The maximum nesting depth of lists and objects. A deeper file is refused.
const MAX_NESTING: usize = 64;

fn decode(bytes: &[u8]) -> Result<String, SceneError> {
    // A byte-order mark selects the encoding. Only comments can hold non-ASCII text, so their encoding does not matter.
    let text = encoding_rs::UTF_8.decode(bytes).0.into_owned();
    if text.trim().is_empty() { Err(SceneError::new("", "is empty")) } else { Ok(text) }
}

/// Replaces comments and trailing commas with spaces, which keeps line and column numbers, and lower-cases names. A
/// whole number such as `128.0` or `1e3` is rewritten as an integer, which every numeric key accepts.
pub fn to_plain_json(bytes: &[u8]) -> Result<String, SceneError> {
    let mut text = decode(bytes)?.into_bytes();
    let refuse = |text: &[u8], at: usize, cause: &str| {
        Err(SceneError::new(format!("line {}", 1 + text[..at].iter().filter(|&&byte| byte == b'\n').count()), cause))
    };
    let mut at = 0;
    let mut depth = 0usize;
    // These hold the last non-blank byte, and its position if it is a comma that may turn out to be trailing.
    let mut last = b' ';
    let mut comma = None;
    // These numbers are longer as integers, so they shift the rest of their lines.
    let mut longer = Vec::new();
    while let Some(&byte) = text.get(at) {
        let mut end = at + 1;
        match (byte, text.get(end)) {
            (b'/', Some(&kind @ (b'/' | b'*'))) => {
                let rest = &text[at + 2..];
                let length = match kind {
                    b'/' => Some(rest.iter().position(|byte| b"\r\n".contains(byte)).unwrap_or(rest.len())),
                    _ => rest.windows(2).position(|pair| pair == b"*/").map(|place| place + 2),
                };
                let Some(length) = length else { return refuse(&text, at, "a comment is never closed") };
                text[at..at + 2 + length].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                continue;
            }
            (b'"', _) => {
                while text.get(end).is_some_and(|&byte| byte != b'"') {
                    text[end].make_ascii_lowercase();
                    end += if text[end] == b'\\' { 2 } else { 1 };
                }
                end += 1;
            }
            (b'0'..=b'9', _) => {
                end += text[end..].iter().take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte)).count();
                match as_integer(&text[at..end]).map(|integer| format!("{integer:<width$}", width = end - at)) {
                    Some(integer) if integer.len() == end - at => text[at..end].copy_from_slice(integer.as_bytes()),
                    integer => longer.extend(integer.map(|integer| (at..end, integer))),
                }
            }
            (b'[' | b'{', _) if depth == MAX_NESTING => return refuse(&text, at, "is nested more than 64 deep"),
            (b'[' | b'{', _) => depth += 1,
            (b']' | b'}', _) => {
                depth = depth.saturating_sub(1);
                comma.into_iter().for_each(|place: usize| text[place] = b' ');
            }
            _ => text[at].make_ascii_lowercase(),
        }
        if !byte.is_ascii_whitespace() {
            comma = (byte == b',' && !b"[{,:".contains(&last)).then_some(at);
            last = byte;
        }
        at = end;
    }
    let (mut plain, mut copied) = (String::with_capacity(text.len()), 0);
    for (place, integer) in longer.into_iter().chain([(text.len()..text.len(), String::new())]) {
        plain.extend([&*String::from_utf8_lossy(&text[copied..place.start]), &integer]);
        copied = place.end;
    }
    Ok(plain)
}

/// Returns the value of a number that is whole and fits in a `u32`, but is not written as an integer.
fn as_integer(token: &[u8]) -> Option<u32> {
    let is_decimal = token.iter().any(|byte| !byte.is_ascii_digit());
    let value: f64 = serde_json::from_slice(is_decimal.then_some(token)?).ok()?;
    (f64::from(value as u32) == value).then_some(value as u32)
}

pub fn to_text(file: &impl Serialize) -> String {
    let mut bytes = Vec::new();
    // Writing plain data to memory cannot fail.
    _ = file.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, Lines::default()));
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

/// Puts each of the scene's keys, and each object in its lists, on a line of its own.
#[derive(Default)]
struct Lines {
    depth: usize,
}

impl Formatter for Lines {
    fn begin_object<W: ?Sized + std::io::Write>(&mut self, writer: &mut W) -> std::io::Result<()> {
        self.depth += 1;
        writer.write_all(if self.depth == 2 { b"\n    {" } else { b"{" })
    }

    fn end_object<W: ?Sized + std::io::Write>(&mut self, writer: &mut W) -> std::io::Result<()> {
        self.depth -= 1;
        writer.write_all(if self.depth == 0 { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: ?Sized + std::io::Write>(&mut self, writer: &mut W, first: bool) -> std::io::Result<()> {
        write!(writer, "{}{}", if first { "" } else { "," }, if self.depth == 1 { "\n  " } else { "" })
    }
}
