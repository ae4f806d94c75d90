//! The reload rule: from two outlines and the live slots, what to write. It changes nothing and runs no script.

use hashbrown::{HashMap, HashSet};

use super::history::{LastText, LastTexts, keep};
use super::report::{Change, ChangeKind};
use super::slots::Place;
use crate::compile::outline::{Declaration, Fingerprint, Kind, Path, Step};
use crate::diagnostics::{Error, ErrorKind};
use crate::heap::{State, Tag, Value};
use crate::syntax::Span;
use crate::vm::{ModuleRef, Vm};

const RESTART: &str =
    "undo this edit, or restart the module: `unload` it and `load` it again, or run the program again";

#[derive(Default)]
pub(super) struct Plan {
    /// The Closures that go, before anything is written.
    pub removals: Vec<Path>,
    /// In source order.
    pub writes: Vec<Write>,
    pub changes: Vec<Change>,
    /// The declarations that get other code, as `Closure`, or another value, as `Data`.
    pub edited: Vec<(Path, Kind)>,
}

pub(super) struct Write {
    /// An index into the new outline.
    pub declaration: usize,
    /// What it gets back. With nothing, its initializer is evaluated.
    pub value: Option<Value>,
}

/// Why an edit cannot be applied.
pub(super) struct Refusal {
    pub path: Path,
    pub error: Error,
    pub remedy: Remedy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Remedy {
    /// An edit of this file.
    Edit,
    /// An edit of any file, since an initializer failed.
    AnyEdit,
    Restart,
}

impl Refusal {
    pub fn at(module: ModuleRef, span: Span, path: &Path, remedy: Remedy, message: &str, help: &str) -> Refusal {
        let error = Error::described(ErrorKind::Reload, message, Some(help)).at(&module.unit.source, span);
        Refusal { path: path.clone(), error, remedy }
    }
}

/// Refuses to write `place`, or with `is_removal` to remove it, if its holder's state forbids that.
pub(super) fn check_state(
    module: ModuleRef,
    declaration: &Declaration,
    place: Place,
    is_removal: bool,
) -> Result<(), Refusal> {
    let (verb, most) = match place.get() {
        _ if is_removal => ("remove", State::Open),
        Some(_) => ("change", State::Closed),
        None => ("add", State::Open),
    };
    if place.state() <= most {
        return Ok(());
    }
    let state = if place.state() == State::Frozen { "frozen" } else { "closed" };
    let message = format!("cannot {verb} `{}`: its holder is {state}", declaration.path);
    Err(Refusal::at(module, declaration.span, &declaration.path, Remedy::Restart, &message, RESTART))
}

struct Planner<'a> {
    vm: &'a mut Vm,
    old: ModuleRef,
    new: ModuleRef,
    texts: &'a LastTexts,
    next_texts: LastTexts,
    /// The top level is waiting, so it may have declarations still to make.
    is_unfinished: bool,
    /// The paths that are written, and whether each gets a new value rather than its old one.
    written: HashMap<Path, bool>,
    plan: Plan,
}

/// Answers the last texts for the next reload too.
pub(super) fn plan(
    vm: &mut Vm,
    [old, new]: [ModuleRef; 2],
    texts: &LastTexts,
    is_unfinished: bool,
) -> Result<(Plan, LastTexts), Refusal> {
    let (next_texts, (written, plan)) = (texts.clone(), Default::default());
    let mut planner = Planner { vm, old, new, texts, next_texts, is_unfinished, written, plan };
    planner.statements()?;
    let (declarations, mut index) = (&new.unit.outline().declarations, 0);
    while let Some(declaration) = declarations.get(index) {
        index = if planner.declaration(index, declaration)? == Inside::Compared { index + 1 } else { declaration.end };
    }
    planner.removals()?;
    Ok((planner.plan, planner.next_texts))
}

/// What becomes of the declarations inside a literal.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Inside {
    Compared,
    Settled,
}

