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

mod bevy_version;
mod context;
mod editors;
mod history;
mod inspected;
mod meeting;
mod names;
mod numbers;
mod panel;
mod potential;
mod shown_world;
mod tabs;
mod timeline;
mod tuned;
mod view;

use std::path::PathBuf;

use bevy::prelude::*;
/// The version of `bevy_egui` whose `egui` types [`inspector_ui`] takes.
pub use bevy_egui;
use bevy_egui::{EguiGlobalSettings, EguiPlugin, EguiPrimaryContextPass};
use bevy_torsa::PhysicsSystems;
use bevy_torsa::tuning::PhysicsTuning;
use inspected::Inspected;
pub use panel::inspector_ui;
use tabs::{Tab, problems};
pub use view::coloring::{BodyColors, Coloring};
use view::{coloring, paths, pointer};

/// Adds the inspector's window, for whichever dimensions the app has.
///
/// If the app has no `EguiPlugin` once all its plugins are added, this plugin adds one. It expects physics to run in
/// `FixedUpdate`. It makes egui absorb Bevy's input, so clicks and key presses on any egui window do not reach the
/// game.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// # use bevy_torsa_inspector::*;
/// let mut app = App::new();
/// app.add_plugins((MinimalPlugins, Physics2dPlugin::default(), PhysicsInspectorPlugin::default()));
/// // It stays closed until F12 is pressed.
/// app.world_mut().resource_mut::<PhysicsInspector>().open = false;
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct PhysicsInspectorPlugin;

/// The state of the inspector.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa_inspector::*;
/// # #[derive(Component)] struct Player;
/// fn watch_player(player: Single<Entity, Added<Player>>, mut inspector: ResMut<PhysicsInspector>) {
///     inspector.selected = Some(*player);
///     inspector.coloring = Coloring::Speed;
/// }
/// # bevy::ecs::system::assert_is_system(watch_player);
/// ```

#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct PhysicsInspector {
    /// Whether the inspector is open. While it is closed, it does no work.
    pub open: bool,
    /// The key that opens and closes the inspector. The default is F12.
    pub toggle_key: Option<KeyCode>,
    /// The body that the inspector shows.
    pub selected: Option<Entity>,
    /// What the left mouse button does to a body in the view.
    pub tool: PointerTool,
    /// Whether the Bodies tab offers a choice of [`tool`](Self::tool). Turn this off if your own interface does.
    pub has_tool_choice: bool,
    /// Whether the timeline records. It is off by default, since rewinding despawns whatever was spawned later.
    pub records: bool,
    /// The memory budget of the timeline, in bytes. The default is 64 MiB. To cover a minute within the budget, the
    /// timeline keeps older snapshots further apart.
    pub timeline_budget: usize,
    /// A second body or collider. The inspector explains why it does or does not collide with the selected one.
    pub compared: Option<Entity>,
    /// The physics world that the inspector shows, or `None` for the default world.
    pub world: Option<Entity>,
    /// The property that bodies are coloured by.
    pub coloring: Coloring,
    /// The file that tuned values are saved to, for a game to [load](bevy_torsa::tuning). The default is `physics.ron`.
    pub tuning_file: PathBuf,
    /// Whether the inspector has a window of its own. Turn this off if you call [`inspector_ui`].
    pub has_window: bool,
    tab: Tab,
    /// The entity that the Parts tab shows. A click in the view sets it to the collider that was hit.
    selected_part: Option<Entity>,
    /// Whether the next click chooses `compared`.
    is_comparing: bool,
    /// The dimension that is shown while both dimensions have bodies.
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
            has_tool_choice: true,
            records: false,
            timeline_budget: 64 << 20,
            compared: None,
            world: None,
            coloring: Coloring::default(),
            tuning_file: "physics.ron".into(),
            has_window: true,
            is_comparing: false,
            tab: Tab::World,
            selected_part: None,
            axes: 3,
            shows_trail: true,
            shows_forecast: false,
        }
    }
}

