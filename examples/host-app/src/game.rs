//! The engine, and one frame of the game.

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use protos::{Engine, Error, Function, Report, Threads};
use protos_std_math::StdMath;

use crate::api::{Api, Event, Stage};
use crate::screen::Screen;
use crate::world::World;
use crate::{Button, Input, autopilot};

/// A script that loops for ever is reported, and an edit can mend it.
const TIME_LIMIT: Duration = Duration::from_secs(if cfg!(debug_assertions) { 20 } else { 1 });

/// The game always moves by this much, so the same input plays the same game.
pub const FRAME_SECONDS: f64 = 1.0 / 60.0;

/// What a game is made from.
pub struct Setup {
    /// The folder of `game.protos`, which is watched for edits.
    pub scripts: PathBuf,
    /// Where a game is saved.
    pub save_file: PathBuf,
    /// Shared libraries, which run with all the authority of this program.
    pub mods: Vec<PathBuf>,
    /// Where the Actor runs. Only `Inline` repeats exactly.
    pub threads: Threads,
}

/// A running game.
pub struct Game {
    engine: Engine,
    pub(crate) stage: Stage,
    pub(crate) scripts: PathBuf,
    task_errors: Receiver<Error>,
    /// How long the scripts took in the last frame, with their natives, their garbage and any reload.
    pub script_time: Duration,
    /// What the last edit did.
    pub report: Option<Report>,
    /// The first failure of a script since the last edit or restart. Later ones tend to be its echoes.
    pub error: Option<Error>,
}

impl Game {
    /// Fails if a folder or a mod cannot be opened. A broken script only sets `error`, since an edit can mend it.
    pub fn new(setup: Setup) -> protos::Result<Game> {
        let (sender, task_errors) = mpsc::channel();
        let builder = Engine::builder().assets(&setup.scripts).threads(setup.threads).time_limit(TIME_LIMIT);
        let mut engine = builder.on_task_error(move |error| _ = sender.send(error.clone())).build()?;
        engine.register_provider::<StdMath>()?;
        engine.register_provider::<Api>()?;
        for library in setup.mods {
            // SAFETY: whoever names a mod trusts it as they trust this program.
            unsafe { engine.load_provider_library(library) }?;
        }

        let (world, screen, input) = (World::new(), Screen::default(), Input::default());
        let stage = Stage { world, screen, input, save_file: setup.save_file };
        let mut game = Game {
            engine,
            stage,
            scripts: setup.scripts,
            task_errors,
            script_time: Duration::ZERO,
            report: None,
            error: None,
        };
        game.run_scripts(|engine| engine.load("game.protos").map(drop));
        Ok(game)
    }

    /// Plays one frame.
    pub fn advance(&mut self, input: Input) {
        self.script_time = Duration::ZERO;
        self.stage.screen.advance(FRAME_SECONDS as f32);
        self.stage.input = input;
        self.apply_edits();

        for button in std::mem::take(&mut self.stage.input.presses) {
            self.error.take_if(|_| button == Button::Restart);
            let Some(handler) = self.handler(Event::Press(button)) else { continue };
            self.run_scripts(|engine| engine.call(handler, ()));
        }
        self.run_scripts(|engine| engine.tick(FRAME_SECONDS));
        if let Some(handler) = self.handler(Event::Frame) {
            self.run_scripts(|engine| engine.call(handler, (FRAME_SECONDS,)));
        }
        self.report_touches();
        while let Ok(error) = self.task_errors.try_recv() {
            self.note(error);
        }
    }

    /// What the game would do if it played itself.
    pub fn autopilot(&self) -> Input {
        autopilot::decide(&self.stage.world)
    }

    /// How many bodies there are, each with a script's object behind it.
    pub fn entity_count(&self) -> usize {
        self.stage.world.bodies.len()
    }

    /// The scripts' line at the top of the screen.
    pub fn status(&self) -> &str {
        &self.stage.screen.status
    }

    fn apply_edits(&mut self) {
        let mut reports = Vec::new();
        self.run_scripts(|engine| {
            reports = engine.reload_changed();
            Ok(())
        });
        for report in reports {
            eprintln!("{report}");
            self.error = report.error().cloned();
            self.report = Some(report);
        }
    }

    fn report_touches(&mut self) {
        let Some(handler) = self.handler(Event::Touch) else { return };
        for pair in self.stage.world.collide() {
            // An earlier touch may have removed either.
            let owners = pair.map(|key| self.stage.world.bodies.get(key).map(|body| body.owner.clone()));
            if let [Some(owner), Some(enemy)] = owners {
                self.run_scripts(|engine| engine.call(&handler, (owner, enemy)));
            }
        }
    }

    fn handler(&mut self, event: Event) -> Option<Function> {
        self.engine.session::<Api>()?.handlers.get(&event).cloned()
    }

    /// Lends the stage to the scripts, times them, and survives their failure.
    fn run_scripts(&mut self, run: impl FnOnce(&mut Engine) -> protos::Result<()>) {
        let started = Instant::now();
        let outcome = self.engine.lend(&mut self.stage, run);
        self.script_time += started.elapsed();
        outcome.unwrap_or_else(|error| self.note(error));
    }

    fn note(&mut self, error: Error) {
        if self.error.is_none() {
            eprintln!("{error}");
            self.error = Some(error);
        }
    }
}
