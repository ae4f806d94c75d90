//! Copies of reflected values, as plain data.

use bevy_reflect::enums::{Enum, VariantType};
use bevy_reflect::{PartialReflect, ReflectRef, TypeInfo};
use protos::{Converted, IntoScript, Outgoing, ToScript};

use super::leaves::{self, Leaf, Visitor};
use super::{Fallible, Reflected, is_option, slot_name};

/// Gives a script a copy of the value.
pub struct Shown<'a>(pub &'a dyn PartialReflect);

impl IntoScript for Shown<'_> {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        let Shown(value) = self;
        let Some(info) = value.get_represented_type_info() else { return ().to_script(out) };
        if let Some(shown) = leaves::visit(info.type_id(), ShowLeaf { value, out }).flatten() {
            return shown;
        }
        match value.reflect_ref() {
            ReflectRef::Struct(fields) => {
                object((0..).map_while(|index| fields.name_at(index).zip(fields.field_at(index))), out)
            }
            ReflectRef::TupleStruct(fields) => positional(fields.iter_fields(), out),
            ReflectRef::Tuple(fields) => array(fields.iter_fields(), out),
            ReflectRef::List(elements) => array(elements.iter(), out),
            ReflectRef::Array(elements) => array(elements.iter(), out),
            ReflectRef::Set(elements) => array(elements.iter(), out),
            ReflectRef::Map(entries) => out.map(entries.iter().map(|(key, value)| (Shown(key), Shown(value)))),
            ReflectRef::Enum(option) if is_option(info) => option.field_at(0).map(Shown).into_script(out),
            ReflectRef::Enum(value) if !is_handle(info) => variant(value, out),
            _ => value.reflect_clone().ok().map(|clone| Reflected::new(info, clone)).into_script(out),
        }
    }
}

struct ShowLeaf<'a, 's> {
    value: &'a dyn PartialReflect,
    out: &'a mut Outgoing<'s>,
}

impl<'s> Visitor for ShowLeaf<'_, 's> {
    type Output = Option<Fallible<Converted<'s>>>;

    fn visit<L: Leaf>(&mut self) -> Self::Output {
        Some(self.value.try_downcast_ref::<L>()?.show(self.out))
    }
}

fn is_handle(info: &TypeInfo) -> bool {
    info.type_path().starts_with("bevy_asset::handle::Handle<")
}

fn array<'a, 's>(
    elements: impl Iterator<Item = &'a dyn PartialReflect>,
    out: &mut Outgoing<'s>,
) -> Fallible<Converted<'s>> {
    Vec::from_iter(elements.map(Shown)).into_script(out)
}

/// A lone field stands for itself.
fn positional<'a, 's>(
    fields: impl Iterator<Item = &'a dyn PartialReflect>,
    out: &mut Outgoing<'s>,
) -> Fallible<Converted<'s>> {
    match Vec::from_iter(fields)[..] {
        [only] => Shown(only).into_script(out),
        ref all => array(all.iter().copied(), out),
    }
}

fn object<'a, 's>(
    fields: impl Iterator<Item = (&'a str, &'a dyn PartialReflect)>,
    out: &mut Outgoing<'s>,
) -> Fallible<Converted<'s>> {
    let slots = fields.map(|(name, value)| Ok((slot_name(name), Shown(value).into_script(out)?)));
    let slots = slots.collect::<Fallible<Vec<_>>>()?;
    out.object(&Vec::from_iter(slots.iter().map(|(name, value)| (&**name, *value))))
}

fn variant<'s>(value: &dyn Enum, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
    let content = match value.variant_type() {
        VariantType::Unit => return value.variant_name().to_script(out),
        VariantType::Tuple => positional(value.iter_fields().map(|field| field.value()), out)?,
        VariantType::Struct => object(value.iter_fields().filter_map(|it| Some((it.name()?, it.value()))), out)?,
    };
    out.object(&[(value.variant_name(), content)])
}
