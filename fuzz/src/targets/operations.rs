//! The targets whose input is a list of operations, each on the results of the earlier ones.
//!
//! A send picks among the selectors that its receiver has, so few bytes are wasted on `SlotNotFound`.

use std::slice::Iter;
use std::sync::LazyLock;

use fastrand::Rng;
use protos::{Engine, Function, Serde, Threads, Value};

use crate::forms;
use crate::sandbox::{self, Transcript};
use crate::shared::audit;

const MOST_OPERATIONS: usize = 24;
/// Has the operations printed, to explain a finding.
static IS_TRACED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("FUZZ_TRACE").is_some());

struct Session<'a> {
    engine: Engine,
    transcript: Transcript,
    input: Iter<'a, u8>,
    values: Vec<Value>,
}

impl Session<'_> {
    fn play(input: &[u8]) -> Session<'_> {
        let builder = sandbox::interpreter(input.len()).app_module("app:transfer", include_str!("transfer.protos"));
        let (mut engine, transcript) = sandbox::build(builder);
        let values = vec![engine.new_value(()).unwrap()];
        let mut session = Session { engine, transcript, input: input.iter(), values };
        for _ in 0..MOST_OPERATIONS {
            match session.input.next().map(|operation| operation % 16) {
                None => break,
                Some(0) => _ = session.transcript.note(session.engine.tick(0.5)),
                Some(1..7) => _ = session.form(),
                Some(_) => _ = session.send(),
            }
        }
        session
    }

    fn byte(&mut self) -> usize {
        self.input.next().map_or(0, |&byte| byte.into())
    }

    /// The number of a recent value.
    fn earlier(&mut self) -> usize {
        self.values.len() - 1 - self.byte() % self.values.len()
    }

    fn operand(&mut self) -> usize {
        if self.byte().is_multiple_of(2) { self.earlier() } else { self.form().unwrap_or(0) }
    }

    fn form(&mut self) -> Option<usize> {
        let form = forms::ALL[self.byte() * forms::ALL.len() / 256];
        let holes = ["$a", "$b", "$c"].map(|hole| if form.contains(hole) { self.earlier() } else { 0 });
        self.trace(|| forms::fill(form, |hole| format!("v{}", holes[hole as usize - 'a' as usize])));
        let text = format!("(a, b, c) => {}", forms::fill(form, String::from));
        let function: Function = self.transcript.note(self.engine.eval_as(text))?;
        let result = self.engine.call(function, holes.map(|hole| &self.values[hole]));
        self.keep(result)
    }

    fn send(&mut self) -> Option<usize> {
        let receiver = self.operand();
        let selectors = self.selectors(receiver);
        let selector = selectors.get(self.byte() % selectors.len().max(1))?;
        let arguments: Vec<usize> = (0..[0, 1, 1, 1, 2, 2, 3, 4][self.byte() % 8]).map(|_| self.operand()).collect();
        self.trace(|| format!("v{receiver}.{selector}(values {arguments:?})"));
        let arguments: Vec<&Value> = arguments.iter().map(|&number| &self.values[number]).collect();
        let result = self.engine.send(&self.values[receiver], &**selector, arguments);
        self.keep(result)
    }

    /// Its own and its ancestors'.
    fn selectors(&mut self, receiver: usize) -> Vec<String> {
        let (mut selectors, mut holder) = (Vec::new(), Ok(self.values[receiver].clone()));
        for _ in 0..5 {
            let Ok(value) = holder else { break };
            selectors.extend(self.engine.send::<Vec<String>>(&value, "slotNames", ()).unwrap_or_default());
            holder = self.engine.send(&value, "parent", ());
        }
        selectors
    }

    fn keep(&mut self, result: protos::Result<Value>) -> Option<usize> {
        self.values.push(self.transcript.note(result)?);
        Some(self.values.len() - 1)
    }

    fn trace(&self, operation: impl FnOnce() -> String) {
        if *IS_TRACED {
            eprintln!("v{}: {}", self.values.len(), operation());
        }
    }
}

pub fn send(input: &[u8]) {
    Session::play(input);
}

/// Copies what the operations made in every way that there is; or, for one input in eight, plays with mailboxes.
pub fn transfer(input: &[u8]) {
    if let [0..32, steps @ ..] = input {
        let steps = steps.chunks_exact(2).map(|step| [step[0] % 100, step[1] & 3, step[1] >> 6]).collect();
        return audit::play(Engine::builder().jit(false).threads(Threads::Inline).on_task_error(drop), steps).unwrap();
    }
    let Session { mut engine, values, .. } = Session::play(input);
    let Ok(checks) = engine.load("app:transfer") else { return };
    let all = engine.new_value(&values).unwrap();
    for value in values.iter().rev().take(2).chain([&all]) {
        _ = engine.convert::<Serde<serde_json::Value>>(value);
        // It may pass a limit, or meet a module that the operations have spoiled.
        let copies = engine.send::<Vec<(String, String, String)>>(&checks, "copies", (value,));
        for (way, original, copy) in copies.unwrap_or_default() {
            // `copy` keeps modules as they are, so a cycle through one closes on the original.
            let may_differ = way == "copy" && original.contains("<cycle>");
            assert!(may_differ || original == copy, "{way} changed a value:\n{original}\n{copy}");
        }
    }
}

pub fn seeds(_: &[String]) -> Vec<Vec<u8>> {
    let mut rng = Rng::with_seed(0);
    (0..2000).map(|_| (0..rng.usize(4..48)).map(|_| rng.u8(..)).collect()).collect()
}
