-- Rules for monster $N.
function spawn$N(level)
    return {
        name = "monster $N",
        health = 40 + level * $N,
        armour = level % 5,
        speed = 1.5,
        loot = { level, $N, 7 },
    }
end

function damage$N(monster, power, critical)
    local amount = power - monster.armour
    if critical and amount > 0 then
        amount = amount * 2
    else
        amount = amount + 1
    end
    if amount > monster.health then
        return monster.health
    end
    return amount
end

function lootValue$N(monster, bonus)
    local total = 0
    for _, item in ipairs(monster.loot) do
        if item % 2 == 0 or item > 100 then
            total = total + item * bonus
        end
    end
    return total
end

function turnsToDefeat$N(monster, power)
    local health = monster.health
    local turns = 0
    while health > 0 and turns < 4 do
        health = health - damage$N(monster, power, turns == 2)
        turns = turns + 1
    end
    return turns
end

function exercise$N()
    local monster = spawn$N(3)
    local turns = turnsToDefeat$N(monster, 25)
    return turns + lootValue$N(monster, 2) + monster.health
end

