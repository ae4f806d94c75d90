//! Rust values from a script's data, in the forms that `show` makes.
//!
//! Every part is checked and made whole before anything uses it, because reflection panics on one that is not. The
//! engine bounds the depth and the size of what is read.

use bevy_asset::{AssetPath, AssetServer, ReflectHandle};
use bevy_ecs::reflect::AppTypeRegistry;
use bevy_ecs::world::World;
use bevy_reflect::array::DynamicArray;
use bevy_reflect::enums::{DynamicEnum, DynamicVariant, EnumInfo, VariantInfo};
use bevy_reflect::list::DynamicList;
use bevy_reflect::map::DynamicMap;
use bevy_reflect::set::{DynamicSet, Set};
use bevy_reflect::std_traits::ReflectDefault;
use bevy_reflect::structs::{DynamicStruct, Struct};
use bevy_reflect::tuple::DynamicTuple;
use bevy_reflect::tuple_struct::DynamicTupleStruct;
use bevy_reflect::{
    NamedField, PartialReflect, ReflectFromReflect, ReflectMut, ReflectOwned, Type, TypeInfo, TypeRegistry,
    UnnamedField,
};
use protos::{ConversionError, Family, Incoming};

use super::leaves::{self, Leaf, Visitor};
use super::{Fallible, Reflected, is_option, name_of, slot_name};

type Built = Box<dyn PartialReflect>;
type Fields = Vec<(&'static str, Built)>;

pub struct Builder<'a> {
    pub registry: &'a TypeRegistry,
    assets: Option<&'a AssetServer>,
}

