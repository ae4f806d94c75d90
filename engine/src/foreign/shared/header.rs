//! Has the C compiler check `include/protos.h` against the Rust declarations, so that the two cannot drift.

use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use super::abi::{self, Api, Call, Field, Function, Future, Library, Module, Parameter, Provider, Tracer, Type};
use crate::convert::machine::{Access, Borrow, Family};
use crate::foreign::signature::Role;
use crate::heap::{Tag, Value};

type Facts = Vec<(String, usize)>;

macro_rules! layouts {
    ($($rust:ident = $c:ident: $($field:ident)*;)*) => {{
        let mut facts = Facts::new();
        $(
            // This does not compile if a field is left out.
            let _ = |$rust { $($field: _),* }: &$rust| ();
            facts.push((format!("sizeof({})", stringify!($c)), size_of::<$rust>()));
            $(facts.push((format!("offsetof({}, {})", stringify!($c), stringify!($field)), offset_of!($rust, $field)));)*
        )*
        facts
    }};
}

macro_rules! numbers {
    ($($prefix:literal $owner:ident: $($name:ident)*;)*) => {
        [$($((format!("PROTOS_{}{}", $prefix, stringify!($name).to_uppercase()), $owner::$name as usize),)*)*]
    };
}

#[test]
fn the_header_agrees_with_the_engine() {
    let mut facts = layouts! {
        Call = protos_call: api engine engine_id session receiver arguments may_call_back;
        Borrow = protos_borrow: data count end;
        Future = protos_future: data poll finish drop;
        Tracer = protos_tracer: api engine_id context reroot;
        Api = protos_api: new_error error_kind error_message clone_error free_error family describe brief is_function
            text bytes elements ratio pairs slot check_room name new_text new_bytes new_ratio new_array new_map
            new_object keep release pin new_host borrow pack unpack lend loan_count end_loans prepare charge invoke get set
            spawn clone_waker wake free_waker;
        Parameter = protos_parameter: name type_name flags;
        Function = protos_function: name doc entry parameters result role flags;
        Field = protos_field: get set;
        Type = protos_type: name doc size align flags fields functions drop trace owned_bytes context reserved;
        Module = protos_module: target doc functions types script_name script;
        Provider = protos_provider: name scheme modules open_session close_session context;
        Library = protos_exports: providers refusal;
    };
    facts.extend(numbers! {
        "ABI_" abi: VERSION;
        "" abi: REFUSED MISMATCH LIMIT FAILED CRASHED THROWN OPTIONAL REST NAMED USES_SESSION CALLS_BACK PACKED SENDABLE;
        "" Access: Shared Exclusive Owning;
        "" Role: Function Method Constant Constructor Each;
        "TAG_" Tag: Null False True Int Float Vec2 Vec3;
        "FAMILY_" Family: Null Boolean Integer Float Vec2 Vec3 Fraction Complex String Bytes Array List Map Closure Object
            Host Packed;
    });
    facts.push(("PROTOS_TAG_OMITTED".into(), Tag::Absent as usize));
    facts.push(("sizeof(protos_value)".into(), size_of::<Value>()));

    let header = concat!(env!("CARGO_MANIFEST_DIR"), "/include/protos.h");
    let options =
        ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fsyntax-only", "-include", header, "-xc", "-"];
    let mut compiler =
        Command::new("cc").args(options).stdin(Stdio::piped()).spawn().expect("a C compiler is installed");
    for (expression, number) in facts {
        let check = format!("_Static_assert({expression} == {number}, \"{expression} is {number} in Rust\");");
        writeln!(compiler.stdin.as_mut().unwrap(), "{check}").unwrap();
    }
    assert!(compiler.wait().unwrap().success());
}
