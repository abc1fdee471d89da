//! The buoyancy and drag of one fluid on one body in a step.

use glam::Vec2;

use super::options::Fluid;
use super::wetting::{Level, PlacedPart, Spread, Wetting};
use crate::geometry::Skin;
use crate::math::{Dimension, Linear, PrecisePoint, Rotation, Spatial, Tensor, invert_or_zero};
use crate::model::{Body, Clock, Collider, Resistance, Settings};

/// A body's added mass as a fraction of the mass that it displaces, as for a sphere.
/// No body counts as lighter than that.
const ADDED_MASS_FRACTION: f32 = 0.5;
/// Bobbing that is too quick for the step is damped by this times h K, which for an implicit step is about critical.
const STIFF_DAMPING: f32 = 5.0;
/// The positions at which waves are sampled, as fractions of each half width of a part.
const WAVE_SAMPLES: [f32; 4] = [-0.75, -0.25, 0.25, 0.75];

/// A body in a fluid, at its pose half way through the step. Using its starting pose would add energy to its bobbing.
pub struct Immersion<'a, D: Dimension> {
    fluid: &'a Fluid<D>,
    /// The body's rotation and velocity relative to the fluid, along the fluid's axes.
    rotation: D::Rotation,
    velocity: Spatial<D>,
    wetting: Wetting<D>,
}

impl<'a, D: Dimension> Immersion<'a, D> {
    pub fn new(fluid: &'a Fluid<D>, body: &Body<D>, skin: &Skin<D>, clock: Clock) -> Self {
        let back = fluid.pose.rotation.inverted();
        let half_way = body.velocity * (0.5 * clock.dt);
        let center = back.rotate((body.center - PrecisePoint::new(fluid.pose.position)) + half_way.linear);
        let rotation = back.compose(body.rotation.turned(half_way.angular));
        let velocity = Spatial::new(
            back.rotate(body.velocity.linear - fluid.velocity()),
            back.rotate_angular(body.velocity.angular),
        );
        let bounds = fluid.bounds().shifted(-center);
        let mut wetting = Wetting::DRY;
        for part in &skin.parts {
            let mut placed =
                PlacedPart { part, center: rotation.rotate(part.center - body.design.mass.center), rotation, velocity };
            let mut level = Level::flat(bounds.max.at(1));
            if fluid.waves.is_some() {
                fit_to_waves(fluid, center, clock, &mut placed, &mut level);
            }
            if !level.height.is_finite() {
                // The body is then stopped and reported, as under any force that is not a number.
                wetting.volume = f32::NAN;
            }
            wetting.add(&placed, level, &bounds, 1.0);
            wetting.add(&placed, Level::flat(bounds.min.at(1).min(level.height)), &bounds, -1.0);
        }
        Self { fluid, rotation, velocity, wetting }
    }

    /// Whether the surface passes through a collider's box.
    pub fn is_at_surface(fluid: &Fluid<D>, body: &Body<D>, collider: &Collider<D>, clock: Clock) -> bool {
        let pose = collider.pose_from(PrecisePoint::default(), body);
        let bounds = collider.options.shape.bounds(&fluid.pose.relative(&pose));
        (bounds.min.at(1)..bounds.max.at(1)).contains(&height_at(fluid, bounds.center(), clock.time))
    }

    pub fn volume(&self) -> f32 {
        self.wetting.volume.max(0.0)
    }

    pub fn is_in_waves(&self) -> bool {
        self.fluid.waves.is_some() && self.wetting.waterplane.total > 0.0
    }

