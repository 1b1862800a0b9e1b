//! The arguments that name a time.

use chrono::{DateTime, Local, TimeZone, Utc};
use docket_engine::internal::horizon;
use docket_engine::{Docket, Result};
use docket_projections::Horizon;

use super::dates::{last_moment, parse_last_moment, parse_time};
use crate::context::Context;

/// A stretch of time.
#[derive(Clone, Debug, clap::Args)]
pub struct Period {
    /// Only from this time on: 2026-09-30, RFC 3339, or `2 weeks ago`
    #[arg(long, value_name = "TIME", visible_alias = "after")]
    since: Option<String>,

    /// Only up to this time. A date means the end of that day
    #[arg(long, value_name = "TIME", visible_alias = "before")]
    until: Option<String>,
}

/// A point in the record's past.
#[derive(Clone, Debug, clap::Args)]
pub struct AsOf {
    /// Answer as the record stood just after an event, or at a time
    #[arg(long, value_name = "EVENT|TIME")]
    as_of: Option<String>,
}

impl Period {
    pub fn since(&self) -> Result<Option<DateTime<Utc>>> {
        self.since.as_deref().map(parse_time).transpose()
    }

    pub fn until(&self) -> Result<Option<DateTime<Utc>>> {
        self.until.as_deref().map(parse_last_moment).transpose()
    }
}

impl AsOf {
    /// The store here, seen as of this point.
    pub fn open(&self, context: &Context) -> Result<Docket> {
        let mut docket = context.open()?;
        if let Some(typed) = &self.as_of {
            docket.horizon = parse_horizon(&docket, typed, Local::now())?;
        }
        Ok(docket)
    }
}

/// An event or a time, in the zone of `now` unless it gives one.
pub fn parse_horizon(
    docket: &Docket,
    typed: &str,
    now: DateTime<impl TimeZone>,
) -> Result<Horizon> {
    horizon(docket, typed.trim(), last_moment(typed, now))
}
