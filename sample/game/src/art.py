#!/usr/bin/env python3
"""Writes the sample's models and sounds: a box for each model, and a beep for each sound."""

import re
import struct
import wave
from pathlib import Path

SOURCES = Path(__file__).parent
RATE = 11025
# Corner N is at the high end of axis A if bit A of N is set. Each side goes clockwise.
SIDES = [(0, 2, 6, 4), (1, 5, 7, 3), (0, 4, 5, 1), (2, 3, 7, 6), (0, 1, 3, 2), (4, 6, 7, 5)]


def box(colour):
    """An MDL that fills a player's hull, with one frame and a skin of one colour."""
    header = struct.pack("<4si10f", b"IDPO", 6, 1, 1, 1, -16, -16, -24, 40, 0, 0, 22)
    header += struct.pack("<8if", 1, 8, 8, 8, 12, 1, 0, 0, 1)
    # The engine floods a skin from its first pixel, which it takes for the background.
    skin = struct.pack("<i", 0) + bytes([0] + [colour] * 63)
    seams = struct.pack("<3i", 0, 4, 4) * 8
    triangles = b"".join(struct.pack("<8i", 1, a, b, c, 1, a, c, d) for a, b, c, d in SIDES)
    corners = [bytes([32 * (n & 1), 32 * (n >> 1 & 1), 56 * (n >> 2), 0]) for n in range(8)]
    frame = struct.pack("<i4s4s16s", 0, corners[0], corners[7], b"stand") + b"".join(corners)
    return header + skin + seams + triangles + frame


def beep(path, period):
    """A twentieth of a second of a square wave that fades."""
    count = RATE // 20
    levels = [40 * (count - n) // count * (-1) ** (2 * n // period) for n in range(count)]
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 1, RATE, 0, "NONE", ""))
        sound.writeframes(bytes(128 + level for level in levels))


def precached(kind, folder):
    code = "".join(source.read_text() for source in SOURCES.glob("*.qc"))
    for name in sorted(set(re.findall(rf'precache_{kind}\("(.+)"\)', code))):
        path = SOURCES.parent / folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        yield path


for number, path in enumerate(precached("model", ".")):
    path.write_bytes(box(76 - 32 * number))
for number, path in enumerate(precached("sound", "sound")):
    beep(path, 12 + 4 * number)
