//! Ropes and chains.

use proptest::prelude::*;

use crate::busy::hash;
use crate::geometry::{seeded, vector};
use crate::lab::*;

in_both! {
    hanging_chain_bears_its_weight,
    chain_swings_alike_whether_or_not_it_can_break,
    chain_has_the_same_bits_alone_and_at_every_lane_width,
    chains_that_share_lanes_have_the_bits_that_each_has_alone,
    chains_that_drag_on_the_floor_have_the_same_bits_in_lanes_as_one_by_one,
    chain_follows_a_moving_mount,
}

fn cases(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, ..seeded() }
}

#[derive(Clone, Debug)]
struct Chain {
    /// The density of each link, and whether its joint names it first.
    links: Vec<(f32, bool)>,
    length: f32,
    /// From straight down.
    angle: f32,
    spin: Vec3,
}

fn chain() -> impl Strategy<Value = Chain> {
    let links = prop::collection::vec((1.0..20.0f32, any::<bool>()), 1..12);
    (links, 0.2..1.0f32, -1.2..1.2f32, vector(2.0)).prop_map(|(links, length, angle, spin)| Chain {
        links,
        length,
        angle,
        spin,
    })
}

impl Chain {
    fn hang<D: Dimension>(&self, lab: &mut Lab<D>, mount: BodyId, break_force: f32) -> Vec<(BodyId, JointId)> {
        let rotation = D::Rotation::exp(about_z::<D>(self.angle));
        let (mut above, mut anchor) = (mount, D::Vector::ZERO);
        let half = v::<D>(0.0, 0.5 * self.length, 0.0);
        let mut hang = |(index, &(density, is_first)): (usize, &(f32, bool))| {
            let place = lab.position(mount) - rotation.rotate(half) * (2 * index + 1) as f32;
            let collider = block(0.3 * self.length, self.length, 0.2 * self.length);
            let link = lab.add(collider.with(|it| it.density = density), Pose::new(place, rotation));
            let mut ends = [(above, anchor), (link, half)];
            ends.rotate_left(usize::from(is_first));
            let options = JointOptions::new(JointKind::PIN, ends.map(|end| Pose::at(end.1)));
            let joint = lab.add_joint(Some(ends[0].0), ends[1].0, options.with(|it| it.break_force = break_force), 0);
            (above, anchor) = (link, -half);
            (link, joint.unwrap())
        };
        let links: Vec<_> = self.links.iter().enumerate().map(&mut hang).collect();
        lab.set_velocity(links[0].0, D::Vector::ZERO, D::Angular::from_fn(|axis| self.spin[axis])).unwrap();
        links
    }
}

fn mount<D: Dimension>(lab: &mut Lab<D>, kind: BodyKind, x: f32) -> BodyId {
    lab.add_body(kind, at(x, 0.0), 0).unwrap()
}

fn hanging_chain_bears_its_weight<D: Dimension>() {
    proptest!(cases(40), |(chain in chain())| {
        let mut lab = Lab::<D>::sleepless();
        let top = mount(&mut lab, BodyKind::Static, 0.0);
        let links = Chain { angle: 0.0, spin: Vec3::ZERO, ..chain.clone() }.hang(&mut lab, top, f32::INFINITY);
        lab.run(0.5);
        for (index, &(_, joint)) in links.iter().enumerate() {
            let weight = G * links[index..].iter().map(|link| lab.mass(link.0)).sum::<f32>();
            let on_second = if chain.links[index].1 { -weight } else { weight };
            assert_near!(lab.joint(joint).unwrap().force(), v::<D>(0.0, on_second, 0.0), 1e-3 * weight);
        }
    });
}

fn chain_swings_alike_whether_or_not_it_can_break<D: Dimension>() {
    proptest!(cases(60), |(chain in chain())| {
        let [plain, breakable] = [f32::INFINITY, 1e12].map(|break_force| {
            let mut lab = Lab::<D>::default();
            let top = mount(&mut lab, BodyKind::Static, 0.0);
            let links = chain.hang(&mut lab, top, break_force);
            lab.run(0.4);
            links.iter().map(|link| lab.position(link.0)).collect::<Vec<_>>()
        });
        plain.into_iter().zip(breakable).for_each(|(plain, breakable)| assert_near!(plain, breakable, 2e-3));
    });
}

fn chain_has_the_same_bits_alone_and_at_every_lane_width<D: Dimension>() {
    proptest!(cases(6), |(chains in prop::collection::vec(chain(), 20..40))| {
        let run = |chains: &[Chain], width| {
            let mut lab = Lab::<D>::default();
            lab.tune(|it| it.simd_width = width);
            let hang = |(index, chain): (usize, &Chain)| {
                let top = mount(&mut lab, BodyKind::Static, 30.0 * index as f32);
                chain.hang(&mut lab, top, f32::INFINITY)[0].0
            };
            let firsts: Vec<_> = chains.iter().enumerate().map(hang).collect();
            lab.run(1.0);
            (hash(&lab), lab.get(firsts[0]).pose())
        };
        let results = [SimdWidth::Four, SimdWidth::Eight, SimdWidth::Sixteen].map(|width| run(&chains, width));
        prop_assert_eq!(results, [results[0]; 3]);
        prop_assert_eq!(run(&chains[..1], SimdWidth::Sixteen).1, results[0].1);
    });
}

