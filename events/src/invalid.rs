/// A word or id that is not of the form that its type needs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{given}` is not {expected}")]
pub struct Invalid {
    given: String,
    expected: &'static str,
}

impl Invalid {
    pub(crate) fn new(given: &str, expected: &'static str) -> Self {
        Self {
            given: given.chars().take(80).collect(),
            expected,
        }
    }
}
