//! Tells Tnua where a character is, and what is under it and around it.

use bevy::prelude::*;
use bevy_tnua_physics_integration_layer::data_for_backends::*;
use bevy_torsa::engine::{Body, Collider, Dimension, Hit, Linear, Pose, Rotation, Shape, ShapeData};
use bevy_torsa::{Physics, Space};

use crate::spin_in_space;

/// The shape that a character casts to find the ground, in place of a ray. A shape that is slightly narrower than the
/// character lets it stand on a ledge.
#[derive(Component, Clone, Debug)]
pub struct TnuaTorsaSensorShape<D: Space>(pub Shape<D>);

impl<D: Space> TnuaTorsaSensorShape<D> {
    /// Creates the sensor shape from a `Collider2d` or a `Collider3d`.
    pub fn new(collider: D::Collider) -> Self {
        Self(Shape::clone(&collider))
    }
}

/// Returns the world's gravity, multiplied by the body's gravity scale.
pub fn gravity_on<D: Space>(physics: &Physics<D>, body: &Body<D>) -> D::Vector {
    physics.engine().settings().gravity * body.options().gravity_scale
}

fn is_sensing(toggle: Option<&TnuaToggle>) -> bool {
    toggle != Some(&TnuaToggle::Disabled)
}

pub fn track_bodies<D: Space>(
    physics: Physics<D>,
    mut trackers: Query<(Entity, &mut TnuaRigidBodyTracker, Option<&TnuaToggle>, Option<&TnuaGravity>)>,
) {
    for (entity, mut tracker, toggle, gravity) in &mut trackers {
        let physics = physics.in_world_of(entity);
        let Some(body) = physics.body(entity).filter(|_| is_sensing(toggle)) else { continue };
        *tracker = TnuaRigidBodyTracker {
            translation: D::lift(body.pose().position, 0.0),
            rotation: D::to_quat(body.pose().rotation),
            velocity: D::lift(body.velocity(), 0.0),
            angvel: spin_in_space::<D>(body.angular_velocity()),
            gravity: gravity.map_or(D::lift(gravity_on(&physics, body), 0.0), |own| own.0),
        };
    }
}

pub fn sense_ground<D: Space>(
    physics: Physics<D>,
    mut sensors: Query<(&mut TnuaProximitySensor, &TnuaSensorOf, Option<&mut TnuaGhostSensor>)>,
    owners: Query<(Option<&TnuaToggle>, Option<&TnuaTorsaSensorShape<D>>)>,
    (ghosts, no_platforms): (Query<(), With<TnuaGhostPlatform>>, Query<(), With<TnuaNotPlatform>>),
) {
    for (mut sensor, &TnuaSensorOf(owner), ghost_sensor) in &mut sensors {
        let physics = physics.in_world_of(owner);
        let engine = physics.engine();
        let Some((body, (toggle, shape))) = physics.body(owner).zip(owners.get(owner).ok()) else { continue };
        if !is_sensing(toggle) {
            continue;
        }
        let origin = body.pose().transform_point(D::flatten(sensor.cast_origin));
        let direction = D::flatten(*sensor.cast_direction);
        let (mut ground, mut found_ghosts, mut passed) = (None, Vec::new(), Vec::new());
        let stops = |collider: &Collider<D>| {
            let is_dropped_through = collider.options().one_way.is_some() && body.options().drops_through;
            let id = physics.collider_id(Entity::from_bits(collider.tag())).filter(|_| !is_dropped_through);
            id.is_some_and(|id| body.colliders().iter().any(|&own| engine.can_collide(own, id)))
        };
        // Each cast ignores the colliders that the earlier casts hit.
        while ground.is_none() {
            let filter = |collider: &Collider<D>| {
                let entity = Entity::from_bits(collider.tag());
                let is_platform = || ghosts.contains(entity) || stops(collider);
                !passed.contains(&entity) && !no_platforms.contains(entity) && is_platform()
            };
            let hit = match shape {
                Some(TnuaTorsaSensorShape(shape)) => {
                    let pose = Pose::new(origin, D::from_quat(sensor.cast_shape_rotation).0);
                    engine.queries().cast_shape(shape, pose, direction, sensor.cast_range, &filter)
                }
                None => engine.queries().cast_ray(origin, direction, sensor.cast_range, &filter),
            };
            let Some(output) = hit.and_then(|hit| output_for(&physics, &hit)) else { break };
            passed.push(output.entity);
            // A collider that the cast starts inside is not ground. It may be a one-way platform in mid-jump.
            match (output.proximity > 0.0, ghosts.contains(output.entity)) {
                (true, true) => found_ghosts.push(output),
                (true, false) => ground = Some(output),
                (false, _) => {}
            }
        }
        sensor.output = ground;
        if let Some(mut ghost_sensor) = ghost_sensor {
            ghost_sensor.0 = found_ghosts;
        }
    }
}

fn output_for<D: Space>(physics: &Physics<D>, hit: &Hit<D>) -> Option<TnuaProximitySensorOutput> {
    let collider = physics.engine().collider(hit.collider)?;
    let body = physics.engine().body(collider.body())?;
    let belt = physics.engine().collider_pose(hit.collider)?.rotation.rotate(collider.options().surface_velocity);
    Some(TnuaProximitySensorOutput {
        entity: Entity::from_bits(collider.tag()),
        proximity: hit.distance,
        normal: Dir3::new(D::lift(hit.normal, 0.0)).ok()?,
        entity_linvel: D::lift(body.velocity_at(hit.point) + belt, 0.0),
        entity_angvel: spin_in_space::<D>(body.angular_velocity()),
    })
}

pub fn scan_for_obstacles<D: Space>(
    physics: Physics<D>,
    mut radars: Query<(Entity, &mut TnuaObstacleRadar, Option<&TnuaGravity>)>,
) {
    for (entity, mut radar, gravity) in &mut radars {
        let physics = physics.in_world_of(entity);
        let Some(body) = physics.body(entity) else { continue };
        let down = gravity.map_or(D::lift(gravity_on(&physics, body), 0.0), |own| own.0);
        let up = Dir3::new(-down).unwrap_or(Dir3::Y);
        radar.pre_marking_update(entity, D::lift(body.pose().position, 0.0), up);
        let Ok(reach) = Shape::from_data(&cylinder::<D>(radar.radius, radar.height)) else { continue };
        let pose = Pose::new(body.pose().position, D::from_quat(Quat::from_rotation_arc(Vec3::Y, *up)).0);
        let engine = physics.engine();
        for id in engine.queries().overlap_shape(&reach, pose, &|other| Some(other.body()) != physics.body_id(entity)) {
            engine.collider(id).into_iter().for_each(|collider| radar.mark_seen(Entity::from_bits(collider.tag())));
        }
    }
}

/// Returns a cylinder, or its rectangular cross-section in 2D.
fn cylinder<D: Dimension>(radius: f32, height: f32) -> ShapeData<D> {
    match D::Vector::LEN {
        2 => ShapeData::Box(D::Vector::from_fn(|axis| [2.0 * radius, height][axis])),
        _ => ShapeData::Cylinder { radius, height },
    }
}