/// Runs `build` with the types of the world that is lent.
pub fn with_builder<T>(
    value: &mut Incoming<'_, '_>,
    build: impl FnOnce(&Builder<'_>, &mut Incoming<'_, '_>) -> Fallible<T>,
) -> Fallible<T> {
    let world = value.lent::<World>()?;
    let registry = world.resource::<AppTypeRegistry>().read();
    build(&Builder { registry: &registry, assets: world.get_resource() }, value)
}

impl Builder<'_> {
    pub fn build(&self, info: &'static TypeInfo, value: &mut Incoming<'_, '_>) -> Fallible<Built> {
        let id = info.type_id();
        if value.family() == Family::Host
            && let Ok(given) = value.read::<Reflected>()
            && given.info.type_id() == id
        {
            return (*given.value)
                .reflect_clone()
                .map(|clone| clone as Built)
                .or_else(|_| self.finish(info, &*given.value));
        }
        if let Some(leaf) = leaves::visit(id, ReadLeaf(value)) {
            return leaf;
        }
        if let Some(handle) = self.registry.get_type_data::<ReflectHandle>(id) {
            return self.load(handle, value);
        }
        let dynamic: Built = match info {
            TypeInfo::Struct(fields) => return self.structure(info, self.named(fields.iter().as_slice(), value)?),
            TypeInfo::TupleStruct(fields) => {
                Box::new(DynamicTupleStruct::from_iter(self.positional(fields.iter().as_slice(), value)?))
            }
            TypeInfo::Tuple(fields) => {
                let types = fields.iter().map(|field| (field.type_info(), *field.ty()));
                return Ok(Box::new(DynamicTuple::from_iter(self.exactly(types, value)?)));
            }
            TypeInfo::Array(array) => {
                let types = std::iter::repeat_n((array.item_info(), array.item_ty()), array.capacity());
                return Ok(Box::new(DynamicArray::from_iter(self.exactly(types, value)?)));
            }
            TypeInfo::List(list) => Box::new(DynamicList::from_iter(
                value.elements_with(|mut element| self.part(list.item_info(), list.item_ty(), &mut element))?,
            )),
            TypeInfo::Set(set) => {
                let mut dynamic = DynamicSet::default();
                for element in value.elements_with(|mut element| self.key(None, set.value_ty(), &mut element))? {
                    dynamic.insert_boxed(element);
                }
                Box::new(dynamic)
            }
            TypeInfo::Map(_) if value.family() != Family::Map => return Err(value.mismatch("a Map")),
            TypeInfo::Map(map) => Box::new(DynamicMap::from_iter(value.entries_with(
                |mut key| self.key(map.key_info(), map.key_ty(), &mut key),
                |key, mut value| Ok((key, self.part(map.value_info(), map.value_ty(), &mut value)?)),
            )?)),
            TypeInfo::Enum(_) if is_option(info) && value.family() == Family::Null => {
                Box::new(DynamicEnum::new("None", DynamicVariant::Unit))
            }
            TypeInfo::Enum(variants) if is_option(info) => Box::new(self.variant(find(variants, "Some")?, value)?),
            TypeInfo::Enum(variants) => Box::new(self.enumeration(variants, value)?),
            TypeInfo::Opaque(_) => return Err(value.mismatch(&format!("a `{}` that Rust has made", name_of(info)))),
        };
        self.finish(info, &*dynamic)
    }

    /// A value of which the script has given nothing.
    pub fn default(&self, info: &'static TypeInfo) -> Fallible<Built> {
        match self.registry.get_type_data::<ReflectDefault>(info.type_id()) {
            Some(default) => Ok(default.default()),
            None if matches!(info, TypeInfo::Struct(_)) => self.structure(info, Vec::new()),
            None => Err(ConversionError::new(format!("`{0}` has no default: write `{0}(value)`", name_of(info)))),
        }
    }

    fn part(&self, info: Option<&'static TypeInfo>, of: Type, value: &mut Incoming<'_, '_>) -> Fallible<Built> {
        let unknown = || ConversionError::new(format!("`{}` is not registered for reflection", of.short_path()));
        self.build(info.or_else(|| self.registry.get_type_info(of.id())).ok_or_else(unknown)?, value)
    }

    fn key(&self, info: Option<&'static TypeInfo>, of: Type, value: &mut Incoming<'_, '_>) -> Fallible<Built> {
        let unfit = || ConversionError::new(format!("a key's type, `{}`, needs `#[reflect(Hash)]`", of.short_path()));
        Some(self.part(info, of, value)?).filter(|key| key.reflect_hash().is_some()).ok_or_else(unfit)
    }

    /// The type's own value, from a dynamic one that is whole.
    fn finish(&self, info: &TypeInfo, dynamic: &dyn PartialReflect) -> Fallible<Built> {
        let convert = self.registry.get_type_data::<ReflectFromReflect>(info.type_id());
        let unfit = || ConversionError::new(format!("`{}` is not registered with `FromReflect`", name_of(info)));
        Ok(convert.and_then(|convert| convert.from_reflect(dynamic)).ok_or_else(unfit)?)
    }

    fn load(&self, handle: &ReflectHandle, value: &mut Incoming<'_, '_>) -> Fallible<Built> {
        let path: &str = value.read().map_err(|_| value.mismatch("an asset's path, or a handle of this type"))?;
        let path = AssetPath::try_parse(path).map_err(|error| ConversionError::new(error.to_string()))?;
        if path.is_unapproved() {
            return Err(ConversionError::new(format!("`{path}` is outside the assets")));
        }
        let assets = self.assets.ok_or_else(|| ConversionError::new("there is no `AssetServer`"))?;
        Ok(handle.typed(assets.load_builder().load_erased(handle.asset_type_id(), path.into_owned())))
    }

    /// The fields that are not given come from the type's default, or from their own.
    fn structure(&self, info: &'static TypeInfo, given: Fields) -> Fallible<Built> {
        if let Some(default) = self.registry.get_type_data::<ReflectDefault>(info.type_id()) {
            let mut made = default.default();
            for (name, value) in given {
                let field = made.reflect_mut().as_struct().ok().and_then(|fields| fields.field_mut(name));
                assign(field.expect("the type has the fields that it describes"), value)?;
            }
            return Ok(made);
        }
        let dynamic = DynamicStruct::from_iter(given);
        let fields = info.as_struct().map_or(&[][..], |fields| fields.iter().as_slice());
        self.finish(info, &dynamic).map_err(|error| missing(name_of(info), fields, &dynamic).unwrap_or(error))
    }

    fn named(&self, fields: &'static [NamedField], value: &mut Incoming<'_, '_>) -> Fallible<Fields> {
        // An entity or an unrelated host's value has slots too, but they are refused by name.
        if !matches!(value.family(), Family::Object | Family::Map | Family::Packed) {
            return Err(value.mismatch("an object"));
        }
        let find = |mut name: Incoming<'_, '_>| {
            let name: &str = name.read()?;
            fields.iter().find(|field| slot_name(field.name()) == name).ok_or_else(|| {
                let known = fields.iter().map(|field| slot_name(field.name()));
                ConversionError::new(format!("there is no field `{name}`: there are {}", listed(known)))
            })
        };
        value.entries_with(find, |field, mut value| {
            Ok((field.name(), self.part(field.type_info(), *field.ty(), &mut value)?))
        })
    }

    /// A lone field stands for itself.
    fn positional(&self, fields: &[UnnamedField], value: &mut Incoming<'_, '_>) -> Fallible<Vec<Built>> {
        match fields {
            [only] => Ok(vec![self.part(only.type_info(), *only.ty(), value)?]),
            _ => self.exactly(fields.iter().map(|field| (field.type_info(), *field.ty())), value),
        }
    }

    fn exactly(
        &self,
        mut types: impl ExactSizeIterator<Item = (Option<&'static TypeInfo>, Type)>,
        value: &mut Incoming<'_, '_>,
    ) -> Fallible<Vec<Built>> {
        if value.size() != Some(types.len()) {
            let expected = format!("an Array of size {}", types.len());
            return Err(match value.size() {
                Some(size) => ConversionError::new(format!("expected {expected}, found one of size {size}")),
                None => value.mismatch(&expected),
            });
        }
        value.elements_with(|mut element| {
            let (info, of) = types.next().expect("the sizes are equal");
            self.part(info, of, &mut element)
        })
    }

    fn enumeration(&self, variants: &'static EnumInfo, value: &mut Incoming<'_, '_>) -> Fallible<DynamicEnum> {
        if value.family() == Family::String {
            return match find(variants, value.read()?)? {
                VariantInfo::Unit(unit) => Ok(DynamicEnum::new(unit.name(), DynamicVariant::Unit)),
                other => Err(ConversionError::new(format!("`{0}` has data: write `{{ {0}: ... }}`", other.name()))),
            };
        }
        let mut given = match value.family() {
            Family::Object => value.entries_with(
                |mut name| find(variants, name.read()?),
                |found, mut data| self.variant(found, &mut data),
            )?,
            _ => Vec::new(),
        };
        let only = given.pop().filter(|_| given.is_empty());
        only.ok_or_else(|| value.mismatch("a variant's name, or an object whose one slot has that name"))
    }

    fn variant(&self, variant: &'static VariantInfo, data: &mut Incoming<'_, '_>) -> Fallible<DynamicEnum> {
        let content = match variant {
            VariantInfo::Unit(_) => DynamicVariant::Unit,
            VariantInfo::Tuple(fields) => {
                DynamicVariant::Tuple(self.positional(fields.iter().as_slice(), data)?.into_iter().collect())
            }
            VariantInfo::Struct(fields) => {
                let fields = fields.iter().as_slice();
                let given = DynamicStruct::from_iter(self.named(fields, data)?);
                missing(variant.name(), fields, &given).map_or(Ok(DynamicVariant::Struct(given)), Err)?
            }
        };
        Ok(DynamicEnum::new(variant.name(), content))
    }
}

struct ReadLeaf<'v, 's, 'a>(&'v mut Incoming<'s, 'a>);

