use glam::Vec2;

use super::wide::{Real, Wide2};
use super::{Dimension, Rotation, Storage, Tensor, sin_cos};

/// Two dimensions, with two degrees of freedom of translation and one of rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dim2;

/// An orientation in the plane. It is serialised as its angle in radians.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(from = "f32", into = "f32"))]
pub struct Rotation2 {
    /// The cosine of the angle.
    pub cos: f32,
    /// The sine of the angle.
    pub sin: f32,
}

impl Rotation2 {
    /// No rotation.
    pub const IDENTITY: Self = Self { cos: 1.0, sin: 0.0 };

    /// An anticlockwise rotation by `angle` radians.
    #[inline]
    pub fn radians(angle: f32) -> Self {
        let (sin, cos) = sin_cos(angle);
        Self { cos, sin }
    }

    /// The angle in radians, from -π to π.
    pub fn as_radians(self) -> f32 {
        libm::atan2f(self.sin, self.cos)
    }
}

impl From<f32> for Rotation2 {
    fn from(angle: f32) -> Self {
        Self::radians(angle)
    }
}

impl From<Rotation2> for f32 {
    /// Prefers an angle that converts back to exactly this rotation, so that reading and writing a file
    /// leaves it unchanged.
    fn from(rotation: Rotation2) -> Self {
        let angle = rotation.as_radians();
        let near = [0, 1, -1, 2, -2].map(|units| f32::from_bits(angle.to_bits().wrapping_add_signed(units)));
        near.into_iter().find(|&angle| Rotation2::radians(angle) == rotation).unwrap_or(angle)
    }
}

impl Storage<Self> for Dim2 {
    type Precise = [f64; 2];
    type Points<T: Copy + Send + Sync> = [T; 2];
    type Tangents<T: Copy + Send + Sync> = [T; 1];
    type Freedoms<T: Copy + Send + Sync> = [T; 3];
    type PaddedFreedoms = super::wide::FourDoubles;
    type InSpace<T: Copy + Send + Sync> = [T; 0];
    type Row = [[f32; 4]; 1];
    type Wide<L: Real> = Wide2;
}

impl Dimension for Dim2 {
    type Vector = Vec2;
    type Angular = f32;
    type Rotation = Rotation2;
    type Inertia = f32;
    type PreciseVector = glam::DVec2;

    #[inline(always)]
    fn cross(arm: Vec2, force: Vec2) -> f32 {
        arm.perp_dot(force)
    }

    #[inline(always)]
    fn cross_spin(spin: f32, arm: Vec2) -> Vec2 {
        arm.perp() * spin
    }

    #[inline(always)]
    fn commutator(_: f32, _: f32) -> f32 {
        0.0
    }

    #[inline(always)]
    fn perpendicular(unit: Vec2) -> Vec2 {
        unit.perp()
    }
}

impl Rotation<Dim2> for Rotation2 {
    const NONE: Self = Self::IDENTITY;

    #[inline(always)]
    fn exp(angle: f32) -> Self {
        Self::radians(angle)
    }

    #[inline]
    fn log(self) -> f32 {
        self.as_radians()
    }

    #[inline(always)]
    fn parts(self) -> [f32; 4] {
        [self.cos, self.sin, 0.0, 0.0]
    }

    #[inline(always)]
    fn from_parts([cos, sin, ..]: [f32; 4]) -> Self {
        Self { cos, sin }
    }

    #[inline(always)]
    fn inverted(self) -> Self {
        Self { cos: self.cos, sin: -self.sin }
    }

    #[inline(always)]
    fn compose(self, inner: Self) -> Self {
        let Vec2 { x: cos, y: sin } = self.rotate(Vec2::new(inner.cos, inner.sin));
        Self { cos, sin }
    }

    #[inline(always)]
    fn rotate(self, v: Vec2) -> Vec2 {
        Vec2::new(self.cos * v.x - self.sin * v.y, self.sin * v.x + self.cos * v.y)
    }

    #[inline(always)]
    fn displacement(self, vector: Vec2) -> Vec2 {
        let versine = if self.cos > 0.0 { self.sin * self.sin / (1.0 + self.cos) } else { 1.0 - self.cos };
        vector.perp() * self.sin - vector * versine
    }

    #[inline(always)]
    fn rotate_angular(self, angular: f32) -> f32 {
        angular
    }

    #[inline(always)]
    fn rotate_tensor(self, tensor: f32) -> f32 {
        tensor
    }
}

impl Tensor<Dim2> for f32 {
    const NIL: Self = 0.0;

    #[inline(always)]
    fn from_entries(mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        entry(0, 0)
    }

    #[inline(always)]
    fn entry(self, _: usize, _: usize) -> f32 {
        self
    }

    #[inline(always)]
    fn apply(self, angular: f32) -> f32 {
        self * angular
    }

    #[inline(always)]
    fn of_point(offset: Vec2) -> Self {
        offset.length_squared()
    }

    fn principal(self) -> (Rotation2, f32) {
        (Rotation2::IDENTITY, self)
    }
}
