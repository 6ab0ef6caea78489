"""warpkit lsp, message by message. editors/neovim has a test with a real client."""

import json
import os
import random
import re
import subprocess
import threading
import time

from command import SEED, WARPKIT, CommandTest, main
from cuda_tools import mock_nvcc, needs_nvcc

HEADER = """
template <int N> __global__ void tiled(float *x)
{
    __shared__ volatile float tile[N];
    tile[threadIdx.x] = 1;
    *x = tile[7];
}
"""
SOURCE = """#include "tiled.cuh"
/* \U0001f680 */ __global__ void __launch_bounds__(BLOCK) launch(float *x) { *x = 1; }
template __global__ void tiled<100>(float *);
template __global__ void tiled<12000>(float *);
"""


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return b"Content-Length: %d\r\n\r\n" % len(body) + body


class ServerTest(CommandTest):
    def start(self, *arguments, **options):
        (self.folder / "tmp").mkdir()
        self.server = subprocess.Popen(
            [WARPKIT, "lsp", "--device=cpu", *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self.folder,
            env={**os.environ, "TMPDIR": str(self.folder / "tmp")},
        )
        watchdog = threading.Timer(200, self.server.kill)
        watchdog.start()
        for cleanup in watchdog.cancel, self.server.communicate, self.server.kill:
            self.addCleanup(cleanup)
        self.diagnostics, self.shown = {}, []
        return self.ask("initialize", capabilities={}, initializationOptions=options)

    def send(self, method, id=None, **params):
        message = {"jsonrpc": "2.0", "method": method, "params": params}
        self.server.stdin.write(frame(message | ({"id": id} if id else {})))
        self.server.stdin.flush()

    def reply(self):
        while True:
            length = int(self.server.stdout.readline().split(b":")[1])
            message = json.loads(self.server.stdout.read(length + 2))
            if "method" not in message:
                return message
            if message["method"] == "textDocument/publishDiagnostics":
                self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]
            if message["method"] == "window/showMessage":
                self.shown.append(message["params"]["message"])

    def ask(self, method, **params):
        self.send(method, "question", **params)
        return self.reply()

    def tell(self, event, name):
        uri = (self.folder / name).as_uri()
        self.send(f"textDocument/{event}", textDocument={"uri": uri})
        return uri

    def lenses(self, uri):
        found = self.ask("textDocument/codeLens", textDocument={"uri": uri})["result"]
        return sorted(lens["command"]["title"] for lens in found)

    def stop(self):
        self.assertIsNone(self.ask("shutdown")["result"])
        self.send("exit")
        self.assertEqual(self.server.wait(), 0)
        self.assertEqual(os.listdir(self.folder / "tmp"), [])


@needs_nvcc
class RealCompiler(ServerTest):
    def test_launches_are_those_of_the_command(self):
        kernel = "__global__ void %s(float *x) { extern __shared__ float s[]; *x = s[9]; }\n"
        source = kernel % "k" + kernel % "unknown" + "// warpkit: dynamic-smem=30K\n"
        source += kernel % "stated" + "void f(int n) { k<<<1, 1024, 40000>>>(0);\n"
        name = self.write("k.cu", source + "unknown<<<1, 256, n>>>(0); stated<<<1, 128, n>>>(0); }")
        self.start(cc="RTX 3090")
        uri = self.tell("didOpen", name)
        shown = [lens.split()[1] for lens in self.lenses(uri)]
        self.assertEqual(shown, ["17-100%", "25%", "67%"])
        table = self.ok("occupancy", name, "--cc=8.6").decode().splitlines()[1:4]
        self.assertEqual(sorted(re.search(r"\S+%", row)[0] for row in table), shown)
        self.assertIn("unknown-dynamic-shared", [d["code"] for d in self.diagnostics[uri]])
        self.write(name, "\n// warpkit: threads=many\n" + kernel % "k")
        self.lenses(self.tell("didSave", name))
        (error,) = self.diagnostics[uri]
        self.assertEqual((error["range"]["start"]["line"], error["severity"]), (1, 1))
        self.stop()

    def test_a_session(self):
        name = self.write("k é.cu", SOURCE)
        self.write("tiled.cuh", HEADER)
        command = "./tool -ccbin ./tool -arch=sm_86 -DBLOCK=100"
        entry = {"directory": str(self.folder), "file": name, "command": command}
        self.write("compile_commands.json", json.dumps([entry]))
        self.write("tool", f"#!/bin/sh\ntouch '{self.folder}/ran'\n")
        (self.folder / "tool").chmod(0o755)
        self.assertTrue(self.start()["result"]["capabilities"]["hoverProvider"])

        uri, header = self.tell("didOpen", name), self.tell("didOpen", "tiled.cuh")
        (lens,) = self.lenses(uri)
        self.assertIn("sm_86: 100% occupancy at 100 threads", lens)
        (warning,) = self.diagnostics[uri]
        self.assertEqual((warning["code"], warning["severity"]), ("partial-warp", 2))
        ends = [(end["line"], end["character"]) for end in warning["range"].values()]
        self.assertEqual(ends, [(1, 50), (1, 56)])
        place = {"textDocument": {"uri": uri}, "position": {"line": 1, "character": 52}}
        hover = self.ask("textDocument/hover", **place)["result"]["contents"]["value"]
        self.assertRegex(hover, r"Active blocks per SM +12\n")
        place["position"]["line"] = 0
        self.assertIsNone(self.ask("textDocument/hover", **place)["result"])
        self.assertEqual(
            [t.split("(")[0] for t in self.lenses(header)], ["tiled<100>", "tiled<12000>"]
        )

        self.write(name, SOURCE.replace("*x = 1", "*x = nothing"))
        self.tell("didSave", name)
        self.assertEqual(self.lenses(uri), [])
        (error,) = self.diagnostics[uri]
        self.assertEqual((error["severity"], error["range"]["start"]["line"]), (1, 1))
        self.assertIn("nothing", error["message"])
        self.tell("didClose", name)
        self.stop()
        self.assertEqual(self.diagnostics[uri], [])
        self.assertFalse((self.folder / "ran").exists())


