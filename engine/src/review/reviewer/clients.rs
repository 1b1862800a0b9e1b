//! Reads the JSON in which a client prints the model's text and its usage.
//! Each reader gives `None` for any other output, which is then the text itself.

use docket_events::{FailureCause, Usage};
use serde_json::Value;

use super::command::{FailedRun, RunError};
use super::reply::{Reply, anthropic_usage, complaint, ending, text, tokens, usage};

const UNFINISHED: &str = "The client did not finish its turn.";

/// The model's text from a run of the client `name`, and what that used.
pub fn unwrapped(
    name: &str,
    ran: Result<String, RunError>,
    read: fn(&str) -> Option<Reply>,
) -> (Result<String, RunError>, Usage) {
    let (output, failure) = match ran {
        Ok(output) => (output, None),
        Err(RunError::Failed(mut run)) if run.lacks_program() => {
            run.detail += &format!(
                "\n{name}, or a program that it needs, is not on the PATH that git gave Docket. \
                 Run `docket init` in a terminal where {name} works, and Docket remembers where it is."
            );
            return (Err(run.into()), Usage::default());
        }
        Err(RunError::Failed(run)) => (run.output, Some((run.cause, run.detail))),
        Err(RunError::Stopped) => return (Err(RunError::Stopped), Usage::default()),
    };
    let reply = read(&output).unwrap_or(Reply {
        text: output,
        ..Reply::default()
    });
    let is_empty = reply.text.trim().is_empty();
    let (cause, detail) = match (failure, reply.fault) {
        (Some((cause, detail)), Some(fault)) => (cause, format!("{detail}\n{fault}")),
        (Some(failure), None) => failure,
        (None, Some(fault)) => (FailureCause::NoAnswer, fault),
        (None, None) if is_empty => (FailureCause::NoAnswer, "The model said nothing.".to_owned()),
        (None, None) => return (Ok(reply.text), reply.usage),
    };
    let run = FailedRun {
        cause,
        detail,
        output: reply.text,
        is_lasting: false,
    };
    (Err(run.into()), reply.usage)
}

/// One JSON value, a list of them, or one on each line, where notices may come between.
fn values(output: &str) -> Vec<Value> {
    match serde_json::from_str(output) {
        Ok(Value::Array(values)) => values,
        Ok(value) => vec![value],
        Err(_) => output.lines().flat_map(serde_json::from_str).collect(),
    }
}

fn of_type<'a>(events: &'a [Value], name: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |it| it["type"] == name)
}

fn failed(said: String) -> String {
    format!("The client reported an error.\n{said}")
}

pub fn claude(output: &str) -> Option<Reply> {
    let events = values(output);
    let end = of_type(&events, "result").last()?;
    let mut said = text(&end["result"]);
    let error = (end["is_error"] == true).then(|| failed(std::mem::take(&mut said)));
    Some(Reply {
        text: said,
        usage: anthropic_usage(&end["usage"], &end["total_cost_usd"]),
        fault: error.or(ending(&end["stop_reason"])),
    })
}

pub fn codex(output: &str) -> Option<Reply> {
    let events = values(output);
    of_type(&events, "thread.started").next()?;
    let items = of_type(&events, "item.completed").map(|it| &it["item"]);
    let said = items.filter(|it| it["type"] == "agent_message").last();
    let end = of_type(&events, "turn.completed").last();
    let count = |key| tokens(&end?["usage"], &[key]);
    let error = of_type(&events, "turn.failed").find_map(|it| complaint(&it["error"]));
    Some(Reply {
        text: said.map(|it| text(&it["text"])).unwrap_or_default(),
        usage: usage(count("input_tokens"), count("output_tokens"), &Value::Null),
        fault: (error.map(failed)).or(end.is_none().then(|| UNFINISHED.to_owned())),
    })
}

pub fn gemini(output: &str) -> Option<Reply> {
    // It spreads its JSON over many lines, which a notice may precede.
    let start = output.find("\n{").filter(|_| !output.starts_with('{'));
    let end: Value = serde_json::from_str(output.get(start.unwrap_or(0)..)?).ok()?;
    end.get("session_id").or(end["stats"].get("models"))?;
    // It may ask one model which other to use.
    let models = end["stats"]["models"].as_object().into_iter().flatten();
    let used = models.map(|(_, model)| {
        let count = |keys| tokens(&model["tokens"], keys);
        usage(
            count(&["prompt"]),
            count(&["candidates", "thoughts"]),
            &Value::Null,
        )
    });
    Some(Reply {
        text: text(&end["response"]),
        usage: Usage::total(used),
        fault: complaint(&end["error"]).map(failed),
    })
}

pub fn pi(output: &str) -> Option<Reply> {
    let events = values(output);
    of_type(&events, "agent_start").next()?;
    let turns = Vec::from_iter(of_type(&events, "turn_end").map(|it| &it["message"]));
    let used = turns.iter().map(|turn| {
        let count = |keys| tokens(&turn["usage"], keys);
        let input = count(&["input", "cacheRead", "cacheWrite"]);
        usage(input, count(&["output"]), &turn["usage"]["cost"]["total"])
    });
    let last = turns.last().copied().unwrap_or(&Value::Null);
    let error = complaint(&last["errorMessage"]).map(failed);
    Some(Reply {
        text: text(&last["content"]),
        usage: Usage::total(used),
        fault: (error.or(ending(&last["stopReason"])))
            .or(last.is_null().then(|| UNFINISHED.to_owned())),
    })
}
