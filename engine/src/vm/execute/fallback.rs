//! What happens when a guard fails: the frame moves to code that can make the real send.
//!
//! All versions of a function agree on their registers at every guard (see
//! `compile::emit`), so moving is only boxing the locals that the new version
//! shares, and making the return homes that its Closures will capture.

use hashbrown::HashSet;

use super::Execution;
use crate::compile::bytecode::{Label, Proto, Reg, RegionKind};
use crate::heap::Value;
use crate::syntax::ast::ExprId;
use crate::vm::Outcome;
use crate::vm::dispatch::Pc;

impl Execution<'_> {
    /// Goes on with the real send of `site` to `receiver`.
    pub(super) fn fall_back(&mut self, site: ExprId, receiver: Value) -> Outcome<Pc> {
        let old = self.frame.code;
        let mut code = old;
        if !code.proto.fallbacks.contains_key(&site) {
            let function = self.vm.function_at(self.frame.base);
            code = function.code().unwrap_or(old);
            if !code.fallbacks.contains(site) {
                code = self.vm.compile(function, code.fallbacks.with(site));
            }
        }
        let Some(&fallback) = code.proto.fallbacks.get(&site) else { return Err(self.too_many_registers()) };
        if code != old {
            self.vm.reserve_stack(self.frame.base + code.proto.frame_size)?;
            self.convert_frame(&old.proto, &code.proto, fallback.entry);
        }
        self.set(fallback.receiver, receiver);
        Ok(code.pc(fallback.entry as usize))
    }

    fn convert_frame(&mut self, old: &Proto, new: &Proto, entry: Label) {
        let here = self.frame.index as Label;
        let boxed: HashSet<Reg> = old.boxed.iter().filter(|var| var.range.contains(&here)).map(|var| var.reg).collect();
        for var in new.boxed.iter().filter(|var| var.range.contains(&entry) && !boxed.contains(&var.reg)) {
            let value = if entry >= var.created { self.get(var.reg) } else { Value::ABSENT };
            let cell = self.vm.heap.var_cell(value);
            self.set(var.reg, cell);
        }
        let token_at = |proto: &Proto, at: Label| {
            let has_token = RegionKind::Home { has_token: true };
            proto.regions_at(at).find(|region| region.kind == has_token).map(|region| region.state)
        };
        if let (None, Some(state)) = (token_at(old, here), token_at(new, entry)) {
            let token = self.vm.new_home();
            self.set(state, token);
        }
    }
}
