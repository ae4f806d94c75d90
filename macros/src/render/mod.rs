//! From the model to code.
//!
//! The code names none of the user's parameter types, and leaves them to
//! inference. Each conversion has the span of its type, so that is where the
//! compiler points when one does not convert.

mod function;
mod host_type;
mod slots;

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::spanned::Spanned;

pub use self::host_type::host_type;
use crate::model::{Block, Module, Parameter, Role, Signature};

pub fn module(Module { block, scheme, target, doc, types, script }: &Module) -> TokenStream {
    let owner = &block.owner;
    let members = block.members.iter().map(|member| function::member(owner, member));
    let types = types.iter().map(|it| quote_spanned!(it.span()=> __protos::Member::host_type::<#it>()));
    let script = script.as_ref().map_or(quote!(None), |path| quote!(Some((#path, ::core::include_str!(#path)))));
    enclose(quote! {
        static __BLOCK: __protos::Block = __protos::Block {
            provider: ::core::any::TypeId::of::<#owner>(),
            provider_name: ::core::any::type_name::<#owner>,
            opener: || (&__protos::probes::Probe::<#owner>::NEW).opener(),
            scheme: #scheme,
            target: #target,
            doc: #doc,
            script: ::core::option::Option::#script,
            members: &[#(#members,)* #(#types,)*],
        };
        __protos::submit!(&__BLOCK);

        #[__protos::linkme::distributed_slice(__protos::EXPORTED_BLOCKS)]
        #[linkme(crate = __protos::linkme)]
        static __EXPORTED: &__protos::Block = &__BLOCK;
    })
}

pub fn methods(Block { owner, members }: &Block) -> TokenStream {
    let members = members.iter().map(|member| function::member(owner, member));
    let block = quote_spanned!(owner.span()=> __protos::Methods::new::<#owner>(__MEMBERS));
    enclose(quote! {
        const __MEMBERS: &[__protos::Member] = &[#(#members),*];
        __protos::submit!(#block);
    })
}

/// Keeps `items` out of the user's scope and lints.
fn enclose(items: TokenStream) -> TokenStream {
    quote! {
        #[allow(unused_imports, unused_mut, unused_variables, unreachable_patterns, clippy::all, clippy::pedantic)]
        const _: () = {
            use ::protos::__private as __protos;
            use ::protos::__private::probes::{
                HasClone as _, HasDefault as _, HasTraced as _, LacksClone as _, LacksDefault as _, LacksTraced as _,
            };
            #items
        };
    }
}

/// What the body of an [`export`] calls its `Call`.
fn call() -> Ident {
    Ident::new("__call", Span::call_site())
}

/// Defines the type `ident`, as a function with this signature and body.
fn export(ident: &str, signature: &Signature, body: TokenStream) -> TokenStream {
    let Signature { name, doc, role, parameters, result, uses_session, calls_back, intrinsic } = signature;
    let intrinsic = intrinsic.map(|variant| format_ident!("{variant}")).into_iter();
    let (ident, role, call) = (format_ident!("{ident}"), format_ident!("{}", format!("{role:?}")), call());
    let named = &parameters[..parameters.iter().rposition(|it| it.is_named).map_or(0, |last| last + 1)];
    let labels = named.iter().map(|parameter| if parameter.is_named { parameter.name.as_str() } else { "" });
    let parameters = parameters.iter().map(|Parameter { name, type_name, need, .. }| {
        let need = format_ident!("{}", format!("{need:?}"));
        quote!(__protos::Parameter { name: #name, type_name: #type_name, need: __protos::Need::#need })
    });
    quote! {
        struct #ident;

        impl __protos::Export for #ident {
            const SIGNATURE: &'static __protos::Signature<'static> = &__protos::Signature {
                name: #name,
                doc: #doc,
                role: __protos::Role::#role,
                parameters: &[#(#parameters),*],
                labels: &[#(#labels),*],
                result: #result,
                uses_session: #uses_session,
                calls_back: #calls_back,
            };
            #(const INTRINSIC: ::core::option::Option<__protos::Intrinsic> = ::core::option::Option::Some(__protos::Intrinsic::#intrinsic);)*

            #[inline(always)]
            fn run<'a>(#call: &mut __protos::Call<'a>) -> __protos::Reply<'a> {
                #body
            }
        }
    }
}

/// An expression of the member with this signature and body.
fn member_of(signature: &Signature, body: TokenStream) -> TokenStream {
    let export = export("__Export", signature, body);
    let kind = if signature.role == Role::Constant { quote!(constant) } else { quote!(function) };
    quote!({ #export __protos::Member::#kind::<__Export>() })
}
