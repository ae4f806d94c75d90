//! From an `impl` block to its model. Every error is reported, not only the first.

use proc_macro2::{Span, TokenStream};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Error, FnArg, Ident, ImplItem, ItemImpl, LitStr, Pat, PatType, Receiver, ReceiverKind, Result,
    ReturnType, Safety, Signature, Type,
};

use crate::model::{Access, Kind, Member, Module, Parameter, Passing};

/// Also removes the `#[protos(...)]` attributes from `block`.
pub fn module(specifier: TokenStream, block: &mut ItemImpl) -> Result<Module> {
    let mut errors: Vec<Error> = check_block(block).err().into_iter().collect();
    let mut members: Vec<Member> = Vec::new();
    for item in &mut block.items {
        match member(item) {
            Ok(Some(member)) => {
                errors.extend(check_unique(&member, &members).err());
                members.push(member);
            }
            Ok(None) => {}
            Err(error) => errors.push(error),
        }
    }
    let (scheme, target) = split_specifier(specifier).map_err(|error| errors.push(error)).unwrap_or_default();
    let combine = |mut all: Error, next| {
        all.combine(next);
        all
    };
    let module = Module { provider: (*block.self_ty).clone(), scheme, target, members };
    errors.into_iter().reduce(combine).map_or(Ok(module), Err)
}

/// Which schemes are allowed is the engine's rule, and is checked when the provider is registered.
fn split_specifier(tokens: TokenStream) -> Result<(String, String)> {
    let error = |span| Error::new(span, "expected the module's name, as in `#[protos_module(\"game:world\")]`");
    let literal: LitStr = syn::parse2(tokens).map_err(|failure| error(failure.span()))?;
    match literal.value().split_once(':') {
        Some((scheme, target)) if !target.is_empty() => Ok((scheme.into(), target.into())),
        _ => Err(error(literal.span())),
    }
}

fn check_block(block: &ItemImpl) -> Result<()> {
    if let Some((path, _)) = &block.trait_ {
        return Err(Error::new_spanned(path, "a module is an inherent `impl` block, not a trait's"));
    }
    if !block.generics.params.is_empty() {
        return Err(Error::new_spanned(&block.generics, "a provider cannot be generic"));
    }
    Ok(())
}

fn check_unique(member: &Member, earlier: &[Member]) -> Result<()> {
    let is_certain = |member: &Member| member.conditions.is_empty();
    let clashes = |other: &&Member| other.script_name == member.script_name && is_certain(other) && is_certain(member);
    earlier.iter().find(clashes).map_or(Ok(()), |other| {
        let message = format!("`{}` is already exported as `{}`", other.ident, other.script_name);
        Err(Error::new(member.ident.span(), message))
    })
}

fn member(item: &mut ImplItem) -> Result<Option<Member>> {
    let (attributes, ident, result_span, signature) = match item {
        ImplItem::Const(constant) => (&mut constant.attrs, &constant.ident, constant.ty.span(), None),
        ImplItem::Fn(function) => {
            (&mut function.attrs, &function.sig.ident, result_span(&function.sig), Some(&function.sig))
        }
        _ => return Ok(None),
    };
    let options = Options::take_from(attributes)?;
    if options.is_skipped {
        return Ok(None);
    }
    let default_name = || if signature.is_some() { camel_case(ident) } else { ident.unraw().to_string() };
    Ok(Some(Member {
        ident: ident.clone(),
        script_name: options.name.unwrap_or_else(default_name),
        conditions: attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect(),
        result_span,
        kind: signature.map_or(Ok(Kind::Constant), function)?,
    }))
}

fn result_span(signature: &Signature) -> Span {
    match &signature.output {
        ReturnType::Type(_, result) => result.span(),
        ReturnType::Default => signature.ident.span(),
    }
}

/// What `#[protos(...)]` says of one item.
#[derive(Default)]
struct Options {
    name: Option<String>,
    is_skipped: bool,
}

impl Options {
    fn take_from(attributes: &mut Vec<Attribute>) -> Result<Options> {
        let ours: Vec<Attribute> = attributes.extract_if(.., |attribute| attribute.path().is_ident("protos")).collect();
        let mut options = Options::default();
        for attribute in ours {
            attribute.parse_nested_meta(|option| {
                if option.path.is_ident("skip") {
                    options.is_skipped = true;
                } else if option.path.is_ident("name") {
                    options.name = Some(option.value()?.parse::<LitStr>()?.value());
                } else {
                    return Err(option.error("expected `skip` or `name = \"...\"`"));
                }
                Ok(())
            })?;
        }
        Ok(options)
    }
}

