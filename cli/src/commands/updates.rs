use docket_engine::internal::find_belief_history;
use docket_engine::{Result, UpdateFilter};
use docket_events::{Direction, UpdateState};

use super::feedback::Giving;
use crate::args::{AsOf, Format, Listing, PageArgs, Period};
use crate::context::{Context, Exit};
use crate::ui::{self, Text, dim};
use crate::{render, say};

/// List the updates that reason calls suggested, or apply or dismiss them
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket updates --state pending --direction -1
  docket updates --belief 48aeb8d5
  docket updates apply --call 7c1e02ab
  docket updates dismiss 5d90f3c4 -m 'The benchmark was wrong'")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,

    #[command(flatten)]
    list: List,
}

#[derive(clap::Args)]
struct List {
    /// Only this belief's, followed by how its evidence moved
    #[arg(long, value_name = "ID")]
    belief: Option<String>,

    /// Only this call's
    #[arg(long, value_name = "ID")]
    call: Option<String>,

    /// +1, -1 or ?
    #[arg(long, value_delimiter = ',', allow_hyphen_values = true)]
    direction: Vec<Direction>,

    /// pending, applied or dismissed
    #[arg(long, value_delimiter = ',')]
    state: Vec<UpdateState>,

    #[command(flatten)]
    period: Period,

    #[command(flatten)]
    page: PageArgs,

    #[command(flatten)]
    as_of: AsOf,

    #[command(flatten)]
    listing: Listing,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Give +1 as `used` and -1 as `harmful`: for all the updates named, or for none
    Apply {
        #[command(flatten)]
        which: Which,

        #[command(flatten)]
        giving: Giving,
    },
    /// Turn updates down
    Dismiss {
        #[command(flatten)]
        which: Which,

        /// Why
        #[arg(
            short = 'm',
            long = "message",
            visible_alias = "reason",
            allow_hyphen_values = true
        )]
        reason: Option<String>,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// An update's id, or the start of it
    #[arg(value_name = "ID")]
    ids: Vec<String>,

    /// Every pending update of this call; `apply` leaves out `?` and foreign ones
    #[arg(long, value_name = "ID")]
    call: Option<String>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let Some(action) = args.action else {
        return list(args.list, context);
    };
    args.list.refuse_filters()?;
    let docket = context.open()?;
    let resolved = match action {
        Action::Apply { which, giving } => match which.call {
            Some(call) => docket.apply_call(&call, &giving.options()),
            None => docket.apply_updates(&which.ids, &giving.options()),
        },
        Action::Dismiss { which, reason } => match which.call {
            Some(call) => docket.dismiss_call(&call, reason.as_deref()),
            None => docket.dismiss_updates(&which.ids, reason.as_deref()),
        },
    }?;
    if resolved.is_empty() {
        ui::tell(&Text::of(|text| {
            say!(text, dim("the call has no such update pending"))
        }));
    }
    Ok(
        context.result(&serde_json::json!({ "updates": resolved }), |text| {
            resolved
                .iter()
                .for_each(|update| render::call::update(text, update));
        }),
    )
}

impl List {
    /// A filter before `apply` would look as if it narrowed what is applied.
    fn refuse_filters(&self) -> Result<()> {
        let is_filtered = self.belief.is_some()
            || self.call.is_some()
            || !self.direction.is_empty()
            || !self.state.is_empty()
            || self.page.limit.is_some()
            || self.period.since()?.or(self.period.until()?).is_some();
        if is_filtered {
            return Err(
                docket_engine::Error::input("filters only narrow the listing")
                    .with_hint("after `apply` or `dismiss`, name the updates, or give --call"),
            );
        }
        Ok(())
    }
}

fn list(args: List, context: &Context) -> Result<Exit> {
    let docket = args.as_of.open(context)?;
    let mut filter = UpdateFilter::default();
    filter.belief = args.belief;
    filter.call = args.call;
    filter.directions = args.direction;
    filter.states = args.state;
    filter.since = args.period.since()?;
    filter.until = args.period.until()?;
    filter.limit = args.page.limit;
    filter.newest_first = args.page.reverse;
    let filter = docket.with_whole_ids(&filter)?;
    args.listing
        .print(context, &docket, "updates", |snapshot, each| {
            Ok(snapshot.updates(&filter, each)?)
        })?;
    if let (Some(belief), Format::Text) = (&filter.belief, args.listing.format(context))
        && let Some(found) = docket.read(|snapshot| find_belief_history(snapshot, belief))?
    {
        context
            .out
            .text(&Text::of(|text| render::belief::history(text, &found)));
    }
    Ok(Exit::Done)
}
