//! One exported function: what scripts see of it, and where each of its parameters comes from.

use proc_macro2::{Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, Error, FnArg, Pat, PatType, Receiver, ReceiverKind, Result, ReturnType, Safety, Type};

use super::gather;
use super::names::{self, inside, named, ungrouped};
use super::options::Options;
use crate::model::{Input, Member, Need, Parameter, Passing, Role, Running, Signature, Source};

/// The type whose `impl` block it is.
pub struct Owner<'a> {
    pub written: &'a Type,
    pub name: &'a str,
    pub is_host_type: bool,
}

const OPTIONS: &[&str] = &["skip", "name=", "named", "blocking", "same_as=", "constructor", "operator=", "each"];
const MODULE_OPTIONS: usize = 5;
/// The functions that machine code has instructions for, and the engine's names for those.
const INTRINSICS: [(&str, &str); 14] = [
    ("floor", "Floor"),
    ("ceil", "Ceiling"),
    ("truncate", "Truncate"),
    ("round", "Round"),
    ("floorDiv", "FloorDivide"),
    ("mod", "Modulo"),
    ("wrappingMul", "WrappingMultiply"),
    ("abs", "Absolute"),
    ("min", "Minimum"),
    ("max", "Maximum"),
    ("clamp", "Clamp"),
    ("sqrt", "SquareRoot"),
    ("vec2", "Vec2"),
    ("vec3", "Vec3"),
];

/// Nothing, if it is skipped.
pub fn function(
    attributes: &mut Vec<Attribute>,
    written: &mut syn::Signature,
    owner: &Owner<'_>,
) -> Result<Option<Member>> {
    let options = Options::take(attributes, if owner.is_host_type { OPTIONS } else { &OPTIONS[..MODULE_OPTIONS] });
    let marks = gather(written.inputs.iter_mut().filter_map(|input| match input {
        FnArg::Typed(typed) => Some(Marks::take(&mut typed.attrs)),
        FnArg::Receiver(_) => None,
    }));
    let (options, marks) = (options?, marks?);
    if options.has("skip") {
        return Ok(None);
    }
    check_exportable(written)?;
    let running = match written.asyncness {
        Some(_) => options.forbid("blocking", "an `async fn` does not block").map(|()| Running::Async)?,
        None if options.has("blocking") => Running::Blocking,
        None => Running::AtOnce,
    };
    let (result_span, mut result) = match &written.output {
        ReturnType::Type(_, result) => (result.span(), names::type_name(result, owner.name)),
        ReturnType::Default => (written.ident.span(), "null".into()),
    };
    if running != Running::AtOnce {
        result = format!("Future<{result}>");
    }

    let mut signature = Signature::new("", &names::doc(attributes), Role::Function, &result);
    let mut inputs: Vec<Input> = written.receiver().map(|it| receiver(it, owner)).transpose()?.into_iter().collect();
    let typed =
        written.inputs.iter().filter_map(|input| if let FnArg::Typed(typed) = input { Some(typed) } else { None });
    inputs
        .extend(gather(typed.zip(marks).map(|(typed, marks)| input(typed, marks, owner, &mut signature.parameters)))?);
    settle_needs(&mut signature.parameters, &inputs, options.has("named"))?;
    if running != Running::AtOnce {
        gather(written.inputs.iter().zip(&inputs).map(|(written, input)| check_owned(written, input)))?;
    }
    signature.uses_session = inputs.iter().any(|input| input.source == Source::Session);
    signature.calls_back = inputs.iter().any(|input| input.source == Source::Context);
    (signature.name, signature.role) = identity(written, &options, owner, signature.parameters.len())?;
    signature.intrinsic = options.text("same_as")?.map(|name| intrinsic(&name)).transpose()?;
    Ok(Some(Member { ident: written.ident.clone(), signature, conditions: Vec::new(), result_span, running, inputs }))
}

fn intrinsic(name: &syn::LitStr) -> Result<&'static str> {
    let found = INTRINSICS.into_iter().find(|(known, _)| *known == name.value()).map(|(_, variant)| variant);
    let known = INTRINSICS.map(|(known, _)| format!("`{known}`")).join(", ");
    found.ok_or_else(|| Error::new(name.span(), format!("expected one of {known}")))
}

