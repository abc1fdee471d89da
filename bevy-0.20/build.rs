//! The build script of every package here. It tells the shared source which Bevy it is built for.

fn main() {
    println!("cargo::rustc-cfg=bevy_0_20");
    println!("cargo::rerun-if-changed=../build.rs");
}
