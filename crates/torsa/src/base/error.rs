//! The error for invalid input, which gives the reason and the remedy.

/// A value that the engine refused. The world is as it was before the call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{field} {problem}; {remedy}")]
#[non_exhaustive]
pub struct InputError {
    /// What the value was for, such as `"radius"`.
    pub field: &'static str,
    /// What is wrong with the value.
    pub problem: String,
    /// What to do instead.
    pub remedy: &'static str,
}

pub type Checked<T = ()> = Result<T, InputError>;

impl InputError {
    /// Makes an error, so that a host's own checks can report in the same form.
    #[cold]
    pub fn new(field: &'static str, problem: impl Into<String>, remedy: &'static str) -> Self {
        Self { field, problem: problem.into(), remedy }
    }

    #[cold]
    pub(crate) fn missing(field: &'static str) -> Self {
        Self::new(field, "is not in this world", "use an id that this world gave out and has not removed")
    }
}
