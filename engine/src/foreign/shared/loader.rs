//! Opening a shared library, and reading its tables.
//!
//! A library is never unmapped, since its functions and types may be anywhere. So its tables last for ever, and what
//! is made from them is made once for the process, and never freed. They are trusted to be as the header says, which is
//! the reason for every `unsafe` block here that gives no other.

use std::alloc::Layout;
use std::any::TypeId;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::{self, Read as _};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::{self, NonNull};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, OnceLock};

use super::abi::{self, Api, VERSION};
use super::services;
use crate::convert::ConversionError;
use crate::convert::machine::Fallible;
use crate::diagnostics::{Error, ErrorKind};
use crate::foreign::blocks::{Block, Factory, Tabled};
use crate::foreign::registry::{Providers, Source};
use crate::foreign::routine::{Content, Member, Routine, Way};
use crate::foreign::session::Session;
use crate::foreign::signature::{Need, Parameter, Role, Signature};
use crate::foreign::types::{Property, TypeDefinition};
use crate::heap::{Storage, Tracer};
use crate::tasks::lock;
use crate::vm::Vm;

type Read<T> = Result<T, String>;
type Sources = Vec<Arc<dyn Source>>;

/// Registers every provider of the library at `path`, or says why not and changes nothing.
///
/// # Safety
/// The file's code is run, and trusted to keep the rules of the C ABI.
pub unsafe fn load_library(vm: &mut Vm, path: &Path) -> Result<(), Error> {
    let error = |kind, reason: String| Error::new(kind, format!("cannot load {}: {reason}", path.display()));
    // With a whole path, the system searches nowhere.
    let whole = std::path::absolute(path).and_then(|whole| check_file(&whole).map(|()| whole));
    let whole = whole.map_err(|reason| error(ErrorKind::Io, reason.to_string()))?;
    // SAFETY: the caller's promise.
    let sources = unsafe { open(&whole) }.and_then(sources);
    sources.and_then(|sources| vm.extension::<Providers>().add(sources)).map_err(|why| error(ErrorKind::Usage, why))
}

/// The system's loader would wait for ever on a pipe, and crash on an ELF file that was only partly copied.
fn check_file(path: &Path) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    let mut header = [0; 64];
    if File::open(path)?.read_exact(&mut header).is_ok() && header.starts_with(b"\x7fELF\x02\x01") {
        // Linkers put the table of sections last.
        let sections = u64::from_le_bytes(*header[40..].first_chunk().expect("the header has the offset"));
        if sections >= metadata.len() {
            return Err(io::Error::other("the file is cut short"));
        }
    }
    Ok(())
}

unsafe fn open(path: &Path) -> Read<&'static abi::Library> {
    const NOT_OURS: &str = "it has no providers: a library exports them with `protos::export_providers!()`";
    // SAFETY: the promise of `load_library`. The first function has this type in every version.
    unsafe {
        let library = ManuallyDrop::new(libloading::Library::new(path).map_err(|error| {
            let reason = std::error::Error::source(&error).unwrap_or(&error);
            format!("it is not a shared library that this program can load ({reason})")
        })?);
        let version = library.get::<extern "C" fn() -> u32>(c"protos_abi_version").map_err(|_| NOT_OURS)?();
        if version != VERSION {
            return Err(format!(
                "it speaks version {version} of the provider ABI, but this engine speaks version {VERSION}"
            ));
        }
        let table = library.get::<extern "C" fn() -> Option<&'static abi::Library>>(c"protos_library");
        table.ok().and_then(|table| table()).ok_or_else(|| NOT_OURS.into())
    }
}

fn sources(library: &'static abi::Library) -> Read<Sources> {
    static KNOWN: Mutex<BTreeMap<usize, Read<Sources>>> = Mutex::new(BTreeMap::new());
    let read = || match (text(library.refusal)?, items(&library.providers)) {
        ("", []) => Err("it has no providers".into()),
        ("", providers) => providers.iter().map(provider).collect(),
        (refusal, _) => Err(refusal.into()),
    };
    lock(&KNOWN).entry(ptr::from_ref(library).addr()).or_insert_with(read).clone()
}

fn items<T>(slice: &'static abi::Slice<T>) -> &'static [T] {
    // SAFETY: see the top of this file.
    unsafe { slice.get() }
}

fn utf8(octets: &[u8]) -> Read<&str> {
    std::str::from_utf8(octets).map_err(|_| format!("{:?} is not UTF-8", String::from_utf8_lossy(octets)))
}

fn text(text: *const c_char) -> Read<&'static str> {
    // SAFETY: see the top of this file.
    if text.is_null() { Ok("") } else { utf8(unsafe { CStr::from_ptr(text) }.to_bytes()) }
}

