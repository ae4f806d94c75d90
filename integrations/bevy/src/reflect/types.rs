//! Registered types as scripts hold them, and the values that scripts make of them.

use std::any::TypeId;
use std::collections::HashMap;

use bevy_ecs::entity::Entity;
use bevy_ecs::reflect::{AppTypeRegistry, ReflectComponent, ReflectResource};
use bevy_ecs::resource::Resource;
use bevy_ecs::world::World;
use bevy_reflect::{PartialReflect, ReflectFromPtr, TypeInfo, TypeRegistration, TypeRegistry};
use protos::{
    Context, ConversionError, Converted, Family, FromScript, HostType, Incoming, IntoScript, Outgoing, ProxyType,
    Value, protos_methods,
};

use super::build::with_builder;
use super::{Column, Fallible, Reflected, Shown, name_of, views};

/// A Rust type. Call it, or make a child of it, for a value: `Name("orc")`, `Health { hp: 3 }`.
#[derive(HostType, Clone, Copy)]
#[protos(eq, hash)]
pub struct Type {
    /// Its full name.
    #[protos(get)]
    type_path: &'static str,
    info: &'static TypeInfo,
    stored: Option<&'static Stored>,
}

/// How a component or a resource is reached.
pub struct Stored {
    pub column: Column,
    pub functions: ReflectComponent,
    view: Option<&'static ProxyType>,
    is_resource: bool,
}

/// The types that scripts have asked for. Their views are never freed, so each is made once.
#[derive(Resource, Default)]
pub struct Types(HashMap<TypeId, Type>);

#[protos_methods]
impl Type {
    /// Makes a value from its data, from its unnamed fields, or with nothing its default.
    fn call(&self, cx: &mut Context, #[protos(rest)] mut data: Vec<Value>) -> protos::Result<Reflected> {
        let is_given = !data.is_empty();
        let data = if data.len() == 1 { data.remove(0) } else { cx.new_value(data)? };
        cx.lend(&mut Wanted { info: self.info, is_given }, |cx| cx.convert(&data)).map(|Made(value)| value)
    }
}

impl Type {
    /// Finds a type by its short name, or its full one.
    pub fn named(world: &mut World, name: &str) -> Result<Type, String> {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        let found = registry.get_with_type_path(name).or_else(|| registry.get_with_short_type_path(name));
        Ok(Type::of(world, found.ok_or_else(|| unknown(&registry, name))?))
    }

    pub fn of(world: &mut World, registration: &TypeRegistration) -> Type {
        let info = registration.type_info();
        if let Some(&known) = world.resource::<Types>().0.get(&info.type_id()) {
            return known;
        }
        let stored = Stored::new(world, registration).map(|stored| &*Box::leak(Box::new(stored)));
        let made = Type { type_path: info.type_path(), info, stored };
        world.resource_mut::<Types>().0.insert(info.type_id(), made);
        made
    }

    #[inline]
    pub fn component(&self) -> Result<&'static Stored, String> {
        self.stored.filter(|stored| !stored.is_resource).ok_or_else(|| self.is_no("component", "Component"))
    }

    pub fn resource(&self) -> Result<&'static Stored, String> {
        self.stored.filter(|stored| stored.is_resource).ok_or_else(|| self.is_no("resource", "Resource"))
    }

    #[cold]
    fn is_no(&self, role: &str, attribute: &str) -> String {
        match (name_of(self.info), self.stored) {
            (name, Some(stored)) if stored.is_resource => format!("`{name}` is a resource, not a component"),
            (name, Some(_)) => format!("`{name}` is a component, not a resource"),
            (name, None) => format!("`{name}` is not a {role}, or lacks `#[reflect({attribute})]`"),
        }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        self.info.type_id() == other.info.type_id()
    }
}

impl std::hash::Hash for Type {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.type_path.hash(state);
    }
}

