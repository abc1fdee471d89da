//! Shifting a world's origin, in the engine and in the components alike, so that neither sees an edit.

use bevy::ecs::change_detection::Tick;
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::math::DVec3;
use bevy::prelude::*;
use torsa::PrecisePoint;
use torsa::{ForceField, InputError, Pose};

use super::frame::{Frame, rotate};
use super::hierarchy::MAX_DEPTH;
use super::membership::Membership;
use super::teleport::carry_out_teleports;
use super::to_engine::sync_to_engine;
use super::{AllowDisabled, Hierarchy, Simulation, Slot, State};
use crate::components::internal::{ExplosionComponent, FieldComponent, Gathered, JointComponent};
use crate::debug::problems::Source;
use crate::worlds::{DefaultWorld, OriginShifted, PhysicsOrigin, ShiftOrigin, WorldOrigin};
use crate::{PhysicsProblems, Space, systems};

/// The limit of a shift, in m. The engine accepts no position beyond this.
const LARGEST_OFFSET: f64 = 1e15;

/// The entities whose `Transform` a shift has changed, each with the tick of its last change before that.
type Moved = EntityHashMap<Tick>;

#[derive(Resource, Default)]
pub struct Shifts {
    /// The shifts that are waiting for the end of the step in which they were requested.
    due: Vec<ShiftOrigin>,
    dimensions: Vec<InDimension>,
}

#[derive(Clone, Copy)]
struct InDimension {
    is_in_step: fn(&World) -> bool,
    sync: fn(&mut World),
    shift: fn(&mut World, ShiftOrigin, &Moved),
    overlook_changes: fn(&mut World),
}

pub fn install<D: Space>(app: &mut App) {
    app.init_resource::<PhysicsOrigin>().add_message::<OriginShifted>();
    app.world_mut().get_resource_or_init::<Shifts>().dimensions.push(InDimension {
        is_in_step: |world| world.resource::<State<D>>().is_in_step,
        sync: |world| {
            // A teleport that is waiting has its position in the old coordinates.
            carry_out_teleports::<D>(world);
            sync_to_engine::<D>(world);
        },
        shift: |world, shift, moved| systems::run_with(world, shift_physics::<D>, (shift, moved)),
        overlook_changes: |world| {
            let now = world.increment_change_tick();
            world.resource_mut::<State<D>>().ticks.scanned = Some(now);
        },
    });
}

impl Command for ShiftOrigin {
    type Out = ();

    fn apply(self, world: &mut World) {
        let default_world = DefaultWorld::of(world);
        let shift = Self { world: default_world.unless_default(self.world), ..self };
        let subject = shift.world.unwrap_or(*default_world);
        let name = shift.world.map_or(Some(DefaultWorld::name()), |entity| world.get(entity).cloned());
        let mut problems = world.get_resource_or_init::<PhysicsProblems>();
        if !self.offset.abs().cmplt(DVec3::splat(LARGEST_OFFSET)).all() {
            let error =
                InputError::new("shift of the origin", format!("is {}", self.offset), "make it finite, and under 1e15");
            return problems.report(subject, Source::Shift, name.as_ref(), error);
        }
        problems.bypass_change_detection().retain(Source::Shift, |_| false);
        world.get_resource_or_init::<Shifts>().due.push(shift);
        carry_out_shifts(world);
    }
}

pub fn carry_out_shifts(world: &mut World) {
    let shifts = world.resource::<Shifts>();
    if shifts.due.is_empty() || shifts.dimensions.iter().any(|dimension| (dimension.is_in_step)(world)) {
        return;
    }
    let dimensions = shifts.dimensions.clone();
    for shift in std::mem::take(&mut world.resource_mut::<Shifts>().due) {
        dimensions.iter().for_each(|dimension| (dimension.sync)(world));
        // A world that is gone has nothing in it.
        if shift.world.is_some_and(|entity| world.get::<WorldOrigin>(entity).is_none()) {
            continue;
        }
        *origin_mut(world, shift.world) += shift.offset;
        let moved = world.run_system_cached_with(shift_transforms, shift).unwrap_or_default();
        dimensions.iter().for_each(|dimension| (dimension.shift)(world, shift, &moved));
        dimensions.iter().for_each(|dimension| (dimension.overlook_changes)(world));
        world.write_message(OriginShifted(shift));
        world.trigger(OriginShifted(shift));
    }
}

/// The origin of the default world, or of the world on `owner`, which must exist.
pub fn origin_mut(world: &mut World, owner: Option<Entity>) -> Mut<'_, DVec3> {
    match owner {
        None => world.get_resource_or_init::<PhysicsOrigin>().map_unchanged(|origin| &mut origin.0),
        Some(entity) => {
            world.entity_mut(entity).insert_if_new(WorldOrigin::default());
            world.get_mut::<WorldOrigin>(entity).expect("it was just inserted").map_unchanged(|origin| &mut origin.0)
        }
    }
}

