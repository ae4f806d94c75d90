//! Coverage-guided fuzzing of the engine. One program holds every target, and `FUZZ_TARGET` chooses.

#![no_main]

mod findings;
mod forms;
mod mutation;
mod sandbox;
mod targets;

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs, io, process};

use fastrand::Rng;
use libfuzzer_sys::{fuzz_crossover, fuzz_mutator, fuzz_target, fuzzer_mutate};
use targets::Target;

/// What the engine's own tests have too.
#[allow(dead_code)]
#[path = "../../engine/tests"]
mod shared {
    #[path = "actors/audit.rs"]
    pub mod audit;
    #[path = "reload/generator.rs"]
    pub mod edits;
    pub mod inlining {
        pub mod generator;
        mod grammar;
    }
    #[path = "syntax/invariants.rs"]
    pub mod invariants;
    pub mod printed;
    pub mod tiers {
        pub mod generator;
        mod grammar;
        pub mod tier;
    }
}
use shared::printed;

static TARGET: LazyLock<&Target> = LazyLock::new(|| {
    let name = env::var("FUZZ_TARGET").unwrap_or_default();
    targets::ALL.iter().find(|target| target.name == name).unwrap_or_else(|| {
        let names: Vec<_> = targets::ALL.iter().map(|target| target.name).collect();
        eprintln!("the target must be one of: {}", names.join(", "));
        process::exit(2)
    })
});

/// Writes the target's first inputs, from the scripts that standard input names.
fn seed(folder: &Path) {
    let scripts: Vec<String> = io::stdin().lines().filter_map(|path| fs::read_to_string(path.unwrap()).ok()).collect();
    for (number, input) in (TARGET.seeds)(&scripts).iter().enumerate() {
        fs::write(folder.join(format!("seed-{number}")), input).unwrap();
    }
}

/// Puts `bytes` at the start of `buffer`, if they fit.
fn answer(buffer: &mut [u8], bytes: Option<impl AsRef<[u8]>>) -> Option<usize> {
    let bytes = bytes?;
    buffer.get_mut(..bytes.as_ref().len())?.copy_from_slice(bytes.as_ref());
    Some(bytes.as_ref().len())
}

fuzz_target!(
    init: {
        if let Some(folder) = env::var_os("FUZZ_SEED") {
            seed(folder.as_ref());
            process::exit(0);
        }
        findings::install(TARGET.name);
    },
    |input: &[u8]| findings::watch(input, TARGET.run)
);

fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| rng.f32() < TARGET.tree_share);
    let edited = text.and_then(|text| mutation::edit(text, text, &mut rng));
    answer(&mut data[..most], edited).unwrap_or_else(|| fuzzer_mutate(data, size, most))
});

fuzz_crossover!(|first: &[u8], second: &[u8], out: &mut [u8], seed: u32| {
    let mut rng = Rng::with_seed(seed.into());
    let texts = str::from_utf8(first).ok().zip(str::from_utf8(second).ok()).filter(|_| rng.f32() < TARGET.tree_share);
    let grafted = texts.and_then(|(text, donor)| mutation::edit(text, donor, &mut rng));
    let mut spliced = || Some([&first[..rng.usize(..=first.len())], &second[rng.usize(..=second.len())..]].concat());
    answer(out, grafted).or_else(|| answer(out, spliced())).unwrap_or(0)
});
