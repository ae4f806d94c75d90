//! Numbers from text. Bad text is ordinary input rather than a mistake in the script, so it gives `null`.

use crate::builtins::arguments;
use crate::heap::Value;
use crate::library::bounds;
use crate::number::Number;
use crate::vm::{Args, Outcome, Vm};

pub fn parse_integer(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    vm.charge_elements(text.byte_len())?;
    let radix = if args.len() > 1 { bounds::within(vm, args, 1, "a radix", 2..37)? as u32 } else { 10 };
    if let Ok(small) = i64::from_str_radix(text.as_str(), radix) {
        return Ok(Value::int(small));
    }
    let digits = unsigned(text.as_str());
    if digits.is_empty() || !digits.chars().all(|digit| digit.is_digit(radix)) {
        return Ok(Value::NULL);
    }
    vm.heap.check_room(digits.len())?;
    match vm.calculate(|| Number::from_digits(text.as_str().starts_with('-'), digits, radix))? {
        Ok(number) => Ok(vm.heap.number(number)),
        Err(_) => Err(vm.fail(format!("`parseInteger` was given {} digits, too many for an Integer", digits.len()))),
    }
}

pub fn parse_float(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let text = arguments::string(vm, args, 0)?;
    vm.charge_elements(text.byte_len())?;
    // Rust also reads `inf` and `nan` in any case. Only the words that `of` writes are numbers here.
    let body = unsigned(text.as_str());
    let is_other_word = body.starts_with(char::is_alphabetic) && body != "Infinity" && text.as_str() != "NaN";
    Ok(text.as_str().parse().ok().filter(|_| !is_other_word).map_or(Value::NULL, Value::float))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}
