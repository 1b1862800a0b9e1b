//! Times, as people type them.

use chrono::{DateTime, Datelike, Local, TimeDelta, TimeZone, Utc};
use docket_engine::{Error, Result};
use interim::{Dialect, Interval, parse_date_string, parse_duration};

const WORD_LETTERS_MAX: usize = 12;
const FORMS: &str = "write it as 2026-09-30, 2026-09-30T14:00:00Z or `2 weeks ago`";

/// The first moment that `typed` names, in local time unless it gives a zone.
pub fn parse_time(typed: &str) -> Result<DateTime<Utc>> {
    read(typed, Local::now()).map(|time| time.to_utc())
}

pub fn parse_last_moment(typed: &str) -> Result<DateTime<Utc>> {
    last_moment(typed, Local::now())
}

/// The last moment that `typed` names, which for a date is the end of its day.
pub fn last_moment(typed: &str, now: DateTime<impl TimeZone>) -> Result<DateTime<Utc>> {
    let time = read(typed, now)?;
    let is_whole_day = time.time() == chrono::NaiveTime::MIN && !typed.contains(':');
    let next_day = time
        .clone()
        .checked_add_days(chrono::Days::new(1))
        .filter(|_| is_whole_day);
    Ok(next_day
        .map_or(time, |next| next - TimeDelta::microseconds(1))
        .to_utc())
}

fn read<Zone: TimeZone>(typed: &str, now: DateTime<Zone>) -> Result<DateTime<Zone>> {
    let refuse =
        |cause: String| Err(Error::input(format!("`{}` {cause}", typed.trim())).with_hint(FORMS));
    // The library panics on a capital or a very long word in some places.
    let mut words = typed.trim().to_lowercase();
    if words
        .split(|c: char| !c.is_ascii_alphabetic())
        .any(|word| word.len() > WORD_LETTERS_MAX)
    {
        return refuse("is not a time".to_owned());
    }
    if words.get(10..11) == Some("t") && words.get(4..5) == Some("-") {
        words.replace_range(10..11, " ");
    }
    // The library would keep the time of day for these, but people mean the whole day.
    let words = if ["today", "yesterday"].contains(&&*words) {
        format!("{words} 00:00")
    } else {
        words
    };
    let is_forward = parse_duration(&words).is_ok_and(|span| {
        matches!(
            span,
            Interval::Seconds(1..) | Interval::Days(1..) | Interval::Months(1..)
        )
    });
    match [Dialect::Uk, Dialect::Us].map(|dialect| parse_date_string(&words, now.clone(), dialect))
    {
        [Ok(day_first), Ok(month_first)] if day_first != month_first => {
            let [one, other] = [day_first, month_first].map(|time| time.date_naive());
            refuse(format!("is ambiguous: it could be {one} or {other}"))
        }
        _ if is_forward && words.starts_with(|c: char| c.is_ascii_digit()) => {
            refuse("is ambiguous: for the past, add `ago`".to_owned())
        }
        [Ok(_), _] if words.bytes().all(|byte| byte.is_ascii_digit()) => {
            refuse("is ambiguous: give a whole date".to_owned())
        }
        [Ok(time), _] | [_, Ok(time)] if time.year() < 1000 => {
            refuse("is ambiguous: give the year in four digits".to_owned())
        }
        [Ok(time), _] | [_, Ok(time)] => Ok(time),
        [Err(cause), _] => refuse(format!("is not a time: {cause}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rfc_3339_is_read_to_the_microsecond() {
        for typed in [
            "2026-05-11T18:44:53.000123Z",
            "2026-05-11t20:44:53.000123+02:00",
            "2026-05-11 13:14:53.000123-05:30",
        ] {
            assert_eq!(
                docket_events::timestamp(parse_time(typed).unwrap()),
                "2026-05-11T18:44:53.000123Z"
            );
        }
    }

    #[test]
    fn a_day_runs_from_its_first_moment_to_its_last() {
        let length = parse_last_moment("2026-09-30").unwrap() - parse_time("2026-09-30").unwrap();
        assert_eq!(length, TimeDelta::days(1) - TimeDelta::microseconds(1));
        assert!(
            (parse_time("today").unwrap()..=parse_last_moment("today").unwrap())
                .contains(&Utc::now())
        );
        assert!(parse_time("2 weeks ago").unwrap() < Utc::now() - TimeDelta::days(13));
    }

    proptest::proptest! {
        #[test]
        fn nothing_typed_causes_a_panic(typed in "([0-9]{1,5}|[-/:., +TZ]|[A-Za-zé]{1,20}|PM|days|years|ago|June|2026-01-02 ){0,8}") {
            let refusal = parse_last_moment(&typed).err();
            proptest::prop_assert!(refusal.is_none_or(|error| error.hint().is_some()));
        }
    }

    #[test]
    fn what_could_mean_two_things_is_refused() {
        for typed in ["01/02/2026", "2 weeks", "2026", "01-02-03"] {
            assert!(
                parse_time(typed)
                    .unwrap_err()
                    .to_string()
                    .contains("ambiguous"),
                "{typed}"
            );
        }
        for typed in ["", "soon", "2026-02-30", "9999 years ago"] {
            assert!(parse_time(typed).is_err(), "{typed}");
        }
    }
}
