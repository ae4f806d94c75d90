//! A String under construction, which never grows past the memory limit, and pays for long pieces.

use std::cell::Cell;

use crate::diagnostics::display::{self, Notes};
use crate::heap::{OutOfMemory, Value};
use crate::vm::{Outcome, Vm};

/// The limits get a look after this much copying.
const MOST_BYTES_AT_ONCE: usize = 4 << 20;
const LEAST_GROWTH: usize = 64;
const MOST_SPARE_BYTES: usize = 64 * 1024;

thread_local! {
    /// The room of the last builder. For a short result, allocating it anew would take most of the time.
    static SPARE: Cell<String> = const { Cell::new(String::new()) };
}

pub struct Builder {
    /// Whoever writes here directly must have reserved the room, or be writing a few bytes.
    pub text: String,
}

impl Builder {
    #[inline]
    pub fn new() -> Builder {
        Builder { text: SPARE.take() }
    }

    #[inline]
    pub fn reserve(&mut self, vm: &Vm, bytes: usize) -> Outcome<()> {
        if bytes > self.text.capacity() - self.text.len() {
            vm.heap.check_string_room(self.text.len().saturating_add(bytes))?;
            // Room that is there is used with no check, so doubling must stop at the limit.
            let ample = self.text.len().max(LEAST_GROWTH).min(vm.heap.limit().saturating_sub(self.text.len()));
            self.text.try_reserve_exact(bytes.max(ample)).map_err(|_| OutOfMemory)?;
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, vm: &mut Vm, piece: &str) -> Outcome<()> {
        self.reserve(vm, piece.len())?;
        vm.charge_bytes(piece.len())?;
        match *piece.as_bytes() {
            // Not worth a call of `memcpy`.
            [byte] => self.text.push(char::from(byte & 0x7f)),
            _ => self.text.push_str(piece),
        }
        Ok(())
    }

    /// Appends `piece`, `count` times over.
    pub fn repeat(&mut self, vm: &mut Vm, piece: &str, count: usize) -> Outcome<()> {
        let (start, bytes) = (self.text.len(), piece.len().saturating_mul(count));
        if bytes > 0 {
            self.reserve(vm, bytes)?;
            self.push(vm, piece)?;
            let most_at_once = MOST_BYTES_AT_ONCE.next_multiple_of(piece.len());
            while let written = self.text.len() - start
                && written < bytes
            {
                let count = written.min(bytes - written).min(most_at_once);
                vm.charge_bytes(count)?;
                self.text.extend_from_within(start..start + count);
            }
        }
        Ok(())
    }

    /// Appends what `of` answers.
    #[inline]
    pub fn push_value(&mut self, vm: &mut Vm, value: Value) -> Outcome<()> {
        if let Some(text) = value.as_str() {
            self.push(vm, text.as_str())
        } else if value.is_integer() {
            self.push_integer(vm, value)
        } else {
            display::write(vm, &mut self.text, value, Notes::Hidden)
        }
    }

    #[inline]
    pub fn push_integer(&mut self, vm: &mut Vm, integer: Value) -> Outcome<()> {
        match integer.as_int() {
            Some(int) => self.push(vm, itoa::Buffer::new().format(int)),
            None => display::write(vm, &mut self.text, integer, Notes::Hidden),
        }
    }

    #[inline]
    pub fn finish(mut self, vm: &mut Vm) -> Outcome {
        let string = vm.string(&self.text);
        if self.text.capacity() <= MOST_SPARE_BYTES {
            self.text.clear();
            SPARE.set(self.text);
        }
        string
    }
}
