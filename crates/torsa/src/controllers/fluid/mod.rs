//! Water and wind.

mod immersion;
mod options;
mod wetting;

use std::sync::Arc;

use smallvec::SmallVec;

use super::Skins;
use crate::base::{Arena, BodyId, FluidId, PerWorker, Work, Workers, run_length, share_runs};
use crate::geometry::Skin;
use crate::geometry::tree::Tree;
use crate::math::{Aabb, Dimension, Linear, PrecisePoint, Rotation};
use crate::model::{Bodies, Body, Clock, Collider, Colliders, Model, Resistance, Resistances, Settings};
use crate::query::QueryView;
use immersion::{Immersion, height_at};
use options::ENDLESS;
pub use options::{Fluid, Waves};

/// The interval at which sleeping bodies above and below waves are checked, in case the surface has reached them, in s.
const WAVE_CHECK_INTERVAL: f64 = 0.25;

/// The fluids of a world.
#[derive(Clone, Default)]
pub struct Fluids<D: Dimension> {
    all: Arena<FluidId, Fluid<D>>,
    /// The tree of the fluids' boxes, by their indices in the arena. It is rebuilt after an edit.
    tree: Option<Tree<D>>,
    found: PerWorker<Found<D>>,
}

/// The results that one worker collects.
#[derive(Default)]
struct Found<D: Dimension> {
    resistances: Vec<(BodyId, Resistance<D>)>,
    skins: Vec<(BodyId, Arc<Skin<D>>)>,
    in_waves: Vec<BodyId>,
}

impl<D: Dimension> Fluid<D> {
    /// A world-aligned box around everything that the fluid can act on.
    pub(crate) fn reach(&self) -> Aabb<D> {
        let waves = D::Vector::axis(1) * if self.waves.is_some() { ENDLESS } else { 0.0 };
        let bounds = self.bounds();
        // Rotating an unbounded box about its centre would move its near side by rounding, so its corners are used.
        let corner = |bits: usize| {
            D::Vector::from_fn(|i| if bits >> i & 1 == 0 { bounds.min.at(i) } else { (bounds.max + waves).at(i) })
        };
        Aabb::around((0..1 << D::AXES).map(|bits| self.pose.transform_point(corner(bits))))
    }
}

impl<D: Dimension> Fluids<D> {
    pub fn all(&self) -> &Arena<FluidId, Fluid<D>> {
        &self.all
    }

    pub fn edit(&mut self) -> &mut Arena<FluidId, Fluid<D>> {
        self.tree = None;
        &mut self.all
    }

    /// The fraction of a segment that is in liquids which act on a collider, and the flow there.
    pub fn immersion_between(
        &self,
        ends: [PrecisePoint<D>; 2],
        own: &Collider<D>,
        time: f64,
    ) -> Option<(f32, D::Vector)> {
        let liquids = self.all.iter().map(|entry| entry.1).filter(|fluid| fluid.has_surface && fluid.acts_on(own));
        let wetted = liquids.filter_map(|fluid| {
            let [a, b] = ends.map(|end| fluid.pose.rotation.unrotate(end - PrecisePoint::new(fluid.pose.position)));
            let (bounds, middle) = (fluid.bounds(), (a + b) * 0.5);
            if bounds.distance_squared(middle.reject_from_unit(D::Vector::axis(1))) > 0.0 {
                return None;
            }
            let [low, high] = [a.at(1).min(b.at(1)), a.at(1).max(b.at(1))];
            let surface = height_at(fluid, middle, time);
            let wet = high.min(surface) - low.max(bounds.min.at(1));
            (wet >= 0.0 && surface.is_finite())
                .then(|| (if high > low { wet / (high - low) } else { 1.0 }, fluid.velocity()))
        });
        // One pool may lie on top of another.
        wetted.reduce(|a, b| ((a.0 + b.0).min(1.0), if a.0 >= b.0 { a.1 } else { b.1 }))
    }

