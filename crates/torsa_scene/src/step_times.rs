//! The summary that `torsa-run` prints of the time that its steps took.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fmt;
use std::time::Duration;

/// Step timings, which display as a JSON object. The first step builds the world, so the other figures leave it out.
pub struct StepTimes {
    first: Option<Duration>,
    later_steps: u64,
    total: Duration,
    /// The times from the 99th percentile up. The rest are dropped, since a run may have a hundred million steps.
    slowest: BinaryHeap<Reverse<Duration>>,
}

impl StepTimes {
    /// Creates the timings for a run of exactly this many steps.
    pub fn new(steps: u64) -> Self {
        Self { first: None, later_steps: steps.saturating_sub(1), total: Duration::ZERO, slowest: BinaryHeap::new() }
    }

    pub fn add(&mut self, time: Duration) {
        if self.first.is_none() {
            self.first = Some(time);
            return;
        }
        self.total += time;
        self.slowest.push(Reverse(time));
        if self.slowest.len() as u64 > self.later_steps / 100 + 1 {
            self.slowest.pop();
        }
    }
}

impl fmt::Display for StepTimes {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let ms = |time: Option<Duration>| time.unwrap_or_default().as_secs_f64() * 1e3;
        let slowest = || self.slowest.iter().map(|time| time.0);
        write!(
            formatter,
            r#"{{"first_step_ms": {:.6}, "mean_step_ms": {:.6}, "worst_step_ms": {:.6}, "p99_step_ms": {:.6}}}"#,
            ms(self.first),
            ms(Some(self.total)) / self.later_steps.max(1) as f64,
            ms(slowest().max()),
            ms(slowest().min()),
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Returns the first, mean, worst and 99th-percentile times.
    fn figures(milliseconds: &[u64]) -> [f64; 4] {
        let mut times = StepTimes::new(milliseconds.len() as u64);
        milliseconds.iter().for_each(|&time| times.add(Duration::from_millis(time)));
        let summary: serde_json::Value = serde_json::from_str(&times.to_string()).unwrap();
        ["first", "mean", "worst", "p99"].map(|name| summary[format!("{name}_step_ms")].as_f64().unwrap())
    }

    #[test]
    fn percentile_is_the_nearest_rank_among_the_later_steps() {
        let shuffled = (0..300).map(|i| 7 * i % 300 + 1);
        assert_eq!(figures(&[900].into_iter().chain(shuffled).collect::<Vec<_>>()), [900.0, 150.5, 300.0, 297.0]);
        assert_eq!(figures(&[9, 3, 1]), [9.0, 2.0, 3.0, 3.0]);
        assert_eq!(figures(&[9]), [9.0, 0.0, 0.0, 0.0]);
    }
}
