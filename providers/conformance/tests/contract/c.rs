//! Providers in plain C, and the libraries that are refused.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use protos::{Engine, ErrorKind};
use tempfile::TempDir;

use crate::support::{Way, builder, check_on, collect, library, load};

/// Builds `tests/c/NAME.c` into `folder`.
fn compile(folder: &TempDir, name: &str, options: &[&str]) -> PathBuf {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    // The system knows a loaded library by its path, so each needs its own.
    let built = folder.path().join(format!("{name}{}.so", fs::read_dir(folder).unwrap().count()));
    let mut command = Command::new("cc");
    command.args(["-std=c11", "-pedantic", "-Wall", "-Werror", "-shared", "-fPIC"]).args(options);
    command.arg("-I").arg(root.join("../../engine/include")).arg(root.join(format!("tests/c/{name}.c")));
    assert!(command.arg("-o").arg(&built).status().expect("a C compiler is installed").success());
    built
}

#[test]
fn the_manuals_example_works() {
    assert!(include_str!("../../../../docs/shared-libraries.md").contains(include_str!("../c/counter.c")));
    let folder = TempDir::new().unwrap();
    let counter = compile(&folder, "counter", &["-fvisibility=hidden"]);
    for mut engine in Way::Linked.engines() {
        load(&mut engine, &counter).unwrap();
        check_on(
            &mut engine,
            &[
                (r#"C: import("counter:total"); [C.add(40), C.add(2)]"#, "[40, 42]"),
                (r#"import("counter:total").add(-1)"#, "ForeignError: `add` failed: out of range"),
                (r#"import("counter:total").add(0.5)"#, "Error: argument `amount` of `add`: expected an Integer"),
                (r#"import("counter:total").add()"#, "ForeignError: `add(amount)` takes 1 argument, but was given 0"),
            ],
        );
        assert_eq!(engine.declarations()[1].members[0].to_string(), "add(amount: Integer) -> Integer");
    }
}

const EVERYTHING: &[(&str, &str)] = &[
    ("[C.ANSWER, C.twice(() => 2), C.later().value()]", "[42, 4, 3]"),
    (
        r#"List("é", -7, 1 << 64, -2 / 3, 0.5, true, false).map(C.rebuild)"#,
        r#"List["é", -7, 18446744073709551616, -2/3, 0.5, true, false]"#,
    ),
    (
        r#"List(Encoding.UTF8.encode("a"), List(1), %{ 1: 2 }, { a: 1 }).map(C.rebuild)"#,
        "List[Bytes[97], [1], {1: 2}, {a: 1}]",
    ),
    ("List(K.flat(1, 2), K.lift(K.flat(1, 2), 3)).map(C.rebuild)", "List[vec2(1.0, 2.0), vec3(1.0, 2.0, 3.0)]"),
    ("C.rebuild(print)", "Error: a Closure"),
    ("C.rebuild(null)", "Error: null"),
    (r#"[C.slot({ a: 1 }, "a"), C.slot({}, "a")]"#, "[1, null]"),
    ("C.fail(0)", "Error: no luck"),
    ("C.fail(2)", "Limit: ..."),
    ("[caught(() => C.fail(3)).message, caught(() => C.fail(4)).message]", r#"["no luck", null]"#),
    ("C.reserve(1); C.reserve(1 << 40)", "Limit: ..."),
    ("b: C.Box(2); b.grow(); b.tag = [b.x]; for(i, 0, 9) { [i] }; b", "Box{x: 4.0, tag: [4.0]}"),
    ("b: C.Box(2); b.tag = () => b; b.x = 1", "Error: cannot assign `x`..."),
    ("C.Box(1).parent().grow()", "Error: expected a `Box`, found an object"),
    ("[C.id(3), C.id(3) === C.id(3)]", "[Id{index: 3}, true]"),
    ("C.apply((a, b) => a + b, 1, 2)", "3"),
    (
        "e: Error(); o: { f: () => { C.apply(() => { ^1 }); 2 } }; [caught(() => C.apply(() => e.signal())) === e, o.f()]",
        "[true, 1]",
    ),
    ("C.attempt(() => 1.half)", "an Integer has no slot `half`"),
    ("o: { n: { negated: () => { for(i, 0, 9) { K.NAME + K.NAME }; 5 } } }; [C.negate(o), o.n]", r#"["pinned", 5]"#),
    ("C.lend((b) => b.grow(), (b) => b.x)", "Error: the `Box` has expired..."),
];

const SLIPS: &[(&str, &str)] = &[
    ("kept: null; [C.lend((b) => { b.grow(); kept = b }), kept]", "[6.0, Box{<unavailable>}]"),
    ("[C.first(b: 1), C.applyWithGap((a, b) => [a, b], b: 1)]", "[null, [null, 1]]"),
    ("C.objectOf(b: 1)", "Error: a pair has a part that is missing or omitted"),
    (r#"C.objectOf("a")"#, "Error: a pair has a part that is missing or omitted"),
    ("C.applyUndeclared(print)", "Error: the function did not declare `PROTOS_CALLS_BACK`"),
    ("C.lendUndeclared(print)", "Error: the function did not declare `PROTOS_CALLS_BACK`"),
    ("C.notUtf8()", "Error: the text is not UTF-8..."),
    ("C.packBox()", "Error: `Box` is not `PROTOS_PACKED`: use `new_host`"),
    ("C.allocateId()", "Error: `Id` is `PROTOS_PACKED`: use `pack`"),
];

#[test]
fn all_of_the_abi_works_from_c_and_slips_are_harmless() {
    let folder = TempDir::new().unwrap();
    let everything = compile(&folder, "everything", &[]);
    for mut engine in Way::Loaded.engines() {
        load(&mut engine, &everything).unwrap();
        let rows = EVERYTHING.iter().chain(SLIPS);
        let scripts: Vec<String> = rows.clone().map(|(script, _)| format!(r#"C: import("c:all"); {script}"#)).collect();
        let table: Vec<(&str, &str)> = scripts.iter().zip(rows).map(|(script, row)| (&**script, row.1)).collect();
        check_on(&mut engine, &table);
        collect(&mut engine);
        check_on(&mut engine, &[(r#"import("c:all").live()"#, "0")]);
    }
}

#[track_caller]
fn assert_refused(engine: &mut Engine, path: &Path, kind: ErrorKind, reason: &str) {
    let before = engine.declarations();
    let error = load(engine, path).unwrap_err();
    let is_named = error.message().starts_with(&format!("cannot load {}: ", path.display()));
    assert!(is_named && error.kind() == kind && error.message().contains(reason), "{:?}: {error}", error.kind());
    assert_eq!(engine.declarations(), before);
}

#[test]
fn a_file_that_is_no_library_is_refused() {
    let (folder, mut engine) = (TempDir::new().unwrap(), Engine::new());
    let whole = fs::read(compile(&folder, "counter", &[])).unwrap();
    for (name, content, kind, reason) in [
        ("empty.so", &[][..], ErrorKind::Usage, "it is not a shared library"),
        ("text.so", &[b'a'; 200], ErrorKind::Usage, "it is not a shared library"),
        ("half.so", &whole[..whole.len() / 2], ErrorKind::Io, "the file is cut short"),
    ] {
        fs::write(folder.path().join(name), content).unwrap();
        assert_refused(&mut engine, &folder.path().join(name), kind, reason);
    }
    assert_refused(&mut engine, folder.path(), ErrorKind::Io, "it is not a file");
    // The system would find this one.
    assert_refused(&mut engine, Path::new("libm.so.6"), ErrorKind::Io, "No such file");
}

#[test]
fn a_faulty_library_registers_nothing() {
    let (folder, mut engine) = (TempDir::new().unwrap(), Way::Linked.engine(builder()));
    assert_refused(&mut engine, &library(), ErrorKind::Usage, "the scheme `broken:` is already registered");
    for (definition, reason) in [
        ("protos_abi_version=other", "it has no providers"),
        ("protos_library=other", "it has no providers"),
        ("LIBRARY={0}", "it has no providers"),
        (r#"LIBRARY=.refusal="needs a GPU""#, "needs a GPU"),
        ("VERSION=999", "it speaks version 999 of the provider ABI, but this engine speaks version"),
        (r#"SCHEME="first""#, "the scheme `first:` is already registered, by `First`"),
        (r#"SCHEME="kit""#, "the scheme `kit:` is already registered, by `protos_conformance::Kit`"),
        (r#"SCHEME="std""#, "the scheme `std:` is reserved"),
        ("SCHEME=0", "the scheme `:` does not match"),
        (r#"SCHEME="\xff""#, "is not UTF-8"),
        ("PROVIDER={0}", "cannot register `Second`: it has no modules"),
        (r#"FUNCTION="nothing",0,nothing"#, "`second:module` has two members named `nothing`"),
        (r#"FUNCTION="f""#, "`f` has no entry"),
        (r#"FUNCTION="f",0,nothing,.role=9"#, "`f` has the unknown role 9"),
        (r#"FUNCTION="f",0,nothing,PROTOS_ALL(DISORDERED)"#, "the parameters of `f` are out of order"),
        (r#"FUNCTION="F",0,nothing,.role=PROTOS_CONSTANT,PROTOS_USES_SESSION"#, "`F` is a constant"),
        (r#"METHOD="m",0,nothing,.role=PROTOS_METHOD,PROTOS_USES_SESSION"#, "`Thing.m` belongs to a type"),
        ("TYPE=.align=3", "`Thing` has an impossible size or alignment"),
        ("TYPE=.flags=PROTOS_SENDABLE,.drop=drop", "`Thing` is copied to other Actors"),
    ] {
        assert_refused(&mut engine, &compile(&folder, "faulty", &["-D", definition]), ErrorKind::Usage, reason);
    }
    load(&mut engine, compile(&folder, "faulty", &["-DPROVIDER=PROTOS_ALL(SECOND),refuse"])).unwrap();
    check_on(
        &mut engine,
        &[
            (r#"import("first:module").nothing()"#, "null"),
            (r#"caught(() => import("second:module")).message"#, "no licence"),
        ],
    );
}
