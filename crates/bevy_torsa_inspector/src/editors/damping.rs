//! The editor for damping, which also shows the half-life and the terminal speed that result.

use std::f32::consts::LN_2;

use bevy_egui::egui::Ui;
use bevy_torsa::Damping;

use super::widgets::slider;
use crate::numbers::{Units, brief};

/// The upper end of the sliders, in 1/s.
const RANGE: f32 = 5.0;

/// Edits a damping. `gravity` is the magnitude of the body's acceleration in free fall.
pub fn edit(ui: &mut Ui, damping: &mut Damping, gravity: f32, units: Units) -> bool {
    let changed = slider(ui, "Linear damping, 1/s", &mut damping.linear, RANGE);
    // Since dv/dt = g - rate v, the terminal speed is g / rate.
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
