//! No correct program in the repository gets a finding.

use std::fs;
use std::path::Path;

use protos::syntax::Source;
use protos_tools::{Api, Checker};
use walkdir::WalkDir;

/// These use names or files that Rust puts around them, hold a program on each line, or are templates.
fn is_fragment(path: &Path) -> bool {
    let others = [
        "benches/embedding/compile",
        "engine/benches/library_table",
        "engine/tests/io/mocks.protos",
        "engine/tests/limits",
        "examples/host-app/benches",
    ];
    path.iter().any(|part| part == "src") || others.iter().any(|other| path.starts_with(other))
}

fn is_meant_to_fail(text: &str) -> bool {
    text.contains("// expect error") || text.contains("// expect syntax error")
}

#[test]
fn programs_and_examples_raise_no_alarm() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let is_source =
        |entry: &walkdir::DirEntry| !matches!(entry.file_name().to_str(), Some("target" | ".git" | "corpus"));
    let (checker, mut count, mut alarms) = (Checker::new(Api::default()), 0, String::new());
    for path in WalkDir::new(root).into_iter().filter_entry(is_source).map(|entry| entry.unwrap().into_path()) {
        let name = path.strip_prefix(root).unwrap();
        let read = || fs::read_to_string(&path).unwrap();
        let (texts, place) = match path.extension().and_then(|extension| extension.to_str()) {
            Some("protos") if path.is_file() && !is_fragment(name) => (vec![read()], Some(&*path)),
            Some("md") => (blocks(&read()), None),
            _ => continue,
        };
        // The parts of a case that fails may be what it fails on.
        let main = fs::read_to_string(path.with_file_name("main.protos")).unwrap_or_default();
        for text in texts.into_iter().filter(|text| !is_meant_to_fail(text) && !is_meant_to_fail(&main)) {
            let is_broken_part = protos::syntax::compile_ast(&text).is_err() && !main.is_empty() && main != text;
            if !is_broken_part {
                alarms += &checker.check(Source::new(name.display().to_string(), text), place).unwrap().to_string();
                count += 1;
            }
        }
    }
    assert!(count > 400, "only {count} programs were found");
    assert!(alarms.is_empty(), "{alarms}");
}

fn blocks(page: &str) -> Vec<String> {
    page.split("```protos\n").skip(1).map(|rest| rest.split("```").next().unwrap().into()).collect()
}
