//! `BufferedReader`: small reads served from large ones.

use super::Tenure;
use super::reader::{Arrival, Backlog, Reader, Stop, Want};
use crate::builtins::{arguments, bytes};
use crate::heap::{Marker, Trace};
use crate::io::stream::operands;
use crate::vm::{Args, Native, Outcome, Standard, Vm};

pub const METHODS: &[Native] = &[
    Native::exact("construct", 1, |vm, args| construct(vm, args, Tenure::Borrowed)),
    Native::exact("owning", 1, |vm, args| construct(vm, args, Tenure::Owned)),
    Native::exact("read", 1, |vm, args| {
        let want = operands::read_size(vm, args, usize::MAX).map(|most| Want { most, is_line: false });
        Reader::<Octets>::read(vm, args, want)
    }),
    Native::exact("close", 0, Reader::<Octets>::close),
];

fn construct(vm: &mut Vm, args: Args<'_>, tenure: Tenure) -> Outcome {
    arguments::exactly(vm, args, Standard::BufferedReader)?;
    Reader::wrap(vm, args, Octets::default(), tenure)
}

/// The source's last answer.
#[derive(Default)]
struct Octets {
    data: Vec<u8>,
    taken: usize,
    /// Reported once, after which the source is asked again.
    stop: Option<Stop>,
}

impl Trace for Octets {
    fn trace(&self, marker: &mut Marker) {
        self.stop.inspect(|stop| stop.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        self.data.capacity()
    }
}

impl Backlog for Octets {
    const PROTOTYPE: Standard = Standard::BufferedReader;
    const DESCRIPTION: &'static str = "a BufferedReader";

    fn receive(&mut self, _: &mut Vm, arrival: Arrival) {
        match arrival {
            Arrival::Data(data) => (self.data, self.taken) = (data.iter().collect(), 0),
            Arrival::Stop(stop) => self.stop = Some(stop),
        }
    }

    fn take(&mut self, vm: &mut Vm, want: Want) -> Option<Outcome> {
        if let Some(part) = self.data[self.taken..].chunks_mut(want.most).next() {
            return Some(bytes::new(vm, part).inspect(|_| self.taken += part.len()));
        }
        let stop = self.stop.take()?;
        vm.heap.shade_with(|marker| stop.trace(marker));
        Some(stop.report(vm))
    }
}
