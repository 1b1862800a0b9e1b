//! Times, as people type them.

use chrono::{DateTime, Local, TimeDelta, Utc};
use docket_engine::workflows::lookup;
use docket_engine::{Docket, Error, Result};
use docket_projections::Horizon;
use interim::{Dialect, parse_date_string};

use crate::context::Context;

const FORMS: &str = "write it as 2026-09-30, 2026-09-30T14:00:00Z or `2 weeks ago`";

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
        docket.horizon = match self.as_of.as_deref().map(str::trim) {
            Some(typed) => lookup::horizon(&docket, typed, parse_last_moment(typed))?,
            None => Horizon::Now,
        };
        Ok(docket)
    }
}

/// The first moment that `typed` names, in local time unless it gives a zone.
pub fn parse_time(typed: &str) -> Result<DateTime<Utc>> {
    read(typed, Local::now()).map(|time| time.to_utc())
}

/// The last moment that `typed` names, which for a date is the end of its day.
fn parse_last_moment(typed: &str) -> Result<DateTime<Utc>> {
    let time = read(typed, Local::now())?;
    let is_whole_day = time.time() == chrono::NaiveTime::MIN && !typed.contains(':');
    let next_day = time
        .checked_add_days(chrono::Days::new(1))
        .filter(|_| is_whole_day);
    Ok(next_day
        .map_or(time, |next| next - TimeDelta::microseconds(1))
        .to_utc())
}

fn read(typed: &str, now: DateTime<Local>) -> Result<DateTime<Local>> {
    let typed = typed.trim();
    match [Dialect::Uk, Dialect::Us].map(|dialect| parse_date_string(typed, now, dialect)) {
        [Ok(day_first), Ok(month_first)] if day_first != month_first => {
            let [one, other] = [day_first, month_first].map(|time| time.format("%Y-%m-%d"));
            Err(Error::input(format!(
                "`{typed}` is ambiguous: it could be {one} or {other}"
            ))
            .with_hint(FORMS))
        }
        [Ok(time), _] | [_, Ok(time)] => Ok(time),
        [Err(cause), _] => {
            Err(Error::input(format!("`{typed}` is not a time: {cause}")).with_hint(FORMS))
        }
    }
}
