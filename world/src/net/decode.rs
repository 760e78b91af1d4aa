//! One network message, from bytes to named values.

use glam::Vec3;

use super::{FOURTH_BYTE, Protocol, THIRD_BYTE, baseline, client, encoding, update};
use crate::formats::Problem;
use crate::net::effects::sound;

/// A part of a message.
#[derive(Clone, Debug, PartialEq)]
pub enum MessageValue {
    /// A count, an index or a set of bits.
    Integer(i32),
    /// A time, a coordinate or an angle in degrees.
    Number(f32),
    /// A position, a direction or angles.
    Vector(Vec3),
    /// Bytes in Quake's character set.
    Text(Vec<u8>),
    /// A precache list, whose first name has the number 1.
    Names(Vec<Vec<u8>>),
}

pub(super) type Fields = Vec<(&'static str, MessageValue)>;
type Decoded<T = ()> = Result<T, Problem>;

#[derive(Clone, Copy)]
enum MessagePart {
    Byte,
    Short,
    Long,
    Float,
    Text,
    Names,
    Coordinate,
    Angle,
    Position,
    Angles,
    /// Three signed bytes, in sixteenths.
    Direction,
}
use MessagePart::*;

/// The messages that always have the same parts.
fn plain_layout(service: i32) -> Option<(&'static str, &'static [(&'static str, MessagePart)])> {
    Some(match service {
        1 => ("nop", &[]),
        2 => ("disconnect", &[]),
        3 => ("updatestat", &[("stat", Byte), ("value", Long)]),
        4 => ("version", &[("protocol", Long)]),
        5 => ("setview", &[("entity", Short)]),
        7 => ("time", &[("time", Float)]),
        8 => ("print", &[("text", Text)]),
        9 => ("stufftext", &[("text", Text)]),
        10 => ("setangle", &[("angles", Angles)]),
        12 => ("lightstyle", &[("style", Byte), ("pattern", Text)]),
        13 => ("updatename", &[("player", Byte), ("name", Text)]),
        14 => ("updatefrags", &[("player", Byte), ("frags", Short)]),
        16 => ("stopsound", &[("entity_and_channel", Short)]),
        17 => ("updatecolors", &[("player", Byte), ("colors", Byte)]),
        18 => (
            "particle",
            &[
                ("origin", Position),
                ("direction", Direction),
                ("count", Byte),
                ("color", Byte),
            ],
        ),
        19 => (
            "damage",
            &[("armor", Byte), ("health", Byte), ("origin", Position)],
        ),
        24 => ("setpause", &[("paused", Byte)]),
        25 => ("signonnum", &[("stage", Byte)]),
        26 => ("centerprint", &[("text", Text)]),
        27 => ("killedmonster", &[]),
        28 => ("foundsecret", &[]),
        30 => ("intermission", &[]),
        31 => ("finale", &[("text", Text)]),
        32 => ("cdtrack", &[("track", Byte), ("loop", Byte)]),
        33 => ("sellscreen", &[]),
        34 => ("cutscene", &[("text", Text)]),
        37 => ("skybox", &[("name", Text)]),
        40 => ("bf", &[]),
        41 => (
            "fog",
            &[
                ("density", Byte),
                ("red", Byte),
                ("green", Byte),
                ("blue", Byte),
                ("fade", Short),
            ],
        ),
        52 => ("achievement", &[("name", Text)]),
        _ => return None,
    })
}

#[derive(Clone, Debug)]
pub(super) struct Decoder<'a> {
    pub(super) rest: &'a [u8],
    /// Whether the last problem was that the bytes ran out.
    pub(super) ran_out: bool,
    protocol: Protocol,
    encoding: i32,
    fields: Fields,
}

impl<'a> Decoder<'a> {
    pub(super) fn new(bytes: &'a [u8], protocol: Protocol) -> Self {
        Self {
            rest: bytes,
            ran_out: false,
            protocol,
            encoding: if protocol == Protocol::Rmq {
                encoding::WRITTEN
            } else {
                0
            },
            fields: Vec::new(),
        }
    }

    /// The next message's kind and parts.
    #[doc(alias = "CL_ParseServerMessage")]
    pub(super) fn message(&mut self) -> Decoded<(&'static str, Fields)> {
        self.fields.clear();
        let service = self.byte()?;
        let (kind, decoded) = match service {
            update::SIGNAL.. => ("update", self.update(service)),
            6 => ("sound", self.sound()),
            11 => ("serverinfo", self.server_info()),
            15 => ("clientdata", self.client_data()),
            20 | 43 => ("spawnstatic", self.baseline(&[], service == 43)),
            22 | 42 => (
                "spawnbaseline",
                self.baseline(&[("entity", Short)], service == 42),
            ),
            23 => ("temp_entity", self.temporary_entity()),
            29 | 44 => {
                let sound = ("sound", sized(service == 44));
                let parts = [
                    ("origin", Position),
                    sound,
                    ("volume", Byte),
                    ("attenuation", Byte),
                ];
                ("spawnstaticsound", self.parts(&parts))
            }
            56 => (
                "localsound",
                self.byte().and_then(|bits| self.sound_number(bits)),
            ),
            _ => {
                let unknown = || format!("no message starts with the byte {service}");
                let (kind, parts) = plain_layout(service).ok_or_else(unknown)?;
                (kind, self.parts(parts))
            }
        };
        decoded.map_err(|problem| format!("a `{kind}` message {problem}"))?;
        Ok((kind, std::mem::take(&mut self.fields)))
    }

    fn server_info(&mut self) -> Decoded {
        let number = self.long()?;
        self.protocol = Protocol::from_number(number)
            .ok_or_else(|| format!("has protocol {number}; 15, 666 and 999 are known"))?;
        self.encoding = if self.protocol == Protocol::Rmq {
            self.long()?
        } else {
            0
        };
        self.put("protocol", number);
        self.parts(&[
            ("clients", Byte),
            ("deathmatch", Byte),
            ("title", Text),
            ("models", Names),
            ("sounds", Names),
        ])
    }

    fn sound(&mut self) -> Decoded {
        let bits = self.byte()?;
        let volume = self.byte_or(bits & sound::VOLUME, 255)?;
        let attenuation = self.byte_or(bits & sound::ATTENUATION, 64)?;
        let (entity, channel) = match (self.short()? & 0xffff, bits & sound::LARGE_ENTITY) {
            (both, 0) => (both >> 3, both & 7),
            (entity, _) => (entity, self.byte()?),
        };
        self.put("entity", entity);
        self.put("channel", channel);
        self.put("volume", volume);
        self.put("attenuation", attenuation);
        self.sound_number(bits)?;
        self.parts(&[("origin", Position)])
    }

    fn sound_number(&mut self, bits: i32) -> Decoded {
        self.parts(&[("sound", sized(bits & sound::LARGE_NUMBER != 0))])
    }

    fn temporary_entity(&mut self) -> Decoded {
        let effect = self.byte()?;
        self.put("effect", effect);
        self.parts(match effect {
            0..=4 | 7 | 8 | 10 | 11 => &[("origin", Position)],
            5 | 6 | 9 | 13 => &[("entity", Short), ("origin", Position), ("end", Position)],
            12 => &[("origin", Position), ("color", Byte), ("colors", Byte)],
            _ => return Err(format!("has the unknown type {effect}")),
        })
    }

    fn baseline(&mut self, first: &[(&'static str, MessagePart)], has_bits: bool) -> Decoded {
        self.parts(first)?;
        let bits = self.byte_or(has_bits.into(), 0)?;
        self.parts(&[
            ("model", sized(bits & baseline::LARGE_MODEL != 0)),
            ("frame", sized(bits & baseline::LARGE_FRAME != 0)),
            ("colormap", Byte),
            ("skin", Byte),
        ])?;
        let (mut origin, mut angles) = (Vec3::ZERO, Vec3::ZERO);
        for axis in 0..3 {
            (origin[axis], angles[axis]) = (self.coordinate()?, self.angle()?);
        }
        self.fields.push(("origin", MessageValue::Vector(origin)));
        self.fields.push(("angles", MessageValue::Vector(angles)));
        self.chosen(
            bits,
            &[
                (baseline::ALPHA, "alpha", Byte),
                (baseline::SCALE, "scale", Byte),
            ],
        )
    }

    fn update(&mut self, first: i32) -> Decoded {
        use update::*;
        let bits = first | self.byte_or(first & SECOND_BYTE, 0)? << 8;
        let bits = if self.protocol == Protocol::NetQuake {
            bits
        } else {
            self.more_bits(bits)?
        };
        self.parts(&[("entity", sized(bits & LARGE_ENTITY != 0))])?;
        self.chosen(
            bits,
            &[
                (MODEL, "model", Byte),
                (FRAME, "frame", Byte),
                (COLOR_MAP, "colormap", Byte),
                (SKIN, "skin", Byte),
                (EFFECTS, "effects", Byte),
                (ORIGIN[0], "x", Coordinate),
                (ANGLES[0], "pitch", Angle),
                (ORIGIN[1], "y", Coordinate),
                (ANGLES[1], "yaw", Angle),
                (ORIGIN[2], "z", Coordinate),
                (ANGLES[2], "roll", Angle),
                (ALPHA, "alpha", Byte),
                (SCALE, "scale", Byte),
            ],
        )?;
        self.high_byte(bits & LARGE_FRAME, "frame")?;
        self.high_byte(bits & LARGE_MODEL, "model")?;
        if bits & STEP != 0 {
            self.put("step", 1);
        }
        self.chosen(bits, &[(INTERVAL, "interval", Byte)])
    }

    fn client_data(&mut self) -> Decoded {
        use client::*;
        let bits = self.short()? & 0xffff;
        let bits = self.more_bits(bits)?;
        let signed = |byte: i32| byte as i8;
        let height = self.byte_or(bits & VIEW_HEIGHT, USUAL_VIEW_HEIGHT)?;
        let pitch = self.byte_or(bits & IDEAL_PITCH, 0)?;
        self.put("view_height", signed(height).into());
        self.put("ideal_pitch", signed(pitch).into());
        let (mut punch, mut velocity) = (Vec3::ZERO, Vec3::ZERO);
        for axis in 0..3 {
            punch[axis] = signed(self.byte_or(bits & PUNCH[axis], 0)?).into();
            velocity[axis] = signed(self.byte_or(bits & VELOCITY[axis], 0)?).into();
        }
        self.fields.push(("punch", MessageValue::Vector(punch)));
        self.fields
            .push(("velocity", MessageValue::Vector(velocity * 16.0)));
        self.put("on_ground", (bits & ON_GROUND != 0).into());
        self.put("in_water", (bits & IN_WATER != 0).into());
        self.parts(&[("items", Long)])?;
        for (bit, name) in [
            (WEAPON_FRAME, "weapon_frame"),
            (ARMOR, "armor"),
            (WEAPON, "weapon_model"),
        ] {
            let value = self.byte_or(bits & bit, 0)?;
            self.put(name, value);
        }
        self.parts(&[("health", Short)])?;
        self.parts(
            &["ammo", "shells", "nails", "rockets", "cells", "weapon"].map(|name| (name, Byte)),
        )?;
        let names = [
            "weapon_model",
            "armor",
            "ammo",
            "shells",
            "nails",
            "rockets",
            "cells",
            "weapon_frame",
        ];
        for (bit, name) in HIGH_BYTES.into_iter().zip(names) {
            self.high_byte(bits & bit, name)?;
        }
        self.chosen(bits, &[(WEAPON_ALPHA, "weapon_alpha", Byte)])
    }

    fn more_bits(&mut self, bits: i32) -> Decoded<i32> {
        let bits = bits | self.byte_or(bits & THIRD_BYTE, 0)? << 16;
        Ok(bits | self.byte_or(bits & FOURTH_BYTE, 0)? << 24)
    }

    fn high_byte(&mut self, present: i32, name: &str) -> Decoded {
        let high = self.byte_or(present, 0)?;
        if let Some((_, MessageValue::Integer(low))) =
            self.fields.iter_mut().find(|field| field.0 == name)
        {
            *low |= high << 8;
        }
        Ok(())
    }

    fn put(&mut self, name: &'static str, value: i32) {
        self.fields.push((name, MessageValue::Integer(value)));
    }

    /// Reads those parts whose bits are set.
    fn chosen(&mut self, bits: i32, parts: &[(i32, &'static str, MessagePart)]) -> Decoded {
        let mut present = parts.iter().filter(|(bit, ..)| bits & bit != 0);
        present.try_for_each(|&(_, name, part)| self.parts(&[(name, part)]))
    }

    fn parts(&mut self, parts: &[(&'static str, MessagePart)]) -> Decoded {
        for &(name, part) in parts {
            let value = match part {
                Byte => MessageValue::Integer(self.byte()?),
                Short => MessageValue::Integer(self.short()?),
                Long => MessageValue::Integer(self.long()?),
                Float => MessageValue::Number(self.float()?),
                Coordinate => MessageValue::Number(self.coordinate()?),
                Angle => MessageValue::Number(self.angle()?),
                Position => self.vector(Self::coordinate)?,
                Angles => self.vector(Self::angle)?,
                Direction => self.vector(|own| Ok(f32::from(own.byte()? as i8) / 16.0))?,
                Text => MessageValue::Text(self.text()?),
                Names => {
                    let mut names = Vec::new();
                    while let name @ [_, ..] = &self.text()?[..] {
                        names.push(name.to_vec());
                    }
                    MessageValue::Names(names)
                }
            };
            self.fields.push((name, value));
        }
        Ok(())
    }

    fn vector(&mut self, read: fn(&mut Self) -> Decoded<f32>) -> Decoded<MessageValue> {
        Ok(MessageValue::Vector(Vec3::new(
            read(self)?,
            read(self)?,
            read(self)?,
        )))
    }

    fn coordinate(&mut self) -> Decoded<f32> {
        Ok(match self.encoding {
            flags if flags & encoding::FLOAT_COORDINATE != 0 => self.float()?,
            flags if flags & encoding::LONG_COORDINATE != 0 => self.long()? as f32 / 16.0,
            flags if flags & encoding::THREE_BYTE_COORDINATE != 0 => {
                self.short()? as f32 + self.byte()? as f32 / 255.0
            }
            _ => self.short()? as f32 / 8.0,
        })
    }

    fn angle(&mut self) -> Decoded<f32> {
        Ok(match self.encoding {
            flags if flags & encoding::FLOAT_ANGLE != 0 => self.float()?,
            flags if flags & encoding::SHORT_ANGLE != 0 => self.short()? as f32 * (360.0 / 65536.0),
            _ => f32::from(self.byte()? as i8) * (360.0 / 256.0),
        })
    }

    fn text(&mut self) -> Decoded<Vec<u8>> {
        let mut text = Vec::new();
        while let [letter @ 1..=u8::MAX] = self.take()? {
            text.push(letter);
        }
        Ok(text)
    }

    fn byte_or(&mut self, present: i32, default: i32) -> Decoded<i32> {
        if present == 0 {
            Ok(default)
        } else {
            self.byte()
        }
    }

    fn byte(&mut self) -> Decoded<i32> {
        self.take().map(|[byte]| byte.into())
    }

    fn short(&mut self) -> Decoded<i32> {
        self.take().map(|bytes| i16::from_le_bytes(bytes).into())
    }

    fn long(&mut self) -> Decoded<i32> {
        self.take().map(i32::from_le_bytes)
    }

    fn float(&mut self) -> Decoded<f32> {
        self.take().map(f32::from_le_bytes)
    }

    fn take<const COUNT: usize>(&mut self) -> Decoded<[u8; COUNT]> {
        self.ran_out = self.rest.len() < COUNT;
        let (bytes, rest) = self.rest.split_first_chunk().ok_or("is cut short")?;
        self.rest = rest;
        Ok(*bytes)
    }
}

fn sized(large: bool) -> MessagePart {
    if large { Short } else { Byte }
}
