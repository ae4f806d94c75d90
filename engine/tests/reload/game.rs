//! A running script, and edits to it.

use protos::{Builder, ChangeKind, Engine, Object, Report};

use crate::printed::Printed;
use crate::support::with_each_builder;

pub const FILE: &str = "game.protos";

pub struct Game {
    pub engine: Engine,
    pub module: Object,
    pub text: String,
    printed: Printed,
    read: usize,
}

/// Runs `test` on `text`, plainly and under each kind of collector stress.
pub fn with_game(text: &'static str, test: impl Fn(&mut Game)) {
    with_files([(FILE, text)], test);
}

/// The first file is the one that is loaded.
pub fn with_files<const N: usize>(files: [(&'static str, &'static str); N], test: impl Fn(&mut Game)) {
    with_each_builder(|builder| {
        test(&mut Game::start(builder.asset_source(files), files[0].1));
        Ok(())
    });
}

impl Game {
    pub fn start(builder: Builder, text: &str) -> Game {
        let printed = Printed::default();
        let mut engine = builder.output(printed.clone()).on_task_error(|error| panic!("{error}")).build().unwrap();
        let module = engine.load(FILE).unwrap();
        Game { engine, module, text: text.into(), printed, read: 0 }
    }

    /// Replaces the first `from`, and reloads.
    #[track_caller]
    pub fn save(&mut self, from: &str, to: &str) -> Report {
        assert!(self.text.contains(from), "there is no {from:?} in {}", self.text);
        self.text = self.text.replacen(from, to, 1);
        self.engine.reload(FILE, &self.text)
    }

    /// As [`Game::save`], for an edit that must apply.
    #[track_caller]
    pub fn edit(&mut self, from: &str, to: &str) -> Report {
        let report = self.save(from, to);
        assert!(report.is_applied() && report.error().is_none(), "{report}");
        report
    }

    /// As [`Game::save`], for an edit that must be refused with `words`. It is then taken back.
    #[track_caller]
    pub fn refuse(&mut self, from: &str, to: &str, words: &str) -> Report {
        let (before, report) = (self.text.clone(), self.save(from, to));
        assert!(!report.is_applied() && report.to_string().contains(words), "{report}");
        self.text = before;
        report
    }

    /// Runs `code`, in which `g` is the module, and answers what it comes to; or `! ` and the error's message.
    pub fn show(&mut self, code: &str) -> String {
        let text = format!("g: import(\"./{FILE}\"); import(\"std:text/string\").of((() => {{ {code} }})())");
        self.engine.eval_as(text).unwrap_or_else(|error| format!("! {}", error.message()))
    }

    #[track_caller]
    pub fn expect(&mut self, code: &str, expected: &str) {
        assert_eq!(self.show(code), expected, "of {code}");
    }

    /// The lines printed since the last call.
    pub fn printed(&mut self) -> String {
        let all = self.printed.text();
        all[std::mem::replace(&mut self.read, all.len())..].lines().collect::<Vec<_>>().join("|")
    }

    /// Runs one frame, and answers what was printed.
    pub fn tick(&mut self) -> String {
        self.engine.tick(0.016).unwrap();
        self.printed()
    }
}

/// Everything but what was kept, as `Kind subject`.
pub fn summary(report: &Report) -> Vec<String> {
    let changes = report.changes().iter().filter(|change| change.kind != ChangeKind::Kept);
    changes.map(|change| format!("{:?} {}", change.kind, change.subject)).collect()
}
