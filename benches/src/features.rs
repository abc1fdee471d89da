//! What each feature costs: one scene's step with a little and with much of it, over its step without.

use std::hint::black_box;
use std::time::Instant;

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_torsa::{CollisionEnd2d, CollisionEnd3d, CollisionStart2d, CollisionStart3d, NoInterpolation, Physics};
use serde_json::{Value, json};
use torsa::{BodyId, BodyKind, ColliderId, ColliderOptions, Dim2, Dim3, Event, ForceField, Pose, Shape};
use torsa::{Character, SingleThread, World};

use crate::headless::app;
use crate::parts::{Space, with};
use crate::probes;

const BODIES: usize = 1000;
/// How many make a little use.
const FEW: usize = 4;
const HZ: f32 = 64.0;
const STEPS: usize = 320;
/// Steps in a turn: few enough that the machine's speed holds, and enough that the caches are warm.
const TURN: usize = 16;
/// m. The height of the ground where the characters walk, under the bowl.
const FIELD_LEVEL: f32 = -20.0;

#[derive(Clone, Copy, PartialEq)]
enum Use {
    None,
    Little,
    Much,
}

impl Use {
    /// An even spread of `all`.
    fn of<T: Copy>(self, all: &[T]) -> Vec<T> {
        match self {
            Self::None => Vec::new(),
            Self::Little => all.iter().copied().skip(all.len() / FEW / 2).step_by(all.len() / FEW).collect(),
            Self::Much => all.to_vec(),
        }
    }
}

/// A scene in motion, with a feature switched on.
trait Trial {
    fn step(&mut self) -> Result;
    /// Tells a feature that is slow from one that makes another scene.
    fn contacts(&mut self) -> Result<usize>;
}

/// A name, what a little and much use are, and what sets them up.
type Feature = (&'static str, [&'static str; 2], fn(Use) -> Result<Box<dyn Trial>>);

fn all<D: bevy_torsa::Space>() -> [Feature; 10] {
    let bodies = ["a few bodies", "every body"];
    [
        ("sensors", ["a few zones", "one on every body"], sensors::<D>),
        ("events", bodies, events::<D>),
        ("observers", bodies, observers::<D>),
        ("contact_editing", bodies, contact_editing::<D>),
        ("bullets", bodies, bullets::<D>),
        ("one_way", ["a few ledges", "all the ground"], one_way::<D>),
        ("rolling_resistance", bodies, rolling_resistance::<D>),
        ("force_fields", bodies, force_fields::<D>),
        ("interpolation", bodies, interpolation::<D>),
        ("characters", ["a few, on the pile", "500"], characters::<D>),
    ]
}

/// The place of the `i`th of a few things that stand in a row over the middle of the bowl.
fn in_row(i: usize, height: f32) -> Vec3 {
    vec3(5.0 * (i as f32 - 0.5 * (FEW - 1) as f32), height, 0.0)
}

/// Mixed shapes fall past ledges into a bowl. They may not sleep, or a feature that calms them would seem free.
fn scene(space: Space) -> Value {
    let mut scene = with(space.terrain(BODIES), json!({ "hz": HZ, "substeps": null }));
    let ledges = (0..FEW).map(|i| space.wall(vec3(2.0, 0.2, 2.0), in_row(i, 2.5)));
    let field =
        with(space.uneven_land(space.pick(520.0, 35.0)), json!({ "position": space.vector(Vec3::Y * FIELD_LEVEL) }));
    if let Some(bodies) = scene["bodies"].as_array_mut() {
        bodies.extend(ledges.chain([field]));
    }
    scene
}

/// The scene in the plugin.
struct Hosted<D: bevy_torsa::Space> {
    app: App,
    physics: SystemState<Physics<'static, D>>,
}

impl<D: bevy_torsa::Space> Hosted<D> {
    fn new() -> Result<Self> {
        let mut app = app::<D>(Some(&scene(Space(D::AXES))))?;
        Ok(Self { physics: SystemState::new(app.world_mut()), app })
    }

