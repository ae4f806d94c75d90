// Rhai's maps take only string keys.
let entries = #{};
let seed = 1;
let total = 0;
for i in 0..850000 {
    seed = seed * 48271 % 2147483647;
    let key = (seed % 20000 * 1009).to_string();
    let value = entries.remove(key);
    if value != () { total += value; } else { entries[key] = i % 100; }
}
for key in entries.keys() { total += parse_int(key) % 7 + entries[key]; }
total
