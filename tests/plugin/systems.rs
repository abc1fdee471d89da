//! A game's systems in and between the phases of a step, and its writes from frames.

use std::time::Duration;

use bevy::ecs::schedule::ScheduleConfigs;
use bevy::ecs::system::ScheduleSystem;
use bevy::time::TimeUpdateStrategy;
use bevy_torsa::PhysicsSystems::{Damp, Detect, Integrate, Resolve, WriteBack};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::game::*;

in_both! {
    scaled_velocity_is_damping_wherever_the_system_stands,
    bounds_that_are_never_reached_change_nothing,
    each_phase_is_read_as_it_left_the_body,
    written_velocity_counts_for_the_rest_of_the_step,
    written_velocity_is_damped_by_the_last_phase,
    written_velocity_takes_no_body_through_a_wall,
    written_place_goes_on_with_the_rest_of_the_step,
    braked_stack_falls_asleep,
    bad_velocity_within_a_step_is_reported,
    motion_is_blended_with_a_system_after_every_phase,
    system_with_no_order_runs_before_the_step,
    commands_count_from_where_their_system_stands,
    nudge_from_a_frame_adds_to_the_motion_at_any_frame_rate,
    place_that_a_frame_assigns_is_taken_exactly,
}

type Systems = ScheduleConfigs<ScheduleSystem>;

const PLACES: [fn(Systems) -> Systems; 9] = [
    |it| it.after(Detect).before(Integrate),
    |it| it.in_set(Integrate),
    |it| it.after(Integrate),
    |it| it.after(Resolve).before(Damp),
    |it| it.in_set(Resolve),
    |it| it.in_set(Damp),
    |it| it.in_set(WriteBack),
    |it| it.before(Damp),
    |it| it,
];

fn add<D: Space, M>(
    game: &mut Game<D>,
    place: fn(Systems) -> Systems,
    system: impl IntoScheduleConfigs<ScheduleSystem, M>,
) {
    game.add_systems(FixedUpdate, place(system.into_configs()));
}

fn scaled_velocity_is_damping_wherever_the_system_stands<D: Space>() {
    let mut random = SmallRng::seed_from_u64(1);
    for (index, place) in PLACES.into_iter().enumerate() {
        let (rate, hz, push) =
            (random.random_range(0.05..0.5), random.random_range(50..150), random.random_range(8.0..12.0));
        let mut game = Game::<D>::new();
        game.insert_resource(Time::<Fixed>::from_hz(hz.into()));
        let kept = f32::exp(-rate / hz as f32);
        add(&mut game, place, move |mut all: Query<&mut D::Velocity>| {
            all.iter_mut().for_each(|mut it| **it = **it * kept)
        });
        let floor = game.floor();
        game.edit(floor).insert(Friction::new(0.5));
        let falling = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(-9.0, 20.0)));
        let crate_ = (dynamic::<D>(), block::<D>(1.0, 0.5), Friction::new(0.5), at(0.0, 0.25), moving::<D>(push, 0.0));
        let sliding = game.spawn(crate_);
        game.steps(hz);
        // After a second of v' = a - c v, v = v₀ e⁻ᶜ + a m and x = v₀ m + a (1 - m) / c, with m = (1 - e⁻ᶜ) / c.
        let mean = (1.0 - f32::exp(-rate)) / rate;
        let fall = G * (1.0 - mean) / rate;
        assert_near!(20.0 - game.position(falling).at(1), fall, 0.01 * fall, index);
        assert_near!(game.velocity(sliding).at(0), push * f32::exp(-rate) - 0.5 * G * mean, 0.05, index);
    }
}

fn bounds_that_are_never_reached_change_nothing<D: Space>() {
    let play = |places: &[fn(Systems) -> Systems]| {
        let mut game = Game::<D>::new();
        let clamp = |mut all: Query<(&mut D::Velocity, &mut D::Position, &mut D::Orientation, &mut Transform)>| {
            for (mut velocity, mut position, mut rotation, mut transform) in &mut all {
                **velocity = velocity.map_each(|it| it.clamp(-1e3, 1e3));
                **position = position.map_each(|it| it.clamp(-1e3, 1e3));
                transform.translation.y = transform.translation.y.max(-1e3);
                rotation.set_changed();
            }
        };
        places.iter().for_each(|&place| add(&mut game, place, clamp));
        game.floor();
        let spawn = |i| game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.6 * i as f32, 0.6 + 1.5 * i as f32)));
        let bodies: Vec<_> = (0..4).map(spawn).collect();
        game.steps(320);
        let sleeps = bodies.iter().all(|&body| game.read(|physics| physics.is_sleeping(body)));
        (bodies.iter().map(|&body| game.position(body)).collect::<Vec<_>>(), sleeps)
    };
    let plain = play(&[]);
    assert!(plain.1);
    [&PLACES[..1], &PLACES[5..6], &PLACES[..]]
        .into_iter()
        .enumerate()
        .for_each(|(index, places)| assert_eq!(play(places), plain, "{index}"));
}

