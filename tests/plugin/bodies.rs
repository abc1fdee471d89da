//! Components, forces, joints, events and bad input.

use bevy::diagnostic::{DiagnosticPath, DiagnosticsPlugin, DiagnosticsStore};
use bevy_torsa::EnergyJump;

use crate::game::*;

in_both! {
    mass_follows_child_colliders,
    pause_and_single_step_act_at_once,
    sleeper_falls_when_its_support_is_replaced_or_edited,
    bad_input_is_ignored_until_it_is_corrected,
    energy_is_a_diagnostic_and_jumps_are_named,
}

#[test]
fn softened_attractor_pulls_from_its_place_after_a_shift_of_the_origin() {
    let mut game = Game::<Dim3>::weightless();
    let body = game.spawn(RigidBody3d::Dynamic);
    let attractor = |position, softening| ForceField3d::SoftenedAttractor { position, strength: 125.0, softening };
    let field = game.spawn(attractor(Vec3::X * 3.0, 4.0));
    bevy_torsa::worlds::ShiftOrigin::by(bevy::math::DVec3::Y).apply(game.world_mut());
    game.steps(1);
    assert_eq!(game.get::<ForceField3d>(field), attractor(vec3(3.0, -1.0, 0.0), 4.0));
    // The acceleration is 125 × 3 / 5³.
    assert_near!(game.velocity(body) * 64.0, Vec3::X * 3.0, 1e-3);
    game.edit(field).insert(attractor(Vec3::ZERO, f32::NAN));
    game.steps(1);
    assert_eq!(game.problems(), [(field, "softening")]);
}

#[test]
fn rod_is_in_tension_under_a_hanging_weight_and_in_compression_under_a_standing_one() {
    for side in [-1.0, 1.0] {
        let mut game = Game::<Dim2>::new();
        let weight = game.spawn((RigidBody2d::Dynamic, Mass(2.0), at(0.0, -side)));
        let rod = game.spawn(Joint2d::rod(None, weight, 1.0));
        game.steps(16);
        assert_near!(game.read(|physics| physics.joint_tension(rod)).unwrap(), side * 2.0 * G, 0.02 * G);
        assert_eq!(game.read(|physics| physics.joint_tension(weight)), None);
    }
}

#[test]
fn force_from_the_forces_set_acts_in_the_same_step_and_is_cleared() {
    let mut game = Game::<Dim2>::weightless();
    game.insert_resource(Time::<Fixed>::from_hz(10.0));
    let body = game.spawn((RigidBody2d::Dynamic, Collider2d::rectangle(1.0, 1.0), Mass(2.0)));
    let push = |mut forces: Single<&mut Forces2d>| forces.apply_at_point(Vec2::Y * 100.0, Vec2::X);
    game.add_systems(FixedUpdate, push.in_set(PhysicsSystems::Forces).run_if(run_once));
    for _ in 0..2 {
        game.steps(1);
        assert_near!(game.velocity(body), Vec2::Y * 5.0, 1e-5);
        assert_near!(game.get::<AngularVelocity2d>(body).0, 30.0, 1e-4);
        assert!(game.get::<Forces2d>(body).is_empty());
    }
}

#[test]
fn impulse_in_the_spawn_tick_meets_the_mass_of_the_children() {
    let mut game = Game::<Dim3>::weightless();
    let mut forces = Forces3d::default();
    forces.apply_impulse(Vec3::Y * 4.0);
    let body = game.spawn((
        RigidBody3d::Dynamic,
        forces,
        children![block::<Dim3>(1.0, 1.0), (block::<Dim3>(1.0, 1.0), at(2.0, 0.0))],
    ));
    game.steps(1);
    assert_eq!(game.velocity(body), Vec3::Y * 2.0);
}

fn mass_follows_child_colliders<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), moving::<D>(0.0, 2.0), children![block::<D>(1.0, 1.0)]));
    let second = game.spawn((block::<D>(1.0, 1.0), at(2.0, 0.0), ChildOf(body)));
    let check = |game: &mut Game<D>, mass: f32, center: f32| {
        game.steps(1);
        assert_eq!(
            (game.get::<InverseMass>(body).0, game.get::<D::ComputedCenterOfMass>(body).at(0)),
            (1.0 / mass, center)
        );
        assert_eq!((game.velocity(body).at(1), game.position(body).at(0)), (2.0, 0.0));
    };
    check(&mut game, 2.0, 1.0);
    game.edit(second).insert(Density(3.0));
    check(&mut game, 4.0, 1.5);
    game.edit(second).despawn();
    check(&mut game, 1.0, 0.0);
}

