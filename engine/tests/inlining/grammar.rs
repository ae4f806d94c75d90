//! The forms that programs are made of, each with its weight.
//!
//! `$x` stands for a form of the kind `x`, and `«...»` marks a block that the compiler may inline. A name always holds
//! one kind of value, so that most of a program runs; `rig.protos` defines them all.

pub type Forms = &'static [(u32, &'static str)];

/// The forms of a kind: those that end the nesting, then the others.
pub fn forms(kind: char) -> (Forms, Forms) {
    match kind {
        'i' => (SIMPLE_NUMBERS, NUMBERS),
        'b' => (&[(4, "sometimes(more())"), (2, "($v < $v)"), (1, "true"), (1, "false")], CONDITIONS),
        's' => (&[(3, "note($v)"), (2, "$v = $v + 1"), (2, "$N: $v"), (1, "replay(1)")], STATEMENTS),
        'f' => (&[(1, "f"), (1, "g"), (1, "h")], &[(4, "($c)"), (1, "$o.$m"), (1, "($F: $c)")]),
        'o' => (&[(3, "o"), (3, "p"), (3, "q"), (1, "Base"), (1, "Mid")], OBJECTS),
        'x' => (&[(1, "xs"), (1, "ys")], ARRAYS),
        'e' => (&[(4, "$x"), (3, "sometimes($x)"), (1, "table"), (1, "Range(0, 2)"), (1, "%{ 1: $i; 2: $i }")], &[]),
        'c' => (CLOSURES, &[]),
        'j' => (OBJECT_ITEMS, &[]),
        'w' => (CHANGES, &[]),
        't' => (TOP_LEVEL_ITEMS, &[]),
        'B' => (&[(2, ""), (3, "$s; ")], &[(3, "$s; "), (3, "$s; $s; "), (1, "$s; $s; $s; ")]),
        'E' => (&[(4, "Error"), (3, "sometimes(Error)"), (1, "Mishap"), (1, "SlotNotFound")], &[]),
        'v' => (&[(20, "a"), (20, "b"), (20, "c"), (20, "d"), (1, "u")], &[]),
        'u' => (&[(1, "u"), (1, "v")], &[]),
        'm' => (&[(1, "m"), (1, "n")], &[]),
        'h' => (&[(3, "$o"), (1, "top"), (2, "rig.scope")], &[]),
        _ => panic!("there is no kind `{kind}`"),
    }
}

const SIMPLE_NUMBERS: Forms = &[(24, "$v"), (3, "1"), (3, "2"), (1, "(-3)"), (1, "9223372036854775807"), (1, "0.5")];

const NUMBERS: Forms = &[
    (10, "($i + $i)"),
    (4, "($i - $i)"),
    (1, "($i * 3037000500)"),
    (1, "(2 * $i)"),
    (1, "(-$i)"),
    (1, "(sometimes($i) + $i)"),
    (6, "note($i)"),
    (6, "($v = $i)"),
    (5, "($N: $i)"),
    (1, "(($N, $N): $x)[1]"),
    (5, "$f($i)"),
    (2, "$f($i, $i)"),
    (1, "$f(d: $i, $i)"),
    (1, "$f(...$x, $i)"),
    (1, "$f(...[$i], d: $i)"),
    (4, "$o.$m($i)"),
    (1, "$o.$m($i, d: $i)"),
    (1, "(($P, d: $i) => { $B$i })($i)"),
    (1, "$i.caseOf(%{ 0: «() => { $B$i }»; -1: «() => { $B$i }»; null: «() => $i»; Any: «() => { $B$i }» })"),
    (1, "$i.caseOf(%{ 1: () => { $B$i }; Capture: $P => { $B$i } })"),
    (3, "$o.$u"),
    (1, "($o.u = $i)"),
    (1, "$x[1]"),
    (1, "($x[0] = $i)"),
    (1, "(^$i)"),
    (8, "$b.ifTrueIfFalse(«() => { $B$i }», «() => { $B$i }»)"),
    (1, "$b.ifTrue(«() => { $B$i }»).ifNull(«() => { $B$i }»)"),
    (2, "sometimes($i).ifNotNull(«$P => { $B$i }»)"),
    (1, "sometimes(null).ifNull(«() => { $B$i }»)"),
    (2, "«(() => { $B$i })».untilFalse(«() => { $Bmore() && $b }»)"),
    (3, "«(() => { $B$i })».ensure(«() => { $B$s }»)"),
    (4, "$E.handle(«() => { $B$i }», «error => { caught(error); $B$i }»)"),
    (1, "{ $j; $j; r: $i }.r"),
    // Too rare by chance: a local that changes, or moves to a cell, while it waits as an operand.
    (2, "(z => { z + $b.ifTrueIfFalse(«() => { z = z + $i }», «() => { $Bz = 5 }») })($i)"),
    // And a `^` that leaves a method through a cleanup.
    (1, "{ run: () => { «(() => { $B^$i })».ensure(«() => { note($i) }») } }.run()"),
];

