//! What a game would naturally write does what it means, or is refused by name.

use std::time::Duration;

use bevy::math::DVec3;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::InsertFromEngine;
use bevy_torsa::worlds::ShiftOrigin;

use crate::game::*;

in_both! {
inverse_mass_counts_and_lasts_however_it_is_given,
inverse_inertia_and_center_count_and_last,
results_that_a_copy_brings_do_not_fix_its_mass,
refused_mass_is_corrected_by_the_next_write,
force_from_a_frame_gives_the_same_impulse_at_any_frame_rate,
fluid_goes_along_with_its_body_and_does_not_lift_it,
collider_that_is_moved_on_a_static_body_trips_a_sensor,
    platform_that_is_moved_from_frames_carries_its_cargo_at_any_frame_rate,
    surface_on_an_entity_with_no_collider_counts_for_those_below,
    explosion_with_no_position_goes_off_at_its_transform,
default_target_is_where_the_body_is,
teleport_of_a_led_body_touches_nothing_on_the_way,
mass_of_a_child_collider_counts,
component_that_needs_a_body_is_refused_without_one,
collider_without_a_body_trips_a_sensor_that_it_is_moved_through,
trigger_does_not_report_the_level_that_it_is_moved_with,
kinematic_body_reports_what_it_passes_through_or_slides_along,
}

fn inverse_inertia<D: Space>(game: &Game<D>, body: Entity) -> f32 {
    torsa::Tensor::entry(**game.world().get::<D::InverseInertia>(body).unwrap(), 0, 0)
}

fn inverse_mass_counts_and_lasts_however_it_is_given<D: Space>() {
    for (given, is_at_spawn) in [0.1, 0.0, 7.0].into_iter().flat_map(|it| [(it, true), (it, false)]) {
        let mut game = Game::<D>::weightless();
        let mut body = game.spawn((dynamic::<D>(), block::<D>(2.0, 2.0)));
        if is_at_spawn {
            body = game.spawn((dynamic::<D>(), block::<D>(2.0, 2.0), InverseMass(given), at(9.0, 0.0)));
        } else {
            game.steps(1);
            game.edit(body).insert(InverseMass(given));
        }
        // A cube's inertia, and a square's, is m a² / 6.
        let check = |game: &mut Game<D>, inverse: f32| {
            game.steps(2);
            assert_near!(game.get::<InverseMass>(body).0, inverse, 1e-6, given, is_at_spawn);
            assert_near!(inverse_inertia(game, body), 1.5 * inverse, 1e-5, given, is_at_spawn);
        };
        check(&mut game, given);
        game.edit(body).insert((Friction::new(0.1), Density(5.0)));
        check(&mut game, given);
        game.edit(body).insert(InverseMass(1.0));
        check(&mut game, 1.0);
        game.edit(body).remove::<(Mass, Density)>();
        check(&mut game, 0.5f32.powi(D::AXES as i32));
    }
}

fn inverse_inertia_and_center_count_and_last<D: Space>() {
    let mut game = Game::<D>::weightless();
    let given = (D::InverseInertia::from(torsa::Tensor::NIL), D::ComputedCenterOfMass::from(v::<D>(0.2, 0.0, 0.0)));
    let early = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), given.clone()));
    let late = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(9.0, 0.0)));
    game.steps(1);
    game.edit(late).insert(given);
    game.steps(1);
    for body in [early, late] {
        game.edit(body).insert(Density(2.0));
        game.steps(1);
        let center = game.get::<D::ComputedCenterOfMass>(body).at(0);
        assert_eq!((game.get::<InverseMass>(body).0, inverse_inertia(&game, body), center), (0.5, 0.0, 0.2));
    }
}

fn results_that_a_copy_brings_do_not_fix_its_mass<D: Space>() {
    let mut game = Game::<D>::weightless();
    let original = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0)));
    game.steps(1);
    let clone = game.edit(original).clone_and_spawn();
    game.edit(clone).insert((Density(4.0), at(5.0, 0.0)));
    let results = (
        game.get::<InverseMass>(original),
        game.get::<D::InverseInertia>(original),
        game.get::<D::ComputedCenterOfMass>(original),
    );
    let loaded = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), Density(9.0), at(10.0, 0.0), results));
    let zeros =
        (InverseMass(0.0), D::InverseInertia::from(torsa::Tensor::NIL), D::ComputedCenterOfMass::from(D::Vector::ZERO));
    let saved_early = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(15.0, 0.0), zeros));
    game.steps(1);
    for body in [clone, loaded, saved_early] {
        game.edit(body).insert(Density(4.0));
        game.steps(1);
        assert_eq!(game.get::<InverseMass>(body).0, 0.25);
    }
}

