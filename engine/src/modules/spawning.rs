//! What `Actor.spawn` needs: the creator fixes a module's key, and the new Actor imports by that key.

use super::{
    Catalogue, Modules, NO_SCHEME, file_key, files, find_library, import_located, locate, parse_app_module, parse_file,
    refuse,
};
use crate::builtins::arguments;
use crate::foreign;
use crate::vm::{Args, Native, Outcome, Vm};

/// For the engine's scripts: `importKey(key)`.
pub const IMPORT_KEY: &[Native] = &[Native::exact("importKey", 1, |vm, args| {
    let key = arguments::string(vm, args, 0)?;
    import_located(vm, args, key.as_str(), key.as_str().strip_prefix("./").map(String::from))
})];

/// The key of the module that the caller of a native means by `specifier`. It must exist, but need not parse.
pub fn resolve(vm: &mut Vm, args: Args<'_>, specifier: &str) -> Outcome<String> {
    if files::is_located(specifier) {
        let location = locate(vm, args, specifier)?;
        return parse_file(vm, specifier, &location, true).map(|_| file_key(&location));
    }
    match specifier.split_once(':') {
        Some(("std", path)) => _ = find_library(vm, specifier, path)?,
        Some(("app", _)) => _ = parse_app_module(vm, specifier)?,
        Some(_) => {}
        None => return Err(refuse(vm, specifier, NO_SCHEME)),
    }
    super::key_of_named(vm, specifier)
}

/// Lets a new Actor import whatever its creator can. It gets no instance.
pub fn inherit(actor: &mut Vm, creator: &Vm) {
    let root = creator.existing_extension::<Modules>().and_then(|modules| modules.root.clone());
    *actor.extension() = Modules { root, shares_units: true, ..Modules::default() };
    actor.inherit::<Catalogue>(creator);
    foreign::inherit(actor, creator);
}
