//! Hierarchies, scale, interpolation and pixels.

use std::time::Duration;

use bevy::time::TimeUpdateStrategy;

use crate::game::*;

in_both! {
    parents_place_their_colliders_from_the_first_step,
    parent_scale_is_applied_once,
    body_below_a_body_keeps_its_own_path,
    motion_is_the_same_and_smooth_at_any_frame_rate,
    teleport_does_not_smear,
    queries_see_new_and_moved_colliders,
    game_in_pixels_matches_the_game_in_metres,
}

fn parents_place_their_colliders_from_the_first_step<D: Space>() {
    for scale in [Vec3::splat(2.0), vec3(-1.0, 1.0, 1.0), vec3(2.0, -2.0, 2.0)] {
        let mut game = Game::<D>::with(default(), |app| _ = app.add_plugins(TransformPlugin));
        game.set_gravity(default());
        let turned = |x, y, angle| at(x, y).with_rotation(Quat::from_rotation_z(angle));
        let parent = game.spawn(turned(3.0, 1.0, 0.7).with_scale(scale));
        let body = game.spawn((dynamic::<D>(), turned(2.0, -1.0, 0.4), ChildOf(parent)));
        let collider = game.spawn((block::<D>(2.0, 0.2), turned(1.0, 1.0, -0.9), ChildOf(body)));
        game.steps(1);
        game.edit(body).insert((moving::<D>(1.0, 2.0), NoInterpolation));
        for _ in 0..2 {
            let drawn = game.get::<GlobalTransform>(collider);
            for (x, y, inside) in [(0.95, 0.08, true), (-0.95, -0.08, true), (1.05, 0.0, false), (0.9, 0.12, false)] {
                let point = D::flatten(drawn.transform_point(vec3(x, y, 0.0)));
                assert_eq!(
                    game.read(|physics| physics.overlap_point(point, &default())) == [collider],
                    inside,
                    "{scale} {x}"
                );
            }
            game.steps(64);
        }
    }
}

fn parent_scale_is_applied_once<D: Space>() {
    let mut game = Game::<D>::new();
    let parent = game.spawn(Transform::default());
    let body = game.spawn((kind::<D>(BodyKind::Static), block::<D>(2.0, 2.0), at(-100.0, 100.0), ChildOf(parent)));
    game.steps(2);
    game.edit(parent).get_mut::<Transform>().unwrap().scale = vec3(1.1, 1.5, 1.0);
    game.steps(3);
    assert_eq!(game.get::<Transform>(body), at(-100.0, 100.0));
    assert_near!(game.ray(v::<D>(-110.0, 200.0, 0.0), v::<D>(0.0, -1.0, 0.0)).unwrap(), 48.5, 1e-4);
}

fn body_below_a_body_keeps_its_own_path<D: Space>() {
    let mut game = Game::<D>::with(default(), |app| _ = app.add_plugins(TransformPlugin));
    game.set_gravity(default());
    let spin = D::AngularVelocity::from(D::Angular::axis(D::Angular::LEN - 1));
    let parent = game.spawn((dynamic::<D>(), moving::<D>(1.0, 0.0), spin, NoInterpolation));
    let children = [0.0, 2.0].map(|speed| {
        game.spawn((dynamic::<D>(), moving::<D>(0.0, speed), at(0.0, 5.0), NoInterpolation, ChildOf(parent)))
    });
    game.steps(128);
    for (child, y) in children.into_iter().zip([5.0, 9.0]) {
        assert_near!(game.position(child), v::<D>(0.0, y, 0.0), 1e-5);
        assert_near!(game.get::<GlobalTransform>(child).translation(), Vec3::Y * y, 1e-4);
    }
}

fn motion_is_the_same_and_smooth_at_any_frame_rate<D: Space>() {
    let outcomes = [30, 60, 144, 240].map(|rate| {
        let mut game = Game::<D>::new();
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        game.add_systems(
            FixedUpdate,
            (|physics: Physics<D>, mut time: ResMut<PhysicsTime>| time.paused = physics.engine().time() >= 2.0)
                .after(PhysicsSystems::WriteBack),
        );
        let (body, mut last) = (game.spawn((dynamic::<D>(), ball::<D>(0.5), moving::<D>(50.0, 0.0))), 0.0);
        for frame in 0..2 * rate + 8 {
            game.update();
            let stride = game.get::<Transform>(body).translation.x - last;
            last += stride;
            if (rate / 8..2 * rate - 2).contains(&frame) {
                assert_near!(stride * rate as f32, 50.0, 0.5, rate, frame);
            }
        }
        (game.position(body), game.velocity(body))
    });
    assert_eq!(outcomes, [outcomes[0]; 4]);
}

