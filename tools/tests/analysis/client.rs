//! An editor, as far as the protocol goes.

use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use lsp_server::{Connection, Message, Notification, Request, ResponseError};
use protos_tools::Api;
use serde_json::{Value, json};

/// Marks the cursor in a text.
const CURSOR: char = '‸';

pub struct Client {
    connection: Connection,
    server: JoinHandle<std::io::Result<()>>,
    pub uri: String,
    version: i32,
    /// What has been published and not yet asked for.
    published: Vec<Value>,
    pub capabilities: Value,
}

pub fn uri_of(path: &Path) -> String {
    let escape = |byte: u8| match byte {
        b'/' | b'.' | b'-' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("file://{}", path.to_str().unwrap().bytes().map(escape).collect::<String>())
}

/// The line and the UTF-16 column at the end of `text`.
pub fn position_after(text: &str) -> Value {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    json!({ "line": text.matches('\n').count(), "character": text.rsplit('\n').next().unwrap().encode_utf16().count() })
}

impl Client {
    pub fn uninitialized(api: Api) -> Client {
        let (ours, theirs) = Connection::memory();
        let server = thread::spawn(|| protos_tools::server::serve(theirs, api));
        let uri = "untitled:one".into();
        Client { connection: ours, server, uri, version: 0, published: Vec::new(), capabilities: Value::Null }
    }

    pub fn new(api: Api) -> Client {
        let mut client = Client::uninitialized(api);
        client.capabilities =
            client.request("initialize", json!({ "capabilities": {} })).unwrap()["capabilities"].take();
        client.notify("initialized", json!({}));
        client
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.connection.sender.send(Notification::new(method.into(), params).into()).unwrap();
    }

    fn receive(&mut self) -> Option<Result<Value, ResponseError>> {
        match self.connection.receiver.recv_timeout(Duration::from_secs(120)).expect("the server answers") {
            Message::Response(response) => return Some(response.response_result),
            Message::Notification(notification) => self.published.push(notification.params),
            Message::Request(request) => panic!("{request:?}"),
        }
        None
    }

    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.connection.sender.send(Request::new(1.into(), method.into(), params).into()).unwrap();
        std::iter::repeat_with(|| self.receive()).flatten().next().unwrap()
    }

    /// Opens `self.uri`, and answers where the cursor is.
    pub fn open(&mut self, text: &str) -> Value {
        self.version += 1;
        let whole = text.replace(CURSOR, "");
        let document = json!({ "uri": self.uri, "languageId": "protos", "version": self.version, "text": whole });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
        position_after(text.split(CURSOR).next().unwrap())
    }

    pub fn change(&mut self, changes: Value) {
        self.version += 1;
        let document = json!({ "uri": self.uri, "version": self.version });
        self.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": changes }));
    }

    pub fn ask_at(&mut self, method: &str, position: &Value) -> Value {
        let options = json!({ "tabSize": 4, "insertSpaces": true });
        let params = json!({ "textDocument": { "uri": self.uri }, "position": position, "options": options });
        self.request(&format!("textDocument/{method}"), params).unwrap()
    }

    pub fn ask(&mut self, method: &str, text: &str) -> Value {
        let position = self.open(text);
        self.ask_at(method, &position)
    }

    /// The newest diagnostics of `self.uri`, once the server has caught up.
    pub fn diagnostics(&mut self) -> Vec<Value> {
        self.request("$/unknown", json!({})).unwrap_err();
        let newest = self.published.iter().rfind(|params| params["uri"] == self.uri).expect("some were published");
        newest["diagnostics"].as_array().unwrap().clone()
    }

    pub fn exit(self) -> std::io::Result<()> {
        self.notify("exit", Value::Null);
        self.server.join().unwrap()
    }
}
