//! `protos reference`.

use std::io::Write;

use protos_tools::Api;

use crate::declarations::Declarations;
use crate::output::Output;
use crate::status::{Status, check_written, complain};

#[derive(clap::Args)]
pub struct Reference {
    #[command(flatten)]
    declarations: Declarations,
}

impl Reference {
    pub fn run(self, output: &Output) -> Status {
        let page = match self.declarations.read() {
            Ok(_) if self.declarations.is_empty() => Api::standard_markdown(),
            Ok(api) => api.to_markdown("Script reference"),
            Err(complaint) => {
                complain(complaint);
                return Status::Failed;
            }
        };
        let mut output = output.clone();
        check_written(output.write_all(page.as_bytes()).and_then(|()| output.flush()))
    }
}
