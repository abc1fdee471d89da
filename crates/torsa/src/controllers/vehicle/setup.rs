//! The values derived from a vehicle's options and its chassis' mass.

use std::f32::consts::TAU;

use super::{VehicleOptions, WheelCast, WheelOptions};
use crate::base::tuning::EARTH_GRAVITY;
use crate::geometry::shape::{Shape, ShapeData};
use crate::math::{Dimension, Linear, invert_or_zero};
use crate::model::{Body, weight_fractions};

/// By default, a wheel has the inertia of a disc with this fraction of the mass that it bears.
const WHEEL_MASS_FRACTION: f32 = 0.06;
/// The default steering angle at full lock, in rad.
const STEERING_ANGLE: f32 = 0.6;
/// The deceleration that a default brake could give its wheel's sprung mass, in Earth gravities.
const BRAKING: f32 = 2.5;
/// The acceleration that the default engine would give the vehicle with no gearing, in m/s².
const ENGINE_ACCELERATION: f32 = 0.6;
/// Wheels within this fraction of their radius of the middle are neither ahead of it nor behind it, nor to one side.
const MIDDLE_FRACTION: f32 = 0.5;

#[derive(Clone, Debug, Default)]
pub struct WheelSetup<D: Dimension> {
    /// The part of the chassis' mass that the wheel bears, in kg.
    pub sprung_mass: f32,
    /// The suspension's stiffness and damping, in N/m and N s/m.
    pub stiffness: f32,
    pub damping: f32,
    pub inertia: f32,
    pub max_steering: f32,
    /// The wheel's offset to the right, divided by its distance ahead of the wheels that do not steer.
    pub ackermann: f32,
    pub drive_fraction: f32,
    pub brake_torque: f32,
    pub hand_brake_torque: f32,
    /// The factor on the tyre's sideways grip.
    pub side_grip: f32,
    /// The wheel at the other end of the anti-roll bar, and the bar's stiffness.
    pub bar: Option<(usize, f32)>,
    /// The shape that the wheel casts, or `None` for a ray.
    pub shape: Option<Shape<D>>,
}

#[derive(Clone, Debug, Default)]
pub struct Setup<D: Dimension> {
    pub wheels: Vec<WheelSetup<D>>,
    /// The engine's peak torque, in N m.
    pub engine_torque: f32,
    /// The distance from the wheels that steer to those that do not, in m.
    pub wheelbase: f32,
    /// The mass, the centre of mass and the length unit that this setup was computed for.
    made_for: Option<(f32, D::Vector, f32)>,
}

fn mean(numbers: impl Iterator<Item = f32> + Clone) -> f32 {
    numbers.clone().sum::<f32>() * invert_or_zero(numbers.count() as f32)
}

impl<D: Dimension> Setup<D> {
    pub fn refresh(&mut self, options: &VehicleOptions<D>, chassis: &Body<D>, unit: f32) {
        let purpose = Some((chassis.mass(), chassis.design.mass.center, unit));
        if self.made_for != purpose {
            *self = Self { made_for: purpose, ..Self::new(options, chassis, unit) };
        }
    }

    fn new(options: &VehicleOptions<D>, chassis: &Body<D>, unit: f32) -> Self {
        let all = &options.wheels;
        let right = |wheel: &WheelOptions<D>| wheel.position.at(0) - mean(all.iter().map(|it| it.position.at(0)));
        let back = |wheel: &WheelOptions<D>| wheel.position.at(D::AXES - 1);
        let ends = [f32::min, f32::max].map(|pick| all.iter().map(back).reduce(pick).unwrap_or(0.0));
        let ahead =
            |wheel: &WheelOptions<D>| (0.5 * (ends[0] + ends[1]) - back(wheel)) / (MIDDLE_FRACTION * wheel.radius);
        let steering = |wheel: &WheelOptions<D>| {
            wheel.max_steering.unwrap_or(if ahead(wheel) > 1.0 { STEERING_ANGLE } else { 0.0 })
        };
        let steers_all = all.iter().all(|wheel| steering(wheel) != 0.0);
        let pivot = mean(all.iter().filter(|wheel| steers_all || steering(wheel) == 0.0).map(back));
        let mirror_image = |wheel: &WheelOptions<D>| {
            let miss =
                |other: &WheelOptions<D>| (right(other) + right(wheel)).abs() + (back(other) - back(wheel)).abs();
            let nearest = (0..all.len()).min_by(|&a, &b| miss(&all[a]).total_cmp(&miss(&all[b])))?;
            let slack = MIDDLE_FRACTION * wheel.radius;
            (miss(&all[nearest]) < slack && right(wheel).abs() > slack).then_some(nearest)
        };

        let arms =
            all.iter().map(|wheel| (wheel.position - chassis.design.mass.center).reject_from_unit(D::Vector::axis(1)));
        let total_drive: f32 = all.iter().map(|wheel| wheel.drive).sum();
        let set_up = |(wheel, fraction): (&WheelOptions<D>, f32)| {
            let sprung_mass = fraction * chassis.mass();
            let rate = TAU * wheel.suspension.frequency;
            let braking = BRAKING * EARTH_GRAVITY * unit * sprung_mass * wheel.radius;
            let cylinder = ShapeData::Cylinder { radius: wheel.radius, height: wheel.width() };
            let lever = pivot - back(wheel);
            WheelSetup {
                sprung_mass,
                stiffness: sprung_mass * rate * rate,
                damping: 2.0 * wheel.suspension.damping_ratio * sprung_mass * rate,
                inertia: wheel.inertia.unwrap_or(0.5 * WHEEL_MASS_FRACTION * sprung_mass * wheel.radius * wheel.radius),
                max_steering: steering(wheel),
                ackermann: if lever.abs() > MIDDLE_FRACTION * wheel.radius { right(wheel) / lever } else { 0.0 },
                drive_fraction: wheel.drive * invert_or_zero(total_drive),
                brake_torque: wheel.brake_torque.unwrap_or(braking),
                hand_brake_torque: wheel.hand_brake_torque.unwrap_or(if ahead(wheel) > -1.0 { 0.0 } else { braking }),
                side_grip: if steering(wheel) == 0.0 { 1.0 + options.understeer } else { 1.0 },
                bar: None,
                shape: match wheel.cast {
                    WheelCast::Ray => None,
                    WheelCast::Ball => Some(Shape::ball(wheel.radius)),
                    WheelCast::Cylinder => Shape::from_data(&cylinder).ok(),
                },
            }
        };
        let mut wheels: Vec<_> = all.iter().zip(weight_fractions(arms)).map(set_up).collect();
        let partners: Vec<_> = all.iter().map(mirror_image).collect();
        for (index, partner) in partners.iter().enumerate() {
            let stiffness = |other: usize| options.anti_roll * wheels[index].stiffness.min(wheels[other].stiffness);
            wheels[index].bar = partner.filter(|&it| partners[it] == Some(index)).map(|it| (it, stiffness(it)));
        }

        let radius: f32 = all.iter().zip(&wheels).map(|(wheel, setup)| wheel.radius * setup.drive_fraction).sum();
        Self {
            engine_torque: options.engine.torque.unwrap_or(ENGINE_ACCELERATION * unit * chassis.mass() * radius),
            wheelbase: mean(all.iter().filter(|wheel| steering(wheel) != 0.0).map(|wheel| (pivot - back(wheel)).abs())),
            wheels,
            made_for: None,
        }
    }
}
