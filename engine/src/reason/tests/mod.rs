mod aelfrice;
mod clones;
mod search;

use std::ops::Deref;

use docket_events::Actor;
use serde_json::json;
use tempfile::TempDir;

use crate::Docket;

/// A store of its own, outside any repository.
struct Scratch {
    docket: Docket,
    dir: TempDir,
}

impl Scratch {
    fn new() -> Self {
        let dir = TempDir::new().unwrap();
        let docket = Docket::open_store(dir.path().join("store"), dir.path());
        Self {
            docket: docket.acting_as(Actor::new("author@example.com")),
            dir,
        }
    }

    /// A store with these beliefs, each at 3 for and 1 against.
    fn believing(beliefs: &[(&str, &str)]) -> Self {
        let (scratch, rows) = (Self::new(), beliefs.iter());
        let rows: Vec<_> = rows
            .map(|(id, content)| json!({"id": id, "content": content}))
            .collect();
        scratch
            .import_beliefs(&json!({ "beliefs": rows }).to_string())
            .unwrap();
        scratch
    }

    fn export(&self) -> String {
        let events = self.events_after(0, usize::MAX).unwrap();
        events
            .iter()
            .flat_map(|event| [event.line(), "\n"])
            .collect()
    }

    fn pull(&self, other: &Self) {
        crate::sharing::import::import(self, other.export().as_bytes()).unwrap();
    }

    fn evidence(&self, id: &str) -> (f64, f64) {
        let belief = self.belief(id).unwrap().belief;
        (belief.alpha, belief.beta)
    }

    fn assert_views_equal_a_rebuild(&self) {
        assert_eq!(self.store.check_views().unwrap().1, []);
    }
}

impl Deref for Scratch {
    type Target = Docket;

    fn deref(&self) -> &Docket {
        &self.docket
    }
}
