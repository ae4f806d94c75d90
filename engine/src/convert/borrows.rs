//! Borrows of Rust values that an engine keeps, with Rust's rules checked as the script runs.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use super::machine::{Access, Borrow};

/// A shared borrow of a [`HostType`](crate::HostType) that a script holds. Read one as any other type:
/// `engine.convert::<Ref<Body>>(&handle)`.
pub struct Ref<'a, T>(Borrow, PhantomData<&'a T>);

/// As [`Ref`], but exclusive.
pub struct RefMut<'a, T>(Borrow, PhantomData<&'a mut T>);

impl<T> Ref<'_, T> {
    /// # Safety
    /// `borrow` must be a shared one of a `T` that outlives this.
    #[inline(always)]
    pub(crate) unsafe fn new(borrow: Borrow) -> Self {
        Ref(borrow, PhantomData)
    }
}

impl<T> RefMut<'_, T> {
    /// # Safety
    /// `borrow` must be an exclusive one of a `T` that outlives this.
    #[inline(always)]
    pub(crate) unsafe fn new(borrow: Borrow) -> Self {
        RefMut(borrow, PhantomData)
    }
}

impl<T> DerefMut for RefMut<'_, T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: the promise of `new`.
        unsafe { self.0.data.cast().as_mut() }
    }
}

macro_rules! guards {
    ($($guard:ident: $access:ident),*) => {$(
        impl<T> Deref for $guard<'_, T> {
            type Target = T;

            #[inline(always)]
            fn deref(&self) -> &T {
                // SAFETY: the promise of `new`.
                unsafe { self.0.data.cast().as_ref() }
            }
        }

        impl<T> Drop for $guard<'_, T> {
            #[inline(always)]
            fn drop(&mut self) {
                // SAFETY: this guard is the borrow's one owner.
                unsafe { (self.0.end)(self.0.count, Access::$access) }
            }
        }

        impl<T: fmt::Debug> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                (**self).fmt(formatter)
            }
        }
    )*};
}

guards!(Ref: Shared, RefMut: Exclusive);

/// An argument that will be passed as `&T`.
pub enum Viewed<'a, T> {
    /// Converted from the script's value.
    Copied(T),
    /// The script's own.
    Borrowed(Ref<'a, T>),
}

impl<T> Viewed<'_, T> {
    /// The argument.
    #[inline(always)]
    pub fn get(&self) -> &T {
        match self {
            Viewed::Copied(value) => value,
            Viewed::Borrowed(value) => value,
        }
    }
}

/// An argument that will be passed by value. A script loses its own only once every argument has been accepted.
///
/// It has exactly one of the two. In an enum they would share memory, and the compiler would then store an `f32` and
/// load it as a pointer, which stalls the processor.
pub struct Claimed<'a, T> {
    copied: Option<T>,
    borrowed: Option<RefMut<'a, T>>,
}

impl<T> Claimed<'_, T> {
    /// One that was converted, which leaves the script its own.
    #[inline(always)]
    pub fn copied(value: T) -> Self {
        Claimed { copied: Some(value), borrowed: None }
    }

    /// # Safety
    /// `borrow` must be an owning one of a `T` that outlives this.
    #[inline(always)]
    pub(crate) unsafe fn new(borrow: Borrow) -> Self {
        // SAFETY: the caller's promise.
        Claimed { copied: None, borrowed: Some(unsafe { RefMut::new(borrow) }) }
    }

    /// The argument.
    #[inline(always)]
    pub fn take(self) -> T {
        let Some(guard) = self.borrowed else { return self.copied.expect("it has one of the two") };
        let Borrow { data, count, end } = ManuallyDrop::new(guard).0;
        // SAFETY: the borrow is an owning one, and ending it so keeps the cell from using the value again.
        unsafe {
            end(count, Access::Owning);
            data.cast().read()
        }
    }
}
