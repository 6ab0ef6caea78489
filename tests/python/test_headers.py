"""Has the C compiler hold each of the package's declarations against the public headers."""

import ctypes
import os
import re
import subprocess

import warpkit as wk
from support import ROOT, host_only
from warpkit import _library

pytestmark = host_only
HEADERS = "".join(path.read_text() for path in (ROOT / "include/warpkit").glob("*.h"))
CODE = re.sub(r"/\*.*?\*/", "", HEADERS, flags=re.S)
SCALARS = {
    "int": ctypes.c_int,
    "unsigned": ctypes.c_uint,
    "size_t": ctypes.c_size_t,
    "double": ctypes.c_double,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "void": None,
    **dict.fromkeys(re.findall(r"typedef enum (\w+)", CODE), ctypes.c_int),
}
RECORDS = {name: value for name, value in vars(_library).items() if name.startswith("wk_")}
FUNCTIONS = {name: value for name, value in vars(_library.lib).items() if name.startswith("wk_")}


def expected(declaration, records=()):
    first = declaration.replace("const ", "").split()[0]
    if "*" not in declaration and "[" not in declaration:
        return SCALARS[first]
    if first in records:
        return ctypes.POINTER(records[first])
    return ctypes.c_char_p if first == "char" and declaration.count("*") == 1 else ctypes.c_void_p


def test_functions():
    declared = re.findall(r"^WK_API ([^(;]*?)(wk_\w+)\(([^)]*)\);", CODE, re.M)
    wanted = {
        name: (
            expected(result, RECORDS),
            [expected(p) for p in parameters.split(",") if p != "void"],
        )
        for result, name, parameters in declared
        if name in FUNCTIONS
    }
    assert {name: (f.restype, f.argtypes) for name, f in FUNCTIONS.items()} == wanted
    sources = "".join(path.read_text() for path in (ROOT / "python/warpkit").glob("*.py"))
    assert set(re.findall(r"lib\.(wk_\w+)", sources)) == set(FUNCTIONS)


def c_type(kind):
    if issubclass(kind, ctypes.Array):
        return f"__typeof__({c_type(kind._type_)}) [{kind._length_}]"
    names = {value: name for name, value in reversed(SCALARS.items())}
    names |= {ctypes.c_char: "char", ctypes.c_char_p: "const char *"}
    names |= {record: name for name, record in RECORDS.items()}
    return names.get(kind) or f"__typeof__({c_type(kind._type_)}) const *"


def test_constants_records_and_callbacks():
    claims = [f"{name} == {value}" for name, value in vars(_library).items() if name[:3] == "WK_"]
    for name, record in RECORDS.items():
        for field, kind in record._fields_:
            member = f"(({name} *)0)->{field}"
            is_enum = kind is ctypes.c_int and re.search(rf"\bwk_\w+ {field};", CODE)
            claims.append(f"offsetof({name}, {field}) == {getattr(record, field).offset}")
            claims.append(f"sizeof {member} == {ctypes.sizeof(kind)}")
            if not is_enum:
                claims.append(f"SAME(__typeof__({member}), {c_type(kind)})")
    claims.append("SAME(wk_integrand, double(void *, const double *))")
    claims.append("SAME(wk_progress_callback, int(void *, const char *, uint64_t, uint64_t))")
    source = "#include <warpkit.h>\n#define SAME __builtin_types_compatible_p\n"
    source += "".join(f'_Static_assert({claim}, "{claim}");\n' for claim in claims)
    command = [os.environ.get("CC", "cc"), "-fsyntax-only", f"-I{ROOT / 'include'}", "-xc", "-"]
    done = subprocess.run(command, input=source, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_version():
    assert f'#define WK_VERSION "{wk.__version__}"' in HEADERS
