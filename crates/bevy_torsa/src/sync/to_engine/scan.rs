//! Finding the entities that a game has edited.

use bevy::ecs::change_detection::MAX_CHANGE_AGE;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;

use crate::bevy_version::{OnAdd, OnRemove};
use crate::components::internal::Gathered;
use crate::sync::body_options::OptionWatches;
use crate::sync::watch::{Changes, ComponentVisitor, EditWindow, Watch, WatchList, watch_list};
use crate::sync::{AllowDisabled, State};
use crate::*;

/// With no more entities queued than this, asking their records costs less than building a table of them.
const FEW_QUEUED: usize = 64;

watch_list! {
    /// The components that make an entity take part in physics.
    RoleWatches {
        body: <D as Space>::RigidBody,
        joint: <D as Space>::Joint,
        field: <D as Space>::ForceField,
        custom_field: <D as Space>::CustomField,
        acts_on: ActsOn,
        fluid: <D as Space>::Fluid,
        waves: <D as Space>::Waves,
        explosion: <D as Space>::Explosion,
        #[cfg(feature = "3d")]
        vehicle: vehicle::Vehicle3d,
        #[cfg(feature = "3d")]
        wheel: vehicle::Wheel3d,
        disabled: PhysicsDisabled,
    }
}

watch_list! {
    /// The components of a collider's material and collision filter.
    SurfaceWatches {
        density: Density,
        friction: Friction,
        restitution: Restitution,
        rolling_resistance: RollingResistance,
        layers: CollisionLayers,
        sensor: Sensor,
        impact_threshold: collision::ImpactThreshold,
        part_materials: collision::PartMaterials,
        surface_velocity: <D as Space>::SurfaceVelocity,
        one_way: <D as Space>::OneWay,
    }
}

watch_list! {
    /// The components that the plugin keeps up to date, and that a user may write too.
    StateWatches {
        inverse_mass: InverseMass,
        inverse_inertia: <D as Space>::InverseInertia,
        center: <D as Space>::ComputedCenterOfMass,
        position: <D as Space>::Position,
        precise_position: <D as Space>::PrecisePosition,
        rotation: <D as Space>::Orientation,
    }
}

/// The components whose change triggers a full sync of the entity.
#[derive(SystemParam)]
pub struct Descriptions<'w, 's, D: Space> {
    roles: RoleWatches<'w, 's, D>,
    options: OptionWatches<'w, 's, D>,
    surfaces: SurfaceWatches<'w, 's, D>,
    state: StateWatches<'w, 's, D>,
}

impl<D: Space> Changes for Descriptions<'_, '_, D> {
    fn for_each_changed(&self, window: &EditWindow, visit: &mut impl FnMut(Entity)) {
        self.roles.for_each_changed(window, visit);
        self.options.for_each_changed(window, visit);
        self.surfaces.for_each_changed(window, visit);
        self.state.for_each_changed(window, visit);
    }
}

impl<D: Space> WatchList for Descriptions<'_, '_, D> {
    fn for_each_type(visitor: &mut impl ComponentVisitor) {
        RoleWatches::<D>::for_each_type(visitor);
        OptionWatches::<D>::for_each_type(visitor);
        SurfaceWatches::<D>::for_each_type(visitor);
        StateWatches::<D>::for_each_type(visitor);
    }

    fn observe_removals(app: &mut App) {
        RoleWatches::<D>::observe_removals(app);
        OptionWatches::<D>::observe_removals(app);
        SurfaceWatches::<D>::observe_removals(app);
        StateWatches::<D>::observe_removals(app);
    }
}

