//! Determinism and snapshots.

use bevy::ecs::entity::EntityMapper;

use crate::game::*;

in_both! {
    entity_ids_and_archetypes_change_nothing,
    restore_goes_back_across_spawns_and_despawns,
    restore_gives_no_two_bodies_one_entity,
    preview_foretells_the_path,
}

#[derive(Component)]
struct Label;

fn heap<D: Space>(game: &mut Game<D>) -> Vec<Entity> {
    game.floor();
    (0..20)
        .map(|i| game.spawn((dynamic::<D>(), ball::<D>(0.4), at(0.3 * (i % 3) as f32, 0.5 + 0.8 * i as f32))))
        .collect()
}

fn trace<D: Space>(game: &mut Game<D>, bodies: &[Entity]) -> Vec<D::Vector> {
    let step = |step| {
        if step % 40 == 39 {
            bodies.iter().for_each(|&body| _ = game.edit(body).insert(moving::<D>(0.0, 1.0)));
        }
        game.steps(1);
        bodies.iter().map(|&body| game.position(body)).collect::<Vec<_>>()
    };
    (0..150).flat_map(step).collect()
}

fn entity_ids_and_archetypes_change_nothing<D: Space>() {
    let (mut plain, mut muddled) = (Game::<D>::new(), Game::<D>::new());
    let litter: Vec<_> = (0..500).map(|_| muddled.spawn(Label)).collect();
    (0..500).for_each(|i| muddled.edit(litter[i * 7 % 500]).despawn());
    let (first, second) = (heap(&mut plain), heap(&mut muddled));
    second.iter().step_by(2).for_each(|&body| _ = muddled.edit(body).insert(Label));
    assert_eq!(trace(&mut plain, &first), trace(&mut muddled, &second));
}

fn restore_goes_back_across_spawns_and_despawns<D: Space>() {
    let mut game = Game::<D>::new();
    let bodies = heap(&mut game);
    let child = game.spawn((block::<D>(1.0, 0.2), at(0.5, 0.0), Density(3.0), ChildOf(bodies[3])));
    game.steps(70);
    game.edit(bodies[5]).insert(Friction::new(0.1));
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    let expected = trace(&mut game, &bodies);

    game.edit(bodies[3]).despawn();
    game.edit(bodies[4]).insert(Mass(50.0));
    let newcomer = game.spawn((dynamic::<D>(), ball::<D>(2.0)));
    game.steps(10);
    let mut successors = snapshot.restore(game.world_mut());
    assert!(game.world().get_entity(newcomer).is_err() && successors.len() == 2 && successors.contains_key(&child));
    let bodies: Vec<_> = bodies.into_iter().map(|body| successors.get_mapped(body)).collect();
    assert_eq!(trace(&mut game, &bodies), expected);
}

fn restore_gives_no_two_bodies_one_entity<D: Space>() {
    let mut game = Game::<D>::new();
    let bodies = heap(&mut game);
    game.steps(10);
    let snapshot = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap();
    let expected = trace(&mut game, &bodies);
    let mut successors = snapshot.restore_mapped(game.world_mut(), |_| bodies[0]);
    let bodies: Vec<_> = bodies.into_iter().map(|body| successors.get_mapped(body)).collect();
    assert_eq!(trace(&mut game, &bodies), expected);
}

fn preview_foretells_the_path<D: Space>() {
    let mut game = Game::<D>::new();
    let top = heap(&mut game)[19];
    game.steps(30);
    let mut preview = PhysicsSnapshot::<D>::save(game.world_mut()).unwrap().preview();
    (0..100).for_each(|_| preview.step(1.0 / 64.0));
    game.steps(100);
    assert_eq!(preview.body(top).unwrap().pose().position, game.position(top));
}
