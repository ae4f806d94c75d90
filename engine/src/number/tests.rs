//! Examples for each rule, and seeded properties checked against `BigRational`.

use std::cmp::Ordering;

use fastrand::Rng;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};

use super::Number::{Float, Int};
use super::NumberError::{DivisionByZero, NegativeShift, NotInteger, NotReal, NotWhole, TooLarge};
use super::{MAX_INTEGER_BITS, Number, NumberResult};

const INFINITY: f64 = f64::INFINITY;
const NAN: f64 = f64::NAN;

fn power(exponent: i64) -> Number {
    Int(1).shift_left(&Int(exponent)).unwrap()
}

fn fraction(numerator: i64, denominator: i64) -> Number {
    Int(numerator).divide(&Int(denominator)).unwrap()
}

fn complex(re: Number, im: Number) -> Number {
    Number::complex(re, im).unwrap()
}

fn floats(re: f64, im: f64) -> Number {
    complex(Float(re), Float(im))
}

#[track_caller]
fn assert_shows(result: NumberResult, expected: &str) {
    assert_eq!(result.unwrap().to_string(), expected);
}

#[track_caller]
fn assert_identical(result: NumberResult, expected: Number) {
    let result = result.unwrap();
    assert!(result.is_identical(&expected), "{result:?} is not {expected:?}");
}

/// The value of an exact number or a finite Float.
fn value_of(number: &Number) -> BigRational {
    match number {
        Float(value) => BigRational::from_float(*value).unwrap(),
        Number::Fraction(value) => (**value).clone(),
        integer => BigRational::from(integer.to_big().unwrap().into_owned()),
    }
}

fn exact(value: BigRational) -> Number {
    if value.is_integer() { Number::from(value.to_integer()) } else { Number::Fraction(Box::new(value)) }
}

/// A few powers of two added up, which lands on word boundaries and rounding ties far more often than noise does.
fn random_integer(rng: &mut Rng, max_bits: u32) -> BigInt {
    let top = rng.choice([3, 53, 63, 64, 128, max_bits]).unwrap();
    (0..rng.usize(1..5))
        .map(|_| BigInt::from(rng.i8(-3..=3)) << top.saturating_sub(rng.u32(..=top) * rng.u32(..3)))
        .sum()
}

fn random_exact(rng: &mut Rng, max_bits: u32) -> Number {
    let (numerator, denominator) = (random_integer(rng, max_bits), random_integer(rng, max_bits));
    if denominator.is_zero() || rng.bool() { numerator.into() } else { exact(BigRational::new(numerator, denominator)) }
}

fn random_float(rng: &mut Rng) -> f64 {
    let magnitude = match rng.u8(..5) {
        0 => f64::from_bits(rng.u64(..INFINITY.to_bits())),
        1 => f64::from_bits(rng.u64(..1 << 53) >> rng.u32(..53)),
        2 => f64::from(rng.u8(..4)),
        3 => 1.0 + f64::from(rng.u8(..4)) * f64::EPSILON,
        _ => rng.f64() * 2_f64.powi(rng.i32(-70..70)),
    };
    if rng.bool() { -magnitude } else { magnitude }
}

/// Checks that no Float is nearer to `value` than `rounded`, and that a tie went to the even one.
#[track_caller]
fn assert_nearest(rounded: f64, value: &BigRational) {
    assert!(value.is_zero() || rounded.is_sign_negative() == value.is_negative(), "{value} became {rounded:e}");
    let (rounded, value) = (rounded.abs(), value.abs());
    let distance = |float: f64| (value_of(&if float == INFINITY { power(1024) } else { Float(float) }) - &value).abs();
    for neighbour in [rounded.next_down(), rounded.next_up()].into_iter().filter(|&float| float != rounded) {
        let order = distance(rounded).cmp(&distance(neighbour));
        assert!(order.is_lt() || (order.is_eq() && rounded.to_bits() % 2 == 0), "{value} became {rounded:e}");
    }
}

