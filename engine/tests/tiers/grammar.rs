//! The forms that programs are made of, each with its weight.
//!
//! `$x` stands for a form of the kind `x`. A name keeps to one kind of value, so that most of a program runs, and
//! whatever breaks a habit waits for a rare condition, so that it meets code which has been compiled.
//!
//! Every program ends: loops are short, and `@` marks the forms that call a script which may be replaced. Nothing
//! between `«` and `»` has those, and a function calls only the ones before it.

pub type Forms = &'static [(u32, &'static str)];

/// What every function starts with. It also has the Integer `n`.
pub const LOCALS: &str =
    "i: n + 1; j: 3; k: 0; x: 1.5; y: gx; v: $V; s: \"abc\"; o: go; f: gf; xs: list; a: null; b: n < 2";

/// The forms of a kind: those that end the nesting, then the others.
pub fn forms(kind: char) -> (Forms, Forms) {
    match kind {
        'i' => (SIMPLE_INTEGERS, INTEGERS),
        'x' => (SIMPLE_REALS, REALS),
        'v' => (&[(1, "v")], VECTORS),
        'b' => (&[(2, "b"), (2, "(k < 2)"), (2, "(i % 2 == 0)"), (3, "$r")], CONDITIONS),
        'q' => (&[(1, "(if(rig.round == 0 || $r) { odd } else { $b })")], &[]),
        't' => (&[(3, "s"), (1, "\"a\""), (1, "\"añb\"")], TEXTS),
        'o' => (&[(6, "o"), (2, "go"), (1, "objects[k & 3]"), (1, "objects[turn(11)]"), (1, "Mid")], OBJECTS),
        'f' => (&[(3, "f"), (2, "gf")], &[(4, "($c)"), (1, "$o.m"), (1, "(if($r) { $f } else { $f })")]),
        'c' => (CLOSURES, &[]),
        'l' => (&[(4, "xs"), (2, "list"), (2, "array")], SEQUENCES),
        'a' => (&[(2, "a"), (1, "ga"), (1, "null"), (2, "$i"), (2, "$x"), (1, "$t"), (1, "$o"), (1, "$v")], ANYTHING),
        's' => (SIMPLE_STATEMENTS, STATEMENTS),
        'B' => (&[(1, ""), (3, "$s; ")], &[(2, "$s; "), (3, "$s; $s; "), (2, "$s; $s; $s; ")]),
        'L' => (LOOPS, &[]),
        'w' => (CHANGES, &[]),
        'r' => (RARE, &[]),
        'e' => {
            (&[(1, "integers[turn(23)]"), (1, "integers[((rig.round + k) & 31) % 23]"), (1, "MOST"), (1, "LEAST")], &[])
        }
        'p' => (&[(3, "(k & 1)"), (2, "0"), (1, "1"), (1, "(if($r) { $i } else { 0 })")], &[]),
        'K' => (&[(3, "(k & 3)"), (1, "\"a\""), (1, "s"), (1, "1.0"), (1, "$a"), (1, "$t"), (1, "(k + 4)")], &[]),
        'h' => (&[(3, "o"), (2, "go"), (2, "Mid"), (1, "Leaf"), (1, "objects[turn(11)]")], &[]),
        'd' => (&[(2, "2"), (1, "1"), (1, "8"), (1, "7"), (1, "1000003"), (1, "(1 << 62)"), (1, "MOST")], &[]),
        '+' => (&[(3, "+"), (2, "-"), (2, "*")], &[]),
        '&' => (&[(1, "&"), (1, "|"), (1, "~")], &[]),
        '<' => (&[(2, "<"), (1, "<="), (1, ">"), (1, ">="), (2, "=="), (1, "!="), (1, "==="), (1, "!==")], &[]),
        _ => panic!("there is no kind `{kind}`"),
    }
}

