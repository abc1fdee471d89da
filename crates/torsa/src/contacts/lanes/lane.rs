//! Reading and writing one manifold in its lane.

use std::marker::PhantomData;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::ManifoldId;
use super::fields::{ABSENT_SEPARATION, Block, Fields, QUAD, header};
use crate::base::{PairId, prefetch};
use crate::contacts::manifold::{Manifold, ManifoldPoint, opening};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::Coefficients;

/// The surface properties of a manifold's colliders. They last until an edit, however often the manifold is renewed.
#[derive(Clone, Copy)]
pub struct Surface {
    pub coefficients: Coefficients,
    /// Half the width of the smaller collider.
    pub thickness: f32,
    /// Whether the pair has a dominant body or a surface velocity.
    pub is_unusual: bool,
}

/// A reference to a manifold in its lane. Like a `Cell`, it can be written while shared. During a step, only the thread
/// that owns the pair writes it.
#[derive(Clone, Copy)]
pub struct Lane<'a, D> {
    quad: &'a [Block],
    place: usize,
    /// The untidy flag of the lane's list.
    is_untidy: &'a AtomicBool,
    dimension: PhantomData<D>,
}

impl<'a, D: Dimension> Lane<'a, D> {
    #[inline(always)]
    pub(super) fn new(blocks: &'a [Block], index: usize, is_untidy: &'a AtomicBool) -> Self {
        let quad = &blocks[index / QUAD * Fields::<D>::COUNT..][..Fields::<D>::COUNT];
        Self { quad, place: index % QUAD, is_untidy, dimension: PhantomData }
    }

    #[inline(always)]
    fn bits(self, field: usize) -> u32 {
        self.quad[..Fields::<D>::COUNT][field][self.place % QUAD].load(Relaxed)
    }

    #[inline(always)]
    fn set_bits(self, field: usize, bits: u32) {
        self.quad[..Fields::<D>::COUNT][field][self.place % QUAD].store(bits, Relaxed);
    }

    #[inline(always)]
    fn number(self, field: usize) -> f32 {
        f32::from_bits(self.bits(field))
    }

    #[inline(always)]
    fn set_number(self, field: usize, number: f32) {
        self.set_bits(field, number.to_bits());
    }

    #[inline(always)]
    fn vector<V: Linear>(self, first: usize) -> V {
        V::from_fn(|axis| self.number(first + axis))
    }

    #[inline(always)]
    fn set_vector<V: Linear>(self, first: usize, vector: V) {
        (0..V::LEN).for_each(|axis| self.set_number(first + axis, vector.at(axis)));
    }

    #[inline(always)]
    fn has(self, flag: u32) -> bool {
        self.bits(Fields::<D>::HEADER) & flag != 0
    }

    /// Changes the bits of the header that are in `mask`.
    #[inline(always)]
    fn set_header(self, mask: u32, bits: u32) {
        self.set_bits(Fields::<D>::HEADER, self.bits(Fields::<D>::HEADER) & !mask | bits);
    }

    /// Prefetches the fields that the narrow phase renews.
    #[inline(always)]
    pub fn prefetch(self) {
        self.quad[..Fields::<D>::FRICTION].iter().step_by(QUAD).for_each(|block| prefetch(block, 1));
    }

    #[inline(always)]
    pub fn id(self) -> ManifoldId {
        let place = self.bits(Fields::<D>::HEADER) >> header::PLACE_SHIFT;
        ManifoldId(PairId::at_index(self.bits(Fields::<D>::PAIR)), place as u16)
    }

    /// Assigns a blank lane to a manifold. `tolerance` is the pair's touch distance.
    #[inline(always)]
    pub(in crate::contacts) fn begin(self, ManifoldId(pair, place): ManifoldId, tolerance: f32) {
        self.set_bits(Fields::<D>::HEADER, u32::from(place) << header::PLACE_SHIFT);
        self.set_bits(Fields::<D>::PAIR, pair.index() as u32);
        self.set_number(Fields::<D>::TOLERANCE, tolerance);
    }

    /// The id indices of the two bodies that the solver moves, with `u32::MAX` for a static body. They are valid only
    /// while the manifold is swept.
    #[inline(always)]
    pub fn bodies(self) -> [u32; 2] {
        [self.bits(Fields::<D>::BODIES), self.bits(Fields::<D>::BODIES + 1)]
    }

