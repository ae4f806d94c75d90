fn body(x, y, z, vx, vy, vz, mass) {
    #{ x: x, y: y, z: z, vx: vx, vy: vy, vz: vz, mass: mass }
}

// A method of the array, because an argument would be a copy.
fn advance(dt) {
    let count = this.len();
    for i in 0..count {
        let x = this[i].x; let y = this[i].y; let z = this[i].z; let mass = this[i].mass;
        let vx = this[i].vx; let vy = this[i].vy; let vz = this[i].vz;
        for j in (i + 1)..count {
            let dx = x - this[j].x; let dy = y - this[j].y; let dz = z - this[j].z;
            let squared = dx * dx + dy * dy + dz * dz;
            let scale = dt / (squared * sqrt(squared));
            let pull = this[j].mass * scale;
            vx -= dx * pull;
            vy -= dy * pull;
            vz -= dz * pull;
            let push = mass * scale;
            this[j].vx += dx * push;
            this[j].vy += dy * push;
            this[j].vz += dz * push;
        }
        this[i].vx = vx; this[i].vy = vy; this[i].vz = vz;
        this[i].x = x + dt * vx;
        this[i].y = y + dt * vy;
        this[i].z = z + dt * vz;
    }
}

let bodies = [
    body(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 39.47),
    body(4.84, -1.16, -0.10, 0.606, 2.81, -0.02, 0.037),
    body(8.34, 4.12, -0.40, -1.01, 1.82, 0.008, 0.011),
    body(12.89, -15.11, -0.22, 1.08, 0.868, -0.01, 0.0017),
    body(15.37, -25.91, 0.179, 0.979, 0.594, -0.034, 0.002),
];
for step in 0..42000 { bodies.advance(0.01); }
let sum = 0.0;
for b in bodies { sum = sum + b.x + b.y + b.z; }
(sum * 1000000.0).floor().to_int()
