//! The frozen objects that every engine in the process shares.
//!
//! This file knows which standard objects exist. The layers above fill them
//! with methods, through a [`RealmBuilder`].

use super::function::native_closure;
use super::lookup::{Entry, EntryRef};
use super::native::Native;
use crate::compile::bytecode::Comparison;
use crate::heap::{Closure, Gc, Heap, Name, Names, Object, ShapeRef, State, Tag, Value};

macro_rules! standard_objects {
    ($($name:ident: $parent:ident,)*) => {
        /// A standard object.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Standard {
            Object,
            $($name,)*
        }

        impl Standard {
            /// Each one with its name and its parent, parents first.
            pub const ALL: &[(Standard, &str, Option<Standard>)] =
                &[(Standard::Object, "Object", None), $((Standard::$name, stringify!($name), Some(Standard::$parent)),)*];
        }
    };
}

standard_objects! {
    Context: Object,
    Any: Object,
    Capture: Object,
    Number: Object,
    Integer: Number,
    SmallInteger: Integer,
    BigInteger: Integer,
    Fraction: Number,
    Float: Number,
    Complex: Number,
    String: Object,
    Vec2: Object,
    Vec3: Object,
    Encoding: Object,
    Process: Object,
    Environment: Object,
    InputStream: Object,
    OutputStream: Object,
    Path: Object,
    Filesystem: Object,
    Network: Object,
    TcpListener: Object,
    TcpAcceptor: Object,
    TcpConnection: Object,
    Array: Object,
    Map: Object,
    IdentityMap: Object,
    Range: Object,
    InvertedRange: Object,
    Bytes: Object,
    List: Object,
    Future: Object,
    Actor: Object,
    ActorRef: Object,
    GroupRef: Object,
    SendOperation: Object,
    Promise: Object,
    Scope: Object,
    TextReader: Object,
    TextWriter: Object,
    BufferedReader: Object,
    BufferedWriter: Object,
    Clock: Object,
    Entropy: Object,
    IpAddress: Object,
    IpEndpoint: Object,
    Vector: Object,
    Matrix: Object,
    Style: Object,
    StyledText: Object,
    Error: Object,
    SlotNotFound: Error,
    InvalidSuper: Error,
    InvalidReturn: Error,
    Cancelled: Error,
    TimedOut: Error,
    FutureResolutionCycle: Error,
    RequestOutcomeUncertain: Error,
    NonTransferableValue: Error,
    NonParallelValue: Error,
    ForeignError: Error,
    InvalidPredicateResult: Error,
    InvalidComparatorResult: Error,
    InvalidComparatorOrder: Error,
    IOError: Error,
    InvalidIOArgument: IOError,
    IOLifecycleError: IOError,
    IOCapacityExhausted: IOError,
    EncodingError: IOError,
    LineTooLong: IOError,
}

impl Standard {
    const COUNT: usize = Standard::ALL.len();

    pub fn name(self) -> &'static str {
        Standard::ALL[self as usize].1
    }

    /// Whether scripts reach it only as the parent of what a capability answers.
    fn is_unnamed_resource(self) -> bool {
        use Standard::*;
        matches!(
            self,
            Environment | InputStream | OutputStream | Filesystem | TcpListener | TcpAcceptor | TcpConnection
        )
    }

    fn is_in_prelude(self) -> bool {
        !matches!(
            self,
            Standard::Promise
                | Standard::Vec2
                | Standard::Vec3
                | Standard::Scope
                | Standard::ActorRef
                | Standard::GroupRef
                | Standard::SendOperation
                | Standard::TimedOut
                | Standard::Bytes
                | Standard::List
                | Standard::BufferedReader
                | Standard::BufferedWriter
                | Standard::Clock
                | Standard::Entropy
                | Standard::IpAddress
                | Standard::IpEndpoint
                | Standard::Vector
                | Standard::Matrix
                | Standard::Style
                | Standard::StyledText
        )
    }
}

/// The names that the machine itself looks up.
pub struct Selectors {
    pub call: Name,
    pub construct: Name,
    pub init: Name,
    pub hash: Name,
    pub at_put: Name,
    pub start: Name,
    pub stop: Name,
    pub value: Name,
    comparisons: [Name; 5],
}

impl Selectors {
    pub fn comparison(&self, op: Comparison) -> Name {
        self.comparisons[op as usize]
    }
}

/// The standard methods whose meaning the machine builds on.
pub(super) struct Methods {
    pub call: Gc<Closure>,
    pub construct: Gc<Closure>,
    pub init: Gc<Closure>,
    pub add_entry: Gc<Closure>,
}

