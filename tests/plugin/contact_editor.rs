//! Rejecting and altering contacts in the middle of a step.

use bevy_torsa::ContactEditor;
use torsa::ContactEdit;

use crate::game::*;

in_both!(
    rejected_body_falls_freely_while_another_rests,
    edited_friction_holds_only_while_it_is_set,
    edited_restitution_sets_the_bounce,
    surface_velocity_drags_the_second_collider_along_the_first,
    bad_edits_are_refused_and_change_nothing,
    editor_shows_nothing_outside_its_part_of_the_step,
);

const DT: f32 = 1.0 / 64.0;
const DEFAULT_FRICTION: f32 = 0.6;

/// The contacts of a collider that has this are edited.
#[derive(Component)]
struct Edited;

/// A floor, and a hook that is told on which side of the contact the edited collider is.
fn editing<D: Space>(hook: fn(usize, &mut ContactEdit<D>)) -> Game<D> {
    let system = move |mut editor: ContactEditor<D>, edited: Query<(), With<Edited>>| {
        editor.for_each(|colliders, contact| {
            if let Some(side) = colliders.iter().position(|&collider| edited.contains(collider)) {
                hook(side, contact);
            }
        });
    };
    let mut game = Game::with(default(), |app| {
        app.add_systems(FixedUpdate, system.after(PhysicsSystems::Detect).before(PhysicsSystems::Integrate));
    });
    game.floor();
    game
}

/// A flat slab on the floor, which friction cannot tip.
fn slab<D: Space>(game: &mut Game<D>, speed: f32) -> Entity {
    game.spawn((dynamic::<D>(), block::<D>(2.0, 0.5), at(0.0, 0.25), moving::<D>(speed, 0.0), Edited))
}

fn rejected_body_falls_freely_while_another_rests<D: Space>() {
    let mut game = editing::<D>(|_, contact| contact.reject());
    let ghost = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 0.5), Edited));
    let solid = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(3.0, 0.5)));
    game.steps(64);
    assert_near!(game.position(ghost).at(1), 0.5 - 0.5 * G, 0.03);
    assert_near!(game.velocity(ghost).at(1), -G, 1e-3);
    assert_near!(game.position(solid).at(1), 0.5, 0.01);
    assert!(game.world().resource::<Touches>().iter().all(|(_, colliders)| !colliders.contains(&ghost)));
    assert_eq!(game.touches(), [true]);
}

fn edited_friction_holds_only_while_it_is_set<D: Space>() {
    const FRICTION: f32 = 0.1;
    let mut game = editing::<D>(|_, contact| {
        let mut coefficients = contact.coefficients();
        assert_near!(coefficients.sliding_friction, DEFAULT_FRICTION, 1e-6);
        coefficients.static_friction = FRICTION;
        coefficients.sliding_friction = FRICTION;
        contact.set_coefficients(coefficients).unwrap();
    });
    let body = slab(&mut game, 8.0);
    game.steps(64);
    assert_near!(game.velocity(body).at(0), 8.0 - FRICTION * G, 0.02);
    game.edit(body).remove::<Edited>();
    game.steps(32);
    assert_near!(game.velocity(body).at(0), 8.0 - FRICTION * G - 0.5 * DEFAULT_FRICTION * G, 0.04);
}

fn edited_restitution_sets_the_bounce<D: Space>() {
    let mut game = editing::<D>(|_, contact| {
        let mut coefficients = contact.coefficients();
        coefficients.restitution = 0.5;
        contact.set_coefficients(coefficients).unwrap();
    });
    game.set_gravity(D::Vector::ZERO);
    let body = game.spawn((dynamic::<D>(), ball::<D>(0.5), at(0.0, 1.5), moving::<D>(0.0, -6.0), Edited));
    game.steps(32);
    assert_near!(game.velocity(body), v::<D>(0.0, 3.0, 0.0), 0.03);
}

fn surface_velocity_drags_the_second_collider_along_the_first<D: Space>() {
    const BELT_SPEED: f32 = 3.0;
    let mut game = editing::<D>(|side, contact| {
        let speed = if side == 1 { BELT_SPEED } else { -BELT_SPEED };
        contact.set_surface_velocity(v::<D>(speed, 0.0, 0.0)).unwrap();
    });
    let body = slab(&mut game, 0.0);
    game.steps(16);
    assert_near!(game.velocity(body).at(0), DEFAULT_FRICTION * G * 16.0 * DT, 0.03);
    game.steps(48);
    assert_near!(game.velocity(body), v::<D>(BELT_SPEED, 0.0, 0.0), 0.01);
}

fn bad_edits_are_refused_and_change_nothing<D: Space>() {
    let mut game = editing::<D>(|_, contact| {
        let mut coefficients = contact.coefficients();
        coefficients.sliding_friction = -1.0;
        assert!(contact.set_coefficients(coefficients).is_err());
        assert!(contact.set_surface_velocity(D::Vector::splat(f32::NAN)).is_err());
    });
    let body = slab(&mut game, 8.0);
    game.steps(32);
    assert_near!(game.velocity(body).at(0), 8.0 - 0.5 * DEFAULT_FRICTION * G, 0.03);
}

fn editor_shows_nothing_outside_its_part_of_the_step<D: Space>() {
    let mut game = Game::<D>::with(default(), |app| {
        let system = |mut editor: ContactEditor<D>| editor.for_each(|_, _| panic!("a contact was shown"));
        app.add_systems(FixedUpdate, (system.in_set(PhysicsSystems::Forces), system.after(PhysicsSystems::Resolve)));
    });
    game.floor();
    slab(&mut game, 1.0);
    game.steps(4);
    assert_eq!(game.touches(), [true]);
}