#[test]
fn integers_cross_the_word_boundary_in_both_directions() {
    assert_identical(Int(i64::MAX).plus(&Int(1)), power(63));
    assert_identical(power(63).minus(&Int(1)), Int(i64::MAX));
    assert_identical(Ok(power(63).negated()), Int(i64::MIN));
    assert_identical(Ok(Int(i64::MIN).negated()), power(63));
    assert_identical(Int(i64::MIN).divide(&Int(-1)), power(63));
    assert_identical(Int(i64::MIN).quotient(&Int(-1)), power(63));
    assert_identical(Int(i64::MIN).remainder(&Int(-1)), Int(0));
    assert_identical(Int(i64::MIN).quotient(&power(63)), Int(-1));
    assert_identical(Int(i64::MIN).shift_left(&Int(64)), power(127).negated());
}

#[test]
fn integer_operations_agree_with_big_arithmetic() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let (a, b, count) = (random_integer(&mut rng, 200), random_integer(&mut rng, 200), rng.i64(0..140));
        let (x, y) = (Number::from(a.clone()), Number::from(b.clone()));
        assert_identical(x.bit_and(&y), (&a & &b).into());
        assert_identical(x.bit_or(&y), (&a | &b).into());
        assert_identical(x.bit_xor(&y), (&a ^ &b).into());
        assert_identical(x.bit_not(), (-&a - 1_i32).into());
        assert_identical(x.shift_left(&Int(count)), (&a << count).into());
        assert_identical(x.shift_right(&Int(count)), (&a >> count).into());
        if !b.is_zero() {
            assert_identical(x.quotient(&y), (&a / &b).into());
            assert_identical(x.remainder(&y), (&a % &b).into());
        }
    }
}

#[test]
fn exact_arithmetic_agrees_with_big_rationals() {
    let mut rng = Rng::with_seed(2);
    for _ in 0..2000 {
        let x = random_exact(&mut rng, 200);
        let y = if rng.u8(..8) == 0 { x.clone() } else { random_exact(&mut rng, 200) };
        let (a, b) = (value_of(&x), value_of(&y));
        assert_identical(x.plus(&y), exact(&a + &b));
        assert_identical(x.minus(&y), exact(&a - &b));
        assert_identical(x.times(&y), exact(&a * &b));
        if !b.is_zero() {
            assert_identical(x.divide(&y), exact(&a / &b));
        }
    }
}

#[test]
fn operations_refuse_the_wrong_operands() {
    for dividend in [Int(1), power(70), fraction(1, 2), complex(Int(1), Int(2))] {
        assert_eq!(dividend.divide(&Int(0)).unwrap_err(), DivisionByZero);
    }
    assert_eq!(power(70).quotient(&Int(0)).unwrap_err(), DivisionByZero);
    assert_eq!(Int(1).remainder(&Int(0)).unwrap_err(), DivisionByZero);
    let integer_only = [
        Number::quotient,
        Number::remainder,
        Number::bit_and,
        Number::bit_or,
        Number::bit_xor,
        Number::shift_left,
        Number::shift_right,
    ];
    for other in [Float(2.0), fraction(1, 2), floats(2.0, 0.0)] {
        assert_eq!(other.bit_not().unwrap_err(), NotInteger);
        for operation in integer_only {
            assert_eq!(operation(&Int(0), &other).unwrap_err(), NotInteger);
            assert_eq!(operation(&other, &Int(0)).unwrap_err(), NotInteger);
        }
    }
    assert_eq!(Int(0).shift_left(&Int(-1)).unwrap_err(), NegativeShift);
    assert_eq!(Int(1).shift_right(&power(70).negated()).unwrap_err(), NegativeShift);
    assert_eq!(Float(NAN).compare(&floats(1.0, 0.0)).unwrap_err(), NotReal);
    assert_eq!(Number::complex(floats(1.0, 1.0), Int(0)).unwrap_err(), NotReal);
}

