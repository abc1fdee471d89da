//! Physics in Bevy's scene templates.

use bevy::scene::ScenePlugin;
use bevy_torsa::collision::ColliderShape3d;
use bevy_torsa::worlds::*;

use crate::game::*;

#[test]
#[cfg_attr(bevy_0_20, expect(deprecated, reason = "Bevy 0.19 has no other way to list children"))]
fn template_names_the_bodies_of_its_joints_and_its_world() {
    let mut game = Game::<Dim3>::with(default(), |app| _ = app.add_plugins((AssetPlugin::default(), ScenePlugin)));
    let scene = bsn! {
        #Arena
        PhysicsWorld3d
        Children [
            (#Post RigidBody3d::Static Collider3d::cuboid(0.2, 0.2, 0.2)),
            (#Door RigidBody3d::Dynamic ColliderShape3d::Sphere { radius: 0.1 } Transform::from_xyz(1.0, 0.0, 0.0)),
            (#Sign RigidBody3d Collider3d::sphere(0.1) InWorld(#Arena) Transform::from_xyz(5.0, 0.0, 0.0)),
            Joint3d::between(#Post, #Door, |post, door| Joint3d::hinge(post, door, Vec3::Z).at(Vec3::ZERO).with_limits(-0.5, 0.5)),
            Joint3d { second: #Sign, break_force: 1000.0 },
        ]
    };
    let arena = game.world_mut().spawn_scene(scene).unwrap().id();
    game.steps(128);
    let parts = game.edit(arena).get::<Children>().unwrap().to_vec();
    assert_near!(game.position(parts[1]), vec3(0.5f32.cos(), -0.5f32.sin(), 0.0), 2e-3);
    assert_near!(game.position(parts[2]), vec3(5.0, 0.0, 0.0), 1e-3);
    assert_eq!(game.read(|physics| physics.in_world(arena).unwrap().engine().joints().count()), 2);
    assert_eq!((game.get::<Joint3d>(parts[4]).break_force, game.problems()), (1000.0, vec![]));
}
