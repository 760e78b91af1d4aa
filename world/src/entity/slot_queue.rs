//! Free slots in the order in which they were freed.

use qcvm_vm::Entity;

/// A ring of slots, each with the one before it and the one after. The world's slot is never in
/// the queue, so it stands for both ends. A slot that is not in the ring has itself on both sides.
#[derive(Clone, Debug, Default)]
pub(super) struct SlotQueue(Vec<[u32; 2]>);

impl SlotQueue {
    pub(super) fn front(&self) -> Option<Entity> {
        let &[_, first] = self.0.first()?;
        (first != 0).then_some(Entity(first))
    }

    /// Takes a slot out, if it is in.
    pub(super) fn remove(&mut self, entity: Entity) {
        if let Some(links) = self.0.get_mut(entity.index()) {
            let [before, after] = std::mem::replace(links, [entity.0; 2]);
            self.0[before as usize][1] = after;
            self.0[after as usize][0] = before;
        }
    }

    /// The slot must not be in the queue.
    pub(super) fn push_back(&mut self, entity: Entity) {
        let added = self.0.len() as u32..=entity.0;
        self.0.extend(added.map(|slot| [slot; 2]));
        let last = std::mem::replace(&mut self.0[0][0], entity.0);
        self.0[last as usize][1] = entity.0;
        self.0[entity.index()] = [last, 0];
    }
}
