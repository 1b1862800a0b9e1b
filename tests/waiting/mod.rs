//! Reviews that run side by side, or in the background.

mod everyday;
mod kills;
mod parallel;
mod prompt;
mod push;

use std::fs;

use crate::support::{Repo, wait_until};

/// It fails J4 at a line that says BAD, and J1 if the message says WIP. It holds on while there is
/// a file `hold`, and notes how many of its kind were running when it began.
const REVIEWER: &str = r#"home=${prompt%/prompts/*}
mkdir -p "$home/running"; : > "$home/running/$$"; ls "$home/running" | wc -l >> "$home/counts"
while [ -e "$home/hold" ] && ! grep -q '^+quick' "$prompt"; do sleep 0.02; done
rm "$home/running/$$"
if grep -q '^> WIP' "$prompt"; then echo 'J1: FAIL - it says WIP'; else echo 'J1: PASS'; fi
if grep -q '^+BAD' "$prompt"; then echo 'J4: FAIL - a:1 it is bad'; else echo 'J4: PASS'; fi
echo 'J2-J3: PASS'; echo 'J5-J7: PASS'"#;

impl Repo {
    fn hold_reviews(&self) {
        self.folder("reviewer").write("hold", "");
    }

    fn release_reviews(&self) {
        fs::remove_file(self.folder("reviewer").dir.join("hold")).unwrap();
    }

    fn wait_for_running(&self, count: usize) {
        let running = self.folder("reviewer/running").dir;
        // The last to begin must have counted the others before any is let go.
        wait_until("the reviewers run", || {
            fs::read_dir(&running).unwrap().count() >= count && self.most_at_once() >= count
        });
    }

    fn most_at_once(&self) -> usize {
        let counts = fs::read_to_string(self.folder("reviewer").dir.join("counts"));
        let counts = counts.unwrap_or_default();
        let counts = counts.split_whitespace().map(|it| it.parse().unwrap());
        counts.max().unwrap_or(0)
    }
}
