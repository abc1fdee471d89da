//! The characters of a world, which are the bodies that have been moved as characters since its last step.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use super::floor::Rider;
use super::gait::Met;
use super::standing::Standing;
use super::touches::CharacterTouches;
use crate::base::{BodyId, ColliderId};
use crate::contacts::{Pairs, TouchChange};
use crate::math::{Aabb, Dimension, PrecisePoint};
use crate::model::{Model, Resistances};
use crate::query::{Filter, Hit, QueryView};

/// The record of a character's last move.
#[derive(Clone)]
pub struct Presence<D: Dimension> {
    pub collider: ColliderId,
    /// Whether the move is for the coming step.
    pub is_fresh: bool,
    /// The velocity that the body was given, and the position to which that takes its centre of mass.
    pub velocity: D::Vector,
    pub destination: PrecisePoint<D>,
    /// The horizontal part of the velocity that the game asked for.
    pub wish: D::Vector,
    /// The velocity that the character would have had with nothing in its way.
    pub intent: D::Vector,
    pub rider: Option<Rider<D>>,
    pub standing: Standing<D>,
    pub met: Met<D>,
}

#[derive(Clone, Default)]
pub struct Characters<D: Dimension> {
    all: BTreeMap<BodyId, Presence<D>>,
    /// The masses that override those of some bodies while they are characters, in kg.
    masses: BTreeMap<BodyId, f32>,
    /// The length of the longest move that any character makes in the coming step, in m.
    longest_move: f32,
    touches: CharacterTouches,
}

impl<D: Dimension> Characters<D> {
    pub fn get(&self, id: BodyId) -> Option<&Presence<D>> {
        self.all.get(&id)
    }

    pub fn mass_of(&self, id: BodyId) -> Option<f32> {
        self.masses.get(&id).copied()
    }

    pub fn set_mass(&mut self, id: BodyId, mass: Option<f32>) {
        match mass {
            Some(mass) => self.masses.insert(id, mass),
            None => self.masses.remove(&id),
        };
    }

    pub fn touches(&self) -> &CharacterTouches {
        &self.touches
    }

    pub fn insert(&mut self, id: BodyId, presence: Presence<D>, distance: f32) {
        self.all.insert(id, presence);
        self.longest_move = self.longest_move.max(distance);
    }

    pub fn remove(&mut self, id: BodyId) -> Option<Presence<D>> {
        self.all.remove(&id)
    }

    pub fn shift_origin(&mut self, origin: PrecisePoint<D>) {
        for presence in self.all.values_mut() {
            presence.destination = presence.destination.measured_from(origin);
            presence.standing.shift_origin(origin);
            presence.met = std::mem::take(&mut presence.met)
                .map(|hit| Hit { point: PrecisePoint::new(hit.point) - origin, ..hit });
        }
    }

    /// The colliders of characters that have already been moved and may end the step within `bounds`, each
    /// with its translation.
    pub fn moving_into(
        &self,
        view: QueryView<D>,
        bounds: &Aabb<D>,
        filter: Filter<D>,
    ) -> SmallVec<[(ColliderId, D::Vector); 4]> {
        let mut found = SmallVec::new();
        if self.longest_move > 0.0 {
            view.for_each_moving_in(&bounds.inflated(self.longest_move), |collider| {
                let body = &view.model.bodies[collider.body];
                if body.design.is_character
                    && filter(collider)
                    && let Some(presence) = self.all.get(&collider.body).filter(|it| it.is_fresh)
                {
                    found.push((body.colliders()[collider.place as usize], presence.destination - body.center));
                }
            });
        }
        found.sort_unstable_by_key(|entry: &(ColliderId, _)| entry.0);
        found
    }

    /// Begins a step. Returns the bodies that were not moved for it, and so are no longer characters.
    pub fn begin_step(&mut self) -> Vec<BodyId> {
        self.longest_move = 0.0;
        let stale = self.all.iter_mut().filter_map(|(&id, it)| (!std::mem::take(&mut it.is_fresh)).then_some(id));
        stale.collect()
    }

    /// Lists the characters' loads on the dynamic floors that are awake.
    pub fn list_resistances(&mut self, model: &Model<D>, dt: f32, resistances: &mut Resistances<D>) {
        for rider in self.all.values_mut().filter_map(|presence| presence.rider.as_mut()) {
            if model.bodies.get(rider.floor).is_some_and(|it| it.design.is_movable)
                && model.bodies.is_awake(rider.floor)
            {
                resistances.extend([(rider.floor, rider.resistance(model, dt))]);
            }
        }
    }

    /// Reports changes in the characters' touches. It runs after the step, once the contacts have been reported.
    pub fn report_touches(
        &mut self,
        view: QueryView<D>,
        pairs: &Pairs<D>,
        dt: f32,
        report: impl FnMut(TouchChange<D>),
    ) {
        self.touches.update(view, pairs, self.all.values(), dt, report);
    }

    /// Ends a collider's touches. It runs before the collider is removed, and after its pairs have been.
    pub fn end_touches_of(&mut self, model: &Model<D>, id: ColliderId, report: impl FnMut(TouchChange<D>)) {
        self.touches.end_all_of(model, id, report);
    }
}