#[test]
fn shift_counts_are_never_masked() {
    assert_identical(Int(0).shift_left(&power(80)), Int(0));
    assert_identical(Int(5).shift_right(&Int(64)), Int(0));
    assert_identical(power(90).shift_right(&power(80)), Int(0));
    assert_identical(power(90).negated().shift_right(&power(80)), Int(-1));
}

#[test]
fn results_past_the_size_limit_are_refused() {
    let limit = MAX_INTEGER_BITS as i64;
    assert_eq!(Int(1).shift_left(&Int(limit)).unwrap_err(), TooLarge);
    assert_eq!(Int(-1).shift_left(&power(80)).unwrap_err(), TooLarge);
    let largest = power(limit - 1);
    assert_eq!(largest.heap_bytes() as u64, MAX_INTEGER_BITS / 8);
    assert_eq!(largest.times(&Int(2)).unwrap_err(), TooLarge);
    assert_eq!(largest.times(&largest).unwrap_err(), TooLarge);
    assert_eq!(largest.plus(&largest).unwrap_err(), TooLarge);
    assert_eq!(fraction(1, 2).divide(&largest).unwrap_err(), TooLarge);
}

#[test]
fn an_exact_operand_meets_a_float_as_a_float() {
    assert_shows(power(2000).times(&Float(0.0)), "NaN");
    assert_shows(Float(3.0).divide(&Int(0)), "Infinity");
    assert_shows(Int(0).plus(&Float(-0.0)), "0.0");
    assert_shows(fraction(1, 4).minus(&Float(1.0)), "-0.75");
}

#[test]
fn conversion_to_an_integer_never_rounds() {
    assert_identical(Float(-0.0).to_integer(), Int(0));
    assert_identical(Float(2_f64.powi(63)).to_integer(), power(63));
    assert_identical(Float(-(2_f64.powi(63))).to_integer(), Int(i64::MIN));
    for number in [Float(0.5), Float(NAN), Float(INFINITY), fraction(1, 2)] {
        assert_eq!(number.to_integer().unwrap_err(), NotWhole);
    }
    assert_eq!(floats(1.0, 0.0).to_integer().unwrap_err(), NotReal);
}

#[test]
fn conversion_to_a_float_rounds_once() {
    let mut rng = Rng::with_seed(3);
    for _ in 0..500 {
        let number = random_exact(&mut rng, 1100);
        assert_nearest(number.to_float().unwrap(), &value_of(&number));
    }
    let edges = [0.0, 5e-324, f64::MIN_POSITIVE.next_down(), 2_f64.powi(200), f64::MAX.next_down()];
    for low in edges.into_iter().chain([(); 60].map(|()| random_float(&mut rng))) {
        let tie = (value_of(&Float(low)) + value_of(&Float(low.next_up()))) / BigInt::from(2);
        let nudge = &tie / (BigInt::from(1) << rng.u32(54..200));
        for value in [&tie - &nudge, &tie + &nudge, tie] {
            assert_nearest(exact(value.clone()).to_float().unwrap(), &value);
        }
    }
}

#[test]
fn any_bit_below_a_tie_breaks_it() {
    let tie = power(200).plus(&power(147)).unwrap();
    for bit in 0..147 {
        assert_eq!(tie.plus(&power(bit)).unwrap().to_float(), Ok(2_f64.powi(200).next_up()), "bit {bit}");
    }
    let overflow = power(1024).minus(&power(970)).unwrap();
    assert_eq!(overflow.to_float(), Ok(INFINITY));
    assert_eq!(overflow.minus(&Int(1)).unwrap().to_float(), Ok(f64::MAX));
}

#[test]
fn order_equality_and_hash_follow_the_mathematical_value() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..400 {
        let (number, float) = (random_exact(&mut rng, 1100), Float(random_float(&mut rng)));
        let nearest = Float(number.to_float().unwrap().clamp(f64::MIN, f64::MAX));
        let related = [exact(value_of(&nearest)), exact(value_of(&float)), number, nearest, float];
        let values = related.each_ref().map(value_of);
        for (x, a) in related.iter().zip(&values) {
            for (y, b) in related.iter().zip(&values) {
                assert_eq!(x.compare(y), Ok(Some(a.cmp(b))), "{x} and {y}");
                for y in [y.clone(), complex(y.clone(), Float(-0.0))] {
                    assert_eq!(x.equals(&y), a == b, "{x} and {y}");
                    assert_eq!(x.hash() == y.hash(), a == b, "{x} and {y}");
                }
            }
        }
    }
}

