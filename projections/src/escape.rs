//! A defect that got through, folded from its events.

use std::ops::ControlFlow;

use chrono::{DateTime, Utc};
use docket_events::{Body, EscapeRecorded, FileLines, How, QuestionId};
use rusqlite::Row;
use serde::Serialize;
use uuid::Uuid;

use crate::listing::{Conditions, Page};
use crate::statements::id_in;
use crate::stored::timestamp;
use crate::{Filter, Mention, Result, Snapshot, Stored};

/// A defect that got through, and what review had made of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Escape {
    /// The id of its `escape_recorded` event.
    pub id: Uuid,
    /// When it was recorded.
    #[serde(serialize_with = "timestamp")]
    pub at: DateTime<Utc>,
    /// Who recorded it.
    pub by: String,
    /// The commit that wrote the defect.
    pub commit: String,
    /// The squash or other rewrite of that commit by which the defect landed, if there is one.
    pub landed_as: Option<String>,
    /// The email address of the commit's author, if it is known.
    pub author: Option<String>,
    /// How it got through, as things stood when it was recorded.
    pub how: How,
    /// What went wrong.
    pub text: String,
    /// The file of its first place.
    pub path: Option<String>,
    /// The first line of that place.
    pub line: Option<u32>,
    /// The files that it is in or, if those are not known, the commit's.
    pub paths: Vec<String>,
    /// The lines that it is on, as far as they are known.
    pub places: Vec<FileLines>,
    /// The reviews that it got past, and the one that raised `finding`.
    pub reviews: Vec<Uuid>,
    /// The finding that named it.
    pub finding: Option<Uuid>,
    /// That finding's question, or the one that should have caught it.
    pub question: Option<QuestionId>,
    /// The commit that fixed it.
    pub fixed_by: Option<String>,
    /// Whether someone has said that it was recorded in error.
    pub withdrawn: bool,
    /// Who said so.
    pub withdrawn_by: Option<String>,
    /// Why.
    pub withdrawn_reason: Option<String>,
    #[doc(hidden)]
    #[serde(skip)]
    pub position: u64,
}

impl Escape {
    /// Folds the events of escape `id`, which must come in fold order. Others are passed over.
    #[doc(hidden)]
    pub fn fold<'a>(id: Uuid, events: impl IntoIterator<Item = &'a Stored>) -> Option<Self> {
        let mut escape = None;
        for stored in events.into_iter().filter(|it| it.escape() == Some(id)) {
            match (&stored.body, &mut escape) {
                (Some(Body::EscapeRecorded(recorded)), None) => {
                    escape = Some(Self::begin(stored, recorded));
                }
                (Some(Body::EscapeWithdrawn(withdrawn)), Some(escape)) => {
                    escape.withdrawn = true;
                    escape.withdrawn_by = Some(stored.event.actor.clone());
                    escape.withdrawn_reason = Some(withdrawn.text.reason.clone());
                }
                _ => {}
            }
        }
        escape
    }

    /// Its first place as `path:line`, which editors and terminals link.
    pub fn place(&self) -> Option<String> {
        Some(format!("{}:{}", self.path.as_ref()?, self.line?))
    }

    fn begin(stored: &Stored, recorded: &EscapeRecorded) -> Self {
        let (event, recorded) = (&stored.event, recorded.clone());
        Self {
            id: event.id,
            at: event.at,
            by: event.actor.clone(),
            commit: recorded.commit,
            landed_as: recorded.landed_as,
            author: recorded.author,
            how: recorded.how,
            text: recorded.text.defect,
            path: recorded.places.first().map(|it| it.path.clone()),
            line: recorded.places.first().map(|it| it.line),
            paths: recorded.paths,
            places: recorded.places,
            reviews: recorded.reviews,
            finding: recorded.finding,
            question: recorded.question,
            fixed_by: recorded.fixed_by,
            withdrawn: false,
            withdrawn_by: None,
            withdrawn_reason: None,
            position: stored.position,
        }
    }
}

impl Snapshot<'_> {
    /// An escape, whether or not it has been withdrawn.
    pub fn escape(&self, id: Uuid) -> Result<Option<Escape>> {
        Ok(Escape::fold(id, &self.mentioning(Mention::id(id))?))
    }

    /// Those of these escapes that have not been withdrawn.
    pub fn standing_escapes(&self, ids: &[Uuid]) -> Result<Vec<Escape>> {
        let mut escapes = Vec::new();
        for id in ids {
            escapes.extend(self.escape(*id)?.filter(|it| !it.withdrawn));
        }
        Ok(escapes)
    }

    /// The escapes that match, oldest first unless the filter says otherwise.
    ///
    /// They are few, so they have no table, and each is folded as it is listed.
    pub fn escapes(
        &self,
        filter: &Filter,
        each: impl FnMut(Escape) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut conditions = Conditions::default();
        conditions.within("e", self.horizon);
        conditions.between("e.at", filter.since, filter.until);
        conditions.one_of("line ->> '$.data.how'", &filter.hows);
        conditions.one_of("line ->> '$.data.question'", &filter.questions);
        conditions.contains("line ->> '$.data.author'", filter.author.as_ref());
        conditions.has_path_among("line -> '$.data.paths'", &filter.paths);
        let page = Page {
            select: "SELECT line ->> 'id' FROM event_rows AS e INDEXED BY escapes_in_order
                     CROSS JOIN line_rows ON line_rows.position = e.position
                     AND e.type = 'escape_recorded'",
            conditions,
            order: &["e.clock", "e.origin", "e.seq"],
            limit: filter.limit,
            newest_first: filter.newest_first,
        };
        let load = |row: &Row| {
            let escape = self.escape(id_in(row, 0)?)?;
            Ok(escape.filter(|it| filter.with_withdrawn || !it.withdrawn))
        };
        self.page(page, load, each)
    }
}
