// Appending in place is faster than joining.
fn report(names, round) {
    let text = "";
    for i in 0..1000 {
        if i > 0 { text += "\n"; }
        text += `${names[i % 5]} #${i + round} has ${i * round % 997} hp`;
    }
    text
}

let names = ["goblin", "orc", "dragon", "bat", "skeleton"];
let total = 0;
for round in 0..150 {
    let text = report(names, round);
    total += text.len() + text.index_of(" #502 ");
}
total
