//! Rows, printed as text, JSON Lines or CSV.

use std::ops::ControlFlow;

use docket_engine::{Docket, Result};
use docket_projections::Snapshot;
use serde_json::Value;

use crate::context::{Context, Exit};
use crate::ui::{self, Row, Text, escaped};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

/// The arguments that every listing takes.
#[derive(Clone, Debug, clap::Args)]
pub struct Listing {
    /// How to print the rows
    #[arg(long, value_enum, display_order = 800)]
    pub format: Option<Format>,
}

impl Listing {
    pub fn format(&self, context: &Context) -> Format {
        self.format.unwrap_or(if context.json {
            Format::Json
        } else {
            Format::Text
        })
    }

    /// Prints each row that `query` gives. `noun` names them when there are none.
    pub fn print<T: Row>(
        &self,
        context: &Context,
        docket: &Docket,
        noun: &str,
        query: impl Fn(&Snapshot, &mut dyn FnMut(T) -> ControlFlow<()>) -> Result<()>,
    ) -> Result<Exit> {
        let format = self.begin::<T>(context);
        let mut printed = 0_u64;
        docket.read(|snapshot| {
            // The query starts again if the views had to be rebuilt under it.
            let mut seen = 0;
            query(snapshot, &mut |row| {
                seen += 1;
                if seen > printed {
                    printed = seen;
                    print_row(context, format, &row);
                }
                context.out.flow()
            })
        })?;
        Ok(end(format, printed == 0, noun))
    }

    /// The same, for rows that have been read already.
    pub fn print_rows<T: Row>(&self, context: &Context, noun: &str, rows: &[T]) -> Exit {
        let format = self.begin::<T>(context);
        rows.iter().for_each(|row| print_row(context, format, row));
        end(format, rows.is_empty(), noun)
    }

    fn begin<T: Row>(&self, context: &Context) -> Format {
        let format = self.format(context);
        if format == Format::Csv {
            Self::csv(context, T::CSV_HEADER.split(',').map(Value::from));
        }
        format
    }

    /// Prints one CSV record that no spreadsheet will take for a formula.
    pub fn csv(context: &Context, cells: impl IntoIterator<Item = Value>) {
        let mut record = csv::Writer::from_writer(Vec::new());
        // Writing to memory cannot fail.
        let _ = record.write_record(cells.into_iter().map(|cell| inert(&cell)));
        context.out.bytes(&record.into_inner().unwrap_or_default());
    }
}

fn end(format: Format, is_empty: bool, noun: &str) -> Exit {
    if is_empty && format == Format::Text {
        ui::tell(&Text::of(|text| text.line([ui::dim(format!("no {noun}"))])));
    }
    Exit::Done
}

fn print_row<T: Row>(context: &Context, format: Format, row: &T) {
    match format {
        Format::Text => context.out.text(&Text::of(|text| row.write(text))),
        Format::Json => context.out.json(row),
        Format::Csv => {
            let fields = serde_json::to_value(row).unwrap_or_default();
            let cell = |name| fields.get(name).cloned().unwrap_or_default();
            Listing::csv(context, T::CSV_HEADER.split(',').map(cell));
        }
    }
}

fn inert(cell: &Value) -> String {
    let text = match cell {
        Value::Null => return String::new(),
        Value::Number(number) => return number.to_string(),
        Value::String(text) => text.clone(),
        // A list of records is given by their ids.
        Value::Array(items) => {
            let words = items.iter().map(|item| item.get("id").unwrap_or(item));
            words
                .map(|word| {
                    word.as_str()
                        .map_or_else(|| word.to_string(), str::to_owned)
                })
                .collect::<Vec<_>>()
                .join(" ")
        }
        other => other.to_string(),
    };
    let text = text.lines().map(escaped).collect::<Vec<_>>().join("\n");
    let is_formula = text.starts_with('\t')
        || text
            .trim_start()
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{text}") } else { text }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_never_begins_a_formula_and_numbers_stay_numbers() {
        for formula in ["=cmd()", " +1", "-2", "@SUM(A1)", "\tx", "\n=1"] {
            assert_eq!(inert(&json!(formula)), format!("'{formula}"));
        }
        assert_eq!(inert(&json!(["=a", {"id": "b"}])), "'=a b");
        assert_eq!(inert(&json!(-2)), "-2");
    }
}
