//! Compact JSON text from tokens. Whether they come in a valid order is the caller's business.

use super::reader::{Container, plain_len};
use crate::heap::{Gc, Str, Value};
use crate::library::text::builder::Builder;
use crate::vm::{Outcome, Vm};

#[derive(Clone, Copy)]
pub enum Token {
    Start(Container),
    End(Container),
    Name(Gc<Str>),
    Null,
    Boolean(bool),
    String(Gc<Str>),
    /// Two Integers: a coefficient, and the power of ten that it is multiplied by.
    Decimal(Value, Value),
    /// It must be finite. It is written with the fewest digits that read back, and with a point or an exponent.
    Float(f64),
}

pub struct Writer {
    pub output: Builder,
    /// Whether the last token ended a value.
    pub needs_comma: bool,
}

impl Writer {
    #[inline(always)]
    pub fn write(&mut self, vm: &mut Vm, token: Token) -> Outcome<()> {
        vm.charge(1)?;
        if self.needs_comma && !matches!(token, Token::End(_)) {
            self.output.push(vm, ",")?;
        }
        self.needs_comma = !matches!(token, Token::Start(_) | Token::Name(_));
        match token {
            Token::Start(Container::Array) => self.output.push(vm, "["),
            Token::Start(Container::Object) => self.output.push(vm, "{"),
            Token::End(Container::Array) => self.output.push(vm, "]"),
            Token::End(Container::Object) => self.output.push(vm, "}"),
            Token::Name(name) => self.string(vm, name.as_str()).and_then(|()| self.output.push(vm, ":")),
            Token::Null => self.output.push(vm, "null"),
            Token::Boolean(true) => self.output.push(vm, "true"),
            Token::Boolean(false) => self.output.push(vm, "false"),
            Token::String(text) => self.string(vm, text.as_str()),
            Token::Float(value) => self.output.push(vm, zmij::Buffer::new().format_finite(value)),
            Token::Decimal(coefficient, exponent) => {
                self.output.push_integer(vm, coefficient)?;
                if exponent.as_int() == Some(0) {
                    return Ok(());
                }
                self.output.push(vm, "e")?;
                self.output.push_integer(vm, exponent)
            }
        }
    }

    fn string(&mut self, vm: &mut Vm, mut rest: &str) -> Outcome<()> {
        self.output.push(vm, "\"")?;
        loop {
            let plain = plain_len(rest.as_bytes());
            self.output.push(vm, &rest[..plain])?;
            let Some(&byte) = rest.as_bytes().get(plain) else { return self.output.push(vm, "\"") };
            vm.charge(1)?;
            self.output.reserve(vm, r"\u0000".len())?;
            let digit = |value: u8| char::from(b"0123456789abcdef"[usize::from(value)]);
            match byte {
                b'"' | b'\\' => self.output.text.extend(['\\', char::from(byte)]),
                _ => self.output.text.extend(['\\', 'u', '0', '0', digit(byte >> 4), digit(byte & 0xf)]),
            }
            rest = &rest[plain + 1..];
        }
    }
}
