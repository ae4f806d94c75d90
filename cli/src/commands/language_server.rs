//! `protos language-server`.

use crate::declarations::Declarations;
use crate::status::{Status, complain};

#[derive(clap::Args)]
pub struct LanguageServer {
    /// Changes nothing. Some editors always pass it
    #[arg(long)]
    stdio: bool,

    #[command(flatten)]
    declarations: Declarations,
}

impl LanguageServer {
    pub fn run(self) -> Status {
        let serve = |api| protos_tools::server::serve_stdio(api).map_err(|error| format!("protos: {error}"));
        self.declarations.read().and_then(serve).map_err(complain).map_or(Status::Failed, |()| Status::Completed)
    }
}