fn leak<T>(items: impl Iterator<Item = Read<T>>) -> Read<&'static [T]> {
    Ok(items.collect::<Read<Vec<T>>>()?.leak())
}

fn provider(provider: &'static abi::Provider) -> Read<Arc<dyn Source>> {
    let (name, scheme) = (text(provider.name)?, text(provider.scheme)?);
    let blocks = leak(items(&provider.modules).iter().map(|module| block(scheme, module)));
    let factory: Factory = Box::new(move |vm, _| {
        let mut state = ptr::null_mut();
        // SAFETY: see the top of this file. A session that opened is closed once.
        unsafe {
            provider
                .open_session
                .map(|open| services::visit(vm, |call, _| open(provider, &call, &mut state)))
                .transpose()?;
            Ok(Session::new(state, provider.close_session))
        }
    });
    let source = blocks.and_then(|blocks| match blocks {
        [] => Err("it has no modules".into()),
        _ => Tabled::source(name, blocks.iter().collect(), None, factory),
    });
    source.map_err(|reason| format!("cannot register `{name}`: {reason}"))
}

fn block(scheme: &'static str, module: &'static abi::Module) -> Read<Block> {
    let types = items(&module.types).iter().map(|class| Ok(Member(Content::LoadedType(read_once(class)?))));
    let script = (text(module.script_name)?, utf8(items(&module.script))?);
    Ok(Block {
        provider: TypeId::of::<abi::Provider>(),
        provider_name: || "",
        opener: || None,
        scheme,
        target: text(module.target)?,
        doc: text(module.doc)?,
        script: Some(script).filter(|(_, text)| !text.is_empty()),
        members: leak(items(&module.functions).iter().map(member).chain(types))?,
    })
}

fn member(function: &'static abi::Function) -> Read<Member> {
    let signature = signature(function)?;
    let routine = routine(signature, function.entry)?;
    let native = || Way::Native(Box::leak(Box::new(Routine::native(&signature, services::run_native))));
    Ok(Member(Content::Routine(if signature.role == Role::Constant {
        routine
    } else {
        Routine { way: native(), ..routine }
    })))
}

/// As a constant or an accessor would have it.
fn routine(signature: Signature<'static>, entry: Option<abi::Entry>) -> Read<Routine> {
    let entry = entry.ok_or_else(|| format!("`{}` has no entry", signature.name))?;
    let (counts, signature) = (signature.counts(), &*Box::leak(Box::new(signature)));
    Ok(Routine { signature, counts, way: Way::Direct(services::run_direct), entry })
}

