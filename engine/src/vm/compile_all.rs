//! Compiling without running, so that tests reach the code that only a failed guard, a reload or a job asks for.

use std::sync::Arc;

use hashbrown::HashSet;

use super::Vm;
use crate::compile::scopes::{Role, ScopeId};
use crate::compile::{Fallbacks, Unit};

impl Vm {
    /// Compiles and links every function, initializer and projection of `unit`. Answers how many versions that made.
    pub fn compile_all(&mut self, unit: Arc<Unit>) -> usize {
        let module = self.new_module(unit.clone(), false, None);
        let mut count = self.compile_from(&unit, ScopeId::TOP_LEVEL);
        for declaration in &unit.outline().declarations {
            for fallbacks in versions(&unit, declaration.initializer.scopes.clone()) {
                let proto = unit.compile_initializer(&declaration.initializer, &fallbacks);
                self.link(module, ScopeId::TOP_LEVEL, proto, fallbacks, None);
                count += 1;
            }
        }
        for literal in unit.outline().literals().filter_map(|(scope, _)| unit.scopes.scope(scope).literal) {
            count += self.compile_from(&unit.projection(literal), ScopeId::PROJECTED);
        }
        count
    }

    /// The versions of `first`, and of each Closure literal that one of them evaluates.
    fn compile_from(&mut self, unit: &Arc<Unit>, first: ScopeId) -> usize {
        let module = self.new_module(unit.clone(), false, None);
        let (mut waiting, mut seen, mut count) = (vec![first], HashSet::new(), 0);
        while let Some(scope) = waiting.pop() {
            for fallbacks in versions(unit, scope..unit.scopes.scope(scope).end) {
                let proto = unit.compile(scope, &fallbacks);
                waiting.extend(proto.children.iter().map(|child| child.scope).filter(|child| seen.insert(child.0)));
                self.link(module, scope, proto, fallbacks, None);
                count += 1;
            }
        }
        count
    }
}

/// The first version, and those that follow as the guards in `scopes` fail, from the last one backwards.
fn versions(unit: &Unit, scopes: std::ops::Range<ScopeId>) -> Vec<Fallbacks> {
    let mut versions = vec![Fallbacks::default()];
    for scope in unit.scopes.scopes[scopes.start.0 as usize..scopes.end.0 as usize].iter().rev() {
        if let (Role::GuardedBlock(site), Some(last)) = (scope.role, versions.last())
            && !last.contains(site)
        {
            versions.push(last.with(site));
        }
    }
    versions
}
