//! Keeps the shortest input for each kind of panic and goes on, so that one shallow fault hides no others.

use std::path::PathBuf;
use std::sync::Mutex;
use std::{env, fs, panic};

static INPUT: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Without `FUZZ_FINDINGS`, a panic aborts as usual. The hook also sees the panics that the engine catches.
pub fn install(target: &'static str) {
    let Some(folder) = env::var_os("FUZZ_FINDINGS").filter(|folder| !folder.is_empty()).map(PathBuf::from) else {
        return;
    };
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!("{}-{}", place.file(), place.line())).unwrap_or_default();
        let place = place.rsplit("src/").next().unwrap_or_default().replace('/', "-");
        let words = panic.payload_as_str().unwrap_or_default().split([':', '\n']).next().unwrap_or_default();
        let words: String = words.chars().filter(char::is_ascii_alphabetic).take(24).collect();
        let (file, input) = (folder.join(format!("{target}-{place}-{words}")), INPUT.lock().unwrap());
        let known_length = fs::metadata(&file).map(|known| known.len() as usize).ok();
        if known_length.is_none() {
            eprintln!("FINDING {}: {panic}", file.display());
        }
        if known_length.is_none_or(|known| input.len() < known) {
            fs::write(file, &*input).unwrap();
        }
    }));
}

pub fn watch(input: &[u8], run: fn(&[u8])) {
    input.clone_into(&mut INPUT.lock().unwrap());
    _ = panic::catch_unwind(|| run(input));
}
