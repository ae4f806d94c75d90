//! The slots and members that the derive writes for a host type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::{call, export, member_of};
use crate::model::{Field, HostType, Parameter, Role, Signature, Slot, Variant};

/// Binds `__this` to a view of the receiver.
fn view_receiver(host_type: &HostType) -> TokenStream {
    let (call, ident) = (call(), &host_type.ident);
    quote!(let __this = #call.shared::<#ident>(__protos::Call::RECEIVER)?; let __this = __this.get();)
}

/// An expression of each `Property`.
pub fn properties(host_type: &HostType) -> Vec<TokenStream> {
    let mut all: Vec<(&Variant, &Field, &Slot)> = Vec::new();
    for variant in &host_type.variants {
        all.extend(variant.fields.iter().flat_map(|field| field.slots.iter().map(move |slot| (variant, field, slot))));
    }
    let mut properties: Vec<TokenStream> = host_type.is_enum.then(|| variant_name(host_type)).into_iter().collect();
    while let Some(&(_, field, first)) = all.first() {
        // Variants share a slot by giving their fields one name.
        let mut shares = {
            let mut is_first = true;
            move |slot: &Slot| {
                std::mem::take(&mut is_first) || host_type.is_enum && slot.signature.name == first.signature.name
            }
        };
        let sharers: Vec<_> = all.extract_if(.., |(.., slot)| shares(slot)).collect();
        let setter = first.is_writable.then(|| setter(host_type, field, first));
        let property = property(host_type, &first.signature, getter(&sharers), setter);
        let (ident, member) = (&host_type.ident, &field.member);
        properties.push(match first.inner.is_none() && !host_type.is_enum && !host_type.is_packed {
            // SAFETY: the offset and the type are those of the one field that the accessors use.
            true => quote!(const {
                let __property = #property;
                unsafe { __property.stored_at(::core::mem::offset_of!(#ident, #member), |__this: &#ident| &__this.#member) }
            }),
            false => property,
        });
    }
    properties
}

fn property(
    host_type: &HostType,
    signature: &Signature,
    getter: TokenStream,
    setter: Option<TokenStream>,
) -> TokenStream {
    let this = view_receiver(host_type);
    let get = export("__Get", signature, quote!(#this #getter));
    let Some(setter) = setter else { return quote!({ #get __protos::Property::read_only::<__Get>() }) };
    let set =
        export("__Set", &Signature { parameters: vec![Parameter::required("value", "")], ..signature.clone() }, setter);
    quote!({ #get #set __protos::Property::writable::<__Get, __Set>() })
}

fn variant_name(host_type: &HostType) -> TokenStream {
    let call = call();
    let arms = host_type.variants.iter().map(|Variant { path, name, .. }| quote!(#path { .. } => #name));
    let signature = Signature::new("variant", "The name of the variant.", Role::Method, "String");
    property(host_type, &signature, quote!(#call.reply(match __this { #(#arms),* })), None)
}

fn getter(sharers: &[(&Variant, &Field, &Slot)]) -> TokenStream {
    let call = call();
    let arms = sharers.iter().map(|(Variant { path, .. }, Field { member, .. }, Slot { inner, span, .. })| {
        let inner = inner.iter();
        quote_spanned!(*span=> #path { #member: __field, .. } => #call.reply(&(*__field) #(.#inner)*))
    });
    quote!(match __this { #(#arms,)* _ => #call.reply(()) })
}

fn setter(
    HostType { ident, .. }: &HostType,
    Field { member, .. }: &Field,
    Slot { inner, span, .. }: &Slot,
) -> TokenStream {
    let (call, inner) = (call(), inner.iter());
    quote_spanned! {*span=>
        let __value = #call.owned::<_>(0)?;
        let mut __this = #call.exclusive::<#ident>(__protos::Call::RECEIVER)?;
        (*__this).#member #(.#inner)* = __value.take();
        #call.reply(())
    }
}

/// An expression of each `Member`.
pub fn members(host_type: &HostType) -> Vec<TokenStream> {
    let (call, ident, this) = (call(), &host_type.ident, view_receiver(host_type));
    let shown = host_type.variants.iter().filter(|variant| !variant.is_skipped);
    let mut members: Vec<TokenStream> = shown.map(|variant| constructor(host_type, variant)).collect();
    if host_type.has_eq {
        let parameters = vec![Parameter::required("other", "Any")];
        let signature = Signature { parameters, ..Signature::new("==", "By content.", Role::Method, "Boolean") };
        let body = quote_spanned!(ident.span()=> let __other = #call.shared::<#ident>(0)?; #call.reply(__this == __other.get()));
        members.push(member_of(&signature, quote!(#this #body)));
    }
    if host_type.has_hash {
        let body = quote_spanned!(ident.span()=> #call.reply(__protos::conversions::hash(__this)));
        members.push(member_of(&Signature::new("hash", "By content.", Role::Method, "Integer"), quote!(#this #body)));
    }
    members
}

fn constructor(host_type: &HostType, Variant { path, name, doc, fields, .. }: &Variant) -> TokenStream {
    let call = call();
    let role = if host_type.is_packed { Role::Constant } else { Role::Function };
    let parameter = |field: &Field| Parameter { is_named: true, ..Parameter::required(&field.name, &field.type_name) };
    let signature = Signature {
        parameters: fields.iter().map(parameter).collect(),
        ..Signature::new(name, doc, role, &host_type.name)
    };
    let locals: Vec<_> = (0..fields.len()).map(|index| format_ident!("__input{index}")).collect();
    let reads = fields
        .iter()
        .enumerate()
        .map(|(index, field)| quote_spanned!(field.rust_type.span()=> #call.owned::<_>(#index)?));
    let members = fields.iter().map(|field| &field.member);
    member_of(&signature, quote!(#(let #locals = #reads;)* #call.reply(#path { #(#members: #locals.take()),* })))
}
