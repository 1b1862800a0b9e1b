use chrono::DateTime;
use serde::Serialize;

const DAY_US: i64 = 86_400_000_000;

/// Something to group reviews by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dimension {
    Question,
    Reviewer,
    Author,
    Agent,
    Path,
    Day,
    Week,
    Month,
    Severity,
    Rule,
}

impl Dimension {
    pub const ALL: [Self; 10] = [
        Self::Question,
        Self::Reviewer,
        Self::Author,
        Self::Agent,
        Self::Path,
        Self::Day,
        Self::Week,
        Self::Month,
        Self::Severity,
        Self::Rule,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Question => "question",
            Self::Reviewer => "reviewer",
            Self::Author => "author",
            Self::Agent => "agent",
            Self::Path => "path",
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
            Self::Severity => "severity",
            Self::Rule => "rule",
        }
    }
}

/// Names the day, week and month of a time. It keeps the last day, which neighbours mostly share.
#[derive(Default)]
pub(super) struct Calendar(Option<i64>, [String; 3]);

impl Calendar {
    pub fn period(&mut self, length: Dimension, at_us: i64) -> &str {
        let day = Some(at_us.div_euclid(DAY_US));
        if day != self.0 {
            let time = DateTime::from_timestamp_micros(at_us).unwrap_or_default();
            let names = ["%Y-%m-%d", "%G-W%V", "%Y-%m"].map(|form| time.format(form).to_string());
            *self = Self(day, names);
        }
        let [day, week, month] = &self.1;
        match length {
            Dimension::Day => day,
            Dimension::Week => week,
            _ => month,
        }
    }
}
