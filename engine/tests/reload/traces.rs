//! A stack trace names the file and the line of the text that was running.

use protos::{Engine, Error, Function, JitStress, Result};

const MAIN: &str = "Rules: import(\"./règles du jeu.protos\")
Time: import(\"std:time\")
hit: (n) => [n].each((x) => Rules.damage(x))
wait: () => {
    Time.nextFrame().value()
    hit(null)
}
kept: Rules.curried(null)
";
const RULES: &str = "damage: (n) => n * 2\ncurried: (n) => () => damage(n)\n";

fn places(error: Error) -> String {
    assert_eq!(error.position(), Some(&error.stack()[0].position));
    let place = |at: &protos::Position| format!("{}:{}", at.file.trim_end_matches(".protos"), at.line);
    error.stack().iter().map(|frame| place(&frame.position)).collect::<Vec<_>>().join(" < ")
}

#[test]
fn after_imports_and_reloads() -> Result<()> {
    for builder in [Engine::builder().jit(false), Engine::builder().jit_stress(JitStress::Eager)] {
        let files = [("main.protos", MAIN), ("règles du jeu.protos", RULES), ("late.protos", "\n\n1.half")];
        let mut engine = builder.asset_source(files).on_task_error(|_| ()).build()?;
        let main = engine.load("main.protos")?;
        let [hit, wait, kept] = ["hit", "wait", "kept"].map(|name| engine.get::<Function>(&main, name).unwrap());
        let failure_of_hit = |engine: &mut Engine| {
            (0..50).for_each(|n| engine.call(&hit, (n,)).unwrap());
            places(engine.call::<()>(&hit, ((),)).unwrap_err())
        };
        assert_eq!(failure_of_hit(&mut engine), "règles du jeu:1 < main:3");
        let waiting = engine.spawn(&wait, ())?;
        engine.tick(0.0)?;

        // Only the callee moves, which machine code has inlined.
        assert!(engine.reload("règles du jeu.protos", format!("\u{feff}// a\r\n\r\n{RULES}")).is_applied());
        assert_eq!(failure_of_hit(&mut engine), "règles du jeu:3 < main:3");
        assert_eq!(places(engine.call::<()>(&kept, ()).unwrap_err()), "règles du jeu:3 < règles du jeu:4");

        // A refused edit moves nothing.
        let refused = engine.reload("main.protos", format!("\n{MAIN}more: import(\"./late.protos\")"));
        assert_eq!(places(refused.error().unwrap().clone()), "late:3 < main:10");
        assert_eq!(failure_of_hit(&mut engine), "règles du jeu:3 < main:3");

        // The frame that waits is still running the old text.
        assert!(engine.reload("main.protos", format!("{}{MAIN}", "\r".repeat(10))).is_applied());
        engine.tick(0.0)?;
        assert_eq!(places(waiting.outcome().unwrap().unwrap_err()), "règles du jeu:3 < main:13 < main:6");
    }
    Ok(())
}