fn function(signature: &Signature) -> Result<Kind> {
    let refuse = |span, what| {
        Err(Error::new(span, format!("{what} cannot be exported; to keep it from scripts, add `#[protos(skip)]`")))
    };
    if let Some(keyword) = signature.asyncness {
        return refuse(keyword.span, "an `async fn`");
    }
    if let Safety::Unsafe(keyword) = signature.safety {
        return refuse(keyword.span, "an `unsafe fn`");
    }
    if signature.generics.lifetimes().count() < signature.generics.params.len() {
        return refuse(signature.generics.span(), "a generic function");
    }
    let typed = signature.inputs.iter().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(typed),
        FnArg::Receiver(_) => None,
    });
    Ok(Kind::Function {
        session: signature.receiver().map(access).transpose()?,
        parameters: typed.map(parameter).collect::<Result<_>>()?,
    })
}

fn access(receiver: &Receiver) -> Result<Access> {
    match &receiver.kind {
        ReceiverKind::Reference(_, _, Some(_)) => Ok(Access::Exclusive),
        ReceiverKind::Reference(_, _, None) => Ok(Access::Shared),
        _ => Err(Error::new_spanned(receiver, "the engine owns the session: take `&self` or `&mut self`")),
    }
}

fn parameter(typed: &PatType) -> Result<Parameter> {
    let refuse = |message| Err(Error::new_spanned(&typed.ty, message));
    let passing = match ungrouped(&typed.ty) {
        Type::ImplTrait(_) => return refuse("an exported function needs a concrete type for each parameter"),
        Type::Reference(reference) if reference.mutability.is_some() => {
            return refuse("an argument is a copy, so the script would never see a change: take it by value");
        }
        Type::Reference(reference) => match ungrouped(&reference.elem) {
            Type::Slice(_) => Passing::Slice,
            Type::Path(named) if named.path.segments.last().is_some_and(|last| last.ident == "str") => Passing::Direct,
            _ => Passing::Reference,
        },
        _ => Passing::Direct,
    };
    let script_name = if let Pat::Ident(binding) = &*typed.pat { camel_case(&binding.ident) } else { "_".into() };
    Ok(Parameter { script_name, type_span: typed.ty.span(), passing })
}

/// Looks through parentheses, and the invisible ones that `macro_rules!` puts around a type.
fn ungrouped(written: &Type) -> &Type {
    match written {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(parenthesised) => ungrouped(&parenthesised.elem),
        other => other,
    }
}

/// Leading underscores stay.
fn camel_case(ident: &Ident) -> String {
    let snake = ident.unraw().to_string();
    let (prefix, rest) = snake.split_at(snake.len() - snake.trim_start_matches('_').len());
    let mut words = rest.split('_');
    let mut camel = format!("{prefix}{}", words.next().unwrap_or_default());
    for word in words {
        let mut letters = word.chars();
        camel.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    camel
}

#[cfg(test)]
mod tests {
    /// The text of each error's tokens, and its message.
    fn errors(specifier: &str, block: &str) -> Vec<(String, String)> {
        let parsed = super::module(specifier.parse().unwrap(), &mut syn::parse_str(block).unwrap());
        let describe = |error: syn::Error| (error.span().source_text().unwrap_or_default(), error.to_string());
        parsed.err().into_iter().flatten().map(describe).collect()
    }

    #[test]
    fn misuse_is_reported_on_its_own_tokens() {
        for (block, tokens, words) in [
            ("impl Clone for P {}", "Clone", "inherent"),
            ("impl<T> P<T> {}", "<T>", "generic"),
            ("impl P { async fn f() {} }", "async", "`async fn`"),
            ("impl P { unsafe fn f() {} }", "unsafe", "`unsafe fn`"),
            ("impl P { fn f<T>(x: T) {} }", "<T>", "generic"),
            ("impl P { fn f(self) {} }", "self", "`&mut self`"),
            ("impl P { fn f(x: impl Copy) {} }", "impl Copy", "concrete"),
            ("impl P { fn f(x: &mut [u8]) {} }", "&mut [u8]", "copy"),
            ("impl P { #[protos(hide)] fn f() {} }", "hide", "`skip`"),
            ("impl P { fn a_b() {} fn aB() {} }", "aB", "`a_b` is already exported as `aB`"),
        ] {
            let found = errors("\"a:b\"", block);
            assert!(matches!(&found[..], [(at, message)] if at == tokens && message.contains(words)), "{found:?}");
        }
    }

    #[test]
    fn every_error_is_reported() {
        let found = errors("\"world\"", "impl P { fn f(self) {} async fn g() {} #[protos(skip)] async fn h() {} }");
        assert_eq!(found.iter().map(|(at, _)| at).collect::<Vec<_>>(), ["self", "async", "\"world\""]);
    }
}
