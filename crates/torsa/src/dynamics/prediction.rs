//! The passes that track where bodies go: the prediction at the start of a step, and the search afterwards for bodies
//! that strayed from it.

use itertools::izip;

use super::body_lanes::BodyLanes;
use super::{Dynamics, Local};
use crate::base::tuning::SINK_FRACTION;
use crate::base::{BodyId, MAX_RUN, Work, Workers, drain_sorted, prefetch, push_if, run_length, share_runs};
use crate::broad_phase::{Proxy, fit_proxies};
use crate::contacts::{Mover, Travel, spend_clearances_near};
use crate::math::wide::{Columns, Lanes, Motion, Real, Vector, WideJob, dispatch, in_batches, lanes_of};
use crate::math::{Dimension, Linear, Spatial};
use crate::model::{Bodies, Body, BodyTables, Clearance, Collider, Colliders, FatBoxSlack, Fields, Settings};

/// The few bodies that need more work after they have been advanced. The lists are unsorted.
#[derive(Clone, Default)]
pub struct Strays {
    /// Bodies that left their predicted path fast enough to sink into something, or have used up their clearance.
    pub to_sweep: Vec<BodyId>,
    /// Bodies that were knocked off their predicted path by more than half their width.
    pub knocked: Vec<BodyId>,
    /// Bodies that may have left their fat boxes.
    pub to_refit: Vec<BodyId>,
}

/// A run of consecutive awake bodies, with their entries in the tables.
struct Run<'a, D: Dimension> {
    ids: &'a [BodyId],
    bodies: &'a mut [Body<D>],
    slacks: &'a mut [FatBoxSlack<D>],
    clearances: &'a mut [Clearance<D>],
    travels: &'a mut [Travel<D>],
    turns: &'a mut [D::Angular],
}

impl<D: Dimension> Dynamics<D> {
    /// Predicts each awake body's motion, and adds the fat boxes that are too small for that motion to `outgrown`.
    pub fn predict(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, settings): (&Colliders<D>, &Settings<D>),
        dt: f32,
        workers: &dyn Workers,
        outgrown: &mut Vec<Proxy<D>>,
    ) {
        self.for_each_run(bodies, workers, |run, local| {
            dispatch(settings.simd_width, Prediction { run, colliders, settings, dt, local });
        });
        for local in self.locals.iter_mut() {
            self.kinematic.append(&mut local.kinematic);
            outgrown.append(&mut local.outgrown);
        }
    }

    /// An entry for each body that was awake at the last [`Self::predict`], and a last entry for all other bodies.
    pub fn travels(&self) -> &[Travel<D>] {
        &self.travels
    }

    /// Charges the bodies' actual motions to their fat box slacks and their clearances, and lists the strays.
    pub fn find_strays(
        &mut self,
        bodies: &mut Bodies<D>,
        (colliders, fields, settings): (&Colliders<D>, &Fields<D>, &Settings<D>),
        workers: &dyn Workers,
        strays: &mut Strays,
    ) {
        self.for_each_run(bodies, workers, |run, Local { strays, .. }| {
            dispatch(settings.simd_width, StraySearch { run, fields, strays });
        });
        for local in self.locals.iter_mut() {
            strays.to_sweep.append(&mut local.strays.to_sweep);
            strays.knocked.append(&mut local.strays.knocked);
            strays.to_refit.append(&mut local.strays.to_refit);
        }
        for id in drain_sorted(&mut self.kinematic) {
            spend_clearances_near(
                bodies,
                (colliders, fields),
                id,
                (workers, &mut self.approaches),
                &mut strays.to_sweep,
            );
        }
    }

    fn for_each_run(
        &mut self,
        bodies: &mut Bodies<D>,
        workers: &dyn Workers,
        work: impl Fn(Run<D>, &mut Local<D>) + Sync,
    ) {
        let (ids, bodies, BodyTables { fat_box_slacks, clearances, .. }) = bodies.awake_with_tables();
        // Bodies that have woken since the prediction count as predicted not to move.
        self.travels.resize(ids.len() + 1, Travel::default());
        self.travels[ids.len()] = Travel::default();
        self.predicted_turns.resize(ids.len(), D::Angular::ZERO);
        let run = run_length(workers, ids.len(), Work::Light);
        let runs = izip!(
            ids.chunks(run),
            bodies.chunks_mut(run),
            fat_box_slacks.chunks_mut(run),
            clearances.chunks_mut(run),
            self.travels.chunks_mut(run),
            self.predicted_turns.chunks_mut(run),
        );
        share_runs(workers, &mut self.locals, runs, |local, (ids, bodies, slacks, clearances, travels, turns)| {
            let len = ids.len();
            let (slacks, clearances, travels) = (&mut slacks[..len], &mut clearances[..len], &mut travels[..len]);
            work(Run { ids, bodies, slacks, clearances, travels, turns }, local);
        });
    }
}

struct Prediction<'a, D: Dimension> {
    run: Run<'a, D>,
    colliders: &'a Colliders<D>,
    settings: &'a Settings<D>,
    dt: f32,
    local: &'a mut Local<D>,
}

impl<D: Dimension> WideJob for Prediction<'_, D> {
    fn run<L: Lanes>(mut self, zero: L) {
        let (mut spent, mut count) = ([0u16; MAX_RUN], 0);
        in_batches!(zero, self.run.ids.len(), |zero, first| for lane in lanes_of(self.predict_batch(zero, first)) {
            spent[count % MAX_RUN] = (first + lane) as u16;
            count += 1;
        });
        self.fit_proxies(&spent[..count]);
    }
}

