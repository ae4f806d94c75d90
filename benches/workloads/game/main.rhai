// Rhai's objects are values, so units refer to each other by index, and
// whatever touches two of them is a method of the world.
const CELLS = 16;
const CELL_SIZE = 16.0;
const EDGE = 255.0;
const SIGHT = 16.0;

fn length(dx, dy) { sqrt(dx * dx + dy * dy) + 0.001 }

fn cell_of(coordinate) { (coordinate / global::CELL_SIZE).to_int() }

fn new_unit(role, team) {
    role + #{
        team: team, x: 0.0, y: 0.0, heading_x: 0.0, heading_y: 0.0,
        hp: 0, timer: 0, cooldown: 0, state: "dead", target: -1,
    }
}

// Methods of a unit.

fn step(dx, dy, effort) {
    let step = this.speed * effort;
    this.x = min(max(this.x + dx * step, 0.0), global::EDGE);
    this.y = min(max(this.y + dy * step, 0.0), global::EDGE);
}

fn follow_heading(effort) { this.step(this.heading_x, this.heading_y, effort); }

fn count_down() {
    this.timer -= 1;
    this.timer <= 0
}

// Methods of the world.

fn random(bound) {
    this.seed = this.seed * 48271 % 2147483647;
    this.seed % bound
}

