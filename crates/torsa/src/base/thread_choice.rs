//! Choosing how much of a busy world's work to share among threads, by timing each mode now and then.
//!
//! Where cores share no cache, moving bodies from one core to another can cost more than the sharing saves, and only
//! timing reveals that. Every mode gives the same results.

use std::time::Duration;

/// A trial of another mode lasts this many steps, and is compared with as many steps before it. The fastest step of
/// each set counts, since the first step after a change finds its data in the wrong cache.
const TRIAL_STEPS: usize = 2;
/// The least number of steps between trials.
const STEPS_BETWEEN_TRIALS: usize = 8;
/// After a trial that lost time, the world steps for this multiple of the loss before it tries that mode again.
const PATIENCE: u32 = 200;
/// The cap on a trial's loss per step, as a multiple of the usual step time. A greater loss may be a hitch, which must
/// not put off the next trial for minutes.
const MAX_LOSS: u32 = 4;

/// The finest units of work that threads share in a step. The modes are listed from the finest to no sharing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Teamwork {
    /// Threads share nearly all the colours of a large island's sweeps, although each colour moves most of its bodies
    /// from core to core. A world starts in this mode, which Box2D always uses.
    #[default]
    SmallColors,
    /// Threads share only the colours that take some microseconds to sweep.
    LargeColors,
    /// Threads share runs of bodies, runs of pairs, and whole islands.
    Islands,
    /// One thread does all the work.
    None,
}

impl Teamwork {
    const ALL: [Self; 4] = [Self::SmallColors, Self::LargeColors, Self::Islands, Self::None];

    /// Threads share a colour that has more work than this many batches of 2D contacts. Box2D shares colours with more
    /// than 4 batches.
    pub fn color_grain(self) -> Option<usize> {
        match self {
            Self::SmallColors => Some(4),
            Self::LargeColors => Some(32),
            Self::Islands | Self::None => None,
        }
    }
}

#[derive(Default)]
pub struct ThreadChoice {
    teamwork: Teamwork,
    /// The time that the current step has taken so far.
    elapsed: Duration,
    /// The times of the last steps, and the number of steps since a trial began or ended.
    recent: [Duration; TRIAL_STEPS],
    steps: usize,
    /// During a trial, the previous mode and the time of a step in that mode.
    to_beat: Option<(Teamwork, Duration)>,
    /// The mode that was tried last. The modes are tried in turn, each once its wait in `until_trials` is over.
    last_tried: Teamwork,
    until_trials: [Duration; Teamwork::ALL.len()],
}

impl ThreadChoice {
    pub fn teamwork(&self) -> Teamwork {
        self.teamwork
    }

    pub fn count(&mut self, time: Duration) {
        self.elapsed += time;
    }

    /// Records the time of the last step, if it was timed, and chooses the mode for the next step.
    pub fn begin_step(&mut self) {
        let time = std::mem::take(&mut self.elapsed);
        if time.is_zero() {
            return;
        }
        self.recent[self.steps % TRIAL_STEPS] = time;
        self.steps += 1;
        self.until_trials = self.until_trials.map(|wait| wait.saturating_sub(time));
        let fastest = self.recent.into_iter().fold(time, Duration::min);
        match self.to_beat {
            None if self.steps >= STEPS_BETWEEN_TRIALS => self.begin_trial(fastest),
            Some((before, to_beat)) if self.steps == TRIAL_STEPS => {
                // A trial may win by chance, so a win sets no wait and the new mode is soon challenged.
                if fastest >= to_beat {
                    let loss = (fastest - to_beat).min(to_beat.saturating_mul(MAX_LOSS));
                    self.until_trials[self.teamwork as usize] = loss.saturating_mul(TRIAL_STEPS as u32 * PATIENCE);
                    self.teamwork = before;
                }
                (self.to_beat, self.steps) = (None, 0);
            }
            _ => {}
        }
    }

    /// Starts a trial of the next mode in turn, unless all the other modes are still waiting.
    fn begin_trial(&mut self, to_beat: Duration) {
        let mut turns = Teamwork::ALL.into_iter().cycle().skip(self.last_tried as usize + 1).take(Teamwork::ALL.len());
        // Small colours can take twice as long as any other mode, so they are retried only once large colours have won.
        let is_rival =
            |way| way != self.teamwork && (way != Teamwork::SmallColors || self.teamwork == Teamwork::LargeColors);
        if let Some(way) = turns.find(|&way| is_rival(way) && self.until_trials[way as usize].is_zero()) {
            self.to_beat = Some((self.teamwork, to_beat));
            (self.teamwork, self.last_tried, self.steps) = (way, way, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The ratio of the time that `steps` steps take to the least possible time. `costs` are the times of a step in
    /// seconds, for each of [`Teamwork::ALL`].
    fn slowdown(choice: &mut ThreadChoice, steps: u32, costs: [f64; 4]) -> f64 {
        let mut total = 0.0;
        for _ in 0..steps {
            choice.begin_step();
            let time = costs[choice.teamwork() as usize];
            choice.count(Duration::from_secs_f64(time));
            total += time;
        }
        total / (f64::from(steps) * costs.into_iter().fold(f64::MAX, f64::min))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn it_keeps_to_the_fastest_way_and_follows_a_change(least in 1e-4..1e-2, ratios in [1.0..5.0, 1.0..5.0, 1.0..5.0]) {
            let (mut choice, [a, b, c]): (_, [f64; 3]) = (ThreadChoice::default(), ratios);
            // Small colours are the fastest only where large colours are the second fastest.
            for ratios in [[a, b, c, 1.0], [1.0, b.min(c).sqrt(), b, c], [a, b, 1.0, c], [a, 1.0, b, c]] {
                let costs = ratios.map(|ratio| ratio * least);
                slowdown(&mut choice, 2000, costs);
                // Each of the three other modes loses one part in `PATIENCE`.
                prop_assert!(slowdown(&mut choice, 5000, costs) < 1.0 + 4.0 / f64::from(PATIENCE));
            }
        }
    }

    #[test]
    fn small_colors_are_left_at_the_first_trial_and_not_tried_again_where_large_ones_lose() {
        let (mut choice, costs) = (ThreadChoice::default(), [1e3, 2e-3, 1e-3, 2e-3]);
        slowdown(&mut choice, STEPS_BETWEEN_TRIALS as u32, costs);
        assert!(slowdown(&mut choice, 5000, costs) < 1.02);
    }

    #[test]
    fn a_hitch_in_a_trial_is_soon_made_good() {
        let mut choice = ThreadChoice::default();
        slowdown(&mut choice, 4 * (STEPS_BETWEEN_TRIALS + TRIAL_STEPS) as u32, [1.0, 2e-3, 1.0, 1.0]);
        slowdown(&mut choice, 2000, [2e-3, 2e-3, 2e-3, 1e-3]);
        assert!(slowdown(&mut choice, 1000, [2e-3, 2e-3, 2e-3, 1e-3]) < 1.02);
    }
}