/// Moves the entities at the top of the world, and moves back those of other worlds that would be carried along.
fn shift_transforms(
    In(shift): In<ShiftOrigin>,
    mut transforms: Query<(Entity, &mut Transform), AllowDisabled>,
    parents: Query<&ChildOf, AllowDisabled>,
    membership: Membership,
) -> Moved {
    // A world's own entity stays, so that what is later spawned below it lands where it would have.
    let is_in_world = |entity| !membership.is_world(entity) && membership.world_of(entity) == shift.world;
    let local_offset = |entity: Entity| {
        let above = || parents.iter_ancestors(entity).take(MAX_DEPTH).flat_map(|above| transforms.get(above));
        let sign = i8::from(is_in_world(entity)) - i8::from(above().next().is_some_and(|parent| is_in_world(parent.0)));
        let chain: Vec<_> = above().take_while(|_| sign != 0).collect();
        let parent = chain.into_iter().rev().fold(Frame::IDENTITY, |frame, (_, local)| frame.child(local)).0;
        let along =
            |axis: Vec3| rotate(parent.rotation, axis).as_dvec3().dot(shift.offset) / f64::from(parent.scale.dot(axis));
        let offset = DVec3::from(Vec3::AXES.map(along)) * f64::from(sign);
        (sign != 0 && offset.is_finite()).then_some((entity, offset))
    };
    let offsets: Vec<_> = transforms.iter().filter_map(|(entity, _)| local_offset(entity)).collect();
    let mut moved = Moved::default();
    for (entity, offset) in offsets {
        let Ok((_, mut transform)) = transforms.get_mut(entity) else { continue };
        moved.insert(entity, transform.last_changed());
        transform.translation = (transform.translation.as_dvec3() - offset).as_vec3();
    }
    moved
}

