"""The files that the examples name. Each is made for an example that has its name."""

import gzip
import re
import struct
import zlib

from command import ROOT
from npy import to_npy

QUAKES = """time,mag,place
2024-01-01T07:10:09Z,7.5,"Noto, Japan"
2024-01-22T18:09:04Z,7.0,"Aykol, China"
2024-02-09T20:06:31Z,,"Pahala, Hawaii"
2024-04-02T23:58:11Z,7.4,"Hualien, Taiwan"
2024-04-05T14:23:20Z,4.8,"Tewksbury, New Jersey"
"""
SALES = "region,price,units,amount\nwest,2.5,4,10\neast,3,1,3\neast,1.5,6,9\n"
FLIGHTS = "origin,destination,distance\nATL,SEA,2182\nSEA,ANC,1448\nATL,ORD,606\nORD,ANC,2846\n"
SCALE = 'extern "C" __global__ void scale(float *x, float a) { x[threadIdx.x] *= a; }\n'
MULTIPLY = """
extern "C" __global__ void multiply(const float *a, const float *b, float *c, int n)
{
    int x = blockIdx.x * TILE + threadIdx.x, y = blockIdx.y * TILE + threadIdx.y;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[y * n + k] * b[k * n + x];
    c[y * n + x] = sum;
}
"""


def sketch():
    """A white picture with a black square."""

    def chunk(kind, data):
        return struct.pack(f">I4s{len(data)}sI", len(data), kind, data, zlib.crc32(kind + data))

    rows = [[0 if 4 <= x < 6 and 3 <= y < 5 else 255 for x in range(32)] for y in range(8)]
    return (
        b"\x89PNG\r\n\x1a\n"
        + chunk(b"IHDR", struct.pack(">IIBBBBB", 32, 8, 8, 0, 0, 0, 0))
        + chunk(b"IDAT", zlib.compress(b"".join(bytes([0, *row]) for row in rows)))
        + chunk(b"IEND", b"")
    )


def stored(name):
    return lambda: (ROOT / "tests" / name).read_bytes()


FIXTURES = {
    "quakes.csv": lambda: QUAKES,
    "sales.csv": lambda: SALES,
    "sales.csv.gz": lambda: gzip.compress(SALES.encode()),
    "log.gz": lambda: gzip.compress(b"stop\nstart\nstop\n"),
    "monday.csv": lambda: "time,event\n9:05,open\n17:30,close\n",
    "tuesday.csv": lambda: "time,event\n8:55,open\n12:00,lunch\n",
    "keys.npy": lambda: to_npy("<u4", [i * 2654435761 % 2**32 for i in range(1000)]),
    "sizes.npy": lambda: to_npy("<i8", [3, 1, 4]),
    "flights.csv": lambda: FLIGHTS,
    "wiki-Vote.txt.gz": lambda: gzip.compress(b"# FromNodeId\tToNodeId\n30\t2565\n2565\t15\n"),
    "input_128x128.params": lambda: "128\n128\n20\n10\n0.1\n0.005\n1.85\n",
    "obstacles_128x128.dat": lambda: "".join(f"{x} 0 1\n" for x in range(128)),
    "sketch.png": sketch,
    "kernels.cu": lambda: SCALE,
    "mm.cu": lambda: MULTIPLY,
    "app": stored("occupancy/samples/lines.cubin"),
    "libkernels.so": stored("occupancy/samples/lines.cubin"),
    "before.json": stored("bench/stored/version-1.json"),
    "after.json": stored("bench/stored/version-1.json"),
}


def make_fixtures(folder, code):
    for name in FIXTURES.keys() & set(re.findall(r"[\w.-]+", code)):
        content = FIXTURES[name]()
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
