//! Panics unless this platform gives the pinned hashes. It needs no test harness, so it also runs as WebAssembly.

#[path = "../tests/engine/busy.rs"]
mod busy;
#[path = "../tests/engine/lab.rs"]
#[allow(unused, reason = "the tests use the rest")]
mod lab;

fn hash<D: torsa::Dimension>() -> u64 {
    let mut lab = busy::busy_world::<D>(60);
    lab.run(5.0);
    busy::hash(&lab)
}

fn main() {
    assert_eq!([hash::<torsa::Dim2>(), hash::<torsa::Dim3>()], busy::PINNED);
}
