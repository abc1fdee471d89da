//! Reading and writing the manifolds of a batch, a register at a time.

use std::marker::PhantomData;

use super::fields::{Block, Fields, QUAD, header};
use crate::base::{PairId, prefetch};
use crate::math::Dimension;
use crate::math::wide::{Columns, Lanes, MAX_LANES, Motion, Vector, lanes_of};

/// The quads of one batch. If a register is wider than the batch, its other lanes are read as blank.
pub struct LaneBatch<'a, D> {
    blocks: &'a mut [[f32; QUAD]],
    dimension: PhantomData<D>,
}

/// See [`Surface`](super::Surface).
pub struct WideSurfaces<L> {
    pub static_friction: L,
    pub sliding_friction: L,
    pub restitution: L,
    pub rolling_resistance: L,
    pub thickness: L,
    pub tolerance: L,
}

/// The results that the solver's sweeps store in each manifold. See [`Manifold`](crate::contacts::Manifold).
pub struct SweptForces<D: Dimension, L: Lanes> {
    /// The separation and the force of each point.
    pub points: D::Points<[L; 2]>,
    pub friction: Motion<D, L>,
    pub preload: L,
    pub impulse: L,
    pub approach_speed: L,
}

impl<'a, D: Dimension> LaneBatch<'a, D> {
    #[inline(always)]
    pub(super) fn new(blocks: &'a mut [Block]) -> Self {
        #[expect(unsafe_code)]
        // SAFETY: an `AtomicU32` is laid out as a `u32` is, any bits are an `f32`, and the borrow is the only one.
        let blocks = unsafe { std::slice::from_raw_parts_mut(blocks.as_mut_ptr().cast(), blocks.len()) };
        Self { blocks, dimension: PhantomData }
    }

    #[inline(always)]
    pub fn reader(&self) -> BatchReader<'_, D> {
        let mut quads = [&Fields::<D>::BLANK[..Fields::<D>::COUNT]; MAX_LANES / QUAD];
        for (index, quad) in quads.iter_mut().enumerate() {
            *quad = self.blocks.get(index * Fields::<D>::COUNT..(index + 1) * Fields::<D>::COUNT).unwrap_or(quad);
        }
        BatchReader { quads, dimension: PhantomData }
    }

    /// Prefetches the batch into the cache.
    #[inline(always)]
    pub fn prefetch(&self) {
        self.blocks.iter().step_by(QUAD).for_each(|block| prefetch(block, 1));
    }

    #[inline(always)]
    fn bits(&self, field: usize, lane: usize) -> u32 {
        self.blocks[lane / QUAD * Fields::<D>::COUNT + field][lane % QUAD].to_bits()
    }

    #[inline(always)]
    pub fn pair(&self, lane: usize) -> PairId {
        PairId::at_index(self.bits(Fields::<D>::PAIR, lane))
    }

    /// See [`Lane::bodies`](super::Lane::bodies).
    #[inline(always)]
    pub fn bodies(&self, lane: usize) -> [u32; 2] {
        [self.bits(Fields::<D>::BODIES, lane), self.bits(Fields::<D>::BODIES + 1, lane)]
    }

    /// Toggles the touching flag of each lane whose bit is set in `lanes`.
    #[inline(always)]
    pub fn toggle_touches(&mut self, lanes: u32) {
        self.toggle(header::IS_TOUCHING, lanes);
    }

    /// Clears the factored flag of manifolds that are now swept. Each lane in the mask `lanes` must have the flag set.
    #[inline(always)]
    pub fn forget_factoring(&mut self, lanes: u32) {
        self.toggle(header::WAS_FACTORED, lanes);
    }

    #[inline(always)]
    fn toggle(&mut self, flag: u32, lanes: u32) {
        for lane in lanes_of(lanes) {
            let header = self.bits(Fields::<D>::HEADER, lane) ^ flag;
            self.blocks[lane / QUAD * Fields::<D>::COUNT + Fields::<D>::HEADER][lane % QUAD] = f32::from_bits(header);
        }
    }

    /// Stores the solver's results. No lane may have more than `count` points.
    #[inline(always)]
    pub fn store<L: Lanes>(&mut self, forces: &SweptForces<D, L>, count: usize) {
        for (index, quad) in self.blocks.chunks_exact_mut(Fields::<D>::COUNT).enumerate().take(L::COUNT / QUAD) {
            for (point, [separation, force]) in forces.points.as_ref().iter().enumerate().take(count) {
                quad[Fields::<D>::separation(point)] = separation.block(index);
                quad[Fields::<D>::force(point)] = force.block(index);
            }
            for (field, block) in quad[Fields::<D>::FRICTION..Fields::<D>::PRELOAD].iter_mut().enumerate() {
                *block = forces.friction.at(field).block(index);
            }
            quad[Fields::<D>::PRELOAD] = forces.preload.block(index);
            quad[Fields::<D>::IMPULSE] = forces.impulse.block(index);
            quad[Fields::<D>::APPROACH_SPEED] = forces.approach_speed.block(index);
        }
    }
}

