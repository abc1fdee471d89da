//! Sweeps over batches of bodies or constraints, which threads share colour by colour.
//!
//! A kernel can reach the [`Tables`] only through its batch's [`Rows`]. Those are made here, and checked here to be in
//! bounds and not to overlap those of another batch of the colour. So no layout, however wrong, can make a race.

#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use arrayvec::ArrayVec;

use super::start_pose::{StartPoseRow, start_pose_row};
use super::tables::{InverseMassRow, Tables, TurnRow};
use crate::base::{PerWorker, Team, Workers, share};
use crate::math::wide::{Columns, Inertia, Lanes, Motion, Table, Turn, WideSpace};
use crate::math::{Dimension, Rotation};
use crate::model::Body;

/// A row is named by its number times this, which an address can use without a shift. No row has fewer bytes.
const ROW_UNIT: u32 = 16;
/// How many batches a thread takes at a time in a visit.
const VISITED_BATCHES: usize = 8;

/// The rows of a batch's two bodies, A and B, in each lane.
#[derive(Clone)]
struct Ends<L: Lanes> {
    rows: [L::Indices; 2],
    /// The batch's range of joints, of bodies, or of positions in a list of manifolds.
    span: Range<u32>,
    /// Whether A's rows are only read.
    is_anchored: bool,
    /// Whether the colouring has made A static in every lane, so that its velocity and its motion are known to be zero.
    is_static: bool,
    /// Whether each lane's row follows that of the lane before.
    is_successive: bool,
    /// Whether the next batch has the same colour, and so writes none of this one's rows.
    has_peer_next: bool,
}

impl<L: Lanes> Ends<L> {
    #[inline(always)]
    fn span(&self) -> Range<usize> {
        self.span.start as usize..self.span.end as usize
    }

    /// Assigns rows to the first `lanes`. No row may be past `last_row`. The batch only reads A if the first lane's A
    /// is past `last_written`. The row after `last_written` is that of every static body.
    #[inline(always)]
    fn name_rows(&mut self, lanes: usize, [last_row, last_written]: [u32; 2], rows_of: impl Fn(usize) -> [u32; 2]) {
        let mut last_of_a = 0;
        for lane in 0..lanes.min(L::COUNT) {
            let [a, b] = rows_of(lane);
            assert!(a.max(b) <= last_row);
            (self.rows[0].as_mut()[lane], self.rows[1].as_mut()[lane]) = (a * ROW_UNIT, b * ROW_UNIT);
            last_of_a = last_of_a.max(a);
        }
        self.is_anchored = self.rows[0].as_ref()[0] / ROW_UNIT > last_written;
        self.is_static = self.is_anchored && last_of_a - 1 == last_written;
    }
}

/// Whether no row that one of these batches writes is used by another. Unused lanes count, with row 0. `writers` is
/// working memory.
fn are_independent<L: Lanes>(batches: &[Ends<L>], row_count: usize, writers: &mut Vec<u32>) -> bool {
    writers.clear();
    writers.resize(row_count, 0);
    let mut are_independent = true;
    for (ends, mark) in batches.iter().zip(1..) {
        for &row in ends.rows[usize::from(ends.is_anchored)..].iter().flat_map(AsRef::as_ref) {
            let writer = std::mem::replace(&mut writers[(row / ROW_UNIT) as usize], mark);
            are_independent &= (writer == 0) | (writer == mark);
        }
    }
    for (ends, mark) in batches.iter().zip(1..).filter(|(ends, _)| ends.is_anchored) {
        for writer in ends.rows[0].as_ref().iter().map(|&row| writers[(row / ROW_UNIT) as usize]) {
            are_independent &= (writer == 0) | (writer == mark);
        }
    }
    are_independent
}

struct Color {
    batches: Range<usize>,
    /// Whether the colour's batches have been found to be independent, so that threads may share them.
    is_shared: bool,
}

/// Batches of one sort, colour after colour.
pub struct Batches<B, L: Lanes> {
    /// The batches. Those past the length of `ends` are spare.
    batches: Vec<B>,
    ends: Vec<Ends<L>>,
    colors: Vec<Color>,
    /// An exclusive upper bound on the rows.
    row_count: usize,
    /// Whether the lanes have been given their rows since the batches were laid out.
    has_rows: bool,
    writers: PerWorker<Vec<u32>>,
}

impl<B, L: Lanes> Default for Batches<B, L> {
    fn default() -> Self {
        let (batches, ends, colors, writers) = Default::default();
        Self { batches, ends, colors, row_count: 0, has_rows: false, writers }
    }
}

