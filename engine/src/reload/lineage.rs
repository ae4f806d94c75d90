//! Which literal of the new text each live function continues as.
//!
//! Literals are paired among those of one function, from the outside in. One that is not paired stays in the tree
//! for as long as it has live Closures, so they follow again if it comes back.

use std::hash::Hash;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::report::{Change, ChangeKind};
use crate::compile::Unit;
use crate::compile::layout::Layout;
use crate::compile::outline::{Fingerprint, Kind, Literal};
use crate::compile::scopes::{Role, ScopeId};
use crate::heap::Marker;
use crate::vm::{Binding, FunctionRef, ModuleRef};

/// Outer literals come first.
pub(super) struct Lineage(Vec<Node>);

#[derive(Clone)]
struct Node {
    marks: Marks,
    outer: Option<usize>,
    /// Where it is in the running version, unless it has gone.
    scope: Option<ScopeId>,
    /// Its functions, other than the one that the running version makes Closures with.
    strays: Vec<Stray>,
}

/// See [`Literal`].
#[derive(Clone, Copy)]
struct Marks {
    text: Fingerprint,
    place: Fingerprint,
    purpose: Fingerprint,
    is_declared: bool,
}

impl Marks {
    fn of(&Literal { text, place, purpose, is_declared, .. }: &Literal) -> Marks {
        Marks { text, place, purpose, is_declared }
    }
}

/// A function, and what its Closures hold. That never changes.
#[derive(Clone)]
struct Stray {
    function: FunctionRef,
    layout: Layout,
}

/// What following an edit comes to.
pub(super) struct Succession {
    pub lineage: Lineage,
    pub replacements: Vec<(FunctionRef, Binding)>,
    pub changes: Vec<Change>,
}

impl Lineage {
    pub fn of(unit: &Unit) -> Lineage {
        let mut indices = vec![0; unit.scopes.scopes.len()];
        let nodes = unit.outline().literals().enumerate().map(|(index, (scope, literal))| {
            indices[scope.0 as usize] = index;
            let outer = literal.outer.map(|outer| indices[outer.0 as usize]);
            Node { marks: Marks::of(literal), outer, scope: Some(scope), strays: Vec::new() }
        });
        Lineage(nodes.collect())
    }

    pub fn forget_unmarked(&mut self, marker: &Marker) {
        self.0.iter_mut().for_each(|node| node.strays.retain(|stray| marker.is_marked(stray.function)));
    }

    /// Has `new` adopt the functions of `old`. None of them changes yet.
    pub fn follow(&self, old: ModuleRef, new: ModuleRef) -> Succession {
        let mut next = Succession { lineage: Lineage::of(&new.unit), replacements: Vec::new(), changes: Vec::new() };
        let mut successors = self.pair_with(&next.lineage);
        let strays_of = |node: &Node| {
            let current = node.scope.and_then(|scope| Some((scope, old.function(scope)?)));
            let current = current.map(|(scope, function)| Stray { function, layout: Layout::of(&old.unit, scope) });
            current.into_iter().chain(node.strays.iter().cloned()).collect::<Vec<_>>()
        };
        let strays: Vec<_> = self.0.iter().map(strays_of).collect();

        let mut is_needed: Vec<bool> = strays.iter().map(|strays| !strays.is_empty()).collect();
        for (index, node) in self.0.iter().enumerate().rev() {
            node.outer.filter(|_| is_needed[index]).inspect(|&outer| is_needed[outer] = true);
        }
        for (index, (node, strays)) in self.0.iter().zip(strays).enumerate() {
            if let Some(successor) = successors[index] {
                next.continue_as(successor, node, strays, new);
            } else if is_needed[index] {
                let outer = node.outer.and_then(|outer| successors[outer]);
                let has_outer = outer.is_none_or(|outer| next.lineage.0[outer].scope.is_some());
                next.changes.extend(node.scope.filter(|_| has_outer).and_then(|scope| unpaired(&old.unit, scope)));
                successors[index] = Some(next.lineage.0.len());
                next.lineage.0.push(Node { outer, scope: None, strays, ..*node });
            }
        }
        next
    }

    /// For each node, the node of `next` that it continues as.
    fn pair_with(&self, next: &Lineage) -> Vec<Option<usize>> {
        let (mut old_groups, mut new_groups) = (self.siblings(), next.siblings());
        let mut pairing = Pairing {
            nodes: [&self.0, &next.0],
            unpaired: Default::default(),
            successors: vec![None; self.0.len()],
            outers: vec![(None, None)],
        };
        while let Some((old, new)) = pairing.outers.pop() {
            if let (Some(old), Some(new)) = (old_groups.remove(&old), new_groups.remove(&new)) {
                pairing.pair_siblings(old, new);
            }
        }
        pairing.successors
    }

    fn siblings(&self) -> HashMap<Option<usize>, Vec<usize>> {
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        self.0.iter().enumerate().for_each(|(index, node)| groups.entry(node.outer).or_default().push(index));
        groups
    }
}