/// They are joined alike, but differ in size and mass, and some start with their last link out of place.
fn chains_that_share_lanes_have_the_bits_that_each_has_alone<D: Dimension>() {
    let variant = (chain(), prop_oneof![Just(0.0), 0.0..0.3f32]);
    proptest!(cases(6), |(model in chain(), variants in prop::collection::vec(variant, 2..20))| {
        let run = |indices: std::ops::Range<usize>, width| {
            let mut lab = Lab::<D>::sleepless();
            lab.tune(|it| it.simd_width = width);
            let hang = |index: usize| {
                let (own, error) = &variants[index];
                let links = model.links.iter().zip(own.links.iter().cycle()).map(|(a, b)| (b.0, a.1)).collect();
                let top = mount(&mut lab, BodyKind::Static, 30.0 * index as f32);
                let last = Chain { links, ..own.clone() }.hang(&mut lab, top, f32::INFINITY).last().unwrap().0;
                let pose = lab.get(last).pose().with(|it| it.position += v::<D>(0.0, -error, 0.0));
                lab.set_pose(last, pose).unwrap();
                last
            };
            let lasts: Vec<_> = indices.map(hang).collect();
            lab.run(1.0);
            lasts.into_iter().map(|id| lab.get(id).pose()).collect::<Vec<_>>()
        };
        let alone: Vec<_> = (0..variants.len()).flat_map(|index| run(index..index + 1, SimdWidth::Four)).collect();
        for width in [SimdWidth::Four, SimdWidth::Eight, SimdWidth::Sixteen] {
            prop_assert_eq!(&run(0..variants.len(), width), &alone);
        }
    });
}

fn chains_that_drag_on_the_floor_have_the_same_bits_in_lanes_as_one_by_one<D: Dimension>() {
    let variations = prop::collection::vec((0.9..1.5f32, vector(30.0), 0.0..1.0f32), 9);
    proptest!(cases(6), |(densities in prop::collection::vec(1.0..20.0f32, 10), variations in variations)| {
        let run = |break_force, width| {
            let mut lab = Lab::<D>::default();
            lab.tune(|it| it.simd_width = width);
            let mut ends = Vec::new();
            for (index, &(angle, spin, friction)) in variations.iter().enumerate() {
                let x = 30.0 * index as f32;
                let links = densities.iter().map(|&density| (density, false)).collect();
                let top = mount(&mut lab, BodyKind::Static, x);
                let level = lab.position(top).at(1) - 2.8;
                let floor = block(20.0, 1.0, 20.0).with(|it| it.material.coefficients.sliding_friction = friction);
                lab.fix(floor, at(x, level));
                ends.push(Chain { links, length: 0.3, angle, spin }.hang(&mut lab, top, break_force)[9].0);
            }
            let mut touches = 0;
            lab.watch(1.5, |lab| touches += lab.contacts().count());
            assert!(touches > 0);
            ends.into_iter().map(|end| lab.get(end).pose()).collect::<Vec<_>>()
        };
        // Chains that can break share no lanes.
        let one_by_one = run(1e12, SimdWidth::Four);
        for width in [SimdWidth::Four, SimdWidth::Eight, SimdWidth::Sixteen] {
            prop_assert_eq!(&run(f32::INFINITY, width), &one_by_one);
        }
    });
}

/// Seen from a mount that moves steadily, it swings as it does from one at rest.
fn chain_follows_a_moving_mount<D: Dimension>() {
    proptest!(cases(40), |(chain in chain(), drift in vector(10.0))| {
        let [still, moving] = [D::Vector::ZERO, v::<D>(drift.x, drift.y, drift.z)].map(|drift| {
            let mut lab = Lab::<D>::default();
            let top = mount(&mut lab, BodyKind::Kinematic, 0.0);
            let links = chain.hang(&mut lab, top, f32::INFINITY);
            for id in links.iter().map(|link| link.0).chain([top]) {
                let spin = lab.get(id).angular_velocity();
                lab.set_velocity(id, drift, spin).unwrap();
            }
            lab.run(0.4);
            lab.position(links[links.len() - 1].0) - lab.position(top)
        });
        assert_near!(still, moving, 2e-3);
    });
}

/// With a limit, two links are a limp tree, which is swept.
#[test]
fn links_that_spin_fast_gain_no_energy() {
    proptest!(cases(200), |(spin in vector(30.0), twist in 100.0..300.0f32, length in 0.2..0.6f32)| {
        let mut lab = Lab::<Dim3>::weightless();
        let ends = [-1.0, 1.0].map(|side| Vec3::Y * (0.5 * side * length));
        let [a, b] = ends.map(|end| lab.add(ColliderOptions::new(Shape::capsule(0.2 * length, 0.5 * length)), Pose::at(end)));
        let kind = JointKind::Ball { max_swing: Some(1.0), twist: JointAxis::FREE, motor: None };
        lab.add_joint(Some(a), b, JointOptions::new(kind, ends.map(|end| Pose::at(-end))), 0).unwrap();
        lab.set_velocity(b, Vec3::ZERO, spin + Vec3::Y * twist).unwrap();
        let start = lab.energy();
        lab.watch(2.0, |lab| assert!(lab.energy() < 1.01 * start, "{} from {start}", lab.energy()));
    });
}
