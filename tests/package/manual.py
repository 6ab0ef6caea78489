"""The installed man page and completions, as groff and the shells read them."""

import os
import pty
import re
import select
import shutil

from outside import run

# What is typed, some of what must be offered, and something that must not.
COMPLETIONS = [
    ("warpkit s", ["sort", "scan"], "merge"),
    ("warpkit sort --t", ["--top", "--temp-dir", "--type"], "--tol"),
    ("warpkit --device cpu integrate --t", ["--tol"], "--top"),
    ("warpkit sort keys.npy --algo c", ["counting", "counting-atomic"], "radix"),
    ("warpkit gen 5 --type=f", ["f32", "f64"], "u32"),
    ("warpkit sort --device ", ["auto", "cpu", "gpu"], "user.c"),
    ("warpkit graph --source 1 s", ["sssp", "scc"], "sort"),
]
BASH = """source "$1"
COMP_LINE=$2 COMP_POINT=${#2}
read -ra COMP_WORDS <<<"${2//=/ = }"
[[ $2 == *' ' ]] && COMP_WORDS+=('')
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
_warpkit warpkit "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[@]}"
"""
ZSH = """fpath=($FUNCTIONS $fpath); autoload compinit; compinit -uD
list() { zle list-choices; zle kill-whole-line; BUFFER=exit; zle accept-line; }
zle -N list; bindkey '^T' list; echo READY
"""


def typed_into_zsh(folder, functions, line):
    """Zsh completes only at a terminal."""
    (folder / ".zshrc").write_text(ZSH)
    child, terminal = pty.fork()
    if child == 0:
        os.chdir(folder)
        settings = {"ZDOTDIR": str(folder), "FUNCTIONS": str(functions), "TERM": "vt100"}
        os.execvpe("zsh", ["zsh", "-d", "-i"], {**os.environ, **settings})
    shown, typed = b"", False
    try:
        while select.select([terminal], [], [], 60)[0] and (more := os.read(terminal, 4096)):
            shown += more
            if not typed and b"\x1b[?2004h" in shown:  # the line editor has started
                typed = os.write(terminal, line.encode() + b"\x14") > 0
    except OSError:
        pass  # the shell has ended
    os.close(terminal)
    os.waitpid(child, 0)
    return re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]|\0", " ", shown.decode()).partition(line.rstrip())[2]


class Manual:
    """The tests of a User whose class has a prefix."""

    def check_completions(self, shell, offer):
        if not shutil.which(shell):
            self.skipTest(f"there is no {shell}")
        for line, wanted, unwanted in COMPLETIONS:
            offered = set(re.split(r"[\s=]+", offer(line)))
            self.assertLessEqual(set(wanted), offered, line)
            self.assertNotIn(unwanted, offered, line)

    def test_bash_completes(self):
        script = self.prefix / "share/bash-completion/completions/warpkit"
        self.check_completions("bash", lambda line: run("bash", "-c", BASH, "-", script, line))

    def test_zsh_completes(self):
        functions = self.prefix / "share/zsh/site-functions"
        self.check_completions("zsh", lambda line: typed_into_zsh(self.folder, functions, line))

    def test_fish_completes(self):
        script = self.prefix / "share/fish/vendor_completions.d/warpkit.fish"
        fish = ["fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]", script]
        self.check_completions(
            "fish", lambda line: run(*fish, line, folder=self.folder, HOME=self.folder)
        )

    def test_the_man_page_says_all_that_the_help_says(self):
        page = self.prefix / "share/man/man1/warpkit.1"
        self.assertEqual(self.shell('groff -man -ww -z "$PAGE" 2>&1', PAGE=page), "")
        shown = " ".join(run("groff", "-man", "-Tutf8", "-P-cbou", "-rLL=999n", page).split())
        warpkit = self.prefix / "bin/warpkit"
        names = re.findall(r"^  ([a-z]+)  ", run(warpkit, "--help"), re.MULTILINE)
        self.assertIn("sort", names)
        for name in names:
            # An entry is a paragraph, an option or an example.
            for entry in re.split(r"\n\n|\n(?= +-|  warpkit)", run(warpkit, name, "--help"))[1:]:
                if entry not in ("Options:", "Examples:"):
                    self.assertTrue(" ".join(entry.split()) in shown, f"{name}: {entry}")