impl<D: Dimension> Prediction<'_, D> {
    /// Predicts one batch of bodies, from `first` on. Returns a mask of those that may leave their fat boxes.
    #[inline(always)]
    fn predict_batch<L: Real>(&mut self, zero: L, first: usize) -> u32 {
        let (Run { ids, bodies, slacks, clearances, travels, turns }, dt) = (&mut self.run, self.dt);
        let mut lanes = BodyLanes::new(zero, bodies, first);
        let mut next = lanes.limit_velocities(self.settings) * zero.splat(dt);
        let (bodies, gravity) = (&lanes.bodies[..L::COUNT], self.settings.gravity);
        let columns = zero.read_rows(|lane| {
            let (acceleration, is_immovable) =
                (bodies[lane].predicted_acceleration(gravity), !bodies[lane].design.is_movable);
            std::array::from_fn(|index| if index < D::AXES { acceleration.at(index) } else { is_immovable.into() })
        });
        self.local.kinematic.extend(lanes_of(columns[D::AXES].bits()).map(|lane| ids[first + lane]));
        next.linear += Vector::<D, L>::from_slice(&columns) * zero.splat(0.5 * dt * dt);
        // Adding zero turns -0 into 0, as it does in the linear part.
        next.angular += Columns::repeat(zero);

        let (mut last, _) = Motion::read(zero, |lane| (bodies[lane].motion, bodies[lane].max_travel));
        lanes.remove_axial_spin([&mut last, &mut next]);
        let swings = [last.angle() * lanes.max_extent, next.angle() * lanes.max_extent];
        Travel::write(&mut travels[first..], [last.linear, next.linear], swings);
        let (bodies, clearances) = (&mut lanes.bodies[..L::COUNT], &mut clearances[first..][..L::COUNT]);
        let turns = &mut turns[first..][..L::COUNT];
        next.write(next.linear.length() + swings[1], |lane, motion, max_travel| {
            (bodies[lane].motion, bodies[lane].max_travel, turns[lane]) = (motion, max_travel, motion.angular);
            clearances[lane].begin_step(&bodies[lane]);
        });
        FatBoxSlack::spend(&mut slacks[first..], next, lanes.max_extent)
    }

    /// Refits the fat boxes of the bodies with these indices in the run.
    #[inline(never)]
    fn fit_proxies(&mut self, places: &[u16]) {
        let Self { run: Run { bodies, slacks, .. }, colliders, settings, local, .. } = self;
        for (turn, &place) in places.iter().enumerate() {
            let ahead =
                |turns: usize| Some(&colliders[*bodies[usize::from(*places.get(turn + turns)?)].colliders().first()?]);
            if let Some(collider) = ahead(4) {
                prefetch(collider, Collider::<D>::HOT_BYTES);
            }
            if let Some(collider) = ahead(2) {
                prefetch(&collider.options.shape, usize::MAX);
            }
            if let Some(collider) = ahead(1) {
                collider.options.shape.prefetch();
            }
            let body = &bodies[usize::from(place)];
            slacks[usize::from(place)] =
                fit_proxies(colliders, body, body.motion, settings.length_unit, &mut local.outgrown);
        }
    }
}

struct StraySearch<'a, D: Dimension> {
    run: Run<'a, D>,
    fields: &'a Fields<D>,
    strays: &'a mut Strays,
}

impl<D: Dimension> WideJob for StraySearch<'_, D> {
    fn run<L: Lanes>(mut self, zero: L) {
        in_batches!(zero, self.run.ids.len(), |zero, first| self.find_strays(zero, first));
    }
}

impl<D: Dimension> StraySearch<'_, D> {
    /// Lists the strays in one batch of bodies, from `first` on.
    #[inline(always)]
    fn find_strays<L: Real>(&mut self, zero: L, first: usize) {
        let (Run { ids, bodies, slacks, clearances, travels, turns }, strays) = (&mut self.run, &mut *self.strays);
        let lanes = BodyLanes::new(zero, bodies, first);
        let (own, travels, turns) =
            (&lanes.bodies[..L::COUNT], &travels[first..][..L::COUNT], &turns[first..][..L::COUNT]);
        let (mut motion, _) = Motion::read(zero, |lane| (own[lane].motion, own[lane].max_travel));
        lanes.remove_axial_spin([&mut motion]);
        let (predicted, is_held) =
            Motion::read(zero, |lane| (Spatial::new(travels[lane].shift(1), turns[lane]), own[lane].is_held.into()));
        let error = motion - predicted;
        let (max_travel, deviation) = (motion.extreme(lanes.max_extent), error.extreme(lanes.max_extent) * is_held);
        let outgrown = FatBoxSlack::spend(&mut slacks[first..], error, lanes.max_extent);
        let unclear = Clearance::end_step(zero, &mut clearances[first..], own);
        let mut may_have_turned = if self.fields.is_empty() { 0 } else { u32::MAX };
        for (lane, body) in lanes.bodies[..L::COUNT].iter_mut().enumerate() {
            (body.max_travel, body.deviation) = (max_travel.lane(lane), deviation.lane(lane));
            may_have_turned |= u32::from(body.is_constrained()) << lane;
        }

        strays.to_refit.extend(lanes_of(outgrown).map(|lane| ids[first + lane]));
        strays.knocked.extend(lanes_of(lanes.thickness.is_below(deviation).bits()).map(|lane| ids[first + lane]));
        let fast = (lanes.thickness * SINK_FRACTION).is_below(max_travel).bits();
        for place in lanes_of(outgrown | unclear | fast & may_have_turned).map(|lane| first + lane) {
            let mover = Mover { body: &bodies[place], clearance: &clearances[place], fat_box_slack: &slacks[place] };
            push_if(&mut strays.to_sweep, mover.needs_sweep(self.fields), ids[place]);
        }
    }
}