const RARE: Forms = &[
    (3, "(rig.round == $R)"),
    (3, "(rig.round > $R)"),
    (3, "(k == 1 && rig.round == $R)"),
    (2, "(rig.round > $R && turn(3) == 0)"),
    (1, "(turn(9) == 0)"),
];

const SIMPLE_INTEGERS: Forms = &[
    (8, "i"),
    (5, "j"),
    (8, "k"),
    (4, "n"),
    (3, "gi"),
    (1, "fixed"),
    (3, "o.u"),
    (2, "1"),
    (2, "7"),
    (1, "0"),
    (1, "(-3)"),
    (1, "4611686018427387904"),
    (1, "(MOST - 20 + rig.round)"),
    (2, "(if($r) { $e } else { j })"),
];

const INTEGERS: Forms = &[
    (16, "($i $+ $i)"),
    (2, "($e $+ $i)"),
    (4, "($i $& $i)"),
    (1, "(-$i)"),
    (1, "(~$i)"),
    (2, "($i % 5)"),
    (3, "($i % $d)"),
    (2, "$i.div($d)"),
    (1, "($i * $d / $d)"),
    (1, "(Math.mod($i, $d) - Math.floorDiv($i, $d))"),
    (2, "(if(i $< $i) { i $+ $i } else { i - $e })"),
    (1, "(($i & 4294967295) * ($i & $d))"),
    (1, "Text.codePoint($t)"),
    (1, "table.size()"),
    (2, "($i % ($i | 1))"),
    (2, "$i.div($i | 1)"),
    (1, "$e.div(-1)"),
    (1, "($i * 6 / 3)"),
    (2, "($i << ($i & 71))"),
    (2, "($i >> ($i & 71))"),
    (1, "($i << 61)"),
    (1, "($e >> 33)"),
    (1, "Math.abs($i)"),
    (1, "Math.min($i, $i)"),
    (1, "Math.max($i, $e)"),
    (1, "Math.clamp($i, -2, 9)"),
    (1, "Math.mod($i, 7)"),
    (1, "Math.floorDiv($i, $i | 1)"),
    (1, "Math.wrappingMul($i, $e)"),
    (1, "Error.handle(() => Math.round($x), caught)"),
    (1, "bytes[$p]"),
    (1, "bytes.size()"),
    (1, "Error.handle(() => Math.floor($x) + Math.ceil($x) - Math.truncate($x), caught)"),
    (1, "Error.handle(() => $i % $e + ($i >> $e), caught)"),
    (4, "$o.u"),
    (2, "$o.w"),
    (3, "$l[$p]"),
    (1, "$l.size()"),
    (1, "$t.size()"),
    (1, "list.last()"),
    (1, "list.filter(k => $b).size()"),
    (1, "list.find(k => $b).ifNull(() => $i)"),
    (1, "list.minBy(k => $i)"),
    (1, "table.atIfAbsent($K, () => 0)"),
    (1, "table.atIfAbsent($K, () => $i)"),
    (1, "table[0]"),
    (1, "(j = $i % 100)"),
    (3, "(if($b) { $B$i } else { $i })"),
    (2, "(if($q) { $B$i } else { $i })"),
    (1, "$a.ifNotNull(it => $i).ifNull(() => $i)"),
    (2, "Error.handle(() => { $B$i }, error => { caught(error); $i })"),
    (2, "(() => { $B$i }).ensure(() => { $s })"),
    (4, "@$g($i)"),
    (1, "@$g($i, $i, $i)"),
    (1, "@$g(d: $i, $i)"),
    (1, "@$g(...[$i, $i])"),
    (4, "@$f($i)"),
    (1, "@apply($f, $i)"),
    (3, "apply(n => { $B$i }, $i)"),
    (4, "@$o.m($i)"),
    (2, "@$o.n($i)"),
    (1, "($o + $i)"),
    (1, "$o[$i]"),
    (1, "((p, q: p + $i, ...rest) => q + rest.size())($i)"),
    (1, "((p: $i, q: $i) => p - q)(q: $i)"),
    (1, "{ run: () => { for(k in $l) { apply(p => { if($b) { ^$i } }, k) }; $i } }.run()"),
    (1, "($i).caseOf(%{ 0: () => $i; \"one\": () => $i; 3: () => $i; Any: () => $i })"),
    (1, "$l.size().caseOf(%{ 4: () => $i; Capture: p => p })"),
    (1, "List.from($l).map(k => $i).reduce((p, q) => p + q, 0)"),
    (1, "(if($r) { pause($i) } else { $i })"),
];

