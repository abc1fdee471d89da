//! Whether a busy world steps faster with its workers or on one thread, found by trying both now and then.
//!
//! Where cores share no cache, handing bodies from one to another can cost more than the work saves, and nothing but a clock
//! tells. Results are the same either way.

use std::time::Duration;

/// A trial of the other way takes this many steps, and is held against as many before it. The faster of each counts, since the
/// first step after a change finds its data in the wrong cache.
const TRIAL_STEPS: usize = 2;
/// The least number of steps between trials.
const STEPS_BETWEEN_TRIALS: usize = 8;
/// After a trial that lost time, the world steps for this many times as long before the next.
const PATIENCE: u32 = 200;
/// In steps. A trial that loses more than this in each may have met a hitch, which must not put off the next for minutes.
const MAX_LOSS: u32 = 4;

#[derive(Default)]
pub struct ThreadChoice {
    is_alone: bool,
    /// What the step that is under way has taken so far.
    elapsed: Duration,
    /// The times of the last steps, and the number of steps since a trial began or ended.
    recent: [Duration; TRIAL_STEPS],
    steps: usize,
    /// During a trial, the time of a step before it.
    to_beat: Option<Duration>,
    until_trial: Duration,
}

impl ThreadChoice {
    pub fn is_alone(&self) -> bool {
        self.is_alone
    }

    pub fn count(&mut self, time: Duration) {
        self.elapsed += time;
    }

    /// Takes up the last step, if that was timed, and chooses for the next.
    pub fn begin_step(&mut self) {
        let time = std::mem::take(&mut self.elapsed);
        if time.is_zero() {
            return;
        }
        self.recent[self.steps % TRIAL_STEPS] = time;
        self.steps += 1;
        self.until_trial = self.until_trial.saturating_sub(time);
        let fastest = self.recent.into_iter().fold(time, Duration::min);
        match self.to_beat {
            None if self.steps >= STEPS_BETWEEN_TRIALS && self.until_trial.is_zero() => {
                (self.is_alone, self.to_beat, self.steps) = (!self.is_alone, Some(fastest), 0);
            }
            Some(to_beat) if self.steps == TRIAL_STEPS => {
                // A trial that wins may have done so by chance, so it is soon challenged.
                if fastest >= to_beat {
                    self.is_alone = !self.is_alone;
                    let loss = (fastest - to_beat).min(to_beat.saturating_mul(MAX_LOSS));
                    self.until_trial = loss.saturating_mul(TRIAL_STEPS as u32 * PATIENCE);
                }
                (self.to_beat, self.steps) = (None, 0);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The time that some steps take, over the least that they could. `costs` are in seconds, with the workers and alone.
    fn slowdown(choice: &mut ThreadChoice, steps: u32, costs: [f64; 2]) -> f64 {
        let mut total = 0.0;
        for _ in 0..steps {
            choice.begin_step();
            let time = costs[usize::from(choice.is_alone())];
            choice.count(Duration::from_secs_f64(time));
            total += time;
        }
        total / (f64::from(steps) * costs[0].min(costs[1]))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_keeps_to_the_faster_way_and_follows_a_change(alone in 1e-4..1e-2, ratio in 0.2..3.0) {
            let mut choice = ThreadChoice::default();
            for costs in [[ratio * alone, alone], [alone, ratio * alone]] {
                slowdown(&mut choice, 2000, costs);
                prop_assert!(slowdown(&mut choice, 5000, costs) < 1.0 + 2.0 / f64::from(PATIENCE));
            }
        }
    }

    #[test]
    fn a_hitch_in_a_trial_is_soon_made_good() {
        let mut choice = ThreadChoice::default();
        slowdown(&mut choice, (STEPS_BETWEEN_TRIALS + TRIAL_STEPS) as u32, [2e-3, 1.0]);
        slowdown(&mut choice, 2000, [2e-3, 1e-3]);
        assert!(slowdown(&mut choice, 1000, [2e-3, 1e-3]) < 1.02);
    }
}
