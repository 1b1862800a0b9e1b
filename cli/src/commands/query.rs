use std::path::Path;

use docket_engine::Result;
use docket_projections::Cell;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use crate::args::{Format, Listing, read_input};
use crate::context::{Context, Exit};
use crate::ui::{Span, Text, bold, plain};

const SQL_BYTES_MAX: usize = 1 << 20;
/// Text is lined up this many rows at a time, so that any result fits in memory.
const PAGE_ROWS: usize = 1000;

/// Run read-only SQL on the record
#[derive(clap::Args)]
#[command(after_help = "Views:
  reviews       id, key, purpose, reviewer, model, author, agent, at, \"commit\", outcome, duration_ms,
                input_tokens, output_tokens, cost_usd
  findings      id, review, \"commit\", author, agent, reviewer, at, question, text, status, reason, ruling,
                label, path, line, end_line, severity, rule, resolved_by
  review_paths  review, path
  commits       \"commit\", parent, author, agent, at, subject, landed_as, review
  escapes       id, at, actor, \"commit\", landed_as, author, how, text, path, line, finding, question,
                fixed_by, paths, reviews
  events        id, origin, seq, clock, at, actor, agent, type, data, text
  beliefs       id, content, alpha, beta, locked, retired
  edges         src, dst, type, weight
  reason_calls  id, at, actor, agent, query, verdict, impasses, external
  updates       id, call, at, belief_id, direction, state

Example:
  docket query 'SELECT question, count(*) FROM findings GROUP BY 1'")]
pub struct Args {
    /// One SELECT in SQLite's dialect, or - to read it from standard input
    sql: String,

    #[command(flatten)]
    listing: Listing,
}

/// A row as a JSON object, with its columns in the query's order.
struct Object<'a>(&'a [String], &'a [Cell]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let sql = if args.sql == "-" {
        read_input(Path::new("-"), SQL_BYTES_MAX)?
    } else {
        args.sql
    };
    let format = args.listing.format(context);
    let mut page: Vec<Vec<Span>> = Vec::new();
    let print_page = |page: &mut Vec<Vec<Span>>| {
        context
            .out
            .text(&Text::of(|text| text.table("", std::mem::take(page))))
    };
    let heading = |columns: &[String], page: &mut Vec<Vec<Span>>| match format {
        Format::Text => page.push(columns.iter().map(bold).collect()),
        Format::Csv => Listing::csv(context, columns.iter().map(|name| json!(name))),
        Format::Json => {}
    };
    let mut is_first = true;
    let columns = context
        .open()?
        .store
        .views()?
        .query(&sql, |columns, cells| {
            if std::mem::take(&mut is_first) {
                heading(columns, &mut page);
            }
            match format {
                Format::Json => context.out.json(&Object(columns, &cells)),
                Format::Csv => Listing::csv(context, cells.iter().map(|cell| json!(cell))),
                Format::Text => page.push(cells.iter().map(shown).collect()),
            }
            if page.len() >= PAGE_ROWS {
                print_page(&mut page);
            }
            context.out.flow()
        })?;
    if is_first {
        heading(&columns, &mut page);
    }
    print_page(&mut page);
    Ok(Exit::Done)
}

fn shown(cell: &Cell) -> Span {
    match json!(cell) {
        Value::String(text) => plain(text),
        Value::Null => plain(""),
        number => plain(number),
    }
}
