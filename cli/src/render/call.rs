//! Reason calls: the chain as a tree, the verdict, the impasses and the suggested updates.

use docket_engine::{Call, Hop, Link, Payload, ReasonCounts, Update, WorkerAnswer};
use docket_events::{Body, Direction, ReasonVerdict, UpdateState};

use super::belief::{brief, number};
use super::{count, listed, short_id, when, who};
use crate::say;
use crate::ui::{Row, Span, Text, bad, bold, dim, good, id, plain, warning};

/// No walk goes deeper before its score runs out, so only a forged payload is cut short.
const TREE_DEPTH_MAX: usize = 32;

pub fn verdict(verdict: ReasonVerdict) -> Span {
    match verdict {
        ReasonVerdict::Sufficient => good(verdict),
        ReasonVerdict::Contradictory => bad(verdict),
        _ => warning(verdict),
    }
}

fn direction(direction: Direction) -> Span {
    match direction {
        Direction::Up => good(direction),
        Direction::Down => bad(direction),
        _ => warning(direction),
    }
    .padded(2)
}

fn state(update: &Update) -> Span {
    match (update.state, &update.owning_scope) {
        (UpdateState::Pending, Some(_)) => dim("foreign"),
        (UpdateState::Pending, None) => plain(update.state),
        (UpdateState::Applied, _) => good(update.state),
        (state, _) => dim(state),
    }
}

impl Row for Update {
    const CSV_HEADER: &str = "id,call,at,belief_id,direction,state,note,owning_scope,resolved_by,\
        resolved_at,reason";

    fn write(&self, text: &mut Text) {
        let why = self.reason.as_ref().unwrap_or(&self.note);
        let cells = [
            short_id(self.id),
            when(self.at),
            direction(self.direction),
            id(&self.belief_id).padded(16),
            state(self).padded(9),
        ];
        let cells = cells.into_iter().flat_map(|cell| [cell, plain("  ")]);
        text.line(cells.chain([dim("call "), short_id(self.call), plain("  "), brief(why)]));
    }
}

/// An update, and what applying it moved.
pub fn update(text: &mut Text, update: &Update) {
    update.write(text);
    super::belief::moves(text, &update.moves);
}

/// The answer, as `docket reason` prints it. `clashes` are the contradictions among its seeds.
pub fn answer(text: &mut Text, call: &Call, clashes: &[Link]) {
    let payload = &call.payload;
    if payload.seeds.is_empty() {
        say!(
            text,
            verdict(payload.verdict),
            ": no seeds, as no belief matches; call ",
            short_id(call.id)
        );
        return;
    }
    say!(
        text,
        bold("CALL "),
        short_id(call.id),
        "  ",
        brief(&payload.query)
    );
    say!(text);
    chain(text, payload);
    say!(text);
    say!(text, bold("VERDICT "), verdict(payload.verdict));
    for Link { src, dst, .. } in clashes {
        say!(
            text,
            warning("  The seed "),
            id(src),
            warning(" contradicts the seed "),
            id(dst),
            warning(", which the verdict leaves out.")
        );
    }
    let impasses = (1..).zip(&payload.impasses).map(|(row, impasse)| {
        let worker = payload
            .dispatch
            .get(row - 1)
            .map(|sent| format!("→ {}", sent.role));
        vec![
            dim(row),
            warning(impasse.kind),
            plain(worker.unwrap_or_default()),
            id(impasse.belief_ids.join(" ")).clipped(72),
            brief(&impasse.note),
        ]
    });
    section(text, "IMPASSES", impasses.collect());
    let updates = call.updates.iter().map(|update| {
        vec![
            short_id(update.id),
            direction(update.direction),
            id(&update.belief_id),
            state(update),
            brief(&update.note),
        ]
    });
    section(text, "SUGGESTED UPDATES", updates.collect());
}

fn section(text: &mut Text, title: &str, rows: Vec<Vec<Span>>) {
    say!(text);
    say!(
        text,
        bold(title),
        dim(if rows.is_empty() { "  none" } else { "" })
    );
    text.table("  ", rows);
}

fn chain(text: &mut Text, payload: &Payload) {
    let parent_of = |hop: &Hop| {
        let mut ways = payload.paths.iter().map(|path| &path.belief_ids[..]);
        ways.find_map(|way| match way {
            [.., parent, last] if *last == hop.id => Some(parent.as_str()),
            _ => None,
        })
    };
    let mut unplaced: Vec<_> = payload
        .hops
        .iter()
        .map(|hop| (parent_of(hop), hop))
        .collect();
    for seed in &payload.seeds {
        say!(text, id(&seed.id), "  ", brief(&seed.content));
        branches(text, &seed.id, &mut unplaced, "");
    }
    // Older payloads have no paths, so they do not say which belief a hop was reached from.
    for (_, hop) in unplaced {
        hop_line(text, "·· ", &hop.path.join(" > "), hop);
    }
}

