//! Moving a body together with all that is jointed to it.

use crate::lab::*;
use crate::machines::join;

in_both! {
    teleported_chain_goes_on_as_one_that_stayed,
    sleeping_chain_follows_its_head,
    teleport_stops_at_immovable_bodies,
    refused_teleport_moves_nothing,
}

/// A head, and then eight links that hang from it.
fn chain<D: Dimension>(lab: &mut Lab<D>, head: BodyKind) -> Vec<BodyId> {
    let mut bodies = vec![lab.spawn(head, ball(0.1), at(1.0, 2.0))];
    for i in 0..8 {
        let link = lab.add(ball(0.1).with(|it| it.pose = at(0.0, -0.15)), at(1.0, 1.7 - 0.3 * i as f32));
        join(lab, bodies.last().copied(), link, JointKind::PIN);
        bodies.push(link);
    }
    bodies
}

/// With no gravity, motion is the same in every frame.
fn teleported_chain_goes_on_as_one_that_stayed<D: Dimension>() {
    let mut stayed = Lab::<D>::weightless();
    let bodies = chain(&mut stayed, BodyKind::Dynamic);
    stayed.set_velocity(bodies[8], v::<D>(2.0, 0.0, 1.0), D::Angular::ZERO).unwrap();
    stayed.run(0.25);
    let turn = D::Rotation::exp(D::Angular::from_fn(|axis| 2.0 - axis as f32));
    let change = Pose::<D>::new(v::<D>(50.0, -20.0, 5.0), turn);
    let mut moved = stayed.clone();
    assert_eq!(moved.teleport(bodies[3], change * stayed.get(bodies[3]).pose()).unwrap().len(), 9);
    for (id, joint) in stayed.joints() {
        assert_near!(moved.joint(id).unwrap().force(), turn.rotate(joint.force()), 1e-5);
    }
    for tolerance in [1e-4, 0.01] {
        for &id in &bodies {
            let (found, original) = (moved.get(id), stayed.get(id));
            let error = (change * original.pose()).rotation.inverted().compose(found.pose().rotation).log();
            assert_near!(error, D::Angular::ZERO, tolerance);
            assert_near!(found.center_of_mass(), change.transform_point(original.center_of_mass()), tolerance);
            assert_near!(found.velocity(), turn.rotate(original.velocity()), tolerance);
            assert_near!(found.angular_velocity(), turn.rotate_angular(original.angular_velocity()), 10.0 * tolerance);
        }
        stayed.run(0.25);
        moved.run(0.25);
    }
}

fn sleeping_chain_follows_its_head<D: Dimension>() {
    for head in [BodyKind::Kinematic, BodyKind::Static] {
        let mut lab = Lab::<D>::default();
        let bodies = chain(&mut lab, head);
        lab.run(3.0);
        assert!(!lab.is_awake(bodies[8]));
        let tail = lab.position(bodies[8]);
        assert_eq!(lab.teleport(bodies[0], at(51.0, 2.0)).unwrap(), bodies);
        lab.watch(1.0, |lab| assert_near!(lab.position(bodies[8]), tail + v::<D>(50.0, 0.0, 0.0), 1e-3));
    }
}

fn teleport_stops_at_immovable_bodies<D: Dimension>() {
    let mut lab = Lab::<D>::weightless();
    let [first, second, third] = [0.0, 2.0, 4.0].map(|x| lab.add(ball(0.1), at(x, 0.0)));
    for (a, b) in [(first, second), (second, third), (third, first)] {
        join(&mut lab, Some(a), b, JointKind::PIN);
    }
    let mut others = vec![lab.add(ball(0.1), at(0.0, 9.0))];
    join(&mut lab, None, first, JointKind::PIN);
    join(&mut lab, None, others[0], JointKind::PIN);
    for (kind, y) in [(BodyKind::Static, 2.0), (BodyKind::Kinematic, 4.0)] {
        let (post, beyond) = (lab.spawn(kind, ball(0.1), at(0.0, y)), lab.add(ball(0.1), at(2.0, y)));
        join(&mut lab, Some(post), second, JointKind::PIN);
        join(&mut lab, Some(post), beyond, JointKind::PIN);
        others.extend([post, beyond]);
    }
    let before = lab.clone();
    assert_eq!(lab.teleport(first, at(0.0, -1.0)).unwrap(), [first, second, third]);
    assert_eq!(lab.position(third), v::<D>(4.0, -1.0, 0.0));
    others.into_iter().for_each(|id| assert_eq!(lab.position(id), before.position(id)));
}

fn refused_teleport_moves_nothing<D: Dimension>() {
    let mut lab = Lab::<D>::default();
    let bodies = chain(&mut lab, BodyKind::Dynamic);
    let before = lab.clone();
    assert_eq!(lab.teleport(bodies[0], at(f32::NAN, 0.0)).unwrap_err().field, "position");
    lab.remove_body(bodies[8]);
    assert!(lab.teleport(bodies[8], at(5.0, 0.0)).is_err());
    bodies[..8].iter().for_each(|&id| assert_eq!(lab.position(id), before.position(id)));
}
