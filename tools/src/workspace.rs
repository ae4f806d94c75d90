//! The files around a script: those that it imports, and its host's declarations.

use std::cell::RefCell;
use std::path::{self, Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;
use std::{fs, io};

use foldhash::{HashMap, HashSet};
use protos::syntax::Source;
use protos::tooling;

use crate::api::Api;
use crate::file::File;

/// Reads each file once, until it is told to look for changes.
#[derive(Default)]
pub struct Workspace {
    /// Known to every script, besides what is found beside it.
    pub given: Api,
    /// The editor's text, which stands in for what is on the disk.
    pub open: HashMap<PathBuf, Rc<File>>,
    files: Cache<Result<Rc<File>, String>>,
    apis: Cache<Result<Rc<Api>, String>>,
    /// By folder.
    importers: RefCell<HashMap<PathBuf, Importers>>,
}

/// The files of one folder that import each path.
type Importers = HashMap<PathBuf, Vec<Rc<File>>>;

type Stamp = Option<(SystemTime, u64)>;

struct Cache<T>(RefCell<HashMap<PathBuf, (Stamp, T)>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(RefCell::default())
    }
}

impl<T: Clone> Cache<T> {
    fn get(&self, path: &Path, read: impl FnOnce() -> T) -> T {
        if let Some((_, value)) = self.0.borrow().get(path) {
            return value.clone();
        }
        self.0.borrow_mut().entry(path.into()).or_insert((stamp(path), read())).1.clone()
    }

    fn forget_changed(&mut self) {
        self.0.get_mut().retain(|path, (known, _)| *known == stamp(path));
    }
}

fn stamp(path: &Path) -> Stamp {
    fs::metadata(path).and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
}

impl Workspace {
    pub fn new(given: Api) -> Workspace {
        Workspace { given, ..Workspace::default() }
    }

    /// Forgets the files that have changed.
    pub fn refresh(&mut self) {
        self.files.forget_changed();
        self.apis.forget_changed();
        self.importers.get_mut().clear();
    }

    /// The declarations that apply to a file.
    pub fn api(&self, file: &File) -> Result<Rc<Api>, String> {
        let folders = file.path.iter().flat_map(|path| path.ancestors().skip(1));
        let found = folders.map(|folder| folder.join(Api::FILE_NAME)).find(|path| path.is_file());
        let Some(path) = found else { return Ok(Rc::default()) };
        self.apis.get(&path, || Api::load(&path).map(Rc::new).map_err(|error| error.to_string()))
    }

    fn file(&self, path: &Path) -> Result<Rc<File>, String> {
        let read = || {
            // Reading a pipe might never end.
            if !fs::metadata(path).map_err(reason)?.is_file() {
                return Err("it is not a file".into());
            }
            let source =
                fs::File::open(path).and_then(|file| Source::read(path.display().to_string(), file)).map_err(reason)?;
            // Editors count no column for a byte-order mark.
            let source = Source::new(source.name(), source.text().trim_start_matches('\u{feff}'));
            Ok(Rc::new(File::new(source, Some(path.into()))))
        };
        self.open.get(path).map_or_else(|| self.files.get(path, read), |file| Ok(file.clone()))
    }

    /// The file that `specifier` names, or why it cannot be imported. Nothing, if it names no file that is known.
    pub fn import(&self, importer: &File, specifier: &str) -> Option<Result<Rc<File>, String>> {
        Some(locate(importer, specifier)?.map_err(String::from).and_then(|path| self.file(&path)))
    }

    /// The files that may add slots to this one's objects: those beside it that import it, and all that it or they import.
    pub fn relatives(&self, file: &File) -> Vec<Rc<File>> {
        let mut found = file.path.as_deref().map(|path| self.importers_of(path)).unwrap_or_default();
        found.extend(self.imports(file));
        let mut seen = HashSet::default();
        let mut relatives = Vec::new();
        while let Some(relative) = found.pop() {
            if seen.insert(Rc::as_ptr(&relative)) {
                found.extend(self.imports(&relative));
                relatives.push(relative);
            }
        }
        relatives
    }

    fn imports(&self, file: &File) -> Vec<Rc<File>> {
        imported_paths(file).filter_map(|path| self.file(&path).ok()).collect()
    }

    fn importers_of(&self, path: &Path) -> Vec<Rc<File>> {
        let folder = path.parent().unwrap_or(path);
        let survey = || {
            let mut importers = Importers::default();
            let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            for file in paths.filter(|path| is_script(path)).filter_map(|path| self.file(&path).ok()) {
                imported_paths(&file).for_each(|path| importers.entry(path).or_default().push(file.clone()));
            }
            importers
        };
        self.importers.borrow_mut().entry(folder.into()).or_insert_with(survey).get(path).cloned().unwrap_or_default()
    }
}

pub fn is_script(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "protos")
}

/// With no `.` or `..`, as an import would spell it.
pub fn absolute(path: &Path) -> Option<PathBuf> {
    let mut whole = PathBuf::new();
    for part in path::absolute(path).ok()?.components() {
        if part == path::Component::ParentDir { _ = whole.pop() } else { whole.push(part) }
    }
    Some(whole)
}

fn imported_paths(file: &File) -> impl Iterator<Item = PathBuf> {
    file.exprs().filter_map(|(id, _)| locate(file, file.import(id)?.1)?.ok())
}

fn locate(importer: &File, specifier: &str) -> Option<Result<PathBuf, &'static str>> {
    let path = importer.path.as_deref()?;
    if let Some(module) = specifier.strip_prefix("self:") {
        let root = path.ancestors().skip(1).find(|folder| folder.join("package.toml").is_file())?;
        return Some(Ok(root.join(module).join("module.protos")));
    }
    let located = tooling::resolve_import(&path.to_str()?.replace(path::MAIN_SEPARATOR, "/"), specifier)?;
    Some(located.map(PathBuf::from))
}

fn reason(error: io::Error) -> String {
    if error.kind() == io::ErrorKind::NotFound { "there is no such file".into() } else { error.to_string() }
}