const SIMPLE_REALS: Forms = &[
    (8, "x"),
    (5, "y"),
    (2, "gx"),
    (2, "k"),
    (2, "0.25"),
    (1, "0.49999999999999994"),
    (1, "(-0.0)"),
    (1, "v.x"),
    (1, "v.y"),
    (1, "reals[((rig.round + k) & 31) % 21]"),
    (2, "(if($r) { reals[turn(21)] } else { x })"),
];

const REALS: Forms = &[
    (10, "($x $+ $x)"),
    (3, "($x $+ $i)"),
    (2, "($i $+ $x)"),
    (2, "($x / Float($x))"),
    (1, "($i / ($i | 1))"),
    (2, "(-$x)"),
    (1, "Float($i)"),
    (1, "Math.sqrt($x)"),
    (1, "Math.abs($x)"),
    (1, "Math.min($x, $x)"),
    (1, "Math.max($x, $x)"),
    (1, "Math.clamp($x, -0.0, 2.5)"),
    (1, "Math.sin($x)"),
    (1, "$v.dot($v)"),
    (1, "$v.length()"),
    (1, "$v.lengthSquared()"),
    (1, "$v.distance($v)"),
    (1, "$v.y"),
    (1, "(if($b) { $x } else { $i })"),
    (1, "{ p: $x; q: $x }.p"),
];

const VECTORS: Forms = &[
    (4, "$V"),
    (4, "($v $+ $v)"),
    (1, "($v / $v)"),
    (2, "($v * $x)"),
    (1, "($x * $v)"),
    (1, "($v / $i)"),
    (1, "(-$v)"),
    (1, "$v.normalizedOrZero()"),
];

const CONDITIONS: Forms = &[
    (6, "($i $< $i)"),
    (4, "($x $< $x)"),
    (2, "($i $< $x)"),
    (1, "($x $< $e)"),
    (2, "($a == $a)"),
    (2, "($a === $a)"),
    (1, "($t == $t)"),
    (1, "($v == $v)"),
    (1, "($v === $v)"),
    (1, "($o === $o)"),
    (1, "($o < $i)"),
    (1, "($b == $b)"),
    (2, "(!$b)"),
    (2, "($b && $b)"),
    (2, "($b || $b)"),
    (2, "([$i, $q && $b][1] == ($q || $b))"),
    (1, "(!$q)"),
    (1, "table.containsKey($K)"),
    (1, "list.isEmpty()"),
    (1, "list.any(k => { $B$b })"),
    (1, "list.contains($a)"),
    (1, "$o.hasSlot(\"w\")"),
];

const TEXTS: Forms = &[
    (4, "($t + $t)"),
    (2, "$t[0]"),
    (1, "($t + \"yz\")[$p]"),
    (1, "Text.of($x)"),
    (2, "Text.of($i)"),
    (1, "Text.format(\"{} and {}\", $i, $t)"),
    (1, "Text.format(\"<{}\", $a)"),
    (1, "(if($r) { \"é\" } else { $t })"),
    (1, "(if($r) { Text.repeat(s, 400) } else { $t })"),
];

const OBJECTS: Forms = &[
    (3, "Base($i)"),
    (1, "Base()"),
    (2, "Mid(value: $i)"),
    (2, "Leaf($i)"),
    (3, "(Mid { u: $i; next: $a })"),
    (1, "(Base { u: $i; m: «value => { $Bsuper.m(value) + $i }» })"),
    (1, "(($o) { u: $i })"),
    (1, "(Base { ...{ u: $i; w: $i } })"),
    (2, "(if($b) { $o } else { $o })"),
];

