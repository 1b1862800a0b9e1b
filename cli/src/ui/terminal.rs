//! Spinners and progress bars, on standard error and only if that is a terminal.

use std::io::IsTerminal;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use docket_engine::internal::Progress;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use super::text::escaped;
use super::{Text, labelled, tell, warning};

const SPINNER: &str = "{spinner} [{elapsed}] {wide_msg}";
const BAR: &str = "{msg} [{bar:30}] {human_pos}/{human_len}, {eta} left";

static IS_TERMINAL: LazyLock<bool> = LazyLock::new(|| std::io::stderr().is_terminal());

#[derive(Default)]
pub struct Terminal {
    all: MultiProgress,
    /// The work under way, outermost first.
    bars: Mutex<Vec<ProgressBar>>,
}

impl Terminal {
    /// Hides the bars while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.all.suspend(print)
    }

    fn bars(&self) -> MutexGuard<'_, Vec<ProgressBar>> {
        self.bars.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Progress for Terminal {
    fn begin(&self, label: &str, total: Option<u64>) {
        if !*IS_TERMINAL {
            return;
        }
        let (bar, template) = total.map_or((ProgressBar::no_length(), SPINNER), |total| {
            (ProgressBar::new(total), BAR)
        });
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = self.all.add(
            bar.with_style(style.progress_chars("=> "))
                .with_message(escaped(label)),
        );
        bar.enable_steady_tick(Duration::from_millis(120));
        self.bars().push(bar);
    }

    fn reach(&self, done: u64) {
        if let Some(bar) = self.bars().last() {
            bar.set_position(done);
        }
    }

    fn end(&self) {
        if let Some(bar) = self.bars().pop() {
            bar.finish_and_clear();
            self.all.remove(&bar);
        }
    }

    fn warn(&self, message: &str) {
        self.suspend(|| {
            tell(&Text::of(|text| {
                labelled(text, warning("docket: warning: "), message)
            }))
        });
    }
}
