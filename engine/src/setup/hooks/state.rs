//! What is found of one hook.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Docket's own script.
    Installed,
    /// Docket's script, which also runs the hook that was there first.
    Chained,
    /// The user's script or hook manager calls Docket.
    Called,
    /// Nothing calls Docket.
    Absent,
    /// Something should call Docket, but does not, or not to any effect.
    Broken,
}

#[derive(Clone, Debug, Serialize)]
pub struct HookStatus {
    pub name: &'static str,
    pub state: State,
    pub detail: String,
}

impl HookStatus {
    pub fn runs(&self) -> bool {
        !matches!(self.state, State::Absent | State::Broken)
    }
}