fn refused_mass_is_corrected_by_the_next_write<D: Space>() {
    type Edit = fn(&mut EntityWorldMut, f32);
    let edits: [(Edit, f32); 2] =
        [(|it, mass| _ = it.insert(Mass(mass)), 0.2), (|it, mass| _ = it.insert(InverseMass(mass)), 5.0)];
    for (edit, expected) in edits {
        let mut game = Game::<D>::weightless();
        let body = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0)));
        game.steps(1);
        for value in [-1.0, 5.0] {
            edit(&mut game.edit(body), value);
            game.steps(2);
            assert_eq!(game.problems().len(), usize::from(value < 0.0));
        }
        assert_near!(game.get::<InverseMass>(body).0, expected, 1e-6);
        assert_near!(inverse_inertia(&game, body), 6.0 * expected, 1e-4);
    }
}

fn target<D: Space>(x: f32, y: f32) -> D::TargetPose {
    D::isometry_of_pose(torsa::Pose::at(v::<D>(x, y, 0.0))).into()
}

fn default_target_is_where_the_body_is<D: Space>() {
    for is_written_early in [false, true] {
        let mut game = Game::<D>::new();
        let parent = game.spawn(at(0.0, -2.0));
        let platform = game.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(4.0, 1.0), target::<D>(0.0, 0.0)));
        game.edit(platform).insert(ChildOf(parent));
        let x = if is_written_early { 0.01 } else { 0.0 };
        game.edit(platform).insert(target::<D>(x, 0.0));
        let cargo = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.0, -1.0)));
        game.steps(32);
        assert_near!(game.position(platform), v::<D>(x, -2.0, 0.0), 1e-6);
        assert_near!(game.position(cargo).at(1), -1.0, 1e-3);
        game.edit(platform).insert(target::<D>(0.0, 0.0));
        game.steps(1);
        assert_near!(game.position(platform), D::Vector::ZERO, 1e-6);
    }
}

fn teleport_of_a_led_body_touches_nothing_on_the_way<D: Space>() {
    let leads: [fn(&mut EntityWorldMut); 2] = [|it| _ = it.insert(Animated), |it| _ = it.insert(target::<D>(1.0, 0.0))];
    for lead in leads {
        let mut game = Game::<D>::weightless();
        let body = game.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(1.0, 1.0)));
        let between = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(10.0, 0.0)));
        lead(&mut game.edit(body));
        game.steps(2);
        game.edit(body).insert(D::Position::from(v::<D>(20.0, 0.0, 0.0)));
        game.steps(4);
        assert_eq!([body, between].map(|it| game.position(it).at(0)), [20.0, 10.0]);
    }
}

fn mass_of_a_child_collider_counts<D: Space>() {
    let mut game = Game::<D>::with(PhysicsPlugin::default().with_length_unit(10.0), |_| {});
    let body = game.spawn((dynamic::<D>(), block::<D>(10.0, 10.0)));
    let child = game.spawn((ball::<D>(3.0), at(20.0, 0.0).with_scale(Vec3::splat(2.0)), Mass(3.0), ChildOf(body)));
    game.steps(1);
    assert_near!(game.get::<InverseMass>(body).0, 0.25, 1e-6);
    assert_near!(game.get::<D::ComputedCenterOfMass>(body).at(0), 15.0, 1e-4);
    game.edit(child).insert(Mass(-1.0));
    let alone = game.spawn((ball::<D>(1.0), Mass(1.0), at(500.0, 0.0)));
    game.steps(1);
    assert!(game.problems().contains(&(child, "mass")) && game.problems().contains(&(alone, "Mass")));
}

fn component_that_needs_a_body_is_refused_without_one<D: Space>() {
    let mut game = Game::<D>::new();
    let body = game.spawn((dynamic::<D>(), ball::<D>(1.0), Mass(2.0)));
    let part = game.spawn((ball::<D>(1.0), GravityScale(0.0), ChildOf(body)));
    let loose = game.spawn((moving::<D>(1.0, 0.0), at(9.0, 0.0)));
    game.steps(1);
    assert!(game.problems().contains(&(part, "GravityScale")) && game.problems().contains(&(loose, "velocity")));
    game.edit(part).despawn();
    game.edit(loose).insert(dynamic::<D>());
    game.edit(body).remove::<D::RigidBody>();
    game.steps(1);
    assert_eq!(game.problems(), []);
}