    fn engine(&mut self) -> Result<World<D>> {
        Ok(self.physics.get(self.app.world())?.engine().clone())
    }

    fn entities(&mut self, amount: Use) -> Result<Vec<Entity>> {
        let world = self.engine()?;
        let entity = |id| world.body(id).map(|body| Entity::from_bits(body.tag()));
        Ok(dynamic_bodies(&world, amount).into_iter().filter_map(entity).collect())
    }
}

impl<D: bevy_torsa::Space> Trial for Hosted<D> {
    fn step(&mut self) -> Result {
        self.app.update();
        Ok(())
    }

    fn contacts(&mut self) -> Result<usize> {
        Ok(self.engine()?.contacts().count())
    }
}

/// The scene in the engine alone, and what takes a step of it.
struct Bare<D: bevy_torsa::Space, Step>(World<D>, Step);

impl<D: bevy_torsa::Space, Step: FnMut(&mut World<D>) -> Result> Trial for Bare<D, Step> {
    fn step(&mut self) -> Result {
        (self.1)(&mut self.0)
    }

    fn contacts(&mut self) -> Result<usize> {
        Ok(self.0.contacts().count())
    }
}

fn new_world<D: bevy_torsa::Space>() -> Result<World<D>> {
    Hosted::new()?.engine()
}

fn step<D: bevy_torsa::Space>(world: &mut World<D>) -> Result {
    world.step(1.0 / HZ, &SingleThread);
    Ok(())
}

fn dynamic_bodies<D: bevy_torsa::Space>(world: &World<D>, amount: Use) -> Vec<BodyId> {
    let dynamic = world.bodies().filter(|(_, body)| body.options().kind == BodyKind::Dynamic);
    let mut ids: Vec<_> = dynamic.map(|(id, _)| id).collect();
    ids.sort_unstable();
    amount.of(&ids)
}

/// Tells whether either of two bodies' tags is one that uses the feature.
fn is_chosen<D: bevy_torsa::Space>(world: &World<D>, amount: Use) -> impl Fn([u64; 2]) -> bool + use<D> {
    let few = dynamic_bodies(world, Use::Little).into_iter().filter_map(|id| world.body(id));
    let few: Vec<_> = few.map(|body| body.tag()).collect();
    move |tags| amount == Use::Much || tags.iter().any(|tag| few.contains(tag))
}

fn change_colliders<D: bevy_torsa::Space>(
    world: &mut World<D>,
    bodies: &[BodyId],
    change: impl Fn(&mut ColliderOptions<D>),
) -> Result {
    let chosen = world.colliders().filter(|(_, collider)| bodies.contains(&collider.body()));
    let chosen: Vec<(ColliderId, _)> = chosen.map(|(id, collider)| (id, collider.options().clone())).collect();
    for (id, mut options) in chosen {
        change(&mut options);
        world.set_collider(id, options)?;
    }
    Ok(())
}

fn sensors<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut world = new_world::<D>()?;
    let (bodies, radius) = if amount == Use::Little {
        let zone = |i| world.add_body(BodyKind::Static, Pose::at(D::flatten(in_row(i, 1.0))), 0);
        ((0..FEW).map(zone).collect::<Result<_, _>>()?, 2.0)
    } else {
        (dynamic_bodies(&world, amount), 0.6)
    };
    let mut sensor = ColliderOptions::new(Shape::ball(radius));
    sensor.sensor = true;
    for body in bodies {
        world.add_collider(body, sensor.clone(), 0)?;
    }
    Ok(Box::new(Bare(world, step)))
}

/// The engine makes its events whether or not they are read.
fn events<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let world = new_world::<D>()?;
    let is_chosen = is_chosen(&world, amount);
    Ok(Box::new(Bare(world, move |world: &mut World<D>| {
        step(world)?;
        for event in if amount == Use::None { &[] } else { world.events() } {
            if let Event::Started(touch) | Event::Ended(touch) = event
                && is_chosen(touch.body_tags)
            {
                black_box(*touch);
            }
        }
        Ok(())
    })))
}

