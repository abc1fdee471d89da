//! An egui inspector that tunes, plots and rewinds Torsa while it runs.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_torsa::prelude::*;
//! use bevy_torsa_inspector::PhysicsInspectorPlugin;
//!
//! App::new().add_plugins((DefaultPlugins, Physics2dPlugin::default(), PhysicsInspectorPlugin::default())).run();
//! ```

#![cfg_attr(not(any(feature = "2d", feature = "3d")), allow(unused))]

mod bodies;
mod body;
mod history;
mod inspected;
mod numbers;
mod parts;
mod paths;
mod plots;
mod pointer;
mod potential;
mod problems;
mod reflected;
mod settings;
mod timeline;
mod widgets;

use bevy::prelude::*;
/// The version whose `egui` [`inspector_ui`] takes.
pub use bevy_egui;
use bevy_egui::{EguiContext, EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass, PrimaryEguiContext, egui};
use bevy_torsa::PhysicsSystems;
use inspected::{Inspected, read};

/// Adds the inspector's window, for whichever dimensions the app has.
///
/// It adds `EguiPlugin` if the app has not, so add your own before it. It expects physics in `FixedUpdate`.
/// It has egui absorb Bevy's input, so pointer and key presses on any egui window do not reach the game.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PhysicsInspectorPlugin {}

/// The state of the inspector.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct PhysicsInspector {
    /// Whether its window is shown. While it is not, the inspector does no work.
    pub open: bool,
    /// The key that opens and closes it. By default F12.
    pub toggle_key: Option<KeyCode>,
    /// The body that it shows.
    pub selected: Option<Entity>,
    /// What the left mouse button does to a body in the view.
    pub tool: PointerTool,
    /// Whether the timeline records. It is off by default, since going back despawns what has been spawned since.
    pub records: bool,
    /// Bytes that the timeline may take, after which it forgets its oldest moments. By default 64 MiB.
    pub timeline_budget: usize,
    tab: Tab,
    selected_part: Option<Entity>,
    /// The dimension that it shows while both have bodies.
    axes: usize,
    shows_trail: bool,
    shows_forecast: bool,
}

impl Default for PhysicsInspector {
    fn default() -> Self {
        Self {
            open: true,
            toggle_key: Some(KeyCode::F12),
            selected: None,
            tool: PointerTool::default(),
            records: false,
            timeline_budget: 64 << 20,
            tab: Tab::World,
            selected_part: None,
            axes: 3,
            shows_trail: true,
            shows_forecast: false,
        }
    }
}

/// What the left mouse button does to a body in the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointerTool {
    /// Nothing.
    Off,
    /// Selects it.
    Select,
    /// Selects it, and pulls it along on a soft joint.
    #[default]
    Drag,
    /// Selects it, and on release gives it an impulse towards the pointer.
    Flick,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Tab {
    World,
    Bodies,
    Parts,
    Plots,
    Problems,
}

impl Plugin for PhysicsInspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<PhysicsInspector>().init_resource::<problems::Log>();
        // With no window there is no egui, but the panel can still be shown in one of the app's own.
        if app.is_plugin_added::<bevy::window::WindowPlugin>() {
            if !app.is_plugin_added::<EguiPlugin>() {
                app.add_plugins(EguiPlugin::default());
            }
            app.world_mut().get_resource_or_init::<EguiGlobalSettings>().enable_absorb_bevy_input_system = true;
            app.add_systems(EguiPrimaryContextPass, show_window.run_if(is_open)).add_systems(Update, toggle);
        }
    }

    fn finish(&self, app: &mut App) {
        #[cfg(feature = "2d")]
        add_dimension::<bevy_torsa::engine::Dim2>(app);
        #[cfg(feature = "3d")]
        add_dimension::<bevy_torsa::engine::Dim3>(app);
    }
}

fn add_dimension<D: Inspected>(app: &mut App) {
    if !app.world().contains_resource::<D::Settings>() {
        return;
    }
    app.init_resource::<history::History<D>>()
        .init_resource::<timeline::Timeline<D>>()
        .init_resource::<pointer::Grip<D>>();
    let watchers = (history::record::<D>, problems::watch::<D>, timeline::record::<D>).chain();
    app.add_systems(FixedUpdate, watchers.after(PhysicsSystems::WriteBack).run_if(is_open));
    if app.is_plugin_added::<bevy::window::WindowPlugin>() && app.is_plugin_added::<bevy::gizmos::GizmoPlugin>() {
        let is_needed =
            |inspector: Res<PhysicsInspector>, grip: Res<pointer::Grip<D>>| inspector.open || grip.is_held();
        app.add_systems(Update, (pointer::point::<D>.run_if(is_needed), paths::draw::<D>.run_if(is_open)));
    }
}

