fn build(depth) {
    if depth == 0 { [(), ()] } else { [build(depth - 1), build(depth - 1)] }
}

// A method, because an argument would be a deep copy.
fn count_nodes() {
    if this == () { 0 } else { 1 + this[0].count_nodes() + this[1].count_nodes() }
}

let kept = build(14);
let total = 0;
for depth in range(4, 13, 4) {
    for round in 0..(1 << (16 - depth)) { total += build(depth).count_nodes(); }
}
total + kept.count_nodes()
