//! Bringing a vehicle and its wheels up to date, and handing its controls to the engine.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::vehicle::WheelOptions;
use torsa::{Dim3, InputError};

use super::Reconciler;
use crate::debug::problems::Source;
use crate::sync::frame::Frame;
use crate::sync::{Slot, State, WheelMount};
use crate::vehicle::{Vehicle3d, VehicleControls, Wheel3d};
use crate::{PhysicsProblems, Space};

#[derive(SystemParam)]
pub struct Vehicles<'w, 's> {
    chassis: Query<'w, 's, &'static Vehicle3d>,
    wheels: Query<'w, 's, &'static mut Wheel3d>,
}

impl<D: Space> Reconciler<'_, '_, '_, D> {
    /// Whether an entity is or was a chassis or a wheel.
    pub(super) fn is_vehicle_part(&self, entity: Entity) -> bool {
        let Vehicles { chassis, wheels } = &self.ecs.vehicles;
        let engine = &self.state.worlds[self.state.slot_of(entity)].engine;
        D::AXES == 3
            && (chassis.contains(entity)
                || wheels.contains(entity)
                || self.state.wheels.contains_key(&entity)
                || self.state.body_of(entity).is_some_and(|id| engine.vehicle(id).is_some()))
    }

    /// Finds where each wheel among `links` now is, and adds the chassis that they were and are on.
    pub(super) fn mount_wheels(&mut self, links: &mut Vec<Entity>) {
        for index in (0..links.len()).take_while(|_| D::AXES == 3) {
            let entity = links[index];
            let old = self.state.wheels.remove(&entity);
            let new = self.mount(entity, old);
            self.state.wheels.extend(new.map(|mount| (entity, mount)));
            let chassis = old.into_iter().chain(new).map(|mount| mount.chassis);
            links.extend(chassis.filter(|&chassis| self.state.body_of(chassis).is_some()));
        }
    }

    fn mount(&mut self, entity: Entity, old: Option<WheelMount>) -> Option<WheelMount> {
        if self.ecs.vehicles.wheels.contains(entity) {
            self.note_ancestors(entity);
        }
        let hierarchy = &self.ecs.hierarchy;
        let mut wheel = self.ecs.vehicles.wheels.get_mut(entity).ok().filter(|_| hierarchy.is_enabled(entity))?;

        let chassis = hierarchy.owner(entity).filter(|&owner| owner != entity)?;
        // A wheel whose component is replaced keeps its rest pose, since its `Transform` is no longer at rest.
        let known = old.filter(|old| old.chassis == chassis).map(|old| old.local_rest);
        let found = known.unwrap_or(hierarchy.local(self.state, entity).to_isometry());
        let rest = *wheel.bypass_change_detection().rest.get_or_insert(found);
        let scale = self.state.synced(chassis)?.scale;
        let parent = hierarchy.parent_frame(
            self.state,
            entity,
            Some(chassis),
            Frame(Transform::from_scale(D::lift(scale, 1.0))),
        );
        Some(WheelMount { chassis, parent, rest: parent.child(&Transform::from_isometry(rest)), local_rest: rest })
    }

    fn wheel_options(&self, entity: Entity) -> Option<WheelOptions<D>> {
        let position = D::flatten(self.state.wheels.get(&entity)?.rest.0.translation);
        let mut options = self.ecs.vehicles.wheels.get(entity).ok()?.to_engine(position);
        options.tag = entity.to_bits();
        Some(options)
    }

    pub(super) fn check_wheel(&self, entity: Entity) -> Result<(), InputError> {
        let hierarchy = &self.ecs.hierarchy;
        if D::AXES == 2 || !self.ecs.vehicles.wheels.contains(entity) || !hierarchy.is_enabled(entity) {
            return Ok(());
        }
        match hierarchy.owner(entity) {
            Some(owner) if owner == entity => {
                Err(InputError::new("wheel", "is a rigid body", "take that component away"))
            }
            Some(owner) if self.ecs.vehicles.chassis.contains(owner) => {
                self.wheel_options(entity).map_or(Ok(()), |it| it.check())
            }
            _ => Err(InputError::new(
                "wheel",
                "has no vehicle above it",
                "make it a child of an entity with a Vehicle3d",
            )),
        }
    }

    pub(super) fn sync_vehicle(&mut self, entity: Entity) -> Result<(), InputError> {
        let Some(id) = self.state.body_of(entity).filter(|_| D::AXES == 3) else { return Ok(()) };
        let Ok(vehicle) = self.ecs.vehicles.chassis.get(entity) else {
            self.state.worlds[self.slot].engine.remove_vehicle(id);
            return Ok(());
        };
        let mut own = self.ecs.hierarchy.descendants(entity);
        own.retain(|wheel| self.state.wheels.get(wheel).is_some_and(|mount| mount.chassis == entity));
        self.state.in_order(&mut own);
        let wheels: Vec<_> = own.into_iter().filter_map(|wheel| self.wheel_options(wheel)).collect();
        // An invalid wheel reports its own error.
        let has_bad_wheel = wheels.iter().any(|wheel| wheel.check().is_err());
        let outcome = if has_bad_wheel {
            Ok(())
        } else {
            self.state.worlds[self.slot].engine.set_vehicle(id, vehicle.to_engine(wheels))
        };
        if has_bad_wheel || outcome.is_err() {
            self.state.worlds[self.slot].engine.remove_vehicle(id);
        }
        outcome
    }
}

pub fn take_controls(
    mut state: ResMut<State<Dim3>>,
    vehicles: Query<(Entity, &VehicleControls, Option<&Name>)>,
    mut problems: ResMut<PhysicsProblems>,
    mut order: Local<Vec<(Slot, torsa::BodyId, Entity)>>,
) {
    for (slot, world) in state.worlds.iter().enumerate().filter(|entry| entry.1.is_stepping()) {
        order.extend(world.engine.vehicles().map(|(id, _)| (slot, id, world.entities[id.index()])));
    }
    let mut refused = Vec::new();
    for (slot, id, entity) in order.drain(..) {
        let engine = &mut state.worlds[slot].engine;
        let Ok((_, &controls, name)) = vehicles.get(entity) else { continue };
        if let Err(error) = engine.drive(id, controls.into()) {
            _ = engine.drive(id, default());
            problems.report(entity, Source::Controls, name, error);
            refused.push(entity);
        }
    }
    problems.bypass_change_detection().retain(Source::Controls, |entity| refused.contains(&entity));
}