/// The components that hold points of the world.
#[derive(SystemParam)]
struct Points<'w, 's, D: Space> {
    positions: Query<'w, 's, (Entity, &'static mut <D as Space>::Position), AllowDisabled>,
    precise_positions: Query<'w, 's, (Entity, &'static mut <D as Space>::PrecisePosition), AllowDisabled>,
    targets: Query<'w, 's, (Entity, &'static mut <D as Space>::TargetPose), AllowDisabled>,
    forces: Query<'w, 's, (Entity, &'static mut <D as Space>::Forces), AllowDisabled>,
    joints: Query<'w, 's, (Entity, &'static mut <D as Space>::Joint), AllowDisabled>,
    fields: Query<'w, 's, (Entity, &'static mut <D as Space>::ForceField), AllowDisabled>,
    explosions: Query<'w, 's, (Entity, &'static mut <D as Space>::Explosion), AllowDisabled>,
    ticks: SystemChangeTick,
}

fn shift_physics<D: Space>(
    (In(shift), InRef(moved)): (In<ShiftOrigin>, InRef<Moved>),
    mut state: ResMut<State<D>>,
    mut hierarchy: Hierarchy<D>,
    mut points: Points<D>,
) -> Result {
    let Some(slot) = state.slot_for(shift.world) else { return Ok(()) };
    let offset = D::flatten_precise(shift.offset);
    let shifted = |point: D::Vector| PrecisePoint::<D>::new(point) - PrecisePoint::exactly(offset);
    let absent = points.placed_precisely_while_out(&state, slot, &mut hierarchy, moved, shifted);
    let Simulation { engine, origin, synced, applied, explosions, .. } = &mut state.worlds[slot];
    engine.shift_origin(offset)?;
    *origin += shift.offset;
    applied.iter_mut().for_each(|(point, _)| *point = shifted(*point));
    explosions.iter_mut().for_each(|(_, explosion)| explosion.position = shifted(explosion.position));
    let leads = synced.iter_mut().filter_map(|synced| synced.lead.as_deref_mut());
    let targets = leads.flat_map(|lead| [&mut lead.target, &mut lead.followed]).flatten();
    targets.for_each(|target| target.position = shifted(target.position));
    points.shift(&state, slot, moved, shifted);
    for (entity, position_tick) in absent {
        points.positions.get_mut(entity)?.1.set_last_changed(position_tick);
        points.precise_positions.get_mut(entity)?.1.set_changed();
    }
    place_bodies(&mut state, &mut hierarchy, moved);
    Ok(())
}

impl<D: Space> Points<'_, '_, D> {
    /// The bodies that are out of the simulation and would come back at their precise positions, each with its
    /// `Position`'s tick. The shift rounds their other components, which must not count as a later edit.
    fn placed_precisely_while_out(
        &mut self,
        state: &State<D>,
        slot: Slot,
        hierarchy: &mut Hierarchy<D>,
        moved: &Moved,
        shifted: impl Fn(D::Vector) -> D::Vector,
    ) -> Vec<(Entity, Tick)> {
        let now = self.ticks.this_run();
        let are_out =
            self.precise_positions.iter_mut().filter(|it| state.slot_of(it.0) == slot && state.body(it.0).is_none());
        let has_say = |(entity, precise): (Entity, Mut<D::PrecisePosition>)| {
            let (position, transform) =
                (self.positions.get_mut(entity).ok()?.1, hierarchy.transforms.get_mut(entity).ok()?);
            let ticks = [position.last_changed(), moved.get(&entity).copied().unwrap_or(transform.last_changed())];
            let is_latest = ticks.iter().all(|&other| precise.last_changed().is_newer_than(other, now));
            let agrees = PrecisePoint::<D>::exactly(state.worlds[slot].shifted(**precise)).rounded() == **position
                && (!ticks[1].is_newer_than(ticks[0], now) || D::flatten(transform.translation) == shifted(**position));
            (is_latest || agrees).then_some((entity, ticks[0]))
        };
        are_out.filter_map(has_say).collect()
    }

    fn shift(&mut self, state: &State<D>, slot: Slot, moved: &Moved, shifted: impl Fn(D::Vector) -> D::Vector + Copy) {
        let is_own = |entity: Entity| state.slot_of(entity) == slot;
        for (entity, mut position) in self.positions.iter_mut().filter(|entry| is_own(entry.0)) {
            let last_written = position.last_changed();
            let is_unset = **position == default();
            **position = state
                .body(entity)
                .map_or(if is_unset { **position } else { shifted(**position) }, |body| body.pose().position);
            // A body that is out of the simulation comes back at its `Position` or its `Transform`, whichever was
            // written last.
            if state.body(entity).is_none()
                && moved.get(&entity).is_some_and(|tick| tick.is_newer_than(last_written, position.last_changed()))
            {
                position.set_last_changed(last_written);
            }
        }
        for (_, mut target) in self.targets.iter_mut().filter(|entry| is_own(entry.0)) {
            let pose = D::pose(**target);
            **target = D::isometry_of_pose(Pose { position: shifted(pose.position), ..pose });
        }
        for (_, mut forces) in self.forces.iter_mut().filter(|entry| !entry.1.is_empty() && is_own(entry.0)) {
            forces.shift(shifted);
        }
        for (entity, mut joint) in self.joints.iter_mut().filter(|entry| is_own(entry.0)) {
            let held = state.records.get(&entity).and_then(|record| state.worlds[slot].engine.joint(record.joint?));
            joint.shift(shifted, held.map(|held| held.options().frames[0].position));
        }
        for (_, mut component) in self.fields.iter_mut().filter(|entry| is_own(entry.0)) {
            let mut field = component.to_engine();
            if let ForceField::Attractor { position, .. }
            | ForceField::SoftenedAttractor { position, .. }
            | ForceField::Spring { anchor: Some(position), .. } = &mut field
            {
                *position = shifted(*position);
                FieldComponent::from_engine(&field).into_iter().for_each(|new| *component = new);
            }
        }
        for (entity, mut explosion) in self.explosions.iter_mut().filter(|entry| is_own(entry.0)) {
            let position = explosion.position_mut();
            // A position of zero leaves the place to the `Transform`.
            if *position != default() || !moved.contains_key(&entity) {
                *position = shifted(*position);
            }
        }
    }
}

/// Rebuilds each shifted `Transform` from the engine, keeping its interpolation, and records each shifted parent frame.
fn place_bodies<D: Space>(state: &mut State<D>, hierarchy: &mut Hierarchy<D>, moved: &Moved) {
    let mut bodies: Vec<_> =
        state.records.iter().filter_map(|(&entity, it)| Some((entity, it.world, it.body?))).collect();
    bodies.sort_by_cached_key(|&(entity, ..)| hierarchy.ancestors(entity).count());
    for (entity, slot, id) in bodies {
        let parent = hierarchy.parent_frame(state, entity, None, Frame::IDENTITY);
        let Simulation { engine, synced, .. } = &mut state.worlds[slot];
        let (Some(body), Ok(mut transform)) = (engine.body(id), hierarchy.transforms.get_mut(entity)) else { continue };
        let synced = &mut synced[id.index()];
        synced.place(parent, &parent.child(&transform));
        if moved.contains_key(&entity) {
            let (old, new) = (synced.now.translation, synced.localize(synced.pose_to_show(body)).translation);
            for pose in [&mut synced.before, &mut synced.shown, &mut synced.now] {
                pose.translation = new + (pose.translation - old);
            }
            synced.shown.put(&mut transform);
        }
    }
}
