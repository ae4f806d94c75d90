//! Edits that follow the syntax tree. Most changes of bytes end at the parser; most of these run.

use std::ops::Range;

use fastrand::Rng;
use protos::syntax::{self, SyntaxKind};

use crate::forms;

/// Starts the next version of a file, for the target that reloads. To the others it is a comment.
pub const NEXT_VERSION: &str = "\n//---\n";

/// Where the parts of a text are.
#[derive(Default)]
struct Parts {
    expressions: Vec<Range<usize>>,
    items: Vec<Range<usize>>,
    names: Vec<Range<usize>>,
    operators: Vec<Range<usize>>,
    /// Everything with a kind, tokens too.
    nodes: Vec<(SyntaxKind, Range<usize>)>,
}

impl Parts {
    fn of(text: &str) -> Parts {
        use SyntaxKind::*;
        let mut parts = Parts::default();
        for part in syntax::parse(text).tree().descendants_with_tokens().filter(|part| !part.kind().is_trivia()) {
            let range = Range::<usize>::from(part.text_range());
            let parent = part.parent().map(|parent| parent.kind());
            match part.kind() {
                Identifier => parts.names.push(range.clone()),
                kind if (Equal..=ShiftRight).contains(&kind) => parts.operators.push(range.clone()),
                Literal | NameRef | Group | Array | Map | Object | Closure | PostfixChain | OperatorChain | If => {
                    parts.expressions.push(range.clone());
                }
                _ => {}
            }
            if part.as_node().is_some() && matches!(parent, Some(Program | Block | Object | ObjectBody)) {
                parts.items.push(range.clone());
            }
            if part.as_node().is_some_and(|node| node.kind() != Program) {
                parts.nodes.push((part.kind(), range));
            }
        }
        parts
    }
}

/// `text` with one part changed, often to a part of `donor`.
pub fn edit(text: &str, donor: &str, rng: &mut Rng) -> Option<String> {
    let own = Parts::of(text);
    let others = (text != donor).then(|| Parts::of(donor));
    let given = others.as_ref().unwrap_or(&own);
    let pick = |rng: &mut Rng, ranges: &[Range<usize>]| rng.choice(ranges).cloned();
    let (place, new): (Range<usize>, String) = match rng.u32(..20) {
        0..3 => (pick(rng, &own.expressions)?, donor[pick(rng, &given.expressions)?].into()),
        3..6 => (pick(rng, &own.names)?, donor[pick(rng, &given.names)?].into()),
        6 => (pick(rng, &own.operators)?, donor[pick(rng, &given.operators)?].into()),
        7..9 => {
            let (kind, place) = rng.choice(&own.nodes)?.clone();
            let alike: Vec<_> = given.nodes.iter().filter(|node| node.0 == kind).collect();
            (place, donor[rng.choice(alike)?.1.clone()].into())
        }
        9..14 => {
            let (place, form) = (pick(rng, &own.expressions)?, *rng.choice(&*forms::ALL)?);
            let kept = rng.choice(['a', 'a', 'b']);
            let hole = |name| {
                let part = pick(rng, &own.expressions).filter(|_| Some(name) != kept);
                format!("({})", &text[part.unwrap_or(place.clone())])
            };
            (place.clone(), forms::fill(form, hole))
        }
        14..17 => {
            let start = pick(rng, &own.items)?.start;
            (start..start, format!("{}\n", &donor[pick(rng, &given.items)?]))
        }
        17 if text.contains(NEXT_VERSION) => {
            let versions: Vec<&str> = text.split(NEXT_VERSION).collect();
            (text.len()..text.len(), format!("{NEXT_VERSION}{}", rng.choice(versions)?))
        }
        _ => {
            let item = pick(rng, &own.items)?;
            (item.start..item.end + usize::from(text[item.end..].starts_with(';')), String::new())
        }
    };
    Some([&text[..place.start], &new, &text[place.end..]].concat())
}
