//! Teleporting a body with all that is jointed to it.

use std::f32::consts::FRAC_PI_2;

use bevy_torsa::InsertFromEngine;
use bevy_torsa::body::{Animated, Teleport};
use torsa::{JointKind, JointOptions, Pose};

use crate::game::*;

in_both! {
    chain_jumps_with_a_head_that_is_led,
    turn_takes_poses_and_velocities_along_through_any_hierarchy,
    teleport_in_a_step_waits_for_its_end,
    refusal_names_the_entity_and_moves_nothing,
}

/// Hangs three links, a metre apart, from a head at the origin.
fn hang_chain<D: Space>(game: &mut Game<D>, head: Entity) -> [Entity; 3] {
    let pin = JointOptions::<D>::new(JointKind::PIN, [Pose::IDENTITY, Pose::at(v::<D>(0.0, 1.0, 0.0))]);
    let mut last = head;
    [-1.0, -2.0, -3.0].map(|y| {
        let link = game.spawn((dynamic::<D>(), ball::<D>(0.25), at(0.0, y)));
        game.world_mut().spawn_empty().insert_joint(Some(std::mem::replace(&mut last, link)), link, &pin);
        link
    })
}

fn chain_jumps_with_a_head_that_is_led<D: Space>() {
    let leads: [fn(&mut EntityWorldMut); 3] = [
        |head| _ = head.insert(Animated),
        |head| _ = head.insert(D::TargetPose::from(D::isometry_of_pose(Pose::IDENTITY))),
        |head| _ = head.insert((Animated, at(50.0, 0.0))),
    ];
    for lead in leads {
        let mut game = Game::<D>::new();
        let head = game.spawn(kind::<D>(BodyKind::Kinematic));
        let [.., tail] = hang_chain(&mut game, head);
        game.steps(8);
        lead(&mut game.edit(head));
        Teleport::<D>::new(head, v::<D>(50.0, 0.0, 0.0)).apply(game.world_mut());
        for _ in 0..8 {
            assert_eq!(game.position(head), v::<D>(50.0, 0.0, 0.0));
            assert_near!(game.position(tail), v::<D>(50.0, -3.0, 0.0), 0.01);
            assert_near!(game.get::<Transform>(tail).translation, vec3(50.0, -3.0, 0.0), 0.01);
            assert_near!(game.ray(v::<D>(40.0, -3.0, 0.0), v::<D>(1.0, 0.0, 0.0)).unwrap(), 9.75, 0.01);
            game.steps(1);
        }
    }
}

fn turn_takes_poses_and_velocities_along_through_any_hierarchy<D: Space>() {
    let mut game = Game::<D>::weightless();
    let head = game.spawn(dynamic::<D>());
    let links = hang_chain(&mut game, head);
    let folder = game.spawn(at(7.0, 0.0));
    game.edit(links[0]).insert(ChildOf(head));
    game.edit(links[1]).insert((ChildOf(folder), at(-7.0, -2.0)));
    game.edit(links[2]).insert(D::PrecisePosition::from(default()));
    let passenger = game.spawn((dynamic::<D>(), at(4.0, 0.0), ChildOf(head)));
    links.into_iter().chain([head]).for_each(|body| _ = game.edit(body).insert(moving::<D>(1.0, 0.0)));

    // Nothing has been stepped, so the command itself must take the bodies and the joints in.
    let turn = D::from_engine(D::from_quat(Quat::from_rotation_z(FRAC_PI_2)).0);
    Teleport::<D>::new(head, v::<D>(10.0, 20.0, 0.0)).with_rotation(turn).apply(game.world_mut());
    let precise = *game.get::<D::PrecisePosition>(links[2]);
    assert_near!(torsa::PrecisePoint::<D>::exactly(precise).rounded(), v::<D>(13.0, 20.0, 0.0), 1e-4);
    assert_near!(game.get::<Transform>(links[0]).translation, vec3(0.0, -1.0, 0.0), 1e-4);
    assert_near!(game.get::<Transform>(links[1]).translation, vec3(5.0, 20.0, 0.0), 1e-4);
    game.steps(64);
    for (link, x) in links.into_iter().zip([11.0, 12.0, 13.0]) {
        assert_near!(game.position(link), v::<D>(x, 21.0, 0.0), 1e-3);
        assert_near!(game.velocity(link), v::<D>(0.0, 1.0, 0.0), 1e-3);
    }
    assert_near!(game.position(passenger), v::<D>(10.0, 24.0, 0.0), 1e-3);
}

fn teleport_in_a_step_waits_for_its_end<D: Space>() {
    let mut game = Game::<D>::weightless();
    let head = game.spawn(dynamic::<D>());
    let links = hang_chain(&mut game, head);
    links.into_iter().chain([head]).for_each(|body| _ = game.edit(body).insert(moving::<D>(1.0, 0.0)));
    let teleport = move |mut commands: Commands| commands.queue(Teleport::<D>::new(head, v::<D>(50.0, 0.0, 0.0)));
    game.add_systems(
        FixedUpdate,
        teleport.after(PhysicsSystems::Detect).before(PhysicsSystems::Resolve).run_if(run_once),
    );
    game.steps(1);
    assert_near!(game.position(links[2]), v::<D>(50.0, -3.0, 0.0), 1e-4);
    assert_near!(game.get::<Transform>(links[2]).translation, vec3(50.0, -3.0, 0.0), 1e-4);
    game.steps(64);
    assert_near!(game.position(links[2]), v::<D>(51.0, -3.0, 0.0), 1e-3);
}

fn refusal_names_the_entity_and_moves_nothing<D: Space>() {
    let mut game = Game::<D>::weightless();
    let (head, bystander) = (game.spawn(dynamic::<D>()), game.spawn(at(0.0, 0.0)));
    let [.., tail] = hang_chain(&mut game, head);
    Teleport::<D>::new(head, v::<D>(f32::NAN, 0.0, 0.0)).apply(game.world_mut());
    Teleport::<D>::new(bystander, v::<D>(1.0, 0.0, 0.0)).apply(game.world_mut());
    game.steps(1);
    assert!(game.problems().contains(&(head, "position")) && game.problems().contains(&(bystander, "teleport")));
    assert_near!(game.position(tail), v::<D>(0.0, -3.0, 0.0), 1e-6);

    game.edit(bystander).despawn();
    Teleport::<D>::new(head, v::<D>(1.0, 0.0, 0.0)).apply(game.world_mut());
    assert_eq!(game.problems(), []);

    let mut without_physics = World::new();
    Teleport::<D>::new(head, v::<D>(1.0, 0.0, 0.0)).apply(&mut without_physics);
    assert_eq!(without_physics.resource::<PhysicsProblems>().get(head).unwrap().field, "teleport");
}
