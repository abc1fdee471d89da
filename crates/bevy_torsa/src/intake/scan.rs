//! Finding the entities that a game has touched.

use bevy::ecs::change_detection::{MAX_CHANGE_AGE, Tick};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::ArchetypeFilter;
use bevy::ecs::system::{SystemChangeTick, SystemParam};
use bevy::prelude::*;
use torsa::prefetch;

use crate::state::State;
use crate::*;

/// Something to be done for each of some types of component.
pub trait Settable {
    fn visit<C: Component + Clone>(&mut self);
}

/// Lists the components that describe physics, other than a body's state.
macro_rules! descriptions {
    ($($group:ident: $($type:ty),+;)+) => {
        #[derive(SystemParam)]
        pub struct Descriptions<'w, 's, D: Space> {
            $($group: ($(Watch<'w, 's, $type>,)+),)+
        }

        impl<D: Space> Descriptions<'_, '_, D> {
            fn for_each_changed(&self, window: &Window, mut visit: impl FnMut(Entity)) {
                $(self.$group.for_each_changed(window, &mut visit);)+
            }
        }

        impl<D: Space> State<D> {
            pub fn for_each_description(visitor: &mut impl Settable) {
                $($(visitor.visit::<$type>();)+)+
            }
        }

        fn watch_descriptions<D: Space>(app: &mut App) {
            $(app.add_observer(|event: On<Remove, ($($type,)+)>, mut state: ResMut<State<D>>| state.mark_if_known(event.entity));)+
        }
    };
}

descriptions! {
    roles: <D as Space>::RigidBody, <D as Space>::Joint, <D as Space>::ForceField, <D as Space>::CustomField,
        ActsOn, PhysicsDisabled;
    options: Damping, GravityScale, MaxAngularSpeed, Integrator, LockedAxes, Bullet,
        NeverSleeps, DropThrough, NoInterpolation;
    masses: Mass, <D as Space>::InertiaOverride, <D as Space>::CenterOfMassOverride, InverseMass,
        <D as Space>::InverseInertia, <D as Space>::CenterOfMass;
    surfaces: Density, Friction, Restitution, RollingResistance, CollisionLayers, Sensor,
        <D as Space>::SurfaceVelocity, <D as Space>::OneWay;
    poses: <D as Space>::Position, <D as Space>::Orientation;
}

/// Additions and removals leave no trace in change ticks, or none that keeps their order.
pub fn watch<D: Space>(app: &mut App) {
    watch_descriptions::<D>(app);
    app.add_observer(
        |event: On<Add, (D::RigidBody, D::Collider, D::Joint, D::ForceField, D::CustomField)>,
         mut state: ResMut<State<D>>| {
            state.mark(event.entity);
        },
    );
    app.add_observer(|event: On<Add, Disabled>, mut state: ResMut<State<D>>| state.mark_if_known(event.entity));
    app.add_observer(
        |event: On<Remove, (Disabled, ChildOf, Transform, D::Collider, D::Velocity, D::AngularVelocity)>,
         mut state: ResMut<State<D>>| {
            if let Some(record) = state.records.get_mut(&event.entity) {
                // Changes to a disabled entity go unseen.
                record.shape_scale = None;
                state.mark(event.entity);
            }
        },
    );
}

