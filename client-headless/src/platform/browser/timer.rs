//! The part of tokio's timers that the client uses, on a browser's `setTimeout`.

use std::ops::{Add, Sub};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use gloo_timers::future::TimeoutFuture;

/// A browser fires a longer timeout at once.
const MAX_TIMEOUT: Duration = Duration::from_millis(i32::MAX as u64);

/// A point in time, with the methods of tokio's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Instant(web_time::Instant);

impl Instant {
    pub(crate) fn now() -> Self {
        Self(web_time::Instant::now())
    }

    pub(crate) fn from_std(instant: web_time::Instant) -> Self {
        Self(instant)
    }

    pub(crate) fn into_std(self) -> web_time::Instant {
        self.0
    }

    pub(crate) fn elapsed(self) -> Duration {
        self.0.elapsed()
    }
}

impl Add<Duration> for Instant {
    type Output = Self;

    fn add(self, duration: Duration) -> Self {
        Self(self.0 + duration)
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Self) -> Duration {
        self.0.saturating_duration_since(earlier.0)
    }
}

/// A future that is ready at a deadline.
pub(crate) struct Sleep {
    deadline: Instant,
    timeout: Option<TimeoutFuture>,
}

pub(crate) fn sleep(duration: Duration) -> Sleep {
    sleep_until(Instant::now() + duration)
}

pub(crate) fn sleep_until(deadline: Instant) -> Sleep {
    Sleep { deadline, timeout: None }
}

impl Sleep {
    pub(crate) fn deadline(&self) -> Instant {
        self.deadline
    }

    pub(crate) fn reset(mut self: Pin<&mut Self>, deadline: Instant) {
        *self = sleep_until(deadline);
    }
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        // A timeout may fire early, since a browser rounds its clock.
        while let Some(left) = Some(self.deadline - Instant::now()).filter(|left| !left.is_zero()) {
            let millis = left.min(MAX_TIMEOUT).as_micros().div_ceil(1000) as u32;
            std::task::ready!(Pin::new(self.timeout.get_or_insert_with(|| TimeoutFuture::new(millis))).poll(context));
            self.timeout = None;
        }
        Poll::Ready(())
    }
}
