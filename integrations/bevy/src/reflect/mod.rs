//! Reflected Rust data as scripts see it: copied out, built from a script's data, or viewed where it lies.

mod build;
mod column;
mod leaves;
mod show;
mod types;
mod views;

use std::borrow::Cow;
use std::sync::Arc;

use bevy_reflect::{PartialReflect, TypeInfo};
use protos::{ConversionError, HostType};

use self::column::Column;
pub use self::show::Shown;
pub use self::types::{Fetched, Given, Stored, Type, Types};

type Fallible<T> = Result<T, ConversionError>;

/// A Rust value, which a script can only pass on.
#[derive(HostType, Clone)]
pub struct Reflected {
    /// Its type's full name.
    #[protos(get)]
    type_path: &'static str,
    pub info: &'static TypeInfo,
    pub value: Arc<dyn PartialReflect>,
}

impl Reflected {
    fn new(info: &'static TypeInfo, value: Box<dyn PartialReflect>) -> Reflected {
        Reflected { type_path: info.type_path(), info, value: value.into() }
    }
}

/// What messages call a type.
pub fn name_of(info: &TypeInfo) -> &'static str {
    info.type_path_table().short_path()
}

fn is_option(info: &TypeInfo) -> bool {
    info.type_path().starts_with("core::option::Option<")
}

/// A field's name, spelt as a provider's are: in camel case, with its leading underscores.
fn slot_name(field: &str) -> Cow<'_, str> {
    let prefix = field.len() - field.trim_start_matches('_').len();
    let Some((first, rest)) = field[prefix..].split_once('_') else { return field.into() };
    let mut name = String::from(&field[..prefix + first.len()]);
    for mut letters in rest.split('_').map(str::chars) {
        name.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    name.into()
}
