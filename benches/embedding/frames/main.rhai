let entities = [];
for i in 0..500000 { entities.push(#{ x: i % 100, y: i % 7 }); }
let recent = [];
recent.pad(64, ());
let cursor = 0;

fn frame() {
    let first = cursor;
    let sum = 0;
    for i in 0..5000 {
        let at = first + i;
        let moved = #{ x: entities[at].x + 1, y: entities[at].y };
        entities[at].x = moved.x;
        sum += moved.x + moved.y;
        recent[i % 64] = take(moved);
    }
    cursor = (first + 5000) % 500000;
    sum
}
