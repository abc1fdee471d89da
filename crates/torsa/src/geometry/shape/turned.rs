//! The mass of a solid of revolution about y, as a stack of discs.

use std::f32::consts::PI;

use glam::{Mat3, Vec3};

use crate::geometry::MassProperties;
use crate::math::Dim3;

/// The Gauss-Legendre nodes and weights on 0..1. They are exact for the fourth powers in a moment of inertia.
const GAUSS: [(f32, f32); 3] = [(0.112_701_66, 5.0 / 18.0), (0.5, 8.0 / 18.0), (0.887_298_35, 5.0 / 18.0)];

/// The mass of the solid between two heights. The square of its radius must be a quadratic in the height.
fn discs([from, to]: [f32; 2], radius_squared: impl Fn(f32) -> f32) -> MassProperties<Dim3> {
    let disc = |(place, weight): (f32, f32)| {
        let y = from + (to - from) * place;
        let mass = PI * radius_squared(y) * (to - from) * weight;
        let inertia = Mat3::from_diagonal(Vec3::new(0.25, 0.5, 0.25) * (mass * radius_squared(y)));
        MassProperties { mass, center: Vec3::Y * y, inertia }
    };
    GAUSS.into_iter().map(disc).fold(MassProperties::NOTHING, |sum, disc| sum + disc)
}

pub fn frustum_mass([bottom, top]: [f32; 2], heights @ [low, high]: [f32; 2]) -> MassProperties<Dim3> {
    let radius = |y: f32| bottom + (top - bottom) * (y - low) / (high - low);
    discs(heights, |y| radius(y) * radius(y))
}

/// Sums the mass of a cap of each ball, and of the frustum that is tangent to both.
pub fn two_balls_mass(radii @ [bottom, top]: [f32; 2], half_height: f32) -> MassProperties<Dim3> {
    let sine = (bottom - top) / (2.0 * half_height);
    let [low, high] = [bottom * sine - half_height, top * sine + half_height];
    let ball = |center: f32, radius: f32| move |y: f32| radius * radius - (y - center) * (y - center);
    discs([-half_height - bottom, low], ball(-half_height, bottom))
        + frustum_mass(radii.map(|radius| radius * (1.0 - sine * sine).sqrt()), [low, high])
        + discs([high, half_height + top], ball(half_height, top))
}
