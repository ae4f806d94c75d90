//! How soon `--timeout 1` ends endless scripts, and how much is resident when `--max-memory 64MiB` ends greedy ones.
//! Run it with `cargo bench -p protos-cli --bench limits`. An argument picks the scripts that contain it.

use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

use wait4::Wait4;

const PRELUDE: &str = include_str!("../../engine/tests/limits/prelude.protos");
const HELPER: &str = include_str!("../../engine/tests/limits/helper.protos");
const ENDLESS: &str = include_str!("../../engine/tests/limits/endless.protos");
const GREEDY: &str = include_str!("../../engine/tests/limits/greedy.protos");

fn main() -> io::Result<()> {
    measure(ENDLESS, &["--timeout=1"], "interrupted")?;
    measure(GREEDY, &["--max-memory=64MiB", "--timeout=30"], "`max_memory`")
}

/// `words` are what the command must say.
fn measure(scripts: &str, options: &[&str], words: &str) -> io::Result<()> {
    let (folder, wanted) =
        (tempfile::tempdir()?, env::args().skip(1).find(|word| word != "--bench").unwrap_or_default());
    let (main, log) = (folder.path().join("main.protos"), folder.path().join("log"));
    fs::write(folder.path().join("helper.protos"), HELPER)?;
    let (mut runs, mut longest, mut largest) = (0, 0.0f64, 0);
    for script in scripts.lines().filter(|line| !line.starts_with("//") && line.contains(&wanted)) {
        let spawn = r#"spawn: () => Actor.spawn("./helper.protos", "start")"#;
        fs::write(&main, format!("{PRELUDE}{spawn}; LIMIT: 64 << 20\n{script}"))?;
        for tier in [&["--threads=4"][..], &["--no-jit", "--threads=inline"]] {
            let (mut command, started) = (Command::new(env!("CARGO_BIN_EXE_protos")), Instant::now());
            command.args(options).args(tier).arg(&main).stdout(Stdio::null()).stderr(fs::File::create(&log)?);
            let ending = command.spawn()?.wait4()?;
            let (seconds, mebibytes) = (started.elapsed().as_secs_f64(), ending.rusage.maxrss >> 20);
            let is_named = ending.status.code() == Some(1) && fs::read_to_string(&log)?.contains(words);
            print!("{seconds:6.2} s {mebibytes:5} MiB {:9}", if is_named { "" } else { "NOT NAMED" });
            (runs, longest, largest) = (runs + 1, longest.max(seconds), largest.max(mebibytes));
        }
        println!("{script:.110}");
    }
    println!("{}: {runs} runs, at most {longest:.2} s and {largest} MiB\n", options[0]);
    Ok(())
}
