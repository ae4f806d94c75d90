//! The wrapper of one function or constant.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Type;

use super::{call, member_of};
use crate::model::{Input, Member, Passing, Role, Running, Source};

pub fn member(owner: &Type, member: &Member) -> TokenStream {
    let Member { ident, signature, conditions, result_span, running, inputs } = member;
    let (call, name) = (call(), &signature.name);
    let (mut statements, passed): (Vec<_>, Vec<_>) = inputs
        .iter()
        .enumerate()
        .map(|(position, input)| (fetch(owner, position, input), pass(position, input)))
        .unzip();
    if *running == Running::Blocking {
        let locals = (0..inputs.len()).map(local);
        statements.push(quote!(#(let #locals = #passed;)*));
    }
    let locals = (0..inputs.len()).map(local);
    let (value, reply) = match (signature.role, running) {
        (Role::Constant, _) => (quote!(<#owner>::#ident), quote!(reply)),
        (_, Running::Blocking) => {
            (quote!(__protos::unblock(move || <#owner>::#ident(#(#locals),*))), quote!(reply_later))
        }
        (_, Running::Async) => (quote!(<#owner>::#ident(#(#passed),*)), quote!(reply_later)),
        (Role::Each, _) => (quote!(::std::vec::Vec::from_iter(<#owner>::#ident(#(#passed),*))), quote!(reply)),
        _ => (quote!(<#owner>::#ident(#(#passed),*)), quote!(reply)),
    };
    let name = (*running != Running::AtOnce).then(|| quote!(#name,));
    let reply = quote_spanned!(*result_span=> let __result = #value; #call.#reply(#name __result));
    let member = member_of(signature, quote!(#(#statements)* #reply));
    quote!(#(#conditions)* #member)
}

fn local(position: usize) -> syn::Ident {
    format_ident!("__input{position}")
}

/// The statement that converts or borrows an input.
fn fetch(owner: &Type, position: usize, input: &Input) -> TokenStream {
    let (call, local, span) = (call(), local(position), input.span);
    let is_exclusive = input.passing == Passing::Exclusive;
    let read = |index: TokenStream| match input.passing {
        Passing::Owned => quote_spanned!(span=> #call.owned::<_>(#index)?),
        Passing::Shared => quote_spanned!(span=> #call.shared::<_>(#index)?),
        Passing::Exclusive => quote_spanned!(span=> #call.exclusive::<_>(#index)?),
        Passing::Slice => quote_spanned!(span=> #call.shared::<::std::vec::Vec<_>>(#index)?),
    };
    let value = match input.source {
        Source::Context => return quote!(),
        Source::Session if is_exclusive => quote_spanned!(span=> #call.session_mut::<#owner>()?),
        Source::Session => quote_spanned!(span=> #call.session::<#owner>()?),
        Source::Lent if is_exclusive => quote_spanned!(span=> #call.lent_mut::<_>()?),
        Source::Lent => quote_spanned!(span=> #call.lent::<_>()?),
        Source::Rest(first) => quote_spanned!(span=> #call.rest::<_>(#first)?),
        Source::Receiver => read(quote!(__protos::Call::RECEIVER)),
        Source::Argument(index) => {
            let read = read(quote!(#index));
            let hold = if input.passing == Passing::Owned { quote!(Claimed::copied) } else { quote!(Viewed::Copied) };
            match &input.default {
                Some(default) => quote!(if #call.is_omitted(#index) { __protos::#hold(#default) } else { #read }),
                None if input.is_nullable => {
                    quote!(if #call.is_null(#index) { ::core::option::Option::None } else { ::core::option::Option::Some(#read) })
                }
                None => read,
            }
        }
    };
    quote!(let mut #local = #value;)
}

/// The expression that passes an input.
fn pass(position: usize, input: &Input) -> TokenStream {
    let (call, local, span) = (call(), local(position), input.span);
    let held = if input.is_nullable { quote!(__held) } else { quote!((&mut #local)) };
    let passed = match (input.source, input.passing) {
        (Source::Context, _) => quote_spanned!(span=> &mut #call.context()),
        (Source::Rest(_), _) => quote_spanned!(span=> #local.into_iter().map(__protos::Claimed::take).collect()),
        (_, Passing::Owned) if input.is_nullable => return quote_spanned!(span=> #local.map(__protos::Claimed::take)),
        (_, Passing::Owned) => quote_spanned!(span=> #local.take()),
        (_, Passing::Exclusive) => quote_spanned!(span=> ::core::ops::DerefMut::deref_mut(#held)),
        (Source::Session | Source::Lent, _) => quote_spanned!(span=> ::core::ops::Deref::deref(&#local)),
        (_, Passing::Shared) => quote_spanned!(span=> __protos::Viewed::get(#held)),
        (_, Passing::Slice) => quote_spanned!(span=> __protos::Viewed::get(#held).as_slice()),
    };
    if input.is_nullable { quote_spanned!(span=> #local.as_mut().map(|#held| #passed)) } else { passed }
}
