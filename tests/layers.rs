//! The source keeps to the layers in docs/architecture.md, so no import can close a circle.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const TOP: &str = env!("CARGO_MANIFEST_DIR");

/// Each top-level module, and the number of its row in the table of layers.
fn documented_layers() -> BTreeMap<String, usize> {
    let page = fs::read_to_string(Path::new(TOP).join("docs/architecture.md")).unwrap();
    let module = Regex::new(r"`(\w+)(?:/|\.rs)`").unwrap();
    let mut layers = BTreeMap::new();
    let rows = page.lines().filter(|line| line.starts_with("| `"));
    for (number, row) in rows.enumerate() {
        let first_cell = row.split('|').nth(1).unwrap();
        for found in module.captures_iter(first_cell) {
            layers.insert(found[1].to_owned(), number);
        }
    }
    layers
}

fn source_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        let entries = fs::read_dir(path).unwrap();
        entries
            .flat_map(|entry| source_files(&entry.unwrap().path()))
            .collect()
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        vec![path.to_owned()]
    } else {
        Vec::new()
    }
}

#[test]
fn imports_point_down_the_table() {
    let layers = documented_layers();
    let import = Regex::new(r"\bcrate::(\w+)").unwrap();
    let mut downward = 0;
    let mut faults = Vec::new();
    for entry in fs::read_dir(Path::new(TOP).join("src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if ["lib", "main"].contains(&module) {
            continue;
        }
        assert!(layers.contains_key(module), "{module} is not in the table");
        for file in source_files(&path) {
            for found in import.captures_iter(&fs::read_to_string(&file).unwrap()) {
                let imported = &found[1];
                if layers.get(imported) > layers.get(module) {
                    downward += 1;
                } else if imported != module {
                    faults.push(format!("{} imports {imported}", file.display()));
                }
            }
        }
    }
    assert!(downward > 0, "no import was found");
    assert!(faults.is_empty(), "{faults:#?}");
}
