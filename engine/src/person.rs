//! Some decisions are for people only.

use docket_events::Actor;

use crate::{Error, Result};

/// An actor who is not acting through a coding agent. Such decisions take one as an argument.
pub struct Person<'a>(&'a Actor);

impl<'a> Person<'a> {
    /// Refuses an agent. `deed` is what it may not do.
    pub fn of(actor: &'a Actor, deed: &str) -> Result<Self> {
        match &actor.agent {
            Some(agent) => Err(Error::refused(format!("an agent ({agent}) may not {deed}"))
                .with_hint("ask a person to do it")),
            None => Ok(Self(actor)),
        }
    }

    pub fn email(&self) -> &str {
        &self.0.email
    }
}
