//! `math:vector`.

use protos::{Engine, Function, Vec3, glam};
use protos_std_math::{Quat, StdMath};

use crate::{eval, refuses, shows};

#[track_caller]
fn is_near(cases: &[(&str, &str)]) {
    for (script, expected) in cases {
        let setup = "x: vec3(1, 0, 0); y: vec3(0, 1, 0); z: vec3(0, 0, 1); right: M.PI / 2
                     q: quat.fromAxisAngle(z * 3, right); m: mat4.compose(vec3(1, 2, 3), q, vec3(2, 2, 2))";
        let distance: f64 = eval(&format!("{setup}; ({script}).distance({expected})")).unwrap();
        assert!(distance < 1e-5, "{script} is {distance} from {expected}");
    }
}

#[test]
fn vectors_take_any_real_numbers() {
    shows(&[
        ("[vec2(1, 1 / 2), V.vec3(1, 2.5, -3)]", "[vec2(1.0, 0.5), vec3(1.0, 2.5, -3.0)]"),
        ("2 * vec2(1, 2) - vec2(1, 1) / 2", "vec2(1.5, 3.5)"),
        ("%{ vec2(0, 1): \"found\" }[vec2(-0.0, 1)]", "found"),
        ("[vec2(3, 4).length(), vec2(1, 0).cross(vec2(0, 2)), vec2(-2, 0).angle() > 3.14]", "[5.0, 2.0, true]"),
        ("[vec2(6, 8).clampLength(5), vec2(0, 0).clampLength(0)]", "[vec2(3.0, 4.0), vec2(0.0, 0.0)]"),
        ("vec3(-1, 5, 1).clamp(vec3(0, 0, 0), vec3(2, 2, 2))", "vec3(0.0, 2.0, 1.0)"),
    ]);
    is_near(&[
        ("V.polar(right, 2)", "vec2(0, 2)"),
        ("V.polar(0)", "vec2(1, 0)"),
        ("vec2(2, 1).rotated(right)", "vec2(-1, 2)"),
        ("vec2(2, 1).perpendicular()", "vec2(-1, 2)"),
    ]);
}

#[test]
fn vector_arithmetic_allocates_nothing() -> protos::Result<()> {
    let mut engine = Engine::new();
    engine.register_provider::<StdMath>()?;
    let run: Function = engine.eval_as(
        r#"vec3: import("math:vector").vec3
           (n) => { v: vec3(0, 0, 0); for(i, 0, n) { v = (v + vec3(i, v.x, 1) * 2).normalized().lerp(v, 0.5) } }"#,
    )?;
    engine.call::<()>(&run, (10,))?;
    let before = engine.memory_used();
    engine.call::<()>(&run, (1000,))?;
    assert_eq!(engine.memory_used(), before);
    Ok(())
}

#[test]
fn quats_turn() {
    is_near(&[
        ("q * x", "y"),
        ("q * q * x", "-x"),
        ("quat.fromAxisAngle(x, right) * q * x", "z"),
        ("q.inverse() * y", "x"),
        ("quat(0, 0, 2, 2).inverse() * quat(0, 0, 2, 2) * x", "x"),
        ("quat(0, 0, 2, 2).normalized() * x", "y"),
        ("quat.IDENTITY.slerp(q, 0.5) * x", "(x + y).normalized()"),
        ("quat.between(x * 2, z * 5) * x", "z"),
        ("quat.fromEuler(right, right, 0) * y", "x"),
        ("vec3(...quat.fromEuler(0.1, 0.2, 0.3).toEuler())", "vec3(0.1, 0.2, 0.3)"),
        ("vec3(q.angleTo(quat.IDENTITY), q.length(), q.dot(q))", "vec3(right, 1, 1)"),
    ]);
}

#[test]
fn matrices_transform() {
    is_near(&[
        ("m * x", "vec3(1, 4, 3)"),
        ("m.transformVector(x)", "y * 2"),
        ("m.inverse() * m * z", "z"),
        ("mat4.compose(scale: vec3(1, 2, 3)) * mat4.compose(y) * z", "vec3(0, 2, 3)"),
        ("mat4.compose(...m.decompose()) * x", "m * x"),
        ("vec3(m.at(1, 3), m.transpose().at(3, 2), m.determinant())", "vec3(2, 3, 8)"),
        ("mat4.lookAt(x * 5, x, y) * x", "z * -4"),
        ("mat4.perspective(right, 2, 1, 10) * vec3(20, 10, -10)", "vec3(1, 1, 1)"),
        ("mat4.orthographic(0, 4, 0, 2, 1, 3) * vec3(0, 1, -1)", "-x"),
    ]);
}

#[test]
fn quats_and_matrices_are_values() {
    shows(&[
        ("quat.IDENTITY", "quat{x: 0.0, y: 0.0, z: 0.0, w: 1.0}"),
        ("[%{ quat.IDENTITY: 1 }[quat(-0.0, 0, 0, 1)], %{ mat4.IDENTITY: 2 }[mat4.compose()]]", "[1, 2]"),
        (
            "m: mat4.compose(vec3(1, 2, 3)); [mat4(...m.toArray()) == m, m == mat4.IDENTITY, m == 1]",
            "[true, false, false]",
        ),
        ("((q) => q * q).parallel(quat(0, 0, 1, 0)).value().toArray()", "[0.0, 0.0, 0.0, -1.0]"),
    ]);
}

#[test]
fn a_host_trades_glam_types() -> protos::Result<()> {
    let mut engine = Engine::new();
    let twice: Function = engine.eval_as("(turn) => turn * turn")?;
    let turned: Quat = engine.call(&twice, (Quat(glam::Quat::from_rotation_z(std::f32::consts::FRAC_PI_4)),))?;
    assert!((turned.0 * Vec3::X).abs_diff_eq(Vec3::Y, 1e-6));
    Ok(())
}

#[test]
fn bad_arguments_are_named() {
    refuses(&[
        ("vec2(1, \"2\")", "argument `y` of `vec2`: expected a real Number, found a String"),
        ("vec3(1, 2, 3).angle()", "a Vec2"),
        ("vec2(1, 2).clampLength(-1)", "not negative"),
        ("quat.IDENTITY.x = 1", "read-only"),
        ("quat.IDENTITY * vec2(1, 2)", "expected a Vec3, found a Vec2"),
        ("quat.IDENTITY * mat4.IDENTITY", "expected a `quat`, found a `mat4`"),
        ("quat.fromAxisAngle(vec3(0, 0, 0), 1)", "argument `axis` of `fromAxisAngle`: its length is zero"),
        ("quat(0, 0, 0, 0).inverse()", "no inverse"),
        ("quat(0, 0, 0, 0).normalized()", "cannot normalize"),
        ("mat4(1, 2)", "takes 16 numbers"),
        ("mat4.IDENTITY.at(4, 0)", "none at 4, 0"),
        ("mat4.compose(scale: vec3(1, 0, 1)).inverse()", "no inverse"),
        ("mat4.compose(scale: vec3(1, 0, 1)).decompose()", "no inverse"),
        ("mat4.lookAt(vec3(0, 0, 0), vec3(0, 2, 0), vec3(0, 1, 0))", "straight above"),
        ("mat4.perspective(1, 1, 2, 2)", "`far` that is not `near`"),
        ("mat4.orthographic(0, 0, 0, 1, 0, 1)", "not flat"),
    ]);
}
