//! Warnings about set-ups that are valid, and so are simulated as they stand, but are most likely not what was meant.

use bevy::prelude::*;
use torsa::{Body, BodyKind, InputError, Linear};

use super::problems::Source;
use crate::components::internal::JointComponent;
use crate::sync::{Owner, Simulation, State};
use crate::systems::is_used;
use crate::*;

/// The simulated time between two checks of a world, in s. Checks this rare add no noticeable cost to a step.
const INTERVAL: f64 = 0.5;
/// Ten times the Earth's gravity, in m/s², which no game in metres has.
const STRONGEST_GRAVITY: f32 = 98.1;
/// Half the size of the smallest sprite that is likely to be a body, in pixels. In metres, it is half that of a lorry.
const LEAST_SPRITE_REACH: f32 = 8.0;
/// A body that jumps this often between two checks is being animated, and not teleported.
const ANIMATED_JUMPS: u32 = 6;
/// The density ratio of a liquid to the default density, at which a default body floats on it like a balloon.
const BALLOON_RATIO: f32 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Unit,
    Platform,
    Density,
    Sleep,
    Joint,
}

/// Whether a world has just taken its first step, or passed a multiple of the interval.
pub fn is_due<D: Space>(world: &Simulation<D>) -> bool {
    let (now, dt) = (world.engine.time(), f64::from(world.dt));
    world.is_stepping() && now % INTERVAL <= dt
}

pub fn give<D: Space>(app: &mut World) {
    let state = app.resource::<State<D>>();
    let mut advice = Vec::new();
    let entity_of = |body: &Body<D>| Entity::from_bits(body.tag());
    let misses_sleep = app.component_id::<Sleeping>().is_some() && !is_used::<ReportsSleep>(app);
    for world in state.worlds.iter().filter(|world| is_due(world)) {
        let Owner::Open { entity, .. } = world.owner else { continue };
        advice.extend(forgotten_unit(&world.engine).map(|warning| (entity, Topic::Unit, warning)));
        advice.extend(balloons(&world.engine).map(|body| (entity_of(body), Topic::Density, default_density())));
        advice.extend((misses_sleep && has_sleeper(&world.engine)).then(|| (entity, Topic::Sleep, unreported_sleep())));
    }
    let platforms =
        state.jumps.iter().filter(|&(&entity, &count)| count >= ANIMATED_JUMPS && bears_a_load(state, entity));
    advice.extend(platforms.map(|(&entity, _)| (entity, Topic::Platform, jumping_platform())));

    let waiting = state.waiting.iter().filter(|&&joint| app.resource::<PhysicsProblems>().get(joint).is_none());
    advice.extend(waiting.filter_map(|&joint| Some((joint, Topic::Joint, joint_to_no_body::<D>(app, joint)?))));

    app.resource_mut::<State<D>>().jumps.clear();
    app.resource_scope(|app, mut problems: Mut<PhysicsProblems>| {
        let (problems, state) = (problems.bypass_change_detection(), app.resource::<State<D>>());
        // A warning stays until its cause is gone, so that it is logged only once.
        let engine = |world| state.slot_for(Some(world)).map(|slot| &state.worlds[slot].engine);
        let mut keep =
            |topic, holds: &dyn Fn(Entity) -> bool| problems.retain_warnings(Source::Advice(D::AXES, topic), holds);
        keep(Topic::Unit, &|world| engine(world).is_some_and(|engine| forgotten_unit(engine).is_some()));
        keep(Topic::Joint, &|joint| joint_to_no_body::<D>(app, joint).is_some());
        keep(Topic::Sleep, &|_| misses_sleep);
        keep(Topic::Platform, &|it| state.body(it).is_some() && app.get::<Animated>(it).is_none());
        keep(Topic::Density, &|it| {
            state.body(it).is_some_and(|body| has_default_density(&state.worlds[state.slot_of(it)].engine, body))
        });
        let default_name = DefaultWorld::name();
        for (entity, topic, warning) in advice {
            let name = app.get(entity).or((entity == **app.resource::<DefaultWorld>()).then_some(&default_name));
            problems.warn(entity, Source::Advice(D::AXES, topic), name, warning);
        }
    });
}