/// Rounded up, so that indexing by a tag needs no check.
const PRIMITIVE_TAGS: usize = (Tag::Object as usize).next_power_of_two();

pub struct Realm {
    /// For a value that is not an object, the shape that an empty child of its prototype has.
    primitive_shapes: [ShapeRef; PRIMITIVE_TAGS],
    objects: [Gc<Object>; Standard::COUNT],
    child_shapes: [ShapeRef; Standard::COUNT],
    pub(super) frozen_array_shape: ShapeRef,
    pub(super) methods: Methods,
    /// What a cache holds before its first use.
    pub(super) empty_entry: EntryRef,
    /// What a cache holds once it has forgotten its shape. No object has it, and no parent leads to it.
    pub(super) unused_shape: ShapeRef,
    pub selectors: Selectors,
    /// What lies outside every module: the scope of `print`, then the prelude.
    pub outer_scopes: [Gc<Object>; 2],
    pub(super) characters: [Value; 128],
    pub(super) names: &'static Names,
}

// SAFETY: a realm points only at immortal cells, which nothing writes: they are frozen, marked in both colours, and
// their strings are already hashed.
unsafe impl Sync for Realm {}
// SAFETY: as above.
unsafe impl Send for Realm {}

impl Realm {
    #[inline(always)]
    pub fn object(&self, which: Standard) -> Gc<Object> {
        self.objects[which as usize]
    }

    /// Whether `value` is that very object.
    #[inline(always)]
    pub fn is(&self, value: Value, which: Standard) -> bool {
        value.as_object() == Some(self.object(which))
    }

    /// Which standard object `value` is, if any.
    pub fn identify(&self, value: Value) -> Option<Standard> {
        Standard::ALL.iter().map(|&(which, ..)| which).find(|&which| self.is(value, which))
    }

    /// The first standard object on the way from `value` up to `Object`.
    pub fn nearest_standard(&self, value: Value) -> Standard {
        let mut shared = self.ancestry(value).filter(|ancestor| ancestor.as_object().is_some_and(Gc::is_immortal));
        shared.find_map(|ancestor| self.identify(ancestor)).unwrap_or(Standard::Object)
    }

    /// The shape of an empty child.
    #[inline(always)]
    pub fn shape(&self, parent: Standard) -> ShapeRef {
        self.child_shapes[parent as usize]
    }

    /// The shape that lookup on `value` starts from.
    #[inline(always)]
    pub fn shape_of(&self, value: Value) -> ShapeRef {
        match value.as_object() {
            Some(object) => object.shape(),
            None => match value.packed_class() {
                Some(class) => class.shape,
                None => self.shape_of_primitive(value.tag()),
            },
        }
    }

    #[inline(always)]
    pub fn shape_of_primitive(&self, tag: Tag) -> ShapeRef {
        self.primitive_shapes[tag as usize % PRIMITIVE_TAGS]
    }

    /// `value`, then its parent, and so on up to `Object`.
    pub fn ancestry(&self, value: Value) -> impl Iterator<Item = Value> {
        std::iter::successors(Some(value), |&child| {
            Some(self.shape_of(child).parent).filter(|parent| !parent.is_absent())
        })
    }

    /// Whether `value` is `ancestor` or delegates to it.
    pub fn descends(&self, value: Value, ancestor: Value) -> bool {
        self.ancestry(value).any(|candidate| candidate.same_words(ancestor))
    }

    /// The String of one ASCII character.
    #[inline(always)]
    pub fn character(&self, byte: u8) -> Value {
        self.characters[usize::from(byte & 0x7f)]
    }
}

/// A realm that can still be written.
pub struct RealmBuilder {
    pub heap: Heap,
    objects: Vec<Gc<Object>>,
    frozen_closure_shape: ShapeRef,
    pub print_scope: Gc<Object>,
    pub prelude: Gc<Object>,
    unfrozen: Vec<Gc<Object>>,
}

