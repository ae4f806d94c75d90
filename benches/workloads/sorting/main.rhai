let seed = 1;
let checksum = 0;
for round in 0..16 {
    let players = [];
    for id in 0..5000 {
        seed = seed * 48271 % 2147483647;
        players.push(#{ id: id, score: seed });
    }
    players.sort(|a, b| a.score - b.score);
    for player in players { checksum = (checksum * 31 + player.id) % 1000003; }
}
checksum