fn branches<'a>(
    text: &mut Text,
    from: &str,
    unplaced: &mut Vec<(Option<&'a str>, &'a Hop)>,
    margin: &str,
) {
    if margin.chars().count() / 3 >= TREE_DEPTH_MAX {
        return;
    }
    let children: Vec<_> = unplaced
        .extract_if(.., |(parent, _)| *parent == Some(from))
        .collect();
    for (place, (_, hop)) in (1..).zip(&children) {
        let (twig, stem) = if place == children.len() {
            ("└─ ", "   ")
        } else {
            ("├─ ", "│  ")
        };
        hop_line(
            text,
            &format!("{margin}{twig}"),
            hop.path.last().map_or("", String::as_str),
            hop,
        );
        branches(text, &hop.id, unplaced, &format!("{margin}{stem}"));
    }
}

fn hop_line(text: &mut Text, margin: &str, way: &str, hop: &Hop) {
    let score = dim(format!("  ({})", number(hop.score)));
    say!(
        text,
        dim(margin),
        way,
        " ",
        id(&hop.id),
        "  ",
        brief(&hop.content),
        score
    );
}

/// What each worker said, in the order of the dispatch rows.
pub fn workers(text: &mut Text, call: &Call) {
    let mut answers = Vec::from_iter(&call.answers);
    answers.sort_by_key(|answer| answer.row);
    for answer in answers {
        say!(text);
        worker(text, answer);
    }
}

pub fn worker(text: &mut Text, answer: &WorkerAnswer) {
    let end = if answer.ok {
        good("answered")
    } else {
        bad("gave no answer")
    };
    say!(
        text,
        bold(format!("WORKER {}", answer.row)),
        " ",
        answer.role,
        " ",
        end,
        "  ",
        short_id(answer.id)
    );
    text.block("  │ ", answer.detail.as_ref().unwrap_or(&answer.answer));
}

/// A call with all that came of it.
pub fn whole(text: &mut Text, call: &Call) {
    answer(text, call, &[]);
    workers(text, call);
    say!(text);
    let place = if call.external {
        "Recorded from elsewhere"
    } else {
        "Asked"
    };
    say!(
        text,
        dim(format!(
            "{place} by {} on ",
            who(&call.actor, call.agent.as_deref())
        )),
        when(call.at)
    );
}

/// The calls that led up to a commit.
pub fn asked_before(text: &mut Text, calls: &[Call]) {
    let row = |call: &Call| {
        let impasses = dim(count(call.payload.impasses.len(), "impasse"));
        vec![
            short_id(call.id),
            when(call.at),
            verdict(call.payload.verdict),
            impasses,
            brief(&call.payload.query),
        ]
    };
    if !calls.is_empty() {
        section(text, "Reason calls", calls.iter().map(row).collect());
    }
}

/// Nothing, for a store that has no calls.
pub fn counts(text: &mut Text, counts: &ReasonCounts) {
    if counts.calls == 0 {
        return;
    }
    let row = |name: Span, number: &u64| vec![name.padded(18), plain(format!("{number:>6}"))];
    let verdicts = counts
        .verdicts
        .iter()
        .map(|(key, number)| row(verdict(*key), number));
    section(
        text,
        &count(counts.calls, "reason call"),
        verdicts.collect(),
    );
    say!(
        text,
        bold(count(counts.impasses.values().sum::<u64>(), "impasse"))
    );
    text.table(
        "  ",
        counts
            .impasses
            .iter()
            .map(|(kind, number)| row(plain(kind), number))
            .collect(),
    );
    let all = counts.updates.values().flat_map(|states| states.values());
    say!(text, bold(count(all.sum::<u64>(), "suggested update")));
    let updates = counts.updates.iter().map(|(key, states)| {
        let states = states
            .iter()
            .map(|(state, number)| plain(format!("{number} {state}")));
        [direction(*key)].into_iter().chain(states).collect()
    });
    text.table("  ", updates.collect());
}

/// What an event about beliefs or calls says, in a few words.
pub fn summary(body: &Body) -> String {
    let first = |words: &str| words.lines().next().unwrap_or_default().to_owned();
    match body {
        Body::BeliefAdded(added) => format!("{}: {}", added.belief, first(&added.text.content)),
        Body::BeliefImported(imported) => {
            format!("{}: {}", imported.belief, first(&imported.text.content))
        }
        Body::BeliefMarked(marked) => format!("{} {}", marked.belief, marked.mark),
        Body::EdgeSet(set) => {
            let gone = if set.removed { ", removed" } else { "" };
            format!("{} {} {}{gone}", set.edge.src, set.edge.kind, set.edge.dst)
        }
        Body::FeedbackGiven(given) => {
            let shared = listed(given.moves.iter().skip(1).map(|moved| &moved.belief));
            let reach = if shared.is_empty() {
                ""
            } else {
                ", shared with "
            };
            format!("{} {}{reach}{shared}", given.belief, given.signal)
        }
        Body::ReasonCalled(called) => format!("{}: {}", called.verdict, first(&called.text.query)),
        Body::WorkerFinished(finished) => {
            let said = finished
                .text
                .detail
                .as_ref()
                .unwrap_or(&finished.text.answer);
            format!("row {}: {}", finished.row, first(said))
        }
        Body::UpdateDismissed(dismissed) => {
            format!("{} {}", dismissed.update.id, first(&dismissed.text.reason))
        }
        _ => String::new(),
    }
}
