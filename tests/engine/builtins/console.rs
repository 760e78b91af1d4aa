//! Cvars, commands, errors and printing for developers.

use qcvm_world::{Event, Warning, global};

use super::Probe;
use crate::support::assert_fails;
use crate::support::stage::Stage;

checks! {
    read_cvar: "cvar",
    write_cvar: "cvar_set",
    command: "localcmd",
    change_level: "changelevel",
    debug_print: "dprint",
    error: "error",
    object_error: "objerror",
    stop: "break",
    list_entities: "eprint coredump",
    list_statements: "traceon traceoff",
    answered_with_zero: "ex_finaleFinished ex_CheckPlayerEXFlags ex_walkpathtogoal",
    unimplemented: "ex_draw_point ex_draw_line ex_draw_arrow ex_draw_ray ex_draw_circle
        ex_draw_bounds ex_draw_worldtext ex_draw_sphere ex_draw_cylinder
        ex_bot_movetopoint ex_bot_followentity",
}

fn read_cvar(probe: &mut Probe, stage: &mut Stage) {
    probe.gives(
        stage,
        &[
            ("sv_gravity", "800"),
            ("skill", "1"),
            ("registered", "1"),
            ("pr_checkextension", "0"),
        ],
    );
}

fn write_cvar(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "temp1, -2.5");
    probe.call(stage, "invented, 1");
    assert_eq!(
        [
            stage.cvars().value(b"temp1"),
            stage.cvars().value(b"invented")
        ],
        [Some(-2.5), None]
    );
}

fn command(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "temp1 ");
    probe.call(stage, "4\n");
    assert_eq!(
        stage.take_events()[0],
        Event::ServerCommand(b"temp1 ".into())
    );
    assert_eq!(stage.cvars().value(b"temp1"), Some(0.0));
    stage.play(1);
    assert_eq!(stage.cvars().value(b"temp1"), Some(4.0));
}

fn change_level(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "second");
    probe.call(stage, "ignored");
    assert_eq!(stage.map_name(), "first");
    stage.play(1);
    assert_eq!(stage.map_name(), "second");
}

fn debug_print(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "hi");
    assert_eq!(stage.take_events(), [Event::DebugPrint(b"hi".into())]);
}

fn error(probe: &mut Probe, stage: &mut Stage) {
    assert_fails(
        probe.attempt(stage, "out of cheese"),
        "error(): out of cheese",
    );
}

fn object_error(probe: &mut Probe, stage: &mut Stage) {
    let entity = stage.add("classname=door");
    stage.set_global(global::SELF, entity);
    probe.call(stage, "no key");
    let warning = Warning::ObjectError {
        entity,
        classname: b"door".into(),
        text: b"no key".into(),
    };
    assert_eq!(stage.take_events(), [Event::Warning(warning)]);
    assert!(!stage.is_in_use(entity));
}

fn stop(probe: &mut Probe, stage: &mut Stage) {
    assert_fails(probe.attempt(stage, ""), "break()");
}

fn list_entities(probe: &mut Probe, stage: &mut Stage) {
    let all = probe.name == "coredump";
    probe.call(stage, if all { "" } else { "#1" });
    let text = stage.printed();
    assert!(
        text.contains("EDICT 1:") && text.contains("health         100.0\n"),
        "{text}"
    );
    assert!(!text.contains("armorvalue"), "{text}");
    assert_eq!(text.contains("worldspawn"), all);
}

fn list_statements(probe: &mut Probe, _: &mut Stage) {
    let stage = &mut Stage::new(
        "function listed; MUL_F 1 1 parm2; call traceon; ADD_F 1 1 parm2; call traceoff; SUB_F 1 1 parm2",
    );
    probe.call(stage, "");
    stage.invoke("listed", "");
    let text = stage.printed();
    assert_eq!(
        ["MUL_F", "ADD_F", "SUB_F"].map(|name| text.contains(name)),
        [false, true, false]
    );
}

fn answered_with_zero(probe: &mut Probe, stage: &mut Stage) {
    let arguments = match probe.name {
        "ex_CheckPlayerEXFlags" => "#1",
        "ex_walkpathtogoal" => "8, 1 2 3",
        _ => "",
    };
    stage.set_result(1.0);
    probe.gives(stage, &[(arguments, "0")]);
}

fn unimplemented(probe: &mut Probe, stage: &mut Stage) {
    let arguments = match probe.name {
        "ex_bot_movetopoint" => "#1, 1 2 3",
        "ex_bot_followentity" => "#1, #1",
        _ => "",
    };
    assert_fails(probe.attempt(stage, arguments), "unimplemented builtin");
}
