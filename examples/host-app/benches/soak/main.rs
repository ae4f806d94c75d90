//! The game in real time, with edits, errors, saves and Actors that come and go. It fails if the process grows.
//! Run it on Linux with `cargo bench --package host-app --bench soak -- MINUTES`. The default is 30.

#[path = "../../tests/folder/mod.rs"]
mod folder;

use std::process::ExitCode;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use host_app::{Button, FRAME_SECONDS, Game};
use protos::Threads;

use self::folder::Folder;

const FRAMES_PER_SECOND: usize = 60;
const PERIODS: usize = 10;
/// How far resident memory may rise after the first third, as waves differ and so does the collector's timing.
const MEMORY_SLACK: f64 = 1.1;

/// A script, a piece of it, and what that becomes for a second. `N` is a number that is new each time.
const EDITS: [(&str, &str, &str); 8] = [
    ("enemies.protos", "color: 0xff4f7b", "color: N"),
    ("enemies.protos", "this.toHero() * 0.6", "this.toHero() * 0.6N"),
    ("surveyor.protos", "dice.chance(0.7)", "dice.chance(0.7N)"),
    ("game.protos", "WAVE {}", "WAVE {} OF EDIT N"),
    ("game.protos", "entity.touch(enemy))", "{ localN: enemy; entity.touch(localN) })"),
    ("waves.protos", "gangs: 30", "gangs: (N"),
    ("sparks.protos", "toHero.length()", "toHero.missingN()"),
    ("run.protos", "Time.after(seconds)", "Time.after(seconds + 0.000N)"),
];

/// A button, and the seconds between its presses.
const PRESSES: [(Button, usize); 3] = [(Button::Save, 11), (Button::Load, 67), (Button::Restart, 173)];

/// The most that was seen in a period.
#[derive(Clone, Copy, Default)]
struct Usage {
    resident_kib: usize,
    threads: usize,
    descriptors: usize,
}

impl Usage {
    fn now() -> Usage {
        let status = fs::read_to_string("/proc/self/status").expect("this needs Linux");
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
        let [threads, descriptors] = ["/proc/self/task", "/proc/self/fd"].map(|it| fs::read_dir(it).unwrap().count());
        Usage { resident_kib: resident.unwrap().parse().unwrap(), threads, descriptors }
    }

    fn max(self, other: Usage) -> Usage {
        Usage {
            resident_kib: self.resident_kib.max(other.resident_kib),
            threads: self.threads.max(other.threads),
            descriptors: self.descriptors.max(other.descriptors),
        }
    }
}

struct Soak {
    folder: Folder,
    game: Game,
    next_frame: Instant,
    seconds: usize,
    reloads: usize,
}

impl Soak {
    fn new() -> Soak {
        let folder = Folder::of_scripts();
        fs::write(folder.0.path().join("visitors.protos"), include_str!("visitors.protos")).unwrap();
        folder.edit("game.protos", "sparkCount:", "Visitors: import(\"./visitors.protos\")\nsparkCount:");
        folder.edit("game.protos", "SCORE {}", "SCORE {}   ACTORS {}");
        folder.edit("game.protos", "Run.wave + 1, Run.score", "Run.wave + 1, Run.score, Visitors.count");
        let game = Game::new(folder.setup(Threads::Pool(2))).unwrap();
        assert!(game.error.is_none());
        Soak { folder, game, next_frame: Instant::now(), seconds: 0, reloads: 0 }
    }

    fn play_a_second(&mut self) -> Usage {
        let round = self.seconds / 2;
        let (script, original, edited) = EDITS[round % EDITS.len()];
        let edited = edited.replace('N', &round.to_string());
        match self.seconds % 2 {
            0 => self.folder.edit(script, original, &edited),
            _ => self.folder.edit(script, &edited, original),
        }
        self.seconds += 1;
        let due = PRESSES.iter().filter(|(_, period)| self.seconds.is_multiple_of(*period));
        let mut presses: Vec<Button> = due.map(|&(button, _)| button).collect();
        for _ in 0..FRAMES_PER_SECOND {
            let mut input = self.game.autopilot();
            input.presses.append(&mut presses);
            self.game.advance(input);
            self.reloads += usize::from(self.game.report.take().is_some_and(|report| report.is_applied()));
            self.next_frame += Duration::from_secs_f64(FRAME_SECONDS);
            thread::sleep(self.next_frame.saturating_duration_since(Instant::now()));
        }
        Usage::now()
    }
}

fn main() -> ExitCode {
    let minutes: usize = env::args().find_map(|argument| argument.parse().ok()).unwrap_or(30);
    let mut soak = Soak::new();
    println!("{:>8}{:>14}{:>9}{:>13}{:>9}", "minute", "resident MiB", "threads", "descriptors", "reloads");
    let periods = [(); PERIODS].map(|()| {
        let most = (0..minutes * 60 / PERIODS).map(|_| soak.play_a_second()).fold(Usage::default(), Usage::max);
        let (minute, resident) = (soak.seconds as f64 / 60.0, most.resident_kib as f64 / 1024.0);
        let (reloads, status) = (soak.reloads, soak.game.status());
        println!("{minute:>8.1}{resident:>14.1}{:>9}{:>13}{reloads:>9}   {status}", most.threads, most.descriptors);
        most
    });

    let [early, late] = [&periods[..PERIODS / 3], &periods[PERIODS / 3..]]
        .map(|part| part.iter().copied().fold(Usage::default(), Usage::max));
    let is_flat = late.resident_kib as f64 <= early.resident_kib as f64 * MEMORY_SLACK
        && late.threads <= early.threads
        && late.descriptors <= early.descriptors;
    println!("{}", if is_flat { "flat" } else { "GROWING" });
    if is_flat { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
