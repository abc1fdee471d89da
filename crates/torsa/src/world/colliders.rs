//! Adding, editing and removing colliders.

use super::World;
use super::events::Event;
use crate::base::{BodyId, Checked, ColliderId, InputError, PairId, SingleThread, Workers};
use crate::math::{Aabb, Dimension, Linear, Pose, check};
use crate::model::{BodyKind, Collider, ColliderDesign, ColliderOptions, Model};

/// The largest inertia allowed, in kg m². Sums of larger ones would overflow an `f32`.
const MAX_INERTIA: f64 = 1e36;

impl<D: Dimension> World<D> {
    /// Adds a collider to a body, and updates the body's mass. `tag` is for your own use.
    ///
    /// Where this or any other edit moves a dynamic body's centre of mass, every point of the body keeps its velocity,
    /// so the centre's becomes v + ω × shift. Before the body's first step, the centre keeps the velocity that was set.
    pub fn add_collider(
        &mut self,
        body: BodyId,
        options: ColliderOptions<D>,
        tag: u64,
    ) -> Result<ColliderId, InputError> {
        let options = options.checked()?;
        let kind = self.editable(body)?.design.options.kind;
        let options = ColliderDesign::share(Self::fitted(options, kind)?, &mut self.collider_designs);
        let place = self.model.bodies[body].colliders().len() as u32;
        let id = self.model.colliders.insert(Collider::new(options, (body, place), tag));
        self.model.bodies[body].add_collider(id);
        match self.model.bodies[body].found_mass() {
            _ if kind == BodyKind::Static => {}
            Some(sum) => {
                let added = self.model.colliders[id].mass(self.model.settings.length_unit);
                self.model.bodies[body].set_found_mass(Some(sum + added));
                self.apply_mass(body);
            }
            None => self.compute_mass(body),
        }
        self.place_collider(id);
        self.contacts.note_impact_threshold(&self.model, id);
        Ok(id)
    }

    /// Changes a collider. Its contacts persist, unless the change affects what it can collide with.
    pub fn set_collider(&mut self, id: ColliderId, options: ColliderOptions<D>) -> Result<(), InputError> {
        let options = options.checked()?;
        self.finish_step();
        let old = self.model.colliders.get(id).ok_or_else(|| InputError::missing("collider"))?;
        let body = old.body;
        let before = old.options();
        let options = Self::fitted(options, self.model.bodies[body].design.options.kind)?;
        if *before == options {
            return Ok(());
        }
        let is_only_reshaped = *before == ColliderOptions { shape: before.shape.clone(), ..options.clone() };
        let changed_cells = before.shape.changed_cells(&options.shape).filter(|_| is_only_reshaped);
        if before.pose != options.pose && self.model.bodies[body].design.options.kind == BodyKind::Static {
            self.broad_phase.moved_statics().note_move(body, &self.model.bodies[body]);
        }
        let role = |options: &ColliderOptions<D>| (options.layers, options.sensor, options.shape.is_half_space());
        if role(before) != role(&options) {
            self.remove_pairs_of(id);
        }
        self.model.colliders[id].set_options(ColliderDesign::share(options, &mut self.collider_designs));
        self.place_collider(id);
        match changed_cells {
            Some(cells) if self.model.bodies[body].design.options.kind == BodyKind::Static => {
                self.disturb_near(id, &cells)
            }
            _ => {
                self.recompute_mass(body);
                self.disturb_collider(id);
            }
        }
        self.contacts.note_impact_threshold(&self.model, id);
        Ok(())
    }

    /// Removes a collider, and ends its contacts. Returns whether it existed.
    pub fn remove_collider(&mut self, id: ColliderId) -> bool {
        self.finish_step();
        let Some(&Collider { body, .. }) = self.model.colliders.get(id) else { return false };
        self.detach_collider(id);
        self.recompute_mass(body);
        true
    }

    /// The collider with this id, if it exists.
    #[inline]
    pub fn collider(&self, id: ColliderId) -> Option<&Collider<D>> {
        self.model.colliders.get(id)
    }

