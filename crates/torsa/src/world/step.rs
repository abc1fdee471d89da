//! The step, and its four phases.

use super::World;
use super::events::Event;
use crate::base::tuning::{LIGHT_PHASE_BODIES, TEAM_ITEMS};
use crate::base::{
    BodyId, PairId, PerWorker, Scratch, SingleThread, Stage, Team, Teamwork, Workers, begin_stage, beside,
    drain_sorted, in_stage, share_runs,
};
use crate::broad_phase::Proxy;
use crate::contacts::note_bounce;
use crate::dynamics::{Ended, Strays};
use crate::graph::{Attachments, Sleepers};
use crate::math::{Dimension, Spatial};
use crate::model::{FieldSample, Model};
use crate::query::QueryView;
use crate::solver::Solved;

/// The limit on rounds of continuous collision.
/// Each round after the first holds back one more body of a column that has landed.
const MAX_SWEEP_ROUNDS: usize = 32;

/// The phase that comes next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Detect,
    Integrate,
    Resolve,
    Damp,
}

/// The lists that subsystems hand to each other. All are empty between steps.
#[derive(Clone, Default)]
pub struct Handover<D: Dimension> {
    outgrown: Vec<Proxy<D>>,
    separated: Vec<PairId>,
    touched: Vec<BodyId>,
    solved: Solved<D>,
    strays: Strays,
    ended: Ended,
}

impl<D: Dimension> World<D> {
    /// Advances the world by `dt` seconds. A `dt` that is not a positive, finite number advances nothing.
    pub fn step(&mut self, dt: f32, workers: &dyn Workers) {
        self.thread_choice.begin_step();
        self.with_team(workers, &mut |world, workers| {
            world.begin_step(dt, workers);
            for phase in [Phase::Integrate, Phase::Resolve, Phase::Damp] {
                world.run_if_next(phase, workers);
            }
        });
    }

    /// The first phase of a step: finds the pairs, and the contact points that `dt` seconds will bring.
    pub fn detect(&mut self, dt: f32, workers: &dyn Workers) {
        self.thread_choice.begin_step();
        self.with_team(workers, &mut |world, workers| world.begin_step(dt, workers));
    }

    fn begin_step(&mut self, dt: f32, workers: &dyn Workers) {
        self.finish_step();
        self.events.drain(..std::mem::take(&mut self.old_events));
        self.turned_joints.clear();
        self.graph.begin_step();
        if dt.is_normal() && dt > 0.0 {
            self.clock.dt = dt;
            D::routines().run_phase(self, workers);
        }
    }

    /// The second phase: advances the free bodies with their integrators. It does nothing if called out of order.
    pub fn integrate(&mut self, workers: &dyn Workers) {
        let is_light = self.model.fields.is_empty() && self.fluids.all().len() == 0 && self.vehicles.iter().len() == 0;
        let workers = if is_light { self.for_light_phase(workers) } else { workers };
        // Even a few vehicles or fields may be worth sharing among the workers.
        match self.awake_items() >= TEAM_ITEMS {
            true => self.with_team(workers, &mut |world, workers| world.run_if_next(Phase::Integrate, workers)),
            false => self.run_if_next(Phase::Integrate, workers),
        }
    }

    /// The third phase: solves touching and jointed bodies, applies restitution, and reports events.
    /// It does nothing if called out of order.
    pub fn resolve(&mut self, workers: &dyn Workers) {
        self.with_team(workers, &mut |world, workers| world.run_if_next(Phase::Resolve, workers));
    }

    /// The last phase: applies damping and speed limits, and puts bodies to sleep.
    /// It does nothing if called out of order.
    pub fn damp(&mut self, workers: &dyn Workers) {
        self.with_team(self.for_light_phase(workers), &mut |world, workers| world.run_if_next(Phase::Damp, workers));
    }