#[test]
fn special_floats_compare_and_hash() {
    let other_nan = Float(f64::from_bits(u64::MAX));
    assert!(other_nan.is_identical(&Float(NAN)) && !other_nan.equals(&other_nan));
    assert_eq!(other_nan.hash(), Float(NAN).hash());
    assert_eq!(fraction(1, 3).compare(&other_nan), Ok(None));
    assert_eq!(power(5000).compare(&Float(INFINITY)), Ok(Some(Ordering::Less)));
    assert_eq!(Float(-INFINITY).compare(&power(5000).negated()), Ok(Some(Ordering::Less)));
    assert!(Float(0.0).equals(&Float(-0.0)) && !Float(0.0).is_identical(&Float(-0.0)));
    assert!(!Int(5).is_identical(&Float(5.0)) && !floats(5.0, 0.0).is_identical(&Float(5.0)));
    assert_eq!([Float(-0.0).hash(), floats(-7.0, 0.0).hash()], [0, -7]);
    assert_eq!(complex(fraction(1, 2), Int(3)).hash(), floats(0.5, 3.0).hash());
}

#[test]
fn complex_parts_stay_exact_until_a_float_touches_them() {
    let (z, w) = (complex(Int(1), Int(2)), complex(Int(3), Int(-4)));
    assert_shows(z.plus(&w), "Complex(4, -2)");
    assert_shows(z.minus(&z), "0");
    assert_shows(z.plus(&Float(0.5)), "Complex(1.5, 2)");
    assert_shows(Int(1).plus(&floats(1.0, -0.0)), "Complex(2.0, -0.0)");
    assert_shows(Int(1).minus(&floats(1.0, 0.0)), "Complex(0.0, -0.0)");
    assert_shows(Int(2).times(&floats(INFINITY, 1.0)), "Complex(Infinity, 2.0)");
    assert_shows(z.divide(&Int(2)), "Complex(1/2, 1)");
    assert_shows(complex(Int(-1), Float(0.0)).divide(&Int(0)), "Complex(-Infinity, NaN)");
    assert_shows(z.times(&w), "Complex(11, 2)");
    assert_shows(z.divide(&w), "Complex(-1/5, 2/5)");
    assert_shows(Int(5).divide(&z), "Complex(1, -2)");
    assert_shows(z.times(&complex(Float(3.0), Int(-4))), "Complex(11.0, 2.0)");
}

#[test]
fn coupled_float_operations_round_once() {
    let float_of = |part: Number| part.to_float().unwrap();
    let mut rng = Rng::with_seed(5);
    for _ in 0..300 {
        let parts = [(); 4].map(|()| random_float(&mut rng));
        let (z, w) = (floats(parts[0], parts[1]), floats(parts[2], parts[3]));
        let [a, b, c, d] = parts.map(|part| value_of(&Float(part)));
        let product = z.times(&w).unwrap();
        assert_nearest(float_of(product.real()), &(&a * &c - &b * &d));
        assert_nearest(float_of(product.imaginary()), &(&a * &d + &b * &c));
        let norm = &c * &c + &d * &d;
        if !norm.is_zero() {
            let ratio = z.divide(&w).unwrap();
            assert_nearest(float_of(ratio.real()), &((&a * &c + &b * &d) / &norm));
            assert_nearest(float_of(ratio.imaginary()), &((&b * &c - &a * &d) / &norm));
        }
    }
}

