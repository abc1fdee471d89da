//! Altering contacts in the middle of a step.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use torsa::ContactEdit;

use crate::Space;
use crate::sync::State;

/// A system parameter that rejects or alters contacts. Use it as [`ContactEditor2d`] or [`ContactEditor3d`], in a
/// system between `Detect` and `Integrate`.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_torsa::prelude::*;
/// #[derive(Component)]
/// struct Ghost;
///
/// fn let_ghosts_pass(mut editor: ContactEditor2d, ghosts: Query<(), With<Ghost>>) {
///     editor.for_each(|colliders, contact| {
///         if colliders.iter().any(|&collider| ghosts.contains(collider)) {
///             contact.reject();
///         }
///     });
/// }
///
/// App::new().add_systems(FixedUpdate, let_ghosts_pass.after(PhysicsSystems::Detect).before(PhysicsSystems::Integrate));
/// ```
#[derive(SystemParam)]
pub struct ContactEditor<'w, D: Space> {
    state: ResMut<'w, State<D>>,
}

/// Alters 2D contacts.
#[cfg(feature = "2d")]
pub type ContactEditor2d<'w> = ContactEditor<'w, torsa::Dim2>;

/// Alters 3D contacts.
#[cfg(feature = "3d")]
pub type ContactEditor3d<'w> = ContactEditor<'w, torsa::Dim3>;

/// Two 2D colliders that touch or are about to.
#[cfg(feature = "2d")]
pub type ContactEdit2d<'a> = ContactEdit<'a, torsa::Dim2>;

/// Two 3D colliders that touch or are about to.
#[cfg(feature = "3d")]
pub type ContactEdit3d<'a> = ContactEdit<'a, torsa::Dim3>;

impl<D: Space> ContactEditor<'_, D> {
    /// Calls `hook` for each pair of colliders that touch, or are about to, unless both are asleep. Changes last one
    /// step.
    ///
    /// It visits every world.
    pub fn for_each(&mut self, mut hook: impl FnMut([Entity; 2], &mut ContactEdit<D>)) {
        for world in self.state.worlds.iter_mut() {
            world.engine.edit_contacts(|contact| hook(contact.tags().map(Entity::from_bits), contact));
        }
    }
}