const CLOSURES: Forms = &[
    (3, "«n => $i»"),
    (3, "«n => { $B$i }»"),
    (1, "«(n, j: $i) => { i = (i + j) % 99 }»"),
    (1, "«(...rest) => rest[0] + $i»"),
    (1, "«n => { if($r) { ^$i }; $i }»"),
];

const SEQUENCES: Forms = &[(3, "[$i, $i]"), (2, "List($i, $i, $i)"), (1, "[$i, ...array]"), (1, "list.slice(0, 2)")];

const ANYTHING: Forms = &[(3, "$i"), (3, "$x"), (2, "$b"), (2, "$o"), (1, "$t"), (1, "$v"), (1, "$l"), (1, "[$a, $o]")];

const SIMPLE_STATEMENTS: Forms =
    &[(3, "notes.add($a)"), (2, "i = (i + k) % 999"), (1, "x = x + 0.5"), (1, "o.u = k"), (1, "gi = gi + 1")];

const STATEMENTS: Forms = &[
    (10, "notes.add($i)"),
    (6, "notes.add($x)"),
    (5, "notes.add($b)"),
    (2, "notes.add($v)"),
    (2, "notes.add($a)"),
    (1, "print($a)"),
    (5, "i = $i % 1000"),
    (3, "j = $i & 255"),
    (1, "if($r) { i = $e }"),
    (4, "x = $x * 0.5"),
    (1, "y = if($r) { k } else { Float($x) }"),
    (2, "v = $v"),
    (2, "b = $b"),
    (3, "a = $a"),
    (1, "s = Text.slice($t + \"xyz\", 0, 3)"),
    (4, "o = $o"),
    (2, "f = $f"),
    (2, "xs = $l"),
    (2, "gi = $i % 1000"),
    (1, "gx = Float($x)"),
    (1, "ga = $a"),
    (3, "$o.u = $i % 1000"),
    (3, "$l[$p] = $i % 1000"),
    (2, "if(list.size() < 6) { list.add($i % 9) } else { list.removeAt(0); list.removeLast() }"),
    (1, "bytes[$p] = $i & 255"),
    (1, "if(bytes.size() < 6) { bytes.add(9) } else { bytes.removeAt(0) }"),
    (1, "list.swap($p, $p)"),
    (1, "list.add(list.removeLast() + 1)"),
    (1, "if($b) { p: List($o, $a); p.swap(0, 1); $Bnotes.add([p.removeLast(), p.last()]) }"),
    (2, "if(table.size() < 6) { table[$K] = $i % 9 }"),
    (1, "if(table.containsKey(2)) { table.remove(2) }"),
    (2, "notes.add($t)"),
    (1, "if($b) { p: $t + $t; $L; if($b) { notes.add(p) } }"),
    (
        2,
        "if($b) { p: $K; if(table.containsKey(p) && p != 0) { $Bnotes.add(table.remove(p)) } else { if(table.size() < 6) { table[p] = 1 } } }",
    ),
    (1, "if($r) { p: Map(); for(k, 0, 12) { p[k * $d] = k; p[k & 3] = p.atIfAbsent(k, () => 1) }; print(p) }"),
    (2, "if($b) { p: 0; for(k, 0, (n & 3) + 3) { $Bp = p + $x }; notes.add(p) }"),
    (
        3,
        "if($b) { p: o; q: p; for(k, 0, (n & 3) + 3) { $Bif($r) { q = p }; p = Base(p.u % 9 + k) }; notes.add([p, p === q]) }",
    ),
    (
        1,
        "if($b) { p: [x, j]; q: p; for(k, 0, (n & 3) + 3) { q = p; p = [$x, q[1]]; if($r) { q = p } }; notes.add([p, p === q]) }",
    ),
    (1, "if($b) { (p, q): [$i, $a]; notes.add(q); j = p % 9 }"),
    (2, "if($b) { p: Base($i); q: [p, p]; $Bp.u = $i; if($r) { rig.kept = q }; notes.add(q[0].u) }"),
    (2, "if($b) { p: { u: $i }; $L; if($b) { p.w: $a }; if($r) { notes.add(p) }; notes.add(p.u) }"),
    (2, "if($b) { p: { u: 0; held: $o }; for(k, 0, 3) { $Bif($b) { p.u = p.u + p.held.u } }; notes.add(p.u) }"),
    (1, "if($b) { p: 0; q: () => { p = p + 1 }; q(); $Bif($r) { rig.kept = q }; q(); notes.add(p) }"),
    (8, "if($b) { $B$s }"),
    (3, "if($b) { $s } else { $B$s }"),
    (12, "$L"),
    (8, "if($r) { $w }"),
    (2, "if($r) { ^$i }"),
    (1, "if($r) { Mishap().signal() }"),
    (2, "Error.handle(() => { $Bif($r) { notes.add($a + $a) } }, caught)"),
    (1, "Mishap.handle(() => { $Bapply(p => { if($b) { Mishap().signal() } }, 0) }, error => { $s })"),
];

