//! Colliders from meshes as tools export them, from descriptions, and after a hot reload.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::Indices;
use bevy::mesh::PrimitiveTopology::{self, TriangleList, TriangleStrip};
use bevy::world_serialization::WorldSerializationPlugin;
use bevy_torsa::collision::{ColliderReady, ColliderShape2d, ColliderShape3d};

use crate::game::*;

fn mesh(topology: PrimitiveTopology, points: Vec<Vec3>, indices: Option<Indices>) -> Mesh {
    let mesh = Mesh::new(topology, RenderAssetUsages::all()).with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, points);
    indices.into_iter().fold(mesh, Mesh::with_inserted_indices)
}

/// The rectangle from (1, 0) to (3, 1), in every form.
fn rectangles() -> Vec<Mesh> {
    let corners = vec![vec3(1.0, 0.0, 0.0), vec3(3.0, 0.0, 0.0), vec3(1.0, 1.0, 0.0), vec3(3.0, 1.0, 0.0)];
    let indexed = |topology, indices| mesh(topology, corners.clone(), Some(indices));
    vec![
        indexed(TriangleList, Indices::U16(vec![0, 1, 2, 2, 1, 3])),
        indexed(TriangleList, Indices::U32(vec![0, 1, 2, 2, 1, 3])),
        indexed(TriangleList, Indices::U32(vec![0, 1, 2, 2, 1, 3, 1, 2, 0, 3, 1, 2])),
        indexed(TriangleList, Indices::U32(vec![0, 1, 2, 0, 0, 1, 3, 3, 3, 2, 1, 3, 1, 3, 3])),
        mesh(TriangleList, [0, 1, 2, 2, 1, 3].map(|id| corners[id]).to_vec(), None),
        mesh(TriangleStrip, corners.clone(), None),
        indexed(TriangleStrip, Indices::U16(vec![0, 1, 2, u16::MAX, 2, 1, 3])),
        indexed(TriangleStrip, Indices::U32(vec![0, 1, 2, u32::MAX, 2, 1, 3])),
        indexed(TriangleStrip, Indices::U32(vec![0, 1, 2, 2, 2, 1, 3])),
    ]
}

#[test]
fn every_form_of_a_mesh_gives_one_outline() {
    for (form, mesh) in rectangles().iter().enumerate() {
        for shape in [MeshShape::Surface, MeshShape::Hull, MeshShape::Decomposition] {
            for side in [1.0, -1.0] {
                let mut game = Game::<Dim2>::new();
                game.spawn((
                    Collider2d::from_mesh(mesh, shape).unwrap(),
                    at(0.0, 0.0).with_scale(vec3(side, 1.0, 1.0)),
                ));
                game.steps(1);
                for way in [Vec2::X, Vec2::Y, -Vec2::X, -Vec2::Y] {
                    let found = game.ray(vec2(2.0 * side, 0.5) - 5.0 * way, way);
                    assert_near!(found.unwrap(), 5.0 - way.abs().dot(vec2(1.0, 0.5)), 1e-5, form, shape, side, way);
                }
            }
        }
    }
}

#[test]
fn every_form_of_a_mesh_holds_a_ball_on_either_triangle() {
    for (form, mesh) in rectangles().iter().enumerate() {
        for side in [1.0, -1.0] {
            let mut game = Game::<Dim3>::new();
            game.set_gravity(Vec3::NEG_Z * G);
            let surface = Collider3d::from_mesh(mesh, MeshShape::Surface).unwrap();
            game.spawn((surface, at(0.0, 0.0).with_scale(vec3(side, 1.0, 1.0))));
            let places = [vec3(1.3 * side, 0.2, 0.1), vec3(2.7 * side, 0.8, 0.1)];
            let start = |place| Transform::from_translation(place + 0.2 * Vec3::Z);
            let balls = places.map(|place| game.spawn((RigidBody3d::Dynamic, Collider3d::sphere(0.1), start(place))));
            game.steps(40);
            for (ball, place) in balls.into_iter().zip(places) {
                assert_near!(game.position(ball), place, 2e-3, form, side);
            }
        }
    }
}

#[test]
fn mesh_past_the_limit_is_refused() {
    let mesh = mesh(TriangleStrip, vec![Vec3::ZERO], Some(Indices::U16(vec![0; 16_000_003])));
    let error = Collider3d::from_mesh(&mesh, MeshShape::Surface).unwrap_err().to_string();
    assert!(error.contains("16000001 triangles, and the limit is 16000000"), "{error}");
}

fn game_with_assets() -> Game<Dim3> {
    Game::with(default(), |app| {
        app.add_plugins((AssetPlugin::default(), WorldSerializationPlugin)).init_asset::<Mesh>();
        app.register_type::<Mesh3d>().register_type::<Transform>();
        app.register_type::<GlobalTransform>().register_type::<TransformTreeChanged>();
    })
}

fn put<A: Asset>(game: &mut Game<Dim3>, handle: &Handle<A>, asset: impl Into<A>) {
    game.world_mut().resource_mut::<Assets<A>>().insert(handle, asset.into()).unwrap();
}

