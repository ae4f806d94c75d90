//! The names that a file creates, and which of them each bare name means.

use foldhash::{HashMap, HashSet};
use protos::syntax::ast::{Expr, ExprId, Symbol};
use protos::syntax::{Span, SyntaxKind};
use protos::tooling::Place;

use super::{File, Holder, Receiver};

#[derive(Clone, Copy, Debug)]
pub struct Binding {
    pub name: Symbol,
    pub span: Span,
    pub holder: Holder,
    pub origin: Origin,
    /// The creation, or for a parameter its Closure.
    pub site: ExprId,
    /// What it starts as.
    pub value: Option<ExprId>,
    pub is_assigned: bool,
    pub is_read: bool,
    /// It is read other than to be called at once.
    pub is_passed_on: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Parameter,
    /// `name: value`
    Bare,
    /// `this.name: value`, or the same on a name that holds an object literal.
    Member,
}

#[derive(Default)]
pub(super) struct Bindings {
    all: Vec<Binding>,
    by_place: HashMap<(Holder, Symbol), usize>,
    by_holder: HashMap<Holder, Vec<usize>>,
    symbols: HashMap<Box<str>, Symbol>,
    /// By expression: the binding that it reads or assigns, and whether that is beyond doubt.
    targets: Vec<Option<(u32, bool)>>,
    /// What is created, and what is assigned, through some object other than a method's own `this`.
    added: HashSet<Symbol>,
    replaced: HashSet<Symbol>,
    /// Every name that is made a slot of anything.
    slots: HashSet<Symbol>,
    removes_slots: bool,
}

impl Bindings {
    pub(super) fn of(file: &File) -> Bindings {
        let mut bindings = Bindings { targets: vec![None; file.ast.exprs.len()], ..Bindings::default() };
        file.exprs().for_each(|(id, expr)| bindings.declare(file, id, expr));
        file.exprs().for_each(|(id, expr)| bindings.resolve(file, id, expr));
        file.exprs().for_each(|(id, expr)| bindings.note_member(file, id, expr));
        let names = bindings.all.iter().map(|binding| &binding.name);
        for &name in names.chain(&bindings.slots).chain(&bindings.replaced) {
            if !bindings.symbols.contains_key(file.ast.text(name)) {
                bindings.symbols.insert(file.ast.text(name).into(), name);
            }
        }
        bindings
    }

    fn add(&mut self, holder: Holder, name: Symbol, span: Span, origin: Origin, site: ExprId, value: Option<ExprId>) {
        let index = *self.by_place.entry((holder, name)).or_insert(self.all.len());
        if index < self.all.len() {
            // A parameter is met after the body of its Closure.
            let earlier = &mut self.all[index];
            if origin == Origin::Parameter {
                (earlier.span, earlier.origin, earlier.site, earlier.value) = (span, origin, site, None);
            } else if origin == Origin::Member && holder.is_none() {
                earlier.origin = origin;
            }
            earlier.is_assigned = true;
            return;
        }
        let (is_assigned, is_read, is_passed_on) = (false, false, false);
        self.all.push(Binding { name, span, holder, origin, site, value, is_assigned, is_read, is_passed_on });
        self.by_holder.entry(holder).or_default().push(index);
    }

    fn declare(&mut self, file: &File, id: ExprId, expr: Expr) {
        let (ast, holder, span) = (&file.ast, file.holder(id), file.ast.span(id));
        let mut create = |name, span, value| {
            self.slots.extend(holder.filter(|&holder| file.is_object(holder)).map(|_| name));
            self.add(holder, name, span, Origin::Bare, id, value);
        };
        match expr {
            Expr::Create { name, value } => create(name, span, Some(value)),
            Expr::CreateMany { names, .. } => {
                let leaves = file.leaves[file.leaves_before(span.start)..].iter();
                let written = leaves.filter(|leaf| leaf.kind == SyntaxKind::Identifier);
                names.of(&ast.name_lists).iter().zip(written).for_each(|(&name, leaf)| create(name, leaf.span, None));
            }
            Expr::Closure { params, .. } => {
                for (param, &span) in params.of(&ast.params).iter().zip(params.of_parallel(&ast.param_spans)) {
                    self.add(Some(id), param.name, span, Origin::Parameter, id, None);
                }
            }
            _ => {}
        }
    }

    fn resolve(&mut self, file: &File, id: ExprId, expr: Expr) {
        let (Expr::Lookup(name) | Expr::Assign { name, .. }) = expr else { return };
        let in_place = |holder: Holder| self.by_place.get(&(holder, name)).copied();
        // Outside every Closure, what is created further on does not exist yet.
        let is_earlier = |&index: &usize| self.all[index].site.0 < id.0;
        let is_deferred = || file.enclosing(id).any(|literal| !file.is_object(literal));
        let (mut candidates, mut is_dynamic, mut is_local) = (Vec::new(), false, false);
        for place in file.resolution.places(id) {
            is_dynamic |= matches!(place, Place::Context(_));
            is_local = matches!(place, Place::Local(_));
            candidates.extend(match place {
                Place::NewObject => in_place(file.holder(id)).filter(is_earlier),
                Place::Context(literal) | Place::Later(literal) | Place::Local(literal) => in_place(Some(literal)),
            });
        }
        if !is_local {
            candidates.extend(in_place(None).filter(|index| is_earlier(index) || is_deferred()));
        }
        let is_certain = candidates.len() == 1 && !is_dynamic;
        self.targets[id.0 as usize] = candidates.first().map(|&index| (index as u32, is_certain));
        let is_called = matches!(file.parent(id), Some((_, Expr::Call { callee, .. })) if callee == id);
        let is_read = matches!(expr, Expr::Lookup(_));
        for index in candidates {
            let binding = &mut self.all[index];
            binding.is_assigned |= !is_read;
            binding.is_read |= is_read;
            binding.is_passed_on |= is_read && !is_called;
        }
    }

