//! `math:random`. The known values are a promise to every saved game and replay: never change them.

use crate::{eval, refuses, shows};

#[test]
fn the_bits_are_those_of_the_published_algorithms() {
    let from_1234 = format!("r: Random.restored(\"{:016x}{:016x}{:016x}{:016x}\")", 1, 2, 3, 4);
    let floats: Vec<f64> = eval(&format!("{from_1234}; List.filled(6, 0).map((_) => r.float())")).unwrap();
    let published = [41943041, 58720359, 3588806011781223, 3591011842654386, 9228616714210784205, 9973669472204895162];
    assert_eq!(floats, published.map(|bits: u64| (bits >> 11) as f64 / 2f64.powi(53)));
    shows(&[("Random.seeded(0).state()", "e220a8397b1dcdaf6e789e6aa1b965f406c45d188009454ff88bb8a8724c81ec")]);
}

#[test]
fn each_method_has_known_values() {
    shows(&[(
        "r: Random.seeded(42); draws: (count, from, to) => List.filled(count, 0).map((_) => r.integer(from, to))
         [r.float(), r.float(), draws(8, 1, 7), r.pick([0, 1, 2, 3, 4]), r.shuffle([0, 1, 2, 3, 4, 5, 6, 7]),
          draws(6, least, 1 << 62).last(), r.float(10, 20)]",
        "[0.8143051451229099, 0.3188210400616611, List[6, 5, 5, 4, 1, 4, 2, 6], 2, [1, 3, 5, 7, 2, 0, 4, 6], \
         -1981739876150399127, 18.71858490522517]",
    )]);
}

#[test]
fn lists_and_arrays_are_treated_alike() {
    shows(&[
        ("Random.seeded(1).pick(List(4, 5, 6)) == Random.seeded(1).pick([4, 5, 6])", "true"),
        (
            "xs: List({ n: 1 }, \"b\", big, 4); ys: xs.toArray()
             [Random.seeded(5).shuffle(xs) === xs, Random.seeded(5).shuffle(ys) === ys, Text.of(xs.toArray()) == Text.of(ys)]",
            "[true, true, true]",
        ),
        ("Text.of(Random.seeded(5).shuffle([1, 2, 3, 4, 5].close())) == Text.of(Random.seeded(5).shuffle([1, 2, 3, 4, 5]))", "true"),
        ("r: Random.seeded(1); [r.shuffle([]), r.shuffle(List(1)), r.pick([null])]", "[[], List[1], null]"),
    ]);
}

#[test]
fn every_order_is_about_as_likely() {
    let counts: std::collections::BTreeMap<String, u32> = eval(
        "r: Random.seeded(3); counts: %{}
         for(i, 0, 6000) { order: Text.of(r.shuffle([1, 2, 3])); counts[order] = counts.atIfAbsent(order, () => 0) + 1 }
         counts",
    )
    .unwrap();
    assert!(counts.len() == 6 && counts.values().all(|count| (900..1100).contains(count)), "{counts:?}");
}

#[test]
fn ranges_leave_out_their_end() {
    shows(&[
        ("r: Random.seeded(1); [r.integer(-3, -2), r.chance(0), r.chance(1)]", "[-3, false, true]"),
        ("r: Random.seeded(1); List.filled(50, 0).all((_) => r.float(1e16, 1e16 + 2) == 1e16)", "true"),
        ("Random.seeded(1).integer(least, -least - 1) > least", "true"),
        ("Random.seeded(big - 1).state() == Random.seeded(-1).state()", "true"),
    ]);
}

#[test]
fn a_saved_or_copied_generator_goes_on_alike() {
    shows(&[
        (
            "r: Random.seeded(9); r.float(); save: Data.toJson({ dice: r.state() })
             Random.restored(Data.fromJson(save).dice).float() == r.float()",
            "true",
        ),
        ("r: Random.seeded(9); ((copy) => copy.float()).parallel(r).value() == r.float()", "true"),
        (
            "r: Random.seeded(9); before: r.state(); xs: [1, 2, 3].freeze()
             [Error.handle(() => r.shuffle(xs), (error) => xs), r.state() == before]",
            "[[1, 2, 3], true]",
        ),
    ]);
}

#[test]
fn bad_arguments_are_named() {
    refuses(&[
        ("Random.seeded(1.5)", "argument `seed` of `seeded`: expected an Integer, found a Float"),
        ("Random.seeded(1).integer(3, 3)", "there is nothing from 3 to 3"),
        ("Random.seeded(1).float(2)", "both `from` and `to`, or neither"),
        ("Random.seeded(1).float(0, inf)", "finite bounds in order"),
        ("Random.seeded(1).float(nan, 1)", "finite bounds in order"),
        ("Random.seeded(1).pick(List())", "argument `elements` of `pick`: it is empty"),
        ("Random.seeded(1).shuffle(\"abc\")", "expected an Array or a List, found a String"),
        ("Random.restored(\"abc\")", "`state()`"),
        ("Random.restored(Text.repeat(\"0\", 64))", "`state()`"),
        ("Random.restored(Text.repeat(\"é\", 32))", "`state()`"),
    ]);
}
