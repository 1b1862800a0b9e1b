//! What each figure counts. A *tag* is a fact that a list can be narrowed by, such as `status=open`.

use docket_events::{QuestionId, Ruling, Severity, Status};

use super::dimension::Calendar;
use super::tally::{Question, TalliedFinding, wording_tag};
use super::{Dimension, Request, Tally};
use crate::{Escape, Finding, Result, Snapshot};

/// The value of a tag where there is no agent, path, question, severity, rule or ruling.
pub const NONE: &str = "(none)";

/// Pairs of a key and a value. A key may have several values.
pub type Tags = Vec<(String, String)>;

/// The things that figures count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counted {
    Reviews,
    Findings,
    Escapes,
}

/// One thing that is counted, with the review that it counts under.
pub struct Member<'a> {
    /// Of the event that began it.
    pub position: u64,
    tally: &'a Tally<'a>,
    part: Part<'a>,
    calendar: &'a mut Calendar,
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Review,
    Finding(&'a TalliedFinding<'a>),
    Escape(&'a Escape, Option<&'a Finding>),
}

impl Counted {
    /// The keys of its tags.
    pub fn keys(self) -> impl Iterator<Item = &'static str> {
        let own: &[_] = match self {
            Self::Reviews => &["wording", "outcome", "counts"],
            Self::Findings => &["wording", "status", "ruling", "counts", "needs"],
            Self::Escapes => &["wording", "how"],
        };
        Dimension::ALL
            .into_iter()
            .map(Dimension::as_str)
            .chain(own.iter().copied())
    }
}

impl Snapshot<'_> {
    /// Gives each member that matches. An escape comes once for each review that it got past.
    pub fn members(
        &self,
        request: &Request,
        counted: Counted,
        wanted: &Tags,
        mut each: impl FnMut(&mut Member),
    ) -> Result<()> {
        let mut calendar = Calendar::default();
        let mut offer = |position, tally: &Tally, part: Part| {
            let mut member = Member {
                position,
                tally,
                part,
                calendar: &mut calendar,
            };
            if member.matches(counted, wanted) {
                each(&mut member);
            }
        };
        match counted {
            Counted::Reviews => {
                self.each_tally(request, |tally, at| offer(at, tally, Part::Review))
            }
            Counted::Findings => self.each_tally(request, |tally, _| {
                for finding in &tally.findings {
                    offer(finding.position, tally, Part::Finding(finding));
                }
            }),
            Counted::Escapes => self.each_escape(request, |escape, linked, (tally, _)| {
                offer(escape.position, tally, Part::Escape(escape, linked));
            }),
        }
    }
}

