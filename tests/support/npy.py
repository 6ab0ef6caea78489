"""NumPy's .npy format, from its specification, for tests that must run without NumPy."""

import ast
import struct

CODES = dict(u1="B", u2="H", u4="I", u8="Q", i1="b", i2="h", i4="i", i8="q", f4="f", f8="d")


def to_npy(descr, values, version=1, shape=None):
    """values is a list of numbers, or their bytes."""
    if not isinstance(values, bytes):
        values = struct.pack(
            f"{descr[0].replace('|', '<')}{len(values)}{CODES[descr[1:]]}", *values
        )
    if shape is None:
        shape = (len(values) // int(descr[2:]),)
    header = f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape!r}, }}"
    length = "<H" if version == 1 else "<I"
    header += " " * (-(len(header) + 9 + struct.calcsize(length)) % 64) + "\n"
    lead = b"\x93NUMPY" + bytes([version, 0]) + struct.pack(length, len(header))
    return lead + header.encode() + values


def from_npy(content):
    """The dtype and the values of a file of version 1 and one dimension."""
    assert content[:8] == b"\x93NUMPY\1\0", content[:16]
    start = 10 + struct.unpack_from("<H", content, 8)[0]
    header = ast.literal_eval(content[10:start].decode())
    descr, (count,) = header["descr"], header["shape"]
    layout = f"{descr[0].replace('|', '<')}{count}{CODES[descr[1:]]}"
    return descr, list(struct.unpack(layout, content[start:]))
