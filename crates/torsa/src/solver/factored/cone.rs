//! A bound on some rows' impulses, as the interior point method sees it.
//!
//! Every bound is a cone: a height that must be no less than the length of a width. For friction the height is μ Σ λₙ and the
//! width is the tangent impulses. A one-sided row has a height alone. The bound's room x is that height and width, and its slack z
//! is the like vector of speeds. The algebra is that of Nesterov and Todd (1997), as Vandenberghe (2010) sets it out.

use std::ops::Range;

use glam::{DVec4, Vec4Swizzles};

/// Negates the width. The height is `w`.
#[inline]
fn mirrored(vector: DVec4) -> DVec4 {
    (-vector.xyz()).extend(vector.w)
}

/// It is positive inside the cone.
#[inline]
fn determinant(vector: DVec4) -> f64 {
    mirrored(vector).dot(vector)
}

/// The Jordan product, which is zero where room and slack are complementary.
#[inline]
fn product(a: DVec4, b: DVec4) -> DVec4 {
    (a.xyz() * b.w + b.xyz() * a.w).extend(a.dot(b))
}

/// The inverse of [`product`].
#[inline]
fn quotient(numerator: DVec4, denominator: DVec4) -> DVec4 {
    let height = mirrored(denominator).dot(numerator) / determinant(denominator);
    ((numerator.xyz() - denominator.xyz() * height) * denominator.w.recip()).extend(height)
}

/// The hyperbolic rotation that takes the unit height to `axis`.
#[inline]
fn boosted(axis: DVec4, vector: DVec4) -> DVec4 {
    let along = axis.xyz().dot(vector.xyz());
    (vector.xyz() + axis.xyz() * (vector.w + along / (1.0 + axis.w))).extend(axis.w * vector.w + along)
}

/// How many times over a step would take a vector to the surface of the cone.
#[inline]
fn overshoot(vector: DVec4, step: DVec4) -> f64 {
    let (own, cross) = (determinant(vector), mirrored(vector).dot(step));
    ((cross * cross - own * determinant(step)).max(0.0).sqrt() - cross) / own
}

#[derive(Default)]
pub struct Cone {
    /// Its height is a constant, plus `weight` times the impulses of these rows.
    pub height_rows: Range<usize>,
    pub weight: f64,
    pub width_rows: Range<usize>,
    pub room: DVec4,
    pub slack: DVec4,
    /// Two boosts by `axis`, times `softness`, take its room to its slack.
    softness: f64,
    axis: DVec4,
    /// What its slack is to be if its room stays as it is.
    pub aim: DVec4,
    /// How the last linear solve would change its room and its slack.
    steps: [DVec4; 2],
}

impl Cone {
    /// It has no width yet, and this product of room and slack.
    pub fn new(height_rows: Range<usize>, weight: f64, width_rows: Range<usize>, height: f64, product: f64) -> Self {
        let (room, slack) = (DVec4::W * height, DVec4::W * (product / height));
        Self { height_rows, weight, width_rows, room, slack, ..Self::default() }
    }

    /// G λ: what these impulses add to its room.
    #[inline(always)]
    pub fn gather(&self, impulse_of: impl Fn(usize) -> f64) -> DVec4 {
        let width =
            |axis: usize| if axis < self.width_rows.len() { impulse_of(self.width_rows.start + axis) } else { 0.0 };
        DVec4::new(width(0), width(1), width(2), self.weight * self.height_rows.clone().map(&impulse_of).sum::<f64>())
    }

    /// Gᵀ z: visits each of its rows with the speed that this slack stands for.
    #[inline(always)]
    pub fn scatter(&self, slack: DVec4, mut visit: impl FnMut(usize, f64)) {
        self.height_rows.clone().for_each(|row| visit(row, self.weight * slack.w));
        self.width_rows.clone().zip(slack.to_array()).for_each(|(row, speed)| visit(row, speed));
    }

    /// Finds its scaling, and aims for no slack.
    #[inline]
    pub fn linearize(&mut self) {
        self.aim = DVec4::ZERO;
        if self.width_rows.is_empty() {
            return (self.axis, self.softness) = (DVec4::W, self.slack.w / self.room.w);
        }
        let [over_room, over_slack] = [self.room, self.slack].map(|vector| determinant(vector).sqrt().recip());
        let (room, slack) = (self.room * over_room, self.slack * over_slack);
        self.axis = (mirrored(room) + slack) * (2.0 + 2.0 * room.dot(slack)).sqrt().recip();
        self.softness = over_room / over_slack;
    }

    /// The slack that so much more room takes away.
    #[inline(always)]
    pub fn compliance(&self, room: DVec4) -> DVec4 {
        (self.axis * (2.0 * self.axis.dot(room)) - mirrored(room)) * self.softness
    }

    /// Aims for this product of room and slack, and allows for the product of the last steps.
    #[inline]
    pub fn aim_for(&mut self, wanted: f64) {
        if self.width_rows.is_empty() {
            return self.aim.w = (wanted - self.steps[0].w * self.steps[1].w) / self.room.w;
        }
        let balanced = |vector| boosted(self.axis, vector);
        let curvature = product(balanced(self.steps[0]), boosted(mirrored(self.axis), self.steps[1]));
        self.aim = balanced(quotient(DVec4::W * wanted - curvature, balanced(self.room)));
    }

    /// Takes up a linear solve's change of room. Returns how many times over that would use up its room or its slack.
    #[inline]
    pub fn propose(&mut self, step: DVec4) -> f64 {
        self.steps = [step, self.aim - self.compliance(step) - self.slack];
        if self.width_rows.is_empty() {
            return (-step.w / self.room.w).max(-self.steps[1].w / self.slack.w);
        }
        overshoot(self.room, self.steps[0]).max(overshoot(self.slack, self.steps[1]))
    }

    /// x · z, after this fraction of the last steps.
    #[inline]
    pub fn gap_after(&self, fraction: f64) -> f64 {
        (self.room + self.steps[0] * fraction).dot(self.slack + self.steps[1] * fraction)
    }

    #[inline]
    pub fn advance(&mut self, fraction: f64) {
        self.room += self.steps[0] * fraction;
        self.slack += self.steps[1] * fraction;
    }
}
