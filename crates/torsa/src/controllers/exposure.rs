//! The pieces of a facet that a blast reaches.
//!
//! A ray for each piece would mean hundreds for a crate. So a facet is halved, with rays to its corners and its
//! middle, only until those rays agree, or until the edge of a shadow runs straight through a piece, which is then
//! cut along that edge.

use crate::base::{ColliderId, Short};
use crate::geometry::Facet;
use crate::math::{Dimension, Linear};

/// A piece that subtends more than this angle at the blast, in rad, is halved even if its rays agree, since a whole
/// shadow may lie between them. Across a narrower piece, the blast's strength is nearly quadratic.
const WIDEST_ANGLE: f32 = 0.25;
/// A ray aims this fraction of the way from a corner to the middle, so that it does not graze what the facet stands on.
const INSET_FRACTION: f32 = 0.05;
/// The number of rays that find where a shadow's edge crosses a side of a piece.
const BISECTIONS: u32 = 3;

/// The result of a ray from the blast to a point.
#[derive(Clone, Copy, PartialEq)]
pub enum Sight {
    Clear,
    /// The ray hit a convex collider, whose shadow is convex too.
    Convex(Short<ColliderId>),
    /// The ray hit any other collider.
    Blocked,
}

/// The subdivision of one facet. Its points are measured from the body's centre of mass.
pub struct Exposure<D: Dimension, F, S> {
    /// The vector from the blast to the centre of mass.
    pub from_blast: D::Vector,
    /// A piece that faces the blast is not halved if its edges are no longer than this.
    pub longest: f32,
    /// Gives the fraction of the blast's full strength that the facet takes at a point.
    /// A piece that takes less may be larger.
    pub fraction_at: F,
    /// Casts a ray from the blast to a point.
    pub sight_of: S,
}

/// A corner of a piece, the point that its ray aims at, and that ray's result once it has been cast.
#[derive(Clone, Copy)]
struct Corner<D: Dimension> {
    point: D::Vector,
    target: D::Vector,
    sight: Option<Sight>,
}

impl<D: Dimension, F: Fn(D::Vector) -> f32, S: FnMut(D::Vector) -> Sight> Exposure<D, F, S> {
    /// Visits points that the blast reaches, each with the area that it stands for.
    pub fn for_each_lit_sample(&mut self, corners: [D::Vector; 3], visit: &mut impl FnMut(D::Vector, f32)) {
        let middle = middle_of::<D>(corners);
        let corner = |point| Corner { point, target: point + (middle - point) * INSET_FRACTION, sight: None };
        self.divide(corners.map(corner), visit);
    }

    /// Halves a piece across its longest edge, until it is all lit, all dark or too small to matter.
    fn divide(&mut self, mut corners: [Corner<D>; 3], visit: &mut impl FnMut(D::Vector, f32)) {
        if D::AXES == 3 {
            let [a, b, c] = corners;
            let [ab, bc, ca] = [[a, b], [b, c], [c, a]].map(|[from, to]| (to.point - from.point).length_squared());
            if bc > ab || ca > ab {
                corners = if ca > bc { [c, a, b] } else { [b, c, a] };
            }
        }
        let points @ [a, b, _] = corners.map(|corner| corner.point);
        let (middle, half_way, square) = (middle_of::<D>(points), (a + b) * 0.5, (b - a).length_squared());
        let fraction = (self.fraction_at)(middle);
        let weighted_square = square * if D::AXES == 2 { fraction * fraction } else { fraction };
        if weighted_square <= self.longest * self.longest || half_way == a || half_way == b {
            if self.is_lit(middle) {
                visit(middle, Facet::<D>::size(&points));
            }
            return;
        }
        let mut sight_of = |place: usize| {
            let Corner { target, sight, .. } = &mut corners[place];
            *sight.get_or_insert_with(|| (self.sight_of)(*target))
        };
        let first = sight_of(0);
        if matches!(first, Sight::Convex(_)) && (1..D::AXES).all(|place| sight_of(place) == first) {
            return;
        }
        if square < WIDEST_ANGLE * WIDEST_ANGLE * (self.from_blast + middle).length_squared() {
            let are_lit = [0, 1, D::AXES - 1].map(|place| sight_of(place) == Sight::Clear);
            let straight = self.longest * (1 << (BISECTIONS - 1)) as f32;
            if are_lit == [are_lit[0]; 3] && self.is_lit(middle) == are_lit[0] {
                if are_lit[0] {
                    Facet::<D>::for_each_sample(&points, visit);
                }
                return;
            } else if D::AXES == 3 && weighted_square <= straight * straight && self.cut(corners, are_lit, visit) {
                return;
            }
        }
        let [a, b, c] = corners;
        let mut between = Corner { point: half_way, target: (a.target + b.target) * 0.5, sight: None };
        if matches!(a.sight, Some(Sight::Convex(_))) && a.sight == b.sight {
            between.sight = a.sight;
        }
        self.divide([a, between, c], visit);
        self.divide([between, b, c], visit);
    }

    /// Visits the lit part of a triangle if a straight line separates one corner from the other two.
    /// Returns whether such a line was found.
    fn cut(&mut self, corners: [Corner<D>; 3], are_lit: [bool; 3], visit: &mut impl FnMut(D::Vector, f32)) -> bool {
        let is_lone = |&place: &usize| are_lit.iter().filter(|&&is_lit| is_lit == are_lit[place]).count() == 1;
        let Some(place) = (0..3).find(is_lone) else { return false };
        let ([lone, b, c], is_lone_lit) = ([0, 1, 2].map(|next| corners[(place + next) % 3]), are_lit[place]);
        let [to_b, to_c] = [b, c].map(|other| {
            (0..BISECTIONS).fold(0.5, |fraction, halvings| {
                let is_short = self.is_lit(lone.target + (other.target - lone.target) * fraction) == is_lone_lit;
                fraction + if is_short { 0.25 } else { -0.25 } / (1 << halvings) as f32
            })
        });
        let is_middle_lit = (to_b + to_c < 3.0 * to_b * to_c) == is_lone_lit;
        if self.is_lit(middle_of::<D>([lone.point, b.point, c.point])) != is_middle_lit {
            return false;
        }
        let [on_b, on_c] = [(b, to_b), (c, to_c)].map(|(other, to)| lone.point + (other.point - lone.point) * to);
        let pieces = [[lone.point, on_b, on_c], [on_b, b.point, c.point], [on_b, c.point, on_c]];
        let lit = if is_lone_lit { &pieces[..1] } else { &pieces[1..] };
        lit.iter().for_each(|piece| Facet::<D>::for_each_sample(piece, &mut *visit));
        true
    }

    fn is_lit(&mut self, point: D::Vector) -> bool {
        (self.sight_of)(point) == Sight::Clear
    }
}

fn middle_of<D: Dimension>([a, b, c]: [D::Vector; 3]) -> D::Vector {
    if D::AXES == 2 { (a + b) * 0.5 } else { (a + b + c) * (1.0 / 3.0) }
}
