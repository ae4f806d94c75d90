//! `format`: fills the placeholders of a template.

use std::fmt::Write;

use num_traits::Signed;

use super::builder::Builder;
use super::digits;
use super::template::{Align, Count, Piece, Spec, Style, Template};
use crate::builtins::arguments;
use crate::diagnostics::display;
use crate::heap::{Tag, Value};
use crate::library::bounds;
use crate::number::Number;
use crate::vm::{Args, Outcome, Raised, Vm, describe};

/// The same limit as Rust's. It bounds the time that exact rounding takes.
const MOST_DIGITS_AFTER_POINT: usize = u16::MAX as usize;
/// Machine code fills a short template itself, and pays nothing.
const FREE_PLACEHOLDERS: usize = 64;

pub fn format(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    vm.charge_for(text.value())?;
    let mut template = Template::new(text.as_str());
    let mut formatter = Formatter { vm, args, builder: Builder::new(), used: 0, placeholders: 0 };
    loop {
        match template.next_piece() {
            Ok(Some(Piece::Text(text))) => formatter.builder.push(formatter.vm, text)?,
            Ok(Some(Piece::Placeholder(position, spec))) => formatter.placeholder(position, spec)?,
            Ok(None) => return formatter.finish(),
            Err(flaw) => {
                let shown = display::brief(vm, args.get(0));
                return Err(vm.fail(format!("`format` cannot read {shown} at index {}: {flaw}", template.index())));
            }
        }
    }
}

struct Formatter<'a> {
    vm: &'a mut Vm,
    args: Args<'a>,
    builder: Builder,
    /// How many values there are, up to the last that has been used.
    used: usize,
    placeholders: usize,
}

