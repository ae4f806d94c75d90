//! Applies the edits of some files to one Actor: all of them, or none.

use std::sync::Arc;

use hashbrown::HashSet;

use super::history::{self, History, keep};
use super::plan::{self, Plan, Refusal, Remedy, Write};
use super::report::{Change, ChangeKind, Report};
use super::slots::{self, Place};
use super::undo::Log;
use super::{effects, hiding, stale};
use crate::compile::Unit;
use crate::compile::outline::{self, Declaration, Kind, Path};
use crate::compile::scopes::ScopeId;
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::Value;
use crate::modules::live;
use crate::syntax::ast::ExprId;
use crate::tasks::{self, Unfinished};
use crate::vm::{Binding, FunctionRef, ModuleRef, Pinning, Raised, Vm};

/// A file's part in a transaction.
struct File<'a> {
    key: &'a str,
    old: ModuleRef,
    new: ModuleRef,
    /// These two are empty until the file has been compared.
    plan: Plan,
    replacements: Vec<(FunctionRef, Binding)>,
    /// The frames that wait in code which the new text lacks.
    old_frames: Vec<Change>,
    is_unfinished: bool,
}

/// A transaction that changed nothing.
pub(super) struct Rollback {
    pub key: String,
    pub report: Report,
    pub remedy: Remedy,
}

/// Reloads modules that this Actor has imported. Answers a report for each, imports first.
pub(super) fn apply(vm: &mut Vm, edits: &[(&str, &Arc<Unit>)]) -> Result<Vec<Report>, Rollback> {
    let mut files: Vec<File<'_>> =
        imports_first(vm, edits).into_iter().map(|(key, unit)| File::open(vm, key, unit)).collect();
    pin_frames(vm, &mut files);
    let mut writer = Writer::default();
    let outcome = match writer.write_files(vm, &mut files) {
        Ok(()) => Ok(commit(vm, files)),
        Err((index, refusal)) => {
            files.iter().for_each(|file| History::forget(vm, file.new));
            Err(writer.roll_back(vm, files[index].key, refusal))
        }
    };
    history::release(vm);
    outcome
}

/// Sorts so that each file comes after those that it imports, directly or through others. A cycle is cut anywhere.
fn imports_first<'a>(vm: &Vm, edits: &[(&'a str, &'a Arc<Unit>)]) -> Vec<(&'a str, &'a Arc<Unit>)> {
    if edits.len() == 1 {
        return edits.into();
    }
    let edited: hashbrown::HashMap<&str, &Arc<Unit>> = edits.iter().copied().collect();
    let mut pending: Vec<(String, bool)> = edits.iter().rev().map(|&(key, _)| (key.into(), false)).collect();
    let (mut seen, mut sorted) = (HashSet::new(), Vec::new());
    while let Some((key, are_imports_done)) = pending.pop() {
        let edit = edited.get_key_value(&*key).map(|(&key, &unit)| (key, unit));
        if are_imports_done {
            sorted.extend(edit);
        } else if let Some(module) = live::version(vm, &key).filter(|_| seen.insert(key.clone())) {
            let unit = edit.map_or(&module.unit, |(_, unit)| unit);
            let specifiers = unit.outline().imports.iter().rev().map(|&specifier| unit.ast.text(specifier));
            pending.push((key, true));
            pending
                .extend(specifiers.filter_map(|it| Some((live::key_from(vm, module.location.as_deref(), it)?, false))));
        }
    }
    sorted
}