fn pause_and_single_step_act_at_once<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), moving::<D>(1.0, 0.0)));
    game.steps(10);
    game.world_mut().resource_mut::<PhysicsTime>().paused = true;
    game.steps(5);
    assert_eq!(game.position(body).at(0), 10.0 / 64.0);
    game.world_mut().resource_mut::<PhysicsTime>().step_once();
    game.steps(5);
    assert_eq!((game.position(body).at(0), game.get::<Transform>(body).translation.x), (11.0 / 64.0, 11.0 / 64.0));
}

fn sleeper_falls_when_its_support_is_replaced_or_edited<D: Space>() {
    for in_place in [false, true] {
        let mut game = Game::<D>::new();
        let (support, body) = (
            game.spawn((block::<D>(2.0, 2.0), at(0.0, 1.0))),
            game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.0, 2.5))),
        );
        game.steps(128);
        assert!(game.read(|physics| physics.is_sleeping(body)));
        match in_place {
            true => *game.edit(support).get_mut::<D::Collider>().unwrap() = block::<D>(2.0, 1.0),
            false => _ = game.edit(support).insert(block::<D>(2.0, 1.0)),
        }
        game.steps(128);
        assert_near!(game.position(body).at(1), 2.0, 1e-3);
    }
}

fn bad_input_is_ignored_until_it_is_corrected<D: Space>() {
    type Edit = fn(&mut EntityWorldMut);
    let cases: [(&str, Edit, Edit); 6] = [
        ("velocity", |it| _ = it.insert(moving::<D>(f32::NAN, 0.0)), |it| _ = it.insert(moving::<D>(0.0, 0.0))),
        ("position", |it| _ = it.insert(at(f32::INFINITY, 0.0)), |it| _ = it.insert(at(0.0, 0.0))),
        ("mass", |it| _ = it.insert(Mass(-1.0)), |it| _ = it.remove::<Mass>()),
        ("radius", |it| _ = it.insert(ball::<D>(0.0)), |it| _ = it.insert(ball::<D>(1.0))),
        (
            "scale",
            |it| it.get_mut::<Transform>().unwrap().scale.x = 0.0,
            |it| it.get_mut::<Transform>().unwrap().scale.x = 1.0,
        ),
        (
            "shape",
            |it| _ = it.insert(D::Collider::from(Shape::half_space(v::<D>(0.0, 1.0, 0.0)))),
            |it| _ = it.insert(ball::<D>(1.0)),
        ),
    ];
    for ((field, spoil, correct), age) in cases.into_iter().flat_map(|case| [(case, 0), (case, 3)]) {
        let mut game = Game::<D>::new();
        let (body, other) =
            (game.spawn((dynamic::<D>(), ball::<D>(0.5))), game.spawn((dynamic::<D>(), ball::<D>(0.5), at(9.0, 0.0))));
        game.steps(age);
        spoil(&mut game.edit(body));
        game.steps(64 - age);
        let problems: Vec<_> =
            game.world().resource::<PhysicsProblems>().iter().map(|(entity, error)| (entity, error.field)).collect();
        assert_eq!(problems, [(body, field)]);
        assert!(game.position(body).at(1) > -0.1);
        assert_near!(game.position(other).at(1), -0.5 * G, 1e-4);
        correct(&mut game.edit(body));
        game.steps(64);
        assert!(game.world().resource::<PhysicsProblems>().is_empty() && game.position(body).at(1) < -4.0, "{field}");
    }
}

