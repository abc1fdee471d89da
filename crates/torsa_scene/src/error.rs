//! What is wrong with a scene, and where.

use std::fmt::Display;

use serde::de::DeserializeOwned;

use crate::unknown;

/// The maximum number of characters that a message quotes, since the refused value may be huge.
const MAX_QUOTED: usize = 200;

/// Why a scene was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", if place.is_empty() { String::new() } else { format!("{place}: ") })]
#[non_exhaustive]
pub struct SceneError {
    /// The location of the error, such as `bodies[7].shape.ball`. It is empty for an error in the file as a whole.
    pub place: String,
    /// The description of the error.
    pub cause: String,
}

impl SceneError {
    pub(crate) fn new(place: impl Display, cause: impl Display) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

pub type JsonError = serde_path_to_error::Error<serde_json::Error>;

pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, SceneError> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let value = serde_path_to_error::deserialize(&mut reader).map_err(|error| {
        let cause = unknown::describe::<T>(json, &error).unwrap_or_else(|| reworded(error.inner()));
        located(&error, &cause)
    })?;
    reader.end().map_err(|error| SceneError::new("", error))?;
    Ok(value)
}

/// Returns the first error in a file, if it is a key or a name that `T` does not have.
pub fn find_unknown<T: DeserializeOwned>(json: &str) -> Option<SceneError> {
    let error = serde_path_to_error::deserialize::<_, T>(&mut serde_json::Deserializer::from_str(json)).err()?;
    Some(located(&error, &unknown::describe::<T>(json, &error)?))
}

fn located(error: &JsonError, cause: &str) -> SceneError {
    let place = error.path().to_string();
    let cause = format!("{cause} (line {}, column {})", error.inner().line(), error.inner().column());
    SceneError::new(place.trim_end_matches(['.', '?']), cause)
}

/// Rewords a Serde error, which speaks of Rust types. Only the wording depends on Serde's text: a message that is not
/// recognised is passed on unchanged.
fn reworded(error: &serde_json::Error) -> String {
    let whole = error.to_string();
    let text = whole.rsplit_once(" at line ").map_or(&*whole, |(text, _)| text);
    if text == "trailing characters" {
        return "has too many items; a vector has one number for each dimension".to_owned();
    }
    let (found, expected) = text.split_once(", expected ").unwrap_or((text, ""));
    let expected = match expected {
        "f32" | "f64" => "a number",
        "u32" | "u64" | "usize" => "a whole number, zero or greater",
        "i32" => "a whole number",
        _ if expected.starts_with("struct ") => "an object",
        _ => expected.trim_end_matches("values").trim_end().trim_end_matches(" f32"),
    };
    let found: String = found.replace(" field ", " key ").chars().take(MAX_QUOTED).collect();
    if expected.is_empty() { found } else { format!("{found}, expected {expected}") }
}