#[test]
fn joint_to_a_part_or_with_a_setting_that_it_cannot_have_is_refused() {
    let mut game = Game::<Dim3>::new();
    let body = game.spawn(RigidBody3d::Dynamic);
    let part = game.spawn((Collider3d::sphere(1.0), ChildOf(body)));
    let generic = JointKind3d::Generic { slides: [JointAxis::LOCKED; 3], turns: [JointAxis::FREE; 3] };
    let cases = [
        (Joint3d::ball(None, part), "joint"),
        (Joint3d::new(None, body, generic).with_limits(0.0, 1.0), "limits"),
        (Joint3d::fixed(None, body).with_motor(JointMotor::position(0.2, 1.0)), "motor"),
        (Joint3d::hinge(None, body, Vec3::Z).with_ball_motor(BallMotor3d::spin(Vec3::X, 1.0)), "ball motor"),
    ];
    for (joint, field) in cases {
        let joint = game.spawn(joint);
        game.steps(1);
        assert_eq!(game.problems(), [(joint, field)]);
        game.edit(joint).despawn();
    }
    let field = game.spawn((ForceField3d::Gravity(Vec3::X), ActsOn(vec![part, body])));
    game.steps(64);
    assert_eq!(game.problems(), [(field, "force field")]);
    assert_near!(game.velocity(body).x, 1.0, 1e-3);
}

fn collider_without_a_body_trips_a_sensor_that_it_is_moved_through<D: Space>() {
    for speeds in [[0.1, 0.0], [0.0, -0.1], [0.05, -0.05]] {
        let mut game = Game::<D>::new();
        let both =
            [game.spawn((ball::<D>(0.5), at(0.0, 0.0))), game.spawn((block::<D>(1.0, 1.0), Sensor, at(3.0, 0.0)))];
        for (step, expected) in
            (0..60).map(|step| (step, &[true, false][..usize::from(step > 22) + usize::from(step > 42)]))
        {
            both.into_iter()
                .zip(speeds)
                .for_each(|(it, speed)| game.edit(it).get_mut::<Transform>().unwrap().translation.x += speed);
            game.steps(1);
            assert!(
                [19, 20, 21, 22, 39, 40, 41, 42].contains(&step) || game.touches() == expected,
                "{speeds:?} {step}"
            );
        }
    }
}

fn trigger_does_not_report_the_level_that_it_is_moved_with<D: Space>() {
    let mut game = Game::<D>::new();
    let parts = children![block::<D>(20.0, 1.0), (block::<D>(2.0, 2.0), Sensor, at(4.0, 1.0))];
    let level = game.spawn((Transform::IDENTITY, parts));
    game.steps(2);
    game.edit(level).insert(at(30.0, 7.0).with_rotation(Quat::from_rotation_z(0.8)));
    game.steps(2);
    assert_eq!(game.touches(), [false; 0]);
}

fn kinematic_body_reports_what_it_passes_through_or_slides_along<D: Space>() {
    for (other, height) in [(BodyKind::Static, 0.0), (BodyKind::Static, 1.0), (BodyKind::Kinematic, 0.3)] {
        let mut game = Game::<D>::new();
        game.spawn((kind::<D>(other), block::<D>(3.0, 1.0), at(3.0, 0.1)));
        let motion = (at(0.0, 0.1 + height), moving::<D>(3.0, 0.0));
        let body = game.spawn((kind::<D>(BodyKind::Kinematic), block::<D>(1.0, 1.0), motion));
        for expected in [&[true][..], &[true, false]] {
            game.steps(64);
            assert_eq!(game.touches(), expected, "{other:?} {height}");
        }
        assert_near!(game.position(body).at(0), 6.0, 1e-4);
    }
}

#[test]
fn character_reports_the_wall_that_it_walks_into() {
    let mut game = Game::<Dim2>::weightless();
    game.spawn((Collider2d::rectangle(1.0, 9.0), at(2.0, 0.0)));
    let hero = game.spawn((Character2d::top_down(), Collider2d::circle(0.4)));
    for (speed, expected) in [(3.0, &[true][..]), (-3.0, &[true, false])] {
        game.edit(hero).get_mut::<Character2d>().unwrap().walk(Vec2::X * speed);
        game.steps(64);
        assert_eq!(game.touches(), expected);
    }
}

