//! Numbers, vectors, and their texts.

use qcvm_world::global;

use super::Probe;
use crate::support::stage::Stage;
use crate::support::{assert_near, vector};

checks! {
    axes: "makevectors",
    random: "random",
    normalize: "normalize",
    length: "vlen",
    yaw: "vectoyaw",
    angles: "vectoangles",
    round: "rint",
    floor: "floor",
    ceiling: "ceil",
    absolute: "fabs",
    float_text: "ftos",
    vector_text: "vtos",
}

fn axes(probe: &mut Probe, stage: &mut Stage) {
    for (angles, expected) in [
        (
            "0 90 0",
            [vector(0, 1, 0), vector(1, 0, 0), vector(0, 0, 1)],
        ),
        (
            "90 0 0",
            [vector(0, 0, -1), vector(0, -1, 0), vector(1, 0, 0)],
        ),
        (
            "0 0 90",
            [vector(1, 0, 0), vector(0, 0, -1), vector(0, -1, 0)],
        ),
    ] {
        probe.call(stage, angles);
        for (key, axis) in [global::FORWARD, global::RIGHT, global::UP]
            .into_iter()
            .zip(expected)
        {
            assert_near(stage.global(key), axis);
        }
    }
}

fn random(probe: &mut Probe, stage: &mut Stage) {
    // The well-known start of Microsoft's `rand` from seed 0.
    for draw in [38.0, 7719.0, 21238.0] {
        assert_eq!(probe.call(stage, "").parse(), Ok(draw / 32767_f32));
    }
}

fn normalize(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("3 0 -4", "0.6 0 -0.8"), ("0 0 0", "0 0 0")]);
}

fn length(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("2 -3 6", "7"), ("0 0 0", "0")]);
}

fn yaw(probe: &mut Probe, stage: &mut Stage) {
    // 26.57 degrees is cut towards zero, before a negative angle is wrapped.
    probe.gives(
        stage,
        &[
            ("2 1 9", "26"),
            ("2 -1 0", "334"),
            ("-1 0 0", "180"),
            ("0 0 5", "0"),
        ],
    );
}

fn angles(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("3 4 10", "63 53 0"), ("2 0 -1", "334 0 0")]);
    probe.gives(stage, &[("0 0 1", "90 0 0"), ("0 0 0", "270 0 0")]);
}

fn round(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(
        stage,
        &[("2.5", "3"), ("-2.5", "-3"), ("2.4", "2"), ("-0.4", "0")],
    );
}

fn floor(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("2.9", "2"), ("-2.1", "-3")]);
}

fn ceiling(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("2.1", "3"), ("-2.9", "-2"), ("-0.5", "-0")]);
}

fn absolute(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("-2.5", "2.5"), ("3", "3"), ("-0", "0")]);
}

fn float_text(probe: &mut Probe, stage: &mut Stage) {
    // Fractions are printed as by `%5.1f`, which rounds an exact half to even.
    probe.gives(
        stage,
        &[
            ("-12", r#""-12""#),
            ("1.25", r#""  1.2""#),
            ("1234.56", r#""1234.6""#),
        ],
    );
}

fn vector_text(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(stage, &[("1 -2.5 1000", r#""'  1.0  -2.5 1000.0'""#)]);
}
