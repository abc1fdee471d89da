//! Compiles the program in the README as a test.

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