#[test]
fn meshes_that_come_late_get_their_colliders() {
    let mut game = Game::<Dim2>::with(default(), |app| _ = app.init_resource::<Assets<Mesh>>());
    let mut meshes = game.world_mut().resource_mut::<Assets<Mesh>>();
    let (ready, reserved) = (meshes.add(Rectangle::new(1.0, 1.0)), meshes.reserve_handle());
    let root = game.spawn((SceneColliders2d::default().named("Grass", None), Transform::IDENTITY));
    let empty = game.spawn((Mesh2d(reserved.clone()), ChildOf(root)));
    game.steps(3);
    let child = game.spawn((Mesh2d(ready.clone()), ChildOf(root)));
    let grass = game.spawn((Name::new("Grass"), Mesh2d(ready.clone()), ChildOf(root)));
    let (branch, stranger) = (game.spawn(Transform::IDENTITY), game.spawn(Mesh2d(ready.clone())));
    let leaf = game.spawn((Mesh2d(ready), ChildOf(branch)));
    game.edit(branch).insert(ChildOf(root));
    game.steps(3);
    game.world_mut().resource_mut::<Assets<Mesh>>().insert(&reserved, Circle::new(1.0).into()).unwrap();
    game.steps(1);
    let have = [empty, child, leaf, grass, stranger].map(|entity| game.edit(entity).contains::<Collider2d>());
    assert_eq!(have, [true, true, true, false, false]);

    // A restore inserts each parent again, which must not bring back a collider that the game has removed.
    game.edit(leaf).remove::<Collider2d>();
    for _ in 0..2 {
        game.edit(leaf).insert(ChildOf(branch));
        game.edit(branch).insert(ChildOf(root));
        game.steps(2);
    }
    assert!(!game.edit(leaf).contains::<Collider2d>());
}

fn force_from_a_frame_gives_the_same_impulse_at_any_frame_rate<D: Space>() {
    fn push<const WHICH: usize>(bodies: [Entity; 2]) -> impl FnMut(Query<AnyOf<(&mut Forces2d, &mut Forces3d)>>) {
        move |mut forces| {
            let (plane, space) = forces.get_mut(bodies[WHICH]).unwrap();
            plane.into_iter().for_each(|mut it| it.apply(Vec2::X * 6.0));
            space.into_iter().for_each(|mut it| it.apply_at_local_point(Vec3::X * 6.0, Vec3::ZERO));
        }
    }
    for rate in [20, 47, 60, 144, 240] {
        let mut game = Game::<D>::weightless();
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        let bodies = [0.0, 5.0].map(|y| game.spawn((dynamic::<D>(), Mass(2.0), at(0.0, y))));
        game.add_systems(Update, push::<0>(bodies)).add_systems(FixedPostUpdate, push::<1>(bodies));
        game.steps(2 * rate);
        // v = F t / m, less the first frame, in which nothing had been applied, and the last step, which may still be due.
        let lag = 1.0 / rate as f32 + 2.0 / 64.0;
        bodies
            .into_iter()
            .for_each(|body| assert_near!(game.velocity(body).at(0), 3.0 * (2.0 - 0.5 * lag), 1.5 * lag, rate));
    }
}

#[test]
fn pending_force_is_the_same_after_a_restore_and_does_not_pile_up_in_a_pause() {
    let mut game = Game::<Dim2>::weightless();
    let body = game.spawn(RigidBody2d::Dynamic);
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 256));
    game.steps(1);
    let push = move |game: &mut Game<Dim2>| game.edit(body).get_mut::<Forces2d>().unwrap().apply(Vec2::X * 256.0);
    push(&mut game);
    let snapshot = PhysicsSnapshot2d::save(game.world_mut()).unwrap();
    for rate in [256, 32] {
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        snapshot.restore(game.world_mut());
        game.steps(8);
        assert_near!(game.velocity(body).x, 1.0, 1e-5, rate);
    }
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    for _ in 0..5 {
        push(&mut game);
        game.steps(1);
    }
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.steps(2);
    assert_near!(game.velocity(body).x, 1.0, 1e-5);
}