    fn note_member(&mut self, file: &File, id: ExprId, expr: Expr) {
        let ast = &file.ast;
        let is_own = |object| ast.expr(object) == Expr::This && file.receiver(id) != Receiver::Module;
        match expr {
            Expr::CreateMember { object, name, value } => {
                self.slots.insert(name);
                self.added.extend((!is_own(object)).then_some(name));
                if let Some(holder) = self.literal_behind(file, object) {
                    self.add(holder, name, ast.span(id), Origin::Member, id, Some(value));
                }
            }
            Expr::AssignMember { object, name, .. } if !is_own(object) => _ = self.replaced.insert(name),
            Expr::Send { selector, .. } if ast.text(selector) == "removeSlot" => self.removes_slots = true,
            Expr::Send { selector, args, .. } if matches!(ast.text(selector), "setSlot" | "alias") => {
                if let Some(Expr::Str(name)) = args.of(&ast.args).get(1).map(|name| ast.expr(name.value())) {
                    self.slots.insert(name);
                    self.added.insert(name);
                }
            }
            _ => {}
        }
    }

    /// The object literal, or the top level, that `object` plainly stands for.
    fn literal_behind(&self, file: &File, mut object: ExprId) -> Option<Holder> {
        if file.ast.expr(object) == Expr::This {
            match file.receiver(object) {
                Receiver::Module if file.enclosing(object).all(|literal| file.is_block(literal)) => return Some(None),
                Receiver::Module => return None,
                Receiver::Like(receiver) => object = receiver,
            }
        }
        let value = self.targets[object.0 as usize].map_or(Some(object), |(index, _)| self.all[index as usize].value);
        value.filter(|&value| file.is_object(value)).map(Some)
    }
}

impl File {
    pub fn bindings(&self) -> &[Binding] {
        &self.bindings.all
    }

    pub fn bindings_of(&self, holder: Holder) -> impl Iterator<Item = &Binding> {
        self.bindings.by_holder.get(&holder).into_iter().flatten().map(|&index| &self.bindings.all[index])
    }

    /// Only a name that the file creates or assigns has one.
    pub fn symbol(&self, name: &str) -> Option<Symbol> {
        self.bindings.symbols.get(name).copied()
    }

    pub fn binding(&self, holder: Holder, name: &str) -> Option<&Binding> {
        let &index = self.bindings.by_place.get(&(holder, self.symbol(name)?))?;
        Some(&self.bindings.all[index])
    }

    /// The binding that a bare name most likely reads or assigns.
    pub fn target(&self, id: ExprId) -> Option<&Binding> {
        self.bindings.targets[id.0 as usize].map(|(index, _)| &self.bindings.all[index as usize])
    }

    /// Whether a bare name can only be its target, and that always holds what it started with.
    pub fn is_constant(&self, id: ExprId) -> bool {
        let Some((index, true)) = self.bindings.targets[id.0 as usize] else { return false };
        let binding = &self.bindings.all[index as usize];
        let is_slot = binding.holder.is_none_or(|holder| self.is_object(holder));
        !(binding.is_assigned || is_slot && self.bindings.replaced.contains(&binding.name))
    }

    /// What a bare name can reach from `id`, nearest first. Some may be created later.
    pub fn visible_bindings(&self, id: ExprId) -> impl Iterator<Item = &Binding> {
        // A Closure does not see the object literal that it is written in.
        let own = self.holder(id);
        let holders =
            self.enclosing(id).map(Some).filter(move |&it| it == own || !it.is_some_and(|it| self.is_object(it)));
        holders.chain([None]).flat_map(|holder| self.bindings_of(holder))
    }

    /// Whether the file gives this slot to an object from outside, as in `module.name: value`.
    pub fn adds_member(&self, name: &str) -> bool {
        self.symbol(name).is_some_and(|name| self.bindings.added.contains(&name))
    }

    /// Whether it assigns this slot of an object from outside.
    pub fn replaces_member(&self, name: &str) -> bool {
        self.symbol(name).is_some_and(|name| self.bindings.replaced.contains(&name))
    }

    pub fn removes_slots(&self) -> bool {
        self.bindings.removes_slots
    }

    /// Whether it gives this slot to any object.
    pub fn creates_slot(&self, name: &str) -> bool {
        self.symbol(name).is_some_and(|name| self.bindings.slots.contains(&name))
    }
}