fn teleport_does_not_smear<D: Space>() {
    let teleports: [fn(&mut EntityWorldMut); 2] = [
        |it| _ = it.insert(D::Position::from(v::<D>(100.0, 0.0, 0.0))),
        |it| it.get_mut::<Transform>().unwrap().translation.x = 100.0,
    ];
    for teleport in teleports {
        let mut game = Game::<D>::weightless();
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 240));
        let body = game.spawn((dynamic::<D>(), moving::<D>(1.0, 0.0)));
        game.steps(21);
        teleport(&mut game.edit(body));
        for _ in 0..20 {
            game.update();
            assert!(!(1.0..100.0).contains(&game.get::<Transform>(body).translation.x));
        }
        assert_near!(game.position(body).at(0), 100.08, 0.02);
    }
}

fn queries_see_new_and_moved_colliders<D: Space>() {
    let mut game = Game::<D>::new();
    let target = game.spawn((kind::<D>(BodyKind::Static), ball::<D>(1.0), at(10.0, 0.0)));
    let rays = |game: &mut Game<D>| [0, 1].map(|axis| game.ray(D::Vector::ZERO, D::Vector::axis(axis)));
    RefreshPhysics.apply(game.world_mut());
    assert_eq!(rays(&mut game), [Some(9.0), None]);
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.edit(target).insert(at(0.0, 5.0));
    game.update();
    assert_eq!(rays(&mut game), [None, Some(4.0)]);
}

fn game_in_pixels_matches_the_game_in_metres<D: Space>() {
    let [metres, pixels] = [1.0, 128.0].map(|unit| {
        let mut game = Game::<D>::with(PhysicsPlugin::default().with_length_unit(unit), |_| {});
        game.spawn((block::<D>(40.0 * unit, unit), at(0.0, -0.5 * unit)));
        let spawn = |i| {
            game.spawn((
                dynamic::<D>(),
                block::<D>(unit, unit),
                Restitution::new(0.3),
                at(0.3 * i as f32 * unit, (1.0 + 1.2 * i as f32) * unit),
            ))
        };
        let bodies: Vec<_> = (0..6).map(spawn).collect();
        game.steps(300);
        bodies
            .into_iter()
            .map(|body| (game.position(body) * (1.0 / unit), game.get::<InverseMass>(body)))
            .collect::<Vec<_>>()
    });
    assert_eq!(metres, pixels);
}

#[test]
fn flat_sprite_keeps_its_scale_its_flip_and_its_z() {
    let mut game = Game::<Dim2>::with(Physics2dPlugin::default().with_length_unit(100.0), |_| {});
    game.spawn(Collider2d::half_space(Vec2::Y));
    let start = Transform::from_xyz(0.0, 100.0, 5.0)
        .with_scale(vec3(0.3, 0.3, 0.0))
        .with_rotation(Quat::from_xyzw(0.0, 1.0, 0.0, 0.0));
    let body = game.spawn((RigidBody2d::Dynamic, Collider2d::circle(50.0), start));
    game.steps(128);
    let end = game.get::<Transform>(body);
    assert_near!(end.translation.y, 15.0, 0.05);
    assert!((end.translation.z, end.scale) == (5.0, start.scale) && end.rotation.abs_diff_eq(start.rotation, 1e-5));
}

#[test]
fn separate_tiles_do_not_snag_in_pixels() {
    let mut game = Game::<Dim2>::with(Physics2dPlugin::default().with_length_unit(100.0), |_| {});
    game.set_gravity(Vec2::Y * -980.0);
    (0..64).for_each(|i| _ = game.spawn((Collider2d::rectangle(16.0, 16.0), at(16.0 * i as f32, -8.0))));
    let body = game.spawn((
        RigidBody2d::Dynamic,
        Collider2d::rectangle(12.0, 24.0),
        Friction::new(0.0),
        at(0.0, 12.0),
        Velocity2d(Vec2::X * 200.0),
    ));
    for _ in 0..256 {
        game.update();
        assert_near!(game.position(body).y, 12.0, 0.05);
    }
    assert_near!(game.position(body).x, 800.0, 0.5);
}

/// There are enough for several threads to write them back.
#[test]
fn every_body_of_a_crowd_is_written_back() {
    let mut game = Game::<Dim2>::weightless();
    let speed = |index: usize| (index % 7) as f32;
    let bodies: Vec<_> =
        (0..6000).map(|i| game.spawn((dynamic::<Dim2>(), at(i as f32, 0.0), moving::<Dim2>(0.0, speed(i))))).collect();
    game.steps(4);
    for (i, &body) in bodies.iter().enumerate() {
        assert_eq!(game.position(body), vec2(i as f32, speed(i) * 4.0 / 64.0));
        assert_eq!(game.get::<Transform>(body).translation.y, speed(i) * 3.0 / 64.0);
    }
}
