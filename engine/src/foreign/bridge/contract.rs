//! What a provider implements, and the plain data that passes between it and the engine.

use std::borrow::Cow;
use std::fmt;

use num_bigint::BigInt;

use super::Callback;
use crate::diagnostics::Error;
use crate::foreign::{Environment, declarations};

/// What an operation of provider `P` answers: a handle, unless it says otherwise.
pub type Outcome<P, T = <P as Provider>::Handle> = Result<T, Fault<<P as Provider>::Error>>;

/// The owner of one import scheme, whose modules and values live in another runtime.
///
/// All the Actors of an engine share the provider, and each has its own session. An operation gets the session by
/// shared reference, because a [`Callback`] may start another operation before the first has ended.
///
/// An operation is called only on a handle whose class has its capability, with arguments that
/// [`accepts_argument`](Provider::accepts_argument) has passed. A panic in any method, or in the `Drop` of any of the
/// three types, never reaches the script's host.
#[expect(unused_variables, reason = "the defaults name their parameters for the reader")]
pub trait Provider: Sized + Send + Sync + 'static {
    /// The provider's state in one Actor.
    type Session: Send + 'static;
    /// One foreign value. Every handle that the engine holds is dropped before its session is closed.
    type Handle: Send + 'static;
    /// A failure on the foreign side. Scripts see only what [`describe_failure`](Provider::describe_failure) says.
    type Error;

    /// What comes before the colon in an import. It must match `[a-z][a-z0-9+.-]*`.
    fn scheme(&self) -> &str;

    /// The `language` of its `ForeignError`s.
    fn language(&self) -> &str;

    /// A name for the host, which no other provider of the engine may have. Scripts never see it.
    fn id(&self) -> &str {
        self.scheme()
    }

    /// The one spelling of what follows the colon, or why there is no such module. Imports with one spelling answer
    /// one module, and that spelling must be its own canonical one. No session need be open.
    fn canonical_target(&self, target: &str) -> Result<String, String> {
        Ok(target.into())
    }

    /// Called by an Actor's first import. After a failure, the next import tries again.
    fn open_session(&self, environment: &Environment) -> Result<Self::Session, Self::Error>;

    /// Called once, when the session's Actor or the Process ends.
    fn close_session(&self, session: Self::Session) {}

    /// The handle of a module that this Actor has not imported yet. Its class must be a reference.
    fn acquire_module(&self, session: &Self::Session, target: &str) -> Result<Self::Handle, Self::Error>;

    /// Protos source that furnishes a module's facade, with `this.name: ...`, each time the module is acquired.
    ///
    /// In it, `target` is the module's raw reference, and `facade(reference, parent)` answers a fresh, open child of
    /// `parent` that presents that reference.
    fn facade_script(&self, target: &str) -> Option<Cow<'_, str>> {
        None
    }

    /// What a handle becomes as it comes in. Answer a scalar only if nothing is lost by that.
    fn classify<'h>(&self, session: &Self::Session, handle: &'h Self::Handle) -> Class<'h, Self>;

    /// Asked of each argument before its operation starts, and of each callback's answer. The default accepts all
    /// but callbacks.
    fn accepts_argument(&self, session: &Self::Session, argument: Argument<'_, Self>) -> bool {
        !matches!(argument, Argument::Callback(_))
    }

    /// Whether `x.name` may read this member: it exists, reading it has no side effect that matters, and a method
    /// keeps its receiver. Otherwise only `std:interop` reads it.
    fn can_faithfully_read_member(&self, session: &Self::Session, handle: &Self::Handle, name: &str) -> bool {
        false
    }

    /// For [`Capabilities::MEMBER_READ`]. A method must come back bound to its receiver.
    fn read_member(&self, session: &Self::Session, handle: &Self::Handle, name: &str) -> Outcome<Self> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::MEMBER_WRITE`].
    fn write_member(
        &self,
        session: &Self::Session,
        handle: &Self::Handle,
        name: &str,
        value: Argument<'_, Self>,
    ) -> Outcome<Self, ()> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::EXECUTABLE`].
    fn execute(
        &self,
        session: &Self::Session,
        handle: &Self::Handle,
        arguments: &[Argument<'_, Self>],
    ) -> Outcome<Self> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::INSTANTIABLE`].
    fn instantiate(
        &self,
        session: &Self::Session,
        handle: &Self::Handle,
        arguments: &[Argument<'_, Self>],
    ) -> Outcome<Self> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::INDEXED_READ`].
    fn read_element(&self, session: &Self::Session, handle: &Self::Handle, index: Argument<'_, Self>) -> Outcome<Self> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::INDEXED_WRITE`].
    fn write_element(
        &self,
        session: &Self::Session,
        handle: &Self::Handle,
        index: Argument<'_, Self>,
        value: Argument<'_, Self>,
    ) -> Outcome<Self, ()> {
        Err(Fault::Unsupported)
    }

    /// For [`Capabilities::ITERABLE`]. The iterator is never classified, and is dropped when its `each` ends.
    fn open_iterator(&self, session: &Self::Session, handle: &Self::Handle) -> Outcome<Self> {
        Err(Fault::Unsupported)
    }

    /// The next element, if there is one.
    fn iterator_next(&self, session: &Self::Session, iterator: &Self::Handle) -> Outcome<Self, Option<Self::Handle>> {
        Err(Fault::Unsupported)
    }

    /// What scripts may know of a failure. The default is nothing.
    fn describe_failure<'e>(&self, error: &'e Self::Error) -> Description<'e, Self::Error> {
        Description::default()
    }

    /// What [`Engine::declarations`](crate::Engine::declarations) lists for it. The default is nothing.
    fn declarations(&self) -> Vec<declarations::Module> {
        Vec::new()
    }
}