fn check_exportable(written: &syn::Signature) -> Result<()> {
    let refuse = |span, what| {
        Err(Error::new(span, format!("{what} cannot be exported; to keep it from scripts, add `#[protos(skip)]`")))
    };
    match written.safety {
        Safety::Unsafe(keyword) => refuse(keyword.span, "an `unsafe fn`"),
        _ if written.generics.lifetimes().count() < written.generics.params.len() => {
            refuse(written.generics.span(), "a generic function")
        }
        _ => Ok(()),
    }
}

/// Its name and role. `count` is of the parameters that scripts supply.
fn identity(written: &syn::Signature, options: &Options, owner: &Owner<'_>, count: usize) -> Result<(String, Role)> {
    let name = options.name_or(names::camel_case(&written.ident))?;
    if !owner.is_host_type {
        return Ok((name, Role::Function));
    }
    if written.receiver().is_none() {
        gather(["operator", "each"].map(|option| options.forbid(option, "this is for a method: add `&self`")))?;
        let is_constructor = options.has("constructor") || written.ident == "new" && !options.has("name");
        return Ok(if is_constructor { (owner.name.into(), Role::Constructor) } else { (name, Role::Function) });
    }
    options.forbid("constructor", "a constructor takes no `self`")?;
    if options.has("each") {
        // A `Result` is an iterator too, of its whole value or of nothing.
        if matches!(&written.output, ReturnType::Type(_, result) if inside(result, "Result").is_some()) {
            options.forbid("each", "it returns the elements themselves, and cannot fail")?;
        }
        let checked =
            if count == 0 { Ok(()) } else { options.forbid("each", "it takes no arguments, and returns the elements") };
        return checked.map(|()| ("each".into(), Role::Each));
    }
    let Some(operator) = options.text("operator")? else { return Ok((name, Role::Method)) };
    let symbol = operator.value();
    let selector = match (symbol.as_str(), count) {
        ("-", 0) => "negated",
        ("!", 0) => "not",
        ("[]", 1) => "at",
        ("[]=", 2) => "atPut",
        ("+" | "-" | "*" | "/" | "%" | "==" | "<" | "<=" | ">" | ">=", 1) => &symbol,
        _ => {
            let known = "`+ - * / % == < <= > >= []` with one argument, `- !` with none, or `[]=` with two";
            return Err(Error::new(operator.span(), format!("expected {known}")));
        }
    };
    Ok((selector.into(), Role::Method))
}

fn receiver(receiver: &Receiver, owner: &Owner<'_>) -> Result<Input> {
    let passing = match &receiver.kind {
        ReceiverKind::Reference(_, _, Some(_)) => Passing::Exclusive,
        ReceiverKind::Reference(_, _, None) => Passing::Shared,
        ReceiverKind::Value if owner.is_host_type => Passing::Owned,
        _ if owner.is_host_type => return Err(Error::new_spanned(receiver, "take `self`, `&self` or `&mut self`")),
        _ => return Err(Error::new_spanned(receiver, "the engine owns the session: take `&self` or `&mut self`")),
    };
    let source = if owner.is_host_type { Source::Receiver } else { Source::Session };
    Ok(Input { span: receiver.span(), source, passing, is_nullable: false, default: None })
}

/// The attributes of one parameter.
struct Marks {
    is_lent: bool,
    options: Options,
}

impl Marks {
    fn take(attributes: &mut Vec<Attribute>) -> Result<Marks> {
        let is_lent = attributes.extract_if(.., |attribute| attribute.path().is_ident("lent")).count() > 0;
        Ok(Marks { is_lent, options: Options::take(attributes, &["default=?", "named", "rest"])? })
    }
}

fn passing(written: &Type) -> Result<Passing> {
    Ok(match ungrouped(written) {
        Type::ImplTrait(_) => return Err(Error::new_spanned(written, "each parameter needs a concrete type")),
        Type::Reference(reference) if reference.lifetime.as_ref().is_some_and(|it| it.ident == "static") => {
            return Err(Error::new_spanned(
                written,
                "a borrow ends with its call: to keep an argument, take it by value",
            ));
        }
        Type::Reference(reference) => match (ungrouped(&reference.elem), reference.mutability) {
            (Type::Slice(_), Some(_)) => {
                let reason = "an argument is a copy, so the script would never see a change: take it by value";
                return Err(Error::new_spanned(written, reason));
            }
            (_, Some(_)) => Passing::Exclusive,
            (Type::Slice(_), None) => Passing::Slice,
            (other, None) if named(other).is_some_and(|(name, _)| name == "str") => Passing::Owned,
            _ => Passing::Shared,
        },
        _ => Passing::Owned,
    })
}

