//! Slots that a receiver lacks, or that do not hold what a send needs.

use super::{IMPORT_LIST, IMPORT_TEXT, spelling, values};
use crate::diagnostics::site::Site;
use crate::diagnostics::text;
use crate::heap::{Name, Tag, Value};
use crate::syntax::ast::Expr;
use crate::vm::{Realm, Vm};

/// A read or a send as it was written.
struct Access {
    receiver: String,
    /// Nothing, for a read.
    arguments: Option<String>,
}

impl Access {
    fn at(site: Option<Site<'_>>, name: &str) -> Access {
        let quoted = site.and_then(|site| {
            let (receiver, args) = site.access(name)?;
            Some(Access {
                receiver: site.quote_operand(receiver).unwrap_or("x".into()),
                arguments: args.map(|args| site.quote_arguments(args).unwrap_or("...".into())),
            })
        });
        quoted.unwrap_or(Access { receiver: "x".into(), arguments: Some("...".into()) })
    }

    fn arguments(&self) -> &str {
        self.arguments.as_deref().unwrap_or_default()
    }

    fn send(&self, selector: &str) -> String {
        format!("`{}.{selector}({})`", self.receiver, self.arguments())
    }

    /// As a library's function, which takes its subject first.
    fn call(&self, function: &str) -> String {
        let comma = if self.arguments().is_empty() { "" } else { ", " };
        format!("`{function}({}{comma}{})`", self.receiver, self.arguments())
    }
}

pub fn missing(realm: &Realm, name: &str, receiver: Value, site: Option<Site<'_>>) -> Option<String> {
    let misspelling = || {
        let names = spelling::slot_names(realm, receiver);
        spelling::nearest(name, names.iter().map(Name::as_str))
            .map(|meant| format!("did you mean `{}`?", text::name(meant)))
    };
    let receiver_expr = site.and_then(|site| site.access(name)).map(|(receiver, _)| receiver);
    let access = Access::at(site, name);
    habit(name, receiver.tag(), &access)
        .or_else(|| {
            let (written, key) = (&access.receiver, text::name(name));
            let advice = format!("the entries of a Map are not slots: write `{written}[\"{key}\"]`");
            (access.arguments.is_none() && has_key(receiver, name)).then_some(advice)
        })
        .or_else(misspelling)
        .or_else(|| {
            let is_new_object = site?.ast().expr(receiver_expr?) == Expr::This && site?.is_in_object_body();
            let advice = "in an object literal, `this` is the new object: before the literal, write";
            is_new_object.then(|| format!("{advice} `outer: this`, and use `outer.{}`", text::name(name)))
        })
        .or_else(|| values::uncalled(receiver, receiver_expr, site?))
        .or_else(|| {
            let written = site?.quote_operand(receiver_expr?).filter(|text| receiver.is_null() && text != "null")?;
            Some(format!("`{written}` is `null` here; if it may be, test it first: `if({written} != null) {{ ... }}`"))
        })
}

/// What to write for `receiver.name(...)`, if that is a method of other languages. `family` names its prototype.
pub fn member_habit(family: &str, receiver: &str, name: &str) -> Option<String> {
    let tag = match family {
        "Array" => Tag::Array,
        "Bytes" => Tag::Bytes,
        "List" => Tag::List,
        "Map" => Tag::Map,
        "String" => Tag::Str,
        _ => Tag::Object,
    };
    habit(name, tag, &Access { receiver: receiver.into(), arguments: Some("...".into()) })
}

/// A method that the collections or Strings of other languages have.
fn habit(name: &str, family: Tag, access: &Access) -> Option<String> {
    use Tag::{Array, Bytes, IdentityMap, List, Map, Str};
    let written = &access.receiver;
    Some(match (family, name) {
        (Array | List | Bytes | Map | IdentityMap | Str, "length" | "len" | "count") => {
            format!("write `{written}.size()`")
        }
        (Array | List | Bytes | Map | IdentityMap, "forEach") => format!("write {}", access.send("each")),
        (Array, "push" | "append" | "add") => {
            format!("an Array has a fixed size: {IMPORT_LIST}, make it a `List(...)` and write {}", access.send("add"))
        }
        (Array, "pop" | "insert" | "remove" | "clear") => {
            format!("an Array has a fixed size: {IMPORT_LIST}, make it a `List(...)`")
        }
        (Array, "map" | "filter" | "reduce" | "sort" | "findIndex") => {
            let call = access.call(&format!("Arrays.{name}"));
            format!("with `Arrays: import(\"std:collections/array\")`, write {call}")
        }
        (List | Bytes, "push" | "append") => format!("write {}", access.send("add")),
        (List, "pop") => format!("write {}", access.send("removeLast")),
        (Map | IdentityMap, "get") => format!("write `{written}[{}]`", access.arguments()),
        (Map | IdentityMap, "has" | "contains") => format!("write {}", access.send("containsKey")),
        (Str, "split" | "trim" | "slice" | "indexOf" | "contains" | "startsWith" | "endsWith" | "replace")
        | (Str, "repeat" | "upper" | "lower" | "format") => {
            format!("{IMPORT_TEXT}, write {}", access.call(&format!("Text.{name}")))
        }
        (_, "toString") => format!("{IMPORT_TEXT}, write `Text.of({written})`"),
        _ => return None,
    })
}

fn has_key(map: Value, name: &str) -> bool {
    let is_name = |key: Value| key.as_str().is_some_and(|key| key.as_str() == name);
    map.as_map().is_some_and(|map| map.iter().any(|(key, _)| is_name(key)))
}

/// `this.hp = 1`
pub fn not_local(vm: &mut Vm, name: Name, receiver: Value, site: Site<'_>) -> Option<String> {
    let object = receiver.as_object().filter(|object| object.is_open())?;
    let (target, value) = site.exprs().find_map(|expr| match expr {
        Expr::AssignMember { object, value, .. } => Some((site.quote_operand(object), site.quote(value))),
        _ => None,
    })?;
    let (target, value) = (target.unwrap_or("x".into()), value.unwrap_or("...".into()));
    let creation = format!("{target}.{}: {value}", text::name(name.as_str()));
    if vm.lookup(receiver, name).is_some() {
        return Some(inherited(&target, name));
    }
    let names = object.shape().names();
    Some(create_or_respell(&creation, spelling::nearest(name.as_str(), names.iter().map(Name::as_str)).map(text::name)))
}

pub fn inherited(target: &str, name: Name) -> String {
    let slot = format!("{target}.{}", text::name(name.as_str()));
    format!("`=` never writes to an inherited slot: give the object its own once, as in `init`, with `{slot}: {slot}`")
}

pub fn create_or_respell(creation: &str, meant: Option<String>) -> String {
    match meant {
        Some(meant) => format!("did you mean `{meant}`? To create a new slot, write `{creation}`"),
        None => format!("`=` only changes a slot that exists: to create one, write `{creation}`"),
    }
}

/// `lib.Thing(1)`
pub fn not_a_method(name: &str, found: Value, site: Site<'_>) -> Option<String> {
    site.access(name)?;
    let access = Access::at(Some(site), name);
    let member = format!("{}.{}", access.receiver, text::name(name));
    Some(if found.is(Tag::Object) {
        format!("to call what the slot holds, read it first: `({member})({})`", access.arguments())
    } else {
        format!("to read the slot, leave out the parentheses: `{member}`")
    })
}
