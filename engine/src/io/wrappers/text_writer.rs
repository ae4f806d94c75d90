//! `TextWriter`: each write is encoded whole, and passed on as one.

use super::writer::{Kind, Writer};
use super::{Tenure, encoding_operand};
use crate::builtins::arguments;
use crate::builtins::encoding::Encoding;
use crate::io::stream::{Failure, operands};
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub(super) const METHODS: &[Native] = &[
    Native::exact("construct", 2, |vm, args| construct(vm, args, Tenure::Borrowed)),
    Native::exact("owning", 2, |vm, args| construct(vm, args, Tenure::Owned)),
    Native::exact("writeText", 1, |vm, args| Writer::write(vm, args, |vm, encoding| encoded(vm, args, encoding, ""))),
    Native::exact("writeLine", 1, |vm, args| Writer::write(vm, args, |vm, encoding| encoded(vm, args, encoding, "\n"))),
    Native::exact("flush", 0, Writer::<Encoding>::flush),
    Native::exact("close", 0, Writer::<Encoding>::close),
];

impl Kind for Encoding {
    const PROTOTYPE: Standard = Standard::TextWriter;
    const DESCRIPTION: &'static str = "a TextWriter";
    const BUFFER: usize = 0;
}

/// A TextWriter to a native's first argument.
pub fn wrap(vm: &mut Vm, args: Args<'_>, encoding: Encoding, tenure: Tenure) -> Outcome {
    Writer::wrap(vm, args, encoding, tenure)
}

fn construct(vm: &mut Vm, args: Args<'_>, tenure: Tenure) -> Outcome {
    arguments::exactly(vm, args, Standard::TextWriter)?;
    let encoding = encoding_operand(vm, args).map_err(|failure| failure.raise(vm))?;
    wrap(vm, args, encoding, tenure)
}

/// The bytes of the first argument and then of `ending`.
pub(super) fn encoded(
    vm: &mut Vm,
    args: Args<'_>,
    encoding: Encoding,
    ending: &str,
) -> Result<Outcome<Vec<u8>>, Failure> {
    let text = args.get(0).as_str().ok_or_else(|| operands::invalid(args, "a String", args.get(0)))?;
    Ok(encoding.encode(vm, &[text.as_str(), ending].concat()))
}
