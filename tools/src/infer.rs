//! What an expression holds, as far as the text and the declarations tell.
//!
//! Nothing is worked out ahead: each question follows names and results for a bounded number of steps. The checker asks
//! only for what is certain. An editor also takes good guesses, such as that a slot still holds what it was made with.

use std::cell::Cell;
use std::rc::Rc;

use protos::syntax::ast::{Expr, ExprId};

use crate::api::model::{Member, Module, named};
use crate::api::standard::{self, Standard};
use crate::api::{Api, script};
use crate::file::{Binding, File, Holder, Origin, Receiver};
use crate::workspace::Workspace;

const MOST_STEPS: u32 = 100;

/// The built-in types that a provider's type of the same name is sure to be.
const CONVERTED_TYPES: [&str; 9] = ["Array", "Bytes", "Float", "Future", "Integer", "Map", "String", "Vec2", "Vec3"];

#[derive(Clone)]
pub enum Shape<'a> {
    Module(&'a Module),
    /// A declared function or type.
    Declared(Declared<'a>),
    /// A value of a declared type.
    Value(Declared<'a>),
    File(Rc<File>),
    /// A Closure literal; or an object literal, or something made from it.
    Literal(Rc<File>, ExprId),
}

#[derive(Clone, Copy)]
pub struct Declared<'a> {
    pub module: &'a Module,
    pub member: &'a Member,
    /// What `T` stands for.
    element: &'a str,
}

/// Where a name comes from.
#[derive(Clone)]
pub enum Definition<'a> {
    Declared(Declared<'a>),
    Written(Rc<File>, Binding),
}

/// One of the objects that a member is looked for in.
enum Layer<'a> {
    Declared { module: &'a Module, members: &'a [Member], element: &'a str },
    Written(Rc<File>, Holder),
}

pub struct Inference<'a> {
    pub workspace: &'a Workspace,
    /// The host's declarations. The first to have a module wins.
    apis: [&'a Api; 3],
    pub standard: &'static Standard,
    may_guess: bool,
    steps: Cell<u32>,
    depth: Cell<u32>,
}

impl Definition<'_> {
    pub fn name(&self) -> &str {
        match self {
            Definition::Declared(declared) => &declared.member.name,
            Definition::Written(file, binding) => file.ast.text(binding.name),
        }
    }

    pub fn declaration(&self) -> Member {
        match self {
            Definition::Declared(declared) => declared.member.clone(),
            Definition::Written(file, binding) => script::declare(file, binding),
        }
    }
}

