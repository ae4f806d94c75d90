//! Small values, as 64 bits. Going field by field leaves no padding, so equal values have equal bits.

use std::num::NonZero;

use crate::convert::for_each_tuple;

/// What a field of a `#[protos(value)]` type must be. Such types, and enums with no data, implement it too.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a `#[protos(value)]` type",
    note = "use numbers, `bool`, `char`, other value types, or arrays and tuples of those"
)]
pub trait Pack: Sized {
    /// How many bits it takes.
    const BITS: u32;

    /// Its bits, with zeros above them.
    fn pack(&self) -> u64;

    /// The value that gave these bits. Those above them mean nothing.
    fn unpack(bits: u64) -> Self;
}

/// Fields on their way into a value, or out of one.
#[derive(Default)]
pub struct Bits {
    /// All of them.
    pub bits: u64,
    used: u32,
}

impl Bits {
    /// For taking fields out of `bits`.
    #[inline(always)]
    pub fn of(bits: u64) -> Bits {
        Bits { bits, used: 0 }
    }

    /// Adds the next field.
    #[inline(always)]
    pub fn put<T: Pack>(&mut self, field: &T) {
        self.bits |= field.pack().unbounded_shl(self.used);
        self.used += T::BITS;
    }

    /// Reads the next field.
    #[inline(always)]
    pub fn take<T: Pack>(&mut self) -> T {
        self.used += T::BITS;
        T::unpack(self.bits.unbounded_shr(self.used - T::BITS))
    }
}

macro_rules! through {
    ($($type:ty => $inner:ty: $into:expr, $from:expr;)*) => {$(
        impl Pack for $type {
            const BITS: u32 = 8 * size_of::<$inner>() as u32;

            #[inline(always)]
            fn pack(&self) -> u64 {
                let into: fn($type) -> $inner = $into;
                into(*self) as u64
            }

            #[inline(always)]
            fn unpack(bits: u64) -> $type {
                let from: fn($inner) -> $type = $from;
                from(bits as $inner)
            }
        }
    )*};
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {through! {$(
        $unsigned => $unsigned: |int| int, |int| int;
        $signed => $unsigned: <$signed>::cast_unsigned, <$unsigned>::cast_signed;
        NonZero<$unsigned> => $unsigned: NonZero::get, |int| NonZero::new(int).expect("it was packed from one");
    )*}};
}

integers! { u8, i8; u16, i16; u32, i32; u64, i64; usize, isize; }

through! {
    bool => u8: u8::from, |byte| byte != 0;
    char => u32: u32::from, |code| char::from_u32(code).expect("it was packed from one");
    // Values are compared by these bits, and scripts have one NaN.
    f32 => u32: |float| if float.is_nan() { f32::NAN } else { float }.to_bits(), f32::from_bits;
    f64 => u64: |float| if float.is_nan() { f64::NAN } else { float }.to_bits(), f64::from_bits;
    glam::Vec2 => u64: |vector| vector.to_array().pack(), |bits| glam::Vec2::from_array(Pack::unpack(bits));
}

impl<T: ?Sized> Pack for std::marker::PhantomData<T> {
    const BITS: u32 = 0;

    fn pack(&self) -> u64 {
        0
    }

    fn unpack(_: u64) -> Self {
        Self
    }
}

impl<T: Pack, const N: usize> Pack for [T; N] {
    const BITS: u32 = T::BITS * N as u32;

    #[inline(always)]
    fn pack(&self) -> u64 {
        let mut bits = Bits::default();
        self.iter().for_each(|element| bits.put(element));
        bits.bits
    }

    #[inline(always)]
    fn unpack(bits: u64) -> Self {
        let mut bits = Bits::of(bits);
        std::array::from_fn(|_| bits.take())
    }
}

macro_rules! tuple {
    ($($type:ident $index:tt)*) => {
        impl<$($type: Pack),*> Pack for ($($type,)*) {
            const BITS: u32 = 0 $(+ $type::BITS)*;

            #[inline(always)]
            fn pack(&self) -> u64 {
                let mut bits = Bits::default();
                $(bits.put(&self.$index);)*
                bits.bits
            }

            #[inline(always)]
            fn unpack(bits: u64) -> Self {
                let mut bits = Bits::of(bits);
                ($(bits.take::<$type>(),)*)
            }
        }
    };
}

for_each_tuple!(tuple);