type Watch<'w, 's, C, F = ()> = Query<'w, 's, (Entity, Ref<'static, C>), F>;

/// The ticks at which a user may have written.
struct Window {
    now: u32,
    age: u32,
    own: [u32; 2],
}

impl Window {
    #[inline(always)]
    fn is_recent(&self, tick: Tick) -> bool {
        self.now.wrapping_sub(tick.get()) < self.age
    }

    #[inline(always)]
    fn holds(&self, tick: Tick) -> bool {
        self.is_recent(tick) & (tick.get() != self.own[0]) & (tick.get() != self.own[1])
    }
}

#[inline(always)]
fn any(ticks: &[Tick], test: impl Fn(Tick) -> bool) -> bool {
    ticks.iter().fold(0u32, |found, &tick| found | u32::from(test(tick)).wrapping_neg()) != 0
}

/// How many ticks are tested at once.
const RUN: usize = 256;

trait Changes {
    fn for_each_changed(&self, window: &Window, visit: &mut impl FnMut(Entity));
}

impl<C: Component, F: ArchetypeFilter> Changes for Watch<'_, '_, C, F> {
    /// Reads ticks in runs that compile to SIMD, which is ten times as fast as a `Changed` filter.
    fn for_each_changed(&self, window: &Window, visit: &mut impl FnMut(Entity)) {
        let Ok(tables) = self.contiguous_iter() else {
            return self.iter().filter(|entry| window.holds(entry.1.last_changed())).for_each(|entry| visit(entry.0));
        };
        for (entities, column) in tables {
            for (entities, ticks) in entities.chunks(RUN).zip(column.changed_ticks_slice().chunks(RUN)) {
                // The processor's own prefetching stops at the end of each page.
                prefetch(ticks.as_ptr().cast::<[Tick; RUN]>().wrapping_add(2), usize::MAX);
                // Most of a level is never written, which the first test tells for less.
                if any(ticks, |tick| window.is_recent(tick)) && any(ticks, |tick| window.holds(tick)) {
                    entities.iter().zip(ticks).filter(|entry| window.holds(*entry.1)).for_each(|entry| visit(*entry.0));
                }
            }
        }
    }
}

macro_rules! changes_of_tuple {
    ($($name:ident $index:tt),+) => {
        impl<$($name: Changes),+> Changes for ($($name,)+) {
            fn for_each_changed(&self, window: &Window, visit: &mut impl FnMut(Entity)) {
                $(self.$index.for_each_changed(window, visit);)+
            }
        }
    };
}

changes_of_tuple!(A 0, B 1);
changes_of_tuple!(A 0, B 1, C 2, D 3, E 4, F 5);
changes_of_tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
changes_of_tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);

type Placed<D> = Or<(With<<D as Space>::RigidBody>, With<<D as Space>::Collider>, With<Children>)>;

pub fn scan<D: Space>(
    mut state: ResMut<State<D>>,
    descriptions: Descriptions<D>,
    places: (Watch<Transform, Placed<D>>, Watch<ChildOf, Placed<D>>),
    shapes: Watch<D::Collider>,
    velocities: (Watch<D::Velocity>, Watch<D::AngularVelocity>),
    forces: Watch<D::Forces>,
    ticks: SystemChangeTick,
) {
    let (state, now) = (&mut *state, ticks.this_run());
    let age = state.ticks.scanned.replace(now).map_or(MAX_CHANGE_AGE, |since| now.get().wrapping_sub(since.get()));
    let window = Window { now: now.get(), age, own: [state.ticks.written.get(), state.ticks.drawn.get()] };
    if age == MAX_CHANGE_AGE {
        // These may have been spawned before the plugin was added.
        descriptions.roles.for_each_changed(&window, &mut |entity| state.mark(entity));
    }
    while let Some(entity) = state.retouched.pop() {
        state.mark_if_known(entity);
    }
    shapes.for_each_changed(&window, &mut |entity| {
        state.record(entity).shape_scale = None;
        state.mark(entity);
    });
    // A new entity is changed in every column.
    let fresh = Fresh::new(&state.dirty);
    descriptions.for_each_changed(&window, |entity| fresh.unless_queued(entity, || state.mark_if_known(entity)));
    places.for_each_changed(&window, &mut |entity| fresh.unless_queued(entity, || state.mark_if_known(entity)));
    velocities.for_each_changed(&window, &mut |entity| fresh.unless_queued(entity, || state.nudged.push(entity)));
    forces.for_each_changed(&window, &mut |entity| {
        if forces.get(entity).is_ok_and(|entry| !crate::components::internal::Gathered::is_empty(&*entry.1)) {
            state.loaded.push(entity);
        }
    });
}

/// The entities that were marked before a scan, by index, which is quicker to ask than their records.
struct Fresh(Vec<Entity>);

impl Fresh {
    fn new(queued: &[Entity]) -> Self {
        let mut slots = Vec::new();
        if queued.len() > 64 {
            slots.resize(
                queued.iter().map(|entity| entity.index_u32() as usize + 1).max().unwrap_or(0),
                Entity::PLACEHOLDER,
            );
            queued.iter().for_each(|&entity| slots[entity.index_u32() as usize] = entity);
        }
        Self(slots)
    }

    #[inline]
    fn unless_queued(&self, entity: Entity, mark: impl FnOnce()) {
        if self.0.get(entity.index_u32() as usize) != Some(&entity) {
            mark();
        }
    }
}
