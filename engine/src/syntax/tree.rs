//! The lossless rowan tree, built from the flat one when a tool asks for it.
//!
//! Trivia belongs to the innermost node that has tokens on both sides of it.
//!
//! rowan drops a tree by recursion, on whatever stack its last owner has. So
//! chains are flat, and a node at [`MAX_DEPTH`] holds only tokens.

use rowan::{GreenNode, GreenToken, Language, NodeOrToken};

use super::diagnostic::Diagnostics;
use super::lexer::{Lexeme, Lexer};
use super::parser::{FlatTree, Node};
use super::{Span, SyntaxKind};

/// Some sixty levels of nested closures. Dropping this many fits a 256 KiB stack in a debug build.
const MAX_DEPTH: usize = 256;

/// Marks rowan's types as holding Protos syntax.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Protos {}

impl Language for Protos {
    type Kind = SyntaxKind;

    fn kind_from_raw(raw: rowan::SyntaxKind) -> SyntaxKind {
        SyntaxKind::ALL[usize::from(raw.0)]
    }

    fn kind_to_raw(kind: SyntaxKind) -> rowan::SyntaxKind {
        rowan::SyntaxKind(kind as u16)
    }
}

/// A node of the concrete tree.
pub type SyntaxNode = rowan::SyntaxNode<Protos>;

/// A leaf of the concrete tree, trivia included.
pub type SyntaxToken = rowan::SyntaxToken<Protos>;

pub(super) fn build(text: &str, flat: &FlatTree) -> SyntaxNode {
    let mut leaves = leaves(text).into_iter().peekable();
    // The elements that have no parent yet, each with the offset where it starts.
    let mut orphans = Vec::new();
    let mut finish = |kind, span: Span| {
        while let Some((kind, leaf)) = leaves.next_if(|(_, leaf)| leaf.end <= span.end) {
            orphans.push((leaf.start, NodeOrToken::Token(GreenToken::new(Protos::kind_to_raw(kind), leaf.of(text)))));
        }
        let first = orphans.iter().rposition(|&(start, _)| start < span.start).map_or(0, |outer| outer + 1);
        let node = GreenNode::new(Protos::kind_to_raw(kind), orphans.drain(first..).map(|(_, child)| child));
        orphans.push((span.start, NodeOrToken::Node(node.clone())));
        node
    };
    for node in shallow_nodes(&flat.nodes).into_iter().rev() {
        let (first, last) = (flat.tokens[node.start as usize], flat.tokens[node.end as usize - 1]);
        finish(node.kind, Span { start: first.span.start, end: last.span.end });
    }
    SyntaxNode::new_root(finish(SyntaxKind::Program, Span::new(0, text.len())))
}

/// A token, a comment or a line break.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// What it is.
    pub kind: SyntaxKind,
    /// For a token, the innermost node that holds it. For trivia, [`SyntaxKind::Program`].
    pub parent: SyntaxKind,
    /// Where it is.
    pub span: Span,
}

pub(super) fn flatten(text: &str, flat: &FlatTree) -> Vec<Leaf> {
    let mut parents = vec![SyntaxKind::Program; flat.tokens.len()];
    let (mut orphans, mut seen) = (Vec::new(), 0);
    for node in &flat.nodes {
        orphans.extend(seen..node.end);
        seen = seen.max(node.end);
        while let Some(token) = orphans.pop_if(|token| *token >= node.start) {
            parents[token as usize] = node.kind;
        }
    }
    let mut parents = parents.into_iter();
    let leaf = |Lexeme { kind, span, .. }| {
        let parent = if kind.is_trivia() { None } else { parents.next() };
        Leaf { kind, parent: parent.unwrap_or(SyntaxKind::Program), span }
    };
    Lexer::new(text, &mut Diagnostics::default()).map(leaf).collect()
}

/// Every piece of the text, in order. The parser keeps no trivia, so this lexes again.
fn leaves(text: &str) -> Vec<(SyntaxKind, Span)> {
    let mut leaves = Vec::new();
    let mut end = 0;
    for lexeme in Lexer::new(text, &mut Diagnostics::default()) {
        leaves.push((SyntaxKind::Blank, Span { start: end, end: lexeme.span.start }));
        leaves.push((lexeme.kind, lexeme.span));
        end = lexeme.span.end;
    }
    leaves.push((SyntaxKind::Blank, Span::new(end as usize, text.len())));
    leaves.retain(|(_, span)| span.start < span.end);
    leaves
}

/// The nodes down to [`MAX_DEPTH`], in reverse: parents come before their children.
fn shallow_nodes(nodes: &[Node]) -> Vec<Node> {
    let mut kept = Vec::with_capacity(nodes.len());
    let mut ancestor_starts: Vec<u32> = Vec::new();
    for &node in nodes.iter().rev() {
        while ancestor_starts.pop_if(|start| *start >= node.end).is_some() {}
        if ancestor_starts.len() < MAX_DEPTH {
            ancestor_starts.push(node.start);
            let kind = if ancestor_starts.len() == MAX_DEPTH { SyntaxKind::TooDeep } else { node.kind };
            kept.push(Node { kind, ..node });
        }
    }
    kept
}
