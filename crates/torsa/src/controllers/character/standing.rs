//! A move is computed relative to the character, while the state that is kept between moves is in world space.

use super::CharacterState;
use crate::math::{Dimension, PrecisePoint};

/// The points that the next move starts from: the contact with the floor, and the expected position of the foothold.
#[derive(Clone, Copy, Default)]
pub struct Standing<D: Dimension> {
    /// The points in single precision, as the game received them.
    rounded: [D::Vector; 2],
    precise: [PrecisePoint<D>; 2],
}

impl<D: Dimension> Standing<D> {
    pub fn shift_origin(&mut self, origin: PrecisePoint<D>) {
        self.precise = self.precise.map(|point| point.measured_from(origin));
    }
}

impl<D: Dimension> CharacterState<D> {
    fn kept_points(&mut self) -> [Option<&mut D::Vector>; 2] {
        [self.floor.as_mut().map(|floor| &mut floor.point), self.foothold.as_mut().map(|[_, expected]| expected)]
    }

    /// Makes the kept points relative to `origin`. A point that the game has not changed keeps its precision, and has
    /// followed any shift of the world's origin.
    pub(super) fn measure_from(&mut self, origin: PrecisePoint<D>, last: Standing<D>) {
        for (index, point) in self.kept_points().into_iter().enumerate() {
            let Some(point) = point else { continue };
            let precise = if *point == last.rounded[index] { last.precise[index] } else { PrecisePoint::new(*point) };
            *point = precise - origin;
        }
    }

    pub(super) fn measure_in_world(&mut self, origin: PrecisePoint<D>) -> Standing<D> {
        let precise = self.kept_points().map(|point| origin + point.copied().unwrap_or_default());
        let surfaces = [&mut self.floor, &mut self.wall, &mut self.ceiling].into_iter().flatten();
        let points = surfaces.map(|it| &mut it.point).chain(self.foothold.iter_mut().map(|[_, expected]| expected));
        points.for_each(|point| *point = (origin + *point).rounded());
        Standing { rounded: precise.map(PrecisePoint::rounded), precise }
    }
}
