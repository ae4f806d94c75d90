//! The language server.
//!
//! It has one thread and no incremental state: a whole file is read again in a few milliseconds. Edits that are waiting
//! are applied together, and diagnostics go out when there are no more.

mod completion;
mod diagnostics;
mod documents;
mod lookup;
mod positions;
mod signature;
mod symbols;
mod tokens;

use std::panic::{self, AssertUnwindSafe};
use std::rc::Rc;

pub use lsp_server::Connection;
use lsp_server::{ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self as notifications, Notification as _};
use lsp_types::request::{self as requests, Request as _};
use lsp_types::{self as lsp, OneOf, TextDocumentPositionParams, Uri};
use serde_json::Value;

use self::documents::Documents;
use crate::api::Api;
use crate::file::File;
use crate::infer::Inference;

/// Serves one editor on standard input and output. `api` is known besides what is found beside each script.
///
/// # Errors
/// If the editor breaks the protocol, or leaves without a `shutdown`.
pub fn serve_stdio(api: Api) -> std::io::Result<()> {
    let (connection, threads) = Connection::stdio();
    let ending = converse(connection, api);
    // Otherwise the reader may wait for ever on its input.
    if ending.has_read_all {
        threads.join()?;
    }
    ending.outcome
}

/// As [`serve_stdio`], on any connection.
///
/// # Errors
/// As for [`serve_stdio`].
pub fn serve(connection: Connection, api: Api) -> std::io::Result<()> {
    converse(connection, api).outcome
}

struct Ending {
    outcome: std::io::Result<()>,
    has_read_all: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Starting,
    Serving,
    ShutDown,
}

struct Server {
    documents: Documents,
    stage: Stage,
}

/// What a request about one document is answered from.
struct View<'a> {
    file: &'a Rc<File>,
    uri: &'a Uri,
    inference: &'a Inference<'a>,
}

type Answer = Result<Value, (ErrorCode, String)>;

fn converse(Connection { sender, receiver }: Connection, api: Api) -> Ending {
    let mut server = Server { documents: Documents::new(api), stage: Stage::Starting };
    let mut next = receiver.recv().ok();
    while let Some(message) = next {
        let mut replies = Vec::new();
        match message {
            Message::Notification(it) if it.method == notifications::Exit::METHOD => break,
            Message::Notification(it) if server.stage == Stage::Serving => server.notify(it),
            Message::Request(it) => replies.push(Message::from(server.respond(it))),
            _ => {}
        }
        // A request for completion follows its edit at once, and should not wait for the check.
        let send = |message| sender.send(message).is_ok();
        let mut is_heard = replies.into_iter().all(send);
        next = receiver.try_recv().ok();
        if !next.as_ref().is_some_and(is_typing) {
            is_heard &= server.documents.publications().into_iter().map(Message::from).all(send);
        }
        if !is_heard {
            return Ending {
                outcome: Err(std::io::Error::other("the editor has stopped listening")),
                has_read_all: false,
            };
        }
        next = next.or_else(|| receiver.recv().ok());
    }
    let early = || std::io::Error::other("the editor left without a `shutdown`");
    Ending { outcome: (server.stage == Stage::ShutDown).then_some(()).ok_or_else(early), has_read_all: true }
}

fn is_typing(message: &Message) -> bool {
    match message {
        Message::Notification(it) => it.method == notifications::DidChangeTextDocument::METHOD,
        Message::Request(it) => it.method == requests::Completion::METHOD,
        Message::Response(_) => false,
    }
}

