//! A request to stop, from a signal, the deadline or too many failures.

use std::cell::OnceCell;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};
use crate::process::Interrupts;

#[derive(Default)]
pub struct Stop {
    token: CancellationToken,
    reason: OnceCell<String>,
}

impl Stop {
    pub fn request(&self, reason: String) {
        self.reason.get_or_init(|| reason);
        self.token.cancel();
    }

    pub fn reason(&self) -> Option<String> {
        self.reason.get().cloned()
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

    /// Drives `work` to its end, requesting a stop on a signal or at the deadline.
    pub async fn guard<T>(
        &self,
        deadline: Option<Duration>,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let mut interrupts = Interrupts::listen().map_err(|cause| {
            Error::infrastructure(format!("cannot listen for signals: {cause}"))
        })?;
        let due = async {
            tokio::time::sleep(deadline?).await;
            deadline.map(humantime::format_duration)
        };
        let mut work = std::pin::pin!(work);
        tokio::select! {
            result = &mut work => return result,
            signal = interrupts.next() => self.request(format!("cancelled by {signal}")),
            Some(deadline) = due => self.request(format!("out of time at the deadline of {deadline}")),
        }
        work.await
    }
}
