//! The ways that a script can be run.

use std::fmt::Debug;

use protos::{Builder, Engine, JitStress, OnError, Stress};
use protos_std_math::StdMath;

use crate::printed::Printed;

#[derive(Clone, Copy, Debug)]
pub struct Tier(pub Option<JitStress>, pub Option<Stress>);

impl Tier {
    pub const INTERPRETED: Tier = Tier(None, None);
    pub const EAGER: Tier = Tier(Some(JitStress::Eager), None);
    pub const COMPILED: [Tier; 4] = [
        Tier::EAGER,
        Tier(Some(JitStress::Exits), None),
        Tier(Some(JitStress::Eager), Some(Stress::Full)),
        Tier(Some(JitStress::Exits), Some(Stress::Incremental)),
    ];

    pub fn builder(self) -> Builder {
        let builder = Engine::builder().on_error(OnError::Continue).jit(self.0.is_some());
        let builder = builder.jit_log(std::env::var_os("JIT_LOG").is_some());
        self.1.into_iter().fold(self.0.into_iter().fold(builder, Builder::jit_stress), Builder::collector_stress)
    }
}

/// What `program` prints, and then the report of its failure.
pub fn trace(builder: Builder, program: &str) -> String {
    let printed = Printed::default();
    let mut engine = builder.output(printed.clone()).build().unwrap();
    engine.register_provider::<StdMath>().unwrap();
    let failure = engine.run_source("program", program).err();
    printed.text() + &failure.map(|error| error.to_string()).unwrap_or_default()
}

/// What `run` answers in the interpreter, which it must answer in every other tier too.
#[track_caller]
pub fn agreed<T: PartialEq + Debug>(run: impl Fn(Builder) -> T) -> T {
    let expected = run(Tier::INTERPRETED.builder());
    for tier in Tier::COMPILED {
        assert_eq!(run(tier.builder()), expected, "in {tier:?}");
    }
    expected
}

/// Checks the lines that `program` prints in every tier, with `|` between them.
#[track_caller]
pub fn assert_prints(program: &str, expected: &str) {
    assert_eq!(agreed(|builder| trace(builder, program)).lines().collect::<Vec<_>>().join("|"), expected);
}
