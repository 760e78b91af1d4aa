//! What a save loses, and what an old one names in vain.

use qcvm_world::{Save, SaveLossKind, SaveMismatchKind};

use crate::support::assert_fails;
use crate::support::stage::Stage;

#[test]
fn what_the_format_cannot_hold_is_named() {
    let mut stage = Stage::new(
        r#"vector checkpoint untouched; .float ammo_2
        function reach; STORE_V 1,2,3 checkpoint; set #1 .ammo_2 5
        set #1 .message 'a"b'; set #1 .netname 'a\b'"#,
    );
    assert_eq!(stage.save_losses().unwrap(), []);
    stage.invoke("reach", "");
    let losses = stage.save_losses().unwrap();
    let found = losses
        .iter()
        .map(|loss| (loss.kind, loss.places.len(), &*loss.places[0].0));
    assert_eq!(
        Vec::from_iter(found),
        [
            (SaveLossKind::Quote, 1, "message"),
            (SaveLossKind::ChangedText, 1, "netname"),
            (SaveLossKind::DroppedField, 1, "ammo_2"),
            (SaveLossKind::DroppedGlobal, 1, "checkpoint"),
        ]
    );
}

#[test]
fn a_save_of_another_build_or_map_is_told_apart() {
    let stage = Stage::new("");
    let mismatches = |entity: &str| {
        let text = [&stage.save().unwrap(), entity.as_bytes()].concat();
        stage.save_mismatches(&Save::parse(&text, "old.sav").unwrap())
    };
    assert_eq!(mismatches("").unwrap(), []);
    let found =
        mismatches(r#"{ "think" "gone" "lives" "3" "model" "a.mdl" "modelindex" "9" }"#).unwrap();
    assert_eq!(
        Vec::from_iter(
            found
                .iter()
                .map(|it| (it.kind, &*it.names[0], it.stops_engine()))
        ),
        [
            (SaveMismatchKind::Fields, "lives", false),
            (SaveMismatchKind::Functions, "gone", true),
            (SaveMismatchKind::Models, "a.mdl", false),
        ]
    );
    assert_fails(
        mismatches(r#"{ "model" "*300" "modelindex" "301" }"#),
        "`*300`",
    );
}
