//! Converts a file's limits and drives to kinds of joint.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::schema::{Drive, DriveKind, DriveMode, Fault, Joint, Limit};
use crate::{JointAxis, JointKind3d, JointMotor, JointSpring};

/// A motor that aims at this many times a drive's speed never gets there, and so gives a steady force.
const OUT_OF_REACH: f32 = 100.0;
/// Rotations that take x to y, y to z and z to x, applied 0, 1 and 2 times.
const CYCLES: [Quat; 3] = [Quat::IDENTITY, Quat::from_xyzw(0.5, 0.5, 0.5, 0.5), Quat::from_xyzw(-0.5, -0.5, -0.5, 0.5)];

#[derive(Default)]
struct Freedom {
    slides: [JointAxis; 3],
    turns: [JointAxis; 3],
    distance: Option<JointAxis>,
    /// The axis and the angle of a swing cone.
    cone: Option<(usize, f32)>,
}

/// The kinds of joint that a file's joint becomes. Each has the rotation, relative to the file's frames, that aligns
/// its main axis with the one that the kind expects.
pub fn of(joint: &Joint, faults: &mut Vec<Fault>) -> Result<Vec<(JointKind3d, Quat)>, Fault> {
    let mut freedom = Freedom::default();
    let named = joint.limits.iter().flat_map(|limit| limit.linear_axes.iter().chain(&limit.angular_axes));
    if let Some(axis) = named.chain(joint.drives.iter().map(|drive| &drive.axis)).find(|&&axis| axis > 2) {
        return Err(format!("it names axis {axis}, and there are only 0, 1 and 2"));
    }
    joint.limits.iter().for_each(|limit| freedom.limit(limit, faults));
    joint.drives.iter().for_each(|drive| freedom.drive(drive, faults));
    let distance = freedom.distance.map(|axis| (JointKind3d::Distance(axis), Quat::IDENTITY));
    Ok(freedom.kind(faults).into_iter().chain(distance).collect())
}

fn narrow(axis: &mut JointAxis, [min, max]: [f32; 2], limit: &Limit) {
    let [low, high] = axis.limits.unwrap_or([min, max]);
    axis.limits = Some([min.max(low), max.min(high)]);
    axis.soft_limits = limit.stiffness.map(|stiffness| JointSpring::from_stiffness(stiffness, limit.damping));
}

fn is_locked(axis: &JointAxis) -> bool {
    axis.limits == Some([0.0; 2]) && axis.soft_limits.is_none()
}

/// The one axis that is not locked, if the other two are.
fn only_free(axes: &[JointAxis; 3]) -> Option<usize> {
    (0..3).find(|axis| is_locked(&axes[(axis + 1) % 3]) && is_locked(&axes[(axis + 2) % 3]))
}

impl Freedom {
    fn limit(&mut self, limit: &Limit, faults: &mut Vec<Fault>) {
        let range @ [min, max] = [limit.min.unwrap_or(f32::NEG_INFINITY), limit.max.unwrap_or(f32::INFINITY)];
        let is_angular = limit.linear_axes.is_empty();
        let (axes, named) =
            if is_angular { (&mut self.turns, &limit.angular_axes) } else { (&mut self.slides, &limit.linear_axes) };
        match named[..] {
            [] => {}
            [axis] => narrow(&mut axes[axis], range, limit),
            [_, _, _] if !is_angular && max > 0.0 => {
                narrow(self.distance.get_or_insert_default(), [min.max(0.0), max], limit)
            }
            [a, b] if is_angular && a != b && max > 0.0 && min <= 0.0 && limit.stiffness.is_none() => {
                self.cone = Some((3 - a - b, max)).filter(|_| max < 0.5 * TAU);
            }
            _ => {
                named.iter().for_each(|&axis| narrow(&mut axes[axis], [0.0 - max, max], limit));
                faults.extend(
                    (max > 0.0).then(|| format!("its joint limits the axes {named:?} one by one, and not together")),
                );
            }
        }
    }

    /// Adds a drive, whose force is stiffness (position target - x) + damping (velocity target - v).
    fn drive(&mut self, drive: &Drive, faults: &mut Vec<Fault>) {
        let &Drive { stiffness, damping, velocity_target: speed, max_force, .. } = drive;
        let axis = &mut if drive.kind == DriveKind::Angular { &mut self.turns } else { &mut self.slides }[drive.axis];
        let max_force = max_force.unwrap_or(f32::INFINITY);
        if stiffness > 0.0 {
            let spring = match drive.mode {
                DriveMode::Force => JointSpring::from_stiffness(stiffness, damping),
                DriveMode::Acceleration => JointSpring::new(stiffness.sqrt() / TAU, 0.5 * damping / stiffness.sqrt()),
            };
            axis.spring = Some(spring.towards(drive.position_target + damping * speed / stiffness));
            faults.extend((max_force < f32::MAX).then(|| "a drive with a stiffness has no maxForce here".into()));
        } else if drive.mode == DriveMode::Force && max_force >= f32::MAX {
            axis.spring = Some(JointSpring::from_stiffness(0.0, damping));
            axis.motor = (speed != 0.0).then(|| JointMotor::speed(OUT_OF_REACH * speed, damping * speed.abs()));
        } else if damping > 0.0 {
            axis.motor = Some(JointMotor::speed(speed, max_force));
        }
    }

    fn kind(mut self, faults: &mut Vec<Fault>) -> Option<(JointKind3d, Quat)> {
        let onto_z = |axis: usize| CYCLES[(axis + 1) % 3];
        let [is_pinned, is_unturning] = [&self.slides, &self.turns].map(|axes| axes.iter().all(is_locked));
        let swings_freely = |axis: &usize| [1, 2].iter().all(|next| self.turns[(axis + next) % 3] == JointAxis::FREE);
        let ball_axis = self.cone.map_or((0..3).rfind(swings_freely), |cone| Some(cone.0).filter(swings_freely));
        if let Some(axis) = ball_axis.filter(|_| is_pinned) {
            let max_swing = self.cone.map(|cone| cone.1);
            return Some((JointKind3d::Ball { max_swing, twist: self.turns[axis], motor: None }, onto_z(axis)));
        }
        if let Some((axis, angle)) = self.cone {
            [1, 2].into_iter().for_each(|next| narrow(&mut self.turns[(axis + next) % 3], [-angle, angle], &default()));
            faults.push("its joint limits the two axes of its cone one by one, and not together".into());
        }
        let Self { slides, turns, .. } = self;
        Some(match (only_free(&slides), only_free(&turns)) {
            _ if is_pinned && is_unturning => (JointKind3d::Fixed, Quat::IDENTITY),
            (_, Some(axis)) if is_pinned => (JointKind3d::Hinge(turns[axis]), onto_z(axis)),
            (Some(axis), _) if is_unturning => (JointKind3d::Slider(slides[axis]), CYCLES[axis]),
            _ if self.distance.is_some() && [slides, turns] == [[JointAxis::FREE; 3]; 2] => return None,
            _ => (JointKind3d::Generic { slides, turns }, Quat::IDENTITY),
        })
    }
}
