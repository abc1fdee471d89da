//! Joints in Bevy's scene templates, where an entity is named before it exists.

use bevy::ecs::template::{EntityTemplate, FromTemplate, Template, TemplateContext};
use bevy::prelude::*;

macro_rules! joint_template {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $joint:ident) => {
        /// The template from which `bsn!` builds a joint. It has the joint's fields, and by default is a weld.
        #[derive(Deref, DerefMut)]
        pub struct $name {
            /// The first body. `None`, the default, is the world.
            pub first: EntityTemplate,
            /// The second body, which must be named.
            pub second: EntityTemplate,
            #[deref]
            joint: crate::$joint,
        }

        impl $name {
            /// The joint that `make` gives for two bodies. The entities passed to `make` are only placeholders.
            pub fn between(
                first: impl Into<EntityTemplate>,
                second: impl Into<EntityTemplate>,
                make: impl FnOnce(Entity, Entity) -> crate::$joint,
            ) -> Self {
                Self {
                    first: first.into(),
                    second: second.into(),
                    joint: make(Entity::PLACEHOLDER, Entity::PLACEHOLDER),
                }
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::between(EntityTemplate::None, EntityTemplate::None, crate::$joint::fixed)
            }
        }

        impl Template for $name {
            type Output = crate::$joint;

            fn build_template(&self, context: &mut TemplateContext) -> Result<Self::Output> {
                let mut joint = self.joint.clone();
                let has_first = !matches!(self.first, EntityTemplate::None);
                joint.first = has_first.then(|| self.first.build_template(context)).transpose()?;
                joint.second = self.second.build_template(context)?;
                Ok(joint)
            }

            fn clone_template(&self) -> Self {
                Self { first: self.first, second: self.second, joint: self.joint.clone() }
            }
        }

        impl FromTemplate for crate::$joint {
            type Template = $name;
        }
    };
}

for_both!(joint_template, 2d: [Joint2dTemplate, Joint2d], 3d: [Joint3dTemplate, Joint3d]);