impl Formatter<'_> {
    #[inline]
    fn placeholder(&mut self, position: usize, spec: Option<Spec>) -> Outcome<()> {
        let value = self.value(position)?;
        self.placeholders += 1;
        self.vm.charge(u64::from(self.placeholders > FREE_PLACEHOLDERS))?;
        match spec {
            None => self.builder.push_value(self.vm, value),
            Some(spec) => self.styled(value, spec),
        }
    }

    fn finish(self) -> Outcome {
        if self.used < self.args.len() - 1 {
            let message = self.miscount(self.used);
            return Err(self.vm.fail_with_help(message, "each value needs a placeholder, as in `\"hp {}\"`"));
        }
        self.builder.finish(self.vm)
    }

    #[inline]
    fn value(&mut self, position: usize) -> Outcome {
        if position >= self.args.len() - 1 {
            let message = format!("`format` has no value at position {position}: {}", self.given());
            return Err(self.vm.fail(message));
        }
        self.used = self.used.max(position + 1);
        Ok(self.args.get(position + 1))
    }

    #[cold]
    fn miscount(&self, used: usize) -> String {
        format!("`format` has no placeholder for the value at position {used}: {}", self.given())
    }

    fn given(&self) -> String {
        format!("it was given {} after the template", self.args.len() - 1)
    }

    fn count(&mut self, count: Option<Count>, what: &str) -> Outcome<Option<usize>> {
        Ok(match count {
            None => None,
            Some(Count::Literal(count)) => Some(count),
            Some(Count::Argument(position)) => {
                self.value(position)?;
                Some(bounds::count(self.vm, self.args, position + 1, what)?)
            }
        })
    }

    fn styled(&mut self, value: Value, spec: Spec) -> Outcome<()> {
        let (width, precision) = (self.count(spec.width, "a width")?, self.count(spec.precision, "a precision")?);
        self.check_suits(value, spec.style, precision)?;
        let start = self.builder.text.len();
        let digits_start = match value.is_number() && !value.is(Tag::Complex) {
            true => value.with_number(|number| self.real(number, spec, precision)).transpose()?,
            false => self.other(value, spec.style, precision).map(|()| None)?,
        };
        let Some(width) = width else { return Ok(()) };
        let missing = width.saturating_sub(self.builder.text[start..].chars().count());
        if let Some(digits_start) = digits_start.filter(|_| spec.pads_with_zeros) {
            return self.insert_fill(digits_start, '0', missing);
        }
        let before = match spec.align.unwrap_or(if value.is_number() { Align::Right } else { Align::Left }) {
            Align::Left => 0,
            Align::Centre => missing / 2,
            Align::Right => missing,
        };
        self.insert_fill(start, spec.fill, before)?;
        self.insert_fill(self.builder.text.len(), spec.fill, missing - before)
    }

    fn check_suits(&mut self, value: Value, style: Style, precision: Option<usize>) -> Outcome<()> {
        let is_real = value.is_number() && !value.is(Tag::Complex);
        match (style, precision) {
            (Style::Radix(letter), _) if !value.is_integer() => Err(self.unsuited(letter, "an Integer", value)),
            (Style::Exponent(letter), _) if !is_real => Err(self.unsuited(letter, "a real Number", value)),
            (_, Some(precision)) if is_real && precision > MOST_DIGITS_AFTER_POINT => Err(self
                .vm
                .fail(format!("`format` needs a precision from 0 to {MOST_DIGITS_AFTER_POINT}, not {precision}"))),
            (_, Some(_)) if !is_real && !value.is(Tag::Str) => Err(self
                .vm
                .fail(format!("`format` needs a real Number or a String for a precision, not {}", describe(value)))),
            _ => Ok(()),
        }
    }

    #[cold]
    fn unsuited(&mut self, letter: u8, expected: &str, value: Value) -> Raised {
        self.vm.fail(format!("`format` needs {expected} for `{{:{}}}`, not {}", char::from(letter), describe(value)))
    }

    /// Answers where the digits start, after any sign and prefix.
    fn real(&mut self, number: &Number, spec: Spec, precision: Option<usize>) -> Outcome<usize> {
        // Binary takes a byte for each bit, and no other style takes more.
        let most_digits = (8 * number.heap_bytes()).saturating_add(precision.unwrap_or(0));
        self.vm.heap.check_string_room(self.builder.text.len().saturating_add(most_digits))?;
        self.vm.charge_bytes(most_digits)?;
        let text = &mut self.builder.text;
        let (is_finite, is_nan, is_negative) = match number {
            Number::Float(float) => (float.is_finite(), float.is_nan(), float.is_sign_negative() && !float.is_nan()),
            Number::Int(int) => (true, false, *int < 0),
            Number::Big(big) => (true, false, big.is_negative()),
            Number::Fraction(fraction) => (true, false, fraction.is_negative()),
            Number::Complex(_) => unreachable!("a Complex is not real"),
        };
        if is_negative || spec.shows_plus && !is_nan {
            text.push(if is_negative { '-' } else { '+' });
        }
        if let (Style::Radix(letter), true) = (spec.style, spec.shows_radix) {
            text.extend(['0', char::from(letter.to_ascii_lowercase())]);
        }
        let digits_start = text.len();
        match (spec.style, precision, number) {
            (Style::Radix(letter), ..) => digits::write_radix(text, number, letter),
            (Style::Exponent(letter), ..) if is_finite => {
                self.vm.calculate_surely(|| digits::write_exponent(text, number, precision, letter))?;
            }
            (_, Some(precision), _) if is_finite => {
                self.vm.calculate_surely(|| digits::write_fixed(text, number, precision))?
            }
            (.., Number::Int(int)) => text.push_str(itoa::Buffer::new().format(int.unsigned_abs())),
            (.., Number::Float(float)) => _ = write!(text, "{}", Number::Float(float.abs())),
            _ => text.push_str(self.vm.calculate_surely(|| number.to_text())?.trim_start_matches('-')),
        }
        Ok(digits_start)
    }

    fn other(&mut self, value: Value, style: Style, precision: Option<usize>) -> Outcome<()> {
        let Some(string) = value.as_str() else { return self.builder.push_value(self.vm, value) };
        let shown = &string.as_str()[..string.byte_offset(precision.unwrap_or(usize::MAX))];
        if style != Style::Debug {
            return self.builder.push(self.vm, shown);
        }
        self.vm.charge_each(shown.len())?;
        self.builder.reserve(self.vm, shown.escape_debug().map(char::len_utf8).sum())?;
        _ = write!(self.builder.text, "{shown:?}");
        Ok(())
    }

    fn insert_fill(&mut self, at: usize, fill: char, count: usize) -> Outcome<()> {
        const SPACES: &str = "                                ";
        const ZEROS: &str = "00000000000000000000000000000000";
        let ready_made = match fill {
            _ if count == 0 => return Ok(()),
            ' ' => SPACES.get(..count),
            '0' => ZEROS.get(..count),
            _ => None,
        };
        self.builder.reserve(self.vm, fill.len_utf8().saturating_mul(count))?;
        self.vm.charge_bytes(fill.len_utf8() * count)?;
        match ready_made {
            Some(run) => self.builder.text.insert_str(at, run),
            None => self.builder.text.insert_str(at, &fill.encode_utf8(&mut [0; 4]).repeat(count)),
        }
        Ok(())
    }
}
