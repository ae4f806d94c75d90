//! `clock`: the time of day. Script time, which `tick` moves, needs no capability.

use std::time::{SystemTime, UNIX_EPOCH};

use num_bigint::BigInt;

use super::opaque::Opaque;
use super::stream::Failure;
use crate::heap::Trace;
use crate::number::Number;
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[Native::any("epochNanoseconds", epoch_nanoseconds)];

pub struct Clock;

impl Trace for Clock {}

impl Opaque for Clock {
    const PROTOTYPE: Standard = Standard::Clock;
    const DESCRIPTION: &'static str = "`clock`";
}

fn epoch_nanoseconds(vm: &mut Vm, args: Args<'_>) -> Outcome {
    if args.len() > 0 || Clock::of(args.this()).is_none() {
        let message = "`epochNanoseconds` must be sent to `clock` itself, with no arguments";
        return Err(Failure::Invalid(message.into()).raise(vm));
    }
    let nanoseconds = match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(since) => BigInt::from(since.as_nanos()),
        Err(before) => -BigInt::from(before.duration().as_nanos()),
    };
    Ok(vm.heap.number(Number::from(nanoseconds)))
}
