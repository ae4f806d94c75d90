//! `TextReader`: text and lines, up to the first end or failure, which is permanent.

use super::lines::{Lines, TooLong};
use super::reader::{Arrival, Backlog, Reader, Stop, Want};
use super::{Tenure, encoding_operand};
use crate::builtins::arguments;
use crate::builtins::encoding::Encoding;
use crate::heap::{Marker, Trace, Value};
use crate::io::stream::operands;
use crate::tasks::Settled;
use crate::vm::{Args, Native, Outcome, Problem, Raised, Standard, Vm};

pub(super) const METHODS: &[Native] = &[
    Native::exact("construct", 2, |vm, args| construct(vm, args, Tenure::Borrowed)),
    Native::exact("owning", 2, |vm, args| construct(vm, args, Tenure::Owned)),
    Native::exact("readText", 0, |vm, args| {
        Reader::<Text>::read(vm, args, Ok(Want { most: usize::MAX, is_line: false }))
    }),
    Native::between("readLine", 0, 1, read_line),
    Native::exact("close", 0, Reader::<Text>::close),
];

/// A TextReader of a native's first argument.
pub fn wrap(vm: &mut Vm, args: Args<'_>, encoding: Encoding, tenure: Tenure) -> Outcome {
    Reader::wrap(vm, args, Text { lines: Lines::new(encoding), stop: None }, tenure)
}

fn construct(vm: &mut Vm, args: Args<'_>, tenure: Tenure) -> Outcome {
    arguments::exactly(vm, args, Standard::TextReader)?;
    let encoding = encoding_operand(vm, args).map_err(|failure| failure.raise(vm))?;
    wrap(vm, args, encoding, tenure)
}

fn read_line(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let most = if args.len() == 0 { Ok(i128::MAX) } else { operands::integer(args, 1, "an Integer above zero") };
    let want = most.map(|most| Want { most: most.try_into().unwrap_or(usize::MAX), is_line: true });
    Reader::<Text>::read(vm, args, want)
}

struct Text {
    lines: Lines,
    /// What follows the text.
    stop: Option<Stop>,
}

impl Trace for Text {
    fn trace(&self, marker: &mut Marker) {
        self.stop.inspect(|stop| stop.trace(marker));
    }

    fn owned_bytes(&self) -> usize {
        self.lines.owned_bytes()
    }
}

impl Text {
    /// Drops the text, so that this read and every later one meet `stop`.
    fn give_up(&mut self, vm: &mut Vm, stop: Stop) -> Outcome {
        self.lines = Lines::new(self.lines.encoding);
        self.stop.replace(stop).inspect(|old| vm.heap.shade_with(|marker| old.trace(marker)));
        stop.report(vm)
    }

    /// A line that cannot be delivered fails later reads too, or they would skip it.
    fn lose(&mut self, vm: &mut Vm, raised: Raised) -> Outcome {
        let Settled::Failed(error) = Settled::of(vm, Err(raised)) else { unreachable!("a failure is an error") };
        self.give_up(vm, Stop::Error(error))
    }
}

impl Backlog for Text {
    const PROTOTYPE: Standard = Standard::TextReader;
    const DESCRIPTION: &'static str = "a TextReader";

    fn receive(&mut self, vm: &mut Vm, arrival: Arrival) {
        let (is_well_formed, stop) = match arrival {
            Arrival::Data(data) => (self.lines.feed(data.iter()), None),
            Arrival::Stop(Stop::End) => (!self.lines.is_cut_off(), Some(Stop::End)),
            Arrival::Stop(error) => (true, Some(error)),
        };
        self.stop = if is_well_formed { stop } else { Some(Stop::Error(self.lines.encoding.malformed(vm))) };
    }

    fn take(&mut self, vm: &mut Vm, want: Want) -> Option<Outcome> {
        let taken = if want.is_line { self.lines.take_line(want.most) } else { Ok(self.lines.take_text()) };
        let string = match (taken, self.stop) {
            (Ok(Some(text)), _) => vm.string(text),
            (Ok(None), Some(Stop::End)) => self.lines.take_text().map_or(Ok(Value::NULL), |last| vm.string(last)),
            (Ok(None), Some(error)) => return Some(self.give_up(vm, error)),
            // A line that could never be a String must not be gathered for ever.
            (Ok(None), None) => Err(vm.heap.check_string_room(self.lines.owned_bytes() / 2).err()?.into()),
            (Err(TooLong), _) => {
                let problem = Problem::text(format!("the line is longer than {} bytes", want.most));
                Err(vm.raise(Standard::LineTooLong, problem))
            }
        };
        Some(string.or_else(|raised| self.lose(vm, raised)))
    }
}
