//! Pause, single step, slow motion, and going back.

use std::collections::VecDeque;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_torsa::{PhysicsSnapshot, PhysicsTime};

use crate::PhysicsInspector;
use crate::inspected::{Inspected, read};
use crate::pointer::Grip;

/// A large world is saved less often, so that the budget covers at least this many steps.
const MIN_STEPS_COVERED: usize = 512;
/// Where the slider of slow motion starts.
const SLOWEST_SPEED: f32 = 0.02;

#[derive(Resource, Default)]
pub struct Timeline<D: Inspected> {
    /// Each at its simulated time.
    moments: VecDeque<(f64, PhysicsSnapshot<D>)>,
    bytes: usize,
    steps_to_skip: usize,
    /// The moment that was gone back to, until the next step.
    shown: Option<usize>,
}

impl<D: Inspected> Timeline<D> {
    fn forget(&mut self, moments: std::ops::Range<usize>) {
        self.bytes -= self.moments.drain(moments).map(|moment| moment.1.bytes()).sum::<usize>();
    }
}

pub fn record<D: Inspected>(world: &mut World) {
    let &PhysicsInspector { records, timeline_budget, .. } = world.resource();
    if !records || world.resource::<PhysicsTime>().delta_secs() == 0.0 {
        return;
    }
    world.resource_scope(|world, mut timeline: Mut<Timeline<D>>| {
        if let Some(shown) = timeline.shown.take() {
            let end = timeline.moments.len();
            timeline.forget(shown + 1..end);
        }
        timeline.steps_to_skip = timeline.steps_to_skip.saturating_sub(1);
        // The joint that drags a body is the inspector's own, and must not come back.
        if timeline.steps_to_skip > 0 || world.resource::<Grip<D>>().is_held() {
            return;
        }
        let Some(time) =
            read::<D, _>(world, |physics| physics.engine().bodies().next().map(|_| physics.engine().time()))
        else {
            return;
        };
        let Some(snapshot) = PhysicsSnapshot::<D>::save(world) else { return };
        let bytes_per_step = (timeline_budget / MIN_STEPS_COVERED).max(1);
        timeline.steps_to_skip = 1 + snapshot.bytes() / bytes_per_step;
        timeline.bytes += snapshot.bytes();
        timeline.moments.push_back((time, snapshot));
        while timeline.bytes > timeline_budget {
            timeline.forget(0..1);
        }
    });
}

pub fn show<D: Inspected>(ui: &mut Ui, world: &mut World) {
    let mut time = *world.resource::<PhysicsTime>();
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
            timeline.shown = Some(moment);
            time.paused = true;
        }
    });
    world.resource_mut::<PhysicsTime>().set_if_neq(time);
}

impl PhysicsInspector {
    /// Empties the plots, the timeline and the list of past problems, as when a new level begins.
    pub fn forget_past(world: &mut World) {
        fn forget<D: Inspected>(world: &mut World) {
            if world.contains_resource::<Timeline<D>>() {
                world.insert_resource(Timeline::<D>::default());
                world.insert_resource(crate::history::History::<D>::default());
            }
        }
        #[cfg(feature = "2d")]
        forget::<bevy_torsa::engine::Dim2>(world);
        #[cfg(feature = "3d")]
        forget::<bevy_torsa::engine::Dim3>(world);
        world.insert_resource(crate::problems::Log::default());
    }
}
