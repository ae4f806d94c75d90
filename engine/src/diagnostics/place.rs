//! Places in scripts, and the stack of calls that led to one.

use std::fmt;

use super::text;
use crate::compile::scopes::ScopeId;
use crate::syntax::{Source, Span};
use crate::vm::{StackTrace, TraceEntry};

/// A place in a script. It is displayed as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// The path of the file, or the name of a text that has none.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in Unicode scalars.
    pub column: u32,
}

impl Position {
    pub(crate) fn of(source: &Source, span: Span) -> Position {
        let (line, column) = source.line_column(span.start);
        Position { file: source.name().into(), line, column }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", text::line(&self.file), self.line, self.column)
    }
}

/// One call that was running when a script failed.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StackFrame {
    /// The slot that the function was written into, or else `<closure>` or `<top level>`.
    pub function: String,
    /// What it was doing.
    pub position: Position,
}

impl StackFrame {
    pub(super) fn of(entry: &TraceEntry) -> StackFrame {
        let function = match entry.unit.scopes.scope(entry.scope).name {
            Some(name) => text::name(entry.unit.ast.text(name)),
            None if entry.scope == ScopeId::TOP_LEVEL => "<top level>".into(),
            None => "<closure>".into(),
        };
        StackFrame { function, position: Position::of(&entry.unit.source, entry.span) }
    }
}

impl fmt::Display for StackFrame {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.function, self.position)
    }
}

#[derive(Clone, Default)]
pub(super) struct Stack {
    pub frames: Vec<StackFrame>,
    /// How many frames are missing, just before the one at `gap`.
    pub omitted: usize,
    gap: usize,
}

impl Stack {
    pub fn of(trace: &StackTrace) -> Stack {
        let frames = trace.inner.iter().chain(&trace.outer).map(StackFrame::of).collect();
        Stack { frames, omitted: trace.omitted, gap: trace.inner.len() }
    }
}

impl fmt::Display for Stack {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("stack, innermost first:")?;
        for (index, frame) in self.frames.iter().enumerate() {
            if index == self.gap && self.omitted > 0 {
                write!(formatter, "\n  ... {} more", self.omitted)?;
            }
            write!(formatter, "\n  {frame}")?;
        }
        Ok(())
    }
}
