//! What the harness must know of each script language.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy)]
pub enum Language {
    Protos,
    Lua,
    Luau,
    Rhai,
    Rune,
}

impl Language {
    /// This language's script in `folder`. Luau runs Lua's unless it has its own.
    pub(crate) fn script_in(self, folder: &Path) -> Option<PathBuf> {
        let names: &[&str] = match self {
            Self::Protos => &["main.protos"],
            Self::Lua => &["main.lua"],
            Self::Luau => &["main.luau", "main.lua"],
            Self::Rhai => &["main.rhai"],
            Self::Rune => &["main.rn"],
        };
        names.iter().map(|name| folder.join(name)).find(|path| path.is_file())
    }

    /// The last line of a program whose result is `expression`.
    pub(crate) fn answering(self, expression: &str) -> String {
        match self {
            Self::Protos | Self::Rhai => format!("{expression}\n"),
            Self::Lua | Self::Luau => format!("return {expression}\n"),
            Self::Rune => format!("pub fn main() {{ {expression} }}\n"),
        }
    }
}
