//! The readers of JSON, numbers, templates and encoded text, against other implementations.
//!
//! The first byte picks the reader, and the second is its option.

use std::cell::Cell;

use protos::{BigInt, Bytes, Engine, ErrorKind, FromScript, IntoArgs, Object, OnError};
use serde_json::Value as Json;

const READERS: [fn(&mut Readers, u8, &[u8]); 7] = [json, json, numbers, template, search, base64, encoded];

struct Readers {
    engine: Engine,
    module: Object,
}

impl Readers {
    fn new() -> Readers {
        let builder = Engine::builder().jit(false).on_error(OnError::Continue).max_memory(4 << 20);
        let mut engine = builder.app_module("app:data", include_str!("data.protos")).build().unwrap();
        Readers { module: engine.load("app:data").unwrap(), engine }
    }

    /// The answer, or the message of the script's Error.
    fn ask<T: for<'a> FromScript<'a>>(&mut self, name: &str, args: impl IntoArgs) -> Result<T, String> {
        let module = self.module.clone();
        self.send(&module, name, args)
    }

    fn send<T: for<'a> FromScript<'a>>(&mut self, to: &Object, name: &str, args: impl IntoArgs) -> Result<T, String> {
        self.engine.send(to, name, args).map_err(|error| {
            assert!(matches!(error.kind(), ErrorKind::Runtime | ErrorKind::Limit), "{error}");
            error.message().into()
        })
    }

    fn library(&mut self, name: &str) -> Object {
        self.engine.get(&self.module, name).unwrap()
    }
}

pub fn run(input: &[u8]) {
    thread_local!(static KEPT: Cell<Option<Readers>> = const { Cell::new(None) });
    let [reader, option, rest @ ..] = input else { return };
    let mut readers = KEPT.take().unwrap_or_else(Readers::new);
    READERS[usize::from(*reader) % READERS.len()](&mut readers, *option, rest);
    KEPT.set(Some(readers));
}

fn json(readers: &mut Readers, option: u8, input: &[u8]) {
    let text = &*String::from_utf8_lossy(input);
    let scalars: Vec<char> = text.chars().collect();
    let chunks: Vec<String> = scalars.chunks(usize::from(option % 8) + 1).map(String::from_iter).collect();
    let events = readers.ask::<String>("events", (chunks,));
    assert_eq!(events.as_ref().ok(), readers.ask("events", ([text],)).ok().as_ref(), "cutting the text matters");
    let tree = readers.ask("tree", (text,));
    assert_eq!(tree.is_ok(), events.is_ok(), "trees and events disagree");
    let unmarked = text.strip_prefix('\u{feff}').unwrap_or(text);
    for (text, found) in [(text, events), (text, tree), (unmarked, readers.ask("plain", (text,)))] {
        match (found, serde_json::from_str::<Json>(text)) {
            (Ok(found), Ok(expected)) => assert!(is_same(&serde_json::from_str(&found).unwrap(), &expected), "{found}"),
            (Err(why), Ok(_)) => assert!(why.contains("repeated"), "good JSON was refused: {why}"),
            (Ok(_), Err(why)) => {
                let is_its_own_limit = ["out of range", "recursion"].iter().any(|it| why.to_string().contains(it));
                assert!(is_its_own_limit, "bad JSON was accepted: {why}");
            }
            (Err(_), Err(_)) => {}
        }
    }
}

fn is_same(left: &Json, right: &Json) -> bool {
    match (left, right) {
        (Json::Number(left), Json::Number(right)) => left.as_f64() == right.as_f64(),
        (Json::Array(left), Json::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(left, right)| is_same(left, right))
        }
        (Json::Object(left), Json::Object(right)) => {
            left.keys().eq(right.keys()) && left.values().zip(right.values()).all(|(left, right)| is_same(left, right))
        }
        _ => left == right,
    }
}

