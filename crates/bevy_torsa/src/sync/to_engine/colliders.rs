//! Bringing a collider up to date.

use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::{BodyId, BodyKind, ColliderOptions, InputError, Layers, Linear, Pose};

use super::Reconciler;
use crate::collision::{ImpactThreshold, PartMaterials};
use crate::debug::problems::Source;
use crate::sync::frame::Frame;
use crate::*;

#[derive(SystemParam)]
pub struct Colliders<'w, 's, D: Space> {
    pub shapes: Query<'w, 's, Own<D>>,
    surfaces: Query<'w, 's, Surface>,
}

#[derive(QueryData)]
pub struct Own<D: Space> {
    shape: &'static <D as Space>::Collider,
    mass: Option<&'static Mass>,
    surface_velocity: Option<&'static <D as Space>::SurfaceVelocity>,
    one_way: Option<&'static <D as Space>::OneWay>,
    part_materials: Option<&'static PartMaterials>,
}

/// The components that a collider inherits, unless it has its own.
#[derive(QueryData)]
struct Surface {
    sensor: Has<Sensor>,
    density: Option<&'static Density>,
    friction: Option<&'static Friction>,
    restitution: Option<&'static Restitution>,
    rolling_resistance: Option<&'static RollingResistance>,
    layers: Option<&'static CollisionLayers>,
    impact_threshold: Option<&'static ImpactThreshold>,
}

impl SurfaceItem<'_, '_> {
    fn apply<D: Space>(&self, options: &mut ColliderOptions<D>) {
        let material = &mut options.material;
        self.friction.into_iter().for_each(|friction| friction.apply_to(material));
        self.restitution.into_iter().for_each(|restitution| restitution.apply_to(material));
        material.coefficients.rolling_resistance =
            self.rolling_resistance.map_or(material.coefficients.rolling_resistance, |it| it.0);
        options.density = self.density.map_or(options.density, |density| density.0);
        options.impact_threshold = self.impact_threshold.map(|threshold| threshold.0).or(options.impact_threshold);
        options.layers = self
            .layers
            .map_or(options.layers, |it| Layers { member_of: it.member_of, collides_with: it.collides_with });
    }
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    pub(super) fn sync_collider(&mut self, entity: Entity) -> Result<(), InputError> {
        let is_wanted = self.ecs.colliders.shapes.contains(entity) && self.ecs.hierarchy.is_enabled(entity);
        let owner = self.ecs.hierarchy.owner(entity).unwrap_or(entity);
        let body = self.state.body_in(self.slot, owner).filter(|_| is_wanted);
        let outcome = body.map_or(Ok(()), |body| self.update_collider(entity, owner, body));
        self.check_dimension(entity, is_wanted && !self.ecs.hierarchy.is_body(owner));
        if body.is_none() || outcome.is_err() {
            self.remove_collider(entity);
            self.problems.clear(entity, Source::Material(D::AXES));
        }
        // Without its collider a dynamic body would fall through the floor.
        let falls = |id| self.world().engine.body(id).is_some_and(|body| body.options().kind == BodyKind::Dynamic);
        if outcome.is_err() && body.is_some_and(falls) {
            self.remove_body(owner);
            self.state.record(entity).blocks = Some(owner);
        }
        outcome
    }

    /// Reports a collider below a body of the other dimension. Such a collider `stands_alone` and is static, which the
    /// game cannot have meant.
    fn check_dimension(&mut self, entity: Entity, stands_alone: bool) {
        let hierarchy = &self.ecs.hierarchy;
        let is_mixed = stands_alone
            && [entity].into_iter().chain(hierarchy.ancestors(entity)).any(|it| hierarchy.is_foreign_body(it));
        let problem = || format!("is {}D, and its body is not, so it is a static collider by itself", D::AXES);
        let fault = is_mixed.then(|| InputError::new("collider", problem(), "use a collider of the body's dimension"));
        self.problems.update(entity, Source::ForeignBody(D::AXES), &self.ecs.names, fault);
    }

    pub(super) fn remove_collider(&mut self, entity: Entity) {
        if let Some(id) = self.state.record(entity).collider.take() {
            let stale = self.world().engine.collider(id).map(|collider| (self.slot, collider.body()));
            self.stale_masses.extend(stale);
            self.engine().remove_collider(id);
        }
    }

