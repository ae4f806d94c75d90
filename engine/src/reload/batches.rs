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
struct Held(Vec<Batch>);

impl Trace for Held {}

/// Edits that were refused together.
struct Batch {
    edits: Vec<Edit>,
    remedy: Remedy,
    /// What the host has been told, which a second attempt does not repeat.
    told: Vec<String>,
}

fn has(edits: &[Edit], key: &str) -> bool {
    edits.iter().any(|edit| edit.key == key)
}

/// Applies `edits` to this Actor; and, if it is the root and takes them, passes them to the others.
/// A file that nobody has loaded, or whose text is what runs already, gets no report.
pub fn receive(vm: &mut Vm, mut edits: Vec<Edit>) -> Vec<Report> {
    let held = &mut vm.extension::<Held>().0;
    let is_joined = |batch: &mut Batch| edits.iter().any(|edit| has(&batch.edits, &edit.key));
    let joined: Vec<Edit> = held.extract_if(.., is_joined).flat_map(|batch| batch.edits).collect();
    let mut retries: Vec<Batch> = held.extract_if(.., |batch| batch.remedy == Remedy::AnyEdit).collect();
    let earlier: Vec<Edit> = joined.iter().filter(|edit| !has(&edits, &edit.key)).cloned().collect();
    edits.extend(earlier);

    // A file that has gone may never come back, so it holds up no other.
    let is_unreadable = |edit: &mut Edit| edit.unit.as_ref().is_err_and(|error| error.kind() == ErrorKind::Io);
    let unreadable: Vec<Edit> = edits.extract_if(.., is_unreadable).filter(|edit| is_used(vm, &edit.key)).collect();
    let mut reports = attempt(vm, edits, &joined);
    if reports.iter().all(Report::is_applied) {
        for Batch { edits, told, .. } in retries.drain(..) {
            reports.extend(attempt(vm, edits, &[]).into_iter().filter(|report| !told.contains(&report.to_string())));
        }
    }
    unreadable.into_iter().for_each(|edit| reports.extend(attempt(vm, vec![edit], &[])));
    vm.extension::<Held>().0.extend(retries);
    reports
}

fn is_used(vm: &Vm, key: &str) -> bool {
    live::version(vm, key).is_some() || Hub::has_audience(vm, key)
}

/// For a file that was `refused_before`, even a return to the running text is reported.
fn attempt(vm: &mut Vm, mut edits: Vec<Edit>, refused_before: &[Edit]) -> Vec<Report> {
    let broken = edits.iter().filter_map(|edit| Some(Report::refused(&edit.key, edit.unit.clone().err()?)));
    let mut reports: Vec<Report> = broken.collect();
    edits.retain(|edit| edit.unit.is_ok() || is_used(vm, &edit.key));
    let units: Vec<_> = edits.iter().filter_map(|edit| Some((&*edit.key, edit.unit.as_ref().ok()?))).collect();
    let (changed, others): (Vec<_>, Vec<_>) = units.iter().partition(|(key, unit)| {
        live::version(vm, key).is_some_and(|running| running.unit.source.text() != unit.source.text())
    });
    let (culprit, remedy) = match edits.iter().find(|edit| edit.unit.is_err()) {
        Some(broken) => (broken.key.clone(), Remedy::Edit),
        None => match apply(vm, &units, &changed) {
            Ok(applied) => {
                reports.extend(others.into_iter().filter_map(|(key, _)| match live::version(vm, key) {
                    Some(_) => has(refused_before, key).then(|| Report::reloaded(key)),
                    None => Hub::has_audience(vm, key).then(|| Report::for_actors(key)),
                }));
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
    let told = reports.iter().map(Report::to_string).collect();
    vm.extension::<Held>().0.push(Batch { edits, remedy, told });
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
    let batch = vm.extension::<Held>().0.extract_if(.., |batch| has(&batch.edits, key)).next();
    let was_loaded = live::forget(vm, key);
    let (own, others): (Vec<_>, Vec<_>) = batch.into_iter().flat_map(|it| it.edits).partition(|edit| edit.key == key);
    // With no instance here, this only passes the text to the other Actors.
    attempt(vm, own.into_iter().filter(|edit| edit.unit.is_ok()).collect(), &[]);
    if !others.is_empty() {
        Hub::of(vm).add(News::Edits(others));
    }
    was_loaded
}