/// Adds to `parameters`, if scripts supply it.
fn input(
    typed: &PatType,
    Marks { is_lent, options }: Marks,
    owner: &Owner<'_>,
    parameters: &mut Vec<Parameter>,
) -> Result<Input> {
    let (written, index) = (&*typed.ty, parameters.len());
    let refuse = |reason| Err(Error::new_spanned(written, reason));
    let optional = inside(written, "Option");
    let referent = if let Type::Reference(reference) = ungrouped(written) { &reference.elem } else { written };
    let has_default = |inner: &Passing| *inner == Passing::Owned && options.has("default");
    let (outer, inner) = (passing(written)?, optional.map(passing).transpose()?.filter(|it| !has_default(it)));
    let is_context = named(referent).is_some_and(|(name, _)| name == "Context");
    let source = match (is_lent, is_context, options.has("rest")) {
        (true, ..) if matches!(outer, Passing::Shared | Passing::Exclusive) => Source::Lent,
        (true, ..) => return refuse("a `#[lent]` parameter is `&T` or `&mut T`"),
        (_, true, _) if outer == Passing::Exclusive => Source::Context,
        (_, true, _) => return refuse("take the context as `&mut Context`"),
        (.., true) if inside(written, "Vec").is_some() => Source::Rest(index),
        (.., true) => return refuse("a rest parameter is a `Vec`"),
        _ => Source::Argument(index),
    };
    let default = options
        .span("default")
        .map(|_| options.value("default").unwrap_or(quote!(::core::default::Default::default())));
    let default = default.map(|default| replace_self(default, owner.written));
    let input =
        Input { span: written.span(), source, passing: inner.unwrap_or(outer), is_nullable: inner.is_some(), default };
    if input.is_nullable || input.passing == Passing::Exclusive || source != Source::Argument(index) {
        options.forbid("default", "this parameter cannot have a default")?;
    }
    let (need, shown) = match source {
        Source::Rest(_) => (Need::Rest, inside(written, "Vec").unwrap_or(written)),
        Source::Argument(_) if optional.is_some() || input.default.is_some() => (Need::Optional, written),
        Source::Argument(_) => (Need::Required, written),
        _ => return Ok(input),
    };
    let name = if let Pat::Ident(binding) = &*typed.pat { names::camel_case(&binding.ident) } else { "_".into() };
    parameters.push(Parameter {
        name,
        type_name: names::type_name(shown, owner.name),
        need,
        is_named: options.has("named"),
    });
    Ok(input)
}

/// An `Option` before a required parameter is required too. Whatever stays optional may be named.
fn settle_needs(parameters: &mut [Parameter], inputs: &[Input], are_all_named: bool) -> Result<()> {
    let required = parameters.iter().rposition(|it| it.need == Need::Required).map_or(0, |last| last + 1);
    let count = parameters.len();
    let misplaced = |span: Span, reason| Err(Error::new(span, reason));
    gather(inputs.iter().map(|input| match input.source {
        Source::Rest(index) if index + 1 < count => misplaced(input.span, "a rest parameter must be the last"),
        Source::Argument(index) if index < required && input.default.is_some() => {
            misplaced(input.span, "a parameter with a default must come after the required ones")
        }
        _ => Ok(()),
    }))?;
    for (index, parameter) in parameters.iter_mut().enumerate() {
        parameter.need = if index < required { Need::Required } else { parameter.need };
        parameter.is_named = (parameter.is_named || are_all_named || index >= required) && parameter.need != Need::Rest;
    }
    Ok(())
}

fn check_owned(written: &FnArg, input: &Input) -> Result<()> {
    let is_reference = matches!(written, FnArg::Typed(typed) if matches!(ungrouped(&typed.ty), Type::Reference(_)));
    let is_supplied = matches!(input.source, Source::Argument(_) | Source::Rest(_));
    if is_supplied && input.passing == Passing::Owned && !is_reference {
        return Ok(());
    }
    let reason = "a function that answers a Future outlives its call: it takes owned arguments, and no `self`, `#[lent]` or `Context`";
    Err(Error::new(input.span, reason))
}

/// The expression will stand in another type's `impl` block.
fn replace_self(tokens: TokenStream, owner: &Type) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(ident) if ident == "Self" => owner.to_token_stream(),
        TokenTree::Group(group) => {
            Group::new(group.delimiter(), replace_self(group.stream(), owner)).into_token_stream()
        }
        other => other.into_token_stream(),
    };
    tokens.into_iter().map(replace).collect()
}
