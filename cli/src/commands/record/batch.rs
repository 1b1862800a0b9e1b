use std::path::PathBuf;

use docket_engine::Result;
use docket_engine::internal::record_batch;

use crate::args::open_input;
use crate::context::{Context, Exit};
use crate::render::{count, listed};

/// Record JSON Lines of reviews, dispositions and reason calls, all or none
#[derive(clap::Args)]
#[command(after_help = r#"Lines:
  {"type":"review","commit":"HEAD","reviewer":"ci-model","text":"J3: FAIL - no test","ref":"r1"}
  {"type":"review","commit":"HEAD~","reviewer":"ci-model","answers":{"J1":"PASS","J2":"N/A"}}
  {"type":"disposition","review":"r1","question":"J3","disposition":"accepted","reason":"later"}
  {"type":"disposition","finding":"3f2a91c0","disposition":"disputed","reason":"it is tested"}
  {"type":"reason","payload":{…},"ref":"c1"}
  {"type":"answer","call":"c1","row":1,"text":"The lock still holds","worker":"my-agent"}
  {"type":"update","call":"c1","belief_id":"b4","state":"applied"}
  {"type":"update","update":"5d90f3c4","state":"dismissed","reason":"out of date"}

Any line may have "ref", which is never stored twice, and "at", in RFC 3339. A disposition
with neither "finding" nor "review" answers the review before it, and a line without "call"
is about the call before it. "payload" is what `aelf reason --json` prints."#)]
pub struct Args {
    /// The lines, or - for standard input
    file: PathBuf,
}

pub fn run(args: &Args, context: &Context) -> Result<Exit> {
    let recorded = record_batch(&context.open()?, open_input(&args.file)?)?;
    Ok(context.result(&recorded, |text| {
        let more = [
            (recorded.reason_calls, "reason call"),
            (recorded.answers, "answer"),
            (recorded.updates, "update"),
        ];
        let more = more.into_iter().filter(|(number, _)| *number > 0);
        let reviews = listed(
            [(recorded.reviews, "review")]
                .into_iter()
                .chain(more)
                .map(|(number, noun)| count(number, noun)),
        );
        let dispositions = count(recorded.dispositions, "disposition");
        text.say(format!(
            "Recorded {reviews} and {dispositions} in {}; {} already on record.",
            count(recorded.events, "event"),
            count(recorded.known, "line")
        ));
    }))
}
