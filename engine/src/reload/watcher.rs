//! The thread that turns saves into edits, so that reading and compiling cost the frame nothing.
//!
//! Only the files that were imported are watched, through their own folders. So backup and swap files mean nothing,
//! and a large tree of other assets costs nothing. An event only says "look again": what counts is the text.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant, SystemTime};

use indexmap::IndexMap;

use super::folders::Folders;
use super::{Edit, Hub, News, is_blank};
use crate::compile::Unit;
use crate::diagnostics::{Error, ErrorKind};
use crate::modules::{self, AssetChanges, Content, FileError, Reading, Root};

/// A save is over once no file has changed for this long.
const QUIET: Duration = Duration::from_millis(50);
/// The same, for a file that is missing or looks cut short.
const LONG_QUIET: Duration = Duration::from_secs(1);
/// How often the files' times are compared. That finds a folder that was replaced, and serves where there are no events.
const POLL: Duration = Duration::from_millis(250);

enum Message {
    Read(Reading),
    /// Something happened at or under this location.
    Touched(String),
    Stop,
}

/// Dropping it ends the thread.
pub struct Watcher {
    sender: Sender<Message>,
    thread: Option<JoinHandle<()>>,
}

impl Watcher {
    /// There is none for a source that never changes.
    pub fn start(mut root: Root, hub: Arc<Hub>) -> io::Result<(Arc<Root>, Option<Watcher>)> {
        let (sender, messages) = mpsc::channel();
        let (for_changes, for_readings) = (sender.clone(), sender.clone());
        let changes = AssetChanges(Arc::new(move |path| _ = for_changes.send(Message::Touched(path.into()))));
        if let Some(source) = root.source() {
            source.watch(changes.clone());
            if Arc::strong_count(&changes.0) == 1 {
                return Ok((Arc::new(root), None));
            }
        }
        root.on_reading = Some(Box::new(move |reading| _ = for_readings.send(Message::Read(reading))));
        let root = Arc::new(root);
        let shared = root.clone();
        let watch = move || {
            let folders = shared.directory().map(|directory| Folders::new(directory, changes));
            Files { root: shared, hub, folders, files: IndexMap::new(), last_poll: Instant::now() }.run(&messages);
        };
        let thread = thread::Builder::new().name("protos-watcher".into()).spawn(watch)?;
        Ok((root, Some(Watcher { sender, thread: Some(thread) })))
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        _ = self.sender.send(Message::Stop);
        self.thread.take().into_iter().for_each(|thread| _ = thread.join());
    }
}

/// When a file was last written, and its size.
type Stamp = Option<(SystemTime, u64)>;

#[derive(Default)]
struct File {
    /// What the engine has been given, unless its Actors may have read different things.
    content: Option<Content>,
    /// The last text that parsed.
    unit: Option<Arc<Unit>>,
    stamp: Stamp,
    /// When it last changed, and how long it must then be quiet, unless it has been dealt with.
    touched: Option<(Instant, Duration)>,
}

impl File {
    fn touch(&mut self) {
        self.touched = Some((Instant::now(), QUIET));
    }

    fn due(&self) -> Option<Instant> {
        self.touched.map(|(at, quiet)| at + quiet)
    }
}

struct Files {
    root: Arc<Root>,
    hub: Arc<Hub>,
    folders: Option<Folders>,
    /// By location, in the order of their first import.
    files: IndexMap<String, File>,
    last_poll: Instant,
}

