use clap::ValueEnum;
use docket_engine::internal::each_belief;
use docket_engine::internal::statement::{CONTENT_BYTES_MAX, FACT, LOCK, edge_type};
use docket_engine::{NewBelief, Result};
use docket_events::Mark;

use crate::args::{AsOf, Listing, paths_from_top, read_input};
use crate::context::{Context, Exit};
use crate::render;
use crate::ui::Row;

/// Keep what the project has learned, as a graph of beliefs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket belief add 'The cache is safe to share' --id cache
  docket belief add 'Two writers corrupt the cache' --id race
  docket belief add 'Uploads are safe to retry' --from 3f2a9c1e
  docket belief link cache CONTRADICTS race
  docket belief show cache")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    Add(Add),
    Link(Link),
    /// Keep feedback from moving a belief
    Lock(Named),
    /// Let feedback move a belief again
    Unlock(Named),
    /// Take a belief out of use. Its edges and its history remain
    Retire(Named),
    List(List),
    /// Print a belief, its edges, and what caused each move of its evidence
    Show {
        #[command(flatten)]
        named: Named,

        #[command(flatten)]
        as_of: AsOf,
    },
}

#[derive(clap::Args)]
struct Named {
    /// The belief's id, or at least its first 4 characters
    belief: String,
}

/// State a belief. Stating it again adds nothing
#[derive(clap::Args)]
struct Add {
    /// What is believed, or - to read it from standard input
    text: String,

    /// Its id, in place of one made from the text
    #[arg(long)]
    id: Option<String>,

    /// What sort of statement it is, which sets the evidence that it starts with
    #[arg(long, value_enum, conflicts_with_all = ["alpha", "beta"])]
    kind: Option<Kind>,

    /// The evidence for it [default: 3, or 9 with --lock]
    #[arg(long, allow_hyphen_values = true)]
    alpha: Option<f64>,

    /// The evidence against it [default: 1, or 0.5 with --lock]
    #[arg(long, allow_hyphen_values = true)]
    beta: Option<f64>,

    /// Keep feedback from moving it
    #[arg(long, alias = "locked")]
    lock: bool,

    /// The finding that it was learned from. The belief is then about that finding's files
    #[arg(long, value_name = "FINDING")]
    from: Option<String>,

    /// A file, folder or glob that it is about, so that `docket recall --path` shows it. It can be repeated
    #[arg(long)]
    path: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// 3 for, 1 against
    Fact,
    /// 7 for, 1 against
    Preference,
    /// 9 for, 0.5 against
    #[value(alias = "correction")]
    Requirement,
    /// 0.6 for, 1 against: it starts thin
    Inferred,
}

/// Make an edge from one belief to another, or give it a new weight
#[derive(clap::Args)]
struct Link {
    /// The belief that it leaves
    src: String,

    /// SUPERSEDES, CONTRADICTS, DERIVED_FROM, IMPLEMENTS, SUPPORTS, TESTS, CITES, RELATES_TO,
    /// TEMPORAL_NEXT, RESOLVES or POTENTIALLY_STALE
    #[arg(value_name = "TYPE")]
    kind: String,

    /// The belief that it reaches
    dst: String,

    /// Orders the edges of one type in a walk
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
    weight: f64,
}

/// List the beliefs that are in use, by id
#[derive(clap::Args)]
struct List {
    /// List retired beliefs too
    #[arg(long)]
    all: bool,

    /// List only locked beliefs
    #[arg(long)]
    locked: bool,

    #[command(flatten)]
    as_of: AsOf,

    #[command(flatten)]
    listing: Listing,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mark = |named: Named, mark| {
        let belief = context.open()?.mark_belief(&named.belief, mark)?;
        Ok(context.result(&belief, |text| belief.write(text)))
    };
    match args.action {
        Action::Add(args) => add(args, context),
        Action::Link(args) => {
            let kind = edge_type(&args.kind)
                .map_err(|error| error.with_hint("the order is SRC TYPE DST"))?;
            let link = context
                .open()?
                .link_beliefs(&args.src, &args.dst, kind, args.weight)?;
            Ok(context.result(&link, |text| {
                text.table("", vec![render::belief::link(&link)])
            }))
        }
        Action::Lock(named) => mark(named, Mark::Locked),
        Action::Unlock(named) => mark(named, Mark::Unlocked),
        Action::Retire(named) => mark(named, Mark::Retired),
        Action::List(args) => list(&args, context),
        Action::Show { named, as_of } => {
            let found = as_of.open(context)?.belief(&named.belief)?;
            Ok(context.result(&found, |text| render::belief::whole(text, &found)))
        }
    }
}

fn add(args: Add, context: &Context) -> Result<Exit> {
    let content = match args.text.as_str() {
        "-" => read_input("-".as_ref(), CONTENT_BYTES_MAX)?,
        _ => args.text,
    };
    let (alpha, beta) = args
        .kind
        .map(|kind| match kind {
            Kind::Fact => FACT,
            Kind::Preference => (7.0, 1.0),
            Kind::Requirement => LOCK,
            Kind::Inferred => (FACT.0 * 0.2, FACT.1),
        })
        .unzip();
    let mut new = NewBelief::default();
    new.content = content;
    new.id = args.id;
    new.alpha = alpha.or(args.alpha);
    new.beta = beta.or(args.beta);
    new.locked = args.lock;
    new.source = args.from;
    let docket = context.open()?;
    new.paths = paths_from_top(&docket, args.path);
    let belief = docket.add_belief(&new)?;
    Ok(context.result(&belief, |text| belief.write(text)))
}

fn list(args: &List, context: &Context) -> Result<Exit> {
    let docket = args.as_of.open(context)?;
    args.listing
        .print(context, &docket, "beliefs", |snapshot, each| {
            each_belief(
                snapshot,
                |belief| (args.all || !belief.retired) && (belief.locked || !args.locked),
                each,
            )
        })
}
