//! The texts that the editor has open.

use std::collections::BTreeMap;
use std::rc::Rc;

use lsp_server::Notification;
use lsp_types::notification::{Notification as _, PublishDiagnostics};
use lsp_types::{self as lsp, Uri};
use protos::syntax::Source;

use super::{diagnostics, positions};
use crate::api::Api;
use crate::file::File;
use crate::workspace::Workspace;

pub struct Documents {
    pub workspace: Workspace,
    open: BTreeMap<String, Document>,
    closed: Vec<Uri>,
    is_check_due: bool,
}

struct Document {
    uri: Uri,
    version: i32,
    file: Rc<File>,
    /// What the editor has been told of this version.
    published: Option<Vec<lsp::Diagnostic>>,
}

impl Documents {
    pub fn new(api: Api) -> Documents {
        Documents { workspace: Workspace::new(api), open: BTreeMap::new(), closed: Vec::new(), is_check_due: false }
    }

    pub fn file(&self, uri: &Uri) -> Option<&Rc<File>> {
        self.open.get(uri.as_str()).map(|document| &document.file)
    }

    pub fn open(&mut self, lsp::DidOpenTextDocumentParams { text_document: it }: lsp::DidOpenTextDocumentParams) {
        self.set(it.uri, it.version, it.text);
    }

    pub fn change(&mut self, params: lsp::DidChangeTextDocumentParams) {
        let lsp::VersionedTextDocumentIdentifier { uri, version } = params.text_document;
        let Some(mut text) = self.file(&uri).map(|file| file.source.text().to_owned()) else { return };
        for change in params.content_changes {
            let Some(lsp::Range { start, end }) = change.range else {
                text = change.text;
                continue;
            };
            let source = Source::new("", text.as_str());
            let [start, end] = [start, end].map(|position| positions::offset(&source, position) as usize);
            text.replace_range(start..end.max(start), &change.text);
        }
        self.set(uri, version, text);
    }

    fn set(&mut self, uri: Uri, version: i32, text: String) {
        let file = Rc::new(File::new(Source::new(uri.as_str(), text), positions::path_of(&uri)));
        self.workspace.open.extend(file.path.clone().map(|path| (path, file.clone())));
        self.open.insert(uri.as_str().into(), Document { uri, version, file, published: None });
        self.touch();
    }

    pub fn close(&mut self, params: lsp::DidCloseTextDocumentParams) {
        let Some(Document { uri, file, .. }) = self.open.remove(params.text_document.uri.as_str()) else { return };
        file.path.as_ref().and_then(|path| self.workspace.open.remove(path));
        self.closed.push(uri);
        self.touch();
    }

    /// Notes that something may have changed, on the disk or in the editor.
    pub fn touch(&mut self) {
        self.is_check_due = true;
    }

    /// The diagnostics of each edited document, and of any other whose own have changed with it.
    pub fn publications(&mut self) -> Vec<Notification> {
        if !std::mem::take(&mut self.is_check_due) {
            return Vec::new();
        }
        self.workspace.refresh();
        let mut news: Vec<_> = self.closed.drain(..).map(|uri| (uri, Vec::new(), None)).collect();
        for Document { uri, version, file, published } in self.open.values_mut() {
            let found = diagnostics::of(&self.workspace, file);
            if published.as_ref() != Some(&found) {
                news.push((uri.clone(), published.insert(found).clone(), Some(*version)));
            }
        }
        let params =
            news.into_iter().map(|(uri, found, version)| lsp::PublishDiagnosticsParams::new(uri, found, version));
        params.map(|params| Notification::new(PublishDiagnostics::METHOD.into(), params)).collect()
    }
}