impl<B: Clone + Send + Sync, L: Lanes> Batches<B, L> {
    pub fn bytes(&self) -> usize {
        self.ends.len() * size_of::<B>()
    }

    /// Each batch, with its span of items.
    pub fn iter(&self) -> impl Iterator<Item = (&B, Range<usize>)> {
        self.batches.iter().zip(self.ends.iter().map(Ends::span))
    }

    pub fn batch(&self, index: usize) -> &B {
        &self.batches[index]
    }

    /// Lays out batches for the bodies in rows 1 to `count`, each of which is both the A and the B of its lane. Spare
    /// lanes take the rows after them.
    pub fn lay_out_bodies(&mut self, count: usize, blank: impl FnOnce() -> B) {
        let padded = count.next_multiple_of(L::COUNT);
        self.lay_out([(0..count, false)].into_iter(), padded + 1, blank);
        for ends in &mut self.ends {
            let first = ends.span.start + 1;
            ends.name_rows(L::COUNT, [padded as u32, 0], |lane| [first + lane as u32; 2]);
            (ends.is_anchored, ends.is_static, ends.is_successive) = (false, false, true);
        }
        self.colors.iter_mut().for_each(|color| color.is_shared = true);
    }

    /// Cuts colours into batches, whose lanes all have row 0 until [`Self::prepare`]. Each colour has its items, and
    /// whether those are to be solved one by one.
    #[inline]
    pub fn lay_out(
        &mut self,
        colors: impl Iterator<Item = (Range<usize>, bool)>,
        row_count: usize,
        blank: impl FnOnce() -> B,
    ) {
        assert!((1..(u32::MAX / ROW_UNIT) as usize).contains(&row_count), "rows that wrapped round would be shared");
        self.ends.clear();
        self.colors.clear();
        (self.row_count, self.has_rows) = (row_count, false);
        for (items, is_serial) in colors {
            let (first, lanes) = (self.ends.len(), if is_serial { 1 } else { L::COUNT });
            self.ends.extend(items.clone().step_by(lanes).map(|start| Ends {
                rows: Default::default(),
                span: start as u32..(start + lanes).min(items.end) as u32,
                is_anchored: false,
                is_static: false,
                is_successive: false,
                has_peer_next: !is_serial && start + lanes < items.end,
            }));
            self.colors.push(Color { batches: first..self.ends.len(), is_shared: false });
        }
        if self.ends.len() > self.batches.len() {
            if self.ends.len() > self.batches.capacity() {
                // Batches hold nothing between steps, so they need not be copied when the list grows.
                self.batches = Vec::with_capacity(self.ends.len().max(2 * self.batches.capacity()));
            }
            self.batches.resize(self.ends.len(), blank());
        }
    }

