//! The timeline: pause, single step, slow motion and rewind.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::PhysicsSnapshot;

use crate::PhysicsInspector;
use crate::inspected::Inspected;
use crate::shown_world::{self, read};
use crate::view::pointer::Grip;

/// The time that the timeline reaches back, in seconds, however few snapshots the budget holds.
const SPAN: f64 = 60.0;
/// The spacing of snapshots is proportional to their age plus this time, in seconds.
const RECENT: f64 = 1.0;
/// A large world is saved less often, so that the budget is not copied more than once in this many steps.
const MIN_STEPS_COVERED: usize = 512;
/// The lower end of the speed slider.
const SLOWEST_SPEED: f32 = 0.02;

#[derive(Resource, Default)]
pub struct Timeline<D: Inspected> {
    /// The snapshots, each with its simulated time.
    moments: VecDeque<(f64, PhysicsSnapshot<D>)>,
    bytes: usize,
    steps_to_skip: usize,
    /// The index of the snapshot that was rewound to. The next step clears it.
    shown: Option<usize>,
    world: Option<Entity>,
}

impl<D: Inspected> Timeline<D> {
    fn forget(&mut self, moments: std::ops::Range<usize>) {
        self.bytes -= self.moments.drain(moments).map(|moment| moment.1.bytes()).sum::<usize>();
    }

    /// Returns the index of the snapshot to discard. That is the oldest if the rest cover [`SPAN`], or else the one
    /// whose removal leaves the shortest interval relative to its age.
    fn least_needed(&self) -> usize {
        let time = |index: usize| self.moments[index].0;
        let last = self.moments.len() - 1;
        if last == 0 || time(last) - time(1) >= SPAN {
            return 0;
        }
        let loss = |index: usize| (time(index + 1) - time(index - 1)) / (time(last) - time(index) + RECENT);
        (1..last).map(|index| (loss(index), index)).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |least| least.1)
    }

    fn follow(&mut self, world: Option<Entity>) {
        if self.world != world {
            *self = Self { world, ..default() };
        }
    }
}

pub fn record<D: Inspected>(world: &mut World) {
    let &PhysicsInspector { records, timeline_budget, .. } = world.resource();
    if !records || read::<D, _>(world, |physics| physics.delta_secs()) == 0.0 {
        return;
    }
    world.resource_scope(|world, mut timeline: Mut<Timeline<D>>| {
        timeline.follow(shown_world::entity::<D>(world));
        if let Some(shown) = timeline.shown.take() {
            let end = timeline.moments.len();
            timeline.forget(shown + 1..end);
        }
        timeline.steps_to_skip = timeline.steps_to_skip.saturating_sub(1);
        // No snapshot is taken during a drag, since a rewind must not restore the inspector's own joint.
        if timeline.steps_to_skip > 0 || world.resource::<Grip<D>>().is_held() {
            return;
        }
        let Some(time) =
            read::<D, _>(world, |physics| physics.engine().bodies().next().map(|_| physics.engine().time()))
        else {
            return;
        };
        let snapshot = match timeline.world {
            Some(entity) => PhysicsSnapshot::<D>::save_world(world, entity),
            None => PhysicsSnapshot::<D>::save(world),
        };
        let Some(snapshot) = snapshot else { return };
        let bytes_per_step = (timeline_budget / MIN_STEPS_COVERED).max(1);
        timeline.steps_to_skip = 1 + snapshot.bytes() / bytes_per_step;
        timeline.bytes += snapshot.bytes();
        timeline.moments.push_back((time, snapshot));
        while timeline.bytes > timeline_budget {
            let index = timeline.least_needed();
            timeline.forget(index..index + 1);
        }
    });
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let mut time = shown_world::time::<D>(world);
    ui.horizontal(|ui| {
        if ui.button(if time.paused { "Resume" } else { "Pause" }).clicked() {
            time.paused ^= true;
        }
        if ui.button("Step").clicked() {
            time.step_once();
        }
        ui.add(
            egui::Slider::new(&mut time.speed, SLOWEST_SPEED..=1.0)
                .logarithmic(true)
                .clamping(egui::SliderClamping::Edits)
                .text("Speed"),
        );
    });
    world.resource_scope(|world, mut timeline: Mut<Timeline<D>>| {
        timeline.follow(shown_world::entity::<D>(world));
        let mut inspector = world.resource_mut::<PhysicsInspector>();
        let budget = inspector.timeline_budget;
        let last = timeline.moments.len().saturating_sub(1);
        let mut moment = timeline.shown.unwrap_or(last);
        let is_moved = ui.horizontal(|ui| {
            ui.checkbox(&mut inspector.records, "Record");
            ui.add_enabled(last > 0, egui::Slider::new(&mut moment, 0..=last).show_value(false).text("Timeline"))
                .changed()
        });
        if !inspector.records {
            *timeline = Timeline::default();
        }
        let Some((at, snapshot)) = timeline.moments.get(moment).cloned() else { return };
        let back = timeline.moments[last].0 - at;
        ui.weak(format!(
            "{back:.2} s back, of {:.1} s in {} of {} MiB",
            timeline.moments[last].0 - timeline.moments[0].0,
            timeline.bytes >> 20,
            budget >> 20
        ));
        if is_moved.inner {
            snapshot.restore(world);
            crate::tuned::apply_again(world);
            timeline.shown = Some(moment);
            time.paused = true;
        }
    });
    shown_world::set_time::<D>(world, time);
}