    /// Chooses the workers for a phase that is called by itself and is one quick pass over the bodies.
    fn for_light_phase<'a>(&self, workers: &'a dyn Workers) -> &'a dyn Workers {
        if self.model.bodies.awake_ids().len() >= LIGHT_PHASE_BODIES { workers } else { &SingleThread }
    }

    /// Wakes the workers once for all the stages of `work`, unless the world is too quiet to be worth it.
    fn with_team(&mut self, workers: &dyn Workers, work: &mut (dyn FnMut(&mut Self, &dyn Workers) + Send)) {
        if workers.count() <= 1 || self.awake_items() < TEAM_ITEMS {
            return work(self, &SingleThread);
        }
        let start = workers.now();
        if start.is_none() {
            self.thread_choice = Scratch::default();
        }
        if self.thread_choice.teamwork() == Teamwork::None {
            work(self, &SingleThread);
        } else {
            Team::gather(workers, |team| work(self, team));
        }
        if let (Some(start), Some(end)) = (start, workers.now()) {
            self.thread_choice.count(end.saturating_duration_since(start));
        }
    }

    fn awake_items(&self) -> usize {
        let Model { bodies, joints, .. } = &self.model;
        bodies.awake_ids().len() + joints.awake_ids().len() + self.contacts.pairs().awake_ids().len()
    }

    /// Shares the workers among several worlds, for a step or a phase of each. No result depends on the other worlds.
    ///
    /// A world that has more than one thread's share of the work is given all the workers.
    /// The other worlds run side by side.
    ///
    /// ```
    /// use torsa::{Dim2, SingleThread, World};
    ///
    /// let mut matches = vec![World::<Dim2>::default(); 200];
    /// World::in_parallel(&mut matches, |it| it, &SingleThread, |world, workers| world.step(0.5, workers));
    /// assert_eq!(matches[199].time(), 0.5);
    /// ```
    pub fn in_parallel<T: Send>(
        holders: &mut [T],
        world_of: fn(&T) -> &Self,
        workers: &dyn Workers,
        work: impl Fn(&mut T, &dyn Workers) + Sync,
    ) {
        let size = |holder: &T| world_of(holder).awake_items();
        let total: usize = holders.iter().map(size).sum();
        if holders.len() == 1 || total < TEAM_ITEMS {
            return holders.iter_mut().for_each(|holder| work(holder, workers));
        }
        let (large, small): (Vec<_>, Vec<_>) = holders.iter_mut().partition(|it| size(it) * workers.count() > total);
        large.into_iter().for_each(|holder| work(holder, workers));
        share_runs(workers, &mut PerWorker::default(), small.into_iter(), |(), holder| work(holder, &SingleThread));
    }

    fn run_if_next(&mut self, phase: Phase, workers: &dyn Workers) {
        if self.phase == phase {
            D::routines().run_phase(self, workers);
        }
    }

    #[inline]
    pub(super) fn finish_step(&mut self) {
        while self.phase != Phase::Detect {
            D::routines().run_phase(self, &SingleThread);
        }
    }

    pub(super) fn run_phase(&mut self, workers: &dyn Workers) {
        self.phase = match self.phase {
            Phase::Detect => {
                self.retire_idle_characters();
                self.carry_fluids();
                self.measure_changed_bodies();

                self.find_contacts(workers);
                begin_stage(Stage::Bodies);
                Phase::Integrate
            }
            Phase::Integrate => {
                self.wake_touched(workers);
                self.list_resistances(workers);
                begin_stage(Stage::Graph);
                self.update_graph(workers);
                begin_stage(Stage::Bodies);
                self.advance_free_bodies(workers);
                Phase::Resolve
            }
            Phase::Resolve => {
                begin_stage(Stage::Solver);
                self.solve(workers);
                self.find_weld_loads();
                begin_stage(Stage::Bodies);
                self.find_strays(workers);
                begin_stage(Stage::Continuous);
                self.clamp_motions(workers);
                begin_stage(Stage::Bodies);
                self.end_controllers();
                self.report(workers);
                Phase::Damp
            }
            Phase::Damp => {
                self.end_step(workers);
                Phase::Detect
            }
        };
    }

    fn find_contacts(&mut self, workers: &dyn Workers) {
        let Self { model, broad_phase, contacts, welds, graph, dynamics, handover, .. } = self;
        if model.fields.update_systems(&model.bodies) {
            graph.note_systems();
        }
        if welds.update(&mut model.bodies, &mut model.joints, model.settings.length_unit) {
            graph.note_clusters();
        }
        dynamics.predict(
            &mut model.bodies,
            (&model.colliders, &model.settings),
            self.clock.dt,
            workers,
            &mut handover.outgrown,
        );
        begin_stage(Stage::BroadPhase);
        broad_phase.moved_statics().begin_step(&mut model.bodies);
        broad_phase.move_proxies(&mut model.colliders, &mut handover.outgrown);
        broad_phase.find_crowds(model, workers);
        broad_phase.mark_crowds(&mut model.colliders, &model.bodies);

        // One thread updates the trees while the others collide the existing pairs.
        begin_stage(Stage::NarrowPhase);
        let (pair_count, old_pairs) = (contacts.pairs().len(), contacts.pairs().awake_ids().len());
        let begin_search = || in_stage(Stage::BroadPhase, || broad_phase.begin_search(model, pair_count));
        beside(workers, begin_search, |workers| contacts.collide(0, model, dynamics.travels(), workers));
        begin_stage(Stage::BroadPhase);
        let collect = || in_stage(Stage::NarrowPhase, || contacts.collect_findings(&mut handover.separated));
        let found = beside(workers, collect, |workers| broad_phase.find_pairs(model, pair_count, workers));
        contacts.add_pairs((&mut model.bodies, &mut model.colliders), found, model.settings.length_unit, workers);
        begin_stage(Stage::NarrowPhase);
        contacts.collide(old_pairs, model, dynamics.travels(), workers);
        contacts.collect_findings(&mut handover.separated);

        begin_stage(Stage::BroadPhase);
        let mut separated = std::mem::take(&mut handover.separated);
        self.remove_pairs(&separated, workers);
        separated.clear();
        self.handover.separated = separated;

        begin_stage(Stage::NarrowPhase);
        let view = QueryView::new(&self.model, &self.broad_phase);
        self.contacts.filter_against_level(&self.model, workers, &|intruder, grid, obstacles| {
            view.shift_out_of_grid(intruder, grid, f32::MAX, obstacles)
        });
    }

    /// Wakes the bodies that contacts, waves and wheels have reached.
    /// A vehicle and its ground wake each other, which may reach further bodies.
    fn wake_touched(&mut self, workers: &dyn Workers) {
        let Self { model, broad_phase, contacts, graph, fluids, vehicles, handover, clock, .. } = self;
        let touched = &mut handover.touched;
        contacts.list_touched(model, touched);
        fluids.list_reached_by_waves(QueryView::new(model, broad_phase), *clock, touched);
        loop {
            touched.drain(..).for_each(|id| graph.wake_island(Sleepers::of(model, contacts), id));
            if vehicles.iter().len() > 0 {
                broad_phase.rebuild();
                vehicles.list_disturbed(model, touched);
            }
            if touched.is_empty() && vehicles.iter().len() > 0 {
                vehicles.begin_step(QueryView::new(model, broad_phase), clock.dt, workers, touched);
            }
            if touched.is_empty() {
                break;
            }
        }
        contacts.rest_idle_pairs(model);
    }

    fn list_resistances(&mut self, workers: &dyn Workers) {
        let Self { model, resistances, clock, .. } = self;
        for &(id, _) in resistances.all() {
            if model.bodies.get(id).is_some() {
                model.bodies.rest_mut(id).is_supported = false;
            }
        }
        resistances.clear();
        let (lent, read) = ((&mut model.bodies, &mut self.skins), (&model.colliders, &model.settings));
        self.fluids.list_resistances(lent, read, *clock, workers, (resistances, &mut self.handover.touched));
        self.characters.list_resistances(model, clock.dt, resistances);
        self.ground_friction.list_resistances(model, resistances);
        resistances.complete();
        resistances
            .all()
            .iter()
            .for_each(|(id, resistance)| model.bodies.rest_mut(*id).is_supported = resistance.supports);
    }

    fn update_graph(&mut self, workers: &dyn Workers) {
        let Self { model, broad_phase, contacts, welds, graph, vehicles, resistances, handover, clock, .. } = self;
        let read = (&model.colliders, model.settings.length_unit);
        contacts.depenetrate(&mut model.bodies, read, broad_phase.crowded_bodies(), *clock, &mut handover.touched);
        handover.touched.drain(..).for_each(|id| model.bodies.rest_mut(id).disturb());
        let lent = (&mut model.bodies, &mut model.joints);
        if !welds.is_empty() && welds.open_struck(lent, (&model.colliders, contacts.pairs()), clock.dt) {
            graph.note_clusters();
        }
        graph.note_pairs(contacts.take_changes());
        let attachments = Attachments { welds, resistances, controlled: vehicles.controlled() };
        if graph.update((model, contacts.pairs_mut()), &attachments, clock.dt, workers) {
            graph.index_bodies(&mut model.bodies, workers);
        }
    }

    fn advance_free_bodies(&mut self, workers: &dyn Workers) {
        let constrained = self.graph.layout().bodies.len();
        let runaways = &mut self.handover.solved.runaways;
        let Model { bodies, fields, settings, .. } = &mut self.model;
        self.dynamics.advance_free_bodies(bodies, (fields, settings), constrained, self.clock, workers, runaways);
    }

    fn solve(&mut self, workers: &dyn Workers) {
        let workers = (workers, self.thread_choice.teamwork());
        let Self { model, contacts, welds, graph, dynamics, solver, vehicles, resistances, handover, clock, .. } = self;
        model.prepare_machines();
        welds.gather(model, resistances);
        let (controlled, controllers) = vehicles.lend();
        let attachments = (&Attachments { welds, resistances, controlled }, &controllers as _);
        let lent = (&mut model.bodies, &mut model.joints, contacts.pairs_mut());
        let read = (graph.layout(), &model.colliders, &model.fields, &model.settings);
        solver.solve(lent, read, attachments, *clock, workers, &mut handover.solved);
        graph.adapt(solver.efforts(), &model.settings, clock.dt);
        dynamics.advance_kinematic_bodies(&mut model.bodies, &mut handover.solved.runaways);
    }

    fn find_weld_loads(&mut self) {
        let Self { model, contacts, welds, resistances, handover, clock, .. } = self;
        let Model { bodies, colliders, joints, fields, settings, .. } = model;
        let sample = |id| FieldSample::coasting(&bodies[id], clock.time, 0.0);
        let other_loads = |id: BodyId| {
            let (body, resisting) = (&bodies[id], resistances.of(id));
            let of_fields =
                if fields.act_on(body) { fields.load((id, body), &sample(id), &[], sample) } else { Spatial::ZERO };
            let steady = Spatial::new(body.steady_acceleration(settings.gravity) * body.mass(), body.load.angular);
            steady
                + contacts.mean_load(colliders, (id, body), clock.dt)
                + resisting.map_or(Spatial::ZERO, |it| it.load + it.drag + it.friction)
                + of_fields
        };
        welds.find_loads(joints, bodies, other_loads, clock.dt, &mut handover.solved.broken);
    }

    fn end_controllers(&mut self) {
        let Self { model, contacts, graph, vehicles, handover, clock, .. } = self;
        self.ground_friction.remember(handover.solved.frictions.drain(..));
        vehicles.end_step(model, clock.dt, &mut handover.touched);
        handover.touched.drain(..).for_each(|id| graph.wake_island(Sleepers::of(model, contacts), id));
    }

    fn find_strays(&mut self, workers: &dyn Workers) {
        let Self { model, contacts, dynamics, handover, clock, .. } = self;
        for (pair, time) in handover.solved.bounces.drain(..) {
            for id in contacts.pairs()[pair].bodies(&model.colliders) {
                if note_bounce(&mut model.bodies, id, time, clock.dt) {
                    contacts.expire_pairs_of(model, id);
                }
            }
        }
        dynamics.find_strays(
            &mut model.bodies,
            (&model.colliders, &model.fields, &model.settings),
            workers,
            &mut handover.strays,
        );
        handover.strays.to_refit.extend(&handover.solved.runaways);
    }

    /// Runs continuous collision on the bodies that left their predicted paths.
    fn clamp_motions(&mut self, workers: &dyn Workers) {
        let Self { model, broad_phase, contacts, graph, handover, .. } = self;
        let Strays { to_sweep, knocked, to_refit } = &mut handover.strays;
        for round in 0..MAX_SWEEP_ROUNDS {
            contacts.sweep(model, broad_phase, (to_sweep, round > 0), workers);
            contacts.clamp_motions(&mut model.bodies, model.settings.gravity, to_sweep);
            for id in to_sweep.drain(..) {
                contacts.expire_pairs_of(model, id);
                graph.wake_island(Sleepers::of(model, contacts), id);
                to_refit.push(id);
                knocked.push(id);
            }
            contacts.list_overtakers(model, knocked, to_sweep);
            if to_sweep.is_empty() {
                break;
            }
        }
        to_sweep.clear();
        begin_stage(Stage::BroadPhase);
        broad_phase.refit((&mut model.bodies, &mut model.colliders), to_refit, model.settings.length_unit, workers);
    }

    fn report(&mut self, workers: &dyn Workers) {
        let mut solved = std::mem::take(&mut self.handover.solved);
        let Self { model, broad_phase, contacts, characters, events, clock, .. } = self;
        let mut report = |change| events.extend(Event::of_contact(change, characters));
        let rebuild = || in_stage(Stage::BroadPhase, || broad_phase.rebuild());
        beside(workers, rebuild, |workers| {
            contacts.report_touches(model, &mut solved.touch_changes, workers, &mut report)
        });
        contacts.report_sensors(model, workers, &mut report);
        let view = QueryView::new(model, broad_phase);
        characters.report_touches(view, contacts.pairs(), clock.dt, |change| events.push(change.into()));
        contacts.report_impacts(model, |touch| events.push(Event::Impact(touch)));
        drain_sorted(&mut solved.broken).for_each(|id| self.break_joint(id));
        for body in drain_sorted(&mut solved.runaways) {
            self.events.push(Event::Runaway { body, tag: self.model.bodies[body].tag });
        }
        self.handover.solved = solved;
    }

    fn end_step(&mut self, workers: &dyn Workers) {
        let Self { model, broad_phase, contacts, graph, dynamics, handover, clock, .. } = self;
        dynamics.apply_limits(
            &mut model.bodies,
            (&model.fields, &model.settings),
            clock.dt,
            workers,
            &mut handover.ended,
        );
        model.count_turns_of(&mut handover.ended.turned, &mut self.turned_joints);
        graph.list_sleepy(model, contacts.pairs(), &mut handover.ended.ready_to_sleep);
        graph.put_to_sleep(Sleepers::of(model, contacts), &mut handover.ended.ready_to_sleep);
        if graph.release_memory_if_calm() {
            broad_phase.release_memory();
            contacts.release_memory();
            dynamics.release_memory();
            *handover = Handover::default();
            self.events.shrink_to_fit();
            self.mass_changed.shrink_to_fit();
        }
        clock.time += f64::from(clock.dt);
        self.old_events = self.events.len();
    }
}