    /// Every collider.
    pub fn colliders(&self) -> impl Iterator<Item = (ColliderId, &Collider<D>)> {
        self.model.colliders.iter()
    }

    /// A collider's pose in the world.
    pub fn collider_pose(&self, id: ColliderId) -> Option<Pose<D>> {
        self.model.colliders.get(id).map(|collider| self.model.pose_of(collider))
    }

    /// A collider's bounding box in the world.
    pub fn collider_bounds(&self, id: ColliderId) -> Option<Aabb<D>> {
        Some(self.model.colliders.get(id)?.options.shape.bounds(&self.collider_pose(id)?))
    }

    fn recompute_mass(&mut self, body: BodyId) {
        if self.model.bodies[body].design.options.kind != BodyKind::Static {
            self.compute_mass(body);
            self.disturb(body);
        }
    }

    pub(super) fn detach_collider(&mut self, id: ColliderId) {
        self.remove_pairs_of(id);
        self.characters.end_touches_of(&self.model, id, |change| self.events.push(change.into()));
        let Some(mut collider) = self.model.colliders.remove(id) else { return };
        self.broad_phase.remove(id, &mut collider);
        self.contacts.note_impact_threshold(&self.model, id);
        let body = &mut self.model.bodies[collider.body];
        body.remove_collider(collider.place as usize);
        if let Some(&moved) = body.colliders().get(collider.place as usize) {
            self.model.colliders[moved].place = collider.place;
        }
    }

    pub(super) fn remove_pairs_of(&mut self, id: ColliderId) {
        while let Some(&(pair, _)) = self.model.colliders[id].pairs.first() {
            self.remove_pair(pair);
        }
    }

    pub(super) fn remove_pair(&mut self, id: PairId) {
        self.remove_pairs(&[id], &SingleThread);
    }

    /// Removes pairs, ends their contacts, and wakes the bodies that those supported.
    pub(super) fn remove_pairs(&mut self, ids: &[PairId], workers: &dyn Workers) {
        self.contacts.unlist_pairs(&mut self.model.colliders, ids, workers);
        for &id in ids {
            let change = self.contacts.report_touch(&self.model, id, false);
            self.events.extend(change.and_then(|change| Event::of_contact(change, &self.characters)));
            let pair = &self.contacts.pairs()[id];
            let held = (pair.manifold_count > 0).then(|| pair.bodies(&self.model.colliders));
            self.graph.forget_pair(id, self.contacts.pairs());
            self.contacts.remove_unlisted_pair(id);
            held.into_iter().flatten().for_each(|body| self.wake_movable(body));
        }
    }

    pub(super) fn place_collider(&mut self, id: ColliderId) {
        let Model { bodies, colliders, settings, .. } = &mut self.model;
        self.broad_phase.replace(id, &mut colliders[id], bodies, settings.length_unit);
    }

    /// Adapts a collider's options to this kind of body, or returns an error if they cannot suit it.
    pub(super) fn fitted(mut options: ColliderOptions<D>, kind: BodyKind) -> Checked<ColliderOptions<D>> {
        options.shape = options.shape.filled_if(kind == BodyKind::Dynamic && !options.sensor)?;
        Self::check_fit(&options, kind).map(|()| options)
    }

    fn check_fit(options: &ColliderOptions<D>, kind: BodyKind) -> Checked {
        if kind == BodyKind::Static || options.sensor {
            return Ok(());
        }
        if options.shape.thickness() > 0.0 {
            let max_extent = options.shape.max_extent() + options.pose.position.length();
            let inertia = (0..D::AXES + 2)
                .fold(f64::from(options.density.max(1.0)), |inertia, _| inertia * f64::from(max_extent));
            return check::require(
                inertia < MAX_INERTIA,
                "shape",
                format_args!("too large or dense for its inertia to be a number"),
                "make it smaller, or its body static",
            );
        }
        if kind == BodyKind::Kinematic {
            return Ok(());
        }
        let remedy =
            "use a convex hull, a convex decomposition or a rounded shape, or make the body static or kinematic";
        Err(InputError::new("shape", "has no inside, so it cannot be on a dynamic body", remedy))
    }
}
