//! A request to stop, from a signal, the deadline or too many failures.

use std::cell::{Cell, OnceCell};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::process::Interrupts;

#[derive(Default)]
pub struct Stop {
    token: CancellationToken,
    reason: OnceCell<String>,
    deadline: Cell<Option<Instant>>,
}

impl Stop {
    pub fn request(&self, reason: String) {
        self.reason.get_or_init(|| reason);
        self.token.cancel();
    }

    pub fn reason(&self) -> Option<String> {
        self.reason.get().cloned()
    }

    /// When the clock will request it, if it is to.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline.get()
    }

    /// Waits for a request, and returns its reason.
    pub async fn requested(&self) -> String {
        self.token.cancelled().await;
        self.reason().unwrap_or_default()
    }

    /// `None`, with the future dropped, if a stop is requested first.
    pub async fn unless_requested<T>(&self, future: impl Future<Output = T>) -> Option<T> {
        self.token.run_until_cancelled(future).await
    }

    /// Gives `work` a stop of its own, which also comes once `limit` has passed. That stops nothing
    /// else, as any other request does.
    pub async fn within<T>(
        &self,
        limit: Duration,
        reason: String,
        work: impl AsyncFnOnce(&Self) -> T,
    ) -> T {
        let own = Self::default();
        let deadlines = [self.deadline(), Instant::now().checked_add(limit)];
        own.deadline.set(deadlines.into_iter().flatten().min());
        let clock = async {
            tokio::select! {
                biased;
                reason = self.requested() => own.request(reason),
                () = tokio::time::sleep(limit) => own.request(reason.clone()),
            }
            std::future::pending().await
        };
        let done = tokio::select! {
            biased;
            never = clock => never,
            done = work(&own) => done,
        };
        if let Some(other) = own.reason().filter(|other| *other != reason) {
            self.request(other);
        }
        done
    }

    /// Drives `work` to its end, requesting a stop on a signal or at the deadline.
    pub async fn guard<T>(
        &self,
        deadline: Option<Duration>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.guard_unless(|_| false, deadline, work).await
    }

    /// The same, apart from the signals that are for another process.
    pub async fn guard_unless<T>(
        &self,
        is_for_another: impl Fn(&str) -> bool,
        deadline: Option<Duration>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut interrupts = Interrupts::listen().map_err(|cause| {
            Error::infrastructure(format!("cannot listen for signals: {cause}"))
        })?;
        self.deadline.set(deadline.and_then(|time| Instant::now().checked_add(time)));
        let mut work = std::pin::pin!(work);
        let interrupt = async {
            loop {
                let signal = interrupts.next().await;
                if !is_for_another(signal) {
                    return signal;
                }
            }
        };
        tokio::select! {
            biased;
            signal = interrupt => self.request(format!("cancelled by {signal}")),
            result = &mut work => return result,
            reason = out_of_time(deadline) => self.request(reason),
        }
        work.await
    }
}

/// Waits for the deadline, or for ever without one, and returns the reason to stop.
async fn out_of_time(deadline: Option<Duration>) -> String {
    let Some(deadline) = deadline else { return std::future::pending().await };
    tokio::time::sleep(deadline).await;
    format!("out of time at the deadline of {}", humantime::format_duration(deadline))
}
