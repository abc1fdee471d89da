//! Characters: bodies whose velocity is found by sliding them through the world.

mod floor;
mod gait;
mod list;
mod options;
mod pushes;
mod room;
mod standing;
mod state;
mod swimming;
mod touches;

use smallvec::SmallVec;

use super::Fluids;
use super::slide::{Escape, Slider};
use crate::base::{BodyId, ColliderId};
use crate::math::{Dimension, Linear, Rotation, Spatial, invert_or_zero};
use crate::model::{Body, Clock, Collider};
use crate::query::{Hit, QueryView};
use floor::Rider;
use gait::{Gait, Met};
pub use list::{Characters, Presence};
pub use options::Character;
pub use state::{CharacterContact, CharacterState};

/// The number of dynamic bodies, one behind another, that a dynamic character may walk into in one step.
const MAX_PUSH_ROUNDS: usize = 3;

/// The changes that a character's move makes to the world.
pub struct CharacterMove<D: Dimension> {
    /// A translation that is applied at once, before the step.
    pub shift: D::Vector,
    pub presence: Presence<D>,
    /// The impulses on the dynamic bodies that a kinematic character walks into.
    pub shoves: SmallVec<[(BodyId, Spatial<D>); 2]>,
}

/// The parts of the world that a character's move reads.
#[derive(Clone, Copy)]
pub struct Surroundings<'a, D: Dimension> {
    pub view: QueryView<'a, D>,
    pub characters: &'a Characters<D>,
    pub fluids: &'a Fluids<D>,
    pub clock: Clock,
    /// Whether a contact pushes on the character. If it kept its skin clear then, it would push back for ever.
    pub is_pressed: bool,
}

impl<D: Dimension> Character<D> {
    /// Slides the collider `own` through a step.
    pub(crate) fn plan_move(&mut self, own: ColliderId, around: Surroundings<D>) -> CharacterMove<D> {
        let Surroundings { view, characters, fluids, clock, is_pressed } = around;
        let (model, dt) = (view.model, clock.dt);
        let collider = &model.colliders[own];
        let body = &model.bodies[collider.body];
        let last = characters.get(collider.body);
        let view = view.from(body.center);
        self.state.measure_from(view.origin, last.map(|last| last.standing).unwrap_or_default());
        let filter = |other: &Collider<D>| model.blocks(collider, other);
        let mut slider = Slider::of_collider(view, dt, collider, &filter);
        let start = slider.pose.position;
        let gait = Gait::new(self, slider.shape, slider.pose.rotation);
        let up = gait.up;

        self.state.floor =
            self.state.floor.filter(|it| !self.is_top_down && model.colliders.get(it.collider).is_some());
        if self.is_top_down {
            self.state.drift = D::Vector::ZERO;
        }
        if !body.design.is_movable {
            self.state.knock_back = D::Vector::ZERO;
        }
        let weight = model.settings.reference_gravity() * dt;
        let back = if body.design.is_movable {
            self.take_pushes((model, collider.body), last, weight, dt)
        } else {
            D::Vector::ZERO
        };
        let mut gravity = model.settings.gravity.length() * body.design.options.gravity_scale;
        let ends = [gait.feet, gait.head].map(|height| view.origin + (start + up * height));
        let water = fluids.immersion_between(ends, collider, clock.time).filter(|_| !self.is_top_down);
        self.state.immersion = water.map_or(0.0, |(immersion, _)| immersion);
        if let Some((_, flow)) = water {
            gravity *= self.swim(flow, gait.head - gait.feet, model.settings.reference_gravity(), dt);
        }

        slider.catch_up_with_floor(&mut self.state, up);
        let skin = slider.skin;
        let escape = slider.escape(|hit| {
            let other = &model.bodies[model.colliders[hit.collider].body];
            // The solver pushes a dynamic body away, unless the character stands on it.
            let is_firm = !other.design.is_movable || hit.normal.dot(up) >= gait.level;
            // Between two characters only a real overlap counts, or the one with the thinner skin would
            // push the other along.
            is_firm
                && hit.distance
                    < if is_pressed {
                        -skin
                    } else if other.design.is_character {
                        0.0
                    } else {
                        f32::MAX
                    }
        });
        self.state.is_crushed = escape != Escape::Free;

        let ground = gait.ground(&self.state, skin);
        let intent = self.state.velocity + self.state.drift + self.state.knock_back;
        let reach = slider.shape.bounds(&slider.pose).inflated(intent.length() * dt + 2.0 * skin);
        // The character is carried with its floor later, so casts must meet the floor where it is now.
        let floor_body = self.state.floor.map(|floor| model.colliders[floor.collider].body);
        let others = characters.moving_into(view, &reach, &|other| Some(other.body) != floor_body && filter(other));
        slider.moved = &others;

        let (met, shift) = if escape == Escape::Buried {
            self.state.stop(up);
            (Met::default(), D::Vector::ZERO)
        } else {
            let push = self.state.knock_back + back * (1.0 / dt);
            self.walk(&gait, &mut slider, body, push, gravity, start)
        };
        self.stop_at_walls(model, &met);
        self.note_surfaces(&gait, &met);
        if let (Some(left), None) = (ground, met.floor) {
            slider.carry(left.collider, self.state.drift * dt);
        }
        let flown = if ground.is_none() { self.state.drift * dt } else { D::Vector::ZERO };
        slider.ride_floor(&mut self.state, up, flown);

        let own_mass = || {
            self.mass.or(body.mass_override().mass).unwrap_or_else(|| collider.mass(model.settings.length_unit).mass)
        };
        let mass = if body.design.is_movable { body.mass() } else { own_mass() };
        let motion = slider.pose.position - start;
        let presence = Presence {
            collider: own,
            is_fresh: true,
            velocity: (motion - shift) * (1.0 / dt),
            destination: body.center + motion,
            wish: self.state.velocity.reject_from_unit(up),
            intent,
            rider: self.rider(
                view,
                last,
                [mass, gait.head - gait.feet],
                up * -(mass * gravity.max(0.0)),
                body.design.is_movable.then_some(intent),
            ),
            met: met.clone().map(|hit| view.in_world(hit)),
            standing: self.state.measure_in_world(view.origin),
        };
        let shove = mass * weight * self.strength / met.walls.len() as f32;
        let shoves =
            met.walls.iter().filter(|_| !body.design.is_movable).map(|wall| self.shove(view, wall, shove)).collect();
        CharacterMove { shift, presence, shoves }
    }

