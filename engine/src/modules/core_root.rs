//! Reading the engine's own scripts from a folder, in place of the packaged copies.
//!
//! The folder has the layout of the crate's `src`. All of it is read and checked
//! at once, so that a bad folder fails before any script has run.

use std::path::Path;
use std::sync::Arc;

use super::read_source;
use crate::compile::{Author, SyntaxErrors, Unit};
use crate::syntax::Source;
use crate::syntax::ast::Expr;
use crate::vm::Replacements;

/// The path and text of each script, as `build.rs` found them.
const PACKAGED: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/scripts.rs"));

/// Why a folder cannot stand in for the packaged scripts.
pub enum CoreError {
    Unusable(String),
    Syntax(Box<SyntaxErrors>),
}

/// Reads a replacement for every script.
pub fn read_core(root: &Path) -> Result<Replacements, CoreError> {
    let replace = |&(location, packaged): &(&str, &'static str)| {
        let path = root.join(location);
        let unusable = |reason: &dyn std::fmt::Display| {
            CoreError::Unusable(format!("cannot use {} as part of the core: {reason}", path.display()))
        };
        let parse = |source| Unit::new(source, Author::Engine).map_err(CoreError::Syntax);
        let unit = parse(read_source(&path, &path).map_err(|error| unusable(&error))?)?;
        let original = parse(Source::new(location, packaged))?;
        match function_names(&original) {
            Some(names) if function_names(&unit).as_ref() != Some(&names) => {
                Err(unusable(&format_args!("it must hold only the functions {}", names.join(", "))))
            }
            _ => Ok((packaged, Arc::new(unit))),
        }
    };
    Ok(Replacements(Arc::new(PACKAGED.iter().map(replace).collect::<Result<_, _>>()?)))
}

/// The sorted names in a script that holds nothing but functions. Natives look those up, and never run its top level.
fn function_names(unit: &Unit) -> Option<Vec<&str>> {
    let ast = &unit.ast;
    let names = ast.top_level.iter().map(|&item| match ast.expr(item) {
        Expr::Create { name, value } if matches!(ast.expr(value), Expr::Closure { .. }) => Some(ast.text(name)),
        _ => None,
    });
    let mut names: Vec<&str> = names.collect::<Option<_>>()?;
    names.sort_unstable();
    Some(names)
}
