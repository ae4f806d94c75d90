//! The trait implementations of a host type.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::{enclose, slots};
use crate::model::{Field, HostType, Variant};

pub fn host_type(host_type: &HostType) -> TokenStream {
    let HostType { ident, name, doc, is_packed, is_sendable, .. } = host_type;
    let article = if name.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" };
    let described = format!("{article} `{name}`");
    let (properties, members) = (slots::properties(host_type), slots::members(host_type));
    let arms = host_type.variants.iter().map(trace);
    let conversions = if *is_packed { packed(host_type) } else { in_cell(host_type) };
    let wrapper = host_type.is_wrapper.then(|| wrapper(host_type));
    let is_copy =
        is_sendable.then(|| quote_spanned!(ident.span()=> const fn __sendable<T: Copy>() {} __sendable::<#ident>();));
    let owned_bytes = host_type.owns.as_ref().map_or(quote!(::core::option::Option::None), |owns| {
        quote!(::core::option::Option::Some(|_, __data| {
            let __measure: fn(&#ident) -> usize = #owns;
            // The engine passes a live value of this type.
            __measure(unsafe { __data.cast::<#ident>().as_ref() })
        }))
    });
    let is_host_type = quote_spanned!(ident.span()=> ::protos::HostType for #ident);
    enclose(quote! {
        static __DEFINITION: __protos::TypeDefinition = __protos::TypeDefinition::new::<#ident>(__protos::Description {
            name: #name,
            described: #described,
            doc: #doc,
            fields: &[#(#properties),*],
            members: &[#(#members),*],
            is_packed: #is_packed,
            is_sendable: #is_sendable,
            owned_bytes: #owned_bytes,
        });

        // The definition is this type's own.
        unsafe impl #is_host_type {
            #[inline(always)]
            fn definition() -> &'static __protos::TypeDefinition {
                &__DEFINITION
            }
        }

        // It visits each field that is traced itself, which this value owns.
        unsafe impl ::protos::Traced for #ident {
            fn trace(&mut self, __tracer: &mut ::protos::Tracer<'_>) {
                match self { #(#arms)* }
            }
        }

        #conversions
        #wrapper
        #is_copy
    })
}

fn trace(Variant { path, fields, .. }: &Variant) -> TokenStream {
    let members = fields.iter().map(|field| &field.member);
    let locals: Vec<_> = (0..fields.len()).map(|index| format_ident!("__field{index}")).collect();
    let visits = fields.iter().zip(&locals).map(|(Field { rust_type, must_trace, .. }, local)| match must_trace {
        true => quote_spanned!(rust_type.span()=> <#rust_type as ::protos::Traced>::trace(#local, __tracer);),
        false => quote! {
            if let ::core::option::Option::Some(__trace) = (&__protos::probes::Probe::of(&*#local)).tracer() {
                __trace(#local, __tracer);
            }
        },
    });
    quote!(#path { #(#members: #locals),* } => { #(#visits)* })
}

fn fallible(value: TokenStream) -> TokenStream {
    quote!(::core::result::Result<#value, ::protos::ConversionError>)
}

fn in_cell(HostType { ident, .. }: &HostType) -> TokenStream {
    let [read, viewed, claimed, converted] = [
        quote!(Self),
        quote!(__protos::Viewed<'a, Self>),
        quote!(__protos::Claimed<'a, Self>),
        quote!(::protos::Converted<'s>),
    ]
    .map(fallible);
    quote! {
        impl __protos::InCell for #ident {}

        impl<'a> ::protos::FromScript<'a> for #ident {
            #[inline]
            fn from_script(from: ::protos::Incoming<'_, 'a>) -> #read {
                <Self as ::protos::FromScript>::claim(from).map(__protos::Claimed::take)
            }

            #[inline(always)]
            fn view(from: ::protos::Incoming<'_, 'a>) -> #viewed {
                ::protos::FromScript::from_script(from).map(__protos::Viewed::Borrowed)
            }

            #[inline(always)]
            fn claim(from: ::protos::Incoming<'_, 'a>) -> #claimed {
                __protos::conversions::claim(from, (&__protos::probes::Probe::<#ident>::NEW).cloner())
            }
        }

        impl ::protos::IntoScript for #ident {
            #[inline]
            fn into_script<'s>(self, out: &mut ::protos::Outgoing<'s>) -> #converted {
                __protos::conversions::give(self, out)
            }
        }

        impl ::protos::IntoScript for &mut #ident {
            const LENDS: bool = true;

            fn into_script<'s>(self, _: &mut ::protos::Outgoing<'s>) -> #converted {
                ::core::result::Result::Err(__protos::conversions::cannot_lend::<#ident>())
            }

            // Both functions have the same contract.
            #[inline]
            unsafe fn lend<'s>(self, out: &mut ::protos::Outgoing<'s>) -> #converted {
                unsafe { __protos::conversions::lend(self, out) }
            }
        }
    }
}

fn packed(host_type: &HostType) -> TokenStream {
    let ident = &host_type.ident;
    let [read, converted] = [quote!(Self), quote!(::protos::Converted<'s>)].map(fallible);
    let (bits, pack, unpack) =
        if host_type.is_enum { pack_variants(&host_type.variants) } else { pack_fields(&host_type.variants[0]) };
    let fits = quote_spanned! {ident.span()=>
        ::core::assert!(<#ident as ::protos::Pack>::BITS <= 64, "a value type must fit in 64 bits");
    };
    quote! {
        impl ::protos::Pack for #ident {
            const BITS: u32 = #bits;

            #[inline(always)]
            fn pack(&self) -> u64 {
                #pack
            }

            #[inline(always)]
            fn unpack(__bits: u64) -> Self {
                #unpack
            }
        }

        impl ::protos::FromScript<'_> for #ident {
            #[inline(always)]
            fn from_script(from: ::protos::Incoming<'_, '_>) -> #read {
                __protos::conversions::unpack(from)
            }
        }

        impl ::protos::ToScript for #ident {
            #[inline(always)]
            fn to_script<'s>(&self, out: &mut ::protos::Outgoing<'s>) -> #converted {
                __protos::conversions::pack(self, out)
            }
        }

        impl ::protos::IntoScript for #ident {
            #[inline(always)]
            fn into_script<'s>(self, out: &mut ::protos::Outgoing<'s>) -> #converted {
                __protos::conversions::pack(&self, out)
            }
        }

        #fits
    }
}

