//! From a graph to machine code. Nothing here touches a heap, so it runs on any thread.

mod hoist;
mod lower;
mod prune;
mod worker;

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use cranelift_codegen::Context;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::Function;
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use memmap2::{Mmap, MmapMut};

pub use self::worker::{Job, Worker};
use super::graph::Graph;

/// Pages that were writable, and are now executable instead.
pub struct MachineCode {
    pages: Mmap,
    start: usize,
}

impl MachineCode {
    fn new(code: &[u8]) -> Result<MachineCode, String> {
        // Functions that all began a page would compete for the same few lines of the instruction cache.
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        // Valgrind reads a byte past a final call, and dies if that is in no page.
        let len = code.len() + 1;
        let slack = len.next_multiple_of(4096) - len;
        let start = COUNT.fetch_add(11, Ordering::Relaxed) % (slack / 64 + 1) * 64;
        let mapped = MmapMut::map_anon(start + len).and_then(|mut pages| {
            pages[start..][..code.len()].copy_from_slice(code);
            pages.make_exec()
        });
        Ok(MachineCode { pages: mapped.map_err(|error| format!("there is no executable memory: {error}"))?, start })
    }

    pub fn address(&self) -> usize {
        self.pages.as_ptr().expose_provenance() + self.start
    }

    pub fn len(&self) -> usize {
        self.pages.len() - self.start
    }
}

struct Target {
    isa: OwnedTargetIsa,
    /// Calls a Rust function, and keeps every register.
    thunk: MachineCode,
}

static TARGET: LazyLock<Result<Target, String>> = LazyLock::new(|| {
    let mut flags = settings::builder();
    let verifies = if cfg!(debug_assertions) { "true" } else { "false" };
    for (name, value) in [
        // The graph is optimised already. Doing it again takes longer, and spills the constants that it hoists.
        ("opt_level", "none"),
        ("enable_verifier", verifies),
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
        ("enable_alias_analysis", "false"),
    ] {
        flags.set(name, value).map_err(|error| error.to_string())?;
    }
    let isa = cranelift_native::builder()?.finish(settings::Flags::new(flags)).map_err(|error| error.to_string())?;
    let thunk = assemble(&isa, &mut Context::new(), lower::thunk())?;
    Ok(Target { isa, thunk })
});

fn assemble(isa: &OwnedTargetIsa, context: &mut Context, function: Function) -> Result<MachineCode, String> {
    context.clear();
    context.func = function;
    let compiled =
        context.compile(&**isa, &mut ControlPlane::default()).map_err(|error| format!("{:?}", error.inner))?;
    // Every call is by address, so only an instruction that this processor lacks needs a relocation.
    if !compiled.buffer.relocs().is_empty() {
        return Err("the processor lacks an instruction".into());
    }
    MachineCode::new(compiled.code_buffer())
}

fn compile(mut graph: Graph, context: &mut Context) -> Result<MachineCode, String> {
    let target = TARGET.as_ref().map_err(String::clone)?;
    let order = graph.order();
    hoist::hoist(&mut graph, &order);
    prune::prune(&mut graph, &order);
    assemble(&target.isa, context, lower::lower(&graph, &order, target.thunk.address()))
}
