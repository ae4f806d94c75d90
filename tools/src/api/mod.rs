//! What modules offer to scripts, in a form that needs no engine.

mod markdown;
pub(crate) mod model;
pub(crate) mod script;
pub(crate) mod standard;

use std::path::Path;
use std::{fs, io};

use protos::syntax::Source;
use protos::{Engine, declarations};
use serde::{Deserialize, Serialize};

use self::model::{Member, Module};
use crate::file::File;

const FORMAT: u32 = 1;

/// The declarations of a host's modules.
///
/// ```
/// # #[derive(Default)] struct Game;
/// #[protos::protos_module("game:dice")]
/// impl Game {
///     /// The most that a throw can show.
///     fn highest(count: u32) -> u32 { 6 * count }
/// }
///
/// let mut engine = protos::Engine::new();
/// engine.register_provider::<Game>()?;
/// let api = protos_tools::Api::of(&engine);
/// assert!(api.to_markdown("Dice").contains("`highest(count: Integer) -> Integer` | The most that a throw can show."));
/// # Ok::<(), protos::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Api {
    pub(crate) modules: Vec<Module>,
    /// It has no specifier.
    pub(crate) names: Module,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    modules: Vec<Module>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    names: Vec<Member>,
}

/// What every format starts with.
#[derive(Deserialize)]
struct Header {
    format: u32,
}

impl Api {
    /// What the tools look for, in a script's folder and then in each folder above it.
    pub const FILE_NAME: &str = "protos-api.json";

    /// The modules that are registered with `engine`. No session is opened, and no script runs.
    pub fn of(engine: &Engine) -> Api {
        Api { modules: engine.declarations().into_iter().map(module).collect(), names: Module::default() }
    }

    /// Declares a bare name that scripts have without creating it, such as a slot that the host gives to `this`.
    /// `type_name` is as scripts spell it, or empty.
    #[must_use]
    pub fn with_name(mut self, name: &str, type_name: &str, doc: &str) -> Api {
        let (name, type_name, doc) = (name.into(), type_name.into(), doc.into());
        self.names.members.push(Member { name, type_name, doc, ..Member::default() });
        self
    }

    /// Reads what [`Api::save`] wrote.
    ///
    /// # Errors
    /// If the file is unreadable, malformed or of another format. The error names it.
    pub fn load(path: impl AsRef<Path>) -> io::Result<Api> {
        let read = || -> io::Result<Api> {
            let text = fs::read_to_string(&path)?;
            let text = text.trim_start_matches('\u{feff}');
            let Header { format } = serde_json::from_str(text)?;
            if format != FORMAT {
                return Err(io::Error::other(format!("it has format {format}, not {FORMAT}; export it again")));
            }
            let Stored { modules, names, .. } = serde_json::from_str(text)?;
            Ok(Api { modules, names: Module { members: names, ..Module::default() } })
        };
        read().map_err(|error| naming(error, "read the declarations in", path.as_ref()))
    }

    /// Writes them as JSON, unless the file holds just that already. So a game can call it at every start.
    ///
    /// # Errors
    /// If the file cannot be written. The error names it, and what was there is kept.
    pub fn save(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let path = path.as_ref();
        let stored = Stored { format: FORMAT, modules: self.modules.clone(), names: self.names.members.clone() };
        let text = serde_json::to_string_pretty(&stored)? + "\n";
        if fs::read_to_string(path).is_ok_and(|old| old == text) {
            return Ok(());
        }
        // An editor may be reading it.
        let draft = path.with_added_extension(format!("{}.new", std::process::id()));
        let written = fs::write(&draft, text).and_then(|()| fs::rename(&draft, path));
        written.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(|error| naming(error, "write", path))
    }

    /// Adds the modules of `other`, in place of any with the same names.
    pub fn extend(&mut self, other: Api) {
        self.modules.retain(|module| other.module(&module.specifier).is_none());
        self.modules.extend(other.modules);
        self.names.members.extend(other.names.members);
    }

    /// A reference page, with a section for each module.
    pub fn to_markdown(&self, title: &str) -> String {
        markdown::page(title, &self.names.members, &self.modules, &[])
    }

    /// The reference page of the prelude, the `std:` and `math:` modules, and the built-in types.
    pub fn standard_markdown() -> String {
        let standard = standard::get();
        let modules = [&standard.prelude].into_iter().chain(&standard.api.modules);
        let mut modules: Vec<Module> = modules.cloned().collect();
        modules[0].members.retain(|member| standard.prototype(&member.name).is_none());
        let types: Vec<&Member> = standard.prototypes.iter().filter(|prototype| !prototype.doc.is_empty()).collect();
        markdown::page("Library reference", &[], &modules, &types)
    }

    pub(crate) fn module(&self, specifier: &str) -> Option<&Module> {
        self.modules.iter().find(|module| module.specifier == specifier)
    }
}

fn module(declarations::Module { specifier, doc, members, script }: declarations::Module) -> Module {
    let mut members: Vec<Member> = members.into_iter().map(Member::from).collect();
    if let Some(text) = script {
        let file = File::new(Source::new(&specifier, text), None);
        members.extend(file.bindings_of(None).map(|binding| script::declare(&file, binding)));
    }
    Module { specifier, doc, members }
}

fn naming(error: io::Error, action: &str, path: &Path) -> io::Error {
    io::Error::new(error.kind(), format!("cannot {action} {}: {error}", path.display()))
}