impl<'a> File<'a> {
    fn open(vm: &mut Vm, key: &'a str, unit: &Arc<Unit>) -> File<'a> {
        let old = live::version(vm, key).expect("only a live module is reloaded");
        let new = vm.new_version(old, unit.clone());
        [old, new].into_iter().for_each(|version| keep(vm, Value::internal(version)));
        let (plan, replacements, old_frames) = Default::default();
        File { key, old, new, plan, replacements, old_frames, is_unfinished: false }
    }

    fn compare(&mut self, vm: &mut Vm) -> Result<(), Refusal> {
        let before = History::take(vm, self.old);
        let planned = plan::plan(vm, [self.old, self.new], &before.texts, self.is_unfinished);
        let outcome = planned.map(|(plan, texts)| {
            let succession = before.lineage.follow(self.old, self.new);
            succession.replacements.iter().for_each(|&(function, _)| keep(vm, Value::internal(function)));
            History { texts, lineage: succession.lineage }.put(vm, self.new);
            (self.plan, self.replacements) = (plan, succession.replacements);
            self.plan.changes.extend(succession.changes);
        });
        before.put(vm, self.old);
        outcome
    }
}

fn pin_frames(vm: &mut Vm, files: &mut [File<'_>]) {
    let mut pinning = Pinning::of(files.iter().map(|file| file.new));
    tasks::for_each_fiber(vm, |vm, fiber| pinning.pin(vm, fiber));
    for (module, scope, span) in pinning.places() {
        let file = files.iter_mut().find(|file| file.new.context == module.context).expect("it was pinned");
        let (unit, outline) = (&module.unit, module.unit.outline());
        file.is_unfinished |= scope == ScopeId::TOP_LEVEL;
        if outline.running_code(scope, span).is_some_and(|code| !file.new.unit.outline().has_code(code)) {
            let what = match (outline.literal(scope).declaration, scope) {
                (Some(index), _) => outline.declarations[index].path.to_string(),
                (None, ScopeId::TOP_LEVEL) => "the top level".into(),
                (None, _) => "a Closure".into(),
            };
            let line = unit.source.line_column(span.start).0;
            let reason = format!("a task waits at its old line {line}, and only what it calls from there is new");
            file.old_frames.push(Change::new(ChangeKind::OldCode, what).because(reason));
        }
    }
    for file in files {
        file.old_frames
            .sort_unstable_by(|left, right| (&left.subject, &left.detail).cmp(&(&right.subject, &right.detail)));
        file.old_frames.dedup();
    }
}

/// Makes the changes, and remembers how to take them back.
#[derive(Default)]
struct Writer {
    log: Log,
    /// Every initializer that has started.
    started: Vec<(ModuleRef, usize)>,
    /// The Array of the last `(a, b): v`, which is evaluated once.
    unpacked: Option<(ModuleRef, ExprId, Value)>,
}

impl Writer {
    /// Fails with the index of the file at fault. What the rule forbids is found before any initializer runs.
    fn write_files(&mut self, vm: &mut Vm, files: &mut [File<'_>]) -> Result<(), (usize, Refusal)> {
        for (index, file) in files.iter_mut().enumerate() {
            file.compare(vm).map_err(|refusal| (index, refusal))?;
        }
        for (index, file) in files.iter_mut().enumerate() {
            file.replacements.drain(..).for_each(|(function, with)| self.log.replace_code(vm, function, with));
            self.write_plan(vm, file.new, &file.plan).map_err(|refusal| (index, refusal))?;
        }
        Ok(())
    }

    fn write_plan(&mut self, vm: &mut Vm, module: ModuleRef, plan: &Plan) -> Result<(), Refusal> {
        for path in &plan.removals {
            if let Some(place) = Place::at(vm, module, path) {
                self.set(vm, place, None, path)?;
            }
        }
        for &Write { declaration: index, value } in &plan.writes {
            let declaration = &module.unit.outline().declarations[index];
            let value = value.map_or_else(|| self.evaluate(vm, module, index), Ok)?;
            let place = Place::at(vm, module, &declaration.path).ok_or_else(|| no_holder(module, declaration))?;
            plan::check_state(module, declaration, place, false)?;
            self.set(vm, place, Some(value), &declaration.path)?;
        }
        Ok(())
    }

    fn set(&mut self, vm: &mut Vm, place: Place, value: Option<Value>, path: &Path) -> Result<(), Refusal> {
        self.log.set(vm, place, value, path).map_err(|raised: Raised| {
            let escape = vm.take_escape(raised);
            Refusal { path: path.clone(), error: Error::from_escape(vm, escape), remedy: Remedy::AnyEdit }
        })
    }

    fn evaluate(&mut self, vm: &mut Vm, module: ModuleRef, index: usize) -> Result<Value, Refusal> {
        let declaration = &module.unit.outline().declarations[index];
        let Some(element) = declaration.element else { return self.run(vm, module, index) };
        let source = (module, declaration.initializer.value);
        let array = match self.unpacked {
            Some((module, value, array)) if (module, value) == source => array,
            _ => self.run(vm, module, index).inspect(|&array| keep(vm, array))?,
        };
        self.unpacked = Some((source.0, source.1, array));
        array.as_array().and_then(|array| array.get(element)).ok_or_else(|| {
            let help = format!("its initializer must answer an Array of at least {} elements", element + 1);
            refuse(module, declaration, "has no value", &help)
        })
    }

    fn run(&mut self, vm: &mut Vm, module: ModuleRef, index: usize) -> Result<Value, Refusal> {
        let declaration = &module.unit.outline().declarations[index];
        let this = slots::follow(vm, module, &declaration.path[..declaration.receiver_depth]);
        let this = this.filter(|this| this.as_object().is_some()).ok_or_else(|| no_holder(module, declaration))?;
        let hidden = hiding::later_slots(vm, module, declaration, this);
        hidden.iter().try_for_each(|slot| self.set(vm, slot.place, slot.behind, &slot.path))?;
        self.started.push((module, index));
        let initializer = vm.initializer(module, &declaration.initializer, this);
        let value = tasks::call_without_waiting(vm, initializer).map_err(|unfinished| match unfinished {
            Unfinished::Escaped(escape) => Refusal {
                path: declaration.path.clone(),
                error: Error::from_escape(vm, escape),
                remedy: Remedy::AnyEdit,
            },
            Unfinished::Waited => {
                let help = "a reload cannot wait: start a task that assigns the slot, as `onReload` can";
                refuse(module, declaration, "waits in its initializer", help)
            }
        })?;
        hidden.iter().try_for_each(|slot| self.set(vm, slot.place, Some(slot.live), &slot.path))?;
        Ok(value)
    }

    fn roll_back(self, vm: &mut Vm, key: &str, Refusal { path, error, remedy }: Refusal) -> Rollback {
        let mut report = Report::refused(key, error);
        report.changes.push(Change::new(ChangeKind::Refused, path));
        for (module, index) in self.started {
            let Declaration { path, initializer, .. } = &module.unit.outline().declarations[index];
            let effects = effects::describe(&module.unit, initializer);
            report.changes.extend(effects.map(|effects| Change::new(ChangeKind::NotUndone, path).because(effects)));
        }
        let stuck = self.log.roll_back(vm).into_iter().map(|path| Change::new(ChangeKind::NotUndone, path));
        report.changes.extend(stuck.map(|change| change.because("an initializer has frozen or closed its holder")));
        let report = if remedy == Remedy::Restart { report.asking_for_restart() } else { report };
        Rollback { key: key.into(), report, remedy }
    }
}

fn refuse(module: ModuleRef, declaration: &Declaration, problem: &str, help: &str) -> Refusal {
    let Declaration { path, span, .. } = declaration;
    Refusal::at(module, *span, path, Remedy::AnyEdit, &format!("`{path}` {problem}"), help)
}

fn no_holder(module: ModuleRef, declaration: &Declaration) -> Refusal {
    refuse(module, declaration, "has no object to be a slot of", "declare that object first")
}

fn commit(vm: &mut Vm, files: Vec<File<'_>>) -> Vec<Report> {
    let mut finished = Vec::new();
    for File { key, old, new, plan, old_frames, .. } in files {
        let mut report = Report::reloaded(key);
        if old.unit.outline().fingerprint != new.unit.outline().fingerprint || !plan.writes.is_empty() {
            report.changes = plan.changes;
            report.changes.extend(old_frames);
        }
        live::set_version(vm, key, new);
        History::forget(vm, old);
        finished.push((key, new, plan.edited, report));
    }
    for (key, module, edited, report) in finished.iter_mut().filter(|(_, _, edited, _)| !edited.is_empty()) {
        report_stale(vm, key, *module, edited, report);
    }
    let finish = |(_, module, _, mut report): (_, _, _, Report)| {
        if report.has_changed_something() {
            report.error = call_on_reload(vm, module).err();
        }
        report
    };
    finished.into_iter().map(finish).collect()
}

/// Looks in the module, and in those that have it under a name.
fn report_stale(vm: &mut Vm, key: &str, module: ModuleRef, edited: &[(Path, Kind)], report: &mut Report) {
    let own: Vec<String> = stale::find(&module.unit, edited).iter().map(Path::to_string).collect();
    let is_stale: HashSet<&String> = own.iter().collect();
    report.changes.retain(|change| change.kind != ChangeKind::Kept || !is_stale.contains(&change.subject));
    report.changes.extend(own.iter().map(|path| Change::new(ChangeKind::Stale, path)));

    let file_name = key.rsplit('/').next().unwrap_or(key);
    for (other_key, other) in live::versions(vm) {
        let (unit, ast) = (&*other.unit, &*other.unit.ast);
        if other == module || module.public.is_none() && !ast.symbol_text.contains(file_name) {
            continue;
        }
        let names_it = |declaration: &&Declaration| {
            let specifier = outline::imported(ast, ast.expr(declaration.initializer.value));
            specifier.and_then(|it| live::key_from(vm, other.location.as_deref(), ast.text(it))).as_deref() == Some(key)
        };
        let names = unit.outline().declarations.iter().filter(names_it);
        let seen: Vec<_> =
            names.flat_map(|name| edited.iter().map(|(path, kind)| (name.path.join(path.to_vec()), *kind))).collect();
        let place = format!("in {}", live::location(&other_key).unwrap_or(&other_key));
        report
            .changes
            .extend(stale::find(unit, &seen).iter().map(|path| Change::new(ChangeKind::Stale, path).because(&place)));
    }
}

fn call_on_reload(vm: &mut Vm, module: ModuleRef) -> Result<(), Error> {
    let name = vm.heap.intern("onReload");
    let found =
        [module.context, module.instance()].into_iter().find_map(|scope| Some((scope, scope.slot(name)?.get())));
    let Some((home, stored)) = found.filter(|(_, stored)| stored.is_closure()) else { return Ok(()) };
    let no_room = |_| Error::new(ErrorKind::Limit, "there is no memory left to call `onReload`");
    let method = vm.extract(stored, module.instance().value(), home).map_err(no_room)?;
    tasks::start_now(vm, method).map_err(|escape| Error::from_escape(vm, escape))
}