fn emit(kind, source, target, amount) {
    this.events.push(#{ kind: kind, source: source, target: target, amount: amount });
}

fn distance(a, b) { length(this.units[b].x - this.units[a].x, this.units[b].y - this.units[a].y) }

fn wants(id, other) {
    let hp = this.units[other].hp;
    let allied = this.units[other].team == this.units[id].team;
    if this.units[id].role == "healer" {
        allied && other != id && hp > 0 && hp < this.units[other].max_hp
    } else {
        !allied && hp > 0
    }
}

fn rebuild_grid() {
    this.cells.clear();
    this.cells.pad(global::CELLS * global::CELLS, []);
    for id in 0..this.units.len() {
        if this.units[id].hp > 0 {
            let cell = cell_of(this.units[id].y) * global::CELLS + cell_of(this.units[id].x);
            this.cells[cell].push(id);
        }
    }
}

fn nearest_target(id) {
    let cells = global::CELLS;
    let x = this.units[id].x;
    let y = this.units[id].y;
    let column = cell_of(x);
    let row = cell_of(y);
    let nearest = -1;
    let best = global::SIGHT * global::SIGHT;
    for r in max(row - 1, 0)..min(row + 2, cells) {
        for c in max(column - 1, 0)..min(column + 2, cells) {
            for other in this.cells[r * cells + c] {
                let dx = this.units[other].x - x;
                let dy = this.units[other].y - y;
                let squared = dx * dx + dy * dy;
                if squared < best && this.wants(id, other) {
                    best = squared;
                    nearest = other;
                }
            }
        }
    }
    nearest
}

fn wander(id) {
    if this.units[id].count_down() {
        this.units[id].heading_x = (this.random(201) - 100) / 100.0;
        this.units[id].heading_y = (this.random(201) - 100) / 100.0;
        this.units[id].timer = 10 + this.random(20);
    }
    this.units[id].follow_heading(0.5);
    let target = this.nearest_target(id);
    this.units[id].target = target;
    if target >= 0 { this.units[id].state = "chasing"; }
}

fn chase(id) {
    let target = this.units[id].target;
    let dx = this.units[target].x - this.units[id].x;
    let dy = this.units[target].y - this.units[id].y;
    let gap = length(dx, dy);
    if !this.wants(id, target) || gap > global::SIGHT * 2.0 {
        this.units[id].state = "wandering";
    } else if gap <= this.units[id].reach {
        this.units[id].state = "acting";
    } else {
        this.units[id].step(dx / gap, dy / gap, 1.0);
    }
}

fn act(id) {
    let target = this.units[id].target;
    if !this.wants(id, target) {
        this.units[id].state = "wandering";
    } else if this.distance(id, target) > this.units[id].reach {
        this.units[id].state = "chasing";
    } else if this.units[id].cooldown == 0 {
        switch this.units[id].role {
            "soldier" => this.emit("damage", id, target, 8 + this.random(8)),
            "archer" => this.arrows.push(
                #{ x: this.units[id].x, y: this.units[id].y, source: id, target: target, life: 10 }
            ),
            "healer" => this.emit("heal", id, target, 6),
        }
        this.units[id].cooldown = this.units[id].reload;
    }
}

fn flee(id) {
    this.units[id].follow_heading(1.5);
    if this.units[id].count_down() { this.units[id].state = "wandering"; }
}

fn await_respawn(id) {
    if this.units[id].count_down() {
        this.units[id].x = this.random(2550) / 10.0;
        this.units[id].y = this.random(2550) / 10.0;
        this.units[id].hp = this.units[id].max_hp;
        this.units[id].state = "wandering";
    }
}

fn fly_arrows() {
    let arrows = this.arrows;
    this.arrows = [];
    for arrow in arrows {
        let dx = this.units[arrow.target].x - arrow.x;
        let dy = this.units[arrow.target].y - arrow.y;
        let gap = length(dx, dy);
        if gap < 2.0 {
            this.emit("damage", arrow.source, arrow.target, 10);
            continue;
        }
        arrow.x += dx / gap * 2.0;
        arrow.y += dy / gap * 2.0;
        arrow.life -= 1;
        if arrow.life > 0 { this.arrows.push(arrow); }
    }
}

fn on_damage(source, target, amount) {
    if this.units[target].hp <= 0 { return; }
    let hp = this.units[target].hp - amount;
    let max_hp = this.units[target].max_hp;
    this.units[target].hp = hp;
    if hp <= 0 {
        this.emit("death", source, target, max_hp);
    } else if hp * 4 < max_hp && this.units[target].state != "fleeing" {
        let gap = this.distance(source, target);
        this.units[target].heading_x = (this.units[target].x - this.units[source].x) / gap;
        this.units[target].heading_y = (this.units[target].y - this.units[source].y) / gap;
        this.units[target].timer = 15;
        this.units[target].state = "fleeing";
    }
}

fn on_heal(source, target, amount) {
    let hp = this.units[target].hp;
    if hp > 0 { this.units[target].hp = min(hp + amount, this.units[target].max_hp); }
}

fn on_death(source, target, amount) {
    this.units[target].hp = 0;
    this.units[target].timer = 30;
    this.units[target].state = "dead";
    let team = this.units[source].team;
    this.score[team] += amount;
}

fn tick() {
    this.rebuild_grid();
    for id in 0..this.units.len() {
        if this.units[id].cooldown > 0 { this.units[id].cooldown -= 1; }
        switch this.units[id].state {
            "wandering" => this.wander(id),
            "chasing" => this.chase(id),
            "acting" => this.act(id),
            "fleeing" => this.flee(id),
            "dead" => this.await_respawn(id),
        }
    }
    this.fly_arrows();
    while !this.events.is_empty() {
        let events = this.events;
        this.events = [];
        for event in events {
            let listener = this.listeners[event.kind];
            this.call(listener, event.source, event.target, event.amount);
        }
    }
}

let world = #{
    seed: 1, units: [], arrows: [], events: [], cells: [], score: [0, 0],
    listeners: #{ damage: Fn("on_damage"), heal: Fn("on_heal"), death: Fn("on_death") },
};
let soldier = #{ role: "soldier", max_hp: 100, speed: 1.25, reach: 2.0, reload: 4 };
let archer = #{ role: "archer", max_hp: 60, speed: 1.0, reach: 12.0, reload: 6 };
let healer = #{ role: "healer", max_hp: 50, speed: 1.5, reach: 5.0, reload: 5 };
let roles = [soldier, soldier, archer, archer, healer];
for i in 0..300 { world.units.push(new_unit(roles[i % 5], i % 2)); }
for frame in 0..250 { world.tick(); }

let checksum = world.score[0] * 3 + world.score[1];
for unit in world.units {
    checksum = (checksum * 31 + (unit.x * 16.0 + unit.y).to_int() + unit.hp) % 1000003;
}
checksum
