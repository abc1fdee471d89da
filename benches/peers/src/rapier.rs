//! Rapier through its Bevy plugin, with its own remedies switched on where the scene calls for them.

macro_rules! engine {
    ($dim:ident, $krate:ident, $joint:expr, $cuboid:expr, $cylinder:expr, $mesh:expr) => {
        pub mod $dim {
            use crate::scene::{Joint, Kind, Scene, Shape};
            use crate::space::{self, $dim::*};
            use bevy::prelude::{App, ChildOf, Entity, Transform, World};
            use $krate::prelude::*;
            use $krate::rapier::dynamics::IntegrationParameters;

            pub const ENGINE: crate::plugin::Engine = crate::plugin::Engine { install, spawn, read };

            fn install(app: &mut App, scene: &Scene) {
                let mut integration_parameters = IntegrationParameters::default();
                if let Some(substeps) = scene.substeps {
                    integration_parameters.num_solver_iterations = substeps as usize;
                }
                let rapier_configuration =
                    RapierConfiguration { gravity: vector(&scene.gravity), ..RapierConfiguration::new(1.0) };
                let context = RapierContextInitialization::InitializeDefaultRapierContext {
                    integration_parameters,
                    rapier_configuration,
                    broad_phase_optimization_strategy: Default::default(),
                };
                app.insert_resource(TimestepMode::Fixed { dt: (1.0 / scene.hz) as f32, substeps: 1 }).add_plugins(
                    RapierPhysicsPlugin::<NoUserData>::default().with_custom_initialization(context).in_fixed_schedule(),
                );
            }

            fn collider(shape: &Shape) -> Collider {
                let points = |points: &[Vec<f32>]| points.iter().map(|p| vector(p)).collect::<Vec<_>>();
                match shape {
                    Shape::Ball(radius) => Collider::ball(*radius),
                    Shape::Box(size) => $cuboid(size),
                    Shape::Capsule { radius, length } => Collider::capsule_y(length / 2.0, *radius),
                    Shape::Hull(hull) => Collider::convex_hull(&points(hull)).expect("a hull with volume"),
                    Shape::Mesh { vertices, indices } => $mesh(points(vertices), indices),
                    Shape::Cylinder { radius, height } => $cylinder(*radius, *height),
                    Shape::Compound(parts) => Collider::compound(
                        parts.iter().map(|it| (vector(&it.position), rotation(&None), collider(&it.shape))).collect(),
                    ),
                }
            }

            fn spawn(world: &mut World, scene: &Scene) -> Vec<Entity> {
                let mut entities = Vec::new();
                for body in &scene.bodies {
                    let mut entity = world.spawn((
                        space::transform(body),
                        collider(&body.shape),
                        ColliderMassProperties::Density(body.density),
                        Friction::new(body.friction),
                        Restitution::new(body.restitution),
                    ));
                    let velocity = Velocity { linear: vector(&body.velocity), angular: spin(body) };
                    match body.kind {
                        Kind::Dynamic => entity.insert((RigidBody::Dynamic, velocity)),
                        Kind::Kinematic => entity.insert((RigidBody::KinematicVelocityBased, velocity)),
                        // A bare collider is the cheaper static body, but cannot hold a joint.
                        Kind::Static if scene.joints.is_empty() => &mut entity,
                        Kind::Static => entity.insert(RigidBody::Fixed),
                    };
                    if !scene.sleeping {
                        entity.insert(Sleeping::disabled());
                    }
                    if !body.collides {
                        entity.insert(CollisionGroups::new(Group::NONE, Group::NONE));
                    }
                    if body.bullet {
                        entity.insert(Ccd::enabled());
                    }
                    entities.push(entity.id());
                }
                for joint in &scene.joints {
                    let link = joint.link();
                    let [a, b] = &link.bodies;
                    let mut data: GenericJoint = $joint(joint, link.rotations.each_ref().map(rotation));
                    data.set_local_anchor1(vector(&link.anchors[0])).set_local_anchor2(vector(&link.anchors[1]));
                    data.set_contacts_enabled(false);
                    if let Some(limits) = link.limits.or(link.twist.map(|twist| twist.limits)) {
                        data.set_limits(JointAxis::AngX, limits);
                    }
                    if let Some(motor) = link.motor {
                        data.set_motor_velocity(JointAxis::AngX, motor.speed, 1e4);
                        data.set_motor_max_force(JointAxis::AngX, motor.max_force);
                    }
                    // An entity holds one joint, so a body's further joints live on its children.
                    let joint = ImpulseJoint::new(entities[*a], TypedJoint::GenericJoint(data));
                    if world.entity(entities[*b]).contains::<ImpulseJoint>() {
                        world.spawn((joint, ChildOf(entities[*b])));
                    } else {
                        world.entity_mut(entities[*b]).insert(joint);
                    }
                }
                entities
            }

            pub fn cast_rays(scene: &Scene) -> serde_json::Value {
                let mut app = crate::plugin::host(ENGINE, scene, 1).app;
                app.update();
                let cast = |context: ReadRapierContext| {
                    let (context, start) = (context.single().expect("one context"), std::time::Instant::now());
                    let rays = (0..crate::probes::RAYS).map(crate::probes::ray).map(|(origin, way)| [origin, way].map(|it| vector(&it.to_array())));
                    let hits = rays.filter_map(|[origin, way]| context.cast_ray_and_get_normal(origin, way.normalize(), 1e3, true, QueryFilter::default())).count();
                    serde_json::json!({ "hits": hits, "ms": start.elapsed().as_secs_f64() * 1e3 })
                };
                app.world_mut().run_system_cached(cast).expect("the plugin is there")
            }

            fn read(world: &World, entity: Entity) -> serde_json::Value {
                let (pose, velocity) = world.entity(entity).components::<(&Transform, Option<&Velocity>)>();
                let velocity = velocity.copied().unwrap_or_default();
                state(pose, velocity.linear, velocity.angular)
            }
        }
    };
}