/// The top of what is at this x.
fn height(game: &mut Game<Dim3>, x: f32) -> Option<f32> {
    game.ray(vec3(x, 16.0, 0.0), Vec3::NEG_Y).map(|distance| ((16.0 - distance) * 100.0).round() / 100.0)
}

#[test]
fn description_makes_a_collider_and_follows_edits() {
    let mut game = Game::<Dim2>::new();
    let entity = game.spawn(ColliderShape2d::Circle { radius: 2.0 });
    assert_eq!(game.get::<Collider2d>(entity), Collider2d::circle(2.0));
    *game
        .edit(entity)
        .get_mut::<ColliderShape2d>()
        .unwrap()
        .reflect_path_mut("radius")
        .unwrap()
        .try_downcast_mut()
        .unwrap() = 3f32;
    game.steps(1);
    assert_eq!(game.ray(vec2(0.0, 10.0), Vec2::NEG_Y), Some(7.0));
}

#[test]
fn description_waits_for_the_meshes_of_its_children_and_follows_them() {
    let mut game = game_with_assets();
    let handle = game.world().resource::<Assets<Mesh>>().reserve_handle();
    let piece = |x| (Mesh3d(handle.clone()), at(x, 0.0));
    let description = ColliderShape3d::FromMesh(MeshShape::Surface);
    game.spawn((description, SceneColliders3d::default(), children![piece(-3.0), piece(3.0)]));
    let bare = game.spawn(description);
    game.steps(2);
    assert_eq!(game.problems(), [(bare, "collider shape")]);
    for size in [2.0, 4.0] {
        put(&mut game, &handle, Cuboid::from_length(size));
        game.steps(2);
        assert_eq!([-3.0, 0.0, 3.0].map(|x| height(&mut game, x)), [Some(size / 2.0), None, Some(size / 2.0)]);
        assert_eq!(game.read(|physics| physics.engine().colliders().count()), 1);
    }
    game.edit(bare).despawn();
    assert_eq!(game.problems(), []);
}

#[test]
fn hull_stands_in_until_the_decomposition_is_ready() {
    let mut game = game_with_assets();
    let handle = game.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(2.0));
    game.steps(3);
    let piece = |x| (Mesh3d(handle.clone()), at(x, 0.0));
    let entity = game.spawn((ColliderShape3d::FromMesh(MeshShape::Decomposition), children![piece(-2.0), piece(2.0)]));
    game.steps(1);
    assert_eq!(height(&mut game, 0.0), Some(1.0));
    let ready = loop {
        game.steps(1);
        assert_eq!(game.problems(), []);
        match game.world_mut().resource_mut::<Messages<ColliderReady>>().drain().next() {
            Some(ready) => break ready,
            None => std::thread::sleep(std::time::Duration::from_millis(20)),
        }
    };
    assert_eq!((ready.entity, height(&mut game, 0.0)), (entity, None));
    assert_near!(height(&mut game, 2.0).unwrap(), 1.0, 0.1);
}

#[test]
fn colliders_follow_a_reloaded_scene() {
    let mut game = game_with_assets();
    let cube = game.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(2.0));
    let scene = game.world().resource::<Assets<WorldAsset>>().reserve_handle();
    game.spawn((WorldAssetRoot(scene.clone()), SceneColliders3d::default()));
    for x in [3.0, -3.0, 6.0] {
        let mut level = World::new();
        level.spawn((Mesh3d(cube.clone()), at(x, 0.0)));
        put(&mut game, &scene, WorldAsset::new(level));
        game.steps(8);
        assert_eq!((height(&mut game, x), game.read(|physics| physics.engine().colliders().count())), (Some(1.0), 1));
    }
}

#[test]
fn colliders_follow_a_reloaded_mesh_unless_they_were_replaced() {
    let mut game = game_with_assets();
    let file: Handle<Mesh> = game.world().resource::<AssetServer>().load("absent.mesh");
    let made_in_code = game.world().resource::<Assets<Mesh>>().reserve_handle();
    let resize = |game: &mut Game<Dim3>, size| {
        [&file, &made_in_code].into_iter().for_each(|handle| put(game, handle, Cuboid::from_length(size)));
        game.steps(3);
    };
    resize(&mut game, 2.0);
    let things = [(&file, 0.0), (&file, 10.0), (&made_in_code, 20.0)]
        .map(|(handle, x)| game.spawn((Mesh3d(handle.clone()), SceneColliders3d::default(), at(x, 0.0))));
    game.steps(1);
    game.edit(things[1]).insert(Collider3d::sphere(0.5));
    resize(&mut game, 4.0);
    assert_eq!([0.0, 10.0, 20.0].map(|x| height(&mut game, x)), [Some(2.0), Some(0.5), Some(2.0)]);
}

#[test]
fn collider_of_a_new_mesh_is_made_once() {
    let mut game = game_with_assets();
    let cube = game.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(2.0));
    let thing = game.spawn((Mesh3d(cube), SceneColliders3d::default()));
    game.edit(thing)
        .observe(|ready: On<ColliderReady>, mut commands: Commands| _ = commands.spawn(ChildOf(ready.entity)));
    game.steps(4);
    assert_eq!(game.world().get::<Children>(thing).map(|children| children.len()), Some(1));
}