impl Planner<'_> {
    fn note(&mut self, kind: ChangeKind, declaration: &Declaration) {
        self.plan.changes.push(Change::new(kind, &declaration.path));
    }

    fn statements(&mut self) -> Result<(), Refusal> {
        let (old, new) = (self.old, self.new);
        let before = &old.unit.outline().statements;
        let mut counts: HashMap<Fingerprint, usize> = HashMap::new();
        before.iter().for_each(|statement| *counts.entry(statement.fingerprint).or_default() += 1);
        let repeated: HashSet<&Path> = before.iter().flat_map(|statement| &statement.repeats).collect();
        for statement in &new.unit.outline().statements {
            if let Some(count @ 1..) = counts.get_mut(&statement.fingerprint) {
                *count -= 1;
            } else if let Some(path) = statement.repeats.as_ref().filter(|path| !repeated.contains(path)) {
                let (message, help) = (format!("`{path}` is declared twice"), "remove one of the two");
                return Err(Refusal::at(new, statement.span, path, Remedy::Edit, &message, help));
            } else {
                let not_run = Change::at(ChangeKind::NotRun, "the statement", &new.unit.source, statement.span);
                self.plan.changes.push(not_run);
            }
        }
        Ok(())
    }

    fn last_text(&self, path: &Path) -> Option<LastText> {
        let running = || self.old.unit.outline().declaration(path).map(LastText::of);
        self.texts.get(path).copied().unwrap_or_else(running)
    }

    /// Whether the slot's holder will be another object than the live one.
    fn has_new_holder(&self, path: &[Step]) -> bool {
        !self.written.is_empty() && (1..path.len()).rev().find_map(|len| self.written.get(&path[..len])) == Some(&true)
    }

    fn declaration(&mut self, index: usize, declaration: &Declaration) -> Result<Inside, Refusal> {
        let Declaration { path, kind, .. } = declaration;
        let (last, has_new_holder) = (self.last_text(path), self.has_new_holder(path));
        let is_declared = self.old.unit.outline().declaration(path).is_some();
        let is_edited = last.is_none_or(|last| last.fingerprint != declaration.fingerprint);
        self.next_texts.remove(path);
        if !is_edited && is_declared && !has_new_holder {
            if *kind == Kind::Data {
                self.note(ChangeKind::Kept, declaration);
            }
            return Ok(Inside::Compared);
        }

        let place = Place::at(self.vm, self.new, path);
        let live = place.and_then(Place::get);
        let is_ahead = live.is_none() && if last.is_some() { is_declared } else { place.is_none() };
        if self.is_unfinished && is_ahead && !has_new_holder {
            return Ok(self.postpone(declaration, last));
        }
        let value = live.or_else(|| Some(last?.removed?.value()));
        let keeps_value = match (last.map(|last| last.kind), *kind, value) {
            (None, ..) | (.., None) => false,
            _ if !is_edited => true,
            (Some(Kind::Closure), Kind::Closure, _) => true,
            (Some(Kind::Object(before)), Kind::Object(after), Some(value)) if value.is(Tag::Object) => {
                if before != after && !has_new_holder {
                    let message = format!("cannot change the parent of `{path}`, nor whether it is frozen or closed");
                    return Err(Refusal::at(self.new, declaration.span, path, Remedy::Restart, &message, RESTART));
                }
                before == after
            }
            (Some(Kind::Map(before)), Kind::Map(after), Some(value)) => before == after && value.as_map().is_some(),
            _ => false,
        };

        if !keeps_value || live.is_none() || has_new_holder {
            if let Some(place) = place.filter(|_| !has_new_holder) {
                check_state(self.new, declaration, place, false)?;
            }
            let value = value.filter(|_| keeps_value).inspect(|&value| keep(self.vm, value));
            self.plan.writes.push(Write { declaration: index, value });
            self.written.insert(path.clone(), !keeps_value);
        }
        let is_replaced = is_edited && *kind == Kind::Closure;
        if !is_declared || !keeps_value || is_replaced {
            let edited = if keeps_value { is_replaced.then_some(Kind::Closure) } else { Some(Kind::Data) };
            self.plan.edited.extend(edited.map(|kind| (path.clone(), kind)));
            let change = if keeps_value { ChangeKind::Replaced } else { ChangeKind::Reset };
            self.note(if is_declared { change } else { ChangeKind::Added }, declaration);
        }
        if keeps_value {
            return Ok(Inside::Compared);
        }
        for inner in &self.new.unit.outline().declarations[index + 1..declaration.end] {
            self.next_texts.remove(&inner.path);
        }
        Ok(Inside::Settled)
    }

    /// Leaves a declaration to the waiting top level, which will make it from its old text.
    fn postpone(&mut self, declaration: &Declaration, last: Option<LastText>) -> Inside {
        match (last.map(|last| last.kind), declaration.kind) {
            (Some(Kind::Closure), Kind::Closure) => self.note(ChangeKind::Replaced, declaration),
            (Some(Kind::Object(_)), Kind::Object(_)) | (Some(Kind::Map(_)), Kind::Map(_)) => {
                self.next_texts.insert(declaration.path.clone(), last);
                return Inside::Compared;
            }
            _ => {
                self.next_texts.insert(declaration.path.clone(), last);
                let reason = "the top level has yet to get there; a reload after that applies it";
                self.plan.changes.push(Change::new(ChangeKind::OldCode, &declaration.path).because(reason));
            }
        }
        Inside::Settled
    }

    fn removals(&mut self) -> Result<(), Refusal> {
        let (old, new) = (self.old, self.new);
        let is_gone = |path: &[Step]| {
            old.unit.outline().declaration(path).is_some() && new.unit.outline().declaration(path).is_none()
        };
        for declaration in old.unit.outline().declarations.iter().filter(|declaration| is_gone(&declaration.path)) {
            let path = &declaration.path;
            let Some(mut last) = self.last_text(path).filter(|_| !self.has_new_holder(path)) else {
                self.next_texts.remove(path);
                continue;
            };
            // An object that stays keeps its methods, since its children are still alive.
            if !(1..path.len()).any(|len| is_gone(&path[..len])) {
                let place = Place::at(self.vm, old, path).filter(|_| last.kind == Kind::Closure);
                let closure = place.and_then(Place::get).filter(|value| value.is_closure());
                let change = Change::new(ChangeKind::Removed, path);
                self.plan.changes.push(if last.kind == Kind::Closure {
                    change
                } else {
                    change.because("its value stays")
                });
                if let Some((place, closure)) = place.zip(closure) {
                    check_state(old, declaration, place, true)?;
                    keep(self.vm, closure);
                    last.removed = closure.as_object();
                    self.plan.removals.push(path.clone());
                }
            }
            self.next_texts.insert(path.clone(), Some(last));
        }
        Ok(())
    }
}