impl<'a> Inference<'a> {
    pub fn certain(workspace: &'a Workspace, found: &'a Api) -> Inference<'a> {
        let standard = standard::get();
        let apis = [&workspace.given, found, &standard.api];
        Inference { workspace, apis, standard, may_guess: false, steps: Cell::new(0), depth: Cell::new(0) }
    }

    pub fn guessing(workspace: &'a Workspace, found: &'a Api) -> Inference<'a> {
        Inference { may_guess: true, ..Inference::certain(workspace, found) }
    }

    pub fn modules(&self) -> impl Iterator<Item = &'a Module> + use<'a> {
        self.apis.into_iter().flat_map(|api| &api.modules)
    }

    /// Runs one step of a question, unless that has had too many. Definitions can go in circles.
    fn step<T>(&self, run: impl FnOnce() -> Option<T>) -> Option<T> {
        let depth = self.depth.get();
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        if self.steps.get() > MOST_STEPS {
            return None;
        }
        self.depth.set(depth + 1);
        let answer = run();
        self.depth.set(depth);
        answer
    }

    pub fn shape(&self, file: &Rc<File>, id: ExprId) -> Option<Shape<'a>> {
        self.step(|| match file.ast.expr(id) {
            Expr::Str(_) => self.built_in("String"),
            Expr::Object { .. } | Expr::Closure { .. } => Some(Shape::Literal(file.clone(), id)),
            Expr::This if self.may_guess => self.this(file, id),
            Expr::Lookup(_) if !self.may_guess && file.target(id).is_some() && !file.is_constant(id) => None,
            Expr::Lookup(_) => self.held(&self.definition(file, id)?),
            Expr::Member { .. } => self.held(&self.trusted_definition(file, id)?),
            Expr::Send { .. } | Expr::SuperSend { .. } => self.answer(self.trusted_definition(file, id)?),
            Expr::Call { callee, .. } | Expr::Map { factory: callee, .. } => match file.import(id) {
                Some((_, specifier)) => self.import(file, specifier),
                None => self.made_by(self.shape(file, callee)?),
            },
            Expr::Create { value, .. } | Expr::Return(value) => self.shape(file, value),
            _ => None,
        })
    }

    pub fn import(&self, file: &File, specifier: &str) -> Option<Shape<'a>> {
        let declared = self.modules().find(|module| module.specifier == specifier);
        declared.map(Shape::Module).or_else(|| self.workspace.import(file, specifier)?.ok().map(Shape::File))
    }

    pub fn this(&self, file: &Rc<File>, id: ExprId) -> Option<Shape<'a>> {
        match file.receiver(id) {
            Receiver::Module => Some(Shape::File(file.clone())),
            Receiver::Like(object) => self.shape(file, object),
        }
    }

    /// What an expression's name is a member of.
    pub fn subject(&self, file: &Rc<File>, id: ExprId) -> Option<Shape<'a>> {
        match file.ast.expr(id) {
            Expr::Member { object, .. } | Expr::Send { receiver: object, .. } => self.shape(file, object),
            Expr::CreateMember { object, .. } | Expr::AssignMember { object, .. } => self.shape(file, object),
            Expr::SuperSend { .. } if self.may_guess => match self.this(file, id)? {
                Shape::Literal(file, literal) => self.parent(&file, literal),
                _ => None,
            },
            _ => None,
        }
    }

    /// Where the name that an expression reads, writes or sends comes from.
    pub fn definition(&self, file: &Rc<File>, id: ExprId) -> Option<Definition<'a>> {
        let name = file.ast.text(file.name(id)?);
        let written = |binding: &Binding| Definition::Written(file.clone(), *binding);
        match file.ast.expr(id) {
            Expr::Create { .. } => file.binding(file.holder(id), name).map(written),
            Expr::Lookup(_) | Expr::Assign { .. } => file.target(id).map(written).or_else(|| {
                let inherited = || self.member(&self.this(file, id).filter(|_| self.may_guess)?, name);
                self.prelude().find(|known| known.name() == name).or_else(inherited)
            }),
            _ => self.member(&self.subject(file, id)?, name),
        }
    }

    /// As [`Inference::definition`] for a member, unless a script may have put something else there.
    pub fn trusted_definition(&self, file: &Rc<File>, id: ExprId) -> Option<Definition<'a>> {
        let definition = self.definition(file, id)?;
        let is_patched = || file.adds_member(definition.name()) || file.replaces_member(definition.name());
        (self.may_guess || matches!(definition, Definition::Declared(_)) && !is_patched()).then_some(definition)
    }

    /// The names that a script has without creating them: its host's, and then the prelude's.
    pub fn prelude(&self) -> impl Iterator<Item = Definition<'a>> + use<'a> {
        let declare = |module: &'a Module| {
            module.members.iter().map(move |member| Definition::Declared(Declared { module, member, element: "" }))
        };
        self.apis.into_iter().map(|api| &api.names).chain([&self.standard.prelude]).flat_map(declare)
    }

    pub fn member(&self, shape: &Shape<'a>, name: &str) -> Option<Definition<'a>> {
        self.layers(shape).into_iter().find_map(|layer| match layer {
            Layer::Declared { module, members, element } => {
                named(members, name).map(|member| Definition::Declared(Declared { module, member, element }))
            }
            Layer::Written(file, holder) => {
                let binding = *file.binding(holder, name).filter(|binding| is_public(&file, binding))?;
                Some(Definition::Written(file, binding))
            }
        })
    }

    /// Its own members, and then those that it inherits. A name may come again.
    pub fn members(&self, shape: &Shape<'a>) -> Vec<Definition<'a>> {
        let mut found = Vec::new();
        for layer in self.layers(shape) {
            match layer {
                Layer::Declared { module, members, element } => {
                    found.extend(
                        members.iter().map(|member| Definition::Declared(Declared { module, member, element })),
                    );
                }
                Layer::Written(file, holder) => {
                    let public = file.bindings_of(holder).filter(|binding| is_public(&file, binding));
                    found.extend(public.map(|binding| Definition::Written(file.clone(), *binding)));
                }
            }
        }
        found
    }

    fn layers(&self, shape: &Shape<'a>) -> Vec<Layer<'a>> {
        let mut layers = Vec::new();
        // Anything may have given it slots since, or hidden those that it inherits.
        if matches!(shape, Shape::Literal(..)) && !self.may_guess {
            return layers;
        }
        self.step(|| self.push_layers(shape, &mut layers));
        let (module, object) = (&self.standard.prelude, &self.standard.prototypes[0]);
        layers.push(Layer::Declared { module, members: &object.value_members, element: "" });
        layers
    }

    /// All but `Object`'s.
    fn push_layers(&self, shape: &Shape<'a>, layers: &mut Vec<Layer<'a>>) -> Option<()> {
        let parent = match *shape {
            Shape::Module(module) => {
                layers.push(Layer::Declared { module, members: &module.members, element: "" });
                None
            }
            Shape::Declared(Declared { module, member, element }) => {
                layers.push(Layer::Declared { module, members: &member.members, element });
                None
            }
            Shape::Value(Declared { module, member, element }) => {
                layers.push(Layer::Declared { module, members: &member.value_members, element });
                self.built_in(member.parent.filter(|&parent| parent != "Object")?)
            }
            Shape::File(ref file) => {
                layers.push(Layer::Written(file.clone(), None));
                None
            }
            Shape::Literal(ref file, literal) => {
                let Expr::Object { items, .. } = file.ast.expr(literal) else { return None };
                layers.push(Layer::Written(file.clone(), Some(literal)));
                for &item in items.of(&file.ast.sequences) {
                    if let Expr::Compose(source) = file.ast.expr(item) {
                        self.step(|| self.push_layers(&self.shape(file, source)?, layers));
                    }
                }
                self.parent(file, literal)
            }
        };
        self.step(|| self.push_layers(&parent?, layers))
    }

    fn parent(&self, file: &Rc<File>, literal: ExprId) -> Option<Shape<'a>> {
        let Expr::Object { parent, .. } = file.ast.expr(literal) else { return None };
        self.shape(file, parent?)
    }

    /// What reading the name gives.
    pub fn held(&self, definition: &Definition<'a>) -> Option<Shape<'a>> {
        match *definition {
            Definition::Declared(declared @ Declared { member, module, .. }) => match &member.parameters {
                None if std::ptr::eq(module, &self.standard.prelude) && member.type_name.is_empty() => {
                    self.built_in(&member.name)
                }
                None if !member.is_type => self.typed(declared, &member.type_name),
                _ => Some(Shape::Declared(declared)),
            },
            Definition::Written(ref file, Binding { origin: Origin::Parameter, site, span, .. }) => {
                // The first parameter of a block that walks an Array.
                let Some((_, Expr::Send { receiver, selector, .. })) = file.parent(site) else { return None };
                let Expr::Closure { params, .. } = file.ast.expr(site) else { return None };
                let is_element =
                    file.ast.text(selector) == "each" && params.of_parallel(&file.ast.param_spans)[0] == span;
                match self.shape(file, is_element.then_some(receiver)?)? {
                    Shape::Value(array) if array.member.name == "Array" => self.typed(array, "T"),
                    _ => None,
                }
            }
            Definition::Written(ref file, Binding { value, .. }) => self.shape(file, value?),
        }
    }

    /// Whether it is one of `Object`'s, which everything has.
    pub fn is_common(&self, member: &Member) -> bool {
        self.standard.prototypes[0].value_members.element_offset(member).is_some()
    }

    /// The function that calling a value runs, if it is not a Closure literal.
    pub fn callable(&self, shape: &Shape<'a>) -> Option<Definition<'a>> {
        let own = |name| {
            self.member(shape, name).filter(|it| !matches!(it, Definition::Declared(it) if self.is_common(it.member)))
        };
        match *shape {
            Shape::Declared(declared) if !declared.member.is_type => Some(Definition::Declared(declared)),
            Shape::Declared(declared) => {
                Some(Definition::Declared(Declared { member: declared.member.constructor.as_deref()?, ..declared }))
            }
            _ => own("call").or_else(|| own("construct")).or_else(|| own("init").filter(|_| self.may_guess)),
        }
    }

    /// What calling a value answers.
    fn made_by(&self, callee: Shape<'a>) -> Option<Shape<'a>> {
        match callee {
            Shape::Literal(..) if !self.may_guess => None,
            Shape::Literal(ref file, literal) => match file.ast.expr(literal) {
                Expr::Closure { body, .. } => self.shape(file, *body.of(&file.ast.sequences).last()?),
                _ => Some(callee),
            },
            _ => self.answer(self.callable(&callee)?),
        }
    }

    fn answer(&self, function: Definition<'a>) -> Option<Shape<'a>> {
        match function {
            Definition::Declared(declared) if declared.member.is_type => self.made_by(Shape::Declared(declared)),
            Definition::Declared(declared) if declared.member.parameters.is_some() => {
                self.typed(declared, &declared.member.type_name)
            }
            Definition::Written(..) if self.may_guess => self.step(|| self.made_by(self.held(&function)?)),
            _ => None,
        }
    }

    /// A value of the type that has this name where `context` is declared.
    fn typed(&self, context: Declared<'a>, type_name: &'a str) -> Option<Shape<'a>> {
        let is_built_in = std::ptr::eq(context.module, &self.standard.prelude);
        let written = if type_name == "T" { context.element } else { type_name }.trim_end_matches('?');
        let (name, element) = written.strip_suffix('>').and_then(|it| it.split_once('<')).unwrap_or((written, ""));
        let scheme = context.module.specifier.split_inclusive(':').next().unwrap_or_default();
        let related = [context.module].into_iter().chain(self.modules().filter(|it| it.specifier.starts_with(scheme)));
        let mut types =
            related.filter_map(|module| Some((module, named(&module.members, name).filter(|it| it.is_type)?)));
        if let Some((module, member)) = types.next() {
            return Some(Shape::Value(Declared { module, member, element: "" }));
        }
        // These three say nothing of what slots a value has.
        let is_ours = (is_built_in || scheme == "std:") && !matches!(name, "Any" | "Number" | "Object");
        let member = self.standard.prototype(name).filter(|_| is_ours || CONVERTED_TYPES.contains(&name))?;
        Some(Shape::Value(Declared { module: context.module, member, element }))
    }

    fn built_in(&self, name: &str) -> Option<Shape<'a>> {
        let member = self.standard.prototype(name)?;
        Some(Shape::Value(Declared { module: &self.standard.prelude, member, element: "" }))
    }
}

fn is_public(file: &File, binding: &Binding) -> bool {
    binding.holder.is_some() || binding.origin == Origin::Member || !file.is_module_body()
}
