//! `impl` blocks. Parsing one also removes our attributes from it.

use proc_macro2::TokenStream;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Error, Ident, ImplItem, ItemImpl, LitStr, Result, Token, Type};

use super::function::{self, Owner};
use super::options::Options;
use super::{gather, names};
use crate::model::{Block, Member, Module, Role, Running, Signature};

pub fn module(arguments: TokenStream, item: &mut ItemImpl) -> Result<Module> {
    let (block, doc) = (block(item, false), names::doc(&item.attrs));
    let parse = |input: ParseStream<'_>| {
        let (scheme, target) = specifier(input)?;
        let (types, script) = extras(input)?;
        Ok((scheme, target, types, script))
    };
    match (parse.parse2(arguments), block) {
        (Ok((scheme, target, types, script)), Ok(block)) => Ok(Module { block, scheme, target, doc, types, script }),
        (arguments, block) => Err(gather([arguments.map(drop), block.map(drop)]).expect_err("one has failed")),
    }
}

pub fn methods(arguments: TokenStream, item: &mut ItemImpl) -> Result<Block> {
    let block = block(item, true);
    if arguments.is_empty() { block } else { Err(Error::new_spanned(arguments, "`protos_methods` takes no arguments")) }
}

/// Which schemes are allowed is the engine's rule, and is checked when the provider is registered.
fn specifier(input: ParseStream<'_>) -> Result<(String, String)> {
    let error = |span| Error::new(span, "expected the module's name, as in `#[protos_module(\"game:world\")]`");
    let literal: LitStr = input.parse().map_err(|failure| error(failure.span()))?;
    match literal.value().split_once(':') {
        Some((scheme, target)) if !target.is_empty() => Ok((scheme.into(), target.into())),
        _ => Err(error(literal.span())),
    }
}

fn extras(input: ParseStream<'_>) -> Result<(Vec<Type>, Option<LitStr>)> {
    let (mut types, mut script) = (Vec::new(), None);
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let name: Ident = input.parse()?;
        if name == "types" {
            let list;
            syn::parenthesized!(list in input);
            types.extend(list.parse_terminated(Type::parse, Token![,])?);
        } else if name == "script" && script.is_none() {
            input.parse::<Token![=]>()?;
            script = Some(input.parse()?);
        } else {
            return Err(Error::new(name.span(), "expected `types(...)`, or one `script = \"...\"`"));
        }
    }
    Ok((types, script))
}

fn block(item: &mut ItemImpl, is_host_type: bool) -> Result<Block> {
    let name = names::named(&item.self_ty).map(|(name, _)| name).unwrap_or_default();
    let owner = Owner { written: &item.self_ty.clone(), name: &name, is_host_type };
    let members: Vec<_> = item.items.iter_mut().map(|item| member(item, &owner)).collect();
    let members: Vec<Member> =
        gather([check_block(item).map(|()| None)].into_iter().chain(members))?.into_iter().flatten().collect();
    gather(members.iter().enumerate().map(|(index, member)| check_unique(member, &members[..index])))?;
    Ok(Block { owner: (*item.self_ty).clone(), members })
}

fn check_block(block: &ItemImpl) -> Result<()> {
    if let Some((path, _)) = &block.trait_ {
        return Err(Error::new_spanned(path, "only an inherent `impl` block can be exported, not a trait's"));
    }
    if !block.generics.params.is_empty() {
        return Err(Error::new_spanned(&block.generics, "a generic `impl` block cannot be exported"));
    }
    Ok(())
}

fn check_unique(member: &Member, earlier: &[Member]) -> Result<()> {
    fn key(member: &Member) -> Option<(&str, bool)> {
        let is_inherited = matches!(member.signature.role, Role::Method | Role::Each);
        member.conditions.is_empty().then_some((&member.signature.name, is_inherited))
    }
    earlier.iter().find(|other| key(other).is_some() && key(other) == key(member)).map_or(Ok(()), |other| {
        let message = format!("`{}` is already exported as `{}`", other.ident, other.signature.name);
        Err(Error::new(member.ident.span(), message))
    })
}

fn member(item: &mut ImplItem, owner: &Owner<'_>) -> Result<Option<Member>> {
    let (member, attributes) = match item {
        ImplItem::Fn(item) => (function::function(&mut item.attrs, &mut item.sig, owner)?, &item.attrs),
        ImplItem::Const(item) => {
            let options = Options::take(&mut item.attrs, &["skip", "name="])?;
            let name = options.name_or(item.ident.unraw().to_string())?;
            let type_name = names::type_name(&item.ty, owner.name);
            let member = Member {
                ident: item.ident.clone(),
                signature: Signature::new(&name, &names::doc(&item.attrs), Role::Constant, &type_name),
                conditions: Vec::new(),
                result_span: item.ty.span(),
                running: Running::AtOnce,
                inputs: Vec::new(),
            };
            (Some(member).filter(|_| !options.has("skip")), &item.attrs)
        }
        _ => return Ok(None),
    };
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect();
    Ok(member.map(|member| Member { conditions, ..member }))
}
