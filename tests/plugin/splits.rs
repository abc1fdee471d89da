//! Edits that move the centre of mass of a moving body.

use crate::game::*;

in_both! {
    rest_of_a_split_body_keeps_its_rigid_motion,
    overridden_centre_keeps_the_rigid_motion,
    velocity_written_with_a_split_is_that_of_the_new_centre,
    new_body_has_its_velocity_at_its_centre_of_mass,
}

fn spinning<D: Space>() -> D::AngularVelocity {
    (D::Angular::axis(D::Angular::LEN - 1) * 2.0).into()
}

/// Ten cubes of 100 kg in a row, which has spun for a while at 2 rad/s about its middle.
fn spinning_row<D: Space>() -> (Game<D>, Entity, Vec<Entity>) {
    let mut game = Game::<D>::weightless();
    let row = game.spawn((dynamic::<D>(), spinning::<D>(), NoInterpolation));
    let cube = |i| (block::<D>(1.0, 1.0), Density(100.0), at(i as f32 - 4.5, 0.0), ChildOf(row));
    let cubes = (0..10).map(|i| game.spawn(cube(i))).collect();
    game.steps(16);
    (game, row, cubes)
}

/// The velocity of the point of the row that is `x` from its middle.
fn velocity_along<D: Space>(game: &Game<D>, row: Entity, x: f32) -> D::Vector {
    D::to_engine(*game.get::<D::Orientation>(row)).rotate(v::<D>(0.0, 2.0 * x, 0.0))
}

fn rest_of_a_split_body_keeps_its_rigid_motion<D: Space>() {
    let ways: [fn(EntityWorldMut, Entity); 4] = [
        |cube, _| cube.despawn(),
        |mut cube, _| _ = cube.remove::<D::Collider>(),
        |mut cube, _| _ = cube.insert(PhysicsDisabled),
        |mut cube, half| _ = cube.insert(ChildOf(half)),
    ];
    for (number, leave) in ways.into_iter().enumerate() {
        // An edit of the row itself has its velocity component read again.
        for is_row_edited in [false, true] {
            let (mut game, row, cubes) = spinning_row::<D>();
            let [of_rest, of_half] = [-2.5, 2.5].map(|x| velocity_along(&game, row, x));
            let place = game.get::<Transform>(row);
            let half = game.spawn((dynamic::<D>(), place, spinning::<D>(), D::Velocity::from(of_half)));
            cubes[5..].iter().for_each(|&cube| leave(game.edit(cube), half));
            if is_row_edited {
                game.edit(row).insert(NeverSleeps);
            }
            RefreshPhysics.apply(game.world_mut());
            assert_near!(game.velocity(row), of_rest, 1e-4, number, is_row_edited);
            game.steps(32);
            assert_near!(game.velocity(row), of_rest, 0.05, number, is_row_edited);
            assert_near!(game.velocity(half), of_half, 0.05, number, is_row_edited);
        }
    }
}

fn overridden_centre_keeps_the_rigid_motion<D: Space>() {
    let (mut game, row, _) = spinning_row::<D>();
    let expected = velocity_along(&game, row, 3.0);
    game.edit(row).insert(D::CenterOfMass::from(v::<D>(3.0, 0.0, 0.0)));
    game.steps(2);
    assert_near!(game.velocity(row), expected, 1e-4);
}

fn velocity_written_with_a_split_is_that_of_the_new_centre<D: Space>() {
    for is_row_edited in [false, true] {
        let (mut game, row, cubes) = spinning_row::<D>();
        cubes[5..].iter().for_each(|&cube| _ = game.edit(cube).insert(Sensor));
        game.edit(row).insert(moving::<D>(1.0, 0.0));
        if is_row_edited {
            game.edit(row).insert(NeverSleeps);
        }
        game.steps(2);
        assert_eq!(game.velocity(row), v::<D>(1.0, 0.0, 0.0));
    }
}

fn new_body_has_its_velocity_at_its_centre_of_mass<D: Space>() {
    let mut game = Game::<D>::weightless();
    let body = game.spawn((dynamic::<D>(), spinning::<D>(), moving::<D>(1.0, 0.0)));
    for x in [3.0, 7.0] {
        game.spawn((block::<D>(1.0, 1.0), at(x, 0.0), ChildOf(body)));
        RefreshPhysics.apply(game.world_mut());
    }
    game.steps(2);
    assert_eq!(game.velocity(body), v::<D>(1.0, 0.0, 0.0));
}
