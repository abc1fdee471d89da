//! The same laws, with the same limits, at a long step and in other units.

mod at_30_hz {
    use crate::laws::impacts::{door, flipper, heap, wedge};
    use crate::laws::mechanisms::{bridge, cantilever, hinge_stop, joint_tree, linkage, pendulum, windmill};
    use crate::laws::motors::{motor_on_limit, servo_arm};
    use crate::laws::passive::{jointed_room, loose_room};
    use crate::laws::pushers::{bat, bulldozer, lift, press};
    use crate::laws::ragdolls::limp_ragdoll;
    use crate::laws::scene::Conditions;
    use crate::laws::solids::{thrown, tumbler};
    use crate::laws::springs::beaded_rope;
    use crate::laws::vehicles::{cart_drop, kerb};

    laws! {
        Conditions { rate: Some(30), ..Conditions::USUAL } =>
        pendulum, linkage, windmill, cantilever, joint_tree, bridge, hinge_stop,
        door, flipper, wedge, heap, cart_drop, kerb, tumbler, thrown,
        motor_on_limit, servo_arm, beaded_rope, limp_ragdoll,
        bulldozer, lift, bat, press, loose_room, jointed_room,
    }
}

mod in_pixels {
    use crate::laws::closed_forms::{
        bullet, cradle, half_bounce, heavy_on_light, mesh_seams, overlap, roll, slide, stick, thin_wall, tile_seams,
    };
    use crate::laws::impacts::{door, heap, wedge};
    use crate::laws::mechanisms::{bridge, cantilever, hinge_stop, pendulum};
    use crate::laws::motors::{servo_arm, spin_up};
    use crate::laws::passive::jointed_room;
    use crate::laws::pushers::{bat, bulldozer};
    use crate::laws::ragdolls::limp_ragdoll;
    use crate::laws::scene::Conditions;
    use crate::laws::sliders::{rail, trolley};
    use crate::laws::solids::{thrown, tumbler};
    use crate::laws::springs::{oscillator, rope_snaps_taut};
    use crate::laws::vehicles::cart_drop;

    laws! {
        Conditions { rate: Some(64), length_unit: 100.0 } =>
        half_bounce, cradle, slide, stick, roll, heavy_on_light, thin_wall, bullet, tile_seams, mesh_seams, overlap,
        pendulum, cantilever, bridge, hinge_stop, door, wedge, heap, cart_drop, tumbler, thrown,
        spin_up, servo_arm, rail, trolley, oscillator, rope_snaps_taut, limp_ragdoll,
        bulldozer, bat, jointed_room,
    }
}
