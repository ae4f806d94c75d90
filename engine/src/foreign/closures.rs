//! Rust closures as script functions, and modules that are put together at run time with no macro.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use super::call::{Call, IntoReply, Reply, answer};
use super::context::Context;
use super::declarations;
use super::facade::{Acquired, Bundled, check_unique, no_such_module};
use super::failure::{Operation, guard};
use super::interop::Callable;
use super::registry::{Environment, Providers, Source};
use super::routine::enter;
use super::signature::{Need, Parameter, Role, Signature};
use crate::convert::{FromScript, ToScript, for_each_tuple};
use crate::heap::{Trace, Value};
use crate::vm::{Args, Native, Outcome, Vm};

/// A closure that scripts can call: `Fn(A, B, ...) -> R`, or `Fn(&mut Context, A, B, ...) -> R`.
///
/// It takes up to twelve owned [`FromScript`] arguments, and answers what an exported function may. `Shape` is inferred.
#[diagnostic::on_unimplemented(
    message = "this closure cannot be a script's function",
    note = "it must be `Fn + Send + Sync + 'static`, and each parameter needs an owned type that implements `FromScript`"
)]
pub trait HostFunction<Shape>: Send + Sync + 'static {
    #[doc(hidden)]
    const COUNT: usize;
    #[doc(hidden)]
    const CALLS_BACK: bool;

    #[doc(hidden)]
    fn run<'a>(&self, call: &mut Call<'a>) -> Reply<'a>;
}

macro_rules! host_functions {
    ($($type:ident $index:tt)*) => {
        impl<Run, Answer: IntoReply, $($type: for<'a> FromScript<'a> + 'static),*> HostFunction<fn($($type),*)> for Run
        where
            Run: Fn($($type),*) -> Answer + Send + Sync + 'static,
        {
            const COUNT: usize = <[usize]>::len(&[$($index),*]);
            const CALLS_BACK: bool = false;

            #[inline(always)]
            fn run<'a>(&self, call: &mut Call<'a>) -> Reply<'a> {
                let _arguments = ($(call.owned::<$type>($index)?,)*);
                call.reply(self($(_arguments.$index.take()),*))
            }
        }

        impl<Run, Answer: IntoReply, $($type: for<'a> FromScript<'a> + 'static),*> HostFunction<(Context<'static>, $($type),*)>
            for Run
        where
            Run: Fn(&mut Context<'_>, $($type),*) -> Answer + Send + Sync + 'static,
        {
            const COUNT: usize = <[usize]>::len(&[$($index),*]);
            const CALLS_BACK: bool = true;

            #[inline(always)]
            fn run<'a>(&self, call: &mut Call<'a>) -> Reply<'a> {
                let _arguments = ($(call.owned::<$type>($index)?,)*);
                let result = self(&mut call.context(), $(_arguments.$index.take()),*);
                call.reply(result)
            }
        }
    };
}

host_functions!();
for_each_tuple!(host_functions);

const PARAMETERS: &[Parameter] = &{
    let names = ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"];
    let mut parameters = [Parameter { name: "", type_name: "", need: Need::Required }; 12];
    let mut index = 0;
    while index < names.len() {
        parameters[index].name = names[index];
        index += 1;
    }
    parameters
};

struct Named<F> {
    name: String,
    closure: F,
}

/// What the Closure of a Rust closure captures.
struct Captured<F>(Arc<Named<F>>);

impl<F: 'static> Trace for Captured<F> {}

fn signature<Shape, F: HostFunction<Shape>>(name: &str) -> Signature<'_> {
    Signature { name, parameters: &PARAMETERS[..F::COUNT], calls_back: F::CALLS_BACK, ..Signature::EMPTY }
}

fn run<Shape, F: HostFunction<Shape>>(vm: &mut Vm, args: Args<'_>) -> Outcome {
    let captured = args.capture(0).as_boxed::<Captured<F>>().expect("the Closure captured its Rust closure");
    let signature = &signature::<Shape, F>(&captured.0.name);
    enter(vm, signature, (F::COUNT, F::COUNT), args, |vm, session| {
        let mut call = Call { caller: vm, signature, this: args.this(), args: args.slots(), session };
        guard(|| captured.0.closure.run(&mut call).map(|reply| reply.0))
    })
}

fn instantiate<Shape, F: HostFunction<Shape>>(vm: &mut Vm, named: Arc<Named<F>>) -> Value {
    let captured = Value::internal(vm.heap.boxed(Captured(named)));
    vm.native_closure(const { &Native::any("function", run::<Shape, F>) }, &[captured, Callable::Function.mark()])
}

/// A Closure that runs `closure`. Errors call it `name`.
pub fn new_function<Shape, F: HostFunction<Shape>>(vm: &mut Vm, name: &str, closure: F) -> Value {
    instantiate(vm, Arc::new(Named { name: name.into(), closure }))
}

type Make = Box<dyn Fn(&mut Vm) -> Outcome + Send + Sync>;

