//! Measuring the CPU time of a piece of work, including what it hands to other threads.
//!
//! It is for a host's load figures. Nothing that it returns may reach a simulation's state.

use std::cell::Cell;
use std::time::Duration;

thread_local! {
    static CHARGED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// Runs `work`, and returns the CPU time that this thread spent on it or was [charged](charge) meanwhile.
///
/// Time in which the thread waited, or was not scheduled, does not count.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let before = thread_time() + CHARGED.get();
    let result = work();
    (result, (thread_time() + CHARGED.get()).saturating_sub(before))
}

/// Adds CPU time that another thread spent for this one to every running [`measure`] of this thread.
pub fn charge(time: Duration) {
    CHARGED.set(CHARGED.get() + time);
}

#[cfg(any(unix, windows))]
fn thread_time() -> Duration {
    cpu_time::ThreadTime::try_now().map_or(Duration::ZERO, |time| time.as_duration())
}

#[cfg(not(any(unix, windows)))]
fn thread_time() -> Duration {
    Duration::ZERO
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waiting_is_free_and_charged_time_counts() {
        let delay = Duration::from_millis(100);
        assert!(measure(|| std::thread::sleep(delay)).1 < delay / 2);
        assert!(measure(|| charge(delay)).1 >= delay);
    }
}
