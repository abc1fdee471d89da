//! A world that does a bit of everything, and its hash.

use crate::lab::*;

/// Of [`busy_world`] after five seconds, on every platform and in every profile. They change when results do.
pub const PINNED: [u64; 2] = [0x789056351d0a43a4, 0x3b8db13285816493];

/// Shapes of every sort that fall on a mesh, a motor that swings a chain through them, and a stack that sleeps.
pub fn busy_world<D: Dimension>(count: usize) -> Lab<D> {
    let mut lab = Lab::<D>::default();
    lab.floor(0.6, 0.0);
    lab.fix(ColliderOptions::new(soup(12, 1.0)), turned(-6.0, 2.0, -0.125));
    let gem: Vec<_> =
        (0..12).map(|i| D::Vector::from_fn(|axis| ((i * (7 + 4 * axis) + axis) % 13) as f32 / 16.0 - 0.4)).collect();
    let shapes =
        [ball(0.3).shape, block(0.7, 0.5, 0.6).shape, Shape::capsule(0.2, 0.4), Shape::convex_hull(&gem).unwrap()];
    let width = 10 + count / 30;
    for i in 0..count {
        let collider = surfaced(ColliderOptions::new(shapes[i % 4].clone()), 0.5, if i % 7 == 0 { 0.5 } else { 0.0 });
        lab.add(
            collider,
            Pose::at(v::<D>(0.9 * (i % width) as f32 - 5.0, 3.0 + 0.9 * (i / width) as f32, (i % 3) as f32 / 16.0)),
        );
    }
    (0..3).for_each(|i| _ = lab.add(cube(1.0), at(-60.0, i as f32 + 0.5)));
    let mut last = None;
    for i in 0..5 {
        let link = lab.add(block(0.5, 0.1, 0.1), at(-6.75 + 0.5 * i as f32, 2.5));
        let mut axis = JointAxis::FREE.with_motor(Motor::speed(2.0, 0.5));
        axis.limits = last.map(|_| [-1.0, 1.0]);
        let frames = [if last.is_some() { at(0.25, 0.0) } else { at(-7.0, 2.5) }, at(-0.25, 0.0)];
        lab.add_joint(last.replace(link), link, JointOptions::new(JointKind::Hinge(axis), frames), 0).unwrap();
    }
    lab
}

/// FNV-1a over every body's state, in order of id.
pub fn hash<D: Dimension>(world: &World<D>) -> u64 {
    let bodies = world.bodies().collect::<Vec<_>>().with(|bodies| bodies.sort_by_key(|entry| entry.0));
    let numbers = bodies.into_iter().flat_map(|(_, body)| {
        let (pose, spin) = (body.pose(), body.angular_velocity());
        pose.position
            .components()
            .chain(pose.rotation.parts())
            .chain(body.velocity().components())
            .chain(spin.components())
    });
    numbers
        .fold(0xcbf2_9ce4_8422_2325, |hash, number| (hash ^ u64::from(number.to_bits())).wrapping_mul(0x100_0000_01b3))
}