impl RealmBuilder {
    /// The standard objects, with no methods yet.
    pub fn new() -> RealmBuilder {
        let mut heap = Heap::immortal();
        let mut objects: Vec<Gc<Object>> = Vec::new();
        for &(_, _, parent) in Standard::ALL {
            let parent = parent.map(|parent| objects[parent as usize]);
            objects.push(child(&mut heap, parent));
        }
        let plain_shape = heap.child_shape(objects[Standard::Object as usize].value());
        let context = Some(objects[Standard::Context as usize]);
        let (print_scope, prelude) = (child(&mut heap, context), child(&mut heap, context));
        let unfrozen = objects.iter().copied().chain([print_scope, prelude]).collect();
        let frozen_closure_shape = heap.frozen_shape(plain_shape);
        let mut builder = RealmBuilder { heap, objects, frozen_closure_shape, print_scope, prelude, unfrozen };
        for &(which, name, _) in
            Standard::ALL.iter().filter(|(which, ..)| which.is_in_prelude() && !which.is_unnamed_resource())
        {
            builder.define(prelude, name, builder.object(which).value());
        }
        builder
    }

    pub fn object(&self, which: Standard) -> Gc<Object> {
        self.objects[which as usize]
    }

    /// Another object to share. It is frozen with the rest.
    pub fn child_of(&mut self, parent: Gc<Object>) -> Gc<Object> {
        let object = child(&mut self.heap, Some(parent));
        self.unfrozen.push(object);
        object
    }

    pub fn define(&mut self, object: Gc<Object>, name: &str, value: Value) {
        let name = self.heap.intern(name);
        assert!(object.slot(name).is_none(), "`{name}` is defined twice");
        self.heap.add_slot(object, name, value);
    }

    /// Gives `object` a slot for each native, under the native's name.
    pub fn install(&mut self, object: Gc<Object>, natives: &'static [Native]) {
        for native in natives {
            let closure = native_closure(&mut self.heap, self.frozen_closure_shape, native, &[]);
            self.define(object, native.name, closure.value());
        }
    }

    pub fn methods(&mut self, which: Standard, natives: &'static [Native]) {
        self.install(self.object(which), natives);
    }

    /// Freezes everything. `add_entry` is the method that adds one entry of a Map literal.
    pub fn finish(mut self, add_entry: &'static Native) -> Realm {
        let heap = &mut self.heap;
        let objects: [Gc<Object>; Standard::COUNT] = std::array::from_fn(|index| self.objects[index]);
        let child_shapes = objects.map(|object| heap.child_shape(object.value()));
        self.unfrozen.iter().for_each(|&object| heap.restrict(object, State::Frozen));
        let selectors = Selectors {
            call: heap.intern("call"),
            construct: heap.intern("construct"),
            init: heap.intern("init"),
            hash: heap.intern("hash"),
            at_put: heap.intern("atPut"),
            start: heap.intern("start"),
            stop: heap.intern("stop"),
            value: heap.intern("value"),
            comparisons: ["<", "<=", ">", ">=", "=="].map(|name| heap.intern(name)),
        };
        let method = |name| {
            let slot = objects[Standard::Object as usize].slot(name);
            slot.and_then(|slot| slot.get().as_closure()).expect("`Object` has its standard methods")
        };
        let mut primitive_shapes = [child_shapes[Standard::Object as usize]; PRIMITIVE_TAGS];
        for (tag, prototype) in [
            (Tag::Int, Standard::SmallInteger),
            (Tag::BigInteger, Standard::BigInteger),
            (Tag::Fraction, Standard::Fraction),
            (Tag::Float, Standard::Float),
            (Tag::Complex, Standard::Complex),
            (Tag::Str, Standard::String),
            (Tag::Vec2, Standard::Vec2),
            (Tag::Vec3, Standard::Vec3),
        ] {
            primitive_shapes[tag as usize] = child_shapes[prototype as usize];
        }
        Realm {
            primitive_shapes,
            objects,
            child_shapes,
            frozen_array_shape: heap.frozen_shape(child_shapes[Standard::Array as usize]),
            methods: Methods {
                call: method(selectors.call),
                construct: method(selectors.construct),
                init: method(selectors.init),
                add_entry: native_closure(heap, self.frozen_closure_shape, add_entry, &[]),
            },
            empty_entry: heap.boxed(Entry::default()),
            unused_shape: heap.root_shape(Value::ABSENT),
            selectors,
            outer_scopes: [self.print_scope, self.prelude],
            characters: std::array::from_fn(|code| {
                heap.intern(char::from(code as u8).encode_utf8(&mut [0; 4])).value()
            }),
            names: self.heap.leak(),
        }
    }
}

/// An empty object that is ready to be a prototype.
fn child(heap: &mut Heap, parent: Option<Gc<Object>>) -> Gc<Object> {
    let shape = heap.child_shape(parent.map_or(Value::ABSENT, Gc::<Object>::value));
    let object = heap.object(shape, 0);
    heap.child_shape(object);
    object.as_object().expect("an object was made")
}
