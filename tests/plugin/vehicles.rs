//! Vehicles, as components.

use bevy_torsa::vehicle::*;

use crate::game::*;

/// Its wheels are within an entity that is turned and scaled, as a model's nodes are.
pub fn car(game: &mut Game<Dim3>) -> (Entity, [Entity; 4]) {
    let chassis = game.spawn((Vehicle3d::default(), Collider3d::cuboid(1.8, 0.6, 4.2), Mass(1000.0), at(0.0, 0.7)));
    let model = Transform::from_rotation(Quat::from_rotation_y(1.0)).with_scale(Vec3::splat(0.5));
    let holder = game.spawn((model, ChildOf(chassis)));
    let wheel = |[x, z]: [f32; 2]| {
        let place = GlobalTransform::from_xyz(x, -0.35, z).reparented_to(&model.into());
        game.spawn((Wheel3d::new(0.35), place, ChildOf(holder)))
    };
    (chassis, [[-0.8, -1.3], [0.8, -1.3], [-0.8, 1.3], [0.8, 1.3]].map(wheel))
}

fn control(game: &mut Game<Dim3>, chassis: Entity, throttle: f32, steering: f32) {
    let mut chassis = game.edit(chassis);
    let mut controls = chassis.get_mut::<VehicleControls>().unwrap();
    (controls.throttle, controls.steering) = (throttle, steering);
}

#[test]
fn wheels_report_and_move_as_the_car_drives() {
    let mut game = Game::<Dim3>::with(default(), |app| _ = app.add_plugins(TransformPlugin));
    let floor = game.floor();
    let (chassis, wheels) = car(&mut game);
    game.steps(128);
    assert!(game.read(|physics| physics.is_sleeping(chassis)));
    for wheel in wheels {
        let state = game.get::<WheelState>(wheel);
        assert_near!(state.load, 250.0 * G, 5.0);
        assert_eq!(state.contact.unwrap().collider, floor);
    }

    control(&mut game, chassis, 0.5, 1.0);
    game.steps(32);
    // Its `Transform` is by now not the one of rest.
    game.edit(wheels[0]).insert(Wheel3d::new(0.35));
    game.steps(128);
    assert!(game.position(chassis).x > 0.5 && game.get::<VehicleState>(chassis).speed > 3.0);
    assert_eq!(game.get::<VehicleState>(chassis).gear, 1);
    let [left, right, rear, _] = wheels.map(|wheel| game.get::<WheelState>(wheel).steering_angle);
    assert!(0.0 < left && left < right && rear == 0.0);
    for wheel in wheels {
        let shown = game.get::<GlobalTransform>(wheel);
        let own = shown.reparented_to(&game.get::<GlobalTransform>(chassis));
        let angle = game.get::<WheelState>(wheel).steering_angle;
        assert_near!(own.rotation * Vec3::X, vec3(angle.cos(), 0.0, angle.sin()), 1e-3);
        assert_near!(shown.translation().y, 0.35, 0.01);
    }
}

#[test]
fn snapshot_replays_a_drive_bit_for_bit() {
    let mut game = Game::<Dim3>::new();
    game.floor();
    let (chassis, wheels) = car(&mut game);
    control(&mut game, chassis, 1.0, 0.3);
    game.steps(50);
    let snapshot = PhysicsSnapshot3d::save(game.world_mut()).unwrap();
    game.steps(100);
    let expected = (game.position(chassis), game.get::<Transform>(wheels[0]));
    control(&mut game, chassis, -1.0, -1.0);
    game.edit(wheels[0]).despawn();
    game.steps(10);
    let wheel = snapshot.restore(game.world_mut())[&wheels[0]];
    game.steps(100);
    assert_eq!((game.position(chassis), game.get::<Transform>(wheel)), expected);
}

#[test]
fn bad_vehicle_gets_one_error_and_is_a_plain_body_until_it_is_corrected() {
    let mut game = Game::<Dim3>::new();
    game.floor();
    let (chassis, wheels) = car(&mut game);
    game.edit(wheels[2]).get_mut::<Wheel3d>().unwrap().radius = 0.0;
    game.steps(64);
    assert_eq!(game.problems(), [(wheels[2], "wheel radius")]);
    assert_near!(game.position(chassis).y, 0.3, 0.01);

    game.edit(wheels[2]).get_mut::<Wheel3d>().unwrap().radius = 0.35;
    game.edit(chassis).insert(at(0.0, 1.0));
    game.steps(200);
    assert_eq!(game.problems(), []);
    assert_near!(game.position(chassis).y, 0.7, 0.01);

    control(&mut game, chassis, f32::NAN, 0.0);
    game.steps(1);
    assert_eq!(game.problems(), [(chassis, "throttle")]);
    control(&mut game, chassis, 0.0, 0.0);
    game.edit(wheels[0]).remove::<ChildOf>();
    game.steps(1);
    assert_eq!(game.problems(), [(wheels[0], "wheel")]);
    wheels.into_iter().for_each(|wheel| game.edit(wheel).despawn());
    game.steps(1);
    assert_eq!(game.problems(), [(chassis, "vehicle")]);
    game.edit(chassis).remove::<Vehicle3d>();
    game.steps(1);
    assert_eq!(game.problems(), []);
}

#[test]
fn vehicle_with_no_drive_does_not_steer_into_a_slide() {
    for (drive, steers) in [(1.0, true), (0.0, false)] {
        let mut game = Game::<Dim3>::new();
        game.floor();
        let (chassis, wheels) = car(&mut game);
        wheels.into_iter().for_each(|wheel| game.edit(wheel).get_mut::<Wheel3d>().unwrap().drive = drive);
        game.steps(32);
        game.edit(chassis).insert(Velocity3d(vec3(6.0, 0.0, -15.0)));
        game.steps(4);
        assert_eq!(game.get::<WheelState>(wheels[0]).steering_angle != 0.0, steers);
    }
}