    #[inline(always)]
    pub fn set_bodies(self, [a, b]: [u32; 2]) {
        self.set_bits(Fields::<D>::BODIES, a);
        self.set_bits(Fields::<D>::BODIES + 1, b);
    }

    #[inline(always)]
    pub fn point_count(self) -> usize {
        (self.bits(Fields::<D>::HEADER) & header::POINTS) as usize
    }

    /// The point at `index`. Points beyond the count are absent.
    #[inline(always)]
    pub fn point(self, index: usize) -> ManifoldPoint<D> {
        let (separation, force) = (self.number(Fields::<D>::separation(index)), self.number(Fields::<D>::force(index)));
        ManifoldPoint { arm: self.vector(Fields::<D>::arm(index)), separation, force }
    }

    #[inline(always)]
    pub fn points(self) -> impl Iterator<Item = ManifoldPoint<D>> + use<'a, D> {
        (0..self.point_count().min(D::MANIFOLD_POINTS)).map(move |index| self.point(index))
    }

    #[inline(always)]
    pub fn normal(self) -> D::Vector {
        self.vector(Fields::<D>::NORMAL)
    }

    #[inline(always)]
    pub fn offset(self) -> D::Vector {
        self.vector(Fields::<D>::OFFSET)
    }

    /// Each point's separation, and how much it grows when A and B move by `motions`.
    #[inline(always)]
    pub fn openings(self, motions: [Spatial<D>; 2]) -> impl Iterator<Item = (f32, f32)> {
        let frame = [self.normal(), self.offset()];
        self.points().map(move |point| (point.separation, opening(frame, point.arm, motions)))
    }

    #[inline(always)]
    pub fn impulse(self) -> f32 {
        self.number(Fields::<D>::IMPULSE)
    }

    #[inline(always)]
    pub fn is_touching(self) -> bool {
        self.has(header::IS_TOUCHING)
    }

    #[inline(always)]
    pub fn was_factored(self) -> bool {
        self.has(header::WAS_FACTORED)
    }

    /// The pair's touch distance.
    #[inline(always)]
    pub fn tolerance(self) -> f32 {
        self.number(Fields::<D>::TOLERANCE)
    }

    #[inline(always)]
    pub fn surface(self) -> Surface {
        let coefficients = Coefficients {
            static_friction: self.number(Fields::<D>::STATIC_FRICTION),
            sliding_friction: self.number(Fields::<D>::SLIDING_FRICTION),
            restitution: self.number(Fields::<D>::RESTITUTION),
            rolling_resistance: self.number(Fields::<D>::ROLLING_RESISTANCE),
        };
        Surface {
            coefficients,
            thickness: self.number(Fields::<D>::THICKNESS),
            is_unusual: self.has(header::IS_UNUSUAL),
        }
    }

    #[inline(always)]
    pub(in crate::contacts) fn set_surface(self, Surface { coefficients, thickness, is_unusual }: Surface) {
        self.set_number(Fields::<D>::STATIC_FRICTION, coefficients.static_friction);
        self.set_number(Fields::<D>::SLIDING_FRICTION, coefficients.sliding_friction);
        self.set_number(Fields::<D>::RESTITUTION, coefficients.restitution);
        self.set_number(Fields::<D>::ROLLING_RESISTANCE, coefficients.rolling_resistance);
        self.set_number(Fields::<D>::THICKNESS, thickness);
        self.set_header(header::IS_UNUSUAL, header::IS_UNUSUAL * u32::from(is_unusual));
    }

    /// A copy of the manifold without its part indices, which the pair keeps.
    #[inline(always)]
    pub fn get(self) -> Manifold<D> {
        let mut manifold = Manifold::with_points(self.point_count(), |index| self.point(index));
        (manifold.normal, manifold.offset) = (self.normal(), self.offset());
        (manifold.is_touching, manifold.was_factored) = (self.is_touching(), self.was_factored());
        (manifold.is_on_face, manifold.time) = (self.has(header::IS_ON_FACE), self.number(Fields::<D>::TIME));
        manifold.friction =
            Spatial::new(self.vector(Fields::<D>::FRICTION), self.vector(Fields::<D>::FRICTION + D::AXES));
        manifold.preload = self.number(Fields::<D>::PRELOAD);
        (manifold.impulse, manifold.approach_speed) = (self.impulse(), self.number(Fields::<D>::APPROACH_SPEED));
        manifold
    }

    #[inline(always)]
    pub fn set(self, manifold: &Manifold<D>) {
        let (points, absent) =
            (manifold.points(), ManifoldPoint { arm: D::Vector::ZERO, separation: ABSENT_SEPARATION, force: 0.0 });
        self.set_points(points.len(), |index| *points.get(index).unwrap_or(&absent));
        self.set_frame([manifold.normal, manifold.offset], manifold.time, manifold.is_on_face);
        self.set_impulse(manifold.impulse, manifold.approach_speed);
        self.set_warm_start(manifold);
    }

    /// Copies the manifold out, applies `change`, and writes it back.
    #[inline]
    pub fn update<T>(self, change: impl FnOnce(&mut Manifold<D>) -> T) -> T {
        let mut manifold = self.get();
        let result = change(&mut manifold);
        self.set(&manifold);
        result
    }

    /// Writes every point slot. `point_at` must give absent points from `count` on.
    #[inline(always)]
    pub(in crate::contacts) fn set_points(self, count: usize, point_at: impl Fn(usize) -> ManifoldPoint<D>) {
        for index in 0..D::MANIFOLD_POINTS {
            let ManifoldPoint { arm, separation, force } = point_at(index);
            self.set_vector(Fields::<D>::arm(index), arm);
            self.set_number(Fields::<D>::separation(index), separation);
            self.set_number(Fields::<D>::force(index), force);
        }
        // The flag is read before it is written, so that threads do not contend for its cache line.
        if !self.is_untidy.load(Relaxed) & (count != self.point_count()) {
            self.is_untidy.store(true, Relaxed);
        }
        self.set_header(header::POINTS, count as u32);
    }

    #[inline(always)]
    pub(in crate::contacts) fn set_frame(self, [normal, offset]: [D::Vector; 2], time: f32, is_on_face: bool) {
        self.set_vector(Fields::<D>::NORMAL, normal);
        self.set_vector(Fields::<D>::OFFSET, offset);
        self.set_number(Fields::<D>::TIME, time);
        self.set_header(header::IS_ON_FACE, header::IS_ON_FACE * u32::from(is_on_face));
    }

    #[inline(always)]
    pub(in crate::contacts) fn set_impulse(self, impulse: f32, approach_speed: f32) {
        self.set_number(Fields::<D>::IMPULSE, impulse);
        self.set_number(Fields::<D>::APPROACH_SPEED, approach_speed);
    }

    /// Writes the friction, the preload and the flags, which a renewal would otherwise keep.
    #[inline(always)]
    pub(in crate::contacts) fn set_warm_start(self, manifold: &Manifold<D>) {
        self.set_vector(Fields::<D>::FRICTION, manifold.friction.linear);
        self.set_vector(Fields::<D>::FRICTION + D::AXES, manifold.friction.angular);
        self.set_number(Fields::<D>::PRELOAD, manifold.preload);
        let flags = header::IS_TOUCHING * u32::from(manifold.is_touching)
            + header::WAS_FACTORED * u32::from(manifold.was_factored);
        self.set_header(header::IS_TOUCHING | header::WAS_FACTORED, flags);
    }

    #[inline(always)]
    pub(in crate::contacts) fn copy_from(self, other: Lane<D>) {
        (0..Fields::<D>::COUNT).for_each(|field| self.set_bits(field, other.bits(field)));
    }

    #[inline(always)]
    pub(super) fn swap_with(self, other: Self) {
        for field in 0..Fields::<D>::COUNT {
            let own = self.bits(field);
            self.set_bits(field, other.bits(field));
            other.set_bits(field, own);
        }
    }

    /// Marks the lane as a hole. Its other fields keep stale data.
    #[inline(always)]
    pub(super) fn vacate(self) {
        self.set_bits(Fields::<D>::HEADER, 0);
    }

    #[inline(always)]
    pub(super) fn make_blank(self) {
        (0..Fields::<D>::COUNT).for_each(|field| self.set_number(field, Fields::<D>::BLANK[field][0]));
    }
}
