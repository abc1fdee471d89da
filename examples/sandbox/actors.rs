//! Scripted behaviours that scenes attach to their entities.

use bevy::color::palettes::css;
use bevy::prelude::*;
use bevy_torsa::Physics;
use bevy_torsa::engine::{BodyKind, Dim2, Dim3, Shape};
use bevy_torsa::prelude::*;
use bevy_torsa::vehicle::VehicleControls;

use crate::camera::View;
use crate::stage::{Kit, Paint};

/// A filter for the entities that the sandbox's own systems move or spawn.
pub type Scripted = Or<(With<Thruster>, With<Emitter>, With<Driven>, With<Patrol>, With<Replayed>, With<Shuttle>)>;

/// A force that rotates with its body. Both the force and its point are in the body's frame.
#[derive(Component)]
pub struct Thruster {
    pub force: Vec3,
    pub point: Vec3,
}

/// Calls `emit` with a counter every `interval` steps, and keeps only the latest `most` bodies that it returns.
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

/// Casts rays and a ball in directions that rotate around its entity.
#[derive(Component)]
pub struct Scanner;

/// Lets the arrow keys drive the wheel joint that has this component.
#[derive(Component)]
pub struct Driven {
    pub steers: bool,
}

/// Makes a wheel joint drive its chassis back and forth along x.
#[derive(Component)]
pub struct Patrol {
    chassis: Entity,
    /// The distance from the origin beyond which the chassis turns back, in m.
    reach: f32,
    /// The direction of travel along x: 1 or -1.
    heading: f32,
}

impl Patrol {
    pub fn new(chassis: Entity, reach: f32) -> Self {
        Self { chassis, reach, heading: 1.0 }
    }
}

/// Draws the path that its body has followed.
#[derive(Component, Default)]
pub struct Trail(Vec<Vec3>);

/// Resets its body to the starting state every `interval` seconds.
#[derive(Component)]
pub struct Replayed {
    interval: f32,
    elapsed: f32,
}

impl Replayed {
    pub fn every(interval: f32) -> Self {
        Self { interval, elapsed: 0.0 }
    }
}

#[derive(Component, Clone)]
struct Start<D: Kit>(Transform, D::Velocity, D::AngularVelocity);

/// Moves a kinematic body back and forth between two points.
#[derive(Component)]
pub struct Shuttle {
    ends: [Vec3; 2],
    /// The duration of a round trip, in seconds.
    period: f32,
    elapsed: f32,
}

impl Shuttle {
    pub fn new(ends: [Vec3; 2], period: f32) -> Self {
        Self { ends, period, elapsed: 0.0 }
    }
}

/// Draws a line from a fixed point to its body.
#[derive(Component)]
pub struct Tether(pub Vec3);

/// Draws its body's future path, which is predicted by stepping a copy of the simulation.
#[derive(Component)]
pub struct Foreseen;