engine!(
    d2,
    bevy_rapier2d,
    |joint: &Joint, [first, second]: [f32; 2]| {
        let locked = match joint {
            Joint::Fixed(_) => JointAxesMask::LOCKED_FIXED_AXES,
            _ => JointAxesMask::LOCKED_REVOLUTE_AXES,
        };
        GenericJointBuilder::new(locked).local_basis1(first).local_basis2(second).build()
    },
    |s: &[f32]| Collider::cuboid(s[0] / 2.0, s[1] / 2.0),
    |_: f32, _: f32| -> Collider { panic!("a cylinder needs three dimensions") },
    |vertices, edges: &[Vec<u32>]| {
        let edges = edges.iter().map(|e| [e[0], e[1]]).collect();
        Collider::from(bevy_rapier2d::rapier::geometry::ColliderBuilder::oriented_polyline(vertices, Some(edges)).shape)
    }
);
engine!(
    d3,
    bevy_rapier3d,
    |joint: &Joint, frames: [bevy::prelude::Quat; 2]| {
        let locked = match joint {
            Joint::Fixed(_) => JointAxesMask::LOCKED_FIXED_AXES,
            Joint::Hinge(_) => JointAxesMask::LOCKED_REVOLUTE_AXES,
            Joint::Pin(_) | Joint::Ball(_) => JointAxesMask::LOCKED_SPHERICAL_AXES,
        };
        // Rapier's main axis is x, and the file's is z.
        let [first, second] = frames.map(|it| it * bevy::prelude::Quat::from_rotation_y(-std::f32::consts::FRAC_PI_2));
        let builder = GenericJointBuilder::new(locked).local_basis1(first).local_basis2(second);
        match joint.link().max_swing {
            Some(angle) => {
                builder.coupled_axes(JointAxesMask::ANG_Y | JointAxesMask::ANG_Z).limits(JointAxis::AngY, [0.0, angle])
            }
            None => builder,
        }
        .build()
    },
    |s: &[f32]| Collider::cuboid(s[0] / 2.0, s[1] / 2.0, s[2] / 2.0),
    |radius: f32, height: f32| Collider::cylinder(height / 2.0, radius),
    |vertices, faces: &[Vec<u32>]| Collider::trimesh_with_flags(
        vertices,
        faces.iter().map(|f| [f[0], f[1], f[2]]).collect(),
        TriMeshFlags::FIX_INTERNAL_EDGES,
    )
    .expect("a valid mesh")
);

/// With stairs and snapping to the ground, which Torsa's controller always has.
pub fn walk(scene: &crate::scene::Scene) -> serde_json::Value {
    use bevy_rapier3d::prelude::*;

    use crate::probes;

    let mut app = crate::plugin::host(d3::ENGINE, scene, 1).app;
    app.update();
    let controller =
        KinematicCharacterController { autostep: Some(CharacterAutostep::default()), ..Default::default() };
    for place in (0..probes::CHARACTERS).map(probes::start).map(bevy::prelude::Transform::from_translation) {
        app.world_mut().spawn((
            RigidBody::KinematicPositionBased,
            Collider::capsule_y(0.5, 0.4),
            controller.clone(),
            place,
        ));
    }
    let (mut controllers, start) =
        (app.world_mut().query::<&mut KinematicCharacterController>(), std::time::Instant::now());
    for step in 0..probes::WALK_STEPS {
        let motion = probes::velocity(step).with_y(-2.0) / scene.hz as f32;
        controllers.iter_mut(app.world_mut()).for_each(|mut controller| controller.translation = Some(motion));
        app.update();
    }
    let ms = start.elapsed().as_secs_f64() * 1e3 / f64::from(probes::WALK_STEPS);
    let standing = app
        .world_mut()
        .query::<&KinematicCharacterControllerOutput>()
        .iter(app.world())
        .filter(|it| it.grounded)
        .count();
    serde_json::json!({ "ms": ms, "standing": standing })
}
