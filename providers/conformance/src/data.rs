//! Serde types of every shape.

use std::collections::BTreeMap;

use protos::{Serde, protos_module};
use serde::{Deserialize, Serialize};

use crate::Kit;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item<'a> {
    name: &'a str,
    stack_size: u8,
    #[serde(default)]
    tags: Vec<String>,
    owner: Option<char>,
}

#[derive(Serialize, Deserialize)]
struct Marker;

#[derive(Serialize, Deserialize)]
struct Metres(f32);

#[derive(Serialize, Deserialize)]
struct Pair(i128, bool);

#[derive(Serialize, Deserialize)]
enum Form {
    Plain,
    Marked(Marker),
    Length(Metres),
    Pair(Pair),
    Tuple(u8, String),
    Record { low: u64 },
    Table(BTreeMap<i32, Vec<Form>>),
    Tagged(Tagged),
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged {
    Hit {
        damage: u32,
        #[serde(flatten)]
        others: BTreeMap<String, Tree>,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Tree {
    Flag(bool),
    Whole(i64),
    Real(f64),
    Text(String),
    Branches(Vec<Tree>),
}

#[protos_module("kit:all")]
impl Kit {
    fn item(item: Serde<Item<'_>>) -> Serde<Item<'_>> {
        item
    }

    fn form(form: Serde<Form>) -> Serde<Form> {
        form
    }

    fn tree(tree: Serde<Tree>) -> Serde<Tree> {
        tree
    }
}