/// The same events as a game in Bevy hears them.
fn observers<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    fn hear<E: EntityEvent + Copy>(event: On<E>) {
        black_box(*event);
    }
    let mut hosted = Hosted::<D>::new()?;
    for entity in hosted.entities(amount)? {
        let mut entity = hosted.app.world_mut().entity_mut(entity);
        match D::AXES {
            2 => entity.observe(hear::<CollisionStart2d>).observe(hear::<CollisionEnd2d>),
            _ => entity.observe(hear::<CollisionStart3d>).observe(hear::<CollisionEnd3d>),
        };
    }
    Ok(Box::new(hosted))
}

/// Sets the coefficients to what they were, so that the cost is that of editing alone.
fn contact_editing<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let world = new_world::<D>()?;
    if amount == Use::None {
        return Ok(Box::new(Bare(world, step)));
    }
    let is_chosen = is_chosen(&world, amount);
    Ok(Box::new(Bare(world, move |world: &mut World<D>| {
        let mut result = Ok(());
        world.detect(1.0 / HZ, &SingleThread);
        world.edit_contacts(|contact| {
            if result.is_ok() && is_chosen(contact.body_tags()) {
                result = contact.set_coefficients(contact.coefficients());
            }
        });
        world.integrate(&SingleThread);
        world.resolve(&SingleThread);
        world.damp(&SingleThread);
        Ok(result?)
    })))
}

fn bullets<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut world = new_world::<D>()?;
    let mut options = torsa::BodyOptions::default();
    options.bullet = true;
    for body in dynamic_bodies(&world, amount) {
        world.set_body_options(body, options)?;
    }
    Ok(Box::new(Bare(world, step)))
}

/// Bodies that were all one-way would fall through each other, so for much use they all land on something that is.
fn one_way<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut world = new_world::<D>()?;
    let is_ledge = |body: &torsa::Body<D>| D::lift(body.pose().position, 0.0).y > 0.0;
    let ground = world.bodies().filter(|(_, body)| {
        body.options().kind == BodyKind::Static && (amount == Use::Much || amount == Use::Little && is_ledge(body))
    });
    let ground: Vec<_> = ground.map(|(id, _)| id).collect();
    change_colliders(&mut world, &ground, |collider| collider.one_way = Some(D::flatten(Vec3::Y)))?;
    Ok(Box::new(Bare(world, step)))
}

/// Too little to change how the pile forms.
fn rolling_resistance<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut world = new_world::<D>()?;
    let bodies = dynamic_bodies(&world, amount);
    change_colliders(&mut world, &bodies, |collider| collider.material.coefficients.rolling_resistance = 0.001)?;
    Ok(Box::new(Bare(world, step)))
}

/// A drag that is too weak to change how the pile forms.
fn force_fields<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut world = new_world::<D>()?;
    if amount != Use::None {
        let drag = ForceField::Drag { linear: 1e-3, quadratic: 1e-4, angular: 0.0, wind: D::flatten(Vec3::X) };
        let few = dynamic_bodies(&world, Use::Little);
        world.add_field(drag, (amount == Use::Little).then_some(&few))?;
    }
    Ok(Box::new(Bare(world, step)))
}

/// It is on by default, so the other bodies have it switched off. There is one frame to each step.
fn interpolation<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let mut hosted = Hosted::<D>::new()?;
    let chosen = hosted.entities(amount)?;
    for entity in hosted.entities(Use::Much)?.into_iter().filter(|entity| !chosen.contains(entity)) {
        hosted.app.world_mut().entity_mut(entity).insert(NoInterpolation);
    }
    Ok(Box::new(hosted))
}