fn energy_is_a_diagnostic_and_jumps_are_named<D: Space>() {
    let mut game = Game::<D>::with(default(), |app| _ = app.add_plugins(DiagnosticsPlugin));
    game.world_mut().resource_mut::<EnergyMonitor>().enabled = true;
    let bodies = [0.0, 5.0].map(|x| game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(x, 0.0))));
    let jumps = |game: &mut Game<D>, steps: u32| -> Vec<Entity> {
        let step = |_| {
            game.steps(1);
            game.world_mut().resource_mut::<Messages<EnergyJump>>().drain().map(|jump| jump.entity).collect::<Vec<_>>()
        };
        (0..steps).flat_map(step).collect()
    };
    assert_eq!(jumps(&mut game, 64), []);
    let path = DiagnosticPath::new(format!("physics_{}d/kinetic_energy", D::AXES));
    assert_near!(game.world().resource::<DiagnosticsStore>().get_measurement(&path).unwrap().value as f32, G * G, 1e-3);
    for (speed, expected) in [(30.0, &bodies[1..]), (90.0, &[])] {
        game.edit(bodies[1]).insert(moving::<D>(speed, 0.0));
        assert_eq!(jumps(&mut game, 4), expected);
    }
}

#[test]
fn joint_waits_for_its_body_breaks_and_can_be_restored() {
    let mut game = Game::<Dim3>::new();
    let body = game.spawn(at(0.0, -1.0));
    let joint = game.spawn(Joint3d::hinge(None, body, Vec3::X).at(Vec3::ZERO).breaking_above(15.0, f32::INFINITY));
    game.steps(10);
    game.edit(body).insert((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 1.0, 1.0)));
    game.steps(64);
    assert_near!(game.position(body), -Vec3::Y, 1e-3);
    assert_near!(game.read(|physics| physics.joint(joint).unwrap().force()), Vec3::Y * G, 0.01);

    game.edit(body).insert(Mass(2.0));
    game.steps(2);
    assert!(
        game.world().resource::<Messages<JointBroke>>().len() == 1 && game.edit(joint).contains::<PhysicsDisabled>()
    );
    game.steps(16);
    assert!(game.position(body).y < -1.2);
    game.edit(joint).remove::<PhysicsDisabled>().get_mut::<Joint3d>().unwrap().break_force = f32::INFINITY;
    game.steps(64);
    assert_near!(game.position(body), -Vec3::Y, 1e-3);
}

#[test]
fn fields_follow_their_entities() {
    let mut game = Game::<Dim2>::weightless();
    let bodies = [0.0, 5.0].map(|x| game.spawn((RigidBody2d::Dynamic, at(x, 0.0))));
    let field = game.spawn((CustomField2d::new(|sample| (Vec2::Y * sample.mass, 0.0)), ActsOn(vec![bodies[0]])));
    game.steps(64);
    game.edit(field).despawn();
    game.steps(64);
    assert_eq!(bodies.map(|body| game.velocity(body)), [Vec2::Y, Vec2::ZERO]);
}

#[test]
fn meshes_of_a_scene_get_colliders_by_name() {
    let mut game = Game::<Dim3>::with(default(), |app| _ = app.init_resource::<Assets<Mesh>>());
    let mesh = Mesh3d(game.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(2.0)));
    let root = game.spawn((
        SceneColliders3d::default()
            .named("Crate", MeshShape::Hull)
            .named("Arch", MeshShape::Decomposition)
            .named("Grass", None),
        at(0.0, 0.0),
    ));
    for (x, name) in [(0.0, "Wall"), (5.0, "Crate.001"), (10.0, "Arch"), (15.0, "Grass")] {
        game.spawn((Name::new(name), at(x, 0.0), ChildOf(root), children![(mesh.clone(), at(0.0, 0.0))]));
    }
    // The arch's hull stands in while another thread finds its parts, and the scene is not ready until then.
    game.steps(1);
    assert_eq!(game.ray(vec3(10.1, 0.0, 0.2), Vec3::Y), Some(0.0));
    while game.edit(root).contains::<SceneColliders3d>() {
        assert!(game.world().resource::<Messages<SceneCollidersReady>>().is_empty());
        game.steps(1);
    }
    assert_eq!(game.world().resource::<Messages<SceneCollidersReady>>().len(), 1);
    // From the middle, a ray finds the inside of a solid at once, and the surface of a hollow mesh 1 m on.
    assert_eq!(
        [0.0, 5.0, 10.0, 15.0].map(|x| game.ray(vec3(x + 0.1, 0.0, 0.2), Vec3::Y)),
        [Some(1.0), Some(0.0), Some(0.0), None]
    );
}
