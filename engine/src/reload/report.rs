//! What a reload did, for the host.

use std::fmt;

use crate::diagnostics::{Error, text};
use crate::modules::live;
use crate::syntax::{Source, Span};

/// How many names one line of a report shows.
const MOST_NAMES_SHOWN: usize = 12;

/// What one edit of one file did. `Display` writes it for the person who saved the file.
#[derive(Clone, Debug)]
pub struct Report {
    file: String,
    outcome: Outcome,
    pub(super) changes: Vec<Change>,
    pub(super) error: Option<Error>,
    is_from_actor: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Outcome {
    Reloaded,
    Loaded,
    NotLoaded,
    ForActors,
    Refused,
    NeedsRestart,
}

/// What happened to one slot, Closure or statement.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// A slot path such as `Enemy.hit`, or else a description such as `the statement at line 12`.
    pub subject: String,
    /// Why, where the kind does not say.
    pub detail: Option<String>,
}

/// The kinds of [`Change`], in the order that a report shows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ChangeKind {
    /// Its live Closures run the new code.
    Replaced,
    /// Its edited initializer was evaluated and assigned.
    Reset,
    /// It is new, or has come back.
    Added,
    /// A Closure is gone. Data stays, but is no longer declared.
    Removed,
    /// It keeps its value, which was computed from something that has been edited.
    Stale,
    /// Closures or a waiting task go on with the code from before the edit.
    OldCode,
    /// A new or edited bare statement, which a reload never runs.
    NotRun,
    /// Data with an unedited initializer, which keeps its live value.
    Kept,
    /// What could not be applied.
    Refused,
    /// What an initializer did before the reload was rolled back.
    NotUndone,
}

impl ChangeKind {
    fn label(self) -> &'static str {
        match self {
            ChangeKind::Replaced => "replaced",
            ChangeKind::Reset => "reset",
            ChangeKind::Added => "added",
            ChangeKind::Removed => "removed",
            ChangeKind::Stale => "stale",
            ChangeKind::OldCode => "still on old code",
            ChangeKind::NotRun => "not run",
            ChangeKind::Kept => "kept",
            ChangeKind::Refused => "refused",
            ChangeKind::NotUndone => "not undone",
        }
    }
}

impl Change {
    pub(super) fn new(kind: ChangeKind, subject: impl ToString) -> Change {
        Change { kind, subject: subject.to_string(), detail: None }
    }

    /// For what has no path.
    pub(super) fn at(kind: ChangeKind, what: &str, source: &Source, span: Span) -> Change {
        Change::new(kind, format_args!("{what} at line {}", source.line_column(span.start).0))
    }

    pub(super) fn because(self, detail: impl Into<String>) -> Change {
        Change { detail: Some(detail.into()), ..self }
    }
}

impl Report {
    fn new(key: &str, outcome: Outcome, error: Option<Error>) -> Report {
        let file = live::location(key).unwrap_or(key).into();
        Report { file, outcome, changes: Vec::new(), error, is_from_actor: false }
    }

    pub(crate) fn reloaded(key: &str) -> Report {
        Report::new(key, Outcome::Reloaded, None)
    }

    pub(super) fn for_actors(key: &str) -> Report {
        Report::new(key, Outcome::ForActors, None)
    }

    pub(crate) fn loaded(key: &str) -> Report {
        Report::new(key, Outcome::Loaded, None)
    }

    pub(crate) fn not_loaded(key: &str) -> Report {
        Report::new(key, Outcome::NotLoaded, None)
    }

    pub(crate) fn refused(key: &str, error: Error) -> Report {
        Report::new(key, Outcome::Refused, Some(error))
    }

    pub(super) fn asking_for_restart(self) -> Report {
        Report { outcome: Outcome::NeedsRestart, ..self }
    }

    pub(super) fn in_actor(self) -> Report {
        Report { is_from_actor: true, ..self }
    }

    pub(crate) fn is_about(&self, key: &str) -> bool {
        self.file == live::location(key).unwrap_or(key)
    }

    /// The path from the assets, or the name of an `app:` module.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// Whether the new text is in force, even if it changed nothing. If not, the program is as it was.
    pub fn is_applied(&self) -> bool {
        !matches!(self.outcome, Outcome::Refused | Outcome::NeedsRestart)
    }

    /// Whether only a new instance can take this edit: [`unload`](crate::Engine::unload) the file, and load it again.
    pub fn needs_restart(&self) -> bool {
        self.outcome == Outcome::NeedsRestart
    }

    /// Whether it is about a spawned Actor. One reports only what went otherwise than in the root.
    pub fn is_from_actor(&self) -> bool {
        self.is_from_actor
    }

    /// Why the edit was refused; or, if it was applied, how `onReload` failed.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Everything that happened.
    pub fn changes(&self) -> &[Change] {
        &self.changes
    }

    /// The subjects of the changes of one kind.
    pub fn subjects(&self, kind: ChangeKind) -> Vec<&str> {
        self.changes.iter().filter(|change| change.kind == kind).map(|change| &*change.subject).collect()
    }

    /// Whether any slot or code is different.
    pub(super) fn has_changed_something(&self) -> bool {
        self.changes.iter().any(|change| change.kind <= ChangeKind::Removed)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (file, place) = (text::line(&self.file), if self.is_from_actor { " in an Actor" } else { "" });
        match self.outcome {
            Outcome::Reloaded if self.changes.is_empty() => write!(formatter, "reloaded {file}{place}: no change"),
            Outcome::Reloaded => write!(formatter, "reloaded {file}{place}"),
            Outcome::Loaded => write!(formatter, "loaded {file}"),
            Outcome::NotLoaded => write!(formatter, "compiled {file}, which is not loaded"),
            Outcome::ForActors => write!(formatter, "compiled {file} for the Actors that have loaded it"),
            Outcome::Refused | Outcome::NeedsRestart => write!(formatter, "refused {file}{place}"),
        }?;
        let mut changes: Vec<&Change> = self.changes.iter().collect();
        changes.sort_by_key(|change| change.kind);
        for alike in changes.chunk_by(|left, right| (left.kind, &left.detail) == (right.kind, &right.detail)) {
            let names: Vec<_> = alike.iter().take(MOST_NAMES_SHOWN).map(|change| text::line(&change.subject)).collect();
            write!(formatter, "\n  {}: {}", alike[0].kind.label(), names.join(", "))?;
            if alike.len() > names.len() {
                write!(formatter, " and {} more", alike.len() - names.len())?;
            }
            alike[0].detail.iter().try_for_each(|detail| write!(formatter, " ({})", text::line(detail)))?;
        }
        match &self.error {
            Some(error) if self.is_applied() => {
                write!(formatter, "\n  `onReload` failed, which undoes nothing\n{error}")
            }
            Some(error) => write!(formatter, "\n{error}"),
            None => Ok(()),
        }
    }
}
