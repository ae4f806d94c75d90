//! `entropy`: secure random bytes from the operating system.

use std::cell::Cell;
use std::io;

use super::opaque::Opaque;
use super::stream::{Answer, Failure, operands, settled};
use crate::builtins::bytes;
use crate::heap::Trace;
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[Native::exact("bytes", 1, random_bytes), Native::exact("close", 0, close)];

const MOST_BYTES: usize = 65536;

#[derive(Default)]
pub struct Entropy {
    is_closed: Cell<bool>,
}

impl Trace for Entropy {}

impl Opaque for Entropy {
    const PROTOTYPE: Standard = Standard::Entropy;
    const DESCRIPTION: &'static str = "`entropy`";
}

impl Entropy {
    fn draw(&self, args: Args<'_>) -> Result<Vec<u8>, Failure> {
        let count =
            args.get(0).as_int().and_then(|count| usize::try_from(count).ok()).filter(|&count| count <= MOST_BYTES);
        let mut octets =
            vec![0; count.ok_or_else(|| operands::invalid(args, "an Integer from 0 to 65536", args.get(0)))?];
        if self.is_closed.get() {
            return Err(Failure::Closed);
        }
        getrandom::fill(&mut octets).map_err(io::Error::from).map_err(Failure::of("get random bytes"))?;
        Ok(octets)
    }
}

fn random_bytes(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let reply = Entropy::receiver(vm, args)?
        .draw(args)
        .map(|mut octets| Answer::made(move |vm, _| bytes::new(vm, &mut octets)));
    settled(vm, args.this(), reply)
}

fn close(vm: &mut Vm, args: Args<'_>) -> Outcome {
    Entropy::receiver(vm, args)?.is_closed.set(true);
    settled(vm, args.this(), Ok(Answer::Receiver))
}
