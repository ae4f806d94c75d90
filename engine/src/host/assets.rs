//! Loading scripts by name, and reloading them while they run.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use indexmap::IndexMap;

use super::entries::Status;
use super::{Builder, Engine};
use crate::convert::Object;
use crate::diagnostics::{Error, ErrorKind};
use crate::modules::{self, AssetSource, Package, Packages, Root, live};
use crate::reload::{self, Edit, Hub, News, Report, Watcher};
use crate::syntax::Source;
use crate::tasks::{self, Future, Token, lock};
use crate::vm::{Escape, ModuleRef, Vm};
use crate::{Result, actors, heap};

type OnReload = Box<dyn FnMut(Report) + Send>;

#[derive(Default)]
pub(super) struct Options {
    origin: Option<Origin>,
    packages: Vec<Package>,
    on_reload: Option<OnReload>,
}

enum Origin {
    Directory(PathBuf),
    Source(Box<dyn AssetSource>),
}

impl Options {
    pub fn are_given(&self) -> bool {
        self.origin.is_some()
    }
}

pub(super) struct Assets {
    hub: Arc<Hub>,
    watcher: Option<Watcher>,
    /// The keys whose last `load` failed, each with its error.
    broken: IndexMap<String, String>,
    /// The key that was the first entry, and a copy of the capabilities that it got.
    first: Option<(String, heap::Root)>,
}

impl Builder {
    /// The folder that [`Engine::load`] and relative imports read from. What they have read is watched for changes,
    /// which [`Engine::reload_changed`] applies.
    pub fn assets(mut self, folder: impl AsRef<Path>) -> Builder {
        self.assets.origin = Some(Origin::Directory(folder.as_ref().into()));
        self
    }

    /// As [`Builder::assets`], for an archive, embedded text or an asset pipeline.
    pub fn asset_source(mut self, source: impl AssetSource) -> Builder {
        self.assets.origin = Some(Origin::Source(Box::new(source)));
        self
    }

    /// Gives the scripts in these folders `self:` and `dep:` imports, and makes each `module.protos` there a module.
    ///
    /// Unless there are assets, the first package is the root that entry files must be in, and nothing is watched.
    pub fn packages(mut self, packages: impl IntoIterator<Item = Package>) -> Builder {
        self.assets.packages = packages.into_iter().collect();
        self
    }

    /// Applies edits as they come, between the turns of tasks, and gives each report to `callback`.
    ///
    /// This is for [`Engine::run_file`], which leaves the host no frame in which to call [`Engine::reload_changed`].
    pub fn on_reload(mut self, callback: impl FnMut(Report) + Send + 'static) -> Builder {
        self.assets.on_reload = Some(Box::new(callback));
        self
    }
}

impl Engine {
    pub(super) fn open_assets(&mut self, Options { origin, packages, on_reload }: Options) -> Result<()> {
        let is_watched = origin.is_some();
        let mut root = match origin.or_else(|| Some(Origin::Directory(packages.first()?.folder.clone()))) {
            None => return Ok(()),
            Some(Origin::Source(source)) => Root::in_source(source),
            Some(Origin::Directory(folder)) => {
                let unusable = |error| {
                    Error::new(ErrorKind::Io, format!("cannot use {} as the assets: {error}", folder.display()))
                };
                Path::new(".").join(&folder).read_dir().map_err(unusable)?;
                Root::in_directory(&folder)
            }
        };
        if !packages.is_empty() {
            let folder = root.directory().ok_or_else(|| "packages are folders, so the assets must be one".to_owned());
            let packages = folder.and_then(|folder| Packages::new(folder, &packages));
            root.packages = packages.map_err(|why| Error::new(ErrorKind::Usage, why))?;
        }
        if !is_watched {
            live::set_root(&mut self.vm, Arc::new(root));
            return Ok(());
        }
        let hub = self.assets().hub.clone();
        if let Some(callback) = on_reload {
            let (port, callback) = (tasks::port(&mut self.vm), Arc::new(Mutex::new(callback)));
            let tell = move || {
                let callback = callback.clone();
                // A panic has been printed, and must not unwind through the scheduler.
                let give = move |report| _ = panic::catch_unwind(AssertUnwindSafe(|| lock(&callback)(report)));
                port.post(move |vm| take_news(vm).0.into_iter().for_each(give));
            };
            hub.on_news.get_or_init(|| Box::new(tell));
        }
        let unwatched = |error| Error::new(ErrorKind::Io, format!("cannot watch the assets: {error}"));
        let (root, watcher) = Watcher::start(root, hub).map_err(unwatched)?;
        live::set_root(&mut self.vm, root);
        self.assets().watcher = watcher;
        Ok(())
    }