class Protocol(ServerTest):
    def test_it_answers_and_stops_while_nvcc_runs(self):
        self.start("--nvcc", mock_nvcc(self.folder, then="sleep 500"), cc="9.0", nvcc="./tool")
        uri = self.tell("didOpen", self.write("k.cu", ""))
        while not (self.folder / "nvcc.macros").exists() and self.server.poll() is None:
            time.sleep(0.01)
        self.assertIn(b"code=sm_90", self.read("nvcc.args"))
        self.send("textDocument/codeLens", 7, textDocument={"uri": uri})
        self.assertEqual(self.ask("workspace/symbol")["error"]["code"], -32601)
        self.server.stdin.write(frame({"method": "$/cancelRequest", "params": {"id": 7}}))
        self.server.stdin.flush()
        self.assertEqual(self.reply()["error"]["code"], -32800)
        self.stop()

    def test_a_missing_compiler_is_told_once(self):
        self.start("--nvcc=/absent/nvcc")
        self.lenses(self.tell("didOpen", self.write("plain.cpp", "int main() {}")))
        self.assertEqual(self.shown, [])
        for event in "didOpen", "didSave":
            self.assertEqual(self.lenses(self.tell(event, self.write("k.cu", ""))), [])
        self.assertEqual(["not found" in text for text in self.shown], [True])

    def test_a_wrong_setting_is_refused(self):
        self.assertIn("known ones", self.start(cc="4.0")["error"]["message"])
        self.assertEqual(self.ask("shutdown")["error"]["code"], -32002)

    def test_a_broken_frame_ends_it_with_a_message(self):
        for header in "Content-Length: -1", "Content-Length: 99999999999999999999", "Hello":
            self.refused("lsp", stdin=header + "\r\n\r\n{}", saying="Content-Length")
        self.refused("lsp", stdin="x" * 9000, saying="Content-Length")
        self.refused("lsp", stdin=frame({})[:-1], saying="ended inside")

    def test_damaged_messages_are_survived(self):
        rng = random.Random(SEED)
        uris = [(self.folder / self.write("k.cu", "")).as_uri(), "file:/%", "file:///a%00", "file:"]

        def anything(depth):
            if depth == 0 or rng.random() < 0.2:
                return rng.choice([None, 1, -1e300, "", "\0", [], {}, True, *uris * 3])
            keys = rng.sample(["textDocument", "uri", "position", "line", "id", "cc"], 4)
            return {key: anything(depth - 1) for key in keys}

        events = "didOpen", "didSave", "didClose", "hover", "codeLens"
        methods = [f"textDocument/{e}" for e in events] + ["$/cancelRequest", "initialize", 5]
        stream = frame({"id": 0, "method": "initialize"})
        for _ in range(2000):
            message = {"method": rng.choice(methods), "params": anything(2)}
            body = bytearray(json.dumps(message | rng.choice([{}, {"id": anything(1)}])).encode())
            if rng.random() < 0.3:
                body[rng.randrange(len(body))] = rng.randrange(256)
            stream += frame(bytes(body))
        stream += frame(b"[" * 99999) + frame({"id": "last", "method": "shutdown"})
        answers = self.ok("lsp", "--nvcc", mock_nvcc(self.folder), stdin=stream)
        self.assertIn(b'"code":-32700', answers)
        self.assertTrue(answers.endswith(b'{"id":"last","result":null,"jsonrpc":"2.0"}'))


if __name__ == "__main__":
    main()
