//! Versions of a file, each applied while Closures, objects and waiting tasks of the earlier ones are alive.

use std::io;

use fastrand::Rng;
use protos::{AssetSource, syntax};

use super::programs;
use crate::mutation::NEXT_VERSION;
use crate::sandbox;
use crate::shared::edits::Program;

const FILE: &str = "game.protos";
const MOST_VERSIONS: usize = 5;

/// Every path reads as the first version, so that it can be imported in a cycle.
struct Files(String);

impl AssetSource for Files {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.clone().into())
    }
}

pub fn run(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let mut versions = text.split(NEXT_VERSION).take(MOST_VERSIONS);
    let builder = sandbox::interpreter(text.len()).asset_source(Files(versions.next().unwrap_or_default().into()));
    let (mut engine, transcript) = sandbox::build(builder.app_module("app:user", include_str!("reload.protos")));
    let Some(module) = transcript.note(engine.load(FILE)) else { return };
    let Some(user) = transcript.note(engine.load("app:user")) else { return };
    for next in versions.map(Some).chain([None]) {
        transcript.note(engine.send::<()>(&user, "use", (&module,)));
        transcript.note(engine.tick(0.5));
        let Some(next) = next else { break };
        let report = engine.reload(FILE, next);
        let shown = report.to_string();
        assert!(!report.is_applied() || syntax::compile_ast(next).is_ok(), "broken text was applied: {shown}");
        assert!(report.is_applied() || report.error().is_some(), "a refusal has no reason: {shown}");
    }
}

pub fn seeds(scripts: &[String]) -> Vec<Vec<u8>> {
    let generated = (0..40).map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let versions = std::iter::successors(Some(Program::new(&mut rng)), |last| Some(last.edited(&mut rng)));
        versions.take(3).map(|version| version.text()).collect::<Vec<_>>().join(NEXT_VERSION)
    });
    let short = scripts.iter().map(|script| programs::bare(script)).filter(|script| script.len() < 1200);
    short.map(|script| format!("{script}{NEXT_VERSION}{script}\n0")).chain(generated).map(String::into_bytes).collect()
}
