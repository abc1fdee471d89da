//! Sharing work among the host's threads.

use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use super::profile::{Sharing, begin_task};

/// The threads that a host lends to a step. Results do not depend on how many there are.
pub trait Workers: Sync {
    /// How many calls of a job can run at once.
    fn count(&self) -> usize;

    /// Calls `job` at least once and at most `copies` times, in parallel if possible, and waits for those calls to
    /// return.
    fn run(&self, copies: usize, job: &(dyn Fn() + Sync));

    /// Reads the clock that a world uses to time its steps, so that it can share less of its work, or none, while that
    /// proves faster. Without a clock the world shares all that it can. The default is the system's clock, except on
    /// WebAssembly, which has none.
    fn now(&self) -> Option<Instant> {
        cfg!(not(target_family = "wasm")).then(Instant::now)
    }
}

/// Runs everything on the calling thread.
#[derive(Clone, Copy, Debug, Default)]
pub struct SingleThread;

impl Workers for SingleThread {
    fn count(&self) -> usize {
        1
    }

    fn run(&self, _: usize, job: &(dyn Fn() + Sync)) {
        job();
    }
}

/// Working memory that is kept between steps so that they need not allocate. A clone starts empty.
#[derive(Default)]
pub struct Scratch<T>(T);

impl<T: Default> Clone for Scratch<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl<T> Deref for Scratch<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> DerefMut for Scratch<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

/// One `L` for each worker. Tasks go to workers in no fixed order, so sort whatever the workers collect.
pub type PerWorker<L> = Scratch<Vec<L>>;

/// Does every task, each on whichever worker is free.
pub fn share<T, L: Default + Send>(
    workers: &dyn Workers,
    locals: &mut PerWorker<L>,
    tasks: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(&mut L, T) + Sync,
) {
    let copies = workers.count().min(tasks.len()).max(1);
    if locals.len() < copies {
        locals.resize_with(copies, L::default);
    }
    if copies == 1 {
        return tasks.for_each(|task| work(&mut locals[0], task));
    }
    let _sharing = Sharing::begin();
    let locals = Mutex::new(locals.iter_mut());
    let tasks = Mutex::new(tasks);
    workers.run(copies, &|| {
        if let Some(local) = take_next(&locals) {
            while let Some(task) = take_next(&tasks) {
                begin_task();
                work(local, task);
            }
        }
    });
}

/// Runs a serial `task` on one of the workers, while the others begin on the first job that `work` shares.
pub fn beside<R>(workers: &dyn Workers, task: impl FnOnce() + Send, work: impl FnOnce(&dyn Workers) -> R) -> R {
    struct Beside<'a, I>(&'a dyn Workers, Mutex<I>);

    impl<I: Iterator<Item: FnOnce()> + Send> Workers for Beside<'_, I> {
        fn count(&self) -> usize {
            self.0.count()
        }

        fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
            self.0.run(copies, &|| {
                take_next(&self.1).into_iter().for_each(|task| task());
                job();
            });
        }
    }

    let workers = Beside(workers, Mutex::new(std::iter::once(task)));
    let result = work(&workers);
    take_next(&workers.1).into_iter().for_each(|task| task());
    result
}

/// The most items that a worker takes at a time.
pub const MAX_RUN: usize = 512;

/// The cost of one item of a list, expressed as the fewest items that are worth giving to another thread.
#[derive(Clone, Copy)]
pub enum Work {
    /// An item takes a little arithmetic, as in moving a body.
    Light = 128,
    /// An item is a manifold to compute, or a branch of a tree to search.
    Medium = 32,
    /// An item takes several casts.
    Heavy = 8,
}

/// The number of items that a worker takes at a time from a list of `len`.
#[inline]
pub fn run_length(workers: &dyn Workers, len: usize, work: Work) -> usize {
    /// Each worker gets several runs, so that a late or slow thread delays the others only a little.
    const RUNS_PER_WORKER: usize = 6;
    if workers.count() > 1 { (len / RUNS_PER_WORKER / workers.count()).clamp(work as usize, MAX_RUN) } else { MAX_RUN }
}

/// Appends the result of `map` for each item to `results`, in order.
pub fn share_map<T: Sync, R: Default + Send>(
    workers: &dyn Workers,
    (items, work): (&[T], Work),
    results: &mut Vec<R>,
    map: impl Fn(&T) -> R + Sync,
) {
    if workers.count() == 1 {
        return results.extend(items.iter().map(map));
    }
    let (first, run) = (results.len(), run_length(workers, items.len(), work));
    results.resize_with(first + items.len(), R::default);
    let runs = items.chunks(run).zip(results[first..].chunks_mut(run));
    share(workers, &mut PerWorker::default(), runs, |(), (items, results)| {
        items.iter().zip(results).for_each(|(item, result)| *result = map(item));
    });
}

