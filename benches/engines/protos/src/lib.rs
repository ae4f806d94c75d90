//! The natives that the scripts call. The binary links them in, and also loads them as a shared library.

use bench_harness::Item;
use protos::{Context, Function, HostType, Serde, protos_methods, protos_module};

#[derive(HostType)]
struct Body {
    #[protos(get, set)]
    x: i64,
    speed: i64,
}

#[protos_methods]
impl Body {
    fn speed(&self) -> i64 {
        self.speed
    }

    fn advance(&mut self, step: i64) {
        self.x += step;
    }
}

#[derive(Default)]
pub struct Natives;

#[protos_module("bench:natives")]
impl Natives {
    fn add(a: i64, b: i64) -> i64 {
        a + b
    }

    fn body() -> Body {
        Body { x: 1, speed: 3 }
    }

    fn text(size: usize) -> String {
        "a".repeat(size)
    }

    fn echo_text(text: &str) -> &str {
        text
    }

    fn floats(size: usize) -> Vec<f64> {
        vec![0.5; size]
    }

    fn echo_floats(floats: Vec<f64>) -> Vec<f64> {
        floats
    }

    fn items(size: usize) -> Serde<Vec<Item>> {
        Serde(Item::many(size))
    }

    fn restock(item: Serde<Item>) -> Serde<Item> {
        Serde(item.0.restocked())
    }

    fn restock_all(items: Serde<Vec<Item>>) -> Serde<Vec<Item>> {
        Serde(items.0.into_iter().map(Item::restocked).collect())
    }

    fn sum_of(cx: &mut Context, term: Function, count: i64) -> protos::Result<i64> {
        (1..=count).map(|n| cx.call::<i64>(&term, (n,))).sum()
    }
}

protos::export_providers!(Natives);
