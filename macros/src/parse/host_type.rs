//! A struct or an enum that derives `HostType`.

use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{Data, DeriveInput, Error, Fields, Ident, Result};

use super::options::Options;
use super::{gather, names};
use crate::model::{Field, HostType, Role, Signature, Slot, Variant};

pub fn host_type(DeriveInput { mut attrs, vis, ident, generics, data }: DeriveInput) -> Result<HostType> {
    let options = Options::take(&mut attrs, &["name=", "value", "eq", "hash", "sendable", "wrapper", "owns="])?;
    if !generics.params.is_empty() {
        return Err(Error::new_spanned(generics, "a host type cannot be generic, or borrow"));
    }
    let name = options.name_or(ident.unraw().to_string())?;
    let (is_enum, is_plain_enum) = match &data {
        Data::Enum(item) => (true, item.variants.iter().all(|variant| variant.fields.is_empty())),
        _ => (false, false),
    };
    let is_packed = options.has("value") || is_plain_enum;
    let frozen = match (is_packed, is_enum) {
        (true, _) => Some("a value type is immutable"),
        (_, true) => Some("a variant's field is read-only: change it in a method"),
        _ => None,
    };
    let variants = match data {
        Data::Struct(item) => {
            let fields = fields(item.fields, &name, frozen)?;
            vec![Variant {
                path: ident.to_token_stream(),
                name: String::new(),
                doc: String::new(),
                is_skipped: true,
                fields,
            }]
        }
        Data::Enum(item) if !item.variants.is_empty() => {
            gather(item.variants.into_iter().map(|it| variant(it, &ident, &name, frozen)))?
        }
        _ => return Err(Error::new(ident.span(), "a host type is a struct, or an enum that has variants")),
    };
    if is_enum && !is_plain_enum {
        options.forbid("value", "an enum with data cannot be a value type")?;
    }
    if is_packed {
        gather(["eq", "hash"].map(|option| options.forbid(option, "a value type is already compared by content")))?;
    }
    let is_transparent =
        attrs.iter().any(|it| it.path().is_ident("repr") && it.parse_args().is_ok_and(|it: Ident| it == "transparent"));
    if is_enum || variants[0].fields.len() != 1 || !is_transparent {
        options.forbid("wrapper", "a wrapper is a `#[repr(transparent)]` struct with one field")?;
    }
    Ok(HostType {
        ident,
        visibility: vis,
        name,
        doc: names::doc(&attrs),
        is_packed,
        is_sendable: options.has("sendable"),
        owns: options.value("owns"),
        has_eq: options.has("eq"),
        has_hash: options.has("hash"),
        is_wrapper: options.has("wrapper"),
        variants,
        is_enum,
    })
}

fn variant(mut variant: syn::Variant, owner: &Ident, own_name: &str, frozen: Option<&str>) -> Result<Variant> {
    let (options, ident) = (Options::take(&mut variant.attrs, &["name=", "skip"])?, &variant.ident);
    Ok(Variant {
        path: quote!(#owner::#ident),
        name: options.name_or(ident.unraw().to_string())?,
        doc: names::doc(&variant.attrs),
        is_skipped: options.has("skip"),
        fields: fields(variant.fields, own_name, frozen)?,
    })
}

/// `frozen` is why no field can be set, if none can.
fn fields(fields: Fields, own_name: &str, frozen: Option<&str>) -> Result<Vec<Field>> {
    let (members, is_alone): (Vec<_>, _) = (fields.members().collect(), fields.len() == 1);
    gather(fields.into_iter().zip(members).map(|(mut field, member)| {
        let options = Options::take(&mut field.attrs, &["get(?", "set(?", "name=", "trace"])?;
        frozen.map(|reason| options.forbid("set", reason)).transpose()?;
        let name = options.name_or(match &member {
            syn::Member::Named(ident) => names::camel_case(ident),
            syn::Member::Unnamed(_) if is_alone => "value".into(),
            syn::Member::Unnamed(position) => format!("value{}", position.index),
        })?;
        let type_name = names::type_name(&field.ty, own_name);
        let whole = Signature::new(&name, &names::doc(&field.attrs), Role::Method, &type_name);
        let slots = slots(&options, whole, &field)?;
        Ok(Field { member, name, rust_type: field.ty, type_name, must_trace: options.has("trace"), slots })
    }))
}

fn slots(options: &Options, whole: Signature, field: &syn::Field) -> Result<Vec<Slot>> {
    let (readable, writable) = (options.list("get"), options.list("set"));
    let unreadable = writable.iter().find(|it| !readable.contains(it)).map(|it| it.span());
    if let Some(span) = unreadable.or(options.span("set").filter(|_| !options.has("get"))) {
        return Err(Error::new(span, "a slot that can be set needs `get` too"));
    }
    let whole = Slot { signature: whole, inner: None, is_writable: options.has("set"), span: field.ty.span() };
    let parts = readable.iter().map(|&inner| Slot {
        signature: Signature::new(&names::camel_case(inner), "", Role::Method, ""),
        inner: Some(inner.clone()),
        is_writable: writable.contains(&inner),
        span: inner.span(),
    });
    Ok(Some(whole).filter(|_| options.has("get")).into_iter().chain(parts).collect())
}