bitflags::bitflags! {
    /// What can be done with a reference. Scripts cannot see these.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Capabilities: u8 {
        /// `x(...)`, unless it is instantiable too, and `invoke`.
        const EXECUTABLE = 1;
        /// `x[i]`. Leave it out for a value that is both a list and a hash.
        const INDEXED_READ = 1 << 1;
        /// `x[i] = v`
        const INDEXED_WRITE = 1 << 2;
        /// `x.each(block)`
        const ITERABLE = 1 << 3;
        /// `instantiate`
        const INSTANTIABLE = 1 << 4;
        /// `readMember`, and `x.name` where that is faithful.
        const MEMBER_READ = 1 << 5;
        /// `writeMember`
        const MEMBER_WRITE = 1 << 6;
    }
}

/// What a handle is to scripts.
#[derive(Debug)]
pub enum Class<'h, P> {
    /// True absence, which becomes `null`. A value like `undefined` is a reference.
    Absent,
    /// `true` or `false`.
    Boolean(bool),
    /// A String.
    Text(Cow<'h, str>),
    /// An Integer, for a value that is integral by its own type.
    Integer(i64),
    /// The same, of any size.
    BigInteger(Cow<'h, BigInt>),
    /// A Float, for a binary floating-point value that an `f64` holds exactly.
    Float(f64),
    /// A callback on its way back, which is the script's own Closure again. Once expired, it is an inert reference.
    Callback(Callback<P>),
    /// Anything else.
    Reference {
        /// In one session, the handles that have one key are one reference, and so are `===`. A key may pass to
        /// another object once those handles have been dropped. Without one, each admission is a new identity.
        identity: Option<u64>,
        /// Fixed for as long as the reference lives.
        capabilities: Capabilities,
    },
}

/// A script's value on its way out. Nothing else crosses.
pub enum Argument<'a, P: Provider> {
    /// `null`
    Null,
    /// `true` or `false`.
    Boolean(bool),
    /// A String.
    Text(&'a str),
    /// An Integer that fits.
    Integer(i64),
    /// Any other Integer.
    BigInteger(&'a BigInt),
    /// A Float.
    Float(f64),
    /// A raw reference of this same session.
    Handle(&'a P::Handle),
    /// Something to call, until this operation ends.
    Callback(Callback<P>),
}

impl<P: Provider> Clone for Argument<'_, P> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<P: Provider> Copy for Argument<'_, P> {}

impl<P: Provider> fmt::Debug for Argument<'_, P> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Argument::Null => formatter.write_str("null"),
            Argument::Boolean(value) => value.fmt(formatter),
            Argument::Text(value) => value.fmt(formatter),
            Argument::Integer(value) => value.fmt(formatter),
            Argument::BigInteger(value) => value.fmt(formatter),
            Argument::Float(value) => value.fmt(formatter),
            Argument::Handle(_) => formatter.write_str("Handle"),
            Argument::Callback(value) => value.fmt(formatter),
        }
    }
}

/// Why an operation gave no answer. `?` makes one of the provider's own error.
#[derive(Clone, Debug)]
pub enum Fault<E> {
    /// It failed, which is a fresh `ForeignError`.
    Foreign(E),
    /// A callback failed. If it did so in this very operation, the script's Error or `^` goes on as itself.
    Callback(Error),
    /// It was not attempted, as when there is no such member. That is a plain Error.
    Unsupported,
}

impl<E> From<E> for Fault<E> {
    fn from(error: E) -> Fault<E> {
        Fault::Foreign(error)
    }
}

/// The slots of a `ForeignError` that the provider fills. Scripts can read them, so leave out what is secret.
#[derive(Debug)]
pub struct Description<'e, E> {
    /// A general class of failure.
    pub category: Option<Cow<'e, str>>,
    /// The foreign side's own name for it.
    pub foreign_category: Option<Cow<'e, str>>,
    /// What went wrong.
    pub message: Option<Cow<'e, str>>,
    /// What led to it.
    pub cause: Option<Cause<'e, E>>,
}

impl<'e, E> Description<'e, E> {
    /// One that has only a message.
    pub fn message(message: impl Into<Cow<'e, str>>) -> Self {
        Description { message: Some(message.into()), ..Description::default() }
    }
}

impl<E> Default for Description<'_, E> {
    fn default() -> Self {
        Description { category: None, foreign_category: None, message: None, cause: None }
    }
}

/// What led to a failure.
#[derive(Debug)]
pub enum Cause<'e, E> {
    /// Another, which is described in turn. A chain is cut off where it repeats, and after 32 errors.
    Foreign(&'e E),
    /// A callback's. If that was a script's Error in this very operation, the `cause` is that Error.
    Callback(&'e Error),
}
