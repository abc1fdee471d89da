//! Transforms through a hierarchy, with arithmetic that gives the same bits on every platform, which glam's does not.

use bevy::prelude::*;
use torsa::Pose;

use crate::Space;

pub fn rotate(rotation: Quat, vector: Vec3) -> Vec3 {
    let twice = rotation.xyz().cross(vector) * 2.0;
    vector + twice * rotation.w + rotation.xyz().cross(twice)
}

pub fn compose(outer: Quat, inner: Quat) -> Quat {
    let (a, b) = (outer.xyz(), inner.xyz());
    Quat::from_vec4((b * outer.w + a * inner.w + a.cross(b)).extend(outer.w * inner.w - a.dot(b)))
}

/// A scale, then a rotation, then a translation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Frame(pub Transform);

impl Frame {
    pub const IDENTITY: Self = Self(Transform::IDENTITY);

    /// A rotation as mirrored by this frame's negative scales.
    fn mirrored(&self, rotation: Quat) -> Quat {
        let signs = self.0.scale.signum();
        Quat::from_vec4((rotation.xyz() * signs * signs.element_product()).extend(rotation.w))
    }

    /// The frame of a child. A child that is rotated within a non-uniform scale is sheared, and the shear is dropped.
    pub fn child(&self, local: &Transform) -> Self {
        if *self == Self::IDENTITY {
            return Self(*local);
        }
        let Transform { translation, rotation, scale } = self.0;
        let stretch = |axis| (rotate(local.rotation, axis) * scale).length();
        let size =
            if scale.abs() == Vec3::splat(scale.x.abs()) { scale.abs() } else { Vec3::from(Vec3::AXES.map(stretch)) };
        Self(Transform {
            translation: translation + rotate(rotation, scale * local.translation),
            rotation: compose(rotation, self.mirrored(local.rotation)),
            scale: size * scale.signum() * local.scale,
        })
    }

    /// The inverse of [`Frame::child`].
    pub fn localize(&self, translation: Vec3, rotation: Quat) -> (Vec3, Quat) {
        let back = self.0.rotation.conjugate();
        let scale = Vec3::select(self.0.scale.cmpeq(Vec3::ZERO), Vec3::ONE, self.0.scale);
        (rotate(back, translation - self.0.translation) / scale, self.mirrored(compose(back, rotation)))
    }

    /// The pose and the scale that physics sees.
    pub fn split<D: Space>(&self) -> (Pose<D>, D::Vector) {
        let (rotation, is_turned_over) = D::from_quat(self.0.rotation);
        let scale = self.0.scale * Vec3::new(if is_turned_over { -1.0 } else { 1.0 }, 1.0, 1.0);
        (Pose::new(D::flatten(self.0.translation), rotation), D::flatten(scale))
    }

    /// What is left of the rotation once the part that physics sees is taken out: a sprite's flip or lean.
    pub fn tilt<D: Space>(&self) -> Quat {
        let is_in_plane = self.0.rotation.x == 0.0 && self.0.rotation.y == 0.0;
        if D::AXES == 3 || is_in_plane {
            return Quat::IDENTITY;
        }
        compose(D::to_quat(D::from_quat(self.0.rotation).0).conjugate(), self.0.rotation)
    }
}
