//! Two pieces of work at once, for the second core.

use std::sync::mpsc;
use std::thread::Scope;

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

/// Has a thread of its own make each of `items`, while the one before it is being used.
pub fn ahead<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    mut items: impl Iterator<Item = T> + Send + 'scope,
) -> mpsc::IntoIter<T> {
    let (sender, made) = mpsc::sync_channel(0);
    scope.spawn(move || items.try_for_each(|item| sender.send(item)).is_ok());
    made.into_iter()
}
