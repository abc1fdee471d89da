//! The things in scenes that act by themselves.

use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy_torsa::Physics;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::VehicleControls;

use crate::looks::Hue;
use crate::stage::Kit;

/// A force that turns with its body, at a point in that body's frame.
#[derive(Component)]
pub struct Thruster {
    pub force: Vec3,
    pub point: Vec3,
}

/// Calls `emit` with a running number, at an interval in steps, and keeps only the latest bodies that it returns.
#[derive(Component)]
pub struct Emitter {
    interval: usize,
    most: usize,
    emit: fn(&mut World, usize) -> Entity,
    steps: usize,
    emitted: std::collections::VecDeque<Entity>,
}

impl Emitter {
    pub fn bundle(interval: usize, most: usize, emit: fn(&mut World, usize) -> Entity) -> impl Bundle {
        (Self { interval, most, emit, steps: 0, emitted: default() }, crate::stage::Prop)
    }
}

/// A sensor that lights up while anything is in it.
#[derive(Component)]
pub struct Tripwire;

/// Sweeps rays and a ball around itself.
#[derive(Component)]
pub struct Scanner;

/// On a wheel's joint.
#[derive(Component)]
pub struct Driven {
    pub steers: bool,
}

/// Draws where its body has been.
#[derive(Component, Default)]
pub struct Trail(Vec<Vec3>);

pub fn plugin(app: &mut App) {
    fn add<D: Kit>(app: &mut App) {
        app.add_systems(FixedUpdate, (thrust::<D>, drive::<D>).in_set(PhysicsSystems::Forces))
            .add_systems(Update, (trip::<D>, scan::<D>));
    }
    add::<Dim2>(app);
    add::<Dim3>(app);
    app.add_systems(FixedUpdate, emit.in_set(PhysicsSystems::Forces))
        .add_systems(Update, (trail, steer, crate::figure::walk));
}

fn thrust<D: Kit>(mut bodies: Query<(&Thruster, &Transform, &mut D::Forces)>) {
    for (thruster, transform, mut forces) in &mut bodies {
        D::push(&mut forces, transform.rotation * thruster.force, thruster.point);
    }
}

fn emit(world: &mut World, emitters: &mut QueryState<Entity, With<Emitter>>) {
    for entity in emitters.iter(world).collect::<Vec<_>>() {
        let Some(mut emitter) = world.entity_mut(entity).take::<Emitter>() else { continue };
        if emitter.steps.is_multiple_of(emitter.interval) {
            emitter.emitted.push_back((emitter.emit)(world, emitter.steps / emitter.interval));
        }
        if let Some(oldest) = (emitter.emitted.len() > emitter.most).then(|| emitter.emitted.pop_front()).flatten() {
            _ = world.try_despawn(oldest);
        }
        emitter.steps += 1;
        world.entity_mut(entity).insert(emitter);
    }
}

fn trip<D: Kit>(physics: Physics<D>, mut wires: Query<(Entity, &mut Hue), (With<Tripwire>, With<D::Collider>)>) {
    for (entity, hue) in &mut wires {
        hue.map_unchanged(|hue| &mut hue.0).set_if_neq(if physics.touching(entity).next().is_some() {
            0.0
        } else {
            120.0
        });
    }
}

fn scan<D: Kit>(physics: Physics<D>, scanners: Query<(Entity, &D::Position), With<Scanner>>, mut gizmos: Gizmos) {
    for (entity, position) in &scanners {
        let (filter, origin) = (CastFilter::default().excluding(entity), D::lift(**position, 0.0));
        let way = |angle: f32| D::flatten(Vec2::from_angle(angle + 0.3 * physics.engine().time() as f32).extend(0.0));
        for hit in (0..24)
            .filter_map(|i| physics.cast_ray(**position, way(i as f32 * std::f32::consts::TAU / 24.0), 30.0, &filter))
        {
            gizmos.line(origin, D::lift(hit.point, 0.0), css::GOLD);
            gizmos.ray(D::lift(hit.point, 0.0), D::lift(hit.normal, 0.0) * 0.4, css::RED);
        }
        if let Some(hit) = physics.cast_shape(&Shape::ball(0.5).into(), D::isometry(origin), way(-2.5), 30.0, &filter) {
            let center = origin + D::lift(way(-2.5), 0.0) * hit.distance;
            gizmos.line(origin, center, css::AQUA);
            gizmos.sphere(center, 0.5, css::AQUA);
        }
        let is_loose = |entity| physics.body(entity).is_some_and(|body| body.options().kind == BodyKind::Dynamic);
        if let Some(nearest) = physics.project_point(**position, 30.0, &filter.only_if(&is_loose)) {
            gizmos.arrow(origin, D::lift(nearest.point, 0.0), css::MAGENTA);
        }
    }
}

fn drive<D: Kit>(keys: Res<ButtonInput<KeyCode>>, mut wheels: Query<(&Driven, &mut D::Joint)>) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let (along, across) = (axis(KeyCode::ArrowDown, KeyCode::ArrowUp), axis(KeyCode::ArrowRight, KeyCode::ArrowLeft));
    let throttle = if D::AXES == 2 { (along - across).clamp(-1.0, 1.0) } else { along };
    for (wheel, mut joint) in &mut wheels {
        let motor = JointMotor::speed(-25.0 * throttle, if throttle == 0.0 { 0.2 } else { 3.0 });
        D::drive(&mut joint, motor, if wheel.steers { 0.5 * across } else { 0.0 });
    }
}

/// Only when a key goes down or up, so that the inspector can work the controls too.
fn steer(keys: Res<ButtonInput<KeyCode>>, mut vehicles: Query<&mut VehicleControls>) {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    let has_changed = keys.get_just_pressed().chain(keys.get_just_released()).next().is_some();
    for mut controls in vehicles.iter_mut().filter(|_| has_changed) {
        controls.throttle = axis(KeyCode::ArrowDown, KeyCode::ArrowUp);
        controls.steering = axis(KeyCode::ArrowLeft, KeyCode::ArrowRight);
        controls.hand_brake = f32::from(keys.pressed(KeyCode::Space));
    }
}

fn trail(mut bodies: Query<(&Transform, &Hue, &mut Trail)>, mut gizmos: Gizmos) {
    for (transform, hue, mut trail) in &mut bodies {
        if trail.0.last() != Some(&transform.translation) {
            trail.0.push(transform.translation);
        }
        let excess = trail.0.len().saturating_sub(600);
        trail.0.drain(..excess);
        gizmos.linestrip(trail.0.iter().copied(), Color::hsl(hue.0, 0.7, 0.55));
    }
}
