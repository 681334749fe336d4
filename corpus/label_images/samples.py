"""Makes a folder of small PNG pictures."""
import os
import struct
import zlib

import numpy as np


def _chunk(kind, data):
  return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def write_pngs(folder, count):
  if not os.path.isdir(folder):
    os.makedirs(folder)
  paths = []
  for i in range(count):
    pixels = np.random.RandomState(i).randint(256, size=(5 + i, 6, 3)).astype(np.uint8)
    header = struct.pack(">IIBBBBB", 6, len(pixels), 8, 2, 0, 0, 0)
    rows = b"".join(b"\0" + row.tobytes() for row in pixels)
    paths.append(os.path.join(folder, "%03d.png" % i))
    with open(paths[-1], "wb") as f:
      f.write(b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", header))
      f.write(_chunk(b"IDAT", zlib.compress(rows)) + _chunk(b"IEND", b""))
  return paths