/// The count of bits, and the bodies of `pack` and `unpack`.
type Packing = (TokenStream, TokenStream, TokenStream);

fn pack_fields(Variant { path, fields, .. }: &Variant) -> Packing {
    let each = |write: fn(&Field) -> TokenStream| fields.iter().map(write).collect::<Vec<_>>();
    let sizes = each(|Field { rust_type, .. }| quote!(<#rust_type as ::protos::Pack>::BITS));
    let puts = each(|Field { rust_type, member, .. }| quote!(__bits.put::<#rust_type>(&self.#member);));
    let takes = each(|Field { rust_type, member, .. }| quote!(#member: __bits.take::<#rust_type>()));
    (
        quote!(0 #(+ #sizes)*),
        quote!(let mut __bits = __protos::Bits::of(0); #(#puts)* __bits.bits),
        quote!(let mut __bits = __protos::Bits::of(__bits); #path { #(#takes),* }),
    )
}

fn pack_variants(variants: &[Variant]) -> Packing {
    let bits = variants.len().next_power_of_two().ilog2();
    let (paths, numbers): (Vec<_>, Vec<_>) = variants.iter().map(|variant| &variant.path).zip(0u64..).unzip();
    let (mask, first) = ((1u64 << bits) - 1, paths[0]);
    (
        quote!(#bits),
        quote!(match self { #(#paths {} => #numbers),* }),
        quote!(match __bits & #mask { #(#numbers => #paths {},)* _ => #first {} }),
    )
}

fn wrapper(HostType { ident, visibility, variants, .. }: &HostType) -> TokenStream {
    let Field { member, rust_type, .. } = &variants[0].fields[0];
    quote! {
        impl ::core::convert::From<#rust_type> for #ident {
            fn from(wrapped: #rust_type) -> Self {
                #ident { #member: wrapped }
            }
        }

        impl #ident {
            /// Views the wrapped type as this one, so that it can be lent to a script.
            #[allow(dead_code)]
            #visibility fn from_mut(wrapped: &mut #rust_type) -> &mut Self {
                // The type is `#[repr(transparent)]`, and has only this field.
                unsafe { &mut *::core::ptr::from_mut(wrapped).cast::<Self>() }
            }
        }
    }
}
