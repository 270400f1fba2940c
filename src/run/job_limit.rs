//! Stopping in time for a job's `timeout`.

use std::time::Duration;

/// Kept back for clean-ups, the report and its upload, and for what Actions does before a job's
/// first step.
const SHARE_KEPT_BACK: u32 = 10;
const LEAST_KEPT_BACK: Duration = Duration::from_mins(1);
const MOST_KEPT_BACK: Duration = Duration::from_mins(10);

/// How much longer a shard may run, if its job began `elapsed` ago.
pub fn time_left(timeout: Duration, elapsed: Duration) -> Duration {
    let kept_back = (timeout / SHARE_KEPT_BACK).clamp(LEAST_KEPT_BACK, MOST_KEPT_BACK);
    timeout.saturating_sub(kept_back.min(timeout / 2) + elapsed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn some_time_is_kept_back_and_the_set_up_counts() {
        let left = |timeout, elapsed| {
            time_left(Duration::from_secs(timeout), Duration::from_secs(elapsed)).as_secs()
        };
        assert_eq!(left(10, 0), 5);
        assert_eq!(left(300, 0), 240);
        assert_eq!(left(3600, 600), 2640);
        assert_eq!(left(14400, 0), 13800);
        assert_eq!(left(300, 280), 0);
    }
}
