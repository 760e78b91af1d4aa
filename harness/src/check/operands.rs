//! What the statement that is about to run will store in a field or pass to a call, whether its
//! opcode is id's or FTE's.

use qcvm_vm::{Entities, Entity, Field, Global, Operand, Statement, Type, Value, Vm};

/// A write to an entity.
pub(super) struct FieldStore {
    pub(super) entity: Entity,
    pub(super) offset: u32,
    /// The global that holds the entity, unless the statement has only a pointer.
    pub(super) reference: Option<u32>,
    /// The global that is stored, and its type.
    pub(super) source: (u32, Type),
    /// The first NaN or infinity that is written, with its place in the value.
    pub(super) not_finite: Option<(u32, f32)>,
}

/// `None` for any other statement, and for a pointer that leads to no entity.
#[inline]
pub(super) fn field_store(vm: &Vm, statement: &Statement) -> Option<FieldStore> {
    use Operand::Read;
    let ([a, b, c], opcode) = (statement.operands, statement.opcode);
    let word = |operand| vm.get::<u32>(Global::at(operand));
    let pointee = |pointer| {
        let (entity, field) = Entities::pointee::<u32>(pointer);
        (entity, field.offset())
    };
    let ((entity, offset), source, operation) = match opcode.operands() {
        [Read(Type::Entity), Read(Type::Field), Read(kind)] => {
            ((Entity(word(a)), word(b)), (c, kind), "")
        }
        [Read(kind), Read(Type::Pointer), _] => match opcode.mnemonic().split_once("STOREP_")? {
            // These write to strings, never to fields.
            (_, "C" | "I8" | "I16") => return None,
            ("", _) if c != 0 => (
                pointee(word(b).wrapping_add(word(c).wrapping_mul(4))),
                (a, kind),
                "",
            ),
            (operation, _) => (pointee(word(b)), (a, kind), operation),
        },
        _ => return None,
    };
    let written = |place: u32| {
        let new = vm.get::<f32>(Global::at(source.0 + place));
        let old = || vm.entities().get::<f32>(entity, Field::at(offset + place));
        match operation {
            "ADD" => old() + new,
            "SUB" => old() - new,
            "MUL" => old() * new,
            "DIV" => old() / new,
            _ => new,
        }
    };
    let floats = match source.1 {
        Type::Float => 1,
        Type::Vector => 3,
        _ => 0,
    };
    (entity.index() < vm.entities().count() && (offset as usize) < vm.program().entity_words())
        .then(|| FieldStore {
            entity,
            offset,
            reference: (opcode.operands()[0] == Read(Type::Entity)
                && opcode.operands()[1] == Read(Type::Field))
            .then_some(a),
            source,
            not_finite: (0..floats)
                .map(|place| (place, written(place)))
                .find(|(_, value)| !value.is_finite()),
        })
}

/// The global that holds an argument of a call. FTE's calls carry the first two themselves.
pub(super) fn argument<T: Value>(statement: &Statement, index: usize) -> Global<T> {
    match statement.opcode.operands().get(index + 1) {
        Some(Operand::Read(_)) => Global::at(statement.operands[index + 1]),
        _ => Global::argument(index),
    }
}
