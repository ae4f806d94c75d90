//! A node's children as the layout wants them: each with the comments and line breaks that come before it.

use protos::syntax::{Protos, SyntaxKind};
use rowan::{GreenNodeData, Language, NodeOrToken};

/// A token or a node.
pub(super) struct Part<'a> {
    pub gap: Gap<'a>,
    pub kind: SyntaxKind,
    pub text: &'a str,
    node: Option<&'a GreenNodeData>,
}

/// What lies between two parts.
#[derive(Default)]
pub(super) struct Gap<'a> {
    pub comments: Vec<Comment<'a>>,
    /// After the last comment.
    pub line_breaks: usize,
}

pub(super) struct Comment<'a> {
    pub text: &'a str,
    pub line_breaks_before: usize,
}

impl Gap<'_> {
    pub fn has_line_break(&self) -> bool {
        self.line_breaks > 0 || self.comments.iter().any(|comment| comment.line_breaks_before > 0)
    }
}

impl<'a> Part<'a> {
    pub fn file(root: &'a GreenNodeData, text: &'a str) -> Part<'a> {
        Part { gap: Gap::default(), kind: SyntaxKind::Program, text, node: Some(root) }
    }

    pub fn is_token(&self) -> bool {
        self.node.is_none()
    }

    /// Without any `;`, which is a matter of layout. Those of a file end with [`SyntaxKind::EndOfFile`].
    pub fn children(&self) -> Vec<Part<'a>> {
        let (mut parts, mut gap, mut rest) = (Vec::new(), Gap::default(), self.text);
        for child in self.node.into_iter().flat_map(GreenNodeData::children) {
            let text;
            (text, rest) = rest.split_at(child.text_len().into());
            match Protos::kind_from_raw(child.kind()) {
                SyntaxKind::Blank | SyntaxKind::ByteOrderMark | SyntaxKind::Semicolon => {}
                SyntaxKind::Newline => gap.line_breaks += 1,
                kind if kind.is_trivia() => {
                    gap.comments.push(Comment { text, line_breaks_before: std::mem::take(&mut gap.line_breaks) });
                }
                kind => parts.push(Part { gap: std::mem::take(&mut gap), kind, text, node: child.into_node() }),
            }
        }
        if self.kind == SyntaxKind::Program {
            parts.push(Part { gap, kind: SyntaxKind::EndOfFile, text: "", node: None });
        }
        parts
    }

    /// Whether the tree has lost the structure of anything in it.
    pub fn is_too_deep(&self) -> bool {
        let mut pending = Vec::from_iter(self.node);
        while let Some(node) = pending.pop() {
            if Protos::kind_from_raw(node.kind()) == SyntaxKind::TooDeep {
                return true;
            }
            pending.extend(node.children().filter_map(NodeOrToken::into_node));
        }
        false
    }
}
