//! The C ABI, field for field as `include/protos.h` has it. Any change to either needs a new [`VERSION`].

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::{self, NonNull};
use std::sync::atomic::AtomicPtr;

use crate::convert::machine::{Access, Borrow, Family};
use crate::diagnostics::ErrorKind;
use crate::heap::{Tag, Value};

/// The version of the C ABI that this engine speaks.
pub const VERSION: u32 = 1;

const _: () = assert!(Tag::Null as u8 == 1 && Tag::Int as u8 == 4 && Tag::Vec3 as u8 == 7 && Tag::Absent as u8 == 8);

#[repr(C)]
pub struct Slice<T> {
    data: *const T,
    len: usize,
}

pub type Text = Slice<u8>;
pub type Out<'a, T> = &'a mut MaybeUninit<T>;

impl<T> Slice<T> {
    pub fn new(items: *const [T]) -> Slice<T> {
        Slice { data: items.cast(), len: items.len() }
    }

    pub fn leak(items: impl IntoIterator<Item = T>) -> Slice<T> {
        Slice::new(Vec::from_iter(items).leak())
    }

    /// # Safety
    /// The items must be there, unchanged, for `'a`. With none, the pointer may be null.
    #[inline(always)]
    pub unsafe fn get<'a>(&self) -> &'a [T] {
        // SAFETY: the caller's promise.
        if self.len == 0 { &[] } else { unsafe { std::slice::from_raw_parts(self.data, self.len) } }
    }
}

/// Null for success, and otherwise an error that the host made, which whoever holds it must return or free.
#[repr(transparent)]
#[must_use]
pub struct Status(pub *mut c_void);

impl Status {
    pub const OK: Status = Status(ptr::null_mut());
}

/// The kinds of error, by their numbers.
pub const REFUSED: u32 = 0;
pub const MISMATCH: u32 = 1;
pub const LIMIT: u32 = 2;
pub const FAILED: u32 = 3;
pub const CRASHED: u32 = 4;
pub const THROWN: u32 = 5;

pub fn refusal_number(kind: ErrorKind) -> u32 {
    match kind {
        ErrorKind::Conversion => MISMATCH,
        ErrorKind::Limit => LIMIT,
        _ => REFUSED,
    }
}

pub fn error_kind(number: u32) -> ErrorKind {
    match number {
        REFUSED => ErrorKind::Usage,
        MISMATCH => ErrorKind::Conversion,
        LIMIT => ErrorKind::Limit,
        _ => ErrorKind::Runtime,
    }
}

#[repr(C)]
pub struct Call {
    pub api: &'static Api,
    pub engine: *mut c_void,
    pub engine_id: u64,
    pub session: *mut c_void,
    pub receiver: Value,
    pub arguments: Slice<Value>,
    pub may_call_back: bool,
}

pub type Entry = unsafe extern "C" fn(&Call, &mut Value) -> Status;

#[repr(C)]
pub struct Future {
    pub data: *mut c_void,
    pub poll: unsafe extern "C" fn(*mut c_void, &'static Api, waker: *const c_void) -> bool,
    pub finish: unsafe extern "C" fn(*mut c_void, &Call, &mut Value) -> Status,
    pub drop: Option<unsafe extern "C" fn(*mut c_void)>,
}

#[repr(C)]
pub struct Tracer {
    pub api: &'static Api,
    pub engine_id: u64,
    pub context: *mut c_void,
    pub reroot: Option<unsafe extern "C" fn(*mut c_void, Value) -> *mut c_void>,
}

/// Each operation of `Machine` and `Caller` has its twin here, and means the same.
#[repr(C)]
pub struct Api {
    pub new_error: unsafe extern "C" fn(u32, Text) -> Status,
    pub error_kind: unsafe extern "C" fn(*const c_void) -> u32,
    pub error_message: unsafe extern "C" fn(*const c_void, is_full: bool) -> Text,
    pub clone_error: unsafe extern "C" fn(*const c_void) -> Status,
    pub free_error: unsafe extern "C" fn(Status),