#[test]
fn a_tiny_product_breaks_a_tie_in_a_large_one() {
    // 3 * (1 + 2^-52) lies halfway between two Floats.
    let real_part = |d: f64| floats(3.0, 1e-200).times(&floats(1.0 + f64::EPSILON, d)).map(|z| z.real());
    assert_identical(real_part(1e-200), Float(3.0 + 2.0 * f64::EPSILON));
    assert_identical(real_part(-1e-200), Float(3.0 + 4.0 * f64::EPSILON));
}

#[test]
fn coupled_float_operations_handle_zeros_and_infinities() {
    assert_shows(floats(NAN, 1.0).times(&floats(0.0, 1.0)), "Complex(NaN, NaN)");
    assert_shows(floats(1.0, NAN).divide(&floats(0.0, 0.0)), "Complex(NaN, NaN)");
    assert_shows(floats(-0.0, 0.0).times(&floats(1.0, 1.0)), "Complex(-0.0, 0.0)");
    assert_shows(floats(1e300, 1e300).times(&floats(1e300, 1e300)), "Complex(0.0, Infinity)");
    assert_shows(floats(1e300, 1e300).divide(&floats(1e300, 1e300)), "Complex(1.0, 0.0)");
    assert_shows(Int(1).divide(&floats(2.0, 0.0)), "Complex(0.5, -0.0)");
    assert_shows(Int(1).divide(&floats(-0.0, 2.0)), "Complex(-0.0, -0.5)");
    assert_shows(floats(INFINITY, 1e300).times(&floats(1.0, 1e300)), "Complex(Infinity, Infinity)");
    assert_shows(floats(INFINITY, 0.0).times(&floats(1.0, 0.0)), "Complex(Infinity, NaN)");
    assert_shows(floats(INFINITY, INFINITY).times(&floats(1.0, 1.0)), "Complex(NaN, Infinity)");
    assert_shows(floats(1.0, -2.0).divide(&floats(-0.0, 0.0)), "Complex(-Infinity, Infinity)");
    assert_shows(Int(1).divide(&floats(0.0, 0.0)), "Complex(Infinity, NaN)");
    assert_shows(floats(INFINITY, 1.0).divide(&floats(1.0, INFINITY)), "Complex(NaN, NaN)");
    assert_shows(floats(INFINITY, 5.0).divide(&floats(1.0, 2.0)), "Complex(Infinity, -Infinity)");
    assert_shows(floats(INFINITY, INFINITY).divide(&floats(1.0, 1.0)), "Complex(Infinity, NaN)");
    assert_shows(floats(1.0, -2.0).divide(&floats(INFINITY, 3.0)), "Complex(0.0, -0.0)");
    assert_shows(Int(1).divide(&floats(INFINITY, 3.0)), "Complex(0.0, -0.0)");
}

#[test]
fn floats_print_as_in_java() {
    let examples = [
        (3.0, "3.0"),
        (-0.0, "-0.0"),
        (0.1 + 0.2, "0.30000000000000004"),
        (0.001, "0.001"),
        (0.0001, "1.0E-4"),
        (9_999_999.0, "9999999.0"),
        (1e7, "1.0E7"),
        (-2.5e10, "-2.5E10"),
        (1e23, "1.0E23"),
        (f64::MAX, "1.7976931348623157E308"),
        (5e-324, "4.9E-324"),
        (-INFINITY, "-Infinity"),
    ];
    for (value, text) in examples {
        assert_eq!(Float(value).to_string(), text);
    }
}

#[test]
fn big_divisors_agree_with_the_binary_algorithm() {
    let mut random = Rng::with_seed(9);
    let mut integer = || {
        let words =
            (0..random.usize(..12)).map(|_| [0, 1, u32::MAX, random.u32(..), random.u32(..)][random.usize(..5)]);
        BigInt::new(num_bigint::Sign::Plus, words.collect())
    };
    for round in 0..3000 {
        let (common, a, offset) = (integer(), integer(), integer());
        let b = if round % 2 == 0 { &a + offset } else { offset };
        let (a, b) = (a * &common, -b * &common);
        let expected = num_integer::Integer::gcd(&a, &b);
        assert_identical(Number::from(a).gcd(&Number::from(b)), Number::from(expected));
    }
}
