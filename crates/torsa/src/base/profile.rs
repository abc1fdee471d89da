//! Timing the stages of a step, and the part of each that threads cannot share.

use std::cell::RefCell;
use std::ops::AddAssign;
use std::time::{Duration, Instant};

use super::workers::Workers;

/// A part of a step's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Updating the bounding boxes and their trees, and adding and removing pairs.
    BroadPhase,
    /// Finding the pairs' contact points.
    NarrowPhase,
    /// Finding the islands, and planning their steps.
    Graph,
    /// Advancing the bodies that touch or are joined.
    Solver,
    /// Continuous collision, which holds back the fast bodies that would have sunk into something.
    Continuous,
    /// The other passes over bodies, with controllers, events and sleep.
    Bodies,
}

impl Stage {
    /// Every stage.
    pub const ALL: &[Self] =
        &[Self::BroadPhase, Self::NarrowPhase, Self::Graph, Self::Solver, Self::Continuous, Self::Bodies];
}

/// Where the time of some steps went. See [`World::profile_step`](crate::World::profile_step).
#[derive(Clone, Copy, Debug, Default)]
pub struct Profile {
    /// For each stage, the serial time, and the time that threads could share.
    times: [[Duration; 2]; Stage::ALL.len()],
}

impl Profile {
    /// The total time of a stage.
    pub fn time(&self, stage: Stage) -> Duration {
        self.times[stage as usize].iter().sum()
    }

    /// The part of a stage's time that threads cannot share. This includes the time by which one task outlasts all the
    /// tasks that run beside it.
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
    /// The overhead of timing one lap. It is subtracted from every lap, since a step may have thousands.
    empty_lap: Duration,
    stage: Stage,
    is_shared: bool,
    /// The total time of the tasks since the shared work began, and the time of the longest task.
    tasks: [Duration; 2],
}

thread_local! {
    /// A stopwatch exists only while a step is profiled. Other steps then read no clock, which WebAssembly lacks.
    static STOPWATCH: RefCell<Option<Stopwatch>> = const { RefCell::new(None) };
}

/// Records the time since the last lap, and then lets `change` choose what the next lap counts towards.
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

/// Counts the time from now on towards `stage`.
pub fn begin_stage(stage: Stage) {
    lap(|stopwatch| stopwatch.stage = stage);
}

/// Counts the time of `work` towards `stage`, and then goes back to the previous stage.
pub fn in_stage(stage: Stage, work: impl FnOnce()) {
    let before = lap(|stopwatch| std::mem::replace(&mut stopwatch.stage, stage));
    work();
    before.into_iter().for_each(begin_stage);
}

/// Marks the start of another task within work that threads share.
#[inline]
pub fn begin_task() {
    lap(|_| {});
}

/// A guard that counts time as shared among threads while it lives. The time by which one task outlasts all the others
/// together counts as serial.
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

/// Workers that report this many threads, so that work is split for them, but run everything on the calling thread.
/// They have no clock, since no way of sharing is then faster than another.
struct SimulatedWorkers(usize);

impl Workers for SimulatedWorkers {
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

/// Times `work` on the calling thread, while it is split into tasks as it would be for this many `threads`.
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
    work(&SimulatedWorkers(threads.max(1)));
    begin_stage(Stage::Bodies);
    STOPWATCH.take().map_or(profile, |stopwatch| stopwatch.profile)
}
