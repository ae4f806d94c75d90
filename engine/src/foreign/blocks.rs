//! Providers that are tables: those of `#[protos_module]`, and those that were loaded from a shared library.

use std::any::{Any, TypeId, type_name};
use std::sync::{Arc, Mutex};

use super::declarations;
use super::facade::{Acquired, Bundled, check_unique, no_such_module};
use super::failure::{Failure, Operation, guard};
use super::registry::{Environment, Providers, Source};
use super::routine::Member;
use super::session::{self, Opener, Session};
use crate::convert::machine::Access;
use crate::heap::Value;
use crate::tasks::lock;
use crate::vm::{Outcome, Vm};

/// One `impl` block: all or part of one module.
pub struct Block {
    /// The type that the block is for.
    pub provider: TypeId,
    /// That type's name.
    pub provider_name: fn() -> &'static str,
    /// How a shared library would make its sessions.
    pub opener: fn() -> Option<Opener>,
    /// What comes before the colon in the module's name.
    pub scheme: &'static str,
    /// What comes after it.
    pub target: &'static str,
    /// The block's doc comment.
    pub doc: &'static str,
    /// The name and the text of the module's script.
    pub script: Option<(&'static str, &'static str)>,
    /// The slots that it gives the module.
    pub members: &'static [Member],
}

inventory::collect!(&'static Block);

pub(super) type Factory = Box<dyn Fn(&mut Vm, &Environment) -> Result<Session, Failure> + Send + Sync>;

pub(super) struct Tabled {
    environment: Environment,
    /// In an order that does not depend on the linker's.
    blocks: Vec<&'static Block>,
    /// The type of its sessions, if that is one of this program's.
    id: Option<TypeId>,
    factory: Factory,
}

/// Puts one provider's blocks in order, and answers its scheme; or says what is wrong with them.
pub(super) fn arrange(blocks: &mut [&'static Block]) -> Result<&'static str, String> {
    blocks.sort_by_key(|block| (block.scheme, block.target, block.members.first().map(Member::name)));
    let scheme = blocks.first().ok_or("it has no `impl` block marked `#[protos_module(\"scheme:target\")]`")?.scheme;
    if let Some(other) = blocks.iter().find(|block| block.scheme != scheme) {
        return Err(format!("a provider has one scheme, but its modules use `{scheme}:` and `{}:`", other.scheme));
    }
    for module in modules(blocks) {
        let name = format!("{scheme}:{}", module[0].target);
        check_unique(&name, members(module).map(Member::name))?;
        members(module).filter_map(|member| member.routine().err()).try_for_each(|definition| definition.check())?;
        if module.iter().filter(|block| block.script.is_some()).count() > 1 {
            return Err(format!("`{name}` has two scripts"));
        }
    }
    Ok(scheme)
}

fn modules<'b>(blocks: &'b [&'static Block]) -> impl Iterator<Item = &'b [&'static Block]> {
    blocks.chunk_by(|left, right| left.target == right.target)
}

fn members(module: &[&'static Block]) -> impl Iterator<Item = &'static Member> {
    module.iter().flat_map(|block| block.members)
}

fn script(module: &[&'static Block]) -> Option<Bundled<'static>> {
    module.iter().find_map(|block| block.script).map(|(name, text)| Bundled { name, text })
}

impl Tabled {
    pub fn source(
        name: &str,
        mut blocks: Vec<&'static Block>,
        id: Option<TypeId>,
        factory: Factory,
    ) -> Result<Arc<dyn Source>, String> {
        Ok(Arc::new(Tabled { environment: Environment::new(name, arrange(&mut blocks)?), blocks, id, factory }))
    }

    fn module(&self, target: &str) -> Option<&[&'static Block]> {
        modules(&self.blocks).find(|module| module[0].target == target)
    }
}

impl Source for Tabled {
    fn environment(&self) -> &Environment {
        &self.environment
    }

    fn canonical_target(&self, target: &str) -> Result<String, String> {
        let missing = || no_such_module(self.environment.scheme(), self.blocks.iter().map(|block| block.target));
        self.module(target).map(|_| target.into()).ok_or_else(missing)
    }

    fn open(&self, vm: &mut Vm, environment: &Environment) -> Outcome {
        match (self.factory)(vm, environment) {
            Ok(session) => Ok(Value::internal(vm.heap.boxed(session))),
            Err(failure) => {
                Operation::OpenSession.conclude(vm, &format!("{}:", self.environment.scheme()), failure, None)
            }
        }
    }

    fn acquire(&self, vm: &mut Vm, session: Value, target: &str) -> Outcome<Acquired> {
        let module = self.module(target).expect("the name is canonical");
        let acquired = Acquired::new(vm, script(module))?;
        for member in members(module) {
            let value = member.instantiate(vm, session)?;
            acquired.add(vm, member.name(), value)?;
        }
        Ok(acquired)
    }

    fn close(&self, session: Value) {
        session.as_boxed::<Session>().inspect(|session| session.close());
    }

    fn declarations(&self) -> Vec<declarations::Module> {
        let declare = |module: &[&'static Block]| {
            let docs: Vec<&str> = module.iter().map(|block| block.doc).filter(|doc| !doc.is_empty()).collect();
            declarations::Module {
                specifier: format!("{}:{}", module[0].scheme, module[0].target),
                doc: docs.join("\n\n"),
                members: members(module).map(declarations::of_member).collect(),
                script: script(module).map(|script| script.text.into()),
            }
        };
        modules(&self.blocks).map(declare).collect()
    }
}

/// Makes every module of `P` importable, or says why not and changes nothing.
pub fn register<P: Send + 'static>(
    vm: &mut Vm,
    factory: impl FnMut(&Environment) -> P + Send + 'static,
) -> Result<(), String> {
    let factory = Mutex::new(factory);
    let factory: Factory = Box::new(move |_, environment| {
        // SAFETY: the state is a `P`, which is `Send`.
        guard(|| Ok(unsafe { Session::new(session::open(lock(&factory)(environment)), Some(session::close::<P>)) }))
    });
    register_blocks(vm, TypeId::of::<P>(), type_name::<P>(), factory)
}

fn register_blocks(vm: &mut Vm, id: TypeId, name: &str, factory: Factory) -> Result<(), String> {
    let blocks = inventory::iter::<&Block>().copied().filter(|block| block.provider == id).collect();
    let added =
        Tabled::source(name, blocks, Some(id), factory).and_then(|it| vm.extension::<Providers>().add(vec![it]));
    added.map_err(|reason| format!("cannot register `{name}`: {reason}"))
}

/// The session of `P`, if a script has imported from it and it is still open.
pub fn session<P: 'static>(vm: &mut Vm) -> Option<&mut P> {
    let is_of_p = |source: &dyn Any| source.downcast_ref::<Tabled>().is_some_and(|it| it.id == Some(TypeId::of::<P>()));
    let provider = vm.existing_extension::<Providers>()?.0.iter().find(|provider| is_of_p(&*provider.source))?;
    // SAFETY: the state is this program's, and open. The answer borrows the whole engine, so the session stays open,
    // and no native can run and borrow it too: the count is not needed.
    unsafe {
        let borrow = session::borrow::<P>(Session::state(provider.session?)?, Access::Exclusive).ok()?;
        (borrow.end)(borrow.count, Access::Exclusive);
        Some(borrow.data.cast().as_mut())
    }
}
