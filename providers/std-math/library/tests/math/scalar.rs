//! `math:scalar`, as scripts see it. Each result is checked with `===`, which tells the families apart.

fn eval(text: &str) -> protos::Result<bool> {
    crate::eval(text)
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (call, expected) in cases {
        assert!(eval(&format!("M.{call} === ({expected})")).unwrap(), "{call} is not {expected}");
    }
}

#[test]
fn rounding_answers_integers() {
    for (x, [floor, ceil, round, truncate]) in [
        ("7", ["7"; 4]),
        ("-0.0", ["0"; 4]),
        ("2.5", ["2", "3", "3", "2"]),
        ("-2.5", ["-3", "-2", "-3", "-2"]),
        ("-2.25", ["-3", "-2", "-2", "-2"]),
        ("0.49999999999999994", ["0", "1", "0", "0"]),
        ("4503599627370495.5", ["(1 << 52) - 1", "1 << 52", "1 << 52", "(1 << 52) - 1"]),
        ("4503599627370497.0", ["(1 << 52) + 1"; 4]),
        ("Float(1 << 63)", ["1 << 63"; 4]),
        ("Float(-big)", ["-big"; 4]),
        ("big + 1", ["big + 1"; 4]),
        ("7 / 2", ["3", "4", "4", "3"]),
        ("-7 / 2", ["-4", "-3", "-4", "-3"]),
        ("-7 / 3", ["-3", "-2", "-2", "-2"]),
        ("big + 1 / 3", ["big", "big + 1", "big", "big"]),
    ] {
        for (name, expected) in [("floor", floor), ("ceil", ceil), ("round", round), ("truncate", truncate)] {
            check(&[(&format!("{name}({x})"), expected)]);
        }
    }
}

#[test]
fn abs_and_sign_keep_the_family() {
    check(&[
        ("abs(-3)", "3"),
        ("abs(3)", "3"),
        ("abs(least)", "1 << 63"),
        ("abs(-0.0)", "0.0"),
        ("abs(-1 / 3)", "1 / 3"),
        ("abs(-big)", "big"),
        ("sign(-3)", "-1"),
        ("sign(0)", "0"),
        ("sign(2.5)", "1.0"),
        ("sign(-0.0)", "-0.0"),
        ("sign(nan)", "nan"),
        ("sign(-1 / big)", "-1"),
        ("sign(big)", "1"),
    ]);
}

#[test]
fn min_max_and_clamp_answer_an_argument() {
    check(&[
        ("min(1, 2.0)", "1"),
        ("max(1, 2.0)", "2.0"),
        ("min(1.0, 1)", "1.0"),
        ("max(1, 1.0)", "1"),
        ("min(1 / 3, 0.5)", "1 / 3"),
        ("max(Float(big), big + 1)", "big + 1"),
        ("max(Float(1 << 53), (1 << 53) + 1)", "(1 << 53) + 1"),
        ("min((1 << 53) + 1, Float(1 << 53))", "Float(1 << 53)"),
        ("min(1, nan)", "nan"),
        ("max(nan, big)", "nan"),
        ("clamp(5, 0, 3)", "3"),
        ("clamp(-0.5, 0, 3)", "0"),
        ("clamp(3.0, 3, 3)", "3.0"),
        ("clamp(1 / 2, 0.0, big)", "1 / 2"),
        ("clamp(nan, 0, 1)", "nan"),
    ]);
}

#[test]
fn division_rounds_down() {
    for (operands, quotient, remainder) in [
        ("7, 2", "3", "1"),
        ("-7, 2", "-4", "1"),
        ("7, -2", "-4", "-1"),
        ("-7, -2", "3", "-1"),
        ("least, -1", "1 << 63", "0"),
        ("-1, big", "-1", "big - 1"),
        ("-7 / 2, 1 / 3", "-11", "1 / 6"),
        ("-7.5, 2", "-4.0", "0.5"),
        ("7, -2.0", "-4.0", "-1.0"),
        ("-4.0, 2", "-2.0", "0.0"),
        ("1.0, 0.1", "9.0", "0.09999999999999995"),
        ("1.0, 0", "inf", "nan"),
    ] {
        check(&[(&format!("floorDiv({operands})"), quotient), (&format!("mod({operands})"), remainder)]);
    }
}

#[test]
fn wrapping_mul_keeps_the_low_64_bits() {
    check(&[
        ("wrappingMul(-6, 7)", "-42"),
        ("wrappingMul(1 << 62, 2)", "least"),
        ("wrappingMul((1 << 64) - 1, 5)", "-5"),
        ("wrappingMul(-big - 2, 3)", "-6"),
    ]);
}

#[test]
fn the_rest_answer_floats_or_booleans() {
    check(&[
        ("PI", "3.141592653589793"),
        ("TAU", "2 * M.PI"),
        ("E", "2.718281828459045"),
        ("lerp(2, 4, 1 / 4)", "2.5"),
        ("lerp(1e20, 1, 1)", "1.0"),
        ("sqrt(big)", "Float(1 << 50)"),
        ("sqrt(-1)", "nan"),
        ("pow(2, 10)", "1024.0"),
        ("hypot(3, 4)", "5.0"),
        ("isNaN(nan)", "true"),
        ("isNaN(inf)", "false"),
        ("isFinite(inf)", "false"),
        ("isFinite(nan)", "false"),
        ("isFinite(0.5)", "true"),
        ("isFinite(1 << 2000)", "true"),
    ]);
    for (call, expected) in [
        ("exp(1)", "M.E"),
        ("log(M.E)", "1"),
        ("sin(M.PI / 6)", "0.5"),
        ("cos(M.PI / 3)", "0.5"),
        ("tan(M.PI / 4)", "1"),
        ("asin(0.5)", "M.PI / 6"),
        ("acos(0.5)", "M.PI / 3"),
        ("atan(1)", "M.PI / 4"),
        ("atan2(1, 0)", "M.PI / 2"),
    ] {
        assert!(eval(&format!("M.abs(M.{call} - {expected}) < 1e-15")).unwrap(), "{call}");
    }
}

#[test]
fn failures_say_why() {
    for (call, prototype, words) in [
        ("floor(nan)", "ForeignError", "have no Integer"),
        ("round(-inf)", "ForeignError", "have no Integer"),
        ("floorDiv(1, 0)", "ForeignError", "division by zero"),
        ("mod(1 / 2, 0)", "ForeignError", "division by zero"),
        ("clamp(1, 2, 0)", "ForeignError", "must not be above"),
        ("clamp(1, nan, 2)", "ForeignError", "NaN"),
        ("abs(Complex(1, 1))", "Error", "expected a real Number, found a Complex"),
        ("sqrt(\"4\")", "Error", "argument `x` of `sqrt`"),
        ("wrappingMul(1, 2.0)", "Error", "argument `b` of `wrappingMul`: expected an Integer, found a Float"),
    ] {
        let error = eval(&format!("M.{call}")).unwrap_err();
        assert!(error.prototype() == Some(prototype) && error.message().contains(words), "{call}: {error}");
    }
}