const LOOPS: Forms = &[
    (6, "for(k, 0, 4) { $B$s }"),
    (2, "for(k, -1, 2) { $B$s }"),
    (1, "for(k, $i % 4, $i % 3) { $B$s }"),
    (1, "Range(0, 7).eachStep(($i & 3) + 2, k => { $B$s })"),
    (1, "Range(n % 3 + 3, 0).eachStep(-2, k => { $B$s })"),
    (1, "for(p, MOST - 3, MOST - 1 + (if($r) { 2 } else { 0 })) { notes.add(p); $s }"),
    (3, "if(true) { k: 0; while(k < 3) { k = k + 1; $B$s } }"),
    (4, "for(k in $l) { $B$s }"),
    (1, "apply(block => list.each(block), k => { $B$s })"),
    (1, "for(k in bytes) { $B$s }"),
    (2, "table.each((p, k) => { notes.add(p); $B$s })"),
    (1, "for(k in (if($r) { ({ each: block => { block(1); block(2) } }) } else { $l })) { $B$s }"),
    (1, "for(o in [$o, $o, $o]) { $B$s }"),
];

/// Changes that machine code must notice.
const CHANGES: Forms = &[
    (3, "toggle($h, \"w\", $i % 9)"),
    (2, "toggle($h, \"extra\", 1)"),
    (2, "toggle($h, \"m\", $c)"),
    (1, "toggle(Mid, \"init\", value => { this.w: 1; this.u: 2 })"),
    (1, "toggle(Leaf, \"call\", value => go)"),
    (1, "toggle(gf, \"call\", value => 9)"),
    (1, "toggle(list, \"size\", () => 5)"),
    (1, "toggle(array, \"at\", index => 2)"),
    (1, "toggle(table, \"at\", key => 2)"),
    (1, "toggle(top, \"Array\", (...items) => List(...items))"),
    (1, "top.removeSlot(\"fixed\"); top.fixed: $i % 9"),
    (2, "Base.m = $c"),
    (2, "Base.w = $i % 9"),
    (1, "Mid.w = 0.5; notes.add(go.w); Mid.w = 4"),
    (2, "fixed = $i % 9"),
    (2, "gf = $c"),
    (2, "go = $o"),
    (2, "rig.kept = $a"),
    (1, "gx = reals[turn(21)]"),
    (1, "gi = $e"),
    (1, "list = List(4, 3, 2, 1)"),
    (1, "$h.close()"),
    (1, "if(rig.round > 15) { $h.freeze() }"),
    (1, "if(rig.round > 18) { [xs, table, bytes, top][turn(4)].freeze() }"),
    (1, "pause(0)"),
];
