//! Compiles every snippet of the README and of the manual as a test.

macro_rules! pages {
    ($($name:ident: $path:literal,)+) => {
        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../", $path))]
            mod $name {}
        )+

        #[test]
        fn every_page_is_listed_and_no_snippet_is_ignored() {
            let folders = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
            for file in folders.map(|folder| folder.join("docs")).find_map(|docs| docs.read_dir().ok()).unwrap() {
                let path = format!("docs/{}", file.unwrap().file_name().display());
                assert!(!path.ends_with(".md") || [$($path),+].contains(&&*path), "{path} is not listed");
            }
            $(assert!(!include_str!(concat!("../", $path)).contains(",ignore"), $path);)+
        }
    };
}

pages! {
    readme: "README.md",
    accuracy: "docs/accuracy.md",
    architecture: "docs/architecture.md",
    characters: "docs/characters.md",
    colliders: "docs/colliders.md",
    concepts: "docs/concepts.md",
    determinism: "docs/determinism.md",
    fluids: "docs/fluids.md",
    forces: "docs/forces.md",
    inspector: "docs/inspector.md",
    joints: "docs/joints.md",
    levels: "docs/levels.md",
    machines: "docs/machines.md",
    migrating: "docs/migrating.md",
    performance: "docs/performance.md",
    ragdolls: "docs/ragdolls.md",
    recipes: "docs/recipes.md",
    sandbox: "docs/sandbox.md",
    scene_files: "docs/scene-files.md",
    troubleshooting: "docs/troubleshooting.md",
    vehicles: "docs/vehicles.md",
    worlds: "docs/worlds.md",
}
