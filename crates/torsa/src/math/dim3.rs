use glam::{Mat3, Quat, Vec3};

use super::wide::{Real, Wide3};
use super::{Dimension, Linear, Rotation, Storage, Tensor, sin_cos};

/// Three dimensions, with three degrees of freedom of translation and three of rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Dim3;

impl Storage<Self> for Dim3 {
    type Precise = [f64; 3];
    type Points<T: Copy + Send + Sync> = [T; 4];
    type Tangents<T: Copy + Send + Sync> = [T; 2];
    type Freedoms<T: Copy + Send + Sync> = [T; 6];
    type PaddedFreedoms = super::wide::EightDoubles;
    type InSpace<T: Copy + Send + Sync> = [T; 1];
    type Row = [[f32; 4]; 2];
    type Wide<L: Real> = Wide3;
}

impl Dimension for Dim3 {
    type Vector = Vec3;
    type Angular = Vec3;
    type Rotation = Quat;
    type Inertia = Mat3;
    type PreciseVector = glam::DVec3;

    #[inline(always)]
    fn cross(arm: Vec3, force: Vec3) -> Vec3 {
        arm.cross(force)
    }

    #[inline(always)]
    fn cross_spin(spin: Vec3, arm: Vec3) -> Vec3 {
        spin.cross(arm)
    }

    #[inline(always)]
    fn commutator(a: Vec3, b: Vec3) -> Vec3 {
        a.cross(b)
    }

    #[inline]
    fn perpendicular(unit: Vec3) -> Vec3 {
        let other = if unit.z.abs() < 0.9 { Vec3::Z } else { Vec3::X };
        other.cross(unit).direction().unwrap_or(Vec3::Y)
    }
}

#[inline(always)]
fn quaternion(vector: Vec3, scalar: f32) -> Quat {
    Quat::from_xyzw(vector.x, vector.y, vector.z, scalar)
}

impl Dim3 {
    #[inline(always)]
    pub(crate) fn matrix(rotation: Quat) -> Mat3 {
        let [x, y, z, w] = rotation.to_array();
        let x2 = x + x;
        let y2 = y + y;
        let z2 = z + z;
        Mat3::from_cols(
            Vec3::new(1.0 - (y * y2 + z * z2), x * y2 + w * z2, x * z2 - w * y2),
            Vec3::new(x * y2 - w * z2, 1.0 - (x * x2 + z * z2), y * z2 + w * x2),
            Vec3::new(x * z2 + w * y2, y * z2 - w * x2, 1.0 - (x * x2 + y * y2)),
        )
    }
}

impl Rotation<Dim3> for Quat {
    const NONE: Self = Quat::IDENTITY;

    #[inline]
    fn exp(angle: Vec3) -> Self {
        let length = angle.length();
        let (sin, cos) = sin_cos(0.5 * length);
        quaternion(angle * if length > 1e-12 { sin / length } else { 0.5 }, cos)
    }

    #[inline]
    fn log(self) -> Vec3 {
        let (vector, cos) = if self.w < 0.0 { (-self.xyz(), -self.w) } else { (self.xyz(), self.w) };
        let sin = vector.length();
        vector * if sin > 1e-12 { 2.0 * libm::atanf(sin / cos.abs()) / sin } else { 2.0 }
    }

    #[inline(always)]
    fn parts(self) -> [f32; 4] {
        self.to_array()
    }

    #[inline(always)]
    fn from_parts(parts: [f32; 4]) -> Self {
        Quat::from_array(parts)
    }

    #[inline(always)]
    fn inverted(self) -> Self {
        self.conjugate()
    }

    #[inline(always)]
    fn compose(self, inner: Self) -> Self {
        let a = self.xyz();
        let b = inner.xyz();
        quaternion(b * self.w + a * inner.w + a.cross(b), self.w * inner.w - a.dot(b))
    }

    #[inline(always)]
    fn rotate(self, vector: Vec3) -> Vec3 {
        let twice = self.xyz().cross(vector) * 2.0;
        vector + twice * self.w + self.xyz().cross(twice)
    }

    #[inline(always)]
    fn displacement(self, vector: Vec3) -> Vec3 {
        let twice = self.xyz().cross(vector) * 2.0;
        twice * self.w + self.xyz().cross(twice)
    }

    #[inline(always)]
    fn rotate_angular(self, angular: Vec3) -> Vec3 {
        self.rotate(angular)
    }

    #[inline]
    fn rotate_tensor(self, tensor: Mat3) -> Mat3 {
        let rotation = Dim3::matrix(self);
        rotation * tensor * rotation.transpose()
    }
}

impl Tensor<Dim3> for Mat3 {
    const NIL: Self = Mat3::ZERO;

    #[inline(always)]
    fn from_entries(mut entry: impl FnMut(usize, usize) -> f32) -> Self {
        let mut column = |column| Vec3::new(entry(0, column), entry(1, column), entry(2, column));
        Mat3::from_cols(column(0), column(1), column(2))
    }

    #[inline(always)]
    fn entry(self, row: usize, column: usize) -> f32 {
        self.col(column)[row]
    }

    #[inline(always)]
    fn apply(self, angular: Vec3) -> Vec3 {
        self * angular
    }

    fn of_point(offset: Vec3) -> Self {
        let square = offset.length_squared();
        Self::from_entries(|row, column| if row == column { square } else { 0.0 } - offset[row] * offset[column])
    }

    /// Jacobi's method rotates the frame about one axis at a time, to clear the entry that couples the other two.
    fn principal(self) -> (Quat, Vec3) {
        let mut axes = Quat::IDENTITY;
        let mut tensor = self;
        for axis in (0..3).cycle().take(24) {
            let i = (axis + 1) % 3;
            let j = (axis + 2) % 3;
            let coupling = tensor.entry(i, j);
            let difference = tensor.entry(i, i) - tensor.entry(j, j);
            if coupling.abs() > 1e-7 * (tensor.entry(i, i).abs() + tensor.entry(j, j).abs()) {
                let turn = Quat::exp(Vec3::axis(axis) * (0.5 * libm::atanf(2.0 * coupling / difference)));
                axes = axes.compose(turn).renormalized();
                tensor = axes.inverted().rotate_tensor(self);
            }
        }
        let mut moments = Vec3::from_fn(|i| tensor.entry(i, i)).to_array();
        // A quarter turn about the third axis swaps two moments.
        for (i, j, third) in [(0, 1, 2), (1, 2, 0), (0, 1, 2)] {
            if moments[i] > moments[j] {
                moments.swap(i, j);
                let half = std::f32::consts::FRAC_1_SQRT_2;
                axes = axes.compose(quaternion(Vec3::axis(third) * half, half)).renormalized();
            }
        }
        (axes, Vec3::from_array(moments))
    }
}
