//! The authority that a host gives its first entry.

use super::clock::Clock;
use super::entropy::Entropy;
use super::files::Filesystem;
use super::network::Network;
use super::opaque::Opaque;
use super::process::Process;
use crate::heap::{Gc, Object};
use crate::vm::Vm;

#[derive(Default)]
pub struct Grants {
    pub process: Process,
    pub filesystem: Option<Filesystem>,
    pub network: bool,
    pub entropy: bool,
    pub clock: bool,
}

impl Grants {
    /// Gives `context` a slot for each capability that is granted.
    pub fn bestow(self, vm: &mut Vm, context: Gc<Object>) {
        grant(vm, context, "process", Some(self.process));
        grant(vm, context, "filesystem", self.filesystem);
        grant(vm, context, "network", self.network.then_some(Network));
        grant(vm, context, "entropy", self.entropy.then(Entropy::default));
        grant(vm, context, "clock", self.clock.then_some(Clock));
    }
}

fn grant(vm: &mut Vm, context: Gc<Object>, name: &str, capability: Option<impl Opaque>) {
    if let Some(capability) = capability {
        let object = capability.into_frozen_object(vm);
        vm.define(context, name, object);
    }
}
