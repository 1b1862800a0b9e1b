use docket_engine::internal::dispatch::{self, JOBS};
use docket_engine::internal::reason_with_precedents;
use docket_engine::{Call, Payload, ReasonRequest, Recalled, Result, WorkerAnswer};
use serde::Serialize;
use uuid::Uuid;

use crate::context::{Context, Exit};
use crate::render;
use crate::ui::{self, Text};

/// Ask the belief graph a question, and record the answer
///
/// It finds the beliefs that best match, walks their edges, and gives a verdict on the chain, the
/// impasses that it met, and the beliefs that deserve more or less trust. Nothing moves until
/// `docket updates apply`. It also shows precedents: the findings, answers, rulings and escapes that
/// best match. It exits 0 whatever the verdict, and 1 if a worker gives no answer.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket reason 'is the cache safe to share'
  docket reason 'why this lock' --seed-id 48aeb8d5 --depth 3 --dispatch")]
pub struct Args {
    /// The question. Its words are searched for; none is an operator
    #[arg(allow_hyphen_values = true)]
    query: String,

    /// Start from this belief, in place of a search. It can be repeated
    #[arg(long, value_name = "ID")]
    seed_id: Vec<String>,

    /// How many beliefs the search starts from
    #[arg(long, short, default_value_t = ReasonRequest::new("").k)]
    k: u32,

    /// The most edges between a seed and a hop
    #[arg(long, default_value_t = ReasonRequest::new("").depth)]
    depth: u32,

    /// The most edges followed from one belief
    #[arg(long, default_value_t = ReasonRequest::new("").fanout)]
    fanout: u32,

    /// The most hops in all
    #[arg(long, default_value_t = ReasonRequest::new("").budget)]
    budget: u32,

    /// Send a worker to each impasse, through docket.reviewer. Nothing that they say is run
    #[arg(long)]
    dispatch: bool,

    /// With --dispatch: the most workers at once
    #[arg(long, short, value_name = "N", default_value_t = JOBS, requires = "dispatch", value_parser = clap::value_parser!(u8).range(1..=32))]
    jobs: u8,
}

/// What `aelf reason --json` prints, and what Docket adds to it.
#[derive(Serialize)]
pub struct Printed<'a> {
    #[serde(flatten)]
    payload: &'a Payload,
    id: Uuid,
    #[serde(skip_serializing_if = "Option::is_none")]
    answers: Option<&'a [WorkerAnswer]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    precedents: Option<&'a [Recalled]>,
}

impl<'a> Printed<'a> {
    pub fn of(call: &'a Call) -> Self {
        Self {
            payload: &call.payload,
            id: call.id,
            answers: None,
            precedents: None,
        }
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let docket = context.open()?;
    let worker = args
        .dispatch
        .then(|| dispatch::worker(&docket))
        .transpose()?;
    let mut request = ReasonRequest::new(args.query);
    (request.seed_ids, request.k) = (args.seed_id, args.k);
    (request.depth, request.fanout, request.budget) = (args.depth, args.fanout, args.budget);
    let (call, precedents) = reason_with_precedents(&docket, &request)?;
    if !context.json {
        let clashes = docket.contradicting_seeds(&call)?;
        context.out.text(&Text::of(|text| {
            render::call::answer(text, &call, &clashes);
            render::recall::precedents(text, &precedents);
        }));
        context.out.flush();
        suggest_next(&call, &precedents);
    }
    let call = match &worker {
        Some(worker) => dispatch::dispatch(&docket, worker, &call, args.jobs)?,
        None => call,
    };
    let printed = Printed {
        answers: args.dispatch.then_some(&call.answers),
        precedents: Some(&precedents),
        ..Printed::of(&call)
    };
    context.result(&printed, |text| render::call::workers(text, &call));
    let answered = call.answers.iter().filter(|answer| answer.ok).count();
    Ok(Exit::done_if(
        !args.dispatch || answered >= call.payload.dispatch.len(),
    ))
}

fn suggest_next(call: &Call, precedents: &[Recalled]) {
    if call.payload.seeds.is_empty() && !precedents.is_empty() {
        ui::hint("to keep what a finding taught you, run `docket belief add TEXT --from FINDING`");
    } else if call.payload.seeds.is_empty() {
        ui::hint(
            "try other words, or name a belief with --seed-id; `docket belief list` shows them",
        );
    } else if call
        .updates
        .iter()
        .any(|update| update.direction != docket_events::Direction::Unsure)
    {
        let id = docket_engine::internal::short_id(call.id);
        ui::hint(&format!(
            "if the answer holds up, run `docket updates apply --call {id}`"
        ));
    }
}
