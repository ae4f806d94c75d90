//! A String under construction, which never grows past the memory limit.

use std::cell::Cell;

use crate::diagnostics::display::{self, Notes};
use crate::heap::{OutOfMemory, Value};
use crate::vm::{Outcome, Vm};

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
    pub fn reserve(&mut self, vm: &Vm, bytes: usize) -> Result<(), OutOfMemory> {
        if bytes > self.text.capacity() - self.text.len() {
            vm.heap.check_string_room(self.text.len().saturating_add(bytes))?;
            self.text.try_reserve(bytes).map_err(|_| OutOfMemory)?;
        }
        Ok(())
    }

    #[inline]
    pub fn push(&mut self, vm: &Vm, piece: &str) -> Result<(), OutOfMemory> {
        self.reserve(vm, piece.len())?;
        match *piece.as_bytes() {
            // Not worth a call of `memcpy`.
            [byte] => self.text.push(char::from(byte & 0x7f)),
            _ => self.text.push_str(piece),
        }
        Ok(())
    }

    /// Appends `piece`, `count` times over.
    pub fn repeat(&mut self, vm: &Vm, piece: &str, count: usize) -> Result<(), OutOfMemory> {
        let (start, bytes) = (self.text.len(), piece.len().saturating_mul(count));
        if bytes > 0 {
            self.reserve(vm, bytes)?;
            self.text.push_str(piece);
            while let written = self.text.len() - start
                && written < bytes
            {
                self.text.extend_from_within(start..start + written.min(bytes - written));
            }
        }
        Ok(())
    }

    /// Appends what `of` answers.
    #[inline]
    pub fn push_value(&mut self, vm: &mut Vm, value: Value) -> Result<(), OutOfMemory> {
        if let Some(text) = value.as_str() {
            self.push(vm, text.as_str())
        } else if value.is_integer() {
            self.push_integer(vm, value)
        } else {
            display::write(vm, &mut self.text, value, Notes::Hidden)
        }
    }

    #[inline]
    pub fn push_integer(&mut self, vm: &Vm, integer: Value) -> Result<(), OutOfMemory> {
        match integer.as_int() {
            Some(int) => self.push(vm, itoa::Buffer::new().format(int)),
            None => self.push(vm, &integer.with_number(ToString::to_string).unwrap_or_default()),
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