fn unknown(registry: &TypeRegistry, name: &str) -> String {
    let infos = || registry.iter().map(TypeRegistration::type_info);
    if registry.is_ambiguous(name) {
        let mut paths = Vec::from_iter(infos().filter(|info| name_of(info) == name).map(TypeInfo::type_path));
        paths.sort_unstable();
        return format!("several types are named `{name}`: write `{}`", paths.join("` or `"));
    }
    let near = infos().map(name_of).filter(|known| known.len().abs_diff(name.len()) <= 2);
    match near.map(|known| (strsim::osa_distance(known, name), known)).min() {
        Some((..=2, nearest)) => format!("no type `{name}` is registered: did you mean `{nearest}`?"),
        _ => format!("no type `{name}` is registered: derive `Reflect` for it, and call `app.register_type`"),
    }
}

impl Stored {
    fn new(world: &mut World, registration: &TypeRegistration) -> Option<Stored> {
        let (functions, info) = (registration.data::<ReflectComponent>()?.clone(), registration.type_info());
        functions.register_component(world);
        let column = Column::new(world, registration.data::<ReflectFromPtr>()?.clone(), name_of(info))?;
        let (view, is_resource) = (views::view_type(&column, info), registration.contains::<ReflectResource>());
        Some(Stored { column, functions, view, is_resource })
    }

    /// A view of the entity's value if it is a struct, and otherwise a copy.
    #[inline]
    pub fn fetch(&'static self, world: &World, entity: Entity) -> Option<Fetched> {
        self.column.has(world, entity).then_some(Fetched { stored: self, view: self.view, entity })
    }

    pub fn copy(&'static self, world: &World, entity: Entity) -> Option<Fetched> {
        self.fetch(world, entity).map(|fetched| Fetched { view: None, ..fetched })
    }
}

/// A component on its way to a script. The world must not be borrowed mutably meanwhile.
pub struct Fetched {
    stored: &'static Stored,
    view: Option<&'static ProxyType>,
    entity: Entity,
}

impl IntoScript for Fetched {
    #[inline]
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        if let Some(view) = self.view {
            return view.with_key(self.entity.to_bits()).into_script(out);
        }
        let world = out.lent::<World>()?;
        Shown(self.stored.column.get(&world, self.entity)? as &dyn PartialReflect).into_script(out)
    }
}

/// Lent to tell [`Made`] what to make.
#[derive(Clone, Copy)]
struct Wanted {
    info: &'static TypeInfo,
    is_given: bool,
}

struct Made(Reflected);

impl FromScript<'_> for Made {
    fn from_script(mut value: Incoming<'_, '_>) -> Fallible<Made> {
        let wanted = *value.lent::<Wanted>()?;
        wanted.make(&mut value).map(Made)
    }
}

impl Wanted {
    fn make(self, value: &mut Incoming<'_, '_>) -> Fallible<Reflected> {
        let made = with_builder(value, |builder, value| match self.is_given {
            true => builder.build(self.info, value),
            false => builder.default(self.info),
        });
        Ok(Reflected::new(self.info, made?))
    }
}

/// An argument that says its own type: what calling a type has answered, a child of a type, or a type for its default.
pub struct Given(pub Reflected);

impl FromScript<'_> for Given {
    fn from_script(mut value: Incoming<'_, '_>) -> Fallible<Given> {
        let is_child = value.family() == Family::Object;
        if !is_child && let Ok(made) = value.read() {
            return Ok(Given(made));
        }
        let path: Fallible<&str> = value.slot("typePath");
        let path =
            path.map_err(|_| value.mismatch("a value of a type, as in `Health { hp: 3 }` or `Name(\"orc\")`"))?;
        let registered = |registry: &TypeRegistry| Some(registry.get_with_type_path(path)?.type_info());
        let info = with_builder(&mut value, |builder, _| Ok(registered(builder.registry)))?;
        let info = info.ok_or_else(|| ConversionError::new(format!("no type `{path}` is registered")))?;
        if is_child && !matches!(info, TypeInfo::Struct(_)) {
            return Err(ConversionError::new(format!("`{0}` has no named fields: write `{0}(value)`", name_of(info))));
        }
        Wanted { info, is_given: is_child }.make(&mut value).map(Given)
    }
}