    /// Lists the sleeping bodies that waves have reached.
    pub fn list_reached_by_waves(&self, view: QueryView<D>, clock: Clock, washed: &mut Vec<BodyId>) {
        if (clock.time / WAVE_CHECK_INTERVAL).floor()
            == ((clock.time + f64::from(clock.dt)) / WAVE_CHECK_INTERVAL).floor()
        {
            return;
        }
        let Model { bodies, .. } = view.model;
        for (_, fluid) in self.all.iter().filter(|(_, fluid)| fluid.waves.is_some()) {
            view.for_each_moving_in(&fluid.reach(), |collider| {
                let is_asleep = bodies[collider.body].design.is_movable && !bodies.is_awake(collider.body);
                if is_asleep && fluid.acts_on(collider) {
                    let is_washed = Immersion::is_at_surface(fluid, &bodies[collider.body], collider, clock);
                    washed.extend(is_washed.then_some(collider.body));
                }
            });
        }
    }

    /// Lists the fluids' forces on the awake bodies for the coming step, and adds the bodies that waves keep
    /// awake to `washed`.
    pub fn list_resistances(
        &mut self,
        (bodies, skins): (&mut Bodies<D>, &mut Skins<D>),
        (colliders, settings): (&Colliders<D>, &Settings<D>),
        clock: Clock,
        workers: &dyn Workers,
        (resistances, washed): (&mut Resistances<D>, &mut Vec<BodyId>),
    ) {
        let Self { all, tree, found } = self;
        if all.len() == 0 {
            return;
        }
        let tree = &*tree.get_or_insert_with(|| Tree::of(all.iter().map(|(_, fluid)| fluid.reach())));
        let (ids, bodies) = bodies.awake_mut();
        let run = run_length(workers, ids.len(), Work::Medium);
        share_runs(workers, found, ids.chunks(run).zip(bodies.chunks_mut(run)), |found, (ids, bodies)| {
            for (&id, body) in ids.iter().zip(bodies).filter(|(_, body)| body.design.is_movable) {
                let (mut volume, mut made) = (0.0, None);
                for fluid in near(all, tree, body, colliders, clock.dt).into_iter().map(|id| &all[id]) {
                    // A character's controller handles its swimming.
                    if body.design.is_character && fluid.has_surface {
                        continue;
                    }
                    let skin =
                        skins.get(id).unwrap_or_else(|| made.get_or_insert_with(|| Skins::make(body, colliders)));
                    let immersion = Immersion::new(fluid, body, skin, clock);
                    volume += if fluid.has_surface { immersion.volume() } else { 0.0 };
                    found.in_waves.extend(immersion.is_in_waves().then_some(id));
                    found.resistances.extend(immersion.resistance(body, settings, clock.dt).map(|it| (id, it)));
                }
                body.set_submerged_volume(volume);
                found.skins.extend(made.map(|skin| (id, skin)));
            }
        });
        for found in found.iter_mut() {
            resistances.extend(found.resistances.drain(..));
            skins.keep(found.skins.drain(..));
            washed.append(&mut found.in_waves);
        }
    }
}

/// The fluids that a body may be in during this step, in order of id.
fn near<D: Dimension>(
    all: &Arena<FluidId, Fluid<D>>,
    tree: &Tree<D>,
    body: &Body<D>,
    colliders: &Colliders<D>,
    dt: f32,
) -> SmallVec<[FluidId; 4]> {
    let mut near = SmallVec::new();
    for collider in body.colliders().iter().map(|&id| &colliders[id]).filter(|it| !it.options.sensor) {
        tree.overlapping(&collider.bounds.swept(body.velocity.linear * dt), |place| {
            let id = all.ids()[place as usize];
            near.extend((!near.contains(&id) && all[id].acts_on(collider)).then_some(id));
        });
    }
    near.sort_unstable();
    near
}
