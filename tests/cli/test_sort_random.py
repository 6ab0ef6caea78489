"""Seeded random inputs against Python's stable sort, under random options, memory and threads."""

import datetime
import gzip
import itertools
import math
import os
import random
import struct
from decimal import Decimal

from command import DEVICE, SEED, SMALL, CommandTest, main
from npy import CODES, from_npy, to_npy

# Each run on a GPU pays for starting CUDA.
ROUNDS = int(os.environ.get("WARPKIT_TEST_ROUNDS", 2 if SMALL else 100 if DEVICE == "cpu" else 6))
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.timezone.utc)


# A kind of column gives a function that makes one cell: its text, and the value that it sorts by.
def integers(rng):
    bits = rng.choice([2, 10, 30, 31, 32, 53, 62, 63, 64, 90])
    low, padded = rng.choice([0, -(2**bits), 2**bits - 9]), rng.choice([0, 0, 0.003, 0.1])

    def cell():
        value = rng.randrange(low, 2**bits + 1)
        return f"{value:03}" if rng.random() < padded else str(value), value

    return cell


def reals(rng):
    form = rng.choice(["{:.1f}", "{:.2f}", "{!r}", "{:.4e}"])
    whole, share = integers(rng), rng.choice([0, 0.5, 0.998])

    def cell():
        if rng.random() < share:
            return whole()
        text = form.format(rng.gauss(0, 50)) if rng.random() < 0.98 else rng.choice(["inf", "-0.0"])
        return text, Decimal(text)

    return cell


def timestamps(rng):
    span, digits = rng.choice([5, 10**5, 4 * 10**9]), rng.choice([0, 3, 9])

    def cell():
        seconds, fraction = rng.randrange(-span, span), rng.choice([0, 1, 999]) % 10**digits
        zone = datetime.timezone(datetime.timedelta(minutes=rng.choice([0, 330, -480])))
        text = (EPOCH + datetime.timedelta(seconds=seconds)).astimezone(zone).isoformat()
        if digits:
            text = f"{text[:19]}.{fraction:0{digits}}{text[19:]}"
        return text.replace("+00:00", "Z"), (seconds, fraction)

    return cell


def words(rng, letters='ab"\n,;é€Š \0'):
    prefix = "x" + rng.choice(["", "common", "a long shared prefix " * 3])
    letters = rng.sample(letters, rng.randint(1, len(letters) - 1))
    longest = rng.choice([2, 9, 30])

    def cell():
        text = prefix + "".join(rng.choices(letters, k=rng.randint(0, longest)))
        return text, text.encode()

    return cell


def order_of(columns, descending):
    """Positions in the stable order; None is missing, and comes last."""
    order = list(range(len(columns[0])))
    for values, down in reversed(list(zip(columns, descending, strict=True))):
        present = [i for i in order if values[i] is not None]
        present.sort(key=values.__getitem__, reverse=down)
        order = present + [i for i in order if values[i] is None]
    return order


def without_repeats(order, key):
    return [i for at, i in enumerate(order) if at == 0 or key(i) != key(order[at - 1])]


