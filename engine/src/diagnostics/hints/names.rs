//! Bare names that are nowhere.

use super::{IMPORT_LIST, IMPORT_TEXT, slots, spelling};
use crate::diagnostics::site::Site;
use crate::diagnostics::text;
use crate::heap::{Name, Value};
use crate::syntax::ast::Expr;
use crate::vm::Vm;

const RESERVED_WORDS: [&str; 5] = ["this", "context", "true", "false", "null"];

pub fn unknown(vm: &Vm, name: &str, this: Option<Value>, site: Site<'_>) -> Option<String> {
    unquoted_key(name, site)
        .or_else(|| created_elsewhere(name, site))
        .or_else(|| habit(name))
        .or_else(|| nearest(vm, name, this, site).map(|meant| format!("did you mean `{meant}`?")))
}

pub fn unassignable(vm: &mut Vm, name: Name, this: Option<Value>, site: Site<'_>) -> String {
    let value =
        site.exprs().find_map(|expr| if let Expr::Assign { value, .. } = expr { site.quote(value) } else { None });
    let creation = format!("{}: {}", text::name(name.as_str()), value.as_deref().unwrap_or("..."));
    if this.is_some_and(|this| vm.lookup(this, name).is_some()) {
        return slots::inherited("this", name);
    }
    created_elsewhere(name.as_str(), site)
        .unwrap_or_else(|| slots::create_or_respell(&creation, nearest(vm, name.as_str(), this, site)))
}

fn nearest(vm: &Vm, name: &str, this: Option<Value>, site: Site<'_>) -> Option<String> {
    let scopes = site.module.scopes(vm.realm);
    let mut slots: Vec<Name> = scopes.flat_map(|scope| scope.shape().names()).collect();
    slots.extend(this.into_iter().flat_map(|this| spelling::slot_names(vm.realm, this)));
    let candidates = site.locals().into_iter().chain(slots.iter().map(Name::as_str)).chain(RESERVED_WORDS);
    spelling::nearest(name, candidates).map(String::from)
}

/// `%{ hp: 1 }`
fn unquoted_key(name: &str, site: Site<'_>) -> Option<String> {
    let ast = site.ast();
    let maps =
        ast.exprs.iter().filter_map(|expr| if let Expr::Map { entries, .. } = expr { Some(entries) } else { None });
    let mut entries = maps.flat_map(|entries| entries.of(&ast.sequences).chunks(2));
    let entry = entries.find(|entry| ast.span(entry[0]) == site.span)?;
    let (name, value) = (text::name(name), site.quote(entry[1]).unwrap_or("...".into()));
    Some(format!("the key of a map is an expression: for a String, write `\"{name}\": {value}`"))
}

/// The name is created further on, or in a block of the same function.
fn created_elsewhere(name: &str, site: Site<'_>) -> Option<String> {
    let mut creations = site.nearby_scopes().flat_map(|scope| site.creations(scope).map(move |found| (scope, found)));
    let (scope, (_, item)) = creations.find(|&(_, (created, _))| created == name)?;
    let (name, line) = (text::name(name), site.line(item));
    if site.is_inside(scope) {
        let is_later = site.ast().span(item).start > site.span.start;
        return is_later.then(|| format!("`{name}` is not created until line {line}: move that before this"));
    }
    Some(format!(
        "the `{name}` of line {line} is local to its block: write `{name}: null` before the block, and `{name} = ...` in it"
    ))
}

/// What to write for a word that means something in Lua, JavaScript, Python or Rust.
pub fn habit(name: &str) -> Option<String> {
    Some(match name {
        "nil" | "None" | "undefined" => "write `null`".into(),
        "self" => "write `this`".into(),
        "else" => "`else` must be on the line of the `}` before it: `} else {`".into(),
        "until" => "`until` must be on the line of the `}` before it: `{ ... } until(done)`; to test first, write \
                    `while(!done) { ... }`"
            .into(),
        "if" | "while" => format!("write `{name}(condition) {{`, with one condition and the `{{` on the same line"),
        "for" => "write `for(x in xs) {` or `for(i, 0, n) {`, with the `{` on the same line".into(),
        "break" => "there is no `break`: put the loop in a function and `return` a value, or test a flag, as in \
                    `while(!done) { ... }`"
            .into(),
        "continue" => "there is no `continue`: put the rest of the body in `if(!skip) { ... }`".into(),
        "return" => {
            "`return` needs a value on the same line: write `return null`, or for a map `return (%{ ... })`".into()
        }
        "try" | "catch" | "pcall" => "write `Error.handle(() => { ... }, (error) => { ... })`".into(),
        "throw" | "raise" => "write `Error { message: \"...\" }.signal()`".into(),
        "require" => "write `import(\"./file.protos\")`".into(),
        "console" | "println" => "write `print(x)`".into(),
        "len" => "write `xs.size()`".into(),
        "pairs" | "ipairs" => "write `for(x in xs) { ... }`".into(),
        "tostring" | "str" => format!("{IMPORT_TEXT}, write `Text.of(x)`"),
        "Math" | "math" => format!("import it first: `{name}: import(\"math:scalar\")`"),
        "Text" => format!("import it first, {IMPORT_TEXT}"),
        "List" => format!("import it first, {IMPORT_LIST}"),
        _ => return None,
    })
}
