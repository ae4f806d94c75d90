//! Packages: which one owns a file, and what `self:` and `dep:` mean there.
//!
//! A dependency's files have locations too, such as `../dice/roll/module.protos`. So reading, watching and reloading
//! treat them as any other file, and a file's owner is the package whose folder is the longest start of its location.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::files::{self, MODULE_FILE};

/// A folder of modules. The command reads one from each `package.toml`.
#[derive(Clone, Debug, Default)]
pub struct Package {
    /// Where it is. `self:x/y` imports `x/y/module.protos` from here.
    pub folder: PathBuf,
    /// The modules that other packages may import: each public name, with its module's path from `folder`.
    pub exports: BTreeMap<String, String>,
    /// The packages that `dep:alias/name` reaches: each alias, with the `folder` of another package of the engine.
    pub dependencies: BTreeMap<String, PathBuf>,
}

#[derive(Default)]
pub struct Packages(Vec<Owner>);

struct Owner {
    /// What the locations of its files start with: nothing, or a path that ends in `/`.
    prefix: String,
    /// Each with its location in the package.
    exports: BTreeMap<String, String>,
    dependencies: BTreeMap<String, usize>,
}

impl Packages {
    /// `root` is where locations start.
    pub fn new(root: &Path, packages: &[Package]) -> Result<Packages, String> {
        let real = |folder: &Path| {
            let real = Path::new(".").join(folder).canonicalize();
            real.map_err(|error| format!("cannot use {} as a package: {error}", folder.display()))
        };
        let (root, folders) = (real(root)?, packages.iter().map(|it| real(&it.folder)).collect::<Result<Vec<_>, _>>()?);
        let owner = |(package, folder): (&Package, &PathBuf)| {
            let fault = |what: String| format!("in the package at {}, {what}", folder.display());
            let export = |(name, path): (&String, &String)| match module_location(path) {
                Ok(location) => Ok((name.clone(), location)),
                Err(why) => Err(fault(format!("the export `{name}` is {path:?}, but {why}"))),
            };
            let dependency = |(alias, path): (&String, &PathBuf)| {
                let path = real(path)?;
                let index = folders.iter().position(|folder| *folder == path);
                Ok((alias.clone(), index.ok_or_else(|| fault(format!("`{alias}` is none of the engine's packages")))?))
            };
            Ok(Owner {
                prefix: prefix(&root, folder).ok_or_else(|| fault("the path is not Unicode".into()))?,
                exports: package.exports.iter().map(export).collect::<Result<_, _>>()?,
                dependencies: package.dependencies.iter().map(dependency).collect::<Result<_, String>>()?,
            })
        };
        packages.iter().zip(&folders).map(owner).collect::<Result<_, String>>().map(Packages)
    }

    fn owner(&self, location: &str) -> Option<&Owner> {
        self.0.iter().filter(|owner| location.starts_with(&owner.prefix)).max_by_key(|owner| owner.prefix.len())
    }

    /// The folder of the file's package, and its location in that.
    pub fn split<'a>(&self, location: &'a str) -> (&'a str, &'a str) {
        location.split_at(self.owner(location).map_or(0, |owner| owner.prefix.len()))
    }

    /// Whether the file is the body of a module, whose instance is apart from its context.
    pub fn is_module(&self, location: &str) -> bool {
        location.rsplit('/').next() == Some(MODULE_FILE) && self.owner(location).is_some()
    }

    /// The location that a relative, `self:` or `dep:` specifier names, from the file at `importer`.
    pub fn resolve(&self, importer: &str, specifier: &str) -> Result<String, String> {
        let (prefix, inside) = self.split(importer);
        let owner = || self.owner(importer).ok_or("only code in a package has `self:` and `dep:`; see `protos run`");
        let (prefix, inside) = if let Some(path) = specifier.strip_prefix("self:") {
            (&*owner()?.prefix, module_location(path)?)
        } else if let Some(target) = specifier.strip_prefix("dep:") {
            let (alias, name) = target.split_once('/').ok_or("a dependency's module is `dep:alias/name`")?;
            let dependency = &self.0[*entry(&owner()?.dependencies, alias, "this package has no dependency")?];
            (&*dependency.prefix, entry(&dependency.exports, name, &format!("`{alias}` does not export"))?.clone())
        } else {
            (prefix, files::resolve(inside, specifier)?)
        };
        let location = format!("{prefix}{inside}");
        match self.split(&location).0 {
            owner if owner == prefix => Ok(location),
            other => Err(format!("it belongs to the package in `{other}`, which only `dep:` can reach")),
        }
    }
}

fn entry<'a, T>(table: &'a BTreeMap<String, T>, name: &str, lack: &str) -> Result<&'a T, String> {
    table.get(name).ok_or_else(|| match Vec::from_iter(table.keys().map(String::as_str)).join("`, `") {
        none if none.is_empty() => format!("{lack} `{name}`, nor any other"),
        known => format!("{lack} `{name}`, only `{known}`"),
    })
}

/// Where the body of the module at `path` is in its package.
fn module_location(path: &str) -> Result<String, &'static str> {
    let is_plain = |part: &str| !matches!(part, "" | "." | "..") && !part.contains(['\\', '\0']);
    match path {
        "." => Ok(MODULE_FILE.into()),
        _ if path.ends_with(".protos") => Err("a module is named by its folder, which holds `module.protos`"),
        _ if path.split('/').all(is_plain) => Ok(format!("{path}/{MODULE_FILE}")),
        _ => Err("a module's path starts at its package, with one `/` between its parts, and no `.` or `..`"),
    }
}

/// The way from one real folder to another, with a `/` after each step.
fn prefix(from: &Path, to: &Path) -> Option<String> {
    let Some((ups, down)) = from.ancestors().enumerate().find_map(|(ups, it)| Some((ups, to.strip_prefix(it).ok()?)))
    else {
        // It is on another drive.
        return Some(format!("{}/", to.to_str()?));
    };
    down.iter().try_fold("../".repeat(ups), |prefix, name| Some(format!("{prefix}{}/", name.to_str()?)))
}
