//! From tokens to the model. Every item's error is reported, not only the first.

mod block;
mod function;
mod host_type;
mod names;
mod options;

use syn::{Error, Result};

pub use self::block::{methods, module};
pub use self::host_type::host_type;

/// All the values, or all the errors.
fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let mut errors: Option<Error> = None;
    let mut add = |error| match &mut errors {
        Some(all) => all.combine(error),
        None => errors = Some(error),
    };
    let values = results.into_iter().filter_map(|result| result.map_err(&mut add).ok()).collect();
    errors.map_or(Ok(values), Err)
}