/// A few land on the pile and walk there. The bowl has no room for the rest, which walk on the field.
fn characters<D: bevy_torsa::Space>(amount: Use) -> Result<Box<dyn Trial>> {
    let (mut world, space) = (new_world::<D>()?, Space(D::AXES));
    let count = match amount {
        Use::None => 0,
        Use::Little => FEW,
        Use::Much => probes::CHARACTERS,
    };
    let on_pile = (0..FEW).map(|i| in_row(i, space.pick(30.0, 7.0)));
    let on_field = space.grid(probes::CHARACTERS, 2.0, 1).into_iter().map(|place| place.with_y(FIELD_LEVEL + 1.3));
    let mut walkers = Vec::new();
    for place in on_pile.chain(on_field).take(count) {
        let body = world.add_body(BodyKind::Kinematic, Pose::at(D::flatten(place)), 0)?;
        world.add_collider(body, ColliderOptions::new(Shape::capsule(0.4, 1.0)), 0)?;
        walkers.push((body, Character::<D>::default()));
    }
    let mut steps = 0;
    Ok(Box::new(Bare(world, move |world: &mut World<D>| {
        for (body, walker) in &mut walkers {
            walker.state.velocity = D::flatten(probes::velocity(steps).with_y(D::lift(walker.state.velocity, 0.0).y));
            world.move_character(*body, walker, 1.0 / HZ)?;
        }
        steps += 1;
        step(world)
    })))
}

/// Milliseconds per step, and a count of contacts, with no, little and much use.
///
/// Every round takes the same steps, so each step counts with the least time that it ever took.
fn take_turns(set_up: fn(Use) -> Result<Box<dyn Trial>>, rounds: u32) -> Result<[(f64, f64); 3]> {
    let (mut times, mut contacts) = ([[f64::MAX; STEPS]; 3], [0; 3]);
    for _ in 0..rounds {
        let mut trials = [set_up(Use::None)?, set_up(Use::Little)?, set_up(Use::Much)?];
        for first in (0..STEPS).step_by(TURN) {
            for (index, trial) in trials.iter_mut().enumerate() {
                for least in &mut times[index][first..first + TURN] {
                    let start = Instant::now();
                    trial.step()?;
                    *least = least.min(start.elapsed().as_secs_f64() * 1e3);
                }
                contacts[index] += trial.contacts()?;
            }
        }
    }
    // The first step pays for switching the feature on.
    let mean = |times: &[f64]| times[1..].iter().sum::<f64>() / (STEPS - 1) as f64;
    Ok([0, 1, 2].map(|index| (mean(&times[index]), contacts[index] as f64)))
}

fn rows() -> impl Iterator<Item = (String, Feature)> {
    let both = all::<Dim2>().into_iter().zip(all::<Dim3>());
    both.flat_map(|(plane, space)| [(format!("{}-2d", plane.0), plane), (format!("{}-3d", space.0), space)])
}

pub fn names() -> Vec<String> {
    rows().map(|(name, _)| name).collect()
}

pub fn measure(rounds: u32, is_wanted: &dyn Fn(&str) -> bool) -> Result {
    println!("\nA step of {BODIES} bodies with a feature over one without, on one thread. A few are {FEW}.");
    println!(
        "The same ratio of contacts is in brackets. Observers and interpolation are in Bevy, and the rest bare.\n"
    );
    println!("| Feature | Without, ms | A little use | Ratio | Much use | Ratio |\n{}|", "| --- ".repeat(6));
    for (name, (_, [little_use, much_use], set_up)) in rows().filter(|(name, _)| is_wanted(name)) {
        let [without, little, much] = take_turns(set_up, rounds)?;
        let [little, much] =
            [little, much].map(|(time, contacts)| format!("{:.2} ({:.2})", time / without.0, contacts / without.1));
        println!("| {name} | {:.3} | {little_use} | {little} | {much_use} | {much} |", without.0);
    }
    Ok(())
}