fn fluid_goes_along_with_its_body_and_does_not_lift_it<D: Space>() {
    for speed in [3.0, -11.0] {
        let mut game = Game::<D>::new();
        let ship = game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), GravityScale(0.0), moving::<D>(speed, 0.0)));
        let pool = game.spawn((at(0.0, 5.0), ChildOf(ship)));
        game.edit(pool).insert_fluid(&torsa::fluid::Fluid::<D>::water(D::Vector::splat(8.0)));
        let float = game.spawn((dynamic::<D>(), ball::<D>(0.5), Density(500.0), moving::<D>(speed, 0.0), at(1.0, 5.0)));
        game.steps(256);
        // A ball of half the water's density floats with its centre at the surface.
        assert_near!(game.position(ship), v::<D>(4.0 * speed, 0.0, 0.0), 1e-3);
        assert_near!(game.position(float), v::<D>(4.0 * speed + 1.0, 5.0, 0.0), 0.02);

        // The pool stops with its ship, and all comes to rest.
        [ship, float].into_iter().for_each(|body| _ = game.edit(body).insert(moving::<D>(0.0, 0.0)));
        game.steps(256);
        assert_near!(game.position(float), v::<D>(4.0 * speed + 1.0, 5.0, 0.0), 0.02);
        assert!(game.read(|physics| physics.is_sleeping(ship) && physics.is_sleeping(float)));
    }
}

fn collider_that_is_moved_on_a_static_body_trips_a_sensor<D: Space>() {
    let mut game = Game::<D>::new();
    game.spawn((block::<D>(1.0, 1.0), Sensor, at(3.0, 0.0)));
    let level = game.spawn(kind::<D>(BodyKind::Static));
    let door = game.spawn((ball::<D>(0.5), ChildOf(level)));
    for x in [0.0, 3.0, 6.0] {
        game.edit(door).insert(at(x, 0.0));
        game.steps(2);
    }
    assert_eq!(game.touches(), [true, false]);
}

#[test]
fn gravity_that_is_given_is_never_scaled() {
    for strength in [9.8, 9.81] {
        let mut game = Game::<Dim2>::with(Physics2dPlugin::default().with_length_unit(100.0), |_| {});
        game.insert_resource(PhysicsSettings2d::default().with_gravity(Vec2::NEG_Y * strength));
        let body = game.spawn(RigidBody2d::Dynamic);
        game.steps(64);
        assert_near!(game.velocity(body).y, -strength, 1e-3);
    }
}

#[test]
fn impulse_at_a_point_is_the_same_across_a_shift_of_the_origin() {
    let spins = [0.0, 2048.0].map(|offset| {
        let mut game = Game::<Dim3>::weightless();
        let body = game.spawn((RigidBody3d::Dynamic, Collider3d::cuboid(1.0, 1.0, 1.0)));
        game.steps(1);
        game.edit(body).get_mut::<Forces3d>().unwrap().apply_impulse_at_point(Vec3::Y, Vec3::X * 0.5);
        ShiftOrigin::by(DVec3::X * offset).apply(game.world_mut());
        game.steps(1);
        game.get::<AngularVelocity3d>(body).0
    });
    spins.into_iter().for_each(|spin| assert_near!(spin, Vec3::Z * 3.0, 1e-4));
}

fn platform_that_is_moved_from_frames_carries_its_cargo_at_any_frame_rate<D: Space>() {
    #[derive(Component)]
    struct Glides;
    for rate in [20, 30, 47, 60, 144, 240] {
        let mut game = Game::<D>::new();
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        let platform = |y| (kind::<D>(BodyKind::Kinematic), block::<D>(8.0, 1.0), at(0.0, y));
        let holder = game.spawn((Glides, at(0.0, 0.0)));
        let platforms = [
            game.spawn((platform(0.0), Animated, Glides)),
            game.spawn((platform(5.0), Animated, ChildOf(holder))),
            game.spawn((platform(10.0), D::TargetPose::from(D::isometry_of_pose(torsa::Pose::IDENTITY)))),
        ];
        let crates = [1.0, 6.0, 11.0].map(|y| game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.0, y))));
        game.steps(rate / 4);
        let glide = |mut all: Query<&mut Transform, With<Glides>>,
                     mut target: Single<&mut D::TargetPose>,
                     time: Res<Time>| {
            all.iter_mut().for_each(|mut transform| transform.translation.x += 2.0 * time.delta_secs());
            let pose = D::pose(***target);
            ***target = D::isometry_of_pose(torsa::Pose::at(pose.position + v::<D>(2.0 * time.delta_secs(), 0.0, 0.0)));
        };
        game.add_systems(Update, glide);
        game.steps(2 * rate);
        let offsets = |game: &Game<D>| [0, 1, 2].map(|i| game.position(crates[i]) - game.position(platforms[i]));
        let before = offsets(&game);
        for _ in 0..4 * rate {
            game.steps(1);
            platforms.into_iter().for_each(|it| assert_near!(game.velocity(it).at(0), 2.0, 0.05, rate));
        }
        offsets(&game).into_iter().zip(before).for_each(|(now, before)| assert_near!(now, before, 0.01, rate));
        // The game's own sum is not disturbed, and the bodies are within two frames and a step of it.
        assert_near!(game.get::<Transform>(platforms[0]).translation.x, 12.0, 1e-3, rate);
        let lag = 2.0 * (2.0 / rate as f32 + 2.0 / 64.0);
        platforms.into_iter().for_each(|it| assert_near!(game.position(it).at(0), 12.0 - 0.5 * lag, 0.5 * lag, rate));
    }
}

