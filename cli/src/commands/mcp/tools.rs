//! The tools. Each is the struct of its arguments, and the model reads its doc comments.

use std::num::{NonZeroU8, NonZeroUsize};

use docket_engine::internal::{BRIEFING_ROWS, Message, find_finding, precedents, short_id};
use docket_engine::{Docket, Error, Filter, NewBelief, ReasonRequest, Result, StagedReview};
use docket_events::{Disposition, Outcome, Status};
use rmcp::model::{JsonObject, ToolAnnotations};
use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::reply::Reply;
use crate::args::paths_from_top;
use crate::render::{self, page::Page};
use crate::ui::Row;

pub fn all() -> Vec<Entry> {
    vec![
        Entry::of::<ReviewStaged>(),
        Entry::of::<Why>(),
        Entry::of::<Findings>(),
        Entry::of::<Recall>(),
        Entry::of::<Respond>(),
        Entry::of::<Resolve>(),
        Entry::of::<Reason>(),
        Entry::of::<Remember>(),
    ]
}

trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const EFFECT: Effect;

    fn call(self, docket: &Docket) -> Result<Reply>;
}

/// Clients go by this when they choose whether to ask the user first.
#[derive(PartialEq)]
enum Effect {
    Reads,
    Records,
    /// It also sends a diff to the reviewer, which may be elsewhere.
    Reviews,
}

pub struct Entry {
    pub listed: rmcp::model::Tool,
    pub call: fn(&Docket, JsonObject) -> Result<Reply>,
}

impl Entry {
    fn of<T: Tool>() -> Self {
        let schema = schemars::schema_for!(T);
        let mut schema = schema.as_object().cloned().unwrap_or_default();
        let about = schema.remove("description").unwrap_or_default();
        schema.retain(|key, _| !matches!(key.as_str(), "$schema" | "title"));
        let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
        let properties = properties.into_iter().flat_map(|all| all.values_mut());
        // Some models' APIs take only one type for an argument, and only the standard formats.
        for property in properties.filter_map(Value::as_object_mut) {
            property.retain(|key, _| !matches!(key.as_str(), "format" | "default"));
            if let Some(first) = property.get("type").and_then(|all| all.get(0)).cloned() {
                property.insert("type".to_owned(), first);
            }
        }
        let hints = ToolAnnotations::new()
            .read_only(T::EFFECT == Effect::Reads)
            .destructive(false)
            .open_world(T::EFFECT == Effect::Reviews);
        let about = about.as_str().unwrap_or_default().replace('\n', " ");
        Self {
            listed: rmcp::model::Tool::new(T::NAME, about, schema).annotate(hints),
            call: |docket, mut arguments| {
                arguments.retain(|_, value| !value.is_null());
                let tool = T::deserialize(arguments);
                tool.map_err(|error| Error::caused_by(error).at("bad arguments"))?
                    .call(docket)
            },
        }
    }
}

/// Have the staged change reviewed before you commit it. A commit of the same change with the same
/// message reuses this review. It can take minutes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReviewStaged {
    /// The whole commit message, exactly as you will give it to git
    message: String,
    /// Whether the commit will amend HEAD
    #[serde(default)]
    amend: bool,
    page: Option<NonZeroUsize>,
}

impl Tool for ReviewStaged {
    const NAME: &str = "review_staged";
    const EFFECT: Effect = Effect::Reviews;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let mut request = StagedReview::new(self.message);
        request.is_amend = self.amend;
        let Some(review) = docket.review_staged(&request)? else {
            let reply = Reply::new(Page::new(None));
            return Ok(reply.advising(|text| text.say(render::review::PLAIN_MERGE)));
        };
        let precedents = docket.read(|snapshot| precedents(snapshot, &review))?;
        let page = Page::of(self.page, |text| {
            render::review::just_made(text, &review);
            render::recall::of_review(text, &review, &precedents);
        });
        let owed = render::refusal::unanswered(&review, &Message::parse(&request.message));
        Ok(Reply::new(page).advising(|text| match review.outcome {
            _ if !owed.is_empty() => render::refusal::how_to_answer(text, &owed),
            Some(Outcome::Clean | Outcome::Flagged) => {
                text.say("Commit it, with the same message.")
            }
            _ => text.say("Check for yourself what the review left open, and then commit."),
        }))
    }
}

/// Tell why a commit or a line landed: its review, the findings, and how each was answered.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Why {
    /// A commit, or FILE:LINE such as src/upload.py:40. The default is HEAD
    target: Option<String>,
    page: Option<NonZeroUsize>,
}

impl Tool for Why {
    const NAME: &str = "why";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let why = docket.why(self.target.as_deref().unwrap_or("HEAD"))?;
        let page = Page::of(self.page, |text| render::why::why(text, &why));
        Ok(Reply::new(page))
    }
}

/// List the problems that reviews have raised, newest first, or read one in full.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Findings {
    /// Read only this finding, in full
    id: Option<String>,
    /// `open` has no answer yet, and `accepted` is a promise to fix it
    #[schemars(with = "Option<String>", extend("enum" = Status::ALL))]
    status: Option<Status>,
    /// Only findings on these files, folders or globs
    #[serde(default)]
    paths: Vec<String>,
    page: Option<NonZeroUsize>,
}

