//! The pieces of a facet that a blast reaches.
//!
//! A ray for each piece would be hundreds for a crate. So a facet is halved, with rays to its corners and its middle,
//! only until those agree, and the rays gather along the edges of shadows.

use crate::geometry::Facet;
use crate::math::{Dimension, Linear};

/// rad. A piece that looks wider than this from the blast is halved whatever its rays say, since a whole shadow may lie
/// between them.
const WIDEST_ANGLE: f32 = 0.25;
/// A ray aims this share of the way from a corner to the middle, so that it does not graze what the facet stands on.
const INSET_SHARE: f32 = 0.05;

/// Points are measured from a body's centre of mass.
pub struct Exposure<'a, D: Dimension> {
    /// From the blast to that centre.
    pub from_blast: D::Vector,
    /// A piece that faces the blast is not halved if its edges are no longer than this.
    pub longest: f32,
    /// The fraction of the blast's full strength that the facet takes at a point. A piece that takes less may be larger.
    pub fraction_at: &'a dyn Fn(D::Vector) -> f32,
    /// Casts a ray from the blast to a point.
    pub is_lit: &'a dyn Fn(D::Vector) -> bool,
}

/// A corner of a piece, the point that stands for it, and whether the blast reaches that, if a ray has told.
#[derive(Clone, Copy)]
struct Corner<D: Dimension> {
    point: D::Vector,
    target: D::Vector,
    is_lit: Option<bool>,
}

impl<D: Dimension> Exposure<'_, D> {
    /// Visits the middle and the size of each.
    pub fn for_each_lit_piece(&self, corners: [D::Vector; 3], visit: &mut impl FnMut(D::Vector, f32)) {
        let middle = middle_of::<D>(corners);
        let corner = |point| Corner { point, target: point + (middle - point) * INSET_SHARE, is_lit: None };
        self.divide(corners.map(corner), false, visit);
    }

    /// Halves a piece across its longest edge. `is_known_lit` says that it needs no more rays.
    fn divide(&self, mut corners: [Corner<D>; 3], mut is_known_lit: bool, visit: &mut impl FnMut(D::Vector, f32)) {
        if D::AXES == 3 {
            let length = |first: usize| (corners[(first + 1) % 3].point - corners[first].point).length_squared();
            let first = (1..3).fold(0, |best, first| if length(first) > length(best) { first } else { best });
            corners.rotate_left(first);
        }
        let points @ [a, b, _] = corners.map(|corner| corner.point);
        let (middle, half_way, length) = (middle_of::<D>(points), (a + b) * 0.5, (b - a).length());
        let fraction = (self.fraction_at)(middle);
        if length * if D::AXES == 2 { fraction } else { fraction.sqrt() } <= self.longest
            || half_way == a
            || half_way == b
        {
            if is_known_lit || (self.is_lit)(middle) {
                visit(middle, Facet::<D>::size(&points));
            }
            return;
        }
        let widest = WIDEST_ANGLE * (self.from_blast + middle).length();
        if !is_known_lit && length < widest {
            let mut is_lit = |place: usize| {
                let Corner { target, is_lit, .. } = &mut corners[place];
                *is_lit.get_or_insert_with(|| (self.is_lit)(*target))
            };
            let first = is_lit(0);
            if (1..D::AXES).all(|place| is_lit(place) == first) && (self.is_lit)(middle) == first {
                if !first {
                    return;
                }
                is_known_lit = true;
            }
        }
        // The blast hardly changes across a piece that looks a quarter as wide as that.
        if is_known_lit && length < 0.25 * widest {
            return visit(middle, Facet::<D>::size(&points));
        }
        let [a, b, c] = corners;
        let between = Corner { point: half_way, target: (a.target + b.target) * 0.5, is_lit: None };
        self.divide([a, between, c], is_known_lit, visit);
        self.divide([between, b, c], is_known_lit, visit);
    }
}

fn middle_of<D: Dimension>([a, b, c]: [D::Vector; 3]) -> D::Vector {
    if D::AXES == 2 { (a + b) * 0.5 } else { (a + b + c) * (1.0 / 3.0) }
}