    pub family: unsafe extern "C" fn(&Call, Value) -> Family,
    pub describe: unsafe extern "C" fn(&Call, Value) -> Text,
    pub brief: unsafe extern "C" fn(&Call, Value) -> Text,
    pub is_function: unsafe extern "C" fn(&Call, Value) -> bool,
    pub text: unsafe extern "C" fn(&Call, Value, Out<'_, Text>) -> bool,
    pub bytes: unsafe extern "C" fn(&Call, Value, Out<'_, Text>) -> bool,
    pub elements: unsafe extern "C" fn(&Call, Value, Out<'_, Slice<Value>>) -> bool,
    pub ratio: unsafe extern "C" fn(&Call, Value, Out<'_, [Text; 2]>) -> bool,
    pub pairs: unsafe extern "C" fn(&Call, Value, Out<'_, Slice<Value>>) -> Status,
    pub slot: unsafe extern "C" fn(&Call, Value, name: Value, Out<'_, Value>) -> Status,

    pub check_room: unsafe extern "C" fn(&Call, usize) -> Status,
    pub name: unsafe extern "C" fn(&Call, Text, Out<'_, Value>) -> Status,
    pub new_text: unsafe extern "C" fn(&Call, Text, Out<'_, Value>) -> Status,
    pub new_bytes: unsafe extern "C" fn(&Call, Text, Out<'_, Value>) -> Status,
    pub new_ratio: unsafe extern "C" fn(&Call, Text, Text, Out<'_, Value>) -> Status,
    pub new_array: unsafe extern "C" fn(&Call, usize, Out<'_, NonNull<Value>>, Out<'_, Value>) -> Status,
    pub new_map: unsafe extern "C" fn(&Call, Slice<Value>, Out<'_, Value>) -> Status,
    pub new_object: unsafe extern "C" fn(&Call, Slice<Value>, Out<'_, Value>) -> Status,

    pub keep: unsafe extern "C" fn(&Call, Value) -> *mut c_void,
    pub release: unsafe extern "C" fn(*mut c_void),
    pub pin: unsafe extern "C" fn(&Call, Value),

    pub new_host: unsafe extern "C" fn(&Call, &'static Type, NonNull<u8>, Out<'_, Value>) -> Status,
    pub borrow: unsafe extern "C" fn(&Call, &'static Type, Value, Access, Out<'_, Borrow>) -> Status,
    pub pack: unsafe extern "C" fn(&Call, &'static Type, u64, Out<'_, Value>) -> Status,
    pub unpack: unsafe extern "C" fn(&Call, &'static Type, Value, Out<'_, u64>) -> Status,
    pub lend: unsafe extern "C" fn(&Call, &'static Type, NonNull<u8>, Out<'_, Value>) -> Status,
    pub loan_count: unsafe extern "C" fn(&Call) -> usize,
    pub end_loans: unsafe extern "C" fn(&Call, usize),

    pub prepare: unsafe extern "C" fn(&Call) -> Status,
    pub charge: unsafe extern "C" fn(&Call, units: u64) -> Status,
    pub invoke: unsafe extern "C" fn(&Call, Value, selector: Value, Slice<Value>, Out<'_, Value>) -> Status,
    pub get: unsafe extern "C" fn(&Call, Value, name: Value, Out<'_, Value>) -> Status,
    pub set: unsafe extern "C" fn(&Call, Value, name: Value, Value) -> Status,

    pub spawn: unsafe extern "C" fn(&Call, name: Text, Future) -> Value,
    pub clone_waker: unsafe extern "C" fn(*const c_void) -> *mut c_void,
    pub wake: unsafe extern "C" fn(*const c_void),
    pub free_waker: unsafe extern "C" fn(*mut c_void),
}

pub const OPTIONAL: u32 = 1;
pub const REST: u32 = 2;
pub const NAMED: u32 = 4;

#[repr(C)]
pub struct Parameter {
    pub name: *const c_char,
    pub type_name: *const c_char,
    pub flags: u32,
}

pub const USES_SESSION: u32 = 1;
pub const CALLS_BACK: u32 = 2;

#[repr(C)]
pub struct Function {
    pub name: *const c_char,
    pub doc: *const c_char,
    pub entry: Option<Entry>,
    pub parameters: Slice<Parameter>,
    pub result: *const c_char,
    pub role: u32,
    pub flags: u32,
}

#[repr(C)]
pub struct Field {
    pub get: Function,
    pub set: Option<Entry>,
}

pub const PACKED: u32 = 1;
pub const SENDABLE: u32 = 2;

#[repr(C)]
pub struct Type {
    pub name: *const c_char,
    pub doc: *const c_char,
    pub size: usize,
    pub align: usize,
    pub flags: u32,
    pub fields: Slice<Field>,
    pub functions: Slice<Function>,
    pub drop: Option<unsafe extern "C" fn(&Type, NonNull<u8>)>,
    pub trace: Option<unsafe extern "C" fn(&Type, NonNull<u8>, &Tracer)>,
    pub owned_bytes: Option<unsafe extern "C" fn(&Type, NonNull<u8>) -> usize>,
    pub context: *const c_void,
    pub reserved: AtomicPtr<c_void>,
}

#[repr(C)]
pub struct Module {
    pub target: *const c_char,
    pub doc: *const c_char,
    pub functions: Slice<Function>,
    pub types: Slice<&'static Type>,
    pub script_name: *const c_char,
    pub script: Text,
}

#[repr(C)]
pub struct Provider {
    pub name: *const c_char,
    pub scheme: *const c_char,
    pub modules: Slice<Module>,
    pub open_session: Option<unsafe extern "C" fn(&Provider, &Call, &mut *mut c_void) -> Status>,
    pub close_session: Option<unsafe extern "C" fn(*mut c_void)>,
    pub context: *const c_void,
}

/// What `protos_library` answers.
#[repr(C)]
pub struct Library {
    pub(super) providers: Slice<Provider>,
    pub(super) refusal: *const c_char,
}

// SAFETY: the tables never change once a library has answered them, but for `reserved`, which is atomic.
unsafe impl Sync for Library {}
// SAFETY: as above.
unsafe impl Sync for Type {}
// SAFETY: as above.
unsafe impl Sync for Provider {}
// SAFETY: the header says that a future may be polled, finished and dropped on any thread.
unsafe impl Send for Future {}