class Random(CommandTest):
    def rounds(self):
        for number in range(ROUNDS):
            rng = random.Random(f"{SEED} {self.id()} {number}")
            count = 70000 if number == 1 else rng.choice([3, 40, 300, 300, 2000])
            yield rng, count, self.subTest(round=number, count=count)

    def choose(self, rng, count, order, key, spelling=lambda i: 0):
        """Random options and surroundings, and the order that is left under them."""
        options = []
        if rng.random() < 0.3:
            options.append("--unique")
            ties = [sorted(tie, key=spelling) for _, tie in itertools.groupby(order, key)]
            order = without_repeats(
                [i for tie in ties for i in tie], lambda i: (key(i), spelling(i))
            )
        if rng.random() < 0.3:
            top = rng.choice([0, 1, 5, count // 5, count + 1])
            options += ["--top", top]
            order = order[:top]
        if rng.random() < 0.6:
            options += ["--memory", max(4096, count * rng.choice([4, 20]))]
        env = {"OMP_NUM_THREADS": str(rng.choice([1, 2, 5])), "OMP_WAIT_POLICY": "passive"}
        if rng.random() < 0.2:
            env["WARPKIT_SIMD"] = "portable"
        return options, env, order

    def sort_somehow(self, rng, name, content, *options, env):
        if rng.random() < 0.2:
            name, content = name + ".gz", gzip.compress(content, 1)
        if rng.random() < 0.3:
            return self.ok("sort", *options, stdin=content, env=env)
        return self.ok("sort", self.write(name, content), *options, env=env)

    def assert_same(self, got, wanted):
        if got != wanted:
            at = len(os.path.commonprefix([got, wanted]))
            near = slice(max(at - 40, 0), at + 40)
            self.fail(f"from {at} on: got {got[near]}, wanted {wanted[near]}")

    def check_rows(self, rng, name, head, rows, columns, descending, keys, encoding, spellings):
        reverse = rng.random() < 0.3
        keys = keys + ["--reverse"] * reverse
        order = order_of(columns, [down != reverse for down in descending])
        options, env, order = self.choose(
            rng, len(rows), order, lambda i: [c[i] for c in columns], spellings.__getitem__
        )
        content = (head + "".join(rows)).encode(encoding)
        wanted = (head + "".join(rows[i] for i in order)).encode(encoding)
        if rng.random() < 0.3:
            checked = self.warpkit(
                "sort", self.write(name, content), *keys, "--check", "--memory=9K"
            )
            in_order = order_of(columns, [d != reverse for d in descending]) == list(
                range(len(rows))
            )
            self.assertEqual(checked.returncode, 0 if in_order else 1, checked.stderr)
            self.assertEqual("out of order" in checked.stderr, not in_order, checked.stderr)
            if not {"--top", "--unique"} & set(options):
                self.ok("sort", self.write(name, wanted), *keys, "--check", "--memory=9K")
        if rng.random() < 0.3:
            options.append("--index")
            wanted = "".join(f"{i}\n" for i in order).encode()
        self.assert_same(self.sort_somehow(rng, name, content, *keys, *options, env=env), wanted)

    def test_tables(self):
        for rng, count, subtest in self.rounds():
            with subtest:
                self.check_table(rng, count)

    def check_table(self, rng, count):
        delimiter, end = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
        encoding = rng.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"])
        quote_all, gaps = rng.random() < 0.2, rng.choice([0, 0.1])
        kinds = [rng.choice([integers, reals, timestamps, words]) for _ in range(rng.randint(1, 3))]
        makers = [kind(rng) for kind in kinds]
        cells = [
            [(rng.choice(["", "NA"]), None) if rng.random() < gaps else make() for make in makers]
            for _ in range(count)
        ]

        def quoted(text):
            needed = quote_all or delimiter in text or "\n" in text or rng.random() < 0.05
            return '"' + text.replace('"', '""') + '"' if needed else text

        head = delimiter.join(["id"] + [f"c{i}" for i in range(len(kinds))]) + end
        rows = [
            delimiter.join([str(i)] + [quoted(text) for text, _ in row]) + end
            for i, row in enumerate(cells)
        ]
        chosen = rng.sample(range(len(kinds)), rng.randint(1, len(kinds)))
        descending = [rng.random() < 0.5 for _ in chosen]
        keys = ["--encoding=windows-1252"] * (encoding == "cp1252")
        keys += ["--input-format=csv"]
        for column, down in zip(chosen, descending, strict=True):
            keys += ["--by", f"c{column}" + ":desc" * down]
        columns = [[row[column][1] for row in cells] for column in chosen]
        gaps = [[row[c][0] if row[c][1] is None else "" for c in chosen] for row in cells]
        self.check_rows(rng, "in.csv", head, rows, columns, descending, keys, encoding, gaps)

    def test_lines(self):
        for rng, count, subtest in self.rounds():
            with subtest:
                kind = rng.choice([integers, reals, words])
                make = words(rng, 'ab",é€ ') if kind is words else kind(rng)
                cells = [make() for _ in range(count)]
                if rng.random() < 0.2:
                    cells.sort(key=lambda cell: cell[1])
                end = rng.choice(["\n", "\r\n"])
                rows = [text + end for text, _ in cells]
                values = [value for _, value in cells]
                self.check_rows(
                    rng, "in.txt", "", rows, [values], [False], [], "utf-8", [t for t, _ in cells]
                )

    def test_arrays(self):
        for rng, count, subtest in self.rounds():
            with subtest:
                self.check_array(rng, count * rng.choice([1, 3]))

    def check_array(self, rng, count):
        dtype, byte_order = rng.choice(list(CODES)), rng.choice("<>")
        code = byte_order + CODES[dtype]
        size = struct.calcsize(code)
        pool = [rng.randbytes(size) for _ in range(rng.choice([3, count]))]
        if dtype[0] == "f":
            pool += [struct.pack(code, x) for x in (0.0, -0.0, math.nan, -math.inf)]
        items = rng.choices(pool, k=count)
        values = [struct.unpack(code, item)[0] for item in items]
        values = [None if value != value else value for value in values]
        down, index = rng.random() < 0.5, rng.random() < 0.5
        order = order_of([values], [down])
        options, env, order = self.choose(rng, count, order, values.__getitem__)
        options += ["--reverse"] * down + ["--index"] * index
        content = to_npy(byte_order + dtype, b"".join(items), version=rng.randint(1, 3))
        result = self.sort_somehow(rng, "in.npy", content, *options, env=env)
        descr, got = from_npy(result)
        if index:
            self.assert_same(got, order)
            return
        self.assertEqual(descr, ("|" if size == 1 else byte_order) + dtype)
        self.assert_same([None if x != x else x for x in got], [values[i] for i in order])
        if "--memory" in options:
            # Zeros and NaNs too must come out the same, bit for bit.
            options[options.index("--memory") + 1] = "1G"
            self.assert_same(result, self.ok("sort", *options, "--device=cpu", stdin=content))


if __name__ == "__main__":
    main()
