//! Scripts as assets. `import` cannot wait for Bevy, so the loader finds a script's imports and loads them too.

use std::io;
use std::sync::Arc;

use bevy_asset::io::Reader;
use bevy_asset::{Asset, AssetLoader, AssetPath, Handle, LoadContext};
use bevy_reflect::TypePath;
use protos::syntax::{self, SyntaxKind};

/// The text of a `.protos` file.
#[derive(Asset, TypePath, Clone, Debug)]
pub struct ScriptAsset {
    pub(crate) path: String,
    /// The engine decodes it, and says what is wrong with it.
    pub(crate) bytes: Arc<[u8]>,
    #[dependency]
    pub(crate) imports: Vec<Handle<ScriptAsset>>,
}

impl ScriptAsset {
    /// A script that is in no file. `path` ends in `.protos`, and is what errors and other scripts' imports call it.
    /// What it imports must have been added or loaded already.
    pub fn new(path: impl Into<String>, text: impl AsRef<str>) -> ScriptAsset {
        ScriptAsset { path: path.into(), bytes: text.as_ref().as_bytes().into(), imports: Vec::new() }
    }

    /// What the engine calls it: its asset path, after `@source/` if it is not from the default source.
    pub fn path(&self) -> &str {
        &self.path
    }
}

#[derive(TypePath)]
pub struct Loader;

impl AssetLoader for Loader {
    type Asset = ScriptAsset;
    type Settings = ();
    type Error = io::Error;

    async fn load(&self, reader: &mut dyn Reader, _: &(), context: &mut LoadContext<'_>) -> io::Result<ScriptAsset> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let own = context.path().clone();
        let paths = relative_imports(&String::from_utf8_lossy(&bytes)).into_iter();
        let paths = paths.filter_map(|specifier| own.resolve_embed_str(&specifier).ok());
        let imports = paths.filter(|path| *path != own && !path.is_unapproved()).map(|path| context.load(path));
        Ok(ScriptAsset { imports: imports.collect(), path: engine_path(&own), bytes: bytes.into() })
    }

    fn extensions(&self) -> &[&str] {
        &["protos"]
    }
}

fn engine_path(path: &AssetPath<'_>) -> String {
    let source = path.source().as_str().map(|source| format!("@{source}").into());
    Vec::from_iter(source.into_iter().chain(path.path().iter().map(|part| part.to_string_lossy()))).join("/")
}

/// The files that are named by a literal in `import(...)` or `Actor.spawn(...)`.
fn relative_imports(text: &str) -> Vec<String> {
    let tokens = syntax::parse(text).tree().descendants_with_tokens().filter_map(|element| element.into_token());
    let tokens = Vec::from_iter(tokens.filter(|token| !token.text().trim().is_empty() && !token.kind().is_trivia()));
    let literals = tokens.array_windows().filter_map(|[callee, open, literal]| {
        let is_import = matches!(callee.text(), "import" | "spawn") && open.kind() == SyntaxKind::OpenParen;
        (is_import && literal.kind() == SyntaxKind::Str).then(|| literal.text().trim_matches(['"', '\'']))
    });
    let is_file = |path: &&str| (path.starts_with("./") || path.starts_with("../")) && path.ends_with(".protos");
    literals.filter(is_file).map(String::from).collect()
}