    pub fn resistance(&self, body: &Body<D>, settings: &Settings<D>, dt: f32) -> Option<Resistance<D>> {
        let Self { fluid, rotation, velocity, wetting } = *self;
        if wetting.volume <= 0.0 {
            return None;
        }
        let density = (0..D::AXES).fold(fluid.density, |density, _| density / settings.length_unit);
        let displaced = density * wetting.volume;
        let centroid = wetting.moment * invert_or_zero(wetting.volume);
        let gravity = if fluid.has_surface { fluid.pose.rotation.unrotate(settings.gravity) } else { D::Vector::ZERO };

        // This gives the ratios of a distributed quantity to the body's mass and to its least inertia.
        // They may be overestimates.
        let inverse_inertia = rotation.rotate_tensor(body.design.mass.inverse_inertia);
        let ratios = |spread: Spread<D>| {
            let column = |j| D::Angular::from_fn(|i| spread.moment.entry(i, j));
            let trace: f32 = (0..D::Angular::LEN).map(|j| inverse_inertia.apply(column(j)).at(j)).sum();
            Vec2::new(spread.total * body.design.mass.inverse_mass, trace).max(Vec2::ZERO)
        };

        // The waterplane is a spring, on which the displaced mass has a critical damping of 2 √(k m).
        let stiffness = density * gravity.length();
        let draught = wetting.volume * invert_or_zero(wetting.waterplane.total);
        let too_stiff = ratios(wetting.waterplane).max_element() * stiffness * dt * dt;
        let bobbing = 2.0 * fluid.bobbing_damping * (density * stiffness * draught).sqrt()
            + STIFF_DAMPING * stiffness * dt * too_stiff / (1.0 + too_stiff);
        let drag = 0.5 * density * fluid.drag;
        // In an implicit step of h, a damping C and a stiffness K act as a damping of C + h K.
        let for_bobbing = ratios(wetting.waterplane) * ((bobbing + stiffness * dt) * dt);
        let viscous = for_bobbing.max(Vec2::splat(displaced * body.design.mass.inverse_mass)) * fluid.linear_drag;
        // The lift also swings the body about its centre of mass, as a pendulum.
        let swing = Spread { total: 0.0, moment: D::Inertia::diagonal(D::Angular::splat(centroid.length())) };
        let carried =
            if fluid.has_surface { ADDED_MASS_FRACTION * displaced * body.design.mass.inverse_mass } else { 0.0 };
        let rates = for_bobbing / dt + ratios(swing) * (displaced * gravity.length() * dt) + viscous;

        let lift = Spatial::acting_at(centroid, gravity * -displaced);
        let slowing = Spatial::new(velocity.linear * (viscous.x * body.mass()), D::Angular::ZERO);
        let outward = |own: Spatial<D>| {
            Spatial::new(fluid.pose.rotation.rotate(own.linear), fluid.pose.rotation.rotate_angular(own.angular))
        };
        let load = outward(lift - wetting.rising * bobbing - slowing);
        Some(Resistance {
            load: Spatial::new(load.linear, load.angular - body.angular_momentum() * viscous.y),
            rates: rates.into(),
            drag: outward(wetting.drag * drag),
            drag_rates: (ratios(wetting.drag_rate) * drag).into(),
            flow: fluid.velocity(),
            added_mass: (carried - 1.0).max(0.0),
            supports: fluid.has_surface,
            ..Resistance::default()
        })
    }
}

/// The height of the waves above a point in the fluid's frame.
pub fn height_at<D: Dimension>(fluid: &Fluid<D>, point: D::Vector, time: f64) -> f32 {
    let on_surface = fluid.pose.transform_point(point.reject_from_unit(D::Vector::axis(1)));
    fluid.waves.as_ref().map_or(0.0, |waves| waves.height(on_surface, time))
}

/// Finds the plane that best fits the waves over a part, and makes the water there rise and fall with it.
fn fit_to_waves<D: Dimension>(
    fluid: &Fluid<D>,
    body_center: D::Vector,
    clock: Clock,
    placed: &mut PlacedPart<D>,
    level: &mut Level<D>,
) {
    let up = D::Vector::axis(1);
    let mut spans = [0, 1, 2]
        .map(|axis| placed.rotation.rotate(D::Vector::axis(axis) * placed.part.half_size).reject_from_unit(up));
    spans.sort_by(|a, b| b.length_squared().total_cmp(&a.length_squared()));
    let spans = [spans[0], spans[1].reject_from_unit(spans[0].direction().unwrap_or_default())];
    let rows: &[f32] = if D::AXES == 3 { &WAVE_SAMPLES } else { &[0.0] };
    let count = (rows.len() * WAVE_SAMPLES.len()) as f32;
    let variance = WAVE_SAMPLES.iter().map(|place| place * place).sum::<f32>() / WAVE_SAMPLES.len() as f32;

    let middle = body_center + placed.center;
    let time = clock.time + f64::from(0.5 * clock.dt);
    let mut mean = 0.0;
    for (along, across) in rows.iter().flat_map(|&across| WAVE_SAMPLES.map(|along| (along, across))) {
        let height = height_at(fluid, middle + spans[0] * along + spans[1] * across, time) / count;
        mean += height;
        for (span, place) in spans.into_iter().zip([along, across]) {
            level.slope += span * (height * place * invert_or_zero(variance * span.length_squared()));
        }
    }
    level.height += mean - level.slope.dot(placed.center);

    // Waves that are short compared with the part do not move it, and no wave moves deep water.
    let [before, after] = [clock.time, clock.time + f64::from(clock.dt)].map(|time| {
        let at_end = |place: f32| height_at(fluid, middle + spans[0] * place, time);
        WAVE_SAMPLES.into_iter().map(at_end).sum::<f32>() / WAVE_SAMPLES.len() as f32
    });
    let nearness = (2.0 - (mean - middle.at(1)) * invert_or_zero(placed.part.radius)).clamp(0.0, 1.0);
    placed.velocity.linear -= up * (nearness * (after - before) / clock.dt);
}
