//! `qcvm solve` and `walk to`, end to end, on the sample and on copies of it that are broken.

mod solving;
mod walking;

use crate::support::Sandbox;

/// Has `edited.ent` hold the sample's entities, with each block as `edit` gives it.
fn edited(edit: impl Fn(&str) -> String) -> Sandbox {
    let sandbox = Sandbox::with_sample("mod");
    let entities = sandbox.qcvm("map sample --sample --entities").succeeds();
    let blocks = entities.output.split_inclusive("}\n");
    sandbox.write("edited.ent", String::from_iter(blocks.map(edit)));
    sandbox
}

fn without(classname: &str) -> Sandbox {
    edited(|block| if block.contains(classname) { "" } else { block }.into())
}
