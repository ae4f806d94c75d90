//! What the watcher and the Actors of one engine share: edits on their way in, and reports on their way out.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};

use hashbrown::HashSet;

use super::{ChangeKind, Edit, Report, batches};
use crate::compile::Unit;
use crate::heap::Trace;
use crate::modules::live;
use crate::tasks::{self, Port, lock};
use crate::vm::Vm;

/// A host that never asks for reports is not made to keep more than this many.
const MOST_WAITING_REPORTS: usize = 256;

pub enum News {
    /// Files that were saved together.
    Edits(Vec<Edit>),
    /// From a spawned Actor, or one that `reload` had no room to answer.
    Report(Report),
}

#[derive(Default)]
pub struct Hub {
    has_news: AtomicBool,
    news: Mutex<Vec<News>>,
    arrived: Condvar,
    /// Called after each piece of news, on the thread that brought it.
    pub on_news: OnceLock<Box<dyn Fn() + Send + Sync>>,
    /// By the number of each machine, so in the order of spawning.
    actors: Mutex<BTreeMap<u64, Port>>,
}

#[derive(Default)]
struct Membership {
    hub: Arc<Hub>,
    /// The machine's number, unless it is the root.
    actor: Option<u64>,
}

impl Trace for Membership {}

impl Drop for Membership {
    fn drop(&mut self) {
        self.actor.inspect(|id| _ = lock(&self.hub.actors).remove(id));
    }
}

/// Has reloads reach a new Actor for as long as it lives.
pub fn enrol(actor: &mut Vm, creator: &mut Vm) {
    let (hub, id) = (Hub::of(creator), actor.id);
    lock(&hub.actors).insert(id, tasks::port(actor));
    *actor.extension() = Membership { hub, actor: Some(id) };
}

impl Hub {
    pub fn of(vm: &mut Vm) -> Arc<Hub> {
        vm.extension::<Membership>().hub.clone()
    }

    pub(super) fn is_spawned(vm: &Vm) -> bool {
        vm.existing_extension::<Membership>().is_some_and(|membership| membership.actor.is_some())
    }

    /// Whether this is the root, and another Actor may have imported the module.
    pub(super) fn has_audience(vm: &Vm, key: &str) -> bool {
        let root = vm.existing_extension::<Membership>().filter(|membership| membership.actor.is_none());
        root.is_some_and(|root| !lock(&root.hub.actors).is_empty()) && live::is_wanted_by_actors(vm, key)
    }

    #[inline]
    pub fn has_news(&self) -> bool {
        self.has_news.load(Ordering::Relaxed)
    }

    pub fn take_news(&self) -> Vec<News> {
        let mut news = lock(&self.news);
        self.has_news.store(false, Ordering::Relaxed);
        std::mem::take(&mut news)
    }

    /// Edits that have not been taken yet become one batch, with the last text of each file.
    pub fn add(&self, mut item: News) {
        let mut news = lock(&self.news);
        if let News::Edits(edits) = &mut item {
            for earlier in news.extract_if(.., |earlier| matches!(earlier, News::Edits(_))) {
                let News::Edits(mut earlier) = earlier else { continue };
                earlier.retain(|old| edits.iter().all(|new| new.key != old.key));
                edits.splice(0..0, earlier);
            }
        } else if news.len() >= MOST_WAITING_REPORTS {
            return;
        }
        news.push(item);
        self.has_news.store(true, Ordering::Relaxed);
        drop(news);
        self.arrived.notify_all();
        self.on_news.get().inspect(|tell| tell());
    }

    /// Blocks until some edit has not been taken.
    pub fn wait_for_edits(&self) {
        let has_none = |news: &mut Vec<News>| !news.iter().any(|item| matches!(item, News::Edits(_)));
        drop(self.arrived.wait_while(lock(&self.news), has_none).unwrap_or_else(PoisonError::into_inner));
    }

    /// Has every other Actor apply what the root has, before any message that is sent from now on.
    pub(super) fn tell_actors(self: Arc<Hub>, units: &[(&str, &Arc<Unit>)], roots_reports: &[Report]) {
        let ports: Vec<Port> = lock(&self.actors).values().cloned().collect();
        if ports.is_empty() {
            return;
        }
        let edits: Arc<[Edit]> =
            units.iter().map(|&(key, unit)| Edit { key: key.into(), unit: Ok(unit.clone()) }).collect();
        // A thousand Actors that have the same to say make one report.
        let told = Arc::new(Mutex::new(roots_reports.iter().map(Report::to_string).collect::<HashSet<_>>()));
        for port in ports {
            let (edits, told) = (edits.clone(), told.clone());
            port.post(move |vm| {
                let edits: Vec<Edit> =
                    edits.iter().filter(|edit| live::version(vm, &edit.key).is_some()).cloned().collect();
                let reports = if edits.is_empty() { Vec::new() } else { batches::receive(vm, edits) };
                for report in reports.into_iter().filter(|it| needs_attention(it) && lock(&told).insert(it.to_string()))
                {
                    Hub::of(vm).add(News::Report(report.in_actor()));
                }
            });
        }
    }
}

fn needs_attention(report: &Report) -> bool {
    let is_warning = |kind| matches!(kind, ChangeKind::Stale | ChangeKind::OldCode | ChangeKind::NotRun);
    report.error().is_some() || report.changes().iter().any(|change| is_warning(change.kind))
}
