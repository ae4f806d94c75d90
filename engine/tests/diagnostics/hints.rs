//! Mistakes that only show at run time, and the rewrite that each is shown.

use crate::failure;

/// Each case is a script and its help, which is empty if there must be none.
#[track_caller]
fn check_help(cases: &[(&str, &str)]) {
    for (text, help) in cases {
        let error = failure(text);
        assert_eq!(error.help().unwrap_or_default(), *help, "\n{error}");
    }
}

#[test]
fn assigning_what_does_not_exist() {
    let inherited =
        "`=` never writes to an inherited slot: give the object its own once, as in `init`, with `this.hp: this.hp`";
    check_help(&[
        ("x = 1 + 2", "`=` only changes a slot that exists: to create one, write `x: 1 + 2`"),
        ("x = {\n}", "`=` only changes a slot that exists: to create one, write `x: ...`"),
        (
            "P: { init: () => { this.hp = 1 } }; P()",
            "`=` only changes a slot that exists: to create one, write `this.hp: 1`",
        ),
        ("score: 0; scroe = 5", "did you mean `score`? To create a new slot, write `scroe: 5`"),
        ("ps: [{ speed: 0 }]; ps[0].sped = -1", "did you mean `speed`? To create a new slot, write `ps[0].sped: -1`"),
        ("P: { hp: 3; hit: () => { this.hp = this.hp - 1 } }; P().hit()", inherited),
        ("P: { hp: 3; hit: () => { hp = 2 } }; P().hit()", inherited),
        ("p: {}.close(); p.hp = 1", ""),
        ("x: 1; x: 2", "to give it a new value, write `x = ...` instead of `x: ...`"),
    ]);
}

#[test]
fn misspellings() {
    check_help(&[
        ("f: (speed) => { if(true) { sped } }; f(1)", "did you mean `speed`?"),
        ("f: () => { total: 1; () => totl }; f()()", "did you mean `total`?"),
        ("for(enemy in [1]) { enemi }", "did you mean `enemy`?"),
        ("maxHp: 1; maxhp", "did you mean `maxHp`?"),
        ("P: { health: 1; get: () => helth }; P().get()", "did you mean `health`?"),
        ("pritn(1)", "did you mean `print`?"),
        ("Eror.signal()", "did you mean `Error`?"),
        ("True", "did you mean `true`?"),
        ("P: { update: () => 1 }; P().updat()", "did you mean `update`?"),
        ("[1].sise()", "did you mean `size`?"),
        ("f: (speed) => 1; sped", ""),
        ("x: 1; y", ""),
    ]);
}

#[test]
fn this_inside_an_object_literal() {
    let advice = "in an object literal, `this` is the new object: before the literal, write `outer: this`, and use \
                  `outer.width`";
    check_help(&[
        ("grid: { width: 3; step: () => [{ tiles: this.width }] }; grid.step()", advice),
        ("grid: { step: () => this.width }; grid.step()", ""),
    ]);
}

#[test]
fn names_that_are_created_elsewhere() {
    check_help(&[
        ("go()\ngo: () => 1", "`go` is not created until line 2: move that before this"),
        (
            "if(true) { x: 1 }\nprint(x)",
            "the `x` of line 1 is local to its block: write `x: null` before the block, and `x = ...` in it",
        ),
        ("f: () => { if(true) { x: 1 } }\nprint(x)", ""),
    ]);
}

#[test]
fn words_of_other_languages() {
    check_help(&[
        ("if(true) { 1 }\nelse { 2 }", "`else` must be on the line of the `}` before it: `} else {`"),
        ("if(true)\n{ 1 }", "write `if(condition) {`, with one condition and the `{` on the same line"),
        (
            "for(i, 0, 3) { break }",
            "there is no `break`: put the loop in a function and `return` a value, or test a flag, as in \
             `while(!done) { ... }`",
        ),
        ("for(i, 0, 3) { continue }", "there is no `continue`: put the rest of the body in `if(!skip) { ... }`"),
        (
            "f: () => { return }; f()",
            "`return` needs a value on the same line: write `return null`, or for a map `return (%{ ... })`",
        ),
        ("x: nil", "write `null`"),
        ("P: { get: () => self.hp }; P.get()", "write `this`"),
        ("console.log(1)", "write `print(x)`"),
        ("Math.floor(1.5)", "import it first: `Math: import(\"math:scalar\")`"),
        ("%{ \"a\": 0; hp: 1 }", "the key of a map is an expression: for a String, write `\"hp\": 1`"),
        ("%{ 1: hp }", ""),
    ]);
}

