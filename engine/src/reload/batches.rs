//! Which edits are applied together, and what becomes of those that are refused.
//!
//! Files that were saved together are one batch. A batch that is refused is held, and joins the next edit of any of
//! its files, so a good file is not lost to a bad one. One whose initializer failed is also tried again after any
//! other edit, which may have supplied what it lacked.

use std::sync::Arc;

use super::hub::Hub;
use super::plan::Remedy;
use super::transaction::{self, Rollback};
use super::{Edit, News, Report};
use crate::compile::Unit;
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::Trace;
use crate::modules::live;
use crate::vm::Vm;

#[derive(Default)]
struct Held(Vec<(Vec<Edit>, Remedy)>);

impl Trace for Held {}

/// Applies `edits` to this Actor; and, if it is the root and takes them, passes them to the others.
/// A file that nobody has loaded, or whose text is what runs already, gets no report.
pub fn receive(vm: &mut Vm, mut edits: Vec<Edit>) -> Vec<Report> {
    let has = |batch: &[Edit], key: &str| batch.iter().any(|edit| edit.key == key);
    let held = &mut vm.extension::<Held>().0;
    let joined: Vec<_> = held.extract_if(.., |(batch, _)| edits.iter().any(|edit| has(batch, &edit.key))).collect();
    let mut retries: Vec<_> = held.extract_if(.., |(_, remedy)| *remedy == Remedy::AnyEdit).collect();
    let was_refused: Vec<String> = joined.iter().flat_map(|(batch, _)| batch).map(|edit| edit.key.clone()).collect();
    for edit in joined.into_iter().flat_map(|(batch, _)| batch) {
        if !has(&edits, &edit.key) {
            edits.push(edit);
        }
    }
    let mut reports = attempt(vm, edits, &was_refused);
    if reports.iter().all(Report::is_applied) {
        retries.drain(..).for_each(|(batch, _)| reports.extend(attempt(vm, batch, &[])));
    }
    vm.extension::<Held>().0.extend(retries);
    reports
}

/// `was_refused` are the keys whose return to the running text is worth a report.
fn attempt(vm: &mut Vm, edits: Vec<Edit>, was_refused: &[String]) -> Vec<Report> {
    let is_used = |vm: &Vm, key: &str| live::version(vm, key).is_some() || Hub::has_audience(vm, key);
    let mut reports = Vec::new();
    let (mut units, mut blocker) = (Vec::new(), None);
    for Edit { key, unit } in &edits {
        match unit {
            Ok(unit) => units.push((&**key, unit)),
            Err(error) => {
                reports.push(Report::refused(key, error.clone()));
                blocker = blocker.or(is_used(vm, key).then_some(key.clone()));
            }
        }
    }
    let is_new = |vm: &Vm, key: &str, unit: &Unit| {
        live::version(vm, key).is_some_and(|running| running.unit.source.text() != unit.source.text())
    };
    let changed: Vec<_> = units.iter().copied().filter(|(key, unit)| is_new(vm, key, unit)).collect();
    let (culprit, remedy) = match blocker {
        Some(key) => (key, Remedy::Edit),
        None => match apply(vm, &units, &changed) {
            Ok(applied) => {
                for &(key, _) in units.iter().filter(|(key, _)| changed.iter().all(|(other, _)| key != other)) {
                    match live::version(vm, key) {
                        Some(_) if was_refused.iter().any(|other| other == key) => reports.push(Report::reloaded(key)),
                        None if Hub::has_audience(vm, key) => reports.push(Report::for_actors(key)),
                        _ => {}
                    }
                }
                reports.extend(applied);
                return reports;
            }
            Err(Rollback { key, report, remedy }) => {
                reports.push(report);
                (key, remedy)
            }
        },
    };
    let culprit_name = live::location(&culprit).unwrap_or(&culprit);
    let reason = format!("it was saved together with {culprit_name}, and will be applied together with it");
    for (key, _) in units.iter().filter(|(key, _)| *key != culprit && is_used(vm, key)) {
        reports.push(Report::refused(key, Error::new(ErrorKind::Reload, &reason)));
    }
    let edits = edits.into_iter().filter(|edit| edit.unit.is_ok() || is_used(vm, &edit.key)).collect();
    vm.extension::<Held>().0.push((edits, remedy));
    reports
}

type Units<'a> = [(&'a str, &'a Arc<Unit>)];

fn apply(vm: &mut Vm, all: &Units<'_>, changed: &Units<'_>) -> Result<Vec<Report>, Rollback> {
    if Hub::is_spawned(vm) {
        return transaction::apply(vm, changed);
    }
    // An Actor that an initializer spawns must get the new text.
    let before: Vec<_> = all.iter().map(|&(key, unit)| (key, live::publish(vm, key, Some(unit.clone())))).collect();
    let outcome = transaction::apply(vm, changed);
    match &outcome {
        Ok(reports) => Hub::of(vm).tell_actors(all, reports),
        Err(_) => before.into_iter().for_each(|(key, unit)| _ = live::publish(vm, key, unit)),
    }
    outcome
}

/// Has the root's next import of a module make a new instance, from the newest text.
/// Answers whether there was an instance.
pub fn forget(vm: &mut Vm, key: &str) -> bool {
    let held = &mut vm.extension::<Held>().0;
    let batch = held.extract_if(.., |(batch, _)| batch.iter().any(|edit| edit.key == key)).next();
    let was_loaded = live::forget(vm, key);
    if let Some((batch, _)) = batch {
        let (own, others): (Vec<_>, Vec<_>) = batch.into_iter().partition(|edit| edit.key == key);
        drop(attempt(vm, own.into_iter().filter(|edit| edit.unit.is_ok()).collect(), &[]));
        Some(others)
            .into_iter()
            .filter(|others| !others.is_empty())
            .for_each(|others| Hub::of(vm).add(News::Edits(others)));
    }
    was_loaded
}
