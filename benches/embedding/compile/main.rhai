// Rules for monster $N.
fn spawn$N(level) {
    #{
        name: "monster $N",
        health: 40 + level * $N,
        armour: level % 5,
        speed: 1.5,
        loot: [level, $N, 7],
    }
}

fn damage$N(monster, power, critical) {
    let amount = power - monster.armour;
    if critical && amount > 0 {
        amount *= 2;
    } else {
        amount += 1;
    }
    if amount > monster.health {
        return monster.health;
    }
    amount
}

fn loot_value$N(monster, bonus) {
    let total = 0;
    for item in monster.loot {
        if item % 2 == 0 || item > 100 {
            total += item * bonus;
        }
    }
    total
}

fn turns_to_defeat$N(monster, power) {
    let health = monster.health;
    let turns = 0;
    while health > 0 && turns < 4 {
        health -= damage$N(monster, power, turns == 2);
        turns += 1;
    }
    turns
}

fn exercise$N() {
    let monster = spawn$N(3);
    let turns = turns_to_defeat$N(monster, 25);
    turns + loot_value$N(monster, 2) + monster.health
}

