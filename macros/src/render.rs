//! From the model to the code that submits it.
//!
//! The code names none of the user's parameter types, and leaves them to
//! inference. Each conversion has the span of its type, so that is where the
//! compiler points when one does not convert.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{Ident, Type};

use crate::model::{Access, Kind, Member, Module, Parameter, Passing};

pub fn module(Module { provider, scheme, target, members }: &Module) -> TokenStream {
    let members = members.iter().map(|each| member(provider, each));
    quote! {
        const _: () = {
            const __PROTOS_MEMBERS: &[::protos::__private::Member] = &[#(#members),*];
            ::protos::__private::submit! {
                ::protos::__private::Block::new::<#provider>(#scheme, #target, __PROTOS_MEMBERS)
            }
        };
    }
}

fn member(provider: &Type, member: &Member) -> TokenStream {
    let conditions = &member.conditions;
    let definition = match &member.kind {
        Kind::Constant => constant(provider, member),
        Kind::Function { session, parameters } => function(provider, member, *session, parameters),
    };
    quote! {
        #(#conditions)*
        {
            struct __ProtosMember;
            #definition
        }
    }
}

fn constant(provider: &Type, Member { ident, script_name, result_span, .. }: &Member) -> TokenStream {
    let value = quote_spanned!(*result_span=> fn value() -> impl ::protos::IntoScript { <#provider>::#ident });
    quote! {
        impl ::protos::__private::Constant for __ProtosMember {
            const NAME: &'static str = #script_name;
            #value
        }
        ::protos::__private::Member::constant::<__ProtosMember>()
    }
}

fn function(provider: &Type, member: &Member, session: Option<Access>, parameters: &[Parameter]) -> TokenStream {
    let Member { ident, script_name, result_span, .. } = member;
    let (call, state) = (Ident::new("__call", Span::call_site()), Ident::new("__session", Span::call_site()));
    let names = parameters.iter().map(|parameter| &parameter.script_name);
    let (conversions, arguments): (Vec<_>, Vec<_>) =
        parameters.iter().enumerate().map(|(index, parameter)| argument(&call, index, parameter)).unzip();
    let (borrow, receiver) = match session {
        None => (quote!(), quote!()),
        Some(Access::Shared) => (quote!(let #state = #call.session::<#provider>();), quote!(&#state,)),
        Some(Access::Exclusive) => (quote!(let mut #state = #call.session_mut::<#provider>();), quote!(&mut #state,)),
    };
    let reply = quote_spanned! {*result_span=>
        let __result = <#provider>::#ident(#receiver #(#arguments),*);
        ::protos::__private::IntoReply::reply(__result, #call)
    };
    quote! {
        impl ::protos::__private::Export for __ProtosMember {
            const NAME: &'static str = #script_name;
            const PARAMETERS: &'static [&'static str] = &[#(#names),*];

            #[inline(always)]
            #[allow(clippy::let_unit_value, clippy::unit_arg)]
            fn run<'a>(
                #call: &mut ::protos::__private::Call<'a>,
            ) -> ::core::result::Result<::protos::Converted<'a>, ::protos::__private::Raised> {
                #(#conversions)*
                #borrow
                #reply
            }
        }
        ::protos::__private::Member::function::<__ProtosMember>()
    }
}

/// The statement that converts an argument, and the expression that passes it.
fn argument(call: &Ident, index: usize, parameter: &Parameter) -> (TokenStream, TokenStream) {
    let span = parameter.type_span;
    let local = format_ident!("__argument{index}", span = span);
    let (converted, passed) = match parameter.passing {
        Passing::Direct => (quote_spanned!(span=> _), quote_spanned!(span=> #local)),
        Passing::Reference => (quote_spanned!(span=> _), quote_spanned!(span=> &#local)),
        Passing::Slice => (quote_spanned!(span=> ::std::vec::Vec<_>), quote_spanned!(span=> #local.as_slice())),
    };
    (quote_spanned!(span=> let #local = #call.argument::<#converted>(#index)?;), passed)
}