fn surface_on_an_entity_with_no_collider_counts_for_those_below<D: Space>() {
    let mut game = Game::<D>::new();
    let level = game.spawn((Friction::new(0.1), Restitution::new(0.3), at(0.0, 0.0)));
    let room = game.spawn((Friction::new(0.2), ChildOf(level)));
    let wall = game.spawn((ball::<D>(0.5), Friction::new(0.9), ChildOf(room)));
    let shelf = game.spawn((ball::<D>(0.5), ChildOf(wall)));
    let zone = game.spawn((kind::<D>(BodyKind::Kinematic), Sensor, ChildOf(level)));
    let part = game.spawn((ball::<D>(0.5), ChildOf(zone)));
    let probe = game.spawn((kind::<D>(BodyKind::Kinematic), ball::<D>(0.5), Sensor));
    let solid = game.spawn((ball::<D>(0.5), ChildOf(probe)));
    let surfaces = |game: &mut Game<D>| {
        game.steps(1);
        [wall, shelf, part, solid].map(|entity| {
            let options =
                game.read(|it| it.engine().collider(it.collider_id(entity).unwrap()).unwrap().options().clone());
            (options.material.coefficients.sliding_friction, options.material.coefficients.restitution, options.sensor)
        })
    };
    assert_eq!(surfaces(&mut game), [(0.9, 0.3, false), (0.2, 0.3, false), (0.6, 0.0, true), (0.6, 0.0, false)]);
    game.edit(room).remove::<Friction>();
    assert_eq!(surfaces(&mut game)[1].0, 0.1);
}

fn explosion_with_no_position_goes_off_at_its_transform<D: Space>() {
    let mut game = Game::<D>::weightless();
    let bodies = [2.0, 22.0].map(|x| game.spawn((dynamic::<D>(), ball::<D>(0.5), at(x, 0.0))));
    game.spawn((D::Explosion::from(torsa::fluid::Explosion::new(D::Vector::ZERO, 8.0, 1.0)), at(20.0, 0.0)));
    game.steps(2);
    assert_eq!(bodies.map(|body| game.velocity(body).at(0) > 0.0), [false, true]);
}

#[test]
fn rope_at_a_point_runs_from_there_to_its_body() {
    let mut game = Game::<Dim2>::new();
    let lamp = game.spawn((RigidBody2d::Dynamic, at(3.0, 4.0)));
    game.spawn(Joint2d::rope(None, lamp, 2.0).at(vec2(3.0, 5.0)));
    game.steps(128);
    assert_near!(game.position(lamp), vec2(3.0, 3.0), 0.01);
}

#[test]
fn mass_of_a_kinematic_character_gives_it_its_strength() {
    // The crate's friction is 0.6 × 50 kg, and a character pushes with twice its weight.
    for (mass, moves) in [(10.0, false), (20.0, true)] {
        let mut game = Game::<Dim2>::new();
        game.floor();
        let load = game.spawn((RigidBody2d::Dynamic, Collider2d::rectangle(3.0, 2.0), Mass(50.0), at(2.0, 1.0)));
        let hero = game.spawn((Character2d::default(), Collider2d::capsule(0.4, 1.0), Mass(mass), at(0.0, 0.91)));
        game.edit(hero).get_mut::<Character2d>().unwrap().walk(Vec2::X);
        game.steps(128);
        assert_eq!(game.position(load).x > 2.5, moves, "{}", game.position(load));
    }
}