/// Applies each edit to the item at its position. Each worker takes a range of the items, and applies their edits in
/// order.
#[inline]
pub fn share_edits<T: Send, E: Sync>(
    workers: &dyn Workers,
    items: &mut [T],
    edits: &[(u32, E)],
    apply: impl Fn(&mut T, &E) + Sync,
) {
    // Each worker reads all the edits, so there is at most one range for each worker.
    let ranges = workers.count().min(edits.len() / Work::Medium as usize);
    if ranges < 2 {
        return edits.iter().for_each(|(position, edit)| apply(&mut items[*position as usize], edit));
    }
    let positions = edits.iter().map(|edit| edit.0 as usize);
    let (first, last) = positions.fold((usize::MAX, 0), |(first, last), it| (first.min(it), last.max(it)));
    let range = (last + 1 - first).div_ceil(ranges);
    share(workers, &mut PerWorker::default(), items[first..=last].chunks_mut(range).enumerate(), |(), (turn, own)| {
        for (position, edit) in edits {
            let place = (*position as usize).wrapping_sub(first + turn * range);
            own.get_mut(place).into_iter().for_each(|item| apply(item, edit));
        }
    });
}

/// Splits a list into runs of [`run_length`] items.
#[inline]
pub fn runs_of<'a, T>(workers: &dyn Workers, items: &'a [T], work: Work) -> std::slice::Chunks<'a, T> {
    items.chunks(run_length(workers, items.len(), work))
}

/// Works like [`share`], for the runs of a list that is passed over several times. Every other worker starts from the
/// list's end, so that two workers each get much the same items every time, which then stay in their caches.
pub fn share_runs<T, L: Default + Send>(
    workers: &dyn Workers,
    locals: &mut PerWorker<L>,
    runs: impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Send,
    work: impl Fn(&mut L, T) + Sync,
) {
    let copies = workers.count().min(runs.len());
    let runs = Mutex::new(runs);
    share(workers, locals, 0..copies, |local, copy| {
        let take = || {
            let mut runs = runs.lock().unwrap_or_else(PoisonError::into_inner);
            if copy % 2 == 0 { runs.next() } else { runs.next_back() }
        };
        std::iter::from_fn(take).for_each(|run| {
            begin_task();
            work(local, run);
        });
    });
}

fn take_next<I: Iterator>(items: &Mutex<I>) -> Option<I::Item> {
    items.lock().unwrap_or_else(PoisonError::into_inner).next()
}

/// Adds an item where `is_wanted` holds, without a branch, for a choice that cannot be predicted.
#[inline(always)]
pub fn push_if<T: Copy>(list: &mut Vec<T>, is_wanted: bool, item: T) {
    list.push(item);
    list.truncate(list.len() - usize::from(!is_wanted));
}

/// Moves what each worker collected into `all`, in an order that does not depend on the workers.
pub fn collect_sorted<L, T: Ord + Copy>(
    locals: &mut PerWorker<L>,
    list: impl Fn(&mut L) -> &mut Vec<T>,
    all: &mut Vec<T>,
) {
    collect_sorted_by_key(locals, list, all, |&item| item);
}

/// Works like [`collect_sorted`], but sorts by a key. No two different items may have the same key.
pub fn collect_sorted_by_key<L, T: PartialEq, K: Ord>(
    locals: &mut PerWorker<L>,
    list: impl Fn(&mut L) -> &mut Vec<T>,
    all: &mut Vec<T>,
    key: impl Fn(&T) -> K,
) {
    locals.iter_mut().for_each(|local| all.append(list(local)));
    all.sort_unstable_by_key(key);
    all.dedup();
}

/// Drains a list that threads have filled, in an order that does not depend on the threads.
pub fn drain_sorted<T: Ord>(list: &mut Vec<T>) -> impl Iterator<Item = T> {
    list.sort_unstable();
    list.dedup();
    list.drain(..)
}

#[cfg(test)]
pub mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use super::*;

    pub struct Threads(pub usize);

    impl Workers for Threads {
        fn count(&self) -> usize {
            self.0
        }

        fn run(&self, copies: usize, job: &(dyn Fn() + Sync)) {
            std::thread::scope(|scope| (0..copies).for_each(|_| _ = scope.spawn(job)));
        }
    }

    #[test]
    fn task_is_done_once_however_often_the_work_beside_it_is_shared() {
        for (threads, stages) in itertools::iproduct!(1..4, 0..3) {
            let (mut calls, sum) = (0, AtomicUsize::new(0));
            let stage = |workers: &dyn Workers| {
                share(workers, &mut PerWorker::default(), 1..11, |(), item| _ = sum.fetch_add(item, Relaxed));
            };
            beside(&Threads(threads), || calls += 1, |workers| (0..stages).for_each(|_| stage(workers)));
            assert_eq!((calls, sum.into_inner()), (1, 55 * stages));
        }
    }

    #[test]
    fn each_item_gets_its_shared_edits_in_order() {
        let edits: Vec<(u32, u32)> = (0..1000).map(|turn| (7 + turn * turn % 53, turn)).collect();
        for threads in 1..6 {
            let mut lists = vec![Vec::new(); 70];
            share_edits(&Threads(threads), &mut lists, &edits, |list, &turn| list.push(turn));
            for (list, position) in lists.into_iter().zip(0..) {
                assert!(edits.iter().filter(|edit| edit.0 == position).map(|edit| edit.1).eq(list));
            }
        }
    }

    #[test]
    fn shared_map_adds_its_results_in_order() {
        let items: Vec<usize> = (1..2000).collect();
        for threads in 1..4 {
            let mut squares = vec![0];
            share_map(&Threads(threads), (&items, Work::Heavy), &mut squares, |item| item * item);
            assert!(squares.into_iter().eq((0..2000).map(|item| item * item)));
        }
    }
}
