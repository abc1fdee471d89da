//! Forces and impulses, accumulated for the next step.

use bevy::prelude::*;
use torsa::{Body, Dimension, Load};

use super::internal::Gathered;

macro_rules! forces {
    ($dimension:ty, $vector:ty, $angular:ty, $rot:ty, $name:ident, $at_point:ident) => {
        /// The forces and impulses accumulated for the next step, which applies and clears them.
        ///
        /// A force lasts for the step, or the frame, that it is applied in, so apply it again in each one. It is
        /// steadiest from [`PhysicsSystems::Forces`](crate::PhysicsSystems). An impulse acts once. All directions are
        /// in world space.
        ///
        /// ```
        /// # use bevy::prelude::*;
        /// # use bevy_torsa::prelude::*;
        /// fn thrust(ship: Single<(&Rotation2d, &mut Forces2d)>) {
        ///     let (rotation, mut forces) = ship.into_inner();
        ///     forces.apply_at_local_point(rotation.0 * Vec2::Y * 50.0, Vec2::new(0.2, -1.0));
        /// }
        /// # bevy::ecs::system::assert_is_system(thrust);
        /// ```
        #[derive(Component, Clone, Debug, Default, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        #[reflect(Component, Default, Clone, Debug, PartialEq)]
        pub struct $name {
            force: $vector,
            torque: $angular,
            impulse: $vector,
            angular_impulse: $angular,
            at_points: Vec<$at_point>,
            /// The force, the torque and the number of entries at points whose duration has been taken into account.
            #[reflect(ignore, clone)]
            weighed: ($vector, $angular, usize),
        }

        #[derive(Clone, Copy, Debug, PartialEq, Reflect)]
        #[type_path = "bevy_torsa"]
        struct $at_point {
            amount: $vector,
            point: $vector,
            is_local: bool,
            is_impulse: bool,
        }

        impl $name {
            /// Applies a force at the centre of mass, in N.
            pub fn apply(&mut self, force: $vector) {
                self.force += force;
            }

            /// Applies a torque, in N m.
            pub fn apply_torque(&mut self, torque: $angular) {
                self.torque += torque;
            }

            /// Applies a force, in N, at a point in the world. This also applies the torque r × F.
            pub fn apply_at_point(&mut self, force: $vector, point: $vector) {
                self.at_points.push($at_point { amount: force, point, is_local: false, is_impulse: false });
            }

            /// Applies a force, in N, at a point in the body's local frame.
            pub fn apply_at_local_point(&mut self, force: $vector, point: $vector) {
                self.at_points.push($at_point { amount: force, point, is_local: true, is_impulse: false });
            }

            /// Applies an impulse at the centre of mass, in N s.
            pub fn apply_impulse(&mut self, impulse: $vector) {
                self.impulse += impulse;
            }

            /// Applies an angular impulse, in N m s.
            pub fn apply_angular_impulse(&mut self, impulse: $angular) {
                self.angular_impulse += impulse;
            }

            /// Applies an impulse, in N s, at a point in the world.
            pub fn apply_impulse_at_point(&mut self, impulse: $vector, point: $vector) {
                self.at_points.push($at_point { amount: impulse, point, is_local: false, is_impulse: true });
            }

            /// Applies an impulse, in N s, at a point in the body's local frame.
            pub fn apply_impulse_at_local_point(&mut self, impulse: $vector, point: $vector) {
                self.at_points.push($at_point { amount: impulse, point, is_local: true, is_impulse: true });
            }

            /// Whether no force or impulse has been accumulated.
            pub fn is_empty(&self) -> bool {
                *self == Self::default()
            }

            /// Discards the accumulated forces and impulses.
            pub fn clear(&mut self) {
                self.at_points.clear();
                *self = Self { at_points: std::mem::take(&mut self.at_points), ..Self::default() };
            }
        }

        impl Gathered<$dimension> for $name {
            fn is_empty(&self) -> bool {
                self.is_empty()
            }

            fn take(
                &mut self,
                body: &Body<$dimension>,
                scale: $vector,
                mut show: impl FnMut($vector, $vector),
            ) -> [Load<$dimension>; 2] {
                let mut loads = [
                    Load { force: self.force, torque: self.torque },
                    Load { force: self.impulse, torque: self.angular_impulse },
                ];
                let center = body.center_of_mass();
                if self.force != <$vector>::ZERO {
                    show(center, self.force);
                }
                for &$at_point { amount, point, is_local, is_impulse } in &self.at_points {
                    let turned = torsa::Pose::<$dimension>::new(<$vector>::ZERO, body.pose().rotation);
                    let arm = if is_local {
                        turned.transform_point(point * scale - body.inverse_mass().center)
                    } else {
                        point - center
                    };
                    loads[usize::from(is_impulse)].force += amount;
                    loads[usize::from(is_impulse)].torque += <$dimension>::cross(arm, amount);
                    if !is_impulse {
                        show(center + arm, amount);
                    }
                }
                self.clear();
                loads
            }

            fn shift(&mut self, moved: impl Fn($vector) -> $vector) {
                self.at_points.iter_mut().filter(|it| !it.is_local).for_each(|it| it.point = moved(it.point));
            }

            fn weigh(&mut self, weight: f32) {
                let (force, torque, count) = self.weighed;
                if weight != 1.0 {
                    self.force = force + (self.force - force) * weight;
                    self.torque = torque + (self.torque - torque) * weight;
                    self.at_points
                        .iter_mut()
                        .skip(count)
                        .filter(|it| !it.is_impulse)
                        .for_each(|it| it.amount *= weight);
                }
                self.weighed = (self.force, self.torque, self.at_points.len());
            }

            fn drop_forces(&mut self) {
                self.weighed = default();
                self.force = default();
                self.torque = default();
                self.at_points.retain(|entry| entry.is_impulse);
            }
        }
    };
}

for_both!(forces, 2d: [Forces2d, AtPoint2d], 3d: [Forces3d, AtPoint3d]);
