//! `IpAddress` and `IpEndpoint`, and their conversions to and from `std::net`.
//!
//! Both are plain data: a frozen child of a shared prototype, with two slots and
//! nothing hidden. So they cross between Actors as any object does, and whatever
//! has that form is one, whoever made it.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};

use num_bigint::BigInt;
use num_traits::ToPrimitive;

use crate::builtins::arguments;
use crate::heap::{State, Value};
use crate::number::Number;
use crate::vm::{Args, Native, Outcome, RealmBuilder, Standard, Vm};

pub(super) fn install(realm: &mut RealmBuilder) {
    realm.methods(Standard::IpAddress, IpAddr::METHODS);
    realm.methods(Standard::IpEndpoint, SocketAddr::METHODS);
}

/// A Rust value that scripts see as an object with two slots.
pub trait Address: Copy + Eq {
    const PROTOTYPE: Standard;
    const SLOTS: [&'static str; 2];
    /// What the factory takes, as a message would put it.
    const DEMAND: &'static str;

    const METHODS: &'static [Native] = &[
        Native::exact("construct", 2, construct::<Self>),
        Native::exact("recognizes", 1, |vm, args| {
            arguments::exactly(vm, args, Self::PROTOTYPE)?;
            Ok(Value::bool(Self::from_value(vm, args.get(0)).is_some()))
        }),
        Native::exact("==", 1, |vm, args| {
            Ok(Value::bool(Some(this::<Self>(vm, args)?) == Self::from_value(vm, args.get(0))))
        }),
        Native::exact("hash", 0, |vm, args| {
            let hash = this::<Self>(vm, args)?.script_hash();
            Ok(vm.heap.number(Number::from(hash)))
        }),
    ];

    fn from_slots(vm: &mut Vm, slots: [Value; 2]) -> Option<Self>;

    fn to_slots(self, vm: &mut Vm) -> [Value; 2];

    fn script_hash(self) -> BigInt;

    /// What `value` stands for, if its factory recognises it. No script runs.
    fn from_value(vm: &mut Vm, value: Value) -> Option<Self> {
        let object = value.as_object().filter(|object| {
            let shape = object.shape();
            vm.realm.is(shape.parent, Self::PROTOTYPE) && shape.state == State::Frozen && shape.slot_count() == 2
        })?;
        let [first, second] = Self::SLOTS.map(|name| object.slot(vm.heap.intern(name)).map(|slot| slot.get()));
        Self::from_slots(vm, [first?, second?])
    }

    /// A fresh, frozen object.
    fn to_value(self, vm: &mut Vm) -> Value {
        let slots = self.to_slots(vm);
        frozen::<Self>(vm, slots)
    }
}

impl Address for IpAddr {
    const PROTOTYPE: Standard = Standard::IpAddress;
    const SLOTS: [&'static str; 2] = ["version", "bits"];
    const DEMAND: &'static str = "the version 4 or 6, and an Integer from 0 that fits in 32 or 128 bits";

    fn from_slots(_: &mut Vm, [version, bits]: [Value; 2]) -> Option<IpAddr> {
        let bits = bits.with_number(|bits| bits.to_big()?.to_u128())??;
        match version.as_int()? {
            4 => Some(Ipv4Addr::from_bits(bits.try_into().ok()?).into()),
            6 => Some(Ipv6Addr::from_bits(bits).into()),
            _ => None,
        }
    }

    fn to_slots(self, vm: &mut Vm) -> [Value; 2] {
        let (version, bits) = version_and_bits(self);
        [Value::int(version), vm.heap.number(Number::from(bits))]
    }

    fn script_hash(self) -> BigInt {
        let (version, bits) = version_and_bits(self);
        bits * 31 + version
    }
}

impl Address for SocketAddr {
    const PROTOTYPE: Standard = Standard::IpEndpoint;
    const SLOTS: [&'static str; 2] = ["address", "port"];
    const DEMAND: &'static str = "an IpAddress, and a port from 1 to 65535";

    fn from_slots(vm: &mut Vm, [address, number]: [Value; 2]) -> Option<SocketAddr> {
        Some(SocketAddr::new(IpAddr::from_value(vm, address)?, port(number)?))
    }

    fn to_slots(self, vm: &mut Vm) -> [Value; 2] {
        [self.ip().to_value(vm), Value::int(self.port().into())]
    }

    fn script_hash(self) -> BigInt {
        self.ip().script_hash() * 31 + self.port()
    }
}

/// An Integer from 1 to 65535.
pub fn port(value: Value) -> Option<u16> {
    u16::try_from(value.as_int()?).ok().filter(|&port| port != 0)
}

fn version_and_bits(address: IpAddr) -> (i64, BigInt) {
    match address {
        IpAddr::V4(address) => (4, address.to_bits().into()),
        IpAddr::V6(address) => (6, address.to_bits().into()),
    }
}

fn this<A: Address>(vm: &mut Vm, args: Args<'_>) -> Outcome<A> {
    A::from_value(vm, args.this()).ok_or_else(|| vm.wrong_receiver(args, &format!("an {}", A::PROTOTYPE.name())))
}

fn construct<A: Address>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    arguments::exactly(vm, args, A::PROTOTYPE)?;
    let slots = [args.get(0), args.get(1)];
    A::from_slots(vm, slots).ok_or_else(|| vm.fail(format!("`{}` needs {}", A::PROTOTYPE.name(), A::DEMAND)))?;
    Ok(frozen::<A>(vm, slots))
}

fn frozen<A: Address>(vm: &mut Vm, slots: [Value; 2]) -> Value {
    let object = vm.object_of(A::PROTOTYPE, slots.len());
    A::SLOTS.into_iter().zip(slots).for_each(|(name, value)| vm.define(object, name, value));
    vm.restrict(object, State::Frozen);
    object.value()
}