pub struct BatchReader<'a, D> {
    quads: [&'a [[f32; QUAD]]; MAX_LANES / QUAD],
    dimension: PhantomData<D>,
}

/// A summary of the headers of a batch.
pub struct Headers {
    /// The most points in any lane.
    pub count: usize,
    /// Masks of the header's flags, with a bit for each lane.
    pub touching: u32,
    pub factored: u32,
    pub unusual: u32,
}

impl<D: Dimension> BatchReader<'_, D> {
    #[inline(always)]
    fn number<L: Lanes>(&self, zero: L, field: usize) -> L {
        let [a, b, c, d] = self.quads;
        zero.of_blocks([&a[field], &b[field], &c[field], &d[field]])
    }

    #[inline(always)]
    fn columns<L: Lanes, C: Columns<L>>(&self, zero: L, first: usize) -> C {
        let mut columns = C::repeat(zero);
        for axis in 0..C::LEN {
            columns[axis] = self.number(zero, first + axis);
        }
        columns
    }

    #[inline(always)]
    pub fn headers<L: Lanes>(&self, zero: L) -> Headers {
        let headers = self.number(zero, Fields::<D>::HEADER);
        let lanes_with = |flags: u32| headers.lanes_with_bits(flags);
        let (has_four, has_two) = (lanes_with(0b100) != 0, lanes_with(0b10));
        let count =
            if has_four { 4 } else { 1 + usize::from(has_two != 0) + usize::from(has_two & lanes_with(1) != 0) };
        Headers {
            count: count.min(D::MANIFOLD_POINTS),
            touching: lanes_with(header::IS_TOUCHING),
            factored: lanes_with(header::WAS_FACTORED),
            unusual: lanes_with(header::IS_UNUSUAL),
        }
    }

    #[inline(always)]
    pub fn normal<L: Lanes>(&self, zero: L) -> Vector<D, L> {
        self.columns(zero, Fields::<D>::NORMAL)
    }

    #[inline(always)]
    pub fn offset<L: Lanes>(&self, zero: L) -> Vector<D, L> {
        self.columns(zero, Fields::<D>::OFFSET)
    }

    /// The arm, the separation and the force of one point in each lane.
    #[inline(always)]
    pub fn point<L: Lanes>(&self, zero: L, index: usize) -> (Vector<D, L>, L, L) {
        let (separation, force) =
            (self.number(zero, Fields::<D>::separation(index)), self.number(zero, Fields::<D>::force(index)));
        (self.columns(zero, Fields::<D>::arm(index)), separation, force)
    }

    #[inline(always)]
    pub fn friction<L: Lanes>(&self, zero: L) -> Motion<D, L> {
        let first = Fields::<D>::FRICTION;
        Motion { linear: self.columns(zero, first), angular: self.columns(zero, first + D::AXES) }
    }

    #[inline(always)]
    pub fn preload<L: Lanes>(&self, zero: L) -> L {
        self.number(zero, Fields::<D>::PRELOAD)
    }

    #[inline(always)]
    pub fn surfaces<L: Lanes>(&self, zero: L) -> WideSurfaces<L> {
        WideSurfaces {
            static_friction: self.number(zero, Fields::<D>::STATIC_FRICTION),
            sliding_friction: self.number(zero, Fields::<D>::SLIDING_FRICTION),
            restitution: self.number(zero, Fields::<D>::RESTITUTION),
            rolling_resistance: self.number(zero, Fields::<D>::ROLLING_RESISTANCE),
            thickness: self.number(zero, Fields::<D>::THICKNESS),
            tolerance: self.number(zero, Fields::<D>::TOLERANCE),
        }
    }
}
