//! `package.toml`, and the packages that one leads to.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use protos::Package;
use protos::syntax::Source;
use serde::Deserialize;

use crate::files::unreadable;

const FILE: &str = "package.toml";
const WRONG_FILE: &str = "protos.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Manifest {
    manifest_version: i64,
    package: Identity,
    #[serde(default)]
    exports: BTreeMap<String, String>,
    #[serde(default)]
    dependencies: BTreeMap<String, Dependency>,
}

/// It may have more keys, such as a description.
#[derive(Deserialize)]
#[serde(expecting = "a table with `id` and `version`")]
struct Identity {
    id: String,
    version: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a local package, such as `{ path = "../dice" }`"#)]
struct Dependency {
    path: PathBuf,
}

/// Whether `folder` is meant to be a package.
pub fn is_in(folder: &Path) -> bool {
    [FILE, WRONG_FILE].iter().any(|name| folder.join(name).exists())
}

/// The package in `folder`, and then all that it depends on. An `Err` is a whole message.
pub fn packages(folder: &Path) -> Result<Vec<Package>, String> {
    let (mut packages, mut pending, mut seen) = (Vec::new(), vec![folder.to_owned()], HashSet::new());
    while let Some(folder) = pending.pop() {
        if seen.insert(Path::new(".").join(&folder).canonicalize().unwrap_or_else(|_| folder.clone())) {
            let package = read(folder)?;
            pending.extend(package.dependencies.values().cloned());
            packages.push(package);
        }
    }
    Ok(packages)
}

fn read(folder: PathBuf) -> Result<Package, String> {
    if folder.join(WRONG_FILE).exists() {
        return Err(format!("protos: {} is not a manifest; name it `{FILE}`", folder.join(WRONG_FILE).display()));
    }
    let path = folder.join(FILE);
    let source = File::open(&path).and_then(|file| Source::read("", file)).map_err(|error| unreadable(&path, error))?;
    let invalid = |why: &str| format!("protos: {} is invalid: {}", path.display(), why.trim_end());
    let Manifest { manifest_version, package, exports, dependencies } =
        toml::from_str(source.text()).map_err(|error| invalid(&error.to_string()))?;
    if manifest_version != 1 {
        return Err(invalid(&format!("its `manifest-version` is {manifest_version}, and only 1 is known")));
    } else if package.id.is_empty() || package.version.is_empty() {
        return Err(invalid("a package's `id` and `version` cannot be empty"));
    } else if let Some(alias) = dependencies.keys().find(|alias| alias.is_empty() || alias.contains('/')) {
        return Err(invalid(&format!("the alias {alias:?} could never be written in `dep:alias/name`")));
    }
    let dependencies = dependencies.into_iter().map(|(alias, it)| (alias, folder.join(it.path))).collect();
    Ok(Package { folder, exports, dependencies })
}
