//! Awkward values, and the ways to combine values. Each is one expression, with the holes `$a`, `$b` and `$c`.

use std::sync::LazyLock;

pub static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| include_str!("forms.txt").lines().collect());

pub fn fill(form: &str, mut hole: impl FnMut(char) -> String) -> String {
    let mut text = String::new();
    let mut rest = form.chars().peekable();
    while let Some(character) = rest.next() {
        match rest.next_if(|&name| character == '$' && matches!(name, 'a'..='c')) {
            Some(name) => text += &hole(name),
            None => text.push(character),
        }
    }
    text
}
