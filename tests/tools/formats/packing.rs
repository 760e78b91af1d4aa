use super::sample_world;
use crate::support::{Sandbox, assert_in_order};

/// A zip of one file, whose text is `skill 3` and then 50 line feeds, stored or deflated.
fn zip(name: &str, deflated: bool, stated_size: u32) -> Vec<u8> {
    let stored = [&b"skill 3"[..], &[b'\n'; 50]].concat();
    let data = if deflated { &DEFLATED[..] } else { &stored };
    let words =
        |values: &[u32]| Vec::from_iter(values.iter().flat_map(|value| value.to_le_bytes()));
    let start = [20, 0, 0, 0, u8::from(deflated) * 8, 0, 0, 0, 33, 0];
    let sizes = words(&[CHECKSUM, data.len() as u32, stated_size, name.len() as u32]);
    let file = [b"PK\x03\x04", &start[..], &sizes, name.as_bytes(), data].concat();
    let entry = [
        b"PK\x01\x02\x14\0",
        &start[..],
        &sizes,
        &[0; 14],
        name.as_bytes(),
    ]
    .concat();
    let end = words(&[0, 0x1_0001, entry.len() as u32, file.len() as u32]);
    [&file[..], &entry, b"PK\x05\x06", &end, &[0, 0]].concat()
}

const DEFLATED: [u8; 12] = [43, 206, 206, 204, 201, 81, 48, 230, 34, 25, 0, 0];
const CHECKSUM: u32 = 0x2d75cf77;

#[test]
fn a_pk3_supplies_what_nothing_else_has_and_hides_earlier_ones() {
    let sandbox = Sandbox::with_sample("ID1");
    for (archive, deflated) in [("ID1/a.pk3", false), ("ID1/B.PK3", true)] {
        sandbox.write(archive, zip("CFG\\Hard.cfg", deflated, 57));
        sandbox
            .qcvm("run ID1 --map sample --ticks 0 --exec cfg/hard.cfg --save s")
            .succeeds();
        assert_eq!(sandbox.read("s").lines().nth(18), Some("3"));
    }
    sandbox.write("ID1/cfg/hard.cfg", "skill 0");
    let copies = sandbox.qcvm("files cfg/hard.cfg").succeeds().output;
    assert_in_order(
        &copies,
        &["wins", "hard.cfg", "hidden", "B.PK3", "hidden", "a.pk3"],
    );
    // Where letter case does not matter, the folder is found as `id1`.
    assert_in_order(
        &sandbox
            .qcvm("files")
            .succeeds()
            .output
            .replace("id1", "ID1"),
        &["ID1\n", "B.PK3", "a.pk3"],
    );
    sandbox
        .qcvm("files nothing")
        .fails(1, &["cannot find nothing"]);
}

#[test]
fn a_pk3_that_is_damaged_or_too_large_is_an_error() {
    let sandbox = Sandbox::with_sample("id1");
    for (archive, problem) in [
        (zip("a.cfg", true, 1 << 30), "512 MiB"),
        (zip("a.cfg", true, 9), "cannot read"),
        (zip("a.cfg", true, 57)[..70].to_vec(), "not a usable PK3"),
    ] {
        sandbox.write("id1/a.pk3", archive);
        sandbox
            .qcvm("run id1 --exec a.cfg")
            .fails(2, &["a.pk3"])
            .fails(2, &[problem]);
    }
}

#[test]
fn a_config_sets_cvars_through_aliases_and_passes_over_client_commands() {
    let mut world = sample_world();
    let config = "bind x \"temp1 9; +jump\"\r\ngl_flashblend 0\r\nSET motto \"a;b // c\" // no; temp1 8\r\n\
                  alias Low \"sv_gravity 100; scratch1 2\"; low; scratch1 3\r\nwait; saved1 1";
    world.run_config(config.as_bytes()).unwrap();
    let values = ["temp1", "sv_gravity", "scratch1", "saved1"];
    let values = values.map(|name| world.cvars().value(name.as_bytes()).unwrap());
    assert_eq!((values, world.warning_count()), ([0.0, 100.0, 3.0, 0.0], 0));
    assert_eq!(world.cvars().text(b"motto"), Some(&b"a;b // c"[..]));
    world.start("sample").unwrap();
    world.tick().unwrap();
    assert_eq!(world.cvars().value(b"saved1"), Some(1.0));
}

#[test]
fn mistakes_in_a_config_are_reported() {
    let sandbox = Sandbox::with_sample("id1");
    sandbox.write("id1/inner.cfg", "sv_gravty 1; exec ../outer.cfg");
    sandbox.write("outer.cfg", "exec inner.cfg; map e1m1");
    let run = |file: &str| sandbox.qcvm(&format!("run id1 --map sample --ticks 1 --exec {file}"));
    run("outer.cfg").fails(0, &["sv_gravty", "cannot exec", "`map` was passed over"]);
    sandbox.write("loop.cfg", "alias again again; again");
    run("loop.cfg").fails(2, &["calls itself"]);
    run("absent.cfg").fails(2, &["absent.cfg"]);
}