fn numbers(readers: &mut Readers, option: u8, input: &[u8]) {
    let (text, radix, library) =
        (&*String::from_utf8_lossy(input), u32::from(option % 35) + 2, readers.library("Text"));
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let expected = BigInt::parse_bytes(input, radix).filter(|_| digits.chars().all(|digit| digit.is_digit(radix)));
    assert_eq!(readers.send(&library, "parseInteger", (text, radix)), Ok(expected), "an Integer was misread");
    if let Some((read, again)) = readers.ask::<Option<(f64, f64)>>("float", (text,)).unwrap() {
        assert_eq!(read.to_bits(), again.to_bits(), "a Float does not survive being written");
        if !text.starts_with(['+', '.'])
            && text.contains(['.', 'e'])
            && let Ok(literal) = readers.engine.eval_as::<f64>(text)
        {
            assert_eq!(literal, read, "a literal was misread");
        }
    }
}

fn template(readers: &mut Readers, option: u8, input: &[u8]) {
    let Some((picks, text)) = input.split_at_checked(usize::from(option % 4)) else { return };
    _ = readers.ask::<String>("format", (&*String::from_utf8_lossy(text), picks));
}

fn search(readers: &mut Readers, option: u8, input: &[u8]) {
    let Some((part, text)) = input.split_at_checked(usize::from(option % 4) + 1) else { return };
    let (part, text) = (&*String::from_utf8_lossy(part), &*String::from_utf8_lossy(text));
    let index = text.find(part).map(|offset| text[..offset].chars().count());
    let expected = (index, text.split(part).map(String::from).collect::<Vec<_>>(), text.replace(part, "é"));
    assert_eq!(readers.ask("search", (text, part)), Ok(expected), "a search went wrong");
    assert_eq!(readers.ask::<String>("scalars", (text,)).as_deref(), Ok(text), "indexing went wrong");
}

fn base64(readers: &mut Readers, _: u8, input: &[u8]) {
    let (text, library) = (String::from_utf8_lossy(input), readers.library("Base64"));
    if let Ok(bytes) = readers.send::<Bytes>(&library, "decode", (&*text,)) {
        assert_eq!(
            readers.send::<String>(&library, "encode", (bytes,)).as_deref(),
            Ok(&*text),
            "two texts decode alike"
        );
    }
    let encoded: String = readers.send(&library, "encode", (Bytes(input.into()),)).unwrap();
    assert_eq!(readers.send(&library, "decode", (encoded,)), Ok(Bytes(input.into())), "bytes were lost");
}

fn encoded(readers: &mut Readers, option: u8, input: &[u8]) {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        let (pairs, odd) = input.as_chunks();
        String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok().filter(|_| odd.is_empty())
    };
    let expected = match option % 4 {
        0 => String::from_utf8(input.into()).ok(),
        1 => utf16(u16::from_le_bytes),
        2 => utf16(u16::from_be_bytes),
        _ => Some(input.iter().copied().map(char::from).collect()),
    };
    let expected = expected.as_deref().map(|text| text.strip_prefix('\u{feff}').unwrap_or(text));
    let found = readers.ask::<String>("decode", (option % 4, Bytes(input.into())));
    assert_eq!(found.ok().as_deref(), expected, "text was misread");
    let lines =
        expected.map(|text| text.replace("\r\n", "\n").split_terminator(['\r', '\n']).map(String::from).collect());
    let chunks: Vec<Bytes> = input.chunks(usize::from(option / 4) + 1).map(|chunk| Bytes(chunk.into())).collect();
    assert_eq!(readers.ask::<Vec<String>>("lines", (option % 4, chunks)).ok(), lines, "lines were misread");
}

pub fn seeds(_: &[String]) -> Vec<Vec<u8>> {
    let texts = [
        r#"{"a": [1, -2.5e-3, true, null], "b\n\u00e9\ud83d\ude00": {"c": "ñ", "": 12345678901234567890123}}"#,
        "-12345678901234567890123",
        "1.7976931348623157e308",
        "ab {:*^+#012.3e} {1:>0$x} {:.*} {{",
        "b3JjPz4",
        "\u{feff}añ\r\n名\r😀\n",
    ];
    let inputs = |text: &'static str| (0..28).map(move |n| [&[n / 4, n % 4], text.as_bytes()].concat());
    texts.into_iter().flat_map(inputs).collect()
}