fn signature(function: &'static abi::Function) -> Read<Signature<'static>> {
    let (name, all) = (text(function.name)?, items(&function.parameters));
    let roles = [Role::Function, Role::Method, Role::Constant, Role::Constructor, Role::Each];
    let role = roles.into_iter().find(|&role| role as u32 == function.role);
    let role = role.ok_or_else(|| format!("`{name}` has the unknown role {}", function.role))?;
    let need = |flags: u32| match (flags & abi::REST, flags & abi::OPTIONAL) {
        (0, 0) => Need::Required,
        (0, _) => Need::Optional,
        _ => Need::Rest,
    };
    let parameter = |it: &abi::Parameter| {
        Ok(Parameter { name: text(it.name)?, type_name: text(it.type_name)?, need: need(it.flags) })
    };
    let named = &all[..all.iter().rposition(|it| it.flags & abi::NAMED != 0).map_or(0, |last| last + 1)];
    let needs = all.iter().map(|it| need(it.flags));
    if !needs.is_sorted_by(|&left, &right| left != Need::Rest && left as u32 <= right as u32) {
        return Err(format!("the parameters of `{name}` are out of order: required, then optional, then one rest"));
    }
    let has = |flag: u32| function.flags & flag != 0;
    if role == Role::Constant && (has(abi::USES_SESSION) || !all.is_empty()) {
        return Err(format!("`{name}` is a constant, so it has no parameters and no session"));
    }
    Ok(Signature {
        name,
        doc: text(function.doc)?,
        role,
        parameters: leak(all.iter().map(parameter))?,
        labels: leak(named.iter().map(|it| if it.flags & abi::NAMED != 0 { text(it.name) } else { Ok("") }))?,
        result: text(function.result)?,
        uses_session: has(abi::USES_SESSION),
        calls_back: has(abi::CALLS_BACK) && role != Role::Constant,
    })
}

/// What a type's `reserved` points at. Another copy of the engine may have put it there, so its owner comes first.
#[repr(C)]
struct Known {
    owner: &'static Api,
    definition: TypeDefinition,
}

/// The host's version of a library's type.
#[inline(always)]
pub(super) fn definition(class: &'static abi::Type) -> Fallible<&'static TypeDefinition> {
    let known = class.reserved.load(Ordering::Acquire).cast::<Known>();
    // SAFETY: it is null or was leaked, and is one of this engine's if its first field says so.
    unsafe {
        if !known.is_null() && *known.cast::<*const Api>() == &raw const services::API {
            return Ok(&(*known).definition);
        }
    }
    read_once(class).map_err(ConversionError::new)
}

#[cold]
fn read_once(class: &'static abi::Type) -> Read<&'static TypeDefinition> {
    static KNOWN: Mutex<BTreeMap<usize, Read<&'static Known>>> = Mutex::new(BTreeMap::new());
    let read = || Ok(&*Box::leak(Box::new(Known { owner: &services::API, definition: read_type(class)? })));
    let known = lock(&KNOWN).entry(ptr::from_ref(class).addr()).or_insert_with(read).clone()?;
    class.reserved.store(ptr::from_ref(known).cast_mut().cast(), Ordering::Release);
    Ok(&known.definition)
}

fn read_type(class: &'static abi::Type) -> Read<TypeDefinition> {
    let name = text(class.name)?;
    let mut functions = items(&class.functions).iter().chain(items(&class.fields).iter().map(|field| &field.get));
    if let Some(function) = functions.find(|function| function.flags & abi::USES_SESSION != 0) {
        return Err(format!("`{name}.{}` belongs to a type, so it has no session", text(function.name)?));
    }
    if class.flags & abi::SENDABLE != 0 && class.drop.is_some() {
        return Err(format!("`{name}` is copied to other Actors, so it cannot have a `drop`"));
    }
    let article = if name.starts_with(['A', 'E', 'I', 'O']) { "an" } else { "a" };
    let layout = Layout::from_size_align(class.size, class.align.max(1));
    let storage = Storage {
        name,
        described: format!("{article} `{name}`").leak(),
        layout: layout.map_err(|_| format!("`{name}` has an impossible size or alignment"))?,
        is_packed: class.flags & abi::PACKED != 0,
        is_sendable: class.flags & abi::SENDABLE != 0,
        owned_bytes: class.owned_bytes.and(Some(measure_value)),
        context: ptr::from_ref(class).expose_provenance(),
        drop: drop_value,
        trace: trace_value,
    };
    let property = |field: &'static abi::Field| {
        const VALUE: &[Parameter] = &[Parameter { name: "value", type_name: "", need: Need::Required }];
        let get = Signature { calls_back: false, ..signature(&field.get)? };
        let set = field.set.map(|set| routine(Signature { parameters: VALUE, ..get }, Some(set))).transpose()?;
        Ok(Property { get: routine(get, field.get.entry)?, set, place: None })
    };
    let (fields, members) =
        (leak(items(&class.fields).iter().map(property))?, leak(items(&class.functions).iter().map(member))?);
    Ok(TypeDefinition {
        storage,
        doc: text(class.doc)?,
        fields,
        members,
        id: None,
        rust_name: None,
        exported: OnceLock::new(),
    })
}

unsafe fn measure_value(storage: &Storage, data: NonNull<u8>) -> usize {
    // SAFETY: `read_type` made the storage, and the cell measures a live value of that type that nothing changes.
    unsafe {
        let class: &abi::Type = &*ptr::with_exposed_provenance(storage.context);
        class.owned_bytes.map_or(0, |measure| measure(class, data))
    }
}

unsafe fn drop_value(storage: &Storage, data: NonNull<u8>) {
    // SAFETY: `read_type` made the storage, and the cell drops a value of that type once.
    unsafe {
        let class: &abi::Type = &*ptr::with_exposed_provenance(storage.context);
        class.drop.inspect(|drop| drop(class, data));
    }
}

unsafe fn trace_value(storage: &Storage, data: NonNull<u8>, tracer: &mut Tracer<'_>) {
    // SAFETY: `read_type` made the storage, and the cell traces a value of that type that nothing borrows.
    unsafe {
        let class: &abi::Type = &*ptr::with_exposed_provenance(storage.context);
        class.trace.inspect(|trace| services::trace(tracer, |tracer| trace(class, data, tracer)));
    }
}
