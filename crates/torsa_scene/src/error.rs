//! What is wrong with a scene, and where.

use std::fmt::Display;

use serde::de::DeserializeOwned;

/// Why a scene was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", if place.is_empty() { String::new() } else { format!("{place}: ") })]
#[non_exhaustive]
pub struct SceneError {
    /// Such as `bodies[7].shape.ball`. Empty for the file as a whole.
    pub place: String,
    /// What is wrong there.
    pub cause: String,
}

impl SceneError {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, SceneError> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let place = error.path().to_string();
        SceneError::new(place.trim_end_matches(['.', '?']), reworded(error.inner()))
    })?;
    reader.end().map_err(|error| SceneError::new("", error))?;
    Ok(value)
}

/// What other tools, or the Rust API, call a thing, and what a file does.
const SYNONYMS: [(&str, &str); 7] = [
    ("circle", "ball"),
    ("sphere", "ball"),
    ("rectangle", "box"),
    ("cuboid", "box"),
    ("mass", "mass_override"),
    ("revolute", "hinge"),
    ("prismatic", "slider"),
];

/// Serde speaks of Rust's types, and lists every key where one would do.
fn reworded(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    let text = whole.rsplit_once(" at line ").map_or(&*whole, |(text, _)| text);
    let mut quoted = text.split('`').skip(1).step_by(2);
    let cause = match (text.split(' ').next(), quoted.next()) {
        (Some("unknown"), Some(name)) => {
            let noun = if text.starts_with("unknown field") { "key" } else { "name" };
            let meant = SYNONYMS.iter().find(|pair| pair.0 == name).map(|pair| pair.1);
            let typed: String = name.chars().take(64).collect();
            let nearest =
                quoted.min_by_key(|&known| (Some(known) != meant, strsim::damerau_levenshtein(&typed, known)));
            let hint = nearest.map(|nearest| format!("; the nearest known one is `{nearest}`"));
            format!("unknown {noun} `{name:.64}`{}", hint.unwrap_or_default())
        }
        _ if text == "trailing characters" => {
            "has too many items; a vector has one number for each dimension".to_owned()
        }
        _ => {
            let (found, expected) = text.split_once(", expected ").unwrap_or((text, ""));
            let expected = match expected {
                "f32" | "f64" => "a number",
                "u32" | "u64" | "usize" => "a whole number, zero or greater",
                "i32" => "a whole number",
                _ if expected.starts_with("struct ") => "an object",
                _ => expected.trim_end_matches("values").trim_end().trim_end_matches(" f32"),
            };
            let found = found.replace(" field ", " key ");
            if expected.is_empty() { format!("{found:.200}") } else { format!("{found:.200}, expected {expected}") }
        }
    };
    format!("{cause} (line {}, column {})", error.line(), error.column())
}
