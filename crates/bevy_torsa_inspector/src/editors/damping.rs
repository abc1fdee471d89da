//! Damping, shown as what it does.

use std::f32::consts::LN_2;

use bevy_egui::egui::Ui;
use bevy_torsa::Damping;

use super::widgets::slider;
use crate::numbers::{Units, brief};

/// 1/s. Where the sliders end.
const RANGE: f32 = 5.0;

/// `gravity` is the size of the acceleration with which the body falls.
pub fn edit(ui: &mut Ui, damping: &mut Damping, gravity: f32, units: Units) -> bool {
    let changed = slider(ui, "Linear damping, 1/s", &mut damping.linear, RANGE);
    // dv/dt = g - rate v
    let terminal = (damping.linear > 0.0 && gravity > 0.0)
        .then(|| format!(" A fall levels off at {} {}/s.", brief(gravity / damping.linear), units.length()));
    ui.weak(half_life("Speed", damping.linear) + &terminal.unwrap_or_default());
    let changed = changed | slider(ui, "Angular damping, 1/s", &mut damping.angular, RANGE);
    ui.weak(half_life("Spin", damping.angular));
    changed
}

fn half_life(what: &str, rate: f32) -> String {
    if rate > 0.0 { format!("{what} halves in {} s.", brief(LN_2 / rate)) } else { format!("{what} is kept.") }
}