/// Observes additions and removals, which leave no trace in change ticks, or none that keeps their order.
pub fn watch<D: Space>(app: &mut App) {
    Descriptions::<D>::observe_removals(app);
    super::worlds::watch_worlds::<D>(app);
    app.add_observer(
        |event: OnAdd<(D::RigidBody, D::Collider, D::Joint, D::ForceField, D::CustomField, D::Fluid, D::Explosion)>,
         mut state: ResMut<State<D>>| {
            state.mark(event.entity);
        },
    );
    app.add_observer(
        |event: OnAdd<D::TargetPose>, targets: Query<&D::TargetPose, AllowDisabled>, mut state: ResMut<State<D>>| {
            if targets.get(event.entity).is_ok_and(|target| D::pose(**target) == torsa::Pose::IDENTITY) {
                state.record(event.entity).has_unset_target = true;
                state.mark(event.entity);
            }
        },
    );
    #[cfg(feature = "3d")]
    if D::AXES == 3 {
        app.add_observer(|event: OnAdd<vehicle::Wheel3d>, mut state: ResMut<State<D>>| state.mark(event.entity));
    }
    app.add_observer(
        |event: OnRemove<(ChildOf, Transform, D::Collider, D::Velocity, D::AngularVelocity)>,
         mut state: ResMut<State<D>>| state.mark_with_shape(event.entity),
    );
}

type Placed<D> = Or<(
    With<<D as Space>::RigidBody>,
    With<<D as Space>::Collider>,
    With<<D as Space>::Fluid>,
    With<<D as Space>::ForceField>,
    With<<D as Space>::CustomField>,
    With<Children>,
)>;

#[cfg_attr(feature = "3d", expect(clippy::too_many_arguments, reason = "it is a system"))]
pub fn scan<D: Space>(
    mut state: ResMut<State<D>>,
    descriptions: Descriptions<D>,
    places: (Watch<Transform, Placed<D>>, Watch<ChildOf, Placed<D>>),
    #[cfg(feature = "3d")] moved_wheels: Watch<ChildOf, With<vehicle::Wheel3d>>,
    shapes: Watch<D::Collider>,
    velocities: (Watch<D::Velocity>, Watch<D::AngularVelocity>),
    forces: Watch<D::Forces>,
    ticks: SystemChangeTick,
) {
    let state = &mut *state;
    let window = state.ticks.edit_window(ticks.this_run());
    state.ticks.scanned = Some(ticks.this_run());
    state.ticks.within_step.clear();
    if window.age == MAX_CHANGE_AGE {
        // On the first scan, entities may have been spawned before the plugin was added.
        descriptions.roles.for_each_changed(&window, &mut |entity| state.mark(entity));
    }
    while let Some(entity) = state.edited_transforms.pop() {
        state.mark_if_known(entity);
    }
    #[cfg(feature = "3d")]
    moved_wheels.for_each_changed(&window, &mut |entity| state.mark_if_known(entity));
    shapes.for_each_changed(&window, &mut |entity| {
        state.record(entity).shape_scale = None;
        state.mark(entity);
    });
    // A new entity is changed in every column.
    let queued = Queued::new(&state.dirty);
    descriptions.for_each_changed(&window, &mut |entity| queued.skip_or(entity, || state.mark_if_known(entity)));
    places.for_each_changed(&window, &mut |entity| queued.skip_or(entity, || state.mark_if_known(entity)));
    velocities.for_each_changed(&window, &mut |entity| queued.skip_or(entity, || state.edited_velocities.push(entity)));
    forces.for_each_changed(&window, &mut |entity| {
        if forces.get(entity).is_ok_and(|entry| !entry.1.is_empty()) {
            state.with_forces.push(entity);
        }
    });
}

/// The entities that were marked before a scan, by index, which is quicker to ask than their records.
struct Queued(Vec<Entity>);

impl Queued {
    fn new(queued: &[Entity]) -> Self {
        let mut slots = Vec::new();
        if queued.len() > FEW_QUEUED {
            slots.resize(
                queued.iter().map(|entity| entity.index_u32() as usize + 1).max().unwrap_or(0),
                Entity::PLACEHOLDER,
            );
            queued.iter().for_each(|&entity| slots[entity.index_u32() as usize] = entity);
        }
        Self(slots)
    }

    #[inline]
    fn skip_or(&self, entity: Entity, mark: impl FnOnce()) {
        if self.0.get(entity.index_u32() as usize) != Some(&entity) {
            mark();
        }
    }
}
