//! Rust's names, types and doc comments, as a script's author would read them.

use syn::ext::IdentExt;
use syn::{Attribute, Expr, ExprLit, GenericArgument, Ident, Lit, PathArguments, Type, TypeParamBound};

/// Leading underscores stay.
pub fn camel_case(ident: &Ident) -> String {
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

pub fn doc(attributes: &[Attribute]) -> String {
    let line = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) if attribute.path().is_ident("doc") => Some(text.value()),
        _ => None,
    };
    let lines: Vec<String> = attributes.iter().filter_map(line).collect();
    lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n").trim().into()
}

/// Looks through parentheses, and the invisible ones that `macro_rules!` puts around a type.
pub fn ungrouped(written: &Type) -> &Type {
    match written {
        Type::Group(group) => ungrouped(&group.elem),
        Type::Paren(parenthesised) => ungrouped(&parenthesised.elem),
        other => other,
    }
}

/// The last name of a path, and the types in its angle brackets.
pub fn named(written: &Type) -> Option<(String, Vec<&Type>)> {
    let last = match ungrouped(written) {
        Type::Path(path) => path.path.segments.last()?,
        Type::ImplTrait(bounded) => bounded.bounds.iter().find_map(|bound| match bound {
            TypeParamBound::Trait(bound) => bound.path.segments.last(),
            _ => None,
        })?,
        _ => return None,
    };
    let PathArguments::AngleBracketed(list) = &last.arguments else {
        return Some((last.ident.to_string(), Vec::new()));
    };
    let types = list.args.iter().filter_map(|argument| match argument {
        GenericArgument::Type(argument) => Some(argument),
        _ => None,
    });
    Some((last.ident.to_string(), types.collect()))
}

/// `T`, if `written` is `wrapper<T>`.
pub fn inside<'a>(written: &'a Type, wrapper: &str) -> Option<&'a Type> {
    named(written).filter(|(name, _)| name == wrapper)?.1.first().copied()
}

/// `own_name` stands for `Self`.
pub fn type_name(written: &Type, own_name: &str) -> String {
    let of = |part: &Type| type_name(part, own_name);
    let list = |parts: &mut dyn Iterator<Item = &Type>| parts.map(of).collect::<Vec<_>>().join(", ");
    let (name, parts) = match ungrouped(written) {
        Type::Reference(reference) => return of(&reference.elem),
        Type::Slice(slice) => return format!("Array<{}>", of(&slice.elem)),
        Type::Array(array) => return format!("Array<{}>", of(&array.elem)),
        Type::Tuple(tuple) if tuple.elems.is_empty() => return "null".into(),
        Type::Tuple(tuple) => return format!("[{}]", list(&mut tuple.elems.iter())),
        other => named(other).unwrap_or_default(),
    };
    let is_integer = name.strip_prefix(['i', 'u']).is_some_and(|width| width == "size" || width.parse::<u8>().is_ok());
    match (name.as_str(), &parts[..]) {
        ("Result" | "Serde" | "Ref" | "RefMut", [first, ..]) => of(first),
        ("Option", [only]) => format!("{}?", of(only)),
        ("Vec", [only]) => format!("Array<{}>", of(only)),
        ("HashMap" | "BTreeMap", [key, value, ..]) => format!("Map<{}, {}>", of(key), of(value)),
        ("Self", _) => own_name.into(),
        ("bool", _) => "Boolean".into(),
        ("f32" | "f64", _) => "Float".into(),
        ("str" | "char", _) => "String".into(),
        ("Function", _) => "Closure".into(),
        ("Value", _) => "Any".into(),
        _ if is_integer || name == "BigInt" => "Integer".into(),
        _ => name,
    }
}
