//! The identity of something to review.

use docket_events::{Change, ContextFile, Digest};

use super::message::Message;

/// Responses are no part of it, so answering a finding never causes a new review.
pub fn key(change: &Change, message: &Message, context: &[ContextFile]) -> Digest {
    let mut text = format!(
        "diff {}\nmessage {}\n",
        change.diff,
        Digest::of(&message.reviewed)
    );
    for file in context {
        text.extend(["context ", &file.id, " ", &file.path, "\n"]);
    }
    Digest::of(text)
}

#[cfg(test)]
mod tests {
    use docket_events::make;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn keys_are_equal_just_when_all_three_inputs_are(a in ("[ab]", "[ab]{1,2}", "[ab]?"), b in ("[ab]", "[ab]{1,2}", "[ab]?")) {
            let key_of = |(diff, subject, blob): &(String, String, String), tail: &str| {
                let context = blob.chars().map(|id| make!(ContextFile { id: id.to_string() }));
                let message = Message::parse(&format!("{subject}{tail}"));
                key(&make!(Change {
                    diff: Digest::of(diff),
                }), &message, &context.collect::<Vec<_>>())
            };
            let answered = key_of(&b, " \r\n\r\nReview-Response: J1 accepted - so be it\r\n");
            prop_assert_eq!(key_of(&a, "") == answered, a == b);
        }
    }
}