impl Visitor for ReadLeaf<'_, '_, '_> {
    type Output = Fallible<Built>;

    fn visit<L: Leaf>(&mut self) -> Fallible<Built> {
        Ok(Box::new(L::read(self.0)?))
    }
}

fn find(variants: &'static EnumInfo, name: &str) -> Fallible<&'static VariantInfo> {
    variants.variant(name).ok_or_else(|| {
        let known = listed(variants.variant_names().iter());
        ConversionError::new(format!("`{}` has no variant `{name}`: it has {known}", variants.ty().short_path()))
    })
}

fn missing(owner: &str, fields: &[NamedField], given: &DynamicStruct) -> Option<ConversionError> {
    let mut absent = fields.iter().map(NamedField::name).filter(|name| given.field(name).is_none()).peekable();
    absent.peek()?;
    Some(ConversionError::new(format!("`{owner}` has no default, and needs {}", listed(absent.map(slot_name)))))
}

fn listed(names: impl Iterator<Item = impl std::fmt::Display>) -> String {
    let names = Vec::from_iter(names.map(|name| format!("`{name}`")));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// Replaces `target` with what was built for its type. Applying it instead would leave a list its old length.
pub fn assign(target: &mut dyn PartialReflect, value: Built) -> Fallible<()> {
    let unfit = || ConversionError::new("the field is not of the type that it describes");
    let dynamic = match value.try_into_reflect() {
        Ok(whole) => return target.try_as_reflect_mut().ok_or_else(unfit)?.set(whole).map_err(|_| unfit()),
        Err(dynamic) => dynamic,
    };
    // Tuples and arrays stay dynamic, since the registry cannot make them.
    match (target.reflect_mut(), dynamic.reflect_owned()) {
        (ReflectMut::Tuple(target), ReflectOwned::Tuple(parts)) => {
            let mut parts = parts.drain().into_iter().enumerate();
            parts.try_for_each(|(index, part)| assign(target.field_mut(index).ok_or_else(unfit)?, part))
        }
        (ReflectMut::Array(target), ReflectOwned::Array(parts)) => {
            let mut parts = parts.drain().into_iter().enumerate();
            parts.try_for_each(|(index, part)| assign(target.get_mut(index).ok_or_else(unfit)?, part))
        }
        _ => Err(unfit()),
    }
}
