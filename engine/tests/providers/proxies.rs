//! Types that are described at run time.

use std::sync::LazyLock;

use protos::{
    ConversionError, Converted, Engine, FromScript, Function, Incoming, IntoScript, OnError, Outgoing, ProxyField,
    ProxyType,
};

/// A ring of numbers, in which a key is an index.
struct Ring(Vec<i32>);

static LINK: LazyLock<ProxyType> = LazyLock::new(|| {
    let mut link = ProxyType::new("Link");
    link.add_field("number", Number);
    link.add_field("next", Next);
    link
});

struct Number;

impl ProxyField for Number {
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        out.lent::<Ring>()?.0[key as usize].into_script(out)
    }

    fn set(&self, key: u64, mut value: Incoming<'_, '_>) -> Result<(), ConversionError> {
        let Sum(sum) = value.read()?;
        value.lent_mut::<Ring>()?.0[key as usize] = sum;
        Ok(())
    }
}

struct Next;

impl ProxyField for Next {
    fn get<'s>(&self, key: u64, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        LINK.with_key((key + 1) % out.lent::<Ring>()?.0.len() as u64).into_script(out)
    }

    fn set(&self, _: u64, value: Incoming<'_, '_>) -> Result<(), ConversionError> {
        Err(ConversionError::new(format!("link {} cannot move", LINK.key_of(value)?)))
    }
}

/// Of all the Integers in any data.
struct Sum(i32);

impl FromScript<'_> for Sum {
    fn from_script(mut value: Incoming<'_, '_>) -> Result<Sum, ConversionError> {
        let parts = match value.family() {
            protos::Family::Array => value.elements_with(Sum::from_script)?,
            protos::Family::Map | protos::Family::Object => {
                value.entries_with(|mut key| key.read::<String>(), |_, value| Sum::from_script(value))?
            }
            _ => return value.read().map(Sum),
        };
        Ok(Sum(parts.iter().map(|part| part.0).sum()))
    }
}

/// What `body` answers, as text, or its error's message, when `link` has this key in a ring of 1 and 2.
fn run(key: u64, body: &str) -> String {
    let mut engine = Engine::builder().on_error(OnError::Continue).build().unwrap();
    let script = format!(r#"Text: import("std:text/string"); (link) => Text.of((() => {{ {body} }})())"#);
    let function: Function = engine.eval_as(script).unwrap();
    let outcome = engine.lend(&mut Ring(vec![1, 2]), |engine| engine.call(&function, (LINK.with_key(key),)));
    outcome.unwrap_or_else(|error| error.message().into())
}

#[test]
fn slots_reach_what_is_lent() {
    assert_eq!(run(0, "for(i, 0, 100000) { link.number = link.number + link.next.number }; link.number"), "200001");
    assert_eq!(run(0, "[link == link.next, link == link.next.next]"), "[false, true]");
    assert_eq!(run(0, r#"link.number = [1, { a: 2 }, %{ "b": [3] }]; link.number"#), "6");
}

#[test]
fn a_cycle_of_proxies_is_printed_once() {
    assert_eq!(run(0, "link"), "Link{number: 1, next: Link{number: 2, next: <cycle>}}");
}

#[test]
fn failures_name_the_slot_and_the_part() {
    for (key, body, expected) in [
        (0, "link.next = link.next", "cannot assign `next`: link 1 cannot move"),
        (0, "link.next = 1", "cannot assign `next`: expected Link, found an Integer"),
        (0, r#"link.number = [0, { a: %{ "b": null } }]"#, r#"found `null` at `[1].a["b"]`"#),
        (0, "link.number = %{ 1: 1 }", "(in the key 1)"),
        (0, "all: [0]; all[0] = all; link.number = all", "contains itself"),
        (7, "link.number", "`number` panicked"),
    ] {
        let message = run(key, body);
        assert!(message.contains(expected), "{body}: {message}");
    }
}

#[test]
fn a_proxy_needs_its_loan() {
    let mut engine = Engine::new();
    let read: Function = engine.eval_as("(link) => link.number").unwrap();
    let error = engine.call::<i32>(&read, (LINK.with_key(0),)).unwrap_err();
    assert!(error.message().contains("is not lent now"), "{error}");
}
