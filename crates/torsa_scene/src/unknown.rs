//! Reports unknown keys and names in a file, and suggests the known ones that were probably meant.
//!
//! The known ones come from the types themselves, so a new key or shape is suggested without being listed here.

use std::iter::once;

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};
use serde_path_to_error::Segment;

use crate::error::JsonError;

/// The maximum length of a word, in characters. The rest of a longer word is neither shown nor compared.
const MAX_WORD: usize = 64;

/// Names from other tools or from the Rust API, each with the name that a scene file uses.
const SYNONYMS: [(&str, &str); 8] = [
    ("circle", "ball"),
    ("sphere", "ball"),
    ("rectangle", "box"),
    ("cuboid", "box"),
    ("mass", "mass_override"),
    ("revolute", "hinge"),
    ("prismatic", "slider"),
    ("weld", "fixed"),
];

type Words = &'static [&'static str];

/// Describes the unknown key or name, if that is why `json` could not be read as a `T`.
pub fn describe<T: DeserializeOwned>(json: &str, error: &JsonError) -> Option<String> {
    if !error.inner().is_data() {
        return None;
    }
    let path: Vec<&Segment> = error.path().iter().collect();
    match T::deserialize(Probe(&path)).err()? {
        Found::UnknownKey { key, known } => Some(message("key", &key, known)),
        Found::Choice(known) => {
            let name = string_before(json, error.inner()).filter(|name| !known.contains(name))?;
            Some(message("name", name, known))
        }
        Found::Nothing => None,
    }
}

fn message(noun: &str, word: &str, known: Words) -> String {
    let word: String = word.chars().take(MAX_WORD).collect();
    let meant = SYNONYMS.iter().find(|&&(synonym, _)| synonym == word).map(|&(_, ours)| ours);
    let nearest = known.iter().min_by_key(|&&known| (Some(known) != meant, strsim::damerau_levenshtein(&word, known)));
    let hint = nearest.map(|nearest| format!("; the nearest known one is `{nearest}`"));
    format!("unknown {noun} `{word}`{}", hint.unwrap_or_default())
}

/// Returns the string that ends where parsing stopped. The error's path does not include a name that was refused.
fn string_before<'a>(json: &'a str, error: &serde_json::Error) -> Option<&'a str> {
    let line = json.split('\n').nth(error.line().checked_sub(1)?)?;
    line.get(..error.column())?.strip_suffix('"')?.rsplit('"').next()
}

/// What a type reports at the end of a path. It is returned as an error, since a probe has no value to give.
#[derive(Debug, thiserror::Error)]
#[error("{self:?}")]
enum Found {
    UnknownKey {
        key: String,
        known: Words,
    },
    /// The type expects one of these names.
    Choice(Words),
    Nothing,
}

impl de::Error for Found {
    fn custom<T: std::fmt::Display>(_: T) -> Self {
        Self::Nothing
    }

    fn unknown_field(key: &str, known: Words) -> Self {
        Self::UnknownKey { key: key.to_owned(), known }
    }
}

/// A deserializer that imitates a document which holds nothing but this path.
struct Probe<'a>(&'a [&'a Segment]);

impl<'de> IntoDeserializer<'de, Found> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Found;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Found> {
        match self.0 {
            // All items of a list have the same type, so the first stands for any of them.
            [Segment::Seq { .. }, rest @ ..] => visitor.visit_seq(SeqDeserializer::new(once(Probe(rest)))),
            [Segment::Map { key }, rest @ ..] => visitor.visit_map(MapDeserializer::new(once((&**key, Probe(rest))))),
            _ => Err(Found::Nothing),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Found> {
        visitor.visit_some(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: Words, visitor: V) -> Result<V::Value, Found> {
        // An object may be written as a list of its values.
        let [Segment::Seq { index }, rest @ ..] = self.0 else { return self.deserialize_any(visitor) };
        let key = *keys.get(*index).ok_or(Found::Nothing)?;
        visitor.visit_map(MapDeserializer::new(once((key, Probe(rest)))))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, names: Words, visitor: V) -> Result<V::Value, Found> {
        let [Segment::Enum { variant }, rest @ ..] = self.0 else { return Err(Found::Choice(names)) };
        visitor.visit_enum(MapAccessDeserializer::new(MapDeserializer::new(once((&**variant, Probe(rest))))))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf
        unit unit_struct newtype_struct seq tuple tuple_struct map identifier ignored_any
    }
}