pub fn plugin(app: &mut App) {
    fn add<D: Kit>(app: &mut App) {
        app.add_systems(
            FixedUpdate,
            (thrust::<D>, drive::<D>, patrol::<D>, walk::<D>, replay::<D>, shuttle::<D>).in_set(PhysicsSystems::Forces),
        )
        .add_systems(Update, (trip::<D>, scan::<D>, foresee::<D>));
    }
    add::<Dim2>(app);
    add::<Dim3>(app);
    app.add_systems(FixedUpdate, emit.in_set(PhysicsSystems::Forces))
        .add_systems(Update, (trail, tether, steer, crate::figure::walk));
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

fn replay<D: Kit>(
    mut bodies: Query<(
        Entity,
        &mut Replayed,
        Option<&Start<D>>,
        &Transform,
        &D::Velocity,
        &D::AngularVelocity,
        Option<&mut Trail>,
    )>,
    physics: Physics<D>,
    mut commands: Commands,
) {
    for (entity, mut replayed, start, place, velocity, spin, trail) in &mut bodies {
        replayed.elapsed += physics.in_world_of(entity).delta_secs();
        match start.cloned() {
            None => _ = commands.entity(entity).try_insert(Start::<D>(*place, velocity.clone(), spin.clone())),
            Some(Start(place, velocity, spin)) if replayed.elapsed >= replayed.interval => {
                commands.entity(entity).try_insert((place, velocity, spin));
                replayed.elapsed = 0.0;
                trail.into_iter().for_each(|mut trail| trail.0.clear());
            }
            Some(_) => {}
        }
    }
}

fn shuttle<D: Kit>(time: Res<PhysicsTime>, mut bodies: Query<(&mut Shuttle, &mut D::TargetPose)>) {
    for (mut shuttle, mut target) in &mut bodies {
        shuttle.elapsed = (shuttle.elapsed + time.delta_secs()) % shuttle.period;
        let fraction = 0.5 - 0.5 * (std::f32::consts::TAU * shuttle.elapsed / shuttle.period).cos();
        **target = D::isometry(shuttle.ends[0].lerp(shuttle.ends[1], fraction));
    }
}

fn foresee<D: Kit>(
    physics: Physics<D>,
    bodies: Query<Entity, (With<Foreseen>, With<D::RigidBody>)>,
    time: Res<Time<Fixed>>,
    mut gizmos: Gizmos,
) {
    for entity in &bodies {
        let mut preview = physics.preview();
        let ahead = (0..96).map_while(|_| {
            preview.step(time.timestep().as_secs_f32());
            preview.body(entity).map(|body| D::lift(body.center_of_mass(), 0.0))
        });
        gizmos.linestrip(ahead, Color::WHITE);
    }
}

fn tether(bodies: Query<(&Tether, &Transform)>, mut gizmos: Gizmos) {
    bodies.iter().for_each(|(tether, place)| gizmos.line(tether.0, place.translation, Color::WHITE));
}

fn trip<D: Kit>(physics: Physics<D>, mut wires: Query<(Entity, &mut Paint), (With<Tripwire>, With<D::Collider>)>) {
    for (entity, mut paint) in &mut wires {
        paint.set_if_neq(if physics.touching(entity).next().is_some() { Paint::Coral } else { Paint::Mint });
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

/// Returns the input from the arrow keys, with x to the right and y forward.
fn arrows(keys: &ButtonInput<KeyCode>) -> Vec2 {
    let axis = |less, more| f32::from(keys.pressed(more)) - f32::from(keys.pressed(less));
    vec2(axis(KeyCode::ArrowLeft, KeyCode::ArrowRight), axis(KeyCode::ArrowDown, KeyCode::ArrowUp))
}

/// Marks a top-down character, which the up and down keys move up and down the screen.
#[derive(Component)]
pub struct SeenFromAbove;

fn walk<D: Kit>(
    keys: Res<ButtonInput<KeyCode>>,
    view: Res<View>,
    mut characters: Query<(&mut D::Character, Has<SeenFromAbove>)>,
) {
    let wish = 4.5 * arrows(&keys).normalize_or_zero();
    for (mut character, is_from_above) in &mut characters {
        let velocity = if is_from_above {
            wish.extend(0.0)
        } else {
            Quat::from_rotation_y(view.angles.x) * vec3(wish.x, 0.0, -wish.y)
        };
        D::walk(&mut character, velocity, keys.pressed(KeyCode::Space).then_some(6.0));
    }
}

fn drive<D: Kit>(keys: Res<ButtonInput<KeyCode>>, mut wheels: Query<(&Driven, &mut D::Joint)>) {
    let (along, across) = (arrows(&keys).y, -arrows(&keys).x);
    let throttle = if D::AXES == 2 { (along - across).clamp(-1.0, 1.0) } else { along };
    for (wheel, mut joint) in &mut wheels {
        let motor = JointMotor::speed(-25.0 * throttle, if throttle == 0.0 { 0.2 } else { 3.0 });
        D::drive(&mut joint, motor, if wheel.steers { 0.5 * across } else { 0.0 });
    }
}

fn patrol<D: Kit>(mut wheels: Query<(&mut Patrol, &mut D::Joint)>, positions: Query<&D::Position>) {
    for (mut patrol, mut joint) in &mut wheels {
        if positions.get(patrol.chassis).is_ok_and(|at| D::lift(**at, 0.0).x * patrol.heading > patrol.reach) {
            patrol.heading = -patrol.heading;
        }
        D::drive(&mut joint, JointMotor::speed(-7.0 * patrol.heading, 1.5), 0.0);
    }
}

/// Writes the vehicle controls only when a key is pressed or released, so that the inspector can edit them too.
fn steer(keys: Res<ButtonInput<KeyCode>>, mut vehicles: Query<&mut VehicleControls>) {
    let has_changed = keys.get_just_pressed().chain(keys.get_just_released()).next().is_some();
    for mut controls in vehicles.iter_mut().filter(|_| has_changed) {
        (controls.steering, controls.throttle) = arrows(&keys).into();
        controls.hand_brake = f32::from(keys.pressed(KeyCode::Space));
    }
}

fn trail(mut bodies: Query<(&Transform, &Paint, &mut Trail)>, mut gizmos: Gizmos) {
    for (transform, paint, mut trail) in &mut bodies {
        if trail.0.last() != Some(&transform.translation) {
            trail.0.push(transform.translation);
        }
        let excess = trail.0.len().saturating_sub(600);
        trail.0.drain(..excess);
        gizmos.linestrip(trail.0.iter().copied(), paint.color());
    }
}
