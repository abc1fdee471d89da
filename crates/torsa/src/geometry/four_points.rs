//! Four 3D vectors at a time, in the four-lane registers that every target has.

use std::ops::{Add, Mul, Sub};

use glam::{Vec3, Vec4};

/// Four vectors, held as one register each for x, y and z.
#[derive(Clone, Copy)]
pub struct FourPoints(pub [Vec4; 3]);

impl FourPoints {
    #[inline(always)]
    pub fn new([a, b, c, d]: [Vec3; 4]) -> Self {
        Self([Vec4::new(a.x, b.x, c.x, d.x), Vec4::new(a.y, b.y, c.y, d.y), Vec4::new(a.z, b.z, c.z, d.z)])
    }

    #[inline(always)]
    pub fn splat(Vec3 { x, y, z }: Vec3) -> Self {
        Self([Vec4::splat(x), Vec4::splat(y), Vec4::splat(z)])
    }

    /// The points `center + u × along_u + v × along_v`.
    #[inline(always)]
    pub fn in_plane(center: Vec3, u: Vec3, along_u: Vec4, v: Vec3, along_v: Vec4) -> Self {
        Self::splat(center) + Self::splat(u) * along_u + Self::splat(v) * along_v
    }

    #[inline(always)]
    pub fn dot(&self, vector: Vec3) -> Vec4 {
        self.dot_each(Self::splat(vector))
    }

    #[inline(always)]
    pub fn dot_each(self, other: Self) -> Vec4 {
        self.0[0] * other.0[0] + self.0[1] * other.0[1] + self.0[2] * other.0[2]
    }

    #[inline(always)]
    pub fn cross(self, Self([u, v, w]): Self) -> Self {
        let [x, y, z] = self.0;
        Self([y * w - z * v, z * u - x * w, x * v - y * u])
    }

    #[inline(always)]
    pub fn at(&self, lane: usize) -> Vec3 {
        Vec3::new(self.0[0][lane], self.0[1][lane], self.0[2][lane])
    }
}

impl Add for FourPoints {
    type Output = Self;

    #[inline(always)]
    fn add(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] + x, self.0[1] + y, self.0[2] + z])
    }
}

impl Sub for FourPoints {
    type Output = Self;

    #[inline(always)]
    fn sub(self, Self([x, y, z]): Self) -> Self {
        Self([self.0[0] - x, self.0[1] - y, self.0[2] - z])
    }
}

impl Mul<Vec4> for FourPoints {
    type Output = Self;

    #[inline(always)]
    fn mul(self, factors: Vec4) -> Self {
        Self([self.0[0] * factors, self.0[1] * factors, self.0[2] * factors])
    }
}
