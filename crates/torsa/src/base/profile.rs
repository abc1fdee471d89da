//! Timing the stages of a step, and the part of each that threads cannot share.

use std::cell::RefCell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use super::workers::Workers;

/// A part of a step's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Keeping the bounding boxes and their trees, and adding and removing pairs.
    BroadPhase,
    /// Finding the pairs' contact points.
    NarrowPhase,
    /// Finding the islands, and planning their steps.
    Graph,
    /// Advancing the bodies that touch or are joined.
    Solver,
    /// Holding back the fast bodies that would have sunk into something.
    Continuous,
    /// The other passes over bodies, with controllers, events and sleep.
    Bodies,
}

impl Stage {
    /// All of them.
    pub const ALL: &[Self] =
        &[Self::BroadPhase, Self::NarrowPhase, Self::Graph, Self::Solver, Self::Continuous, Self::Bodies];
}

/// Where the time of some steps went. See [`World::profile_step`](crate::World::profile_step).
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    /// For each stage, the time that one thread must take alone, and the time that threads could share.
    times: [[Duration; 2]; Stage::ALL.len()],
}

impl Profile {
    /// All the time of a stage.
    pub fn time(&self, stage: Stage) -> Duration {
        self.times[stage as usize].iter().sum()
    }

    /// The part of that which threads cannot share. It counts what one task takes beyond all those that run beside it.
    pub fn serial_time(&self, stage: Stage) -> Duration {
        self.times[stage as usize][0]
    }
}

impl AddAssign for Profile {
    fn add_assign(&mut self, other: Self) {
        self.times.as_flattened_mut().iter_mut().zip(other.times.as_flattened()).for_each(|(sum, time)| *sum += *time);
    }
}

struct Stopwatch {
    profile: Profile,
    since: Instant,
    /// What a lap of nothing takes. It is left out of each, since a step has up to thousands.
    empty_lap: Duration,
    stage: Stage,
    is_shared: bool,
    /// Since work began to be shared: the time of all its tasks, and of the longest.
    tasks: [Duration; 2],
}

thread_local! {
    /// Only a step that is being profiled has one, so no other reads a clock, which WebAssembly lacks.
    static STOPWATCH: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

/// Counts the time since the last lap, and then lets `change` say what the next one is of.
fn lap<T>(change: impl FnOnce(&mut Stopwatch) -> T) -> Option<T> {
    STOPWATCH.with_borrow_mut(|stopwatch| {
        let (stopwatch, now) = (stopwatch.as_mut()?, Instant::now());
        let time = (now - std::mem::replace(&mut stopwatch.since, now)).saturating_sub(stopwatch.empty_lap);
        stopwatch.profile.times[stopwatch.stage as usize][usize::from(stopwatch.is_shared)] += time;
        let [all, longest] = stopwatch.tasks;
        stopwatch.tasks = if stopwatch.is_shared { [all + time, longest.max(time)] } else { Default::default() };
        Some(change(stopwatch))
    })
}

/// Counts what follows towards a stage.
pub fn begin_stage(stage: Stage) {
    lap(|stopwatch| stopwatch.stage = stage);
}

/// Counts `work` towards a stage, and what follows towards that which came before.
pub fn in_stage(stage: Stage, work: impl FnOnce()) {
    let before = lap(|stopwatch| std::mem::replace(&mut stopwatch.stage, stage));
    work();
    before.into_iter().for_each(begin_stage);
}

/// Counts what follows as another of the tasks that threads share.
#[inline]
pub fn begin_task() {
    lap(|_| {});
}

/// While it lives, time counts as shared among threads, but for what one task takes beyond all the others together.
pub struct Sharing {
    was_shared: bool,
}

impl Sharing {
    pub fn begin() -> Self {
        Self { was_shared: lap(|stopwatch| std::mem::replace(&mut stopwatch.is_shared, true)).unwrap_or_default() }
    }
}

impl Drop for Sharing {
    fn drop(&mut self) {
        lap(|Stopwatch { profile, stage, is_shared, tasks: [all, longest], .. }| {
            *is_shared = self.was_shared;
            let alone = if *is_shared { Duration::ZERO } else { longest.saturating_sub(*all - *longest) };
            let [serial, shared] = &mut profile.times[*stage as usize];
            (*serial, *shared) = (*serial + alone, shared.saturating_sub(alone));
        });
    }
}

/// Has work split as for so many threads, and does it all on the calling one. No way of sharing is then faster than another.
struct Pretended(usize);

impl Workers for Pretended {
    fn count(&self) -> usize {
        self.0
    }

    fn run(&self, _: usize, job: &(dyn Fn() + Sync)) {
        job();
    }

    fn now(&self) -> Option<Instant> {
        None
    }
}

/// Times `work` on the calling thread, with workers that have it split as for so many `threads`.
pub fn profile(threads: usize, work: impl FnOnce(&dyn Workers)) -> Profile {
    let (profile, tasks, empty_lap) = Default::default();
    STOPWATCH.set(Some(Stopwatch {
        profile,
        since: Instant::now(),
        empty_lap,
        stage: Stage::Bodies,
        is_shared: false,
        tasks,
    }));
    let take_lap = |_| lap(|stopwatch| std::mem::take(&mut stopwatch.profile).time(Stage::Bodies));
    let empty_lap = (0..8).filter_map(take_lap).min().unwrap_or_default();
    lap(|stopwatch| stopwatch.empty_lap = empty_lap);
    work(&Pretended(threads.max(1)));
    begin_stage(Stage::Bodies);
    STOPWATCH.take().map_or(profile, |stopwatch| stopwatch.profile)
}