    /// Lists the entities whose surface components count for a collider, nearest first: itself, its body, and each ancestor up to
    /// that body, or else to the top, which has no collider or fluid of its own. Each comes with whether it has those.
    fn surface_sources(&self, entity: Entity, owner: Entity) -> Vec<(Entity, bool)> {
        let mut sources = vec![(entity, false)];
        for ancestor in self.ecs.hierarchy.ancestors(entity).take_while(|_| !self.ecs.hierarchy.is_body(entity)) {
            let has_own_use = self.ecs.colliders.shapes.contains(ancestor) || self.ecs.fluids.contains(ancestor);
            sources.extend((!has_own_use || ancestor == owner).then_some((ancestor, has_own_use)));
            if ancestor == owner {
                break;
            }
        }
        sources
    }

    fn update_collider(&mut self, entity: Entity, owner: Entity, body: BodyId) -> Result<(), InputError> {
        let Ok(own) = self.ecs.colliders.shapes.get(entity) else { return Ok(()) };
        let mut pose = Pose::IDENTITY;
        let mut scale = self.world().synced[body.index()].scale;
        if owner != entity {
            let base = Frame(Transform::from_scale(D::lift(scale, scale.at(0).abs())));
            let parent = self.ecs.hierarchy.parent_frame(self.state, entity, Some(owner), base);
            (pose, scale) = parent.child(&self.ecs.hierarchy.local(self.state, entity)).split::<D>();
        }
        let known = self.state.collider_in(self.slot, entity);
        let shape_scale = Some(D::lift(scale, 0.0));
        let old = known.and_then(|id| self.state.worlds[self.slot].engine.collider(id));
        let mut options = ColliderOptions::new(match old {
            Some(old) if self.state.records[&entity].shape_scale == shape_scale => old.options().shape.clone(),
            _ => own.shape.scaled(scale),
        });
        let mirrored = |vector: D::Vector| vector * scale.map_each(f32::signum);
        options.pose = pose;

        options.one_way = own.one_way.map(|side| mirrored(**side));
        options.surface_velocity = own.surface_velocity.map(|velocity| mirrored(**velocity)).unwrap_or_default();
        for (source, has_own_use) in self.surface_sources(entity, owner).into_iter().rev() {
            let Ok(surface) = self.ecs.colliders.surfaces.get(source) else { continue };
            surface.apply(&mut options);
            options.sensor |= surface.sensor && !has_own_use;
        }
        options.part_materials = own.part_materials.map(|materials| materials.0.clone()).unwrap_or_default();
        // A body that a game has frozen, by removing its kind, keeps its mass for later.
        let is_body = self.ecs.hierarchy.is_body(entity) || owner == entity && self.ecs.masses.contains(entity);
        let unit = self.world().engine.settings().length_unit;
        let refusal =
            own.mass.filter(|_| !is_body).and_then(|mass| weigh(&mut options, mass.0, owner != entity, unit).err());
        let fault = options.clamp_materials();
        self.problems.update(entity, Source::Material(D::AXES), &self.ecs.names, refusal.or(fault));

        let id = match known.filter(|_| old.is_some_and(|old| old.body() == body)) {
            Some(id) => self.engine().set_collider(id, options).map(|()| id)?,
            None => {
                self.remove_collider(entity);
                self.engine().add_collider(body, options, entity.to_bits())?
            }
        };
        let record = self.state.record(entity);
        record.collider = Some(id);
        record.shape_scale = shape_scale;
        self.stale_masses.extend((owner != entity).then_some((self.slot, body)));
        Ok(())
    }
}

/// Gives a collider that is not itself a body the density at which it has this mass.
fn weigh<D: Space>(options: &mut ColliderOptions<D>, mass: f32, has_body: bool, unit: f32) -> Result<(), InputError> {
    let volume = (0..D::AXES).fold(options.shape.mass_properties(1.0).mass, |volume, _| volume / unit);
    if !has_body {
        return Err(InputError::new("Mass", "is on no body", "give the entity a rigid body, or a parent that has one"));
    }
    if options.sensor || !volume.is_normal() {
        return Err(InputError::new("Mass", "is on a collider that weighs nothing", "move it to the body"));
    }
    if !(0.0..f32::INFINITY).contains(&mass) {
        return Err(InputError::new("mass", format!("is {mass}"), "make it finite, and zero or more"));
    }
    options.density = mass / volume;
    Ok(())
}
