//! Each Rust type, on its way in and out.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

use protos::{
    BigInt, ConversionError, Converted, Engine, ErrorKind, FromScript, Function, Incoming, IntoScript, Number, Object,
    Outgoing, Result, ToScript,
};

use crate::support::{assert_fails, with_each_engine};

/// `value` must arrive as what `literal` evaluates to, by value and by reference, and `literal` must read as `value`.
#[track_caller]
fn both_ways<T>(engine: &mut Engine, value: T, literal: &str) -> Result<()>
where
    T: IntoScript + ToScript + for<'a> FromScript<'a> + PartialEq + Debug,
{
    assert_eq!(engine.eval_as::<T>(literal)?, value);
    let show: Function = engine.eval_as(r#"(x) => { import("std:text/string").of([x]) }"#)?;
    let expected = engine.eval(literal)?;
    let expected: String = engine.call(&show, (expected,))?;
    assert_eq!(engine.call::<&str>(&show, (&value,))?, expected);
    assert_eq!(engine.call::<&str>(&show, (value,))?, expected);
    Ok(())
}

#[track_caller]
fn refuses<T: for<'a> FromScript<'a> + Debug>(engine: &mut Engine, literal: &str, words: &str) {
    assert_fails(engine.eval_as::<T>(literal), ErrorKind::Conversion, words);
}

#[test]
fn integers_are_checked_at_both_ends_of_their_range() {
    macro_rules! check {
        ($engine:ident: $($type:ty),*) => {$(
            let (least, most) = (<$type>::MIN, <$type>::MAX);
            both_ways($engine, least, &least.to_string())?;
            both_ways($engine, most, &most.to_string())?;
            for outside in [BigInt::from(least) - 1, BigInt::from(most) + 1] {
                let outside: BigInt = outside;
                let words = format!("expected an Integer from {least} to {most}, found {outside}");
                refuses::<$type>($engine, &outside.to_string(), &words);
            }
            refuses::<$type>($engine, "1.0", "expected an Integer, found a Float");
        )*};
    }
    with_each_engine(|engine| {
        check!(engine: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
        refuses::<i64>(engine, "1 << 100000", "far outside");
        both_ways(engine, BigInt::from(-3) << 200, "-3 << 200")?;
        refuses::<BigInt>(engine, "1 / 2", "found a Fraction");
        assert_eq!(engine.new_value(BigInt::from(7))?.as_i64(), Some(7));
        Ok(())
    });
}

#[test]
fn floats_take_any_real() {
    with_each_engine(|engine| {
        both_ways(engine, 0.1f64, "0.1")?;
        both_ways(engine, -2.5f32, "-2.5")?;
        assert_eq!(engine.eval_as::<(f64, f64, f32)>("[3, 1 / 3, 1 / 4]")?, (3.0, 1.0 / 3.0, 0.25));
        // Only the lowest bit says that this is past half way.
        assert_eq!(engine.eval_as::<f64>("(1 << 200) + (1 << 147) + 1")?, 2f64.powi(200).next_up());
        refuses::<f64>(engine, "Complex(1, 1)", "expected a real Number, found a Complex");
        refuses::<f32>(engine, "null", "found `null`");
        Ok(())
    });
}

#[test]
fn a_number_keeps_its_family() {
    with_each_engine(|engine| {
        both_ways(engine, Number::Int(2), "2")?;
        both_ways(engine, Number::Float(2.0), "2.0")?;
        both_ways(engine, -Number::Int(i64::MIN), "1 << 63")?;
        both_ways(engine, Number::ratio(2.into(), (-6).into()).unwrap(), "-1 / 3")?;
        assert_eq!(engine.eval_as::<Number>("-2 / 6")?.to_ratio(), Some(((-1).into(), 3.into())));
        assert_eq!(Number::ratio(1.into(), 0.into()), None);
        Ok(())
    });
}

#[test]
fn booleans_strings_and_null() {
    with_each_engine(|engine| {
        both_ways(engine, (), "null")?;
        both_ways(engine, true, "true")?;
        both_ways(engine, false, "false")?;
        both_ways(engine, None::<bool>, "null")?;
        both_ways(engine, Some(false), "false")?;
        for text in ["", "a", "é🦀", &"long ".repeat(200)] {
            both_ways(engine, text.to_owned(), &format!("\"{text}\""))?;
        }
        assert_eq!(engine.eval_as::<Vec<&str>>(r#"["a" + "b", "c"]"#)?, ["ab", "c"]);
        refuses::<bool>(engine, "null", "expected `true` or `false`, found `null`");
        refuses::<Option<String>>(engine, "1", "expected a String, found an Integer");
        refuses::<Object>(engine, "\"text\"", "expected an object, found a String");
        Ok(())
    });
}

#[test]
fn sequences_and_tuples() {
    with_each_engine(|engine| {
        both_ways(engine, Vec::<i64>::new(), "[]")?;
        both_ways(engine, vec![vec![Some("ab".to_owned())], vec![None]], r#"[["ab"], [null]]"#)?;
        both_ways(engine, [1.5, 2.5], "[1.5, 2.5]")?;
        both_ways(engine, (1, "ab".to_owned(), (true,)), r#"[1, "ab", [true]]"#)?;
        let slice = engine.new_value(&["x", "yz"][..])?;
        assert_eq!(engine.convert::<(&str, &str)>(slice)?, ("x", "yz"));
        assert_eq!(engine.eval_as::<Vec<i64>>(r#"List: import("std:collections/list"); List(1, 2)"#)?, [1, 2]);
        assert_eq!(engine.eval_as::<Vec<u8>>(r#"Encoding.UTF8.encode("é")"#)?, "é".as_bytes());
        refuses::<Vec<i64>>(engine, "1", "expected an Array or a List, found an Integer");
        refuses::<Vec<(u8, u8)>>(engine, "[[1, 2], [null, 4]]", "found `null` at `[1][0]`");
        refuses::<(u8, u8)>(engine, "[1, 2, 3]", "expected an Array of size 2, found one of size 3");
        refuses::<[u8; 2]>(engine, "[1]", "found one of size 1");
        Ok(())
    });
}

#[test]
fn maps() {
    with_each_engine(|engine| {
        both_ways(engine, HashMap::from([("hp".to_owned(), vec![1])]), r#"%{ "hp": [1] }"#)?;
        both_ways(engine, BTreeMap::from([(1, true), (2, false)]), "%{ 1: true; 2: false }")?;
        let large: HashMap<String, usize> = (0..500).map(|n| (format!("key {n}"), n)).collect();
        let map = engine.new_value(&large)?;
        assert_eq!(engine.send::<usize>(&map, "remove", ("key 7",))?, 7);
        assert_eq!(engine.convert::<BTreeMap<&str, usize>>(&map)?.len(), 499);
        refuses::<HashMap<String, u8>>(engine, "[]", "expected a Map, found an Array");
        refuses::<HashMap<String, u8>>(engine, r#"%{ "hp": 1.5 }"#, r#"found a Float at `["hp"]`"#);
        refuses::<HashMap<String, u8>>(engine, "%{ 7: 1 }", "expected a String, found an Integer (in the key 7)");
        Ok(())
    });
}

#[derive(Debug, PartialEq)]
struct Tree {
    size: u8,
    branches: Vec<Tree>,
}

impl FromScript<'_> for Tree {
    fn from_script(mut value: Incoming<'_, '_>) -> Result<Tree, ConversionError> {
        Ok(Tree { size: value.slot("size")?, branches: value.slot("branches")? })
    }
}

impl IntoScript for Tree {
    fn into_script<'s>(self, out: &mut Outgoing<'s>) -> Result<Converted<'s>, ConversionError> {
        assert!(self.size > 0, "an empty tree");
        let slots = [("size", self.size.into_script(out)?), ("branches", self.branches.into_script(out)?)];
        out.object(&slots)
    }
}

#[test]
fn a_host_converts_its_own_types() {
    let tree = |size| Tree { size: 2, branches: vec![Tree { size, branches: Vec::new() }] };
    with_each_engine(|engine| {
        let grow: Function = engine.eval_as("(name, tree) => { tree.branches[0].size = 9; tree }")?;
        assert!(catch_unwind(AssertUnwindSafe(|| engine.call::<()>(&grow, ("oak", tree(0))))).is_err());
        assert_eq!(engine.call::<Tree>(&grow, ("oak", tree(1)))?, tree(9));
        refuses::<Tree>(engine, "{ size: 1; branches: [{ size: -1 }] }", "found -1 at `.branches[0].size`");
        refuses::<Tree>(engine, "{ size: 1 }", "expected an object with a slot `branches`");
        refuses::<Tree>(engine, "t: { size: 1; branches: null }; t.branches = [t]; t", "contains itself");
        Ok(())
    });
}
