//! What each statement does.
//!
//! Vector statements go word by word, reading each operand afresh, because operands may overlap
//! and programs can tell.

use glam::Vec3;

use super::Stop;
use super::control::{Flow, Registers};
use super::instructions::Instruction;
use super::lower::{Code, Slot};
use crate::entities::Entities;
use crate::globals::Window;
use crate::strings::difference;
use crate::value::{Entity, Field, StringId, Value, truncate};

/// Seconds from one frame function to the next.
const FRAME_INTERVAL: f64 = 0.1;

impl Registers<'_> {
    /// Runs the statement in `slot`, whose single instruction is number `NUMBER`.
    #[inline(always)]
    pub(super) fn perform<const NUMBER: u8, const CHAINED: bool>(
        &mut self,
        slot: &Slot,
    ) -> Result<Flow, Stop> {
        use Instruction::*;
        let (a, b, c) = (
            usize::from(slot.a),
            usize::from(slot.b),
            usize::from(slot.c),
        );

        if CHAINED && let branch @ (If | IfNot) = const { Instruction::single(NUMBER) } {
            let flow = |truth: bool| {
                if truth == (branch == If) {
                    Flow::Skip(slot.c)
                } else {
                    Flow::Onward
                }
            };
            if self.result != 0 {
                self.store_truth(true);
                return Ok(flow(true));
            }
            self.store_truth(false);
            return Ok(flow(false));
        }
        self.store_truth(self.result != 0);

        // Reads that an instruction does not use are optimised away.
        let main = if CHAINED {
            self.result
        } else {
            self.globals[a]
        };
        let second = self.globals[b];
        let (left, right) = (f32::from_bits(main), f32::from_bits(second));
        match const { Instruction::single(NUMBER) } {
            Add => self.put_float(c, left + right),
            Subtract => self.put_float(c, left - right),
            Multiply => self.put_float(c, left * right),
            Divide => self.put_float(c, left / right),
            BitAnd => self.put_float(c, (truncate(left) & truncate(right)) as f32),
            BitOr => self.put_float(c, (truncate(left) | truncate(right)) as f32),
            And => self.put_truth(c, (left != 0.0) & (right != 0.0)),
            Or => self.put_truth(c, (left != 0.0) | (right != 0.0)),

            AddVector => {
                self.each_axis(c, |this, axis| this.float(a + axis) + this.float(b + axis))
            }
            SubtractVector => {
                self.each_axis(c, |this, axis| this.float(a + axis) - this.float(b + axis))
            }
            ScaleFirst => self.scale(c, a, b),
            ScaleSecond => self.scale(c, b, a),
            Dot => self.put_float(c, self.vector(a).dot(self.vector(b))),

            Equal => self.put_truth(c, left == right),
            Differ => self.put_truth(c, left != right),
            Less => self.put_truth(c, left < right),
            Greater => self.put_truth(c, left > right),
            AtMost => self.put_truth(c, left <= right),
            AtLeast => self.put_truth(c, left >= right),
            Not => self.put_truth(c, left == 0.0),
            EqualWord => self.put_truth(c, main == second),
            DifferWord => self.put_truth(c, main != second),
            NotWord => self.put_truth(c, main == 0),
            EqualVector => self.put_truth(c, self.vector(a) == self.vector(b)),
            DifferVector => self.put_truth(c, self.vector(a) != self.vector(b)),
            NotVector => self.put_truth(c, self.vector(a) == Vec3::ZERO),
            EqualString => {
                let difference = self.difference(main, second)?;
                self.put_truth(c, difference == 0)
            }
            DifferString => {
                let difference = self.difference(main, second)?;
                self.put_float(c, difference as f32)
            }
            NotString => self.put_truth(c, main == 0 || self.text(main)?[0] == 0),

            Copy => self.put(b, main),
            CopyVector => self.copy_vector(b, a),
            Load => self.put(c, self.load(main, second)?),
            LoadVector => self
                .load::<Vec3>(main, second)?
                .to_words(&mut self.globals[c..c + 3]),
            Address => {
                self.pointee = (Entity(main), Field::at(second));
                self.put(c, self.address(Entity(main), Field::at(second))?);
            }
            Store if CHAINED => self.store_addressed(self.globals[a])?,
            StoreVector if CHAINED => self.store_addressed(self.vector(a))?,
            Store => self.store(second, self.globals[a])?,
            StoreVector => self.store(second, self.vector(a))?,

            // These test bits, so negative zero is true.
            If if main != 0 => return Ok(Flow::Skip(slot.c)),
            IfNot if main == 0 => return Ok(Flow::Skip(slot.c)),
            IfBack if main != 0 => return Ok(Flow::Back(slot.c)),
            IfNotBack if main == 0 => return Ok(Flow::Back(slot.c)),
            IfFloat if left != 0.0 => return Ok(Flow::Skip(slot.c)),
            IfNotFloat if left == 0.0 => return Ok(Flow::Skip(slot.c)),
            If | IfNot | IfBack | IfNotBack | IfFloat | IfNotFloat => {}
            Goto => return Ok(Flow::Skip(slot.c)),
            GotoBack => return Ok(Flow::Back(slot.c)),
            Call => return Ok(Flow::Call),
            Return => return Ok(Flow::Return),
            State => set_frame(
                self.code,
                self.globals,
                &mut self.state.entities,
                main,
                second,
            )?,
            StoreField => self.store(
                self.address(Entity(main), Field::at(second))?,
                self.globals[c],
            )?,
            StoreFieldVector => self.store(
                self.address(Entity(main), Field::at(second))?,
                self.vector(c),
            )?,
            General => return Ok(Flow::General),
            _ => return Err(Stop::PastEnd),
        }
        Ok(Flow::Onward)
    }

    #[inline(always)]
    fn float(&self, at: usize) -> f32 {
        f32::from_bits(self.globals[at])
    }

    #[inline(always)]
    fn vector(&self, at: usize) -> Vec3 {
        // With a sum in 16 bits, the compiler cannot tell that the words are neighbours. One read
        // across two recent writes would have to wait until both reached the cache.
        let places = [at, (at as u16).wrapping_add(1).into(), at + 2];
        Vec3::from_words(&places.map(|place| self.globals[place]))
    }

    #[inline(always)]
    fn text(&self, string: u32) -> Result<&[u8], Stop> {
        self.state
            .strings
            .tail(StringId(string))
            .ok_or(Stop::BadOperand)
    }

    #[inline(always)]
    fn difference(&mut self, left: u32, right: u32) -> Result<i32, Stop> {
        let (difference, words) = difference(self.text(left)?, self.text(right)?);
        self.state.extra_cost.spend_on_words(words)?;
        Ok(difference)
    }

    #[inline(always)]
    fn put(&mut self, at: usize, word: u32) {
        self.globals[at] = word;
        self.result = word;
    }

    #[inline(always)]
    fn put_float(&mut self, at: usize, value: f32) {
        self.put(at, value.to_bits());
    }

    #[inline(always)]
    fn put_truth(&mut self, at: usize, truth: bool) {
        (self.unstored, self.result) = (Some(at), truth_word(truth));
    }

    #[inline(always)]
    pub(super) fn store_truth(&mut self, truth: bool) {
        if let Some(at) = self.unstored.take() {
            self.globals[at] = truth_word(truth);
        }
    }

    #[inline(always)]
    fn each_axis(&mut self, at: usize, component: impl Fn(&Self, usize) -> f32) {
        for axis in 0..3 {
            self.globals[at + axis] = component(self, axis).to_bits();
        }
    }

    /// As compiled, the engine reads the factor again after it stores x, but not after y.
    #[inline(always)]
    fn scale(&mut self, at: usize, vector: usize, factor: usize) {
        self.globals[at] = (self.float(factor) * self.float(vector)).to_bits();
        let factor = self.float(factor);
        for axis in 1..3 {
            self.globals[at + axis] = (factor * self.float(vector + axis)).to_bits();
        }
    }

    #[inline(always)]
    fn copy_vector(&mut self, target: usize, source: usize) {
        for axis in 0..3 {
            self.globals[target + axis] = self.globals[source + axis];
        }
    }

    #[inline(always)]
    fn load<T: Value>(&self, entity: u32, field: u32) -> Result<T, Stop> {
        self.state
            .entities
            .load(Entity(entity), Field::at(field))
            .ok_or(Stop::BadOperand)
    }

    #[inline(always)]
    fn address(&self, entity: Entity, field: Field<u32>) -> Result<u32, Stop> {
        if entity.0 < self.state.entities.first_writable {
            return Err(Stop::WorldAssignment);
        }
        self.state
            .entities
            .pointer(entity, field)
            .ok_or(Stop::BadOperand)
    }

    #[inline(always)]
    fn store<T: Value>(&mut self, pointer: u32, value: T) -> Result<(), Stop> {
        let (entity, field) = Entities::pointee(pointer);
        self.state
            .entities
            .store(entity, field, value)
            .ok_or(Stop::BadOperand)
    }

    /// Stores through the pointer that was just made, which need not be taken apart again.
    #[inline(always)]
    fn store_addressed<T: Value>(&mut self, value: T) -> Result<(), Stop> {
        let (entity, field) = self.pointee;
        let stored = self
            .state
            .entities
            .store(entity, Field::at(field.offset()), value);
        stored.ok_or(Stop::BadOperand)
    }
}

#[inline(always)]
pub(super) fn set_frame(
    code: &Code,
    globals: &Window,
    entities: &mut Entities,
    frame: u32,
    think: u32,
) -> Result<(), Stop> {
    let fields = code.frame_fields.as_ref().ok_or(Stop::NoFrameFields)?;
    let [own, time] =
        [fields.own.offset(), fields.time.offset()].map(|at| globals[usize::from(at as u16)]);
    let next_think = (f64::from(f32::from_bits(time)) + FRAME_INTERVAL) as f32;
    entities
        .store_each(
            Entity(own),
            &fields.fields,
            [next_think.to_bits(), frame, think],
        )
        .ok_or(Stop::BadSelf)
}

#[inline(always)]
fn truth_word(truth: bool) -> u32 {
    if truth { 1f32.to_bits() } else { 0 }
}