/// A module that is put together at run time, for [`Engine::register_module`](crate::Engine::register_module).
///
/// It has no session: every Actor that imports it calls the same closures.
#[must_use]
pub struct Module {
    declaration: declarations::Module,
    /// One for each declared member.
    makers: Vec<Make>,
}

impl Module {
    /// An empty module that scripts will import as `specifier`, which is `"scheme:target"`.
    pub fn new(specifier: impl Into<String>) -> Module {
        let (specifier, doc, members) = (specifier.into(), String::new(), Vec::new());
        Module { declaration: declarations::Module { specifier, doc, members, script: None }, makers: Vec::new() }
    }

    /// Adds a function.
    pub fn function<Shape, F: HostFunction<Shape>>(mut self, name: &str, closure: F) -> Module {
        let named = Arc::new(Named { name: name.into(), closure });
        self.declaration.members.push(declarations::of_signature(&signature::<Shape, F>(name)));
        self.makers.push(Box::new(move |vm| Ok(instantiate(vm, named.clone()))));
        self
    }

    /// Adds a slot, which holds its own copy of `value` in each Actor.
    pub fn constant(mut self, name: &str, value: impl ToScript + Send + Sync + 'static) -> Module {
        let signature = Signature { name, role: Role::Constant, ..Signature::EMPTY };
        self.declaration.members.push(declarations::of_signature(&signature));
        let name = name.to_owned();
        self.makers.push(Box::new(move |vm| {
            let converted = guard(|| answer(vm, &name, &value));
            converted.or_else(|failure| Operation::AcquireModule.conclude(vm, &name, failure, None))
        }));
        self
    }

    /// Documents the member that was added last, or the module itself if it has none yet.
    pub fn doc(mut self, doc: impl Into<String>) -> Module {
        *self.declaration.members.last_mut().map_or(&mut self.declaration.doc, |member| &mut member.doc) = doc.into();
        self
    }

    /// Sets a script that runs when the module is imported. It sees the other members, and its names become members.
    pub fn script(mut self, text: impl Into<String>) -> Module {
        self.declaration.script = Some(text.into());
        self
    }

    fn target(&self) -> &str {
        self.declaration.specifier.split_once(':').map_or("", |(_, target)| target)
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.declaration.fmt(formatter)
    }
}

/// All the [`Module`]s of one scheme.
struct Assembled {
    environment: Environment,
    modules: Vec<Arc<Module>>,
}

impl Assembled {
    fn module(&self, target: &str) -> Option<&Module> {
        self.modules.iter().map(|module| &**module).find(|module| module.target() == target)
    }
}

impl Source for Assembled {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn canonical_target(&self, target: &str) -> Result<String, String> {
        let missing = || no_such_module(self.environment.scheme(), self.modules.iter().map(|module| module.target()));
        self.module(target).map(|_| target.into()).ok_or_else(missing)
    }

    fn open(&self, _: &mut Vm, _: &Environment) -> Outcome {
        Ok(Value::NULL)
    }

    fn acquire(&self, vm: &mut Vm, _: Value, target: &str) -> Outcome<Acquired> {
        let Module { declaration, makers } = self.module(target).expect("the name is canonical");
        let script = declaration.script.as_deref().map(|text| Bundled { name: &declaration.specifier, text });
        let acquired = Acquired::new(vm, script)?;
        for (member, make) in declaration.members.iter().zip(makers) {
            let value = make(vm)?;
            acquired.add(vm, &member.name, value)?;
        }
        Ok(acquired)
    }

    fn close(&self, _: Value) {}

    fn declarations(&self) -> Vec<declarations::Module> {
        self.modules.iter().map(|module| module.declaration.clone()).collect()
    }
}

/// Makes `module` importable, or says why not and changes nothing.
pub fn register_module(vm: &mut Vm, module: Module) -> Result<(), String> {
    let specifier = module.declaration.specifier.clone();
    add(vm.extension(), &specifier, module).map_err(|reason| format!("cannot register `{specifier}`: {reason}"))
}

fn add(providers: &mut Providers, specifier: &str, module: Module) -> Result<(), String> {
    let parts = specifier.split_once(':').filter(|(_, target)| !target.is_empty());
    let (scheme, target) = parts.ok_or("a module's name is `scheme:target`")?;
    check_unique(specifier, module.declaration.members.iter().map(|member| member.name.as_str()))?;
    let mut assembled = Assembled { environment: Environment::new(specifier, scheme), modules: vec![Arc::new(module)] };
    if let Some(index) = providers.position(scheme)
        && let Some(earlier) = (&*providers.0[index].source as &dyn Any).downcast_ref::<Assembled>()
    {
        if earlier.module(target).is_some() {
            return Err("it is already registered".into());
        }
        assembled.modules.splice(..0, earlier.modules.iter().cloned());
        providers.0[index].source = Arc::new(assembled);
        return Ok(());
    }
    providers.add(vec![Arc::new(assembled)])
}