impl Succession {
    fn continue_as(&mut self, index: usize, old: &Node, strays: Vec<Stray>, module: ModuleRef) {
        if strays.is_empty() {
            return;
        }
        let (node, unit) = (&mut self.lineage.0[index], &*module.unit);
        let scope = node.scope.expect("it is in the new text");
        let (layout, is_edited) = (Layout::of(unit, scope), old.marks.text != node.marks.text);
        let mut lack = None;
        for stray in strays {
            let adapter = (stray.layout != layout).then(|| stray.layout.adapter(&layout, unit, scope)).transpose();
            let is_adopted = matches!(adapter, Ok(None)) && module.function(scope).is_none();
            match adapter {
                Ok(adapter) => {
                    self.replacements.push((stray.function, Binding { module, scope, adapter: adapter.map(Box::new) }));
                }
                Err(missing) => lack = Some(missing),
            }
            if is_adopted { module.adopt(scope, stray.function) } else { node.strays.push(stray) }
        }
        if !is_edited || unit.scopes.scope(scope).role != Role::Closure {
            return;
        }
        if let Some(lack) = lack {
            let change = describe(ChangeKind::OldCode, unit, scope);
            self.changes.push(change.because(format!("those made before this edit did not capture {lack}")));
        } else if is_in_statement(unit, scope) {
            self.changes.push(describe(ChangeKind::Replaced, unit, scope));
        }
    }
}

/// Whether no declaration's line in the report covers the literal.
fn is_in_statement(unit: &Unit, scope: ScopeId) -> bool {
    let (outline, literal) = (unit.outline(), unit.outline().literal(scope));
    let is_object = |index: usize| matches!(outline.declarations[index].kind, Kind::Object(_));
    literal.outer.is_none() && literal.declaration.is_none_or(is_object)
}

fn unpaired(unit: &Unit, scope: ScopeId) -> Option<Change> {
    let is_nested = unit.outline().literal(scope).outer.is_some();
    let is_told = unit.scopes.scope(scope).role == Role::Closure && (is_nested || is_in_statement(unit, scope));
    let reason = "that is its old line, and no one Closure of the new text takes its place";
    is_told.then(|| describe(ChangeKind::OldCode, unit, scope).because(reason))
}

fn describe(kind: ChangeKind, unit: &Unit, scope: ScopeId) -> Change {
    let (outline, found) = (unit.outline(), unit.scopes.scope(scope));
    let mut what = found.name.map_or("the Closure".into(), |name| format!("`{}`", unit.ast.text(name)));
    if let Some(declaration) = outline.literal(scope).declaration {
        what += &format!(" in {}", outline.declarations[declaration].path);
    }
    Change::at(kind, &what, &unit.source, unit.ast.span(found.literal.expect("it is a literal")))
}

/// In each pair of these, the old side comes first.
struct Pairing<'a> {
    nodes: [&'a [Node]; 2],
    /// Of the siblings that are being paired.
    unpaired: [Vec<usize>; 2],
    successors: Vec<Option<usize>>,
    /// The pairs whose inner literals have yet to be.
    outers: Vec<(Option<usize>, Option<usize>)>,
}

impl Pairing<'_> {
    /// Goes from the surest evidence to the weakest. A literal that had gone yields to one that had not.
    fn pair_siblings(&mut self, old: Vec<usize>, new: Vec<usize>) {
        self.unpaired = [old, new];
        if self.unpaired[0].len() == self.unpaired[1].len() {
            self.pair_by(false, Twins::InOrder, |marks, position| Some((marks.place, marks.text, position)));
        }
        for had_gone in [false, true] {
            self.pair_by(had_gone, Twins::InOrder, |marks, _| Some((marks.place, marks.text)));
        }
        for had_gone in [false, true] {
            self.pair_by(had_gone, Twins::Unpaired, |marks, _| Some(marks.place));
            self.pair_by(had_gone, Twins::Unpaired, |marks, _| Some((marks.purpose, marks.text)));
            self.pair_by(had_gone, Twins::Unpaired, |marks, _| Some(marks.purpose));
        }
        self.pair_by(false, Twins::Unpaired, |marks, _| (!marks.is_declared).then_some(marks.text));
    }

    fn pair_by<K: Hash + Eq>(&mut self, had_gone: bool, twins: Twins, key: impl Fn(Marks, usize) -> Option<K>) {
        if self.unpaired.iter().any(Vec::is_empty) {
            return;
        }
        let mut alike: HashMap<K, [SmallVec<[usize; 1]>; 2]> = HashMap::with_capacity(self.unpaired[1].len());
        for side in [0, 1] {
            for (position, &index) in self.unpaired[side].iter().enumerate() {
                let node = &self.nodes[side][index];
                if let Some(key) = key(node.marks, position).filter(|_| side == 1 || node.scope.is_none() == had_gone) {
                    alike.entry(key).or_default()[side].push(position);
                }
            }
        }
        const PAIRED: usize = usize::MAX;
        for [old, new] in alike.values().filter(|[old, new]| twins == Twins::InOrder || old.len() * new.len() == 1) {
            for (&old, &new) in old.iter().zip(new) {
                let old = std::mem::replace(&mut self.unpaired[0][old], PAIRED);
                let new = std::mem::replace(&mut self.unpaired[1][new], PAIRED);
                self.successors[old] = Some(new);
                self.outers.push((Some(old), Some(new)));
            }
        }
        self.unpaired.iter_mut().for_each(|side| side.retain(|&index| index != PAIRED));
    }
}

/// What to do with several literals that look alike.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Twins {
    InOrder,
    Unpaired,
}
