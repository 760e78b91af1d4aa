//! The statements that have no instruction of their own: most extended opcodes, and id's when an
//! operand or a jump does not fit 16 bits. They are carried out from their [`Action`]s.

use super::arithmetic::{self, Number, Words};
use super::lower::Code;
use super::memory::{GLOBALS, Memory, STACK};
use super::operations::set_frame;
use super::{State, Stop};
use crate::error::Fault;
use crate::extension::{Action, Narrow, Operator};
use crate::globals::Window;
use crate::strings::difference;
use crate::value::{Function, Global, StringId, Type};

/// What follows such a statement.
#[derive(Clone, Copy)]
pub(super) enum NextStep {
    Onward,
    /// By this signed distance from the statement.
    Jump(u32),
    Call(Function, u8),
    /// Its result is in place.
    Return,
    Fail(Stop),
}

/// Kept apart from the handler that calls it, which must be able to end in a jump.
#[inline(never)]
pub(super) fn perform(
    code: &Code,
    window: &mut Window,
    state: &mut State,
    index: usize,
) -> NextStep {
    let Some(&(action, operands)) = code.general.get(index) else {
        return NextStep::Fail(Stop::PastEnd);
    };
    let mut memory = Memory {
        window,
        state,
        global_count: code.global_count,
        words_worked: Default::default(),
    };
    let outcome = match action {
        Action::Frame => {
            let [frame, think] = [0, 1].map(|place| memory.get(operands[place])[0]);
            let set = set_frame(
                code,
                memory.window,
                &mut memory.state.entities,
                frame,
                think,
            );
            Ok(set.map_or_else(NextStep::Fail, |()| NextStep::Onward))
        }
        _ => memory.perform_control(action, operands),
    };
    let words = memory.words_worked.get();
    if let Err(stop) = state.extra_cost.spend_on_words(words) {
        return NextStep::Fail(stop);
    }
    outcome.unwrap_or_else(|fault| {
        state.fault = Some(fault);
        NextStep::Fail(Stop::Recorded)
    })
}

fn convert(words: Words, from: Type, to: Type) -> Words {
    if from == to {
        words
    } else {
        Number::from_words(from, words).to_words(to)
    }
}

fn words_on(pointer: u32, words: u32) -> u32 {
    pointer.wrapping_add(words.wrapping_mul(4))
}

impl Narrow {
    fn bytes(self) -> u32 {
        if matches!(self, Self::Short | Self::SignedShort) {
            2
        } else {
            1
        }
    }
}

