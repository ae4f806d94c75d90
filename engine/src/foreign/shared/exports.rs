//! A Rust library's tables, as the C ABI has them. They are made once, and never freed.

use std::any::TypeId;
use std::ffi::{CString, c_char, c_void};
use std::ptr::{self, NonNull};
use std::sync::OnceLock;

use super::abi::{self, Slice, Status};
use super::remote;
use crate::foreign::blocks::Block;
use crate::foreign::declarations::respell;
use crate::foreign::failure::{contain, guard};
use crate::foreign::routine::Routine;
use crate::foreign::session::Opener;
use crate::foreign::signature::Need;
use crate::foreign::types::TypeDefinition;
use crate::heap::Tracer;

/// Every `#[protos_module]` block of this program or library. Gathering them runs no code.
#[linkme::distributed_slice]
pub static EXPORTED_BLOCKS: [&'static Block];

pub type ExportedType = &'static abi::Type;

/// What `protos_library` answers: these providers or, if none is named, all that are linked in.
pub fn export_table(chosen: &[(TypeId, &str)]) -> *const c_void {
    static TABLE: OnceLock<&'static abi::Library> = OnceLock::new();
    let table = TABLE.get_or_init(|| {
        let providers = providers(chosen);
        let refusal = providers.as_ref().err().map_or(ptr::null(), |reason| text(reason));
        Box::leak(Box::new(abi::Library { providers: Slice::leak(providers.unwrap_or_default()), refusal }))
    });
    ptr::from_ref(*table).cast()
}

fn providers(chosen: &[(TypeId, &str)]) -> Result<Vec<abi::Provider>, String> {
    let mut all: Vec<(TypeId, &str)> =
        EXPORTED_BLOCKS.iter().map(|block| (block.provider, (block.provider_name)())).collect();
    all.sort_unstable_by_key(|&(id, name)| (name, id));
    all.dedup();
    let export =
        |&(id, name): &(TypeId, &str)| provider(id, name).map_err(|why| format!("cannot export `{name}`: {why}"));
    if chosen.is_empty() { &all } else { chosen }.iter().map(export).collect()
}

fn provider(id: TypeId, name: &str) -> Result<abi::Provider, String> {
    unsafe extern "C" fn open(provider: &abi::Provider, call: &abi::Call, state: &mut *mut c_void) -> Status {
        // SAFETY: it is the context below.
        let opener = unsafe { &*provider.context.cast::<Opener>() };
        remote::report(call.api, guard(|| Ok((opener.open)())), state)
    }
    let mut blocks: Vec<&Block> = EXPORTED_BLOCKS.iter().copied().filter(|block| block.provider == id).collect();
    let scheme = crate::foreign::blocks::arrange(&mut blocks)?;
    let opener =
        (blocks[0].opener)().ok_or("a library makes its sessions with `Default`, which it does not implement")?;
    Ok(abi::Provider {
        name: text(name),
        scheme: text(scheme),
        modules: Slice::leak(blocks.into_iter().map(module)),
        open_session: Some(open),
        close_session: Some(opener.close),
        context: Box::into_raw(Box::new(opener)).cast(),
    })
}

fn text(text: &str) -> *const c_char {
    CString::new(text.replace('\0', "")).expect("it has no zero").into_raw()
}

fn flag(is_set: bool, flag: u32) -> u32 {
    if is_set { flag } else { 0 }
}

fn module(block: &'static Block) -> abi::Module {
    let (script_name, script) = block.script.unwrap_or_default();
    abi::Module {
        target: text(block.target),
        doc: text(block.doc),
        functions: Slice::leak(block.members.iter().filter_map(|member| member.routine().ok()).map(function)),
        types: Slice::leak(block.members.iter().filter_map(|member| member.routine().err()).map(exported_type)),
        script_name: text(script_name),
        script: Slice::new(script.as_bytes()),
    }
}

fn function(&Routine { signature, entry, .. }: &Routine) -> abi::Function {
    let parameters = signature.parameters.iter().enumerate().map(|(index, parameter)| abi::Parameter {
        name: text(parameter.name),
        type_name: text(&respell(parameter.type_name)),
        flags: flag(parameter.need == Need::Optional, abi::OPTIONAL)
            | flag(parameter.need == Need::Rest, abi::REST)
            | flag(signature.labels.get(index).is_some_and(|label| !label.is_empty()), abi::NAMED),
    });
    abi::Function {
        name: text(signature.name),
        doc: text(signature.doc),
        entry: Some(entry),
        parameters: Slice::leak(parameters),
        result: text(&respell(signature.result)),
        role: signature.role as u32,
        flags: flag(signature.uses_session, abi::USES_SESSION) | flag(signature.calls_back, abi::CALLS_BACK),
    }
}

#[inline(always)]
pub(super) fn exported_type(definition: &'static TypeDefinition) -> ExportedType {
    definition.exported.get_or_init(|| Box::leak(Box::new(describe_type(definition))))
}

#[cold]
fn describe_type(definition: &'static TypeDefinition) -> abi::Type {
    let storage = &definition.storage;
    let fields =
        definition.fields.iter().map(|it| abi::Field { get: function(&it.get), set: it.set.map(|set| set.entry) });
    abi::Type {
        name: text(storage.name),
        doc: text(definition.doc),
        size: storage.layout.size(),
        align: storage.layout.align(),
        flags: flag(storage.is_packed, abi::PACKED) | flag(storage.is_sendable, abi::SENDABLE),
        fields: Slice::leak(fields),
        functions: Slice::leak(definition.routines().into_iter().map(function)),
        drop: (!storage.is_sendable).then_some(drop_value),
        trace: Some(trace_value),
        owned_bytes: storage.owned_bytes.and(Some(measure_value)),
        context: ptr::from_ref(definition).cast(),
        reserved: Default::default(),
    }
}

unsafe extern "C" fn measure_value(class: &abi::Type, data: NonNull<u8>) -> usize {
    // SAFETY: `describe_type` set the context, and the host measures a live value of that type that nothing changes.
    unsafe { (*class.context.cast::<TypeDefinition>()).storage.measure(data) }
}

unsafe extern "C" fn drop_value(class: &abi::Type, data: NonNull<u8>) {
    // SAFETY: `describe_type` set the context, and the host drops a value of that type once.
    contain(|| unsafe {
        let storage = &(*class.context.cast::<TypeDefinition>()).storage;
        (storage.drop)(storage, data);
    });
}

unsafe extern "C" fn trace_value(class: &abi::Type, data: NonNull<u8>, host: &abi::Tracer) {
    // SAFETY: `describe_type` set the context, and the host traces a value of that type that nothing borrows.
    unsafe {
        let mut reroot = host.reroot.map(|reroot| move |value| remote::kept(host.api, reroot(host.context, value)));
        let mut tracer = Tracer { engine: host.engine_id, reroot: reroot.as_mut().map(|reroot| reroot as _) };
        let storage = &(*class.context.cast::<TypeDefinition>()).storage;
        (storage.trace)(storage, data, &mut tracer);
    }
}

/// Makes a `cdylib` crate a library of providers, for [`Engine::load_provider_library`](crate::Engine::load_provider_library).
///
/// With no arguments it exports every provider that is linked into the library, and `export_providers!(A, B)` exports
/// only those. Each must implement `Default`. It defines two global symbols, so a program can link in only one crate
/// that uses it.
#[macro_export]
macro_rules! export_providers {
    ($($provider:ty),* $(,)?) => {
        const _: () = {
            #[unsafe(no_mangle)]
            extern "C" fn protos_abi_version() -> u32 {
                $crate::__private::ABI_VERSION
            }

            #[unsafe(no_mangle)]
            extern "C" fn protos_library() -> *const ::core::ffi::c_void {
                $crate::__private::export_table(&[$((::core::any::TypeId::of::<$provider>(), ::core::any::type_name::<$provider>())),*])
            }
        };
    };
}