    /// Runs `kernel` on each batch with SIMD turned on, so the kernel must be `#[inline(always)]`. Threads share a
    /// colour that has more than `grain` batches.
    #[inline(always)]
    pub fn sweep<D: Dimension>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        team: &Team,
        grain: usize,
        kernel: impl Fn(&mut B, &mut Rows<D, L>) + Sync,
    ) {
        self.for_each_run(
            zero,
            tables,
            (team, grain),
            #[inline(always)]
            |batches, ends, tables| {
                for (batch, ends) in batches.iter_mut().zip(ends) {
                    kernel(batch, &mut Rows { tables, ends });
                }
            },
        );
    }

    /// Like [`Self::sweep`], for a kernel that returns its bodies' new velocities. Those are stored after the next
    /// batch's kernel, where the colours allow. Stores that wait for the end of a kernel's long dependency chain would
    /// keep the core from starting on the next.
    #[inline(always)]
    pub fn sweep_velocities<D: Dimension>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        team: &Team,
        grain: usize,
        kernel: impl Fn(&mut B, &Rows<D, L>) -> [Motion<D, L>; 2] + Sync,
    ) {
        self.for_each_run(
            zero,
            tables,
            (team, grain),
            #[inline(always)]
            |batches, ends, tables| {
                let (mut waiting, mut unstored, count) = (None, [Motion::zeroed(zero); 2], batches.len());
                for (index, (batch, ends)) in batches.iter_mut().zip(ends).enumerate() {
                    let velocities = kernel(batch, &Rows { tables, ends });
                    if let Some(ends) = waiting.take() {
                        Rows { tables, ends }.set_velocities(unstored);
                    }
                    unstored = velocities;
                    if ends.has_peer_next && index + 1 < count {
                        waiting = Some(ends);
                    } else {
                        Rows { tables, ends }.set_velocities(velocities);
                    }
                }
            },
        );
    }

    #[inline(always)]
    fn for_each_run<D: Dimension>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        (team, grain): (&Team, usize),
        work: impl Fn(&mut [B], &[Ends<L>], &SharedTables<D>) + Sync,
    ) {
        if self.ends.is_empty() {
            return;
        }
        let tables = SharedTables::new(tables, self.row_count);
        let run = |batches: &mut [B], ends: &[Ends<L>]| {
            zero.vectorize(
                #[inline(always)]
                // A local copy of the tables lets the compiler keep the pointers in registers.
                || work(batches, ends, &SharedTables { ..tables }),
            )
        };
        if team.count() == 1 {
            return run(&mut self.batches, &self.ends);
        }
        for Color { batches: range, is_shared } in &self.colors {
            let ends = &self.ends[range.clone()];
            let grain = if *is_shared { grain } else { usize::MAX };
            team.share(&mut self.batches[range.clone()], grain, |first, batches| run(batches, &ends[first..]));
        }
    }

    /// Runs `kernel` on each batch, with what `item_for` gives for its span, in their order. The kernel cannot write
    /// the tables, so threads need not wait for each other between colours.
    #[inline(always)]
    pub fn visit<D: Dimension, T: Send>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        sharing: (&Team, impl FnMut(Range<usize>) -> Option<T> + Send),
        kernel: impl Fn(&mut B, &Rows<D, L>, T) + Sync,
    ) {
        self.visit_ends(
            zero,
            tables,
            sharing,
            #[inline(always)]
            |batch, ends, tables, item| kernel(batch, &Rows { tables, ends }, item),
        );
    }

    /// Makes the first visit of a step. After a new layout it first gives each lane its rows: see [`Ends::name_rows`].
    #[inline(always)]
    pub fn prepare<D: Dimension, T: Send>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        (team, item_for): (&Team, impl FnMut(Range<usize>) -> Option<T> + Send),
        (last_written, rows_of): (u32, impl Fn(&T, usize) -> [u32; 2] + Sync),
        kernel: impl Fn(&mut B, &Rows<D, L>, T) + Sync,
    ) {
        let (has_rows, row_count) = (std::mem::replace(&mut self.has_rows, true), self.row_count);
        self.colors.iter_mut().for_each(|color| color.is_shared &= has_rows);
        self.visit_ends(
            zero,
            tables,
            (team, item_for),
            #[inline(always)]
            |batch, ends, tables, item| {
                if !has_rows {
                    ends.is_successive = false;
                    ends.name_rows(ends.span.len(), [row_count as u32 - 1, last_written], |lane| rows_of(&item, lane));
                }
                kernel(batch, &Rows { tables, ends }, item)
            },
        );
        if !has_rows && team.count() > 1 {
            share(team, &mut self.writers, self.colors.iter_mut(), |writers, Color { batches, is_shared }| {
                *is_shared = batches.len() > 1 && are_independent(&self.ends[batches.clone()], row_count, writers);
            });
        }
    }

    #[inline(always)]
    fn visit_ends<D: Dimension, T: Send>(
        &mut self,
        zero: L,
        tables: &mut Tables<D>,
        (team, mut item_for): (&Team, impl FnMut(Range<usize>) -> Option<T> + Send),
        kernel: impl Fn(&mut B, &mut Ends<L>, &SharedTables<D>, T) + Sync,
    ) {
        let tables = SharedTables::new(tables, self.row_count);
        let runs = self.batches.chunks_mut(VISITED_BATCHES).zip(self.ends.chunks_mut(VISITED_BATCHES));
        let runs = runs.map(|(batches, ends)| {
            let items: ArrayVec<T, VISITED_BATCHES> = ends.iter().map_while(|it| item_for(it.span())).collect();
            (batches, ends, items)
        });
        share(team, &mut PerWorker::default(), runs, |(): &mut (), (batches, ends, items)| {
            zero.vectorize(
                #[inline(always)]
                || {
                    let tables = &SharedTables { ..tables };
                    for ((batch, ends), item) in batches.iter_mut().zip(ends).zip(items) {
                        kernel(batch, ends, tables, item);
                    }
                },
            )
        });
    }
}

/// A table that is used without bounds checks, by several threads. It leaves this file only for the gathers and
/// scatters of [`Lanes`] and [`WideSpace`], which promise to keep to the rows that they are given.
struct SharedTable<'a, R>(*mut R, PhantomData<&'a mut [R]>);

impl<R> Clone for SharedTable<'_, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<R> Copy for SharedTable<'_, R> {}

// SAFETY: only `Rows` use it, and those that exist at once on different threads are independent.
unsafe impl<R: Send + Sync> Sync for SharedTable<'_, R> {}

