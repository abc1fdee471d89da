//! The parameters of a scene, which appear as sliders in its caption.

use std::ops::RangeInclusive;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};

pub struct Slider {
    label: &'static str,
    pub value: f32,
    pub range: RangeInclusive<f32>,
    is_whole: bool,
}

/// The sliders of the current scene, in the order in which it asked for them.
#[derive(Resource, Default)]
pub struct Sliders(pub Vec<Slider>);

/// Returns the value of the slider with this label. The first call adds the slider, with `usual` as its value.
pub fn slider<N: egui::emath::Numeric>(
    world: &mut World,
    label: &'static str,
    usual: N,
    range: RangeInclusive<N>,
) -> N {
    let Sliders(sliders) = &mut *world.get_resource_or_init();
    if let Some(known) = sliders.iter().find(|slider| slider.label == label) {
        return N::from_f64(known.value.into());
    }
    let [value, min, max] = [usual, *range.start(), *range.end()].map(|number| number.to_f64() as f32);
    sliders.push(Slider { label, value, range: min..=max, is_whole: N::INTEGRAL });
    usual
}

/// Shows the sliders, and returns whether one has been changed and released.
pub fn show(ui: &mut Ui, sliders: &mut Sliders) -> bool {
    sliders.0.iter_mut().fold(false, |is_set, Slider { label, value, range, is_whole }| {
        let slider = egui::Slider::new(value, range.clone()).text(*label).clamping(egui::SliderClamping::Edits);
        let response = ui.add(if *is_whole { slider.integer() } else { slider });
        is_set | response.drag_stopped() | (response.changed() && !response.is_pointer_button_down_on())
    })
}