#[test]
fn a_return_with_no_home() {
    check_help(&[
        (
            "counter: () => {\n  n: 0\n  () => { if(true) { return n + 1 } }\n}\ncounter()()",
            "this leaves `counter` of line 1, which has finished; to answer from the inner Closure, end that with \
             just `n + 1`",
        ),
        (
            "make: () => ({\n  later: () => () => ^1\n})\nmake().later()()",
            "this leaves `later` of line 2, which has finished; to answer from the inner Closure, end that with \
             just `1`",
        ),
        ("return 1", "the top level cannot return: put the rest in `if(...) { ... }`, or in a function"),
    ]);
}

#[test]
fn truthiness() {
    for (text, test) in [
        ("target: null; if(target) { 1 }", "target != null"),
        ("p: { foe: {} }; if(p.foe) { 1 } else { 2 }", "p.foe != null"),
        ("n: 3; while(n - 1) { 1 }", "(n - 1) != 0"),
        ("n: 3; { 1 } until(n)", "n != 0"),
        ("n: 3; if(true && n) { 1 }", "n != 0"),
        ("name: null; name || \"nobody\"", "name != null"),
        ("n: 3; !n", "n != 0"),
    ] {
        check_help(&[(text, &format!("there is no truthiness: compare explicitly, as in `{test}`"))]);
    }
}

#[test]
fn values_of_the_wrong_family() {
    check_help(&[
        ("hp: 3; \"hp \" + hp * 2", "with `Text: import(\"std:text/string\")`, write `Text.of(hp * 2)`"),
        ("3 + \" hp\"", "to join text, with `Text: import(\"std:text/string\")`, write `Text.of(3)`"),
        ("xs: [1, 2]; n: 3; xs[n / 2]", "`/` is exact: to drop the remainder, write `n.div(2)`"),
        ("xs: [1, 2]; xs[(0 + 1) / 2] = 1", "`/` is exact: to drop the remainder, write `(0 + 1).div(2)`"),
        ("xs: [1, 2]; i: 1 / 2; xs[i]", "`/` is exact: to drop the remainder, write `a.div(b)`"),
        ("xs: [1, 2]; x: 1.5; xs[x]", "with `Math: import(\"math:scalar\")`, write `Math.floor(x)`"),
        (
            "List: import(\"std:collections/list\"); p: { bag: List(1) }; print(...p.bag)",
            "copy it to an Array first: `...p.bag.toArray()`",
        ),
        ("print(...3)", ""),
        ("a: { b: null }; a.b.c", "`a.b` is `null` here; if it may be, test it first: `if(a.b != null) { ... }`"),
    ]);
}

#[test]
fn methods_of_other_languages() {
    check_help(&[
        (
            "xs: [1]; xs.push(3)",
            "an Array has a fixed size: with `List: import(\"std:collections/list\")`, make it a `List(...)` and \
             write `xs.add(3)`",
        ),
        ("xs: [1]; xs.length", "write `xs.size()`"),
        ("[1, 2].length()", "write `[1, 2].size()`"),
        (
            "xs: [1]; xs.map(x => x * 2)",
            "with `Arrays: import(\"std:collections/array\")`, write `Arrays.map(xs, x => x * 2)`",
        ),
        ("List: import(\"std:collections/list\"); xs: List(); xs.push(1)", "write `xs.add(1)`"),
        ("m: %{ \"hp\": 1 }; m.hp", "the entries of a Map are not slots: write `m[\"hp\"]`"),
        ("s: \"a\"; s.trim()", "with `Text: import(\"std:text/string\")`, write `Text.trim(s)`"),
    ]);
}

#[test]
fn calling_too_much_or_too_little() {
    let size = "the method `size` was read but not called: write `xs.size()`";
    check_help(&[
        ("lib: { Thing: {} }; lib.Thing(1)", "to call what the slot holds, read it first: `(lib.Thing)(1)`"),
        ("p: { x: 1 }; p.x()", "to read the slot, leave out the parentheses: `p.x`"),
        ("xs: [1]; xs.size - 1", size),
        ("xs: [1]; 0 < xs.size", size),
        ("xs: [1]; for(i, 0, xs.size) { 1 }", size),
        ("xs: [1]; n: xs.size\nxs[n]", size),
        (
            "e: { isDead: () => true }; if(e.isDead) { 1 }",
            "the method `isDead` was read but not called: write `e.isDead()`",
        ),
        ("roll: () => 4; roll * 2", "for its result, call it: `roll()`"),
    ]);
}
