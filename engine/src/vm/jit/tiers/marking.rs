//! Marking profiles and machine code, which comes last in a cycle so that they can forget what is dead.

use super::MORE_RECORDS;
use super::detour::patch;
use super::profile::Case;
use crate::heap::Marker;
use crate::vm::code::CodeRef;
use crate::vm::jit::Jit;

pub fn mark_profile(code: CodeRef, marker: &mut Marker) {
    let Some(profile) = code.warmth.profile() else { return };
    for index in 0..code.proto.ops.len() {
        let mut site = profile.site_mut(index);
        let (cases, callees) = (site.cases.len(), site.callees.len());
        let is_dead = |case: &Case| case.object.map_or(marker.is_orphan(case.shape), |it| !marker.is_marked(it));
        site.cases.retain(|case| !is_dead(case));
        site.callees.retain(|callee| marker.is_marked(*callee));
        site.cases.iter().for_each(|case| marker.cell(case.shape));
        let lost = (cases - site.cases.len()).max(callees - site.callees.len());
        if lost > 0 {
            profile.losses.set(profile.losses.get() + 1);
            site.lost = site.lost.saturating_add(lost as u8);
            site.wanted = site.wanted.max(MORE_RECORDS);
            // With nothing left to go by, it is as if it had never run.
            if site.cases.is_empty() || callees > 0 && site.callees.is_empty() {
                site.runs = 0;
            }
            drop(site);
            patch(code, index);
        }
    }
}

impl Jit {
    /// After the profiles: keeps the machine code of live functions, unless it was built on what those have forgotten.
    pub fn mark_code(&mut self, marker: &mut Marker) {
        let (outdated, kept): (Vec<_>, Vec<_>) = self
            .watches
            .valid()
            .filter(|compiled| marker.is_marked(compiled.code))
            .partition(|compiled| compiled.is_outdated());
        outdated.into_iter().for_each(|compiled| self.withdraw(compiled));
        kept.into_iter().chain(self.retired.iter().copied()).for_each(|compiled| marker.cell(compiled));
    }
}