fn is_open(inspector: Res<PhysicsInspector>) -> bool {
    inspector.open
}

fn toggle(keys: If<Res<ButtonInput<KeyCode>>>, mut inspector: ResMut<PhysicsInspector>) {
    if inspector.toggle_key.is_some_and(|key| keys.just_pressed(key)) {
        inspector.open ^= true;
    }
}

fn show_window(world: &mut World, contexts: &mut QueryState<&mut EguiContext, With<PrimaryEguiContext>>) {
    let Ok(context) = contexts.single_mut(world).map(|mut context| context.get_mut().clone()) else { return };
    let mut open = true;
    let window = egui::Window::new("Physics").open(&mut open).default_size([330.0, 600.0]).vscroll(true);
    window
        .pivot(egui::Align2::RIGHT_TOP)
        .default_pos(context.content_rect().right_top() + egui::vec2(-8.0, 8.0))
        .show(&context, |ui| inspector_ui(ui, world));
    world.resource_mut::<PhysicsInspector>().open &= open;
}

/// A dimension that the inspector can show.
struct Offer {
    axes: usize,
    has_bodies: bool,
    show: fn(&mut egui::Ui, &mut World),
}

fn offer<D: Inspected>(world: &mut World) -> Option<Offer> {
    world.contains_resource::<history::History<D>>().then(|| Offer {
        axes: D::AXES,
        has_bodies: read::<D, _>(world, |physics| physics.engine().bodies().next().is_some()),
        show: panel::<D>,
    })
}

/// Shows the inspector inside a panel of your own. The app must have [`PhysicsInspectorPlugin`].
pub fn inspector_ui(ui: &mut egui::Ui, world: &mut World) {
    let offers = [
        #[cfg(feature = "2d")]
        offer::<bevy_torsa::engine::Dim2>(world),
        #[cfg(feature = "3d")]
        offer::<bevy_torsa::engine::Dim3>(world),
    ];
    let offers: Vec<Offer> = offers.into_iter().flatten().collect();
    let Some(mut inspector) = world.get_resource_mut::<PhysicsInspector>().filter(|_| !offers.is_empty()) else {
        ui.label("This needs PhysicsInspectorPlugin, and Physics2dPlugin or Physics3dPlugin.");
        return;
    };
    if offers.iter().filter(|offer| offer.has_bodies).count() > 1 {
        ui.horizontal(|ui| {
            offers
                .iter()
                .for_each(|offer| _ = ui.selectable_value(&mut inspector.axes, offer.axes, format!("{}D", offer.axes)))
        });
    }
    if let Some(&Offer { show, .. }) =
        offers.iter().max_by_key(|offer| (offer.has_bodies, offer.axes == inspector.axes))
    {
        show(ui, world);
    }
}

fn panel<D: Inspected>(ui: &mut egui::Ui, world: &mut World) {
    timeline::show::<D>(ui, world);
    ui.separator();
    let count =
        world.resource::<bevy_torsa::PhysicsProblems>().iter().count() + world.resource::<problems::Log>().len();
    let problems = if count == 0 { "Problems".to_owned() } else { format!("Problems ({count})") };
    let mut inspector = world.resource_mut::<PhysicsInspector>();
    ui.horizontal(|ui| {
        for (tab, name) in [
            (Tab::World, "World"),
            (Tab::Bodies, "Bodies"),
            (Tab::Parts, "Parts"),
            (Tab::Plots, "Plots"),
            (Tab::Problems, &problems),
        ] {
            ui.selectable_value(&mut inspector.tab, tab, name);
        }
    });
    ui.separator();
    match inspector.tab {
        Tab::World => settings::show::<D>(ui, world),
        Tab::Bodies => bodies::show::<D>(ui, world),
        Tab::Parts => parts::show::<D>(ui, world),
        Tab::Plots => plots::show::<D>(ui, world),
        Tab::Problems => problems::show::<D>(ui, world),
    }
}