impl PhysicsInspector {
    /// Clears the plots, the timeline and the list of past problems, for example when a new level begins. The plots'
    /// time restarts at zero.
    pub fn forget_past(world: &mut World) {
        fn forget<D: Inspected>(world: &mut World) {
            if world.contains_resource::<timeline::Timeline<D>>() {
                world.insert_resource(timeline::Timeline::<D>::default());
                world.insert_resource(history::History::<D>::from_now());
            }
        }
        #[cfg(feature = "2d")]
        forget::<bevy_torsa::engine::Dim2>(world);
        #[cfg(feature = "3d")]
        forget::<bevy_torsa::engine::Dim3>(world);
        world.insert_resource(problems::Log::default());
    }

    /// Replaces the list of tuned values, for example when another level begins, and returns the old list. No component
    /// is changed. To apply the values to a newly spawned level, insert them as a resource.
    pub fn replace_tuning(world: &mut World, values: PhysicsTuning) -> PhysicsTuning {
        tuned::replace(world, values)
    }

    /// Handles a click on a body or on one of its parts. Returns whether it set the selection, and not `compared`.
    fn choose(&mut self, body: Option<Entity>, part: Option<Entity>, is_second: bool) -> bool {
        if std::mem::take(&mut self.is_comparing) || is_second {
            self.compared = part.or(body);
            return false;
        }
        (self.selected, self.selected_part) = (body, part);
        true
    }
}

/// What the left mouse button does to a body in the view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointerTool {
    /// The button does nothing.
    Off,
    /// A click selects the body.
    Select,
    /// A click selects the body, and dragging pulls it along on a soft joint.
    #[default]
    Drag,
    /// A click selects the body, and releasing the button gives it an impulse towards the pointer.
    Flick,
}

impl Plugin for PhysicsInspectorPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<PhysicsInspector>()
            .init_resource::<BodyColors>()
            .init_resource::<problems::Log>()
            .init_resource::<tuned::Tuned>();
        // Without a window there is no `bevy_egui`, but the app can still show the panel in its own egui context.
        if app.is_plugin_added::<bevy::window::WindowPlugin>() {
            app.world_mut().get_resource_or_init::<EguiGlobalSettings>().enable_absorb_bevy_input_system = true;
            let keep_context = context::keep_on_screen.run_if(is_open);
            app.add_observer(context::give_way)
                .add_systems(Last, keep_context)
                .add_systems(EguiPrimaryContextPass, panel::show_window.run_if(is_open))
                .add_systems(Update, toggle);
        }
    }

    fn finish(&self, app: &mut App) {
        // Bevy panics if a plugin is added twice, and does not call `finish` on one that is added this late.
        if app.is_plugin_added::<bevy::window::WindowPlugin>() && !app.is_plugin_added::<EguiPlugin>() {
            app.add_plugins(EguiPlugin::default());
            EguiPlugin::default().finish(app);
        }
        #[cfg(feature = "2d")]
        add_dimension::<bevy_torsa::engine::Dim2>(app);
        #[cfg(feature = "3d")]
        add_dimension::<bevy_torsa::engine::Dim3>(app);
        app.add_systems(PreUpdate, coloring::clear.before(coloring::Painting).run_if(coloring::has_colors));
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
    app.add_systems(PreUpdate, coloring::paint::<D>.in_set(coloring::Painting).run_if(coloring::is_on));
    if app.is_plugin_added::<bevy::window::WindowPlugin>() && app.is_plugin_added::<bevy::gizmos::GizmoPlugin>() {
        let is_needed =
            |inspector: Res<PhysicsInspector>, grip: Res<pointer::Grip<D>>| inspector.open || grip.is_held();
        let drawings = (paths::draw::<D>, coloring::outline::<D>).run_if(is_open);
        app.add_systems(Update, (pointer::point::<D>.run_if(is_needed), drawings));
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
