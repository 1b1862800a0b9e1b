//! Two pieces of work at once, for the second core.

/// Runs `other` on a thread of its own while `here` runs on this one.
pub fn both<A: Send, B>(other: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let (thread, done_here) = (scope.spawn(other), here());
        let joined = thread.join();
        (
            joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            done_here,
        )
    })
}
