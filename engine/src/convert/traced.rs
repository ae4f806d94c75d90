//! Finding the handles inside a host's value, so that a cycle through them can be collected.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::{Function, Object, Value, for_each_tuple};
pub use crate::heap::Tracer;

/// A type that owns handles. The fields of a [`HostType`](crate::HostType) that implement it are traced: while a
/// script owns the value, their handles are not roots.
///
/// # Safety
/// `trace` must pass the tracer to the same handles every time, unless the value was borrowed mutably in between. Those
/// must be owned by this value alone, so that nothing can reach them but through it. It must not panic.
#[diagnostic::on_unimplemented(message = "`{Self}` holds no handles that can be traced")]
pub unsafe trait Traced {
    /// Calls `trace` on each part.
    fn trace(&mut self, tracer: &mut Tracer<'_>);
}

// SAFETY: it is one handle.
unsafe impl Traced for Value {
    fn trace(&mut self, tracer: &mut Tracer<'_>) {
        self.visit(tracer);
    }
}

macro_rules! containers {
    ($([$($generics:tt)*] $type:ty: |$this:ident| $parts:expr;)*) => {$(
        // SAFETY: it owns its parts, and they change only through `&mut`.
        unsafe impl<$($generics)*> Traced for $type {
            fn trace(&mut self, tracer: &mut Tracer<'_>) {
                let $this = self;
                $parts.into_iter().for_each(|part| part.trace(tracer));
            }
        }
    )*};
}

containers! {
    [] Object: |this| [&mut this.0];
    [] Function: |this| [&mut this.0];
    [T: Traced] Option<T>: |this| this;
    [T: Traced] Box<T>: |this| [&mut **this];
    [T: Traced] Vec<T>: |this| this;
    [T: Traced] VecDeque<T>: |this| this;
    [T: Traced, const N: usize] [T; N]: |this| this;
    [K, V: Traced, S] HashMap<K, V, S>: |this| this.values_mut();
    [K, V: Traced] BTreeMap<K, V>: |this| this.values_mut();
}

macro_rules! tuple {
    ($($type:ident $index:tt)*) => {
        // SAFETY: as for the other containers.
        unsafe impl<$($type: Traced),*> Traced for ($($type,)*) {
            fn trace(&mut self, tracer: &mut Tracer<'_>) {
                $(self.$index.trace(tracer);)*
            }
        }
    };
}

for_each_tuple!(tuple);

/// So that a handle can sit beside plain data in a tuple.
macro_rules! leaves {
    ($($type:ty),*) => {$(
        // SAFETY: it has no handles.
        unsafe impl Traced for $type {
            fn trace(&mut self, _: &mut Tracer<'_>) {}
        }
    )*};
}

leaves!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64, String, &'static str);