impl Memory<'_> {
    /// The actions that choose the next statement.
    #[inline(always)]
    fn perform_control(
        &mut self,
        action: Action,
        operands @ [a, b, c]: [u32; 3],
    ) -> Result<NextStep, Fault> {
        let jump_if = |condition: bool, distance: u32| {
            if condition {
                NextStep::Jump(distance)
            } else {
                NextStep::Onward
            }
        };
        Ok(match action {
            Action::Goto => NextStep::Jump(a),
            Action::Branch(when, kind) => {
                jump_if(Number::from_words(kind, self.get(a)).is_true() == when, b)
            }
            Action::Switch(kind) => {
                self.state.subject = (kind, self.get(a));
                NextStep::Jump(b)
            }
            Action::Case => jump_if(self.subject_is(Operator::Equal, a)?, b),
            Action::CaseRange => jump_if(
                self.subject_is(Operator::AtLeast, a)? && self.subject_is(Operator::AtMost, b)?,
                c,
            ),
            Action::Call(count, inline) => {
                // The second goes first, as in FTE, which shows when the first is read from there.
                for (index, operand) in [(1, c), (0, b)] {
                    if index < inline.into() {
                        self.set(
                            Global::<u32>::argument(index).offset(),
                            Type::Vector,
                            self.get(operand),
                        );
                    }
                }
                NextStep::Call(Function(self.get(a)[0]), count)
            }
            Action::Return => {
                self.copy(Global::<u32>::RESULT.offset(), a, Type::Vector);
                NextStep::Return
            }
            _ => {
                self.compute(action, operands)?;
                NextStep::Onward
            }
        })
    }

    #[inline(always)]
    fn compute(&mut self, action: Action, operands @ [a, b, c]: [u32; 3]) -> Result<(), Fault> {
        let word = |offset: u32| self.get(offset)[0];
        let (kind, value) = match action {
            Action::Binary(operator, left, right, kind) => (
                kind,
                self.combine(operator, (left, self.get(a)), (right, self.get(b)))?
                    .to_words(kind),
            ),
            Action::Not(Type::String, kind) => (
                kind,
                Number::truth(self.text(word(a))?[0] == 0).to_words(kind),
            ),
            Action::Not(of, kind) => (
                kind,
                Number::truth(!Number::from_words(of, self.get(a)).is_true()).to_words(kind),
            ),
            Action::Convert(from, kind) => (kind, convert(self.get(a), from, kind)),
            Action::LoadField(kind) => (kind, self.load_field(word(a), word(b), kind)?),
            Action::FieldAddress => (Type::Pointer, [self.field_address(word(a), word(b))?; 3]),
            Action::GlobalAddress => (
                Type::Pointer,
                [words_on(GLOBALS, a.wrapping_add(word(b))); 3],
            ),
            Action::AdvancePointer => (Type::Pointer, [words_on(word(a), word(b)); 3]),
            Action::LoadPointee(kind) => (kind, self.load(words_on(word(a), word(b)), kind)?),
            Action::ConvertPointee(from, kind) => {
                (kind, convert(self.load(word(a), from)?, from, kind))
            }
            Action::LoadNarrow(narrow, kind) => {
                let index = convert(self.get(b), kind, Type::Integer)[0];
                (
                    kind,
                    self.load_narrow(
                        word(a).wrapping_add(index.wrapping_mul(narrow.bytes())),
                        narrow,
                    )?
                    .to_words(kind),
                )
            }
            Action::LoadElement(kind) => (
                kind,
                self.get(self.global(i64::from(a) + i64::from(word(b) as i32), kind)?),
            ),
            Action::FetchElement(kind) => {
                let index = Number::from_words(Type::Float, self.get(b)).whole() as i64;
                within(index, 0, i64::from(word(a.saturating_sub(1))) + 1)?;
                (
                    kind,
                    self.get(self.global(i64::from(a) + index * kind.words() as i64, kind)?),
                )
            }
            Action::LoadGlobal(kind) => {
                (kind, self.get(self.global((word(a) as i32).into(), kind)?))
            }
            Action::Push => {
                let count = word(a);
                self.words_worked.set(count.min(1 << 22));
                (
                    Type::Pointer,
                    [words_on(STACK, self.state.stack.push_words(count)?); 3],
                )
            }
            Action::Random(kind, count) => (kind, self.random(kind, count, a, b)),
            Action::ExtractBits(kind) => {
                let (width, start) = (word(b) & 0xff, word(b) >> 8);
                let raised = word(a).wrapping_shl(32u32.wrapping_sub(width + start));
                (
                    kind,
                    Number::Whole(
                        Number::from_words(kind, [raised; 3]).whole()
                            >> (32u32.wrapping_sub(width) % 32),
                    )
                    .to_words(kind),
                )
            }
            Action::InsertBits => {
                let (mask, start) = (1u32.wrapping_shl(word(b) & 0xff) - 1, word(b) >> 8);
                (
                    Type::Integer,
                    [word(c) & !mask.wrapping_shl(start) | (word(a) & mask).wrapping_shl(start); 3],
                )
            }
            _ => return self.change(action, operands),
        };
        self.set(c, kind, value);
        Ok(())
    }

    /// The actions that write somewhere other than `c`, or nowhere.
    #[inline(always)]
    fn change(&mut self, action: Action, [a, b, c]: [u32; 3]) -> Result<(), Fault> {
        let word = |offset: u32| self.get(offset)[0];
        match action {
            Action::Assign(from, to) if from == to => self.copy(b, a, to),
            Action::Assign(from, to) => self.set(b, to, convert(self.get(a), from, to)),
            Action::Update(operator, by, kind) => {
                self.set(
                    b,
                    kind,
                    self.combine(operator, (kind, self.get(b)), (by, self.get(a)))?
                        .to_words(kind),
                );
            }
            Action::UpdatePointee(operator, by, kind) => {
                let pointer = word(b);
                let value = self
                    .combine(
                        operator,
                        (kind, self.load(pointer, kind)?),
                        (by, self.get(a)),
                    )?
                    .to_words(kind);
                self.store(pointer, kind, value)?;
                if !matches!(operator, Operator::BitOr | Operator::BitClear) {
                    self.set(c, kind, value);
                }
            }
            Action::StoreField(kind) => {
                self.store(self.field_address(word(a), word(b))?, kind, self.get(c))?
            }
            Action::StorePointee(from, to) => {
                // Operand 0 stands for no index, whatever the word there holds.
                let index = if c == 0 { 0 } else { word(c) };
                self.store(words_on(word(b), index), to, convert(self.get(a), from, to))?;
            }
            Action::StoreNarrow(narrow, from) => {
                let pointer = word(b).wrapping_add(word(c).wrapping_mul(narrow.bytes()));
                let bytes = convert(self.get(a), from, Type::Integer)[0].to_le_bytes();
                for (place, byte) in (0..narrow.bytes()).zip(bytes) {
                    self.store_byte(pointer.wrapping_add(place), byte)?;
                }
            }
            Action::StoreGlobal(kind) => self.set(
                self.global((word(b) as i32).into(), kind)?,
                kind,
                self.get(a),
            ),
            Action::CheckBounds => within((word(a) as i32).into(), c.into(), b.into())?,
            _ => return Err(Fault::PastEnd),
        }
        Ok(())
    }

    /// A word at a time, as the instructions do, since the two may overlap.
    fn copy(&mut self, target: u32, source: u32, kind: Type) {
        for place in 0..kind.words() as u32 {
            self.set(target + place, Type::Float, self.get(source + place));
        }
    }

    fn text(&self, string: u32) -> Result<&[u8], Fault> {
        self.state
            .strings
            .tail(StringId(string))
            .ok_or(Fault::BadString(string as i32))
    }

    #[inline]
    fn combine(
        &self,
        operator: Operator,
        left: (Type, Words),
        right: (Type, Words),
    ) -> Result<Number, Fault> {
        if left.0 != Type::String {
            let [first, second] =
                [left, right].map(|(kind, words)| Number::from_words(kind, words));
            return Ok(arithmetic::apply(operator, first, second, left.0));
        }
        let (difference, words) = difference(self.text(left.1[0])?, self.text(right.1[0])?);
        self.words_worked.update(|before| before + words);
        let difference = Number::Whole(difference.into());
        Ok(match operator {
            Operator::Differ => difference,
            _ => arithmetic::apply(operator, difference, Number::Whole(0), Type::Integer),
        })
    }

    fn subject_is(&self, operator: Operator, operand: u32) -> Result<bool, Fault> {
        let subject = self.state.subject;
        Ok(self
            .combine(operator, subject, (subject.0, self.get(operand)))?
            .is_true())
    }

    fn load_narrow(&self, pointer: u32, narrow: Narrow) -> Result<Number, Fault> {
        let low = self.load_byte(pointer)?;
        let both = || Ok::<_, Fault>([low, self.load_byte(pointer.wrapping_add(1))?]);
        Ok(Number::Whole(match narrow {
            Narrow::Byte => low.into(),
            Narrow::SignedByte => (low as i8).into(),
            Narrow::Short => u16::from_le_bytes(both()?).into(),
            Narrow::SignedShort => i16::from_le_bytes(both()?).into(),
        }))
    }

    /// As in FTE, a float never reaches the top of its range, and a vector's components can.
    fn random(&mut self, kind: Type, count: u8, a: u32, b: u32) -> Words {
        let steps = if kind == Type::Vector {
            32767.0
        } else {
            32768.0
        };
        let mut words = [0; 3];
        for (axis, word) in (0..).zip(&mut words[..kind.words()]) {
            let share = crate::machine::draw(&mut self.state.random) as f32 / steps;
            let bound = |operand: u32| f32::from_bits(self.get(operand + axis)[0]);
            *word = f32::to_bits(match count {
                0 => share,
                1 => share * bound(a),
                _ => bound(a) + share * (bound(b) - bound(a)),
            });
        }
        words
    }
}

fn within(index: i64, first: i64, end: i64) -> Result<(), Fault> {
    if !(first..end).contains(&index) {
        return Err(Fault::BadIndex { index, first, end });
    }
    Ok(())
}
