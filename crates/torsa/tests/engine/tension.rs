//! The signed force along rods, ropes and springs.

use crate::lab::*;

in_both! {
    bracket_pulls_on_its_tie_and_pushes_on_its_strut,
    ropes_and_springs_bear_their_weights,
}

fn bracket_pulls_on_its_tie_and_pushes_on_its_strut<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let weight = lab.add(ball(0.2), turned(4.0, 0.0, 1.0));
    lab.weigh(weight, 3.0);
    let rod = |length, frames| JointOptions::new(JointKind::Distance(JointAxis::limited(length, length)), frames);
    let wall = lab.add_body(BodyKind::Static, at(0.0, 0.0), 0).unwrap();
    // The sign depends neither on which body is first nor on how the frames are turned.
    let tie = lab.add_joint(None, weight, rod(5.0, [turned(0.0, 3.0, 2.0), Pose::IDENTITY]), 0).unwrap();
    let strut = lab.add_joint(Some(weight), wall, rod(4.0, [Pose::IDENTITY; 2]), 0).unwrap();
    lab.run(2.0);
    assert_near!(lab.joint_tension(tie).unwrap(), 5.0 * G, 0.05 * G);
    assert_near!(lab.joint_tension(strut).unwrap(), -4.0 * G, 0.04 * G);
}

fn ropes_and_springs_bear_their_weights<D: Dimension>() {
    let spring = JointAxis::FREE.with_spring(JointSpring::new(3.0, 1.0).towards(2.0));
    let cases = [
        (JointKind::Distance(JointAxis::limited(0.0, 2.0)), -2.0, Some(G)),
        (JointKind::Distance(JointAxis::limited(0.0, 100.0)), -2.0, Some(0.0)),
        (JointKind::Distance(spring), -2.0, Some(G)),
        (JointKind::Distance(spring), 2.0, Some(-G)),
        (JointKind::Fixed, 0.0, None),
    ];
    for (kind, height, expected) in cases {
        let mut lab = Lab::<D>::default();
        let weight = lab.add(cube(1.0), at(0.0, height));
        let joint = lab.add_joint(None, weight, JointOptions::new(kind, [Pose::IDENTITY; 2]), 0).unwrap();
        lab.run(2.0);
        assert_eq!(lab.joint_tension(joint).is_some(), expected.is_some());
        assert_near!(lab.joint_tension(joint).unwrap_or(0.0), expected.unwrap_or(0.0), 0.01 * G, height);
    }
}