fn each_phase_is_read_as_it_left_the_body<D: Space>() {
    #[derive(Resource, Default)]
    struct Seen(Vec<[f32; 3]>);
    let mut game = Game::<D>::weightless();
    let look = |body: Single<(&D::Position, &Transform, &D::Velocity)>, mut seen: ResMut<Seen>| {
        seen.0.push([body.0.at(0), body.1.translation.x, body.2.at(0)]);
    };
    game.init_resource::<Seen>();
    [Detect, Integrate, Resolve, Damp].into_iter().for_each(|set| _ = game.add_systems(FixedUpdate, look.in_set(set)));
    game.spawn((dynamic::<D>(), moving::<D>(64.0, 0.0), Damping { linear: 6.4, angular: 0.0 }));
    game.steps(1);
    let (x, slowed) = (10.0 * (1.0 - f32::exp(-0.1)), 64.0 * f32::exp(-0.1));
    let expected = [[0.0, 0.0, 64.0], [x, x, 64.0], [x, x, 64.0], [x, x, slowed]];
    let seen = &game.world().resource::<Seen>().0;
    assert_eq!(seen.len(), 4);
    seen.iter().zip(expected).for_each(|(&seen, expected)| assert_near!(Vec3::from(seen), Vec3::from(expected), 1e-4));
}

fn written_velocity_counts_for_the_rest_of_the_step<D: Space>() {
    // A free body moves in `Integrate`, and one that touches something in `Resolve`.
    for (set, moves) in [(Detect, [1.0, 1.0]), (Integrate, [0.0, 1.0]), (Resolve, [0.0; 2]), (Damp, [0.0; 2])] {
        let mut game = Game::<D>::new();
        let floor = game.floor();
        game.edit(floor).insert(Friction::new(0.0));
        let body = |y| (dynamic::<D>(), block::<D>(1.0, 1.0), Friction::new(0.0), at(0.0, y));
        let bodies = [20.0, 0.5].map(|y| game.spawn(body(y)));
        game.steps(4);
        let push = |mut all: Query<&mut D::Velocity>| all.iter_mut().for_each(|mut it| **it += v::<D>(6.4, 0.0, 0.0));
        game.add_systems(FixedUpdate, push.in_set(set).run_if(run_once));
        game.steps(2);
        for (body, moves) in bodies.into_iter().zip(moves) {
            assert_near!(game.position(body).at(0), 0.1 * (1.0 + moves), 1e-4, set);
        }
    }
}

fn written_velocity_is_damped_by_the_last_phase<D: Space>() {
    for (set, speed) in [(Integrate, 0.0), (Resolve, 0.0), (Resolve, 3.0)] {
        let mut game = Game::<D>::weightless();
        let body = game.spawn((dynamic::<D>(), moving::<D>(50.0, 0.0), Damping { linear: 6.4, angular: 0.0 }));
        game.add_systems(
            FixedUpdate,
            (move |mut it: Single<&mut D::Velocity>| **it = moving::<D>(speed, 0.0)).in_set(set),
        );
        game.steps(1);
        assert_near!(game.velocity(body).at(0), speed * f32::exp(-0.1), 1e-5);
    }
}

fn written_velocity_takes_no_body_through_a_wall<D: Space>() {
    for (set, height, wait) in [(Detect, 5.0, 2), (Detect, 0.1, 128), (Integrate, 0.1, 4), (Integrate, 0.1, 128)] {
        let mut game = Game::<D>::new();
        game.floor();
        game.spawn((block::<D>(0.05, 40.0), at(2.0, 0.0)));
        let body = game.spawn((dynamic::<D>(), ball::<D>(0.1), at(0.0, height)));
        game.steps(wait);
        let shoot = |mut it: Single<&mut D::Velocity>| **it = moving::<D>(400.0, 0.0);
        game.add_systems(FixedUpdate, shoot.in_set(set).run_if(run_once));
        game.steps(4);
        assert!((1.0..2.0).contains(&game.position(body).at(0)), "{set:?} {wait}: {:?}", game.position(body));
    }
}

fn written_place_goes_on_with_the_rest_of_the_step<D: Space>() {
    for (set, rest) in [(Detect, 1.0), (Integrate, 0.0), (Damp, 0.0)] {
        for by_transform in [false, true] {
            let mut game = Game::<D>::weightless();
            let spin = D::AngularVelocity::from(D::Angular::axis(D::Angular::LEN - 1) * 6.4);
            let body = game.spawn((dynamic::<D>(), moving::<D>(64.0, 128.0), spin, NoInterpolation));
            let turn = Quat::from_rotation_z(1.0);
            let put = move |body: Single<(&mut D::Position, &mut D::Orientation, &mut Transform)>| {
                let (mut position, mut rotation, mut transform) = body.into_inner();
                if by_transform {
                    (transform.translation.x, transform.rotation) = (50.0, turn);
                } else {
                    (**position, **rotation) =
                        (v::<D>(50.0, position.at(1), 0.0), D::from_engine(D::from_quat(turn).0));
                }
            };
            game.add_systems(FixedUpdate, (put.in_set(set).run_if(run_once), (|| {}).in_set(Resolve)));
            for later in [0.0, 1.0] {
                game.steps(1);
                let (place, transform) =
                    (v::<D>(50.0 + rest + later, 2.0 + 2.0 * later, 0.0), game.get::<Transform>(body));
                assert_eq!((game.position(body), D::flatten(transform.translation)), (place, place), "{set:?}");
                assert_near!(transform.rotation.to_scaled_axis().z, 1.0 + 0.1 * (rest + later), 1e-4, set);
            }
        }
    }
}

