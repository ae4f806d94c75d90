//! The options by which a tool learns of a host's modules.

use std::ffi::OsString;
use std::path::PathBuf;

use protos::Engine;
use protos_tools::Api;

use crate::providers;

#[derive(clap::Args)]
pub struct Declarations {
    /// Know the modules that a host has exported to FILE. Repeatable
    #[arg(long, value_name = "FILE")]
    declarations: Vec<PathBuf>,

    /// Know the providers in these shared libraries, by loading them. Repeatable
    #[arg(long, value_name = "PATHS")]
    foreign_provider_path: Vec<OsString>,
}

impl Declarations {
    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty() && self.foreign_provider_path.is_empty()
    }

    /// An `Err` is a whole message.
    pub fn read(&self) -> Result<Api, String> {
        let mut engine = Engine::new();
        providers::load(&mut engine, &self.foreign_provider_path).map_err(|error| error.to_string())?;
        let mut api = Api::of(&engine);
        for path in &self.declarations {
            api.extend(Api::load(path).map_err(|error| format!("protos: {error}"))?);
        }
        Ok(api)
    }
}
