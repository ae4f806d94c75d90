//! Parameters, results and failures.

use std::collections::BTreeMap;

use protos::{BigInt, Bytes, Engine, Function, Number, Object, Value, Vec2, Vec3, protos_module};

use crate::{Kit, crash};

/// Everything at once.
#[protos_module("kit:all")]
impl Kit {
    /// A constant.
    const NAME: &str = "kit";

    /// Greets someone.
    ///
    /// Politely.
    fn greet(name: &str, title: Option<&str>, #[protos(default = 1)] repeat_count: usize) -> String {
        format!("{}{name}!", title.unwrap_or_default()).repeat(repeat_count)
    }

    #[protos(named)]
    fn area(width: i64, height: i64) -> i64 {
        width * height
    }

    fn fallback(first: Option<i64>, second: i64, #[protos(default = Some(9))] third: Option<i64>) -> [Option<i64>; 3] {
        [first, Some(second), third]
    }

    fn sum(first: i64, #[protos(rest)] others: Vec<i64>) -> i64 {
        first + others.iter().sum::<i64>()
    }

    fn lengths(#[protos(rest)] texts: Vec<String>) -> usize {
        texts.iter().map(String::len).sum()
    }

    fn scalars(all: (bool, u8, i128, BigInt, f32, char, Number)) -> (bool, u8, i128, BigInt, f32, char, Number) {
        all
    }

    fn handles(all: (Value, Object, Function)) -> (Value, Object, Function) {
        all
    }

    fn table(table: BTreeMap<String, Vec<Option<f64>>>) -> BTreeMap<String, Vec<Option<f64>>> {
        table
    }

    fn cells(rows: &[Vec<u64>]) -> usize {
        rows.iter().map(Vec::len).sum()
    }

    fn reversed(mut bytes: Bytes) -> Bytes {
        bytes.0.reverse();
        bytes
    }

    fn lift(flat: Vec2, z: f32) -> Vec3 {
        flat.extend(z)
    }

    fn flat(x: f32, y: f32) -> Vec2 {
        Vec2::new(x, y)
    }

    fn parse(text: &str) -> Result<u8, std::num::ParseIntError> {
        text.parse()
    }

    fn explode(&mut self) {
        crash("boom")
    }

    fn bump(&mut self) -> u32 {
        self.count += 1;
        self.count
    }

    /// A value of an engine that the provider made itself.
    fn stranger() -> protos::Result<Value> {
        Engine::new().eval("[1]")
    }
}