impl<'a, R> SharedTable<'a, R> {
    #[inline(always)]
    fn new(rows: &'a mut [R], row_count: usize) -> Self {
        Self(rows[..row_count].as_mut_ptr(), PhantomData)
    }

    #[inline(always)]
    fn at(&self, row: u32) -> *mut R {
        const { assert!(size_of::<R>().is_multiple_of(ROW_UNIT as usize)) };
        self.0.wrapping_byte_add(row as usize * (size_of::<R>() / ROW_UNIT as usize))
    }

    #[inline(always)]
    fn set(&self, row: u32, value: R) {
        // SAFETY: the row is one that a batch writes, so it is in bounds and no other thread uses it.
        unsafe { self.at(row).write(value) }
    }
}

impl<R: AsRef<[[f32; 4]]> + AsMut<[[f32; 4]]>> Table for SharedTable<'_, R> {
    #[inline(always)]
    fn read<const COUNT: usize>(&self, row: u32, part: usize) -> &[f32; COUNT] {
        // SAFETY: the row is one of a batch's, so it is in bounds and no other thread writes it.
        let numbers = unsafe { &*self.at(row) }.as_ref().as_flattened();
        &numbers[4 * part..][..COUNT].as_chunks().0[0]
    }

    #[inline(always)]
    fn write<const COUNT: usize>(&self, row: u32, part: usize, numbers: [f32; COUNT]) {
        // SAFETY: as in `set`.
        unsafe { &mut *self.at(row) }.as_mut().as_flattened_mut()[4 * part..][..COUNT].copy_from_slice(&numbers);
    }
}

struct SharedTables<'a, D: Dimension> {
    velocities: SharedTable<'a, D::Row>,
    motions: SharedTable<'a, D::Row>,
    turns: SharedTable<'a, TurnRow>,
    inverse_masses: SharedTable<'a, InverseMassRow>,
    start_poses: Option<SharedTable<'a, StartPoseRow>>,
}

impl<'a, D: Dimension> SharedTables<'a, D> {
    #[inline(always)]
    fn new(tables: &'a mut Tables<D>, row_count: usize) -> Self {
        let has_start_poses = !tables.start_poses.is_empty();
        Self {
            velocities: SharedTable::new(&mut tables.velocities, row_count),
            motions: SharedTable::new(&mut tables.motions, row_count),
            turns: SharedTable::new(&mut tables.turns, row_count),
            inverse_masses: SharedTable::new(&mut tables.inverse_masses, row_count),
            start_poses: has_start_poses.then(|| SharedTable::new(&mut tables.start_poses, row_count)),
        }
    }
}

/// One batch's rows of the tables. A `side` is 0 for A and 1 for B.
pub struct Rows<'a, D: Dimension, L: Lanes> {
    tables: &'a SharedTables<'a, D>,
    ends: &'a Ends<L>,
}