impl Member<'_> {
    /// When its review began.
    pub fn at_us(&self) -> i64 {
        self.tally.at_us
    }

    /// 0 for the most severe. One that has no severity stops a commit, so it ranks as medium.
    pub fn rank(&self) -> u8 {
        match self.part {
            Part::Finding(finding) => finding.severity.unwrap_or(Severity::Medium) as u8,
            _ => 0,
        }
    }

    pub fn tags(&mut self, counted: Counted) -> Tags {
        let mut tags = Tags::new();
        for key in counted.keys() {
            self.values(key, &mut |value| {
                tags.push((key.to_owned(), String::from_utf8_lossy(value).into_owned()));
            });
        }
        tags.dedup();
        tags
    }

    /// Whether it has, for every key in `wanted` that is a tag's, one of the values there.
    pub fn matches(&mut self, counted: Counted, wanted: &Tags) -> bool {
        wanted.iter().all(|(key, _)| {
            let mut values = wanted.iter().filter(|(other, _)| other == key);
            values.any(|(_, value)| self.has(key, value))
                || counted.keys().all(|known| known != key)
        })
    }

    pub fn has(&mut self, key: &str, wanted: &str) -> bool {
        let mut has = false;
        self.values(key, &mut |value| has |= value == wanted.as_bytes());
        has
    }

    /// These must agree with how [`super::grouping`] sorts the same tally.
    fn values(&mut self, key: &str, each: &mut dyn FnMut(&[u8])) {
        let mut give = |value: &[u8]| {
            each(if value.is_empty() {
                NONE.as_bytes()
            } else {
                value
            })
        };
        let (tally, part) = (self.tally, self.part);
        let own_findings = match part {
            Part::Review => &tally.findings[..],
            Part::Finding(finding) => std::slice::from_ref(finding),
            Part::Escape(..) => &[],
        };
        let severity =
            |severity: Option<Severity>| severity.map_or("", Severity::as_str).as_bytes();
        match (key, part) {
            ("reviewer", _) => give(tally.reviewer),
            ("author", _) => give(tally.author),
            ("agent", _) => give(tally.agent.unwrap_or_default()),
            ("day", _) => give(self.calendar.period(Dimension::Day, tally.at_us).as_bytes()),
            ("week", _) => give(
                self.calendar
                    .period(Dimension::Week, tally.at_us)
                    .as_bytes(),
            ),
            ("month", _) => give(
                self.calendar
                    .period(Dimension::Month, tally.at_us)
                    .as_bytes(),
            ),
            ("question" | "wording", _) => {
                for (number, hash) in self.questions(own_findings) {
                    let question = (number, if key == "wording" { hash } else { 0 });
                    give(
                        if number > 0 {
                            wording_tag(question)
                        } else {
                            String::new()
                        }
                        .as_bytes(),
                    );
                }
            }
            ("path", Part::Escape(escape, _)) if escape.paths.is_empty() => give(b""),
            ("path", Part::Escape(escape, _)) => {
                escape.paths.iter().for_each(|it| give(it.as_bytes()))
            }
            ("path", Part::Finding(finding)) if !finding.path.is_empty() => give(finding.path),
            ("path", _) => {
                tally
                    .paths()
                    .chain((!tally.has_paths()).then_some(&b""[..]))
                    .for_each(&mut give);
                own_findings
                    .iter()
                    .map(|it| it.path)
                    .filter(|it| !it.is_empty())
                    .for_each(give);
            }
            ("severity", Part::Escape(_, linked)) => {
                give(severity(linked.and_then(|it| it.severity)))
            }
            ("severity", _) => own_findings
                .iter()
                .for_each(|it| give(severity(it.severity))),
            ("rule", Part::Escape(_, linked)) => {
                give(
                    linked
                        .and_then(|it| it.rule.as_deref())
                        .unwrap_or_default()
                        .as_bytes(),
                );
            }
            ("rule", _) => own_findings.iter().for_each(|it| give(it.rule)),
            ("how", Part::Escape(escape, _)) => give(escape.how.as_str().as_bytes()),
            ("outcome", _) => give(tally.outcome.as_str().as_bytes()),
            ("status", Part::Finding(finding)) => give(finding.status.as_str().as_bytes()),
            ("ruling", Part::Finding(it)) => give(it.ruling.map_or("", Ruling::as_str).as_bytes()),
            ("counts" | "needs", _) => {
                let words = self.words(key).into_iter();
                words
                    .filter(|(_, holds)| *holds)
                    .for_each(|(word, _)| give(word.as_bytes()));
            }
            _ => {}
        }
    }

    fn questions(&self, own_findings: &[TalliedFinding]) -> Vec<Question> {
        let (asked, raised) = (
            self.tally.asked().map(|it| it.0),
            own_findings.iter().map(|it| it.question),
        );
        match self.part {
            Part::Review => asked.chain(raised).collect(),
            Part::Finding(_) => raised.collect(),
            Part::Escape(escape, _) => {
                let number = escape.question.map_or(0, QuestionId::number);
                vec![{ asked }.find(|it| it.0 == number).unwrap_or((number, 0))]
            }
        }
    }

    /// `counts` names the figures that count it, and `needs` what a finding waits for.
    fn words(&self, key: &str) -> [(&'static str, bool); 3] {
        let tally = self.tally;
        match (key, self.part) {
            ("needs", Part::Finding(finding)) => [
                ("ruling", finding.awaits_ruling()),
                ("answer", finding.status == Status::Open),
                ("fix", finding.status == Status::Accepted),
            ],
            (_, Part::Finding(finding)) => [
                ("rated", finding.is_rated(tally)),
                ("ruled", finding.counted_ruling().is_some()),
                ("promise", finding.is_promise),
            ],
            _ => [
                ("review", !tally.is_check),
                ("check", tally.is_check),
                ("cost", !tally.is_check && tally.cost_nano_usd.is_some()),
            ],
        }
    }
}
