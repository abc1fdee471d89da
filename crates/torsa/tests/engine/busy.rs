//! A world that does a bit of everything, and its hash.

use torsa::fluid::{Explosion, Fluid};
use torsa::vehicle::{VehicleControls, VehicleOptions, WheelCast, WheelOptions};

use crate::lab::*;

/// Of [`busy_world`] after five seconds, on every platform and in every profile. They change when results do.
pub const PINNED: [u64; 2] = [0xe19342dc731ed86b, 0xa55c90897abc1af5];

/// Shapes of every sort that fall on a mesh, a motor that swings a chain through them, a stack that sleeps, and
/// to one side some machines, a pond and a car.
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
        let mut axis = JointAxis::FREE.with_motor(JointMotor::speed(2.0, 0.5));
        axis.limits = last.map(|_| [-1.0, 1.0]);
        let frames = [if last.is_some() { at(0.25, 0.0) } else { at(-7.0, 2.5) }, at(-0.25, 0.0)];
        lab.add_joint(last.replace(link), link, JointOptions::new(JointKind::Hinge(axis), frames), 0).unwrap();
    }
    add_machines(&mut lab);
    lab.add_fluid(Fluid::water(v::<D>(8.0, 3.0, 8.0)).with(|it| it.pose = at(-30.0, 3.0))).unwrap();
    let log = Shape::from_data(&ShapeData::Cylinder { radius: 0.3, height: 1.0 }).unwrap_or(Shape::ball(0.4));
    for (i, shape) in shapes.into_iter().chain([log]).enumerate() {
        let collider = ColliderOptions::new(shape).with(|it| it.density = 300.0 * (i + 1) as f32);
        lab.add(collider, turned(i as f32 - 32.0, 4.0, 0.25));
    }
    lab.explode(Explosion::new(v::<D>(-33.0, 5.0, 0.5), 6.0, 200.0), &|_| true).unwrap();
    if D::AXES == 3 {
        let car = lab.add(block(1.75, 0.5, 4.0), at(-45.0, 1.0));
        let wheel = |(i, cast)| {
            WheelOptions::new(v::<D>([-0.75, 0.75][i % 2], -0.25, [-1.25, 1.25][i / 2]), 0.375)
                .with(|it| it.cast = cast)
        };
        let casts = [WheelCast::Ray, WheelCast::Ball, WheelCast::Cylinder, WheelCast::Ray];
        lab.set_vehicle(car, VehicleOptions::new(casts.into_iter().enumerate().map(wheel).collect())).unwrap();
        lab.drive(car, VehicleControls::default().with(|it| (it.throttle, it.steering) = (0.5, 0.75))).unwrap();
    }
    lab
}

/// A rope of pins, a gear and a bead on a loop.
fn add_machines<D: Dimension>(lab: &mut Lab<D>) {
    let join = |lab: &mut Lab<D>, first, second, kind, frames| {
        lab.add_joint(first, second, JointOptions::new(kind, frames), 0).unwrap()
    };
    let mut last = None;
    for i in 0..4 {
        let link = lab.add(block(0.5, 0.125, 0.125), at(0.5 * i as f32 - 69.75, 5.0));
        let frames = [if last.is_some() { at(0.25, 0.0) } else { at(-70.0, 5.0) }, at(-0.25, 0.0)];
        join(lab, last.replace(link), link, JointKind::PIN, frames);
    }
    let [first, second] = [-80.0, -78.0].map(|x| {
        let arm = lab.add(cube(0.5), at(x + 0.25, 5.0));
        join(lab, None, arm, JointKind::Hinge(JointAxis::FREE), [at(x, 5.0), at(-0.25, 0.0)]);
        arm
    });
    join(lab, Some(first), second, JointKind::Gear { ratio: -2.0 }, [Pose::IDENTITY; 2]);
    let points =
        [[-88.0, 5.0, 0.0], [-90.0, 3.0, 1.0], [-92.0, 5.0, 0.0], [-90.0, 8.0, 0.5]].map(|[x, y, z]| v::<D>(x, y, z));
    let path = JointPath::new(&points, true);
    let bead = lab.add(cube(0.25), path.pose_at(0.0));
    join(lab, None, bead, JointKind::Path { path, travel: JointAxis::FREE, aligns: true }, [Pose::IDENTITY; 2]);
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
