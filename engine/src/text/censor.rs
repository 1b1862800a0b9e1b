//! Keeps out of git's text what the log keeps out of its own: credentials, and redacted secrets.

use docket_events::log::{Redactions, Secrets};
use docket_events::{Body, REDACTED};
use docket_projections::Snapshot;

use super::mask::{MASK, credentials, mask};
use crate::Result;

pub struct Censor(pub(crate) Secrets);

impl Censor {
    /// Every redaction on record counts, whatever the horizon and whether or not it is signed.
    pub fn of(snapshot: &Snapshot) -> Result<Self> {
        let mut all = Redactions::default();
        for stored in snapshot.redactions()? {
            if let Some(Body::TextRedacted(redaction)) = &stored.body {
                all.add(redaction);
            }
        }
        Ok(Self(all.secrets))
    }

    pub fn text(&self, text: &str) -> String {
        mask(&self.name(text)).into_owned()
    }

    /// An address or a path, which is not masked.
    pub fn name(&self, name: &str) -> String {
        self.0.erase(name).unwrap_or_else(|| name.to_owned())
    }

    /// The first line of a commit's message. A secret may go on past its end.
    pub fn subject(&self, message: &str) -> String {
        let erased = self.0.erase(message);
        let mut lines = erased.as_deref().unwrap_or(message).trim_start().lines();
        mask(lines.next().unwrap_or_default()).into_owned()
    }

    /// A file in which every line keeps its number, even where a secret takes several.
    pub fn file(&self, text: &str) -> String {
        let secrets = self.0.find(text.as_bytes()).into_iter();
        let mut hidden = Vec::from_iter(secrets.map(|range| (range, REDACTED)));
        hidden.extend(credentials(text).into_iter().map(|range| (range, MASK)));
        hidden.retain(|(range, _)| text.get(range.clone()).is_some());
        hidden.sort_by_key(|(range, _)| range.start);
        let (mut shown, mut done) = (String::new(), 0);
        for (range, mark) in hidden {
            if let Some(before) = text.get(done..range.start) {
                shown.extend([before, mark]);
            }
            let covered = text
                .get(done.max(range.start)..range.end)
                .unwrap_or_default();
            shown.extend(covered.matches('\n').flat_map(|_| ["\n", mark]));
            done = done.max(range.end);
        }
        shown + text.get(done..).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_of_several_lines_leaves_each_line_its_number() {
        let censor = Censor(Secrets::of(["first half\nsecond half", "half\nand more"]));
        let file = censor.file("a\nkey = first half\nsecond half\nand more!\nb\n");
        assert_eq!(file, "a\nkey = [redacted]\n[redacted]\n[redacted]!\nb\n");
        assert_eq!(
            censor.subject("Use first half\nsecond half"),
            "Use [redacted]"
        );
    }
}