impl<D: Dimension, L: Lanes> Rows<'_, D, L> {
    /// The batch's range of joints, of bodies, or of positions in a list of manifolds.
    #[inline(always)]
    pub fn span(&self) -> Range<usize> {
        self.ends.span()
    }

    /// The row of one lane's B.
    #[inline(always)]
    pub fn second_row(&self, lane: usize) -> usize {
        (self.ends.rows[1].as_ref()[lane] / ROW_UNIT) as usize
    }

    /// Whether A is immovable, and so may share its row. A colour holds only such contacts or only others.
    #[inline(always)]
    pub fn is_anchored(&self) -> bool {
        self.ends.is_anchored
    }

    #[inline(always)]
    fn gather_both(&self, zero: L, table: &SharedTable<D::Row>) -> [Motion<D, L>; 2] {
        let [a, b] = &self.ends.rows;
        let of_a = if self.ends.is_static { Motion::zeroed(zero) } else { D::Wide::<L>::gather(zero, table, a) };
        [of_a, D::Wide::<L>::gather(zero, table, b)]
    }

    #[inline(always)]
    fn scatter_both(&self, [a, b]: [Motion<D, L>; 2], table: &SharedTable<D::Row>) {
        if !self.ends.is_anchored {
            D::Wide::<L>::scatter(a, table, &self.ends.rows[0]);
        }
        D::Wide::<L>::scatter(b, table, &self.ends.rows[1]);
    }

    /// Returns a table that starts at the first row of a batch of bodies, and their rows in it. Those rows are
    /// constants, which need no loads.
    #[inline(always)]
    fn successive<'a, R>(&self, table: &SharedTable<'a, R>) -> (SharedTable<'a, R>, L::Indices) {
        assert!(self.ends.is_successive);
        let mut rows = L::Indices::default();
        for lane in 0..L::COUNT {
            rows.as_mut()[lane] = lane as u32 * ROW_UNIT;
        }
        (SharedTable(table.at(self.ends.rows[1].as_ref()[0]), PhantomData), rows)
    }

    /// The velocities of a batch of bodies.
    #[inline(always)]
    pub fn velocity(&self, zero: L) -> Motion<D, L> {
        let (table, rows) = self.successive(&self.tables.velocities);
        D::Wide::<L>::gather(zero, &table, &rows)
    }

    #[inline(always)]
    pub fn velocities(&self, zero: L) -> [Motion<D, L>; 2] {
        self.gather_both(zero, &self.tables.velocities)
    }

    /// The motions of a batch of bodies since the step began.
    #[inline(always)]
    pub fn motion(&self, zero: L) -> Motion<D, L> {
        let (table, rows) = self.successive(&self.tables.motions);
        D::Wide::<L>::gather(zero, &table, &rows)
    }

    #[inline(always)]
    pub fn motions(&self, zero: L) -> [Motion<D, L>; 2] {
        self.gather_both(zero, &self.tables.motions)
    }

    #[inline(always)]
    pub fn turn(&self, zero: L, side: usize) -> Turn<D, L> {
        Turn::<D, L>::from_slice(&zero.gather(&self.tables.turns, &self.ends.rows[side], 0))
    }

    /// One block of four numbers of an [`InverseMassRow`].
    #[inline(always)]
    pub fn inverse_mass_block(&self, zero: L, side: usize, part: usize) -> [L; 4] {
        zero.gather(&self.tables.inverse_masses, &self.ends.rows[side], part)
    }

    /// One block of four numbers of a [`StartPoseRow`].
    #[inline(always)]
    pub fn start_pose_block(&self, zero: L, side: usize, part: usize) -> [L; 4] {
        let table = self.tables.start_poses.as_ref().expect("a group with joints has start poses");
        zero.gather(table, &self.ends.rows[side], part)
    }

    #[inline(always)]
    pub fn set_velocities(&mut self, velocities: [Motion<D, L>; 2]) {
        self.scatter_both(velocities, &self.tables.velocities);
    }

    #[inline(always)]
    pub fn set_motions(&mut self, motions: [Motion<D, L>; 2]) {
        self.scatter_both(motions, &self.tables.motions);
    }

    /// Stores the velocities of a batch of bodies. `set_motion`, `set_turn` and `set_inverse_inertia` also need such a
    /// batch.
    #[inline(always)]
    pub fn set_velocity(&mut self, velocity: Motion<D, L>) {
        let (table, rows) = self.successive(&self.tables.velocities);
        D::Wide::<L>::scatter(velocity, &table, &rows);
    }

    #[inline(always)]
    pub fn set_motion(&mut self, motion: Motion<D, L>) {
        let (table, rows) = self.successive(&self.tables.motions);
        D::Wide::<L>::scatter(motion, &table, &rows);
    }

    #[inline(always)]
    pub fn set_turn(&mut self, zero: L, turn: Turn<D, L>) {
        let (table, rows) = self.successive(&self.tables.turns);
        let mut parts = [zero; 4];
        for i in 0..Turn::<D, L>::LEN {
            parts[i] = turn[i];
        }
        L::scatter(parts, &table, &rows, 0);
    }

    /// Writes the inverse inertia in each [`InverseMassRow`], in 3D, in the lanes where `tensor` is not zero.
    #[inline(always)]
    pub fn set_inverse_inertia(&mut self, zero: L, tensor: Inertia<D, L>) {
        let (table, rows) = self.successive(&self.tables.inverse_masses);
        for part in 0..3 {
            let mut block = zero.gather(&table, &rows, part);
            for (place, number) in (4 * part..).zip(&mut block) {
                if (D::AXES..D::AXES + Inertia::<D, L>::LEN).contains(&place) {
                    *number = zero.select_lt(tensor[0], tensor[place - D::AXES], *number);
                }
            }
            L::scatter(block, &table, &rows, part);
        }
    }

    /// Fills the rows of one lane's B for the start of a step.
    #[inline(always)]
    pub fn start(&mut self, lane: usize, body: &Body<D>, inverse_mass: InverseMassRow) {
        let row = self.ends.rows[1].as_ref()[lane];
        self.tables.velocities.set(row, body.velocity.to_row());
        self.tables.motions.set(row, D::Row::default());
        self.tables.turns.set(row, [D::Rotation::NONE.parts()]);
        self.tables.inverse_masses.set(row, inverse_mass);
        if let Some(start_poses) = &self.tables.start_poses {
            start_poses.set(row, start_pose_row(body));
        }
    }
}