    fn assets(&mut self) -> &mut Assets {
        let new =
            || Box::new(Assets { hub: Hub::of(&mut self.vm), watcher: None, broken: IndexMap::new(), first: None });
        self.assets.get_or_insert_with(new)
    }

    /// The module instance of a script, by its path from the assets or its `app:` name. Its top level runs once, and
    /// `import` answers the same instance.
    ///
    /// If this fails, each later edit tries again, until the script loads or is unloaded.
    pub fn load(&mut self, name: impl AsRef<str>) -> Result<Object> {
        self.prepare_entry()?;
        let key = self.key_of("load", name.as_ref())?;
        let module = self.load_key(&key)?;
        Ok(Object::new(&mut self.vm, module.instance()))
    }

    fn key_of(&self, verb: &str, name: &str) -> Result<String> {
        live::key_of(&self.vm, name)
            .map_err(|why| Error::new(ErrorKind::Usage, format!("cannot {verb} {name:?}: {why}")))
    }

    fn load_key(&mut self, key: &str) -> Result<ModuleRef> {
        self.assets().broken.shift_remove(key);
        let loaded = live::version(&self.vm, key).map_or_else(|| self.run_asset(key), Ok);
        loaded.inspect_err(|error| _ = self.assets().broken.insert(key.into(), error.to_string()))
    }

    fn run_asset(&mut self, key: &str) -> Result<ModuleRef> {
        let name = live::location(key).unwrap_or(key);
        let unreadable = |error| Error::new(ErrorKind::Io, format!("cannot load {name:?}: {error}"));
        let unit = live::read(&self.vm, key).map_err(unreadable)?.map_err(|errors| Error::from_syntax(*errors))?;
        let module = modules::entry_module(&mut self.vm, key, unit);
        self.grant_again(key, module);
        self.run_module(module, Engine::evaluate).inspect_err(|_| _ = live::forget(&mut self.vm, key))?;
        Ok(live::version(&self.vm, key).expect("only the host unloads"))
    }

    /// The script that was the first entry keeps its capabilities when it is fixed or restarted.
    fn grant_again(&mut self, key: &str, module: ModuleRef) {
        if self.grants.is_some() {
            let capabilities = self.vm.plain_object(0);
            self.grants.take().into_iter().for_each(|grants| grants.bestow(&mut self.vm, capabilities));
            self.assets().first = Some((key.into(), self.vm.heap.root(capabilities.value())));
        }
        let first = self.assets().first.as_ref().filter(|(first, _)| first == key);
        for (name, capability) in
            first.and_then(|(_, all)| all.value().as_object()).map_or_else(Vec::new, |all| all.entries())
        {
            self.vm.add_slot(module.context, name, capability);
        }
    }

    /// Forgets a script, so that the next `load` or `import` runs its newest text in a new instance. Whatever still
    /// holds the old instance can use it, but edits no longer reach it. Answers whether the script was loaded.
    pub fn unload(&mut self, name: impl AsRef<str>) -> bool {
        let Some(key) = self.key_of("unload", name.as_ref()).ok().filter(|_| self.status != Status::Running) else {
            return false;
        };
        self.assets().broken.shift_remove(&key);
        let context = live::version(&self.vm, &key).map(|module| module.context);
        self.bindings.take_if(|bindings| bindings.value().as_object() == context);
        reload::forget(&mut self.vm, &key)
    }

    /// Applies the edits that have been saved since the last call, and answers a report for each file. Call it once a
    /// frame: with nothing to do it reads one flag.
    ///
    /// Other Actors apply an edit before their next turn. If one has something else to report than the root had,
    /// that comes from a later call.
    #[inline]
    pub fn reload_changed(&mut self) -> Vec<Report> {
        if self.assets.as_ref().is_some_and(|assets| assets.hub.has_news()) { self.apply_news() } else { Vec::new() }
    }

    #[cold]
    fn apply_news(&mut self) -> Vec<Report> {
        if let Err(stopped) = self.prepare_entry() {
            let refuse = |news| match news {
                News::Edits(edits) => edits.iter().map(|edit| Report::refused(&edit.key, stopped.clone())).collect(),
                News::Report(report) => vec![report],
            };
            return self.assets().hub.take_news().into_iter().flat_map(refuse).collect();
        }
        let (mut reports, edited) = self.while_running(take_news);
        self.load_broken(&edited, &mut reports);
        reports
    }

