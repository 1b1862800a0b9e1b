//! Turns Ctrl-C into a recorded interruption, only while a reviewer runs.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::flag;

struct Flags {
    is_asked: Arc<AtomicBool>,
    /// While this is set, a signal ends the process as it would without us.
    is_unarmed: Arc<AtomicBool>,
}

static MAY_CATCH: AtomicBool = AtomicBool::new(false);

/// For the binary. The signals of a program that uses the library are that program's to handle.
pub fn catch_signals() {
    MAY_CATCH.store(true, Ordering::SeqCst);
}

static FLAGS: LazyLock<Flags> = LazyLock::new(|| {
    let flags = Flags {
        is_asked: Arc::default(),
        is_unarmed: Arc::new(true.into()),
    };
    if !MAY_CATCH.load(Ordering::SeqCst) {
        return flags;
    }
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the process just dies, and the next gate run records that.
        let _ = flag::register_conditional_default(signal, Arc::clone(&flags.is_unarmed))
            .and_then(|_| flag::register(signal, Arc::clone(&flags.is_asked)));
    }
    flags
});

/// While this lives, a signal sets its flag and does not end the process.
pub struct Stop(&'static Flags);

impl Stop {
    pub fn arm() -> Self {
        FLAGS.is_unarmed.store(false, Ordering::SeqCst);
        Self(&FLAGS)
    }

    /// Whether a signal came while one was armed.
    pub fn asked() -> &'static AtomicBool {
        &FLAGS.is_asked
    }

    pub fn flag(&self) -> &AtomicBool {
        &self.0.is_asked
    }
}

impl Drop for Stop {
    fn drop(&mut self) {
        self.0.is_unarmed.store(true, Ordering::SeqCst);
    }
}
