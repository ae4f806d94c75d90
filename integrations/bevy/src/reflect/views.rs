//! Live views of components. A view is an entity's id and a type, and each use of a slot finds the component afresh,
//! so it is never allocated and cannot dangle.

use std::borrow::Cow;
use std::marker::PhantomData;

use bevy_ecs::entity::Entity;
use bevy_ecs::world::World;
use bevy_reflect::{PartialReflect, ReflectMut, ReflectRef, TypeInfo};
use bevy_transform::components::Transform;
use protos::{ConversionError, Converted, Incoming, IntoScript, Outgoing, ProxyField, ProxyType};

use super::build::{assign, with_builder};
use super::column::{Column, Typed};
use super::leaves::{self, Leaf, Visitor};
use super::{Fallible, Shown, name_of, slot_name};

/// The type of a component's views, if it is a struct that is not a leaf.
pub fn view_type(column: &Column, info: &'static TypeInfo) -> Option<&'static ProxyType> {
    if let Some(column) = column.typed() {
        return Some(transform_view_type(column));
    }
    Place { column: column.clone(), path: Vec::new() }.view_type(info)
}

/// Most scripts move something in every frame, so these slots do without reflection's virtual calls.
fn transform_view_type(column: Typed<Transform>) -> &'static ProxyType {
    let view = Box::leak(Box::new(ProxyType::new("Transform")));
    macro_rules! add {
        ($($field:ident),*) => {$(
            let field = Direct::new(column.clone(), |whole| &whole.$field, |whole| &mut whole.$field);
            view.add_field(stringify!($field), field);
        )*};
    }
    add!(translation, rotation, scale);
    view
}

/// A component, or a field somewhere inside it.
#[derive(Clone)]
struct Place {
    column: Column,
    /// The index of each field on the way.
    path: Vec<usize>,
}

impl Place {
    fn view_type(&self, info: &'static TypeInfo) -> Option<&'static ProxyType> {
        let fields: Vec<(Cow<'static, str>, _)> = match info {
            _ if leaves::is_leaf(info.type_id()) => return None,
            TypeInfo::Struct(fields) => fields.iter().map(|it| (slot_name(it.name()), it.type_info())).collect(),
            TypeInfo::TupleStruct(fields) if self.path.is_empty() => {
                let name = |index| if fields.field_len() == 1 { "value".into() } else { format!("_{index}").into() };
                fields.iter().enumerate().map(|(index, it)| (name(index), it.type_info())).collect()
            }
            _ => return None,
        };
        let view = Box::leak(Box::new(ProxyType::new(name_of(info))));
        for (index, (name, info)) in fields.into_iter().enumerate() {
            // A dynamic value describes no type, so nothing could be checked against it.
            let Some(info) = info else { continue };
            let place = Place { column: self.column.clone(), path: [&self.path[..], &[index]].concat() };
            let name = name.into_owned().leak();
            if leaves::visit(info.type_id(), AddLeaf { view, name, place: &place }).is_none() {
                view.add_field(name, Compound { view: place.view_type(info), place, info });
            }
        }
        Some(view)
    }

    #[inline(always)]
    fn get<'w>(&self, world: &'w World, key: u64) -> Fallible<&'w dyn PartialReflect> {
        let whole: &dyn PartialReflect = self.column.get(world, Entity::from_bits(key))?;
        let field = self.path.iter().try_fold(whole, |outer, &index| match outer.reflect_ref() {
            ReflectRef::Struct(fields) => fields.field_at(index),
            ReflectRef::TupleStruct(fields) => fields.field(index),
            _ => None,
        });
        field.ok_or_else(misdescribed)
    }

    #[inline(always)]
    fn get_mut<'w>(&self, world: &'w mut World, key: u64) -> Fallible<&'w mut dyn PartialReflect> {
        let whole: &mut dyn PartialReflect = self.column.get_mut(world, Entity::from_bits(key))?;
        let field = self.path.iter().try_fold(whole, |outer, &index| match outer.reflect_mut() {
            ReflectMut::Struct(fields) => fields.field_at_mut(index),
            ReflectMut::TupleStruct(fields) => fields.field_mut(index),
            _ => None,
        });
        field.ok_or_else(misdescribed)
    }
}

#[cold]
fn misdescribed() -> ConversionError {
    ConversionError::new("the component does not have the field that its type describes")
}

struct AddLeaf<'a> {
    view: &'a mut ProxyType,
    name: &'static str,
    place: &'a Place,
}

impl Visitor for AddLeaf<'_> {
    type Output = ();

    fn visit<L: Leaf>(&mut self) {
        self.view.add_field(self.name, Simple::<L>(self.place.clone(), PhantomData));
    }
}

/// A field that is a leaf.
struct Simple<L>(Place, PhantomData<L>);

impl<L: Leaf> ProxyField for Simple<L> {
    #[inline(always)]
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        let world = out.lent::<World>()?;
        self.0.get(&world, key)?.try_downcast_ref::<L>().ok_or_else(misdescribed)?.show(out)
    }

    #[inline(always)]
    fn set(&self, key: u64, mut value: Incoming<'_, '_>) -> Fallible<()> {
        let (new, mut world) = (L::read(&mut value)?, value.lent_mut::<World>()?);
        *self.0.get_mut(&mut world, key)?.try_downcast_mut().ok_or_else(misdescribed)? = new;
        Ok(())
    }
}

/// Any other field. A struct is read as a view, and the rest are copied.
struct Compound {
    place: Place,
    info: &'static TypeInfo,
    view: Option<&'static ProxyType>,
}

impl ProxyField for Compound {
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        if let Some(view) = self.view {
            return view.with_key(key).into_script(out);
        }
        let world = out.lent::<World>()?;
        Shown(self.place.get(&world, key)?).into_script(out)
    }

    fn set(&self, key: u64, mut value: Incoming<'_, '_>) -> Fallible<()> {
        // The value may be a view itself, so it is read before the world is borrowed mutably.
        let new = with_builder(&mut value, |builder, value| builder.build(self.info, value))?;
        assign(self.place.get_mut(&mut *value.lent_mut::<World>()?, key)?, new)
    }
}

/// A leaf of a component whose type is known here.
struct Direct<T, Get, GetMut> {
    column: Typed<T>,
    get: Get,
    get_mut: GetMut,
}

impl<T, L, Get: Fn(&T) -> &L, GetMut: Fn(&mut T) -> &mut L> Direct<T, Get, GetMut> {
    fn new(column: Typed<T>, get: Get, get_mut: GetMut) -> Self {
        Direct { column, get, get_mut }
    }
}

impl<T: 'static, L: Leaf, Get, GetMut> ProxyField for Direct<T, Get, GetMut>
where
    Get: Fn(&T) -> &L + Send + Sync + 'static,
    GetMut: Fn(&mut T) -> &mut L + Send + Sync + 'static,
{
    #[inline(always)]
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Fallible<Converted<'s>> {
        let world = out.lent::<World>()?;
        (self.get)(self.column.get(&world, Entity::from_bits(key))?).show(out)
    }

    #[inline(always)]
    fn set(&self, key: u64, mut value: Incoming<'_, '_>) -> Fallible<()> {
        let (new, mut world) = (L::read(&mut value)?, value.lent_mut::<World>()?);
        *(self.get_mut)(self.column.get_mut(&mut world, Entity::from_bits(key))?) = new;
        Ok(())
    }
}