    /// Applies `text` as the new version of a script, from the host's own asset pipeline. It stands in for the file
    /// until that is next saved. For a script that is not loaded, it is what `load` will run.
    ///
    /// What it sets off in other files is reported by the next [`Engine::reload_changed`].
    pub fn reload(&mut self, name: impl AsRef<str>, text: impl AsRef<str>) -> Report {
        let name = name.as_ref();
        self.try_reload(name, text.as_ref()).unwrap_or_else(|error| Report::refused(name, error))
    }

    fn try_reload(&mut self, name: &str, text: &str) -> Result<Report> {
        self.prepare_entry()?;
        let key = self.key_of("reload", name)?;
        if reload::is_blank(text) {
            return Err(Error::new(ErrorKind::Reload, "the new text is empty, and that is never applied"));
        }
        let file = live::location(&key).map(|location| (live::root_or_empty(&mut self.vm), location));
        let shown_as = file.as_ref().map_or_else(|| key.clone(), |(root, location)| root.name_of(location));
        let (hub, edit) = (self.assets().hub.clone(), Edit::compile(key.clone(), Source::new(shown_as, text)));
        if let Some((root, location)) = file.filter(|_| edit.unit.is_ok()) {
            root.supply(location, Some(text));
        }
        let mut reports = self.while_running(|vm| reload::receive(vm, vec![edit]));
        self.load_broken(std::slice::from_ref(&key), &mut reports);
        let own = reports.iter().position(|report| report.is_about(&key)).map(|index| reports.remove(index));
        reports.into_iter().for_each(|report| hub.add(News::Report(report)));
        let is_loaded = live::version(&self.vm, &key).is_some();
        Ok(own.unwrap_or_else(|| if is_loaded { Report::reloaded(&key) } else { Report::not_loaded(&key) }))
    }

    fn while_running<R>(&mut self, run: impl FnOnce(&mut Vm) -> R) -> R {
        self.status = Status::Running;
        let result = run(&mut self.vm);
        self.status = Status::Idle;
        result
    }

    /// Tries again to load what has failed to, unless the edits so far were all refused.
    fn load_broken(&mut self, edited: &[String], reports: &mut Vec<Report>) {
        if edited.is_empty() || !reports.is_empty() && !reports.iter().any(Report::is_applied) {
            return;
        }
        for (key, last_error) in self.assets().broken.clone() {
            reports.retain(|report| !report.is_about(&key));
            match self.prepare_entry().and_then(|()| self.load_key(&key)) {
                Ok(_) => reports.push(Report::loaded(&key)),
                Err(error) if error.to_string() == last_error && !edited.contains(&key) => {}
                Err(error) => reports.push(Report::refused(&key, error)),
            }
        }
    }

    /// While this is held, a wait that only an edit could end is no error.
    pub(super) fn expect_edits(&mut self) -> Option<Token> {
        self.assets.as_ref()?.hub.on_news.get()?;
        Some(tasks::port(&mut self.vm).activity())
    }

    /// Runs tasks and Actors in real time, as [`Engine::run_file`] does, until the root Actor is stopped. With
    /// [`Builder::on_reload`], that keeps a program which has run to its end open to edits.
    pub fn run_until_stopped(&mut self) -> Result<()> {
        self.prepare_entry()?;
        let (_never_quiet, never) = (tasks::port(&mut self.vm).activity(), Future::pending(&mut self.vm));
        self.drive(|vm| {
            tasks::run_until(vm, never, actors::has_stopped).map_or(Ok(()), |limit| Err(Escape::bare(Err(limit))))
        })
    }

    /// Blocks until a watched script has been edited, and applies nothing. It works on an engine that has stopped, so
    /// a tool can wait for the fix before it starts again.
    ///
    /// # Errors
    /// If nothing is watched.
    pub fn wait_for_edit(&self) -> Result<()> {
        let watched = self.assets.as_ref().filter(|assets| assets.watcher.is_some());
        watched.ok_or_else(|| Error::new(ErrorKind::Usage, "this engine watches no assets"))?.hub.wait_for_edits();
        Ok(())
    }
}

/// Answers the reports, and the keys that were edited.
fn take_news(vm: &mut Vm) -> (Vec<Report>, Vec<String>) {
    let (mut reports, mut edited) = (Vec::new(), Vec::new());
    for news in Hub::of(vm).take_news() {
        match news {
            News::Edits(edits) => {
                edited.extend(edits.iter().map(|edit| edit.key.clone()));
                reports.extend(reload::receive(vm, edits));
            }
            News::Report(report) => reports.push(report),
        }
    }
    (reports, edited)
}