fn braked_stack_falls_asleep<D: Space>() {
    for place in PLACES.into_iter().step_by(3) {
        let mut game = Game::<D>::new();
        add(&mut game, place, |mut all: Query<&mut D::Velocity>| all.iter_mut().for_each(|mut it| **it = **it * 0.99));
        game.floor();
        let stack = [0.6, 1.7, 2.8].map(|y| game.spawn((dynamic::<D>(), block::<D>(1.0, 1.0), at(0.1 * y, y))));
        game.steps(192);
        assert!(game.read(|physics| physics.is_sleeping(stack[2])));
    }
}

fn bad_velocity_within_a_step_is_reported<D: Space>() {
    let mut game = Game::<D>::new();
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5)));
    let spoil = |mut it: Single<&mut D::Velocity>| **it = moving::<D>(f32::NAN, 0.0);
    game.add_systems(FixedUpdate, spoil.in_set(Detect).run_if(run_once));
    game.steps(2);
    assert_eq!(game.problems(), [(body, "velocity")]);
}

fn motion_is_blended_with_a_system_after_every_phase<D: Space>() {
    let mut game = Game::<D>::weightless();
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 200));
    PLACES.into_iter().for_each(|place| add(&mut game, place, || {}));
    let body = game.spawn((dynamic::<D>(), moving::<D>(20.0, 0.0)));
    game.steps(20);
    for _ in 0..20 {
        let last = game.get::<Transform>(body).translation.x;
        game.update();
        assert_near!(game.get::<Transform>(body).translation.x - last, 0.1, 1e-3);
    }
}

fn system_with_no_order_runs_before_the_step<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn(dynamic::<D>());
    for _ in 0..8 {
        game.add_systems(FixedUpdate, |mut it: Single<&mut D::Velocity>| ***it += v::<D>(8.0, 0.0, 0.0));
    }
    game.steps(2);
    assert_eq!(game.position(body).at(0), 3.0);
}

fn commands_count_from_where_their_system_stands<D: Space>() {
    let mut game = Game::<D>::weightless();
    let bodies = [0; 2].map(|_| game.spawn(dynamic::<D>()));
    let push = move |index: usize| {
        move |mut commands: Commands| _ = commands.entity(bodies[index]).insert(moving::<D>(64.0, 0.0))
    };
    game.add_systems(FixedUpdate, push(0).after(Detect));
    // These two have no order against the step, however Bevy applies the commands of others.
    let steer = move |mut all: Query<&mut D::Velocity>| **all.get_mut(bodies[1]).unwrap() += v::<D>(64.0, 0.0, 0.0);
    game.add_systems(FixedUpdate, ((push(1), steer).chain(), (|_: Commands| {}).in_set(Resolve)));
    game.steps(1);
    assert_eq!(bodies.map(|body| game.position(body).at(0)), [1.0, 2.0]);
}

fn nudge_from_a_frame_adds_to_the_motion_at_any_frame_rate<D: Space>() {
    for rate in [30, 60, 144, 240] {
        let mut game = Game::<D>::with(PhysicsPlugin::default().with_length_unit(100.0), |_| {});
        game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / rate));
        let spin = D::AngularVelocity::from(D::Angular::axis(D::Angular::LEN - 1));
        let bodies = [0.0, 300.0].map(|speed| game.spawn((dynamic::<D>(), moving::<D>(speed, 0.0), spin.clone())));
        game.add_systems(Update, |mut all: Query<&mut Transform>, time: Res<Time>| {
            for mut transform in &mut all {
                transform.translation.x += 100.0 * time.delta_secs();
                transform.rotate_z(0.5 * time.delta_secs());
            }
        });
        game.steps(rate);
        let time = game.read(|physics| physics.engine().time()) as f32;
        for (body, speed) in bodies.into_iter().zip([0.0, 300.0]) {
            let transform = game.get::<Transform>(body);
            assert_near!(game.position(body).at(1), -490.5 * time * time, 0.05, rate);
            // The first nudge is to a pose that lags by up to a step.
            assert_near!(transform.translation.x, 100.0 + speed * time, 0.05 + speed / 64.0, rate);
            assert_near!(transform.rotation.to_scaled_axis().z, 0.5 + time, 1.0 / 63.0, rate);
        }
    }
}

fn place_that_a_frame_assigns_is_taken_exactly<D: Space>() {
    let mut game = Game::<D>::new();
    game.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 150));
    let body = game.spawn((dynamic::<D>(), moving::<D>(5.0, 0.0)));
    for frame in 0..40 {
        game.steps(1 + frame % 3);
        let place = at(0.01 * frame as f32, 3.0);
        game.edit(body).insert(place);
        RefreshPhysics.apply(game.world_mut());
        assert_eq!(game.position(body), D::flatten(place.translation));
    }
}
