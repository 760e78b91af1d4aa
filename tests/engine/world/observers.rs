//! Several observers on one world.

use std::sync::mpsc::{Sender, channel};

use qcvm_world::{Observer, Result, World};

use crate::support::stage::Stage;

struct Counter<const NAME: char> {
    statements: u64,
    calls: Sender<char>,
}

impl<const NAME: char> Observer for Counter<NAME> {
    fn statement(&mut self, _: &mut World) -> Result {
        self.statements += 1;
        self.calls.send(NAME).unwrap();
        Ok(())
    }
}

#[test]
fn observers_run_in_order_and_a_clone_has_none() {
    let (mut stage, (calls, order)) = (Stage::new("float a; function two; ADD_F a 1 a"), channel());
    stage.attach(Counter::<'b'> {
        statements: 0,
        calls: calls.clone(),
    });
    stage.attach(Counter::<'a'> {
        statements: 0,
        calls,
    });
    stage.invoke("two", "");
    assert_eq!(String::from_iter(order.try_iter()), "baba");

    let mut snapshot = stage.clone();
    assert!(snapshot.observer::<Counter<'a'>>().is_none());
    snapshot.tick().unwrap();
    assert_eq!(order.try_iter().count(), 0);

    stage.observer_mut::<Counter<'a'>>().unwrap().statements = 10;
    assert_eq!(stage.detach::<Counter<'b'>>().unwrap().statements, 2);
    assert!(stage.detach::<Counter<'b'>>().is_none());
    stage.invoke("two", "");
    assert_eq!(stage.observer::<Counter<'a'>>().unwrap().statements, 12);
    assert_eq!(String::from_iter(order.try_iter()), "aa");
}
