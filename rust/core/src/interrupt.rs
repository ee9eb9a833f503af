//! Stopping a long computation when the user asks.
//!
//! The host installs a function that says whether to stop. Only the thread that the host called
//! runs it; that thread's workers watch a flag instead.

use std::cell::{Cell, OnceCell};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::{Error, Result};

/// Asking the host takes its interpreter lock, so it is done no more often than this.
pub(crate) const PERIOD: Duration = Duration::from_millis(40);

static HOST: OnceLock<fn() -> bool> = OnceLock::new();

thread_local! {
    static LAST_ASKED: Cell<Instant> = Cell::new(Instant::now());
    static FLAG: OnceCell<Arc<AtomicBool>> = const { OnceCell::new() };
}

/// Sets the function that says whether the user asked to stop.
pub fn install(should_stop: fn() -> bool) {
    HOST.get_or_init(|| should_stop);
}

/// Makes this worker thread stop when `flag` is raised.
pub(crate) fn follow(flag: Arc<AtomicBool>) {
    FLAG.with(|cell| {
        cell.get_or_init(|| flag);
    });
}

/// Fails if the computation should stop. It costs about 30 ns: call it from every loop that can run
/// for more than a tenth of a second, and pass the error up.
pub fn check() -> Result<()> {
    let raised = FLAG.with(|cell| cell.get().map(|flag| flag.load(Ordering::Relaxed)));
    if raised.unwrap_or_else(host_says_stop) {
        Err(Error::Interrupted)
    } else {
        Ok(())
    }
}

fn host_says_stop() -> bool {
    let now = Instant::now();
    if now.duration_since(LAST_ASKED.get()) < PERIOD {
        return false;
    }
    LAST_ASKED.set(now);
    HOST.get().is_some_and(|should_stop| should_stop())
}
