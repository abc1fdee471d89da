//! Everything that differs between Bevy 0.19 and 0.20. The manifests in `bevy-0.20` set `bevy_0_20`.

use bevy::prelude::*;

#[cfg(not(bevy_0_20))]
pub type OnAdd<'w, 't, B> = On<'w, 't, Add, B>;
#[cfg(bevy_0_20)]
pub type OnAdd<'w, 't, B> = On<'w, 't, Add<B>>;
