use clap::builder::{PossibleValuesParser, TypedValueParser};
use docket_engine::Result;
use docket_projections::stats::{Dimension, Request, Stats};
use serde_json::{Value, json};

use crate::args::{AsOf, Format, Listing, Period};
use crate::context::{Context, Exit};
use crate::render::stats::{columns, stats};
use crate::ui::Text;

/// Count outcomes and dispositions, with a 95% interval on every rate
#[derive(clap::Args)]
#[command(after_help = "Examples:
  docket stats --by question
  docket stats --by reviewer,month --since 2026-01-01 --format csv")]
pub struct Args {
    /// Group by one or more of these
    #[arg(long, value_delimiter = ',', value_parser = dimension())]
    by: Vec<Dimension>,

    #[command(flatten)]
    period: Period,

    #[command(flatten)]
    as_of: AsOf,

    #[command(flatten)]
    listing: Listing,
}

fn dimension() -> impl TypedValueParser<Value = Dimension> {
    let named = |name: String| {
        Dimension::ALL
            .into_iter()
            .find(|by| by.as_str() == name)
            .ok_or("no such dimension")
    };
    PossibleValuesParser::new(Dimension::ALL.map(Dimension::as_str)).try_map(named)
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let request = Request {
        by: args.by,
        since: args.period.since()?,
        until: args.period.until()?,
        only: None,
    };
    let counted = args
        .as_of
        .open(context)?
        .read(|snapshot| Ok(snapshot.stats(&request)?))?;
    match args.listing.format(context) {
        Format::Text => context.out.text(&Text::of(|text| {
            stats(text, &counted, context.out.is_terminal)
        })),
        Format::Json => context.out.json(&counted),
        Format::Csv => csv(context, &counted),
    }
    Ok(Exit::Done)
}

fn csv(context: &Context, stats: &Stats) {
    let (names, totals): (Vec<String>, Vec<Value>) = columns(&stats.total).into_iter().unzip();
    let by_question = stats.by.contains(&Dimension::Question);
    Listing::csv(
        context,
        stats
            .by
            .iter()
            .map(|by| json!(by))
            .chain(names.into_iter().map(Value::from))
            .chain(by_question.then(|| json!("wording"))),
    );
    if stats.by.is_empty() {
        Listing::csv(context, totals);
    }
    for group in &stats.groups {
        let keys = stats.by.iter().map(|by| json!(group.values.get(by)));
        Listing::csv(
            context,
            keys.chain(columns(&group.figures).into_iter().map(|(_, value)| value))
                .chain(by_question.then(|| json!(group.wording))),
        );
    }
}