impl Files {
    fn run(mut self, messages: &Receiver<Message>) {
        loop {
            let poll = self.folders.as_ref().map(|_| self.last_poll + POLL);
            let due = self.due();
            let message = match due.into_iter().chain(poll).min() {
                Some(next) => messages.recv_timeout(next.saturating_duration_since(Instant::now())),
                None => messages.recv().map_err(RecvTimeoutError::from),
            };
            match message {
                Ok(Message::Read(reading)) => self.note_reading(reading),
                Ok(Message::Touched(location)) => self.touch(&location),
                Ok(Message::Stop) | Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let has_come = |time: Option<Instant>| time.is_some_and(|time| time <= Instant::now());
            if has_come(poll) || has_come(self.due()) {
                self.poll();
            }
            if has_come(self.due()) {
                self.deliver();
            }
        }
    }

    /// Files that are saved together wait for the last of them.
    fn due(&self) -> Option<Instant> {
        let is_fresh = |file: &&File| file.touched.is_some_and(|(_, quiet)| quiet == QUIET);
        let fresh = self.files.values().filter(is_fresh).filter_map(File::due).max();
        fresh.or_else(|| self.files.values().filter_map(File::due).min())
    }

    fn note_reading(&mut self, Reading { location, content, unit }: Reading) {
        if let Some((folders, directory)) = self.folders.as_mut().zip(self.root.directory()) {
            folders.watch_around(directory, &location);
        }
        unit.iter().for_each(|unit| _ = unit.outline());
        let first = || File { content: Some(content.clone()), ..File::default() };
        let (stamp, file) = (stamp(&self.root, &location), self.files.entry(location).or_insert_with(first));
        file.content.take_if(|known| *known != content);
        (file.unit, file.stamp) = (unit.or(file.unit.take()), stamp);
        // It may have changed before its folder was watched.
        file.touch();
    }

    fn touch(&mut self, path: &str) {
        let mut is_folder = false;
        for (location, file) in self.files.iter_mut().filter(|(location, _)| Path::new(location).starts_with(path)) {
            file.stamp = stamp(&self.root, location);
            file.touch();
            is_folder |= location != path;
        }
        if is_folder {
            self.watch_again();
        }
    }

    /// Notices what no event has told of.
    fn poll(&mut self) {
        self.last_poll = Instant::now();
        let mut has_missed = false;
        for (location, file) in &mut self.files {
            let now = stamp(&self.root, location);
            if std::mem::replace(&mut file.stamp, now) != now {
                file.touch();
                has_missed = true;
            }
        }
        if has_missed {
            self.watch_again();
        }
    }

    fn watch_again(&mut self) {
        if let Some((folders, directory)) = self.folders.as_mut().zip(self.root.directory()) {
            folders.forget();
            self.files.keys().for_each(|location| folders.watch_around(directory, location));
        }
    }

    fn deliver(&mut self) {
        let (now, root) = (Instant::now(), &self.root);
        let due = self.files.iter_mut().filter(|(_, file)| file.due().is_some_and(|due| due <= now));
        let edits: Vec<Edit> = due.filter_map(|(location, file)| examine(root, location, file)).collect();
        if !edits.is_empty() {
            self.hub.add(News::Edits(edits));
        }
    }
}

fn stamp(root: &Root, location: &str) -> Stamp {
    let metadata = root.directory()?.join(location).metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

/// Reads a file that has been quiet, and answers its edit, if there is one yet.
fn examine(root: &Root, location: &str, file: &mut File) -> Option<Edit> {
    let (touched_at, quiet) = file.touched.take()?;
    let read = root.read(location);
    if stamp(root, location) != file.stamp {
        file.touch();
        return None;
    }
    let content = modules::content_of(&read);
    if file.content.as_ref() == Some(&content) || content.as_deref().is_ok_and(is_blank) {
        return None;
    }
    let old = file.unit.as_ref().map_or("", |unit| unit.source.text());
    let may_be_unfinished = match &read {
        Ok(source) => old.len() > source.text().len() && old.starts_with(source.text()),
        Err(error) => !matches!(error, FileError::Encoding(_)),
    };
    if may_be_unfinished && quiet < LONG_QUIET {
        file.touched = Some((touched_at, LONG_QUIET));
        return None;
    }
    let key = modules::file_key(location);
    file.content = Some(content);
    let edit = match read {
        Ok(source) => {
            root.supply(location, None);
            Edit::compile(key, source)
        }
        Err(error) => {
            let message = format!("cannot read {}: {error}", root.name_of(location));
            let help = "what was loaded from it keeps running";
            Edit { key, unit: Err(Error::described(ErrorKind::Io, &message, Some(help))) }
        }
    };
    file.unit = edit.unit.clone().ok().or(file.unit.take());
    Some(edit)
}
