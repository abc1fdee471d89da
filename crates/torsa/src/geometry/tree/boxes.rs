//! Eight boxes, laid out to be tested at once in the registers that every target has.

use glam::{BVec4A, Vec4};

use crate::math::{Aabb, Dimension, Few, Linear};

/// The number of children that a node can have.
pub const SLOTS: usize = 8;

/// One number for each slot.
pub type Eight = [Vec4; 2];

/// A set of slots, with a bit for each. Iteration gives the slots in order.
#[derive(Clone, Copy)]
pub struct Slots(pub u32);

impl Iterator for Slots {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let slot = (self.0 != 0).then(|| self.0.trailing_zeros() as usize % SLOTS)?;
        self.0 &= self.0 - 1;
        Some(slot)
    }
}

/// The extents of the boxes along one axis.
#[derive(Clone, Copy, Debug)]
pub struct Spans {
    pub min: Eight,
    pub max: Eight,
}

#[derive(Clone, Copy)]
pub struct EightBoxes<D: Dimension> {
    xy: [Spans; 2],
    z: D::InSpace<Spans>,
}

/// A query box, repeated in every lane.
pub struct Probe {
    min: [Vec4; 3],
    max: [Vec4; 3],
}

impl<D: Dimension> From<&Aabb<D>> for Probe {
    #[inline(always)]
    fn from(bounds: &Aabb<D>) -> Self {
        let spread = |corner: D::Vector| [0, 1, D::AXES - 1].map(|axis| Vec4::splat(corner.at(axis)));
        Self { min: spread(bounds.min), max: spread(bounds.max) }
    }
}

#[inline(always)]
pub fn number_at(numbers: &Eight, slot: usize) -> f32 {
    numbers[slot / 4 % 2].as_ref()[slot % 4]
}

/// A bit for each slot where `a` is at most `b`.
#[inline(always)]
pub fn slots_at_most(a: Eight, b: Eight) -> u32 {
    a[0].cmple(b[0]).bitmask() | a[1].cmple(b[1]).bitmask() << 4
}

/// The slot among `slots` that has the least number, if that number is at most `limit`.
#[inline(always)]
pub fn least_slot(numbers: &Eight, mut slots: Slots, limit: f32) -> Option<usize> {
    let first = slots.next()?;
    let lesser = |least, slot| if number_at(numbers, slot) < number_at(numbers, least) { slot } else { least };
    Some(slots.fold(first, lesser)).filter(|&slot| number_at(numbers, slot) <= limit)
}

impl<D: Dimension> EightBoxes<D> {
    #[inline(always)]
    pub fn empty() -> Self {
        let spans = Spans { min: [Vec4::MAX; 2], max: [Vec4::MIN; 2] };
        Self { xy: [spans; 2], z: Few::all(spans) }
    }

    #[inline(always)]
    pub fn along(&self, axis: usize) -> &Spans {
        if axis < 2 { &self.xy[axis] } else { &self.z[0] }
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> Aabb<D> {
        Aabb {
            min: D::Vector::from_fn(|axis| number_at(&self.along(axis).min, slot)),
            max: D::Vector::from_fn(|axis| number_at(&self.along(axis).max, slot)),
        }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, bounds: &Aabb<D>) {
        for axis in 0..D::AXES {
            let Spans { min, max } = if axis < 2 { &mut self.xy[axis] } else { &mut self.z[0] };
            min[slot / 4 % 2].as_mut()[slot % 4] = bounds.min.at(axis);
            max[slot / 4 % 2].as_mut()[slot % 4] = bounds.max.at(axis);
        }
    }

    /// The box around all eight. Platforms differ in whether 0.0 or -0.0 is the greater, so zero is added to drop the
    /// sign.
    #[inline(always)]
    pub fn union(&self) -> Aabb<D> {
        Aabb {
            min: D::Vector::from_fn(|axis| self.along(axis).min[0].min(self.along(axis).min[1]).min_element() + 0.0),
            max: D::Vector::from_fn(|axis| self.along(axis).max[0].max(self.along(axis).max[1]).max_element() + 0.0),
        }
    }

    /// A bit for each box that overlaps `probe`.
    #[inline(always)]
    pub fn overlapping(&self, probe: &Probe) -> u32 {
        self.overlapping_in(probe, 0) | self.overlapping_in(probe, 1) << 4
    }

    #[inline(always)]
    fn overlapping_in(&self, probe: &Probe, half: usize) -> u32 {
        let mut overlaps = BVec4A::TRUE;
        for axis in 0..D::AXES {
            let Spans { min, max } = self.along(axis);
            overlaps &= min[half].cmple(probe.max[axis]) & probe.min[axis].cmple(max[half]);
        }
        overlaps.bitmask()
    }

    /// The squared distance of each box from `point`, and the squared length of each box's diagonal.
    #[inline(always)]
    pub fn distances_and_diagonals(&self, point: D::Vector) -> [Eight; 2] {
        let (mut distances, mut diagonals) = ([Vec4::ZERO; 2], [Vec4::ZERO; 2]);
        for axis in 0..D::AXES {
            let (Spans { min, max }, at) = (self.along(axis), point.at(axis));
            for half in 0..2 {
                let (outside, side) = ((min[half] - at).max(at - max[half]).max(Vec4::ZERO), max[half] - min[half]);
                distances[half] += outside * outside;
                diagonals[half] += side * side;
            }
        }
        [distances, diagonals]
    }
}