impl Server {
    /// A notification has no answer, so a malformed one can only be dropped.
    fn notify(&mut self, Notification { method, params }: Notification) {
        use notifications::*;
        let documents = &mut self.documents;
        _ = match &*method {
            DidOpenTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.open(it)),
            DidChangeTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.change(it)),
            DidCloseTextDocument::METHOD => serde_json::from_value(params).map(|it| documents.close(it)),
            DidSaveTextDocument::METHOD | DidChangeWatchedFiles::METHOD => return documents.touch(),
            _ => return,
        };
    }

    fn respond(&mut self, Request { id, method, params }: Request) -> Response {
        let answer = panic::catch_unwind(AssertUnwindSafe(|| self.answer(&method, params)));
        match answer.unwrap_or_else(|_| Err((ErrorCode::InternalError, format!("`{method}` met a fault in Protos")))) {
            Ok(result) => Response { id, response_result: Ok(result) },
            Err((code, message)) => Response::new_err(id, code as i32, message),
        }
    }

    fn answer(&mut self, method: &str, params: Value) -> Answer {
        use requests::*;
        match (self.stage, method) {
            (Stage::Starting, Initialize::METHOD) => {
                self.stage = Stage::Serving;
                let server_info =
                    lsp::ServerInfo { name: "protos".into(), version: Some(env!("CARGO_PKG_VERSION").into()) };
                json(lsp::InitializeResult { capabilities: capabilities(), server_info: Some(server_info) })
            }
            (Stage::Starting, _) => Err((ErrorCode::ServerNotInitialized, "`initialize` comes first".into())),
            (Stage::ShutDown, _) => Err((ErrorCode::InvalidRequest, "only `exit` may follow `shutdown`".into())),
            (_, Shutdown::METHOD) => {
                self.stage = Stage::ShutDown;
                Ok(Value::Null)
            }
            (_, Completion::METHOD) => self.at_position(params, completion::complete),
            (_, HoverRequest::METHOD) => self.at_position(params, lookup::hover),
            (_, GotoDefinition::METHOD) => self.at_position(params, lookup::definition),
            (_, SignatureHelpRequest::METHOD) => self.at_position(params, signature::help),
            (_, DocumentSymbolRequest::METHOD) => self.on_document(&params, |view| symbols::outline(view.file)),
            (_, SemanticTokensFullRequest::METHOD) => self.on_document(&params, tokens::all),
            (_, Formatting::METHOD) => self.on_document(&params, |view| formatting(view.file)),
            _ => Err((ErrorCode::MethodNotFound, format!("`{method}` is not supported"))),
        }
    }

    fn at_position<R: serde::Serialize>(&mut self, params: Value, run: impl FnOnce(&View, u32) -> R) -> Answer {
        let TextDocumentPositionParams { position, .. } = read(&params)?;
        self.on_document(&params, |view| run(view, positions::offset(&view.file.source, position)))
    }

    /// A document that is not open has the answer `null`.
    fn on_document<R: serde::Serialize>(&mut self, params: &Value, run: impl FnOnce(&View) -> R) -> Answer {
        let lsp::TextDocumentIdentifier { uri } = read(&params["textDocument"])?;
        self.documents.workspace.refresh();
        let Some(file) = self.documents.file(&uri) else { return Ok(Value::Null) };
        let api = self.documents.workspace.api(file).unwrap_or_default();
        json(run(&View { file, uri: &uri, inference: &Inference::guessing(&self.documents.workspace, &api) }))
    }
}

fn read<'a, T: serde::Deserialize<'a>>(params: &'a Value) -> Result<T, (ErrorCode, String)> {
    T::deserialize(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))
}

fn json(answer: impl serde::Serialize) -> Answer {
    serde_json::to_value(answer).map_err(|error| (ErrorCode::InternalError, error.to_string()))
}

/// A file with syntax errors is left as it is.
fn formatting(file: &File) -> Option<Vec<lsp::TextEdit>> {
    let (text, new_text) = (file.source.text(), crate::format(file.source.text()).ok()?);
    let whole = protos::syntax::Span { start: 0, end: text.len() as u32 };
    Some(Vec::from_iter(
        (new_text != text).then(|| lsp::TextEdit { range: positions::range(&file.source, whole), new_text }),
    ))
}

fn capabilities() -> lsp::ServerCapabilities {
    let characters = |all: &str| Some(all.chars().map(String::from).collect());
    let sync = lsp::TextDocumentSyncOptions {
        open_close: Some(true),
        change: Some(lsp::TextDocumentSyncKind::FULL),
        save: Some(true.into()),
        ..Default::default()
    };
    lsp::ServerCapabilities {
        position_encoding: Some(lsp::PositionEncodingKind::UTF16),
        text_document_sync: Some(sync.into()),
        completion_provider: Some(lsp::CompletionOptions {
            trigger_characters: characters(".\"'/"),
            ..Default::default()
        }),
        hover_provider: Some(true.into()),
        signature_help_provider: Some(lsp::SignatureHelpOptions {
            trigger_characters: characters("(,"),
            ..Default::default()
        }),
        definition_provider: Some(OneOf::Left(true)),
        document_symbol_provider: Some(OneOf::Left(true)),
        document_formatting_provider: Some(OneOf::Left(true)),
        semantic_tokens_provider: Some(tokens::options().into()),
        ..Default::default()
    }
}

fn markdown(value: String) -> lsp::MarkupContent {
    lsp::MarkupContent { kind: lsp::MarkupKind::Markdown, value }
}
