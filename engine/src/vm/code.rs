//! One engine's runnable copy of a function's bytecode.
//!
//! It has one [`Instr`] for each [`Op`], with the handler's address and the
//! site's cache inside. Bytecode is shared and never written; this is neither.

use std::sync::Arc;

use super::Vm;
use super::dispatch::{self, Instr, Pc};
use super::jit::Warmth;
use super::module::ModuleRef;
use crate::compile::Fallbacks;
use crate::compile::bytecode::{Op, Proto};
use crate::compile::scopes::ScopeId;
use crate::heap::{Boxed, Gc, Marker, Name, Trace};

pub(super) type CodeRef = Gc<Boxed<Code>>;

pub(super) struct Code {
    pub proto: Arc<Proto>,
    pub module: ModuleRef,
    pub scope: ScopeId,
    pub fallbacks: Fallbacks,
    /// The version that this one replaced, which frames may still be running.
    pub previous: Option<CodeRef>,
    /// The bytecode's lists of names, interned. The module keeps them alive.
    pub name_lists: Box<[Name]>,
    #[cfg_attr(not(jit), expect(dead_code))]
    pub warmth: Warmth,
    instrs: Box<[Instr]>,
}

impl Code {
    #[inline]
    pub fn pc(&self, index: usize) -> Pc {
        Pc::within(&self.instrs, index)
    }

    /// Which instruction `pc` is, if it is one of these.
    #[inline]
    pub fn index_of(&self, pc: Pc) -> Option<usize> {
        let index = pc.address().wrapping_sub(self.instrs.as_ptr().addr()) / size_of::<Instr>();
        (index < self.instrs.len()).then_some(index)
    }
}

/// `caches` marks the rest.
impl Trace for Code {
    fn trace(&self, marker: &mut Marker) {
        marker.cell(self.module);
        marker.optional(self.previous);
    }

    fn owned_bytes(&self) -> usize {
        self.instrs.len() * (size_of::<Instr>() + size_of::<Op>())
    }
}

impl Vm {
    pub(super) fn link(
        &mut self,
        module: ModuleRef,
        scope: ScopeId,
        proto: Arc<Proto>,
        fallbacks: Fallbacks,
        previous: Option<CodeRef>,
    ) -> CodeRef {
        let name_lists: Box<[Name]> = proto.name_lists.iter().map(|&name| module.name(&mut self.heap, name)).collect();
        let instrs =
            (0..proto.ops.len()).map(|index| dispatch::link(self, module, &proto, &name_lists, index)).collect();
        let code = self.heap.boxed(Code {
            proto,
            module,
            scope,
            fallbacks,
            previous,
            name_lists,
            warmth: Warmth::default(),
            instrs,
        });
        self.caches.add(code);
        code
    }
}
