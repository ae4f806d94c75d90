//! What a provider tells the engine counts against its limits.

use crate::support::{WAYS, builder, check_on};

#[test]
fn a_function_pays_for_its_work() {
    for way in WAYS {
        let toil = |units| format!(r#"caught(() => import("kit:limits").toil({units}))"#);
        let refusal = "Limit: the script has run past the limit of 10000 units of `fuel`";
        check_on(&mut way.engine(builder().fuel(10_000)), &[(&toil(9_000), "null"), (&toil(10_000), refusal)]);
    }
}

#[test]
fn what_a_value_owns_counts_while_it_lives() {
    for way in WAYS {
        let images = |kept| {
            format!(
                r#"all: List(); for(i, 0, 100) {{ all.add(import("kit:limits").image(64)); if(i >= {kept}) {{ all.removeLast() }} }}"#
            )
        };
        let refusal = "Limit: memory has run past the limit of 1 MiB (`max_memory`)";
        check_on(&mut way.engine(builder().max_memory(1 << 20)), &[(&images(4), "null"), (&images(100), refusal)]);
    }
}
