let words = [];
for i in 0..5000 { words.push(`word${i * 7}`); }
let seed = 1;
let total = 0;
for round in 0..52 {
    let counts = #{};
    for i in 0..12000 {
        seed = seed * 48271 % 2147483647;
        let word = words[seed % 5000];
        counts[word] = (counts[word] ?? 0) + 1;
    }
    for word in words {
        let count = counts[word];
        if count != () { total += count * word.len(); }
    }
}
total