/// Warns about a game in pixels with no length unit. Its bodies fall at 9.81 pixels/s², and its tolerances are a
/// fraction of a pixel.
fn forgotten_unit<D: Space>(engine: &torsa::World<D>) -> Option<InputError> {
    let settings = Some(engine.settings()).filter(|settings| settings.length_unit == 1.0)?;
    let is_sprite = |body: &Body<D>| {
        let bounds = body.colliders().iter().filter_map(|&id| engine.collider_bounds(id));
        bounds.map(|it| 0.5 * (it.max - it.min).greatest()).any(|reach| reach >= LEAST_SPRITE_REACH)
    };
    let mut loose = engine.bodies().map(|it| it.1).filter(|it| it.options().kind == BodyKind::Dynamic).peekable();
    let problem = if settings.gravity.length() > STRONGEST_GRAVITY {
        "is 1, which does not suit so strong a gravity"
    } else if D::AXES == 2 && loose.peek().is_some() && loose.all(is_sprite) {
        "is 1, so every dynamic body is over 16 m across"
    } else {
        return None;
    };
    let remedy =
        "if the game is in pixels, add the physics plugin `.with_length_unit(100.0)`, with the pixels in a metre";
    Some(InputError::new("length_unit", problem, remedy))
}

fn has_default_density<D: Space>(engine: &torsa::World<D>, body: &Body<D>) -> bool {
    let mut colliders = body.colliders().iter().filter_map(|&id| engine.collider(id));
    body.mass_override().mass.is_none() && colliders.all(|it| it.options().density == Density::default().0)
}

/// The bodies that are in a dense liquid, and have not been given a density. A character's lift does not depend on its
/// density.
fn balloons<D: Space>(engine: &torsa::World<D>) -> impl Iterator<Item = &Body<D>> {
    let mut liquids = engine.fluids().filter(|it| it.1.has_surface).peekable();
    let is_dense = liquids.peek().is_some() && liquids.all(|it| it.1.density >= BALLOON_RATIO * Density::default().0);
    let wet = engine.bodies().take_while(move |_| is_dense).filter(|it| it.1.submerged_volume() > 0.0);
    wet.filter(|it| engine.character_velocity(it.0).is_none() && has_default_density(engine, it.1)).map(|it| it.1)
}

fn default_density() -> InputError {
    let problem = "is the default of 1, so the body rides on the water like a balloon";
    InputError::new("Density", problem, "give it one, such as 600 for wood")
}

/// A joint waits for its bodies, which a game may still be building. One that is despawned or frozen was meant to let go.
fn joint_to_no_body<D: Space>(app: &World, joint: Entity) -> Option<InputError> {
    let state = app.resource::<State<D>>();
    let has_waited = state.worlds[state.slot_of(joint)].engine.time() >= INTERVAL;
    let (first, second) = app.get::<D::Joint>(joint).filter(|_| has_waited)?.bodies();
    let is_no_body = |it: &EntityRef| !it.contains::<InverseMass>() && !it.contains::<D::Collider>();
    let named = first.into_iter().chain([second]).flat_map(|it| app.get_entity(it)).find(is_no_body)?.id();
    let remedy = "give that a rigid body, or name `None` and a point of the world";
    Some(InputError::new("joint", format!("holds nothing while {named} is no body"), remedy))
}

fn has_sleeper<D: Space>(engine: &torsa::World<D>) -> bool {
    engine.bodies().any(|(id, body)| body.options().kind == BodyKind::Dynamic && !engine.is_awake(id))
}

fn unreported_sleep() -> InputError {
    let problem = "is in a query, and no body has asked for it";
    InputError::new("Sleeping", problem, "give `ReportsSleep` to the bodies that are to be marked")
}

/// Whether a body that has no velocity, and is not a character, touches a dynamic body or a character.
fn bears_a_load<D: Space>(state: &State<D>, entity: Entity) -> bool {
    let Some(((slot, id), body)) = state.locate(entity).zip(state.body(entity)) else { return false };
    let engine = &state.worlds[slot].engine;
    let solid = |&id: &torsa::ColliderId| engine.collider(id).filter(|it| !it.options().sensor).map(|it| it.body());
    let is_load = |id| {
        engine.character_velocity(id).is_some()
            || engine.body(id).is_some_and(|it| it.mass() > 0.0 && it.options().kind == BodyKind::Dynamic)
    };
    let mut touched = body.colliders().iter().filter(|id| solid(id).is_some()).flat_map(|&id| engine.touching(id));
    body.velocity() == default()
        && engine.character_velocity(id).is_none()
        && touched.any(|id| solid(&id).is_some_and(is_load))
}

fn jumping_platform() -> InputError {
    let problem = "is written again and again, so the body jumps with no velocity, and what rides on it slides off or is left behind in a jump";
    InputError::new("pose", problem, "make the body kinematic and `Animated`, and move it by its `Transform`")
}
