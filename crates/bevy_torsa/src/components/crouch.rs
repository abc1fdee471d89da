//! Crouching.

use bevy::prelude::*;

use super::internal::CrouchComponent;

macro_rules! crouch {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $collider:ident) => {
        /// Lets a character swap its collider for another, and back when there is room. Its feet stay where they are.
        ///
        /// The collider must be on the character's own entity.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// # use bevy_torsa::character::*;
        /// fn setup(mut commands: Commands) {
        ///     let crouch = Crouch2d::new(Collider2d::capsule(0.4, 0.2));
        ///     commands.spawn((Character2d::default(), Collider2d::capsule(0.4, 1.0), crouch));
        /// }
        /// # bevy::ecs::system::assert_is_system(setup);
        /// ```
        #[derive(Component, Clone, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Clone, Debug, PartialEq)]
        pub struct $name {
            /// Whether the character should crouch.
            pub is_wanted: bool,
            is_crouching: bool,
            /// The collider that is not in use.
            spare: crate::$collider,
        }

        impl Default for $name {
            fn default() -> Self {
                Self::new(default())
            }
        }

        impl $name {
            /// Creates the component for a standing character, with the collider to use when it crouches.
            pub fn new(crouched: crate::$collider) -> Self {
                Self { is_wanted: false, is_crouching: false, spare: crouched }
            }

            /// Whether the character is crouching. It stays crouched under a low ceiling even when `is_wanted` is
            /// false.
            pub fn is_crouching(&self) -> bool {
                self.is_crouching
            }
        }

        impl CrouchComponent<crate::$collider> for $name {
            fn wanted_collider(&self) -> Option<&crate::$collider> {
                (self.is_wanted != self.is_crouching).then_some(&self.spare)
            }

            fn swap(&mut self, collider: &mut crate::$collider) {
                std::mem::swap(&mut self.spare, collider);
                self.is_crouching = !self.is_crouching;
            }
        }
    };
}

for_both!(crouch, 2d: [Crouch2d, Collider2d], 3d: [Crouch3d, Collider3d]);