impl Tool for Findings {
    const NAME: &str = "findings";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let mut filter = Filter::default();
        filter.statuses.extend(self.status);
        (filter.paths, filter.newest_first) = (paths_from_top(docket, self.paths), true);
        let page = docket.read(|snapshot| {
            if let Some(id) = &self.id {
                let (_, it) = find_finding(snapshot, id)?;
                return Ok(Page::of(self.page, |text| {
                    render::review::whole_finding(text, &it)
                }));
            }
            let mut page = Page::new(self.page);
            snapshot.findings(&filter, |it| page.add_row(&it))?;
            Ok(page)
        })?;
        Ok(Reply::new(page))
    }
}

/// Search earlier findings, answers, rulings, escaped defects and beliefs, best match first. With no
/// text, get a briefing on what to know before you change some files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Recall {
    /// What to search for, in plain words
    text: Option<String>,
    /// Only what is about these files, folders or globs
    #[serde(default)]
    paths: Vec<String>,
    /// How many of the best rows to give. The default is 10
    limit: Option<NonZeroU8>,
    page: Option<NonZeroUsize>,
}

impl Tool for Recall {
    const NAME: &str = "recall";
    const EFFECT: Effect = Effect::Reads;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let limit = self.limit.map_or(BRIEFING_ROWS, |it| it.get().into());
        let rows = docket.recall(
            self.text.as_deref(),
            &paths_from_top(docket, self.paths),
            limit,
        )?;
        Ok(Reply::new(Page::of_rows(self.page, &rows)))
    }
}

/// Answer a finding on a commit that has landed. To answer one at the gate, put a Review-Response
/// line in the commit message instead.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Respond {
    /// The finding's id, or the start of it
    finding: String,
    /// `disputed` if the finding is wrong, or `accepted` to promise a fix
    #[schemars(with = "String", extend("enum" = Disposition::ALL))]
    disposition: Disposition,
    /// Why, for whoever reads the record later
    reason: String,
}

impl Tool for Respond {
    const NAME: &str = "respond";
    const EFFECT: Effect = Effect::Records;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let finding = docket.respond(self.finding, self.disposition, &self.reason)?;
        Ok(changed(&finding).advising(|text| {
            if finding.commit.is_none() {
                text.say("Its change has not landed, and the gate reads only the commit message.");
                render::refusal::how_to_answer(text, &[&finding]);
            }
        }))
    }
}

/// Claim that a later commit fixes a finding. The reviewer is asked whether it does, which can take
/// minutes.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resolve {
    /// The finding's id, or the start of it
    finding: String,
    /// The commit that fixes it. The default is the one that claims to, or else HEAD
    by: Option<String>,
}

impl Tool for Resolve {
    const NAME: &str = "resolve";
    const EFFECT: Effect = Effect::Reviews;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let finding = docket.resolve(self.finding, self.by.as_deref())?;
        Ok(changed(&finding).advising(|text| render::finding::claim(text, &finding)))
    }
}

fn changed(finding: &docket_engine::Finding) -> Reply {
    let more = format!("call `findings` with `id` set to {}", short_id(finding.id));
    Reply::new(Page::of(None, |text| finding.write(text))).continued_by(more)
}

/// Ask the project's recorded beliefs a question, such as whether a decision still holds. It gives
/// the chain of beliefs, a verdict, and precedents from earlier reviews. The call is recorded.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Reason {
    /// The question, in plain words
    query: Option<String>,
    /// In place of a question: the id of an earlier call, to read its answer again
    call: Option<String>,
    page: Option<NonZeroUsize>,
}

impl Tool for Reason {
    const NAME: &str = "reason";
    const EFFECT: Effect = Effect::Records;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let call = match (self.call, self.query) {
            (Some(id), _) => docket.call(&id)?,
            (None, Some(query)) => docket.reason(&ReasonRequest::new(query))?,
            (None, None) => return Err(Error::input("give a question in `query`")),
        };
        let clashes = docket.contradicting_seeds(&call)?;
        let precedents = docket.precedents(&call.payload.query)?;
        let page = Page::of(self.page, |text| {
            render::call::answer(text, &call, &clashes);
            render::recall::precedents(text, &precedents);
        });
        let (id, next) = (short_id(call.id), page.number.saturating_add(1));
        let more = format!("call this tool with `call` set to {id} and `page` to {next}");
        Ok(Reply::new(page).continued_by(more))
    }
}

/// Record a belief: a lasting fact about this project that the code does not show, such as why a
/// finding was wrong. `recall` and `reason` find it later. The reviewer never sees it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Remember {
    /// One statement that makes sense on its own
    text: String,
    /// The id of the finding that it was learned from. The belief is then about that finding's files
    from: Option<String>,
    /// The files that it is about, so that a briefing on them shows it
    #[serde(default)]
    paths: Vec<String>,
}

impl Tool for Remember {
    const NAME: &str = "remember";
    const EFFECT: Effect = Effect::Records;

    fn call(self, docket: &Docket) -> Result<Reply> {
        let mut new = NewBelief::default();
        (new.content, new.source) = (self.text, self.from);
        new.paths = paths_from_top(docket, self.paths);
        let belief = docket.add_belief(&new)?;
        let page = Page::of(None, |text| belief.write(text));
        Ok(Reply::new(page).continued_by("run `docket belief show` with its id".to_owned()))
    }
}