    /// Performs the character's own motion. Also returns the offset from `start` at which its body must begin, so that
    /// it can move in a straight line without hitting anything immovable or its floor.
    fn walk(
        &mut self,
        gait: &Gait<D>,
        slider: &mut Slider<D>,
        body: &Body<D>,
        push: D::Vector,
        gravity: f32,
        start: D::Vector,
    ) -> (Met<D>, D::Vector) {
        if !body.design.is_movable {
            return (gait.step(slider, &mut self.state, push, gravity), D::Vector::ZERO);
        }
        // A dynamic character walks on into dynamic bodies, and the solver then exchanges their momentum.
        let model = slider.view.model;
        let body_of = |hit: &Hit<D>| model.colliders[hit.collider].body;
        let floor = self.state.floor.map(|floor| model.colliders[floor.collider].body);
        let mut loose = Met::<D>::default();
        let mut rounds = 0..MAX_PUSH_ROUNDS;
        loop {
            let filter =
                |other: &Collider<D>| loose.all().all(|hit| body_of(hit) != other.body) && (slider.filter)(other);
            let (mut trial, mut state) = (Slider { filter: &filter, ..*slider }, self.state);
            let mut met = gait.step(&mut trial, &mut state, push, gravity);
            let is_loose = |hit: &Hit<D>| model.bodies[body_of(hit)].design.is_movable && Some(body_of(hit)) != floor;
            if (met.walls.iter().chain(&met.ceiling)).any(is_loose) && rounds.next().is_some() {
                loose.walls.extend(met.walls.into_iter().filter(is_loose));
                loose.ceiling = loose.ceiling.or(met.ceiling.filter(is_loose));
                continue;
            }
            let way_back = start - trial.pose.position;
            let is_firm = |other: &Collider<D>| {
                (!model.bodies[other.body].design.is_movable || Some(other.body) == floor) && filter(other)
            };
            let corner = Slider { skin: 0.5 * trial.skin, filter: &is_firm, ..trial }.cast(way_back);
            let shift = corner.map(|hit| way_back * (hit.distance / way_back.length() - 1.0));
            (slider.pose, self.state) = (trial.pose, state);
            met.walls.extend(loose.walls);
            met.ceiling = met.ceiling.or(loose.ceiling);
            return (met, shift.unwrap_or_default());
        }
    }

    fn note_surfaces(&mut self, gait: &Gait<D>, met: &Met<D>) {
        let hits = [met.floor, met.walls.iter().find(|hit| !gait.is_ceiling(hit)).copied(), met.ceiling];
        [self.state.floor, self.state.wall, self.state.ceiling] = hits.map(|hit| hit.map(CharacterContact::from));
    }

    /// The character as a rider, if its floor is dynamic.
    /// A new rider moves with the floor, plus the falling speed that it `landed` with.
    fn rider(
        &self,
        view: QueryView<D>,
        last: Option<&Presence<D>>,
        [mass, height]: [f32; 2],
        weight: D::Vector,
        landed: Option<D::Vector>,
    ) -> Option<Rider<D>> {
        let (model, footing) = (view.model, self.state.floor?);
        let floor = model.colliders[footing.collider].body;
        let body = Some(&model.bodies[floor]).filter(|body| body.design.is_movable)?;
        // The floor's contact point is where the floor will have carried it by the end of the step.
        let [local, expected] = self.state.foothold?;
        let foothold = local + body.rotation.unrotate(footing.point - expected);
        let underfoot = view.velocity_at(body, footing.point);
        let fall = landed.map_or(0.0, |velocity| (velocity - underfoot).dot(self.unit_up()).min(0.0));
        let first_velocity = Spatial::new(underfoot + self.unit_up() * fall, body.velocity.angular);
        let velocity = last.and_then(|last| last.rider).map_or(first_velocity, |rider| rider.velocity);
        // This is the inertia of a rod.
        let inertia = mass * height * height / 12.0;
        Some(Rider { floor, foothold, weight, mass, inertia, velocity })
    }

    /// The impulse, at most `most`, that brings a dynamic wall up to the character's speed.
    fn shove(&self, view: QueryView<D>, wall: &Hit<D>, most: f32) -> (BodyId, Spatial<D>) {
        let id = view.model.colliders[wall.collider].body;
        let body = &view.model.bodies[id];
        let way = (-wall.normal.reject_from_unit(self.unit_up())).direction().unwrap_or_default();
        let unit = Spatial::acting_at(view.origin + wall.point - body.center, way);
        let closing = (self.state.velocity + self.state.drift).dot(way) - body.velocity.dot(&unit);
        let needed = closing * invert_or_zero(body.world_inverse_mass().apply(unit).dot(&unit));
        (id, unit * needed.min(most).max(0.0))
    }
}
