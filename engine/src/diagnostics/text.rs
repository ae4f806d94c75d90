//! Users' text made fit for a terminal: short, on one line, and with no control characters.

const LONGEST_NAME: usize = 60;
const LONGEST_LINE: usize = 500;

pub fn name(text: &str) -> String {
    escaped(text, LONGEST_NAME)
}

pub fn line(text: &str) -> String {
    escaped(text, LONGEST_LINE)
}

fn escaped(text: &str, most_scalars: usize) -> String {
    let mut shown = String::new();
    let mut scalars = text.chars();
    for scalar in scalars.by_ref().take(most_scalars) {
        if is_control(scalar) { shown.extend(scalar.escape_default()) } else { shown.push(scalar) }
    }
    if scalars.next().is_some() {
        shown.push_str("...");
    }
    shown
}

/// Whether `scalar` moves the cursor, starts an escape sequence, or reorders the text around it.
fn is_control(scalar: char) -> bool {
    scalar.is_control() || matches!(scalar, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A whole report, with a visible mark for each control character, so that carets still line up.
pub fn report(text: &str) -> String {
    text.replace(|scalar| scalar != '\n' && is_control(scalar), "\u{fffd}")
}
