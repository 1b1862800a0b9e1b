//! How the engine tells a terminal about slow work, without printing anything itself.

/// Receives news of slow work. Every method does nothing unless overridden.
pub trait Progress: Send + Sync {
    /// Work begins. `total` is its number of steps, if that is known. Work may nest.
    fn begin(&self, _label: &str, _total: Option<u64>) {}

    /// The innermost work has done this many steps.
    fn reach(&self, _done: u64) {}

    /// The innermost work has ended.
    fn end(&self) {}

    /// Something went wrong that did not stop the work.
    fn warn(&self, _message: &str) {}
}

/// Tells nobody.
pub(crate) struct Silent;

impl Progress for Silent {}

/// Work under way. It ends when this is dropped.
pub struct Task<'a>(&'a dyn Progress);

impl<'a> Task<'a> {
    pub fn begin(progress: &'a dyn Progress, label: &str, total: Option<u64>) -> Self {
        progress.begin(label, total);
        Self(progress)
    }

    pub fn reach(&self, done: u64) {
        self.0.reach(done);
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.0.end();
    }
}