const CONDITIONS: Forms = &[
    (4, "($i < $i)"),
    (1, "($i >= 2)"),
    (1, "($i == $i)"),
    (1, "($i != $i)"),
    (1, "($i === $i)"),
    (1, "($b !== true)"),
    (2, "(sometimes($i) < $i)"),
    (4, "sometimes($b)"),
    (3, "(!$b)"),
    (3, "$b.and(«() => { $B$b }»)"),
    (3, "$b.or(«() => { $B$b }»)"),
    (1, "$b.ifTrueIfFalse(«() => { $B$b }», «() => { $b }»)"),
];

const STATEMENTS: Forms = &[
    (8, "note($i)"),
    (2, "note($b)"),
    (3, "$i"),
    (6, "$N: $i"),
    (6, "$v = $i"),
    (3, "$F: $c"),
    (1, "h = $c"),
    (2, "rig.kept[turn(3)] = $c"),
    (1, "$O: $o"),
    (1, "q = $o"),
    (1, "ys = $x"),
    (3, "$w"),
    (1, "rig.scope = context"),
    (1, "context.$N: $i"),
    (2, "note(replay($i))"),
    (4, "$b.ifTrue(«() => { $B$s }»)"),
    (1, "note($b.ifFalse(«() => { $B$i }»))"),
    (3, "$b.ifTrue(«() => { $B^$i }»)"),
    (1, "$b.ifTrue(«() => { Mishap().signal() }»)"),
    (2, "«(() => { $Bmore() })».whileTrue(«() => { $B$s }»)"),
    (1, "note(«(() => { !more() || $b })».whileFalse(«() => { $B$i }»))"),
    (3, "$e.each(«$P => { $B$s }»)"),
    (1, "note($e.each(«($P, value) => { note(value); $B$s }»))"),
    (2, "Range(turn(3), second($i, 2)).each(«$P => { $B$s }»)"),
    (1, "note(Range(0, turn(4)).eachStep(second($i, turn(5) - 1), «$P => { $B$s }»))"),
    (1, "Range: oddRange"),
    (1, "Array: (...items) => { spend(); items }"),
    (1, "u = { $w; r: $i }.r"),
    (1, "«(() => { $B$s })».ensure(«() => { $B^$i }»)"),
    (5, "Error.handle(«() => { note($u); $u = $i; note(m($i)) }», «error => { caught(error) }»)"),
    (3, "Error.handle(«() => { note(super.$m($i) + this.$u) }», «error => { caught(error) }»)"),
];

/// Changes that a cache must notice.
const CHANGES: Forms = &[
    (4, "(holder => { if(holder.hasSlot(\"u\")) { holder.removeSlot(\"u\") } else { holder.u: $i } })($h)"),
    (2, "(holder => { if(holder.hasSlot(\"a\")) { holder.removeSlot(\"a\") } else { holder.a: $i } })(rig.scope)"),
    (3, "(holder => { if(holder.hasSlot(\"m\")) { holder.m = $c } else { holder.m: $c } })($o)"),
    (1, "(holder => { if(holder.hasSlot(\"m\")) { holder.removeSlot(\"m\") } })(q)"),
    (1, "if(top.hasSlot(\"Range\")) { top.removeSlot(\"Range\") } else { top.Range: oddRange }"),
    (1, "if(Mid.hasSlot(\"init\")) { Mid.removeSlot(\"init\") } else { Mid.init: $c }"),
    (1, "if(Mid.hasSlot(\"call\")) { Mid.removeSlot(\"call\") } else { Mid.call: value => o }"),
    (1, "if(g.hasSlot(\"call\")) { g.removeSlot(\"call\") } else { g.call: $c }"),
    (1, "if(ys.hasSlot(\"each\")) { ys.removeSlot(\"each\") } else { ys.each: block => use(block, 1) }"),
    (1, "if(turn(4) == 0) { $h.freeze() }"),
    (1, "if(turn(4) == 0) { $h.close() }"),
    (2, "table[turn(4)] = $i"),
    (1, "if(table.containsKey(1)) { table.remove(1) }"),
    (2, "xs[turn(3)] = $i"),
];

const CLOSURES: Forms = &[
    (4, "($P, d: 1) => { spend(); $B$B$i }"),
    (2, "($P, d: second(spend(), $i)) => { spend(); $B$i }"),
    (1, "($P, $P: second(spend(), $i), d: second(spend(), $i)) => { spend(); $B$i }"),
    (1, "($P, d: 2, ...rest) => { spend(); note(rest.size()); $B$i }"),
];

const OBJECTS: Forms = &[(4, "($o) { u: $i; $j; $j }"), (1, "{ ...Base; u: $i; $j }"), (2, "Mid($i)"), (1, "$o($i)")];

const OBJECT_ITEMS: Forms = &[
    (4, "$N: $i"),
    (4, "$M: $c"),
    (2, "$s"),
    (1, "note(($F: $c)($i))"),
    (1, "note(($F: () => { this.$N: $i })() + $v)"),
    (1, "this.$N: $i"),
    (1, "...{ $N: $i }"),
    (1, "note($v)"),
];

const ARRAYS: Forms = &[(3, "[$i, $i]"), (1, "[$i, ...xs]"), (1, "(ys = [$i, $i, $i])")];

const TOP_LEVEL_ITEMS: Forms =
    &[(3, "f = $c"), (3, "g = $c"), (2, "Base.n = $c"), (2, "Mid.m = $c"), (1, "p = Mid { u: 1; m: $c; n: $c }")];
