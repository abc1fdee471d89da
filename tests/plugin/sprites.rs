//! 2D colliders from images, sprites and meshes.

use bevy::asset::RenderAssetUsages;
use bevy::sprite::Anchor;

use crate::game::*;

/// 64 pixels square. It shows an L, 16 pixels thick, along its left and its bottom.
fn letter() -> Image {
    let mut image = Image::default();
    image.texture_descriptor.size.width = 64;
    image.texture_descriptor.size.height = 64;
    let alpha = |index: usize| if index % 64 < 16 || index / 64 >= 48 { 200 } else { 100 };
    image.data = Some((0..64 * 64).flat_map(|index| [9, 9, 9, alpha(index)]).collect());
    image.asset_usage = RenderAssetUsages::MAIN_WORLD;
    image
}

fn area(collider: &Collider2d) -> f32 {
    collider.mass_properties(1.0).mass
}

#[test]
fn collider_has_the_shape_that_the_sprite_shows() {
    let plain = Collider2d::from_image(&letter(), MeshShape::Decomposition).unwrap();
    assert_near!(area(&plain), 64.0 * 64.0 - 48.0 * 48.0, 0.01);
    let holds =
        |collider: &Collider2d, points: [(f32, f32); 3]| points.map(|it| collider.at(Vec2::ZERO).contains(it.into()));
    assert_eq!(holds(&plain, [(-20.0, 20.0), (20.0, -20.0), (20.0, 20.0)]), [true, true, false]);

    let sprite = Sprite { flip_x: true, custom_size: Some(vec2(128.0, 32.0)), ..default() };
    let flipped =
        Collider2d::from_sprite(&sprite, Anchor::BOTTOM_LEFT, &letter(), None, MeshShape::Decomposition).unwrap();
    assert_eq!(holds(&flipped, [(120.0, 30.0), (5.0, 5.0), (5.0, 30.0)]), [true, true, false]);

    let layout = TextureAtlasLayout::from_grid(UVec2::splat(32), 2, 2, None, None);
    let frame = |index, shape| {
        let sprite = Sprite { texture_atlas: Some(TextureAtlas { index, ..default() }), ..default() };
        Collider2d::from_sprite(&sprite, Anchor::CENTER, &letter(), Some(&layout), shape)
            .map(|it| area(&it))
            .map_err(|it| it.field)
    };
    assert_eq!([0, 1, 4].map(|index| frame(index, MeshShape::Decomposition)), [Ok(512.0), Err("image"), Err("sprite")]);
    assert_near!(frame(2, MeshShape::Hull).unwrap(), 32.0 * 32.0 - 128.0, 0.01);
    assert_eq!(frame(2, MeshShape::Surface), Ok(0.0));
    assert_eq!(Collider2d::from_image(&Image { data: None, ..letter() }, MeshShape::Hull).unwrap_err().field, "image");
}

#[test]
fn scene_gives_its_meshes_and_sprites_solid_colliders() {
    let mut game = Game::<Dim2>::with(default(), |app| {
        app.add_plugins(AssetPlugin::default()).init_asset::<Mesh>().init_asset::<Image>();
    });
    game.floor();
    let ring = game.world_mut().resource_mut::<Assets<Mesh>>().add(Annulus::new(0.8, 1.0));
    let image = game.world_mut().resource_mut::<Assets<Image>>().add(letter());
    let level = game.spawn((SceneColliders2d::default().named("Cloud", None), Transform::default()));
    let hoop = game.spawn((RigidBody2d::Dynamic, Mesh2d(ring.clone()), at(0.0, 1.5), ChildOf(level)));
    let cloud = game.spawn((Name::new("Cloud 1"), Mesh2d(ring), ChildOf(level)));
    let sign = game.spawn((
        Sprite { custom_size: Some(Vec2::ONE), ..Sprite::from_image(image) },
        at(9.0, 9.0),
        ChildOf(level),
    ));
    let lost = game.spawn((Sprite::default(), ChildOf(level)));
    let marble = game.spawn((RigidBody2d::Dynamic, Collider2d::circle(0.1), at(0.0, 1.5)));
    game.steps(128);
    assert_near!(area(&game.get(hoop)), 0.36 * std::f32::consts::PI, 0.02);
    assert_near!(area(&game.get(sign)), 7.0 / 16.0, 1e-5);
    assert_near!(game.position(marble).y, 0.3, 0.02);
    assert!(!game.edit(cloud).contains::<Collider2d>() && !game.edit(level).contains::<SceneColliders2d>());
    assert_eq!(game.problems(), [(lost, "sprite's image")]);
}
