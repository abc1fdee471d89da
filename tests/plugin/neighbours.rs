//! Living with Bevy's own ways: disabling, cloning and picking.

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::entity_disabling::Disabled;
use bevy::picking::backend::PointerHits;
use bevy::picking::backend::ray::{RayId, RayMap};
use bevy::picking::pointer::PointerId;

use crate::game::*;

in_both! {
    any_disabling_component_takes_an_entity_out_and_back,
    restore_follows_a_disabling_component_that_was_not_saved,
    clone_starts_where_it_is_put,
    bodies_below_a_clone_go_with_it,
    camera_picks_only_what_is_on_its_layers,
}

#[derive(Component, Clone, Default)]
struct Hidden;

fn game_with_hidden<D: Space>() -> Game<D> {
    Game::with(default(), |app| app.register_disabling_component::<Hidden>())
}

fn any_disabling_component_takes_an_entity_out_and_back<D: Space>() {
    fn check<D: Space, C: Component + Default>() {
        let mut game = game_with_hidden::<D>();
        let depth = |game: &mut Game<D>, x| game.ray(v::<D>(x, 10.0, 0.0), v::<D>(0.0, -1.0, 0.0));
        let wall = game.spawn((block::<D>(2.0, 2.0), at(5.0, 0.0)));
        game.spawn((block::<D>(2.0, 2.0), at(5.0, 0.0), ChildOf(wall)));
        let late = game.spawn((block::<D>(2.0, 2.0), C::default()));
        game.steps(1);
        assert_eq!([0.0, 5.0, 10.0].map(|x| depth(&mut game, x)), [None, Some(9.0), Some(9.0)]);
        game.edit(wall).insert(C::default());
        game.steps(1);
        assert_eq!([5.0, 10.0].map(|x| depth(&mut game, x)), [None, Some(9.0)], "a child keeps its place");
        game.edit(wall).insert(block::<D>(2.0, 4.0));
        game.steps(1);
        [wall, late].into_iter().for_each(|entity| _ = game.edit(entity).remove::<C>());
        game.steps(1);
        assert_eq!([0.0, 5.0, 10.0].map(|x| depth(&mut game, x)), [Some(9.0), Some(8.0), Some(9.0)]);
    }
    check::<D, Disabled>();
    check::<D, Hidden>();
}

fn restore_follows_a_disabling_component_that_was_not_saved<D: Space>() {
    let mut game = game_with_hidden::<D>();
    let walls = [game.spawn(block::<D>(2.0, 2.0)), game.spawn((block::<D>(2.0, 2.0), at(5.0, 0.0), Hidden))];
    game.steps(1);
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    game.edit(walls[0]).insert(Hidden);
    game.edit(walls[1]).remove::<Hidden>();
    game.steps(1);
    snapshot.restore(game.world_mut());
    game.steps(1);
    assert_eq!([0.0, 5.0].map(|x| game.ray(v::<D>(x, 10.0, 0.0), v::<D>(0.0, -1.0, 0.0))), [None, Some(9.0)]);
}

fn clone_starts_where_it_is_put<D: Space>() {
    let mut game = Game::<D>::weightless();
    let original = game.spawn((dynamic::<D>(), moving::<D>(0.0, 64.0), at(1.0, 2.0)));
    let parent = game.spawn(at(20.0, 0.0));
    game.steps(3);
    let clones = [(); 4].map(|()| game.edit(original).clone_and_spawn());
    game.edit(clones[1]).insert(at(10.0, 2.0));
    game.edit(clones[2]).insert((at(10.0, 2.0), D::Position::from(v::<D>(-7.0, 0.0, 0.0))));
    game.edit(clones[3]).insert((at(10.0, 2.0), ChildOf(parent)));
    game.steps(1);
    // Each has gone 1 m up in the step.
    for (clone, [x, y]) in clones.into_iter().zip([[1.0, 6.0], [10.0, 3.0], [-7.0, 1.0], [30.0, 3.0]]) {
        assert_near!(game.position(clone), v::<D>(x, y, 0.0), 1e-4);
    }
}

fn bodies_below_a_clone_go_with_it<D: Space>() {
    let mut game = Game::<D>::weightless();
    let root = game.spawn((at(1.0, 2.0), children![(dynamic::<D>(), at(1.0, 0.0))]));
    game.steps(1);
    let clone = game.edit(root).clone_and_spawn_with_opt_out(|cloner| _ = cloner.linked_cloning(true));
    game.edit(clone).insert(at(10.0, 2.0));
    game.steps(1);
    let child = game.world().get::<Children>(clone).unwrap()[0];
    assert_near!(game.position(child), v::<D>(11.0, 2.0, 0.0), 1e-5);
}

fn camera_picks_only_what_is_on_its_layers<D: Space>() {
    let mut game = Game::<D>::with(default(), |app| {
        _ = app.init_resource::<RayMap>().add_message::<PointerHits>().add_plugins(PhysicsPickingPlugin::default())
    });
    let plain = game.spawn(ball::<D>(1.0));
    let layered = game.spawn((ball::<D>(1.0), RenderLayers::layer(1)));
    let group = game.spawn((at(0.0, 0.0), RenderLayers::layer(2)));
    let in_group = game.spawn((ball::<D>(1.0), ChildOf(group)));
    let with_mesh = game.spawn((ball::<D>(1.0), children![RenderLayers::layer(3)]));
    let camera = game.spawn(Camera::default());
    let ray = Ray3d::new(Vec3::Z * 5.0, Dir3::NEG_Z);
    game.world_mut().resource_mut::<RayMap>().map.insert(RayId::new(camera, PointerId::Mouse), ray);
    game.steps(1);
    for (layer, target) in [plain, layered, in_group, with_mesh].into_iter().enumerate() {
        game.steps(1);
        let mut messages = game.world_mut().resource_mut::<Messages<PointerHits>>();
        let picks = messages.drain().flat_map(|hits| hits.picks).map(|pick| (pick.0, pick.1.depth));
        assert_eq!(picks.collect::<Vec<_>>(), [(target, if D::AXES == 3 { 4.0 } else { 5.0 })]);
        game.edit(camera).insert(RenderLayers::layer(layer + 1));
    }
}
