"""Usage: drive.py BUILD

Starts the Eclipse IDE under Xvfb with the plug-in and the bundle that drives it, and leaves a
screenshot in BUILD/eclipse. Debian has Eclipse only as libraries, some of which are not OSGi
bundles, so the installation is put together here."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

HERE = Path(__file__).resolve().parent
PLUGINS = Path("/usr/lib/eclipse/plugins")
JARS = Path("/usr/share/java")

BUNDLES = ["org.apache.felix.scr", "atinject-jsr330-api", "icu4j", "jna", "jna-platform", "xz"]
BUNDLES += ["geronimo-annotation-1.3-spec"]
STARTED = (
    "org.apache.felix.scr",
    "org.eclipse.equinox.common",
    "org.eclipse.equinox.event",
    "org.eclipse.core.runtime",
)

# Plain jars, which become one bundle, and the names and versions by which Eclipse asks for them.
PLAIN = ["osgi.cmpn", "batik-css", "batik-util", "batik-i18n", "batik-constants", "commons-jxpath"]
PLAIN += ["xml-apis-ext", "xmlgraphics-commons", "bcpg", "bcprov"]
SERVICES = {"cm": "1.6", "component": "1.5", "device": "1.1", "event": "1.4", "metatype": "1.4"}
SERVICES |= {
    "prefs": "1.1.2",
    "provisioning": "1.2",
    "upnp": "1.2",
    "useradmin": "1.1",
    "wireadmin": "1.0",
}
ALIASES = {f"org.osgi.service.{name}": version for name, version in SERVICES.items()}
ALIASES |= {
    "org.apache.batik.css": "1.16",
    "org.apache.commons.jxpath": "1.3",
    "org.w3c.css.sac": "1.3",
}
VERSIONS = {f"org.osgi.service.{name}": version for name, version in SERVICES.items()}
VERSIONS |= {f"org.osgi.service.component{end}": "1.4" for end in ("", ".runtime", ".runtime.dto")}
VERSIONS |= {"org.osgi.util.promise": "1.1", "org.osgi.util.function": "1.1"}
ANY_VERSION = "1.72"  # of the other packages, only Bouncy Castle's are asked for by version


def write_bundle(
    folder: Path, name: str, version: str, headers: dict[str, str], jars: list[Path]
) -> Path:
    headers = {
        "Bundle-ManifestVersion": "2",
        "Bundle-SymbolicName": name,
        "Bundle-Version": version,
        **headers,
    }
    lines = [f"{key}: {value}".replace(",", ",\n ") + "\n" for key, value in headers.items()]
    with ZipFile(folder / f"{name}.jar", "w") as bundle:
        bundle.writestr("META-INF/MANIFEST.MF", "Manifest-Version: 1.0\n" + "".join(lines))
        for jar in jars:
            bundle.write(jar, jar.name)
    return folder / f"{name}.jar"


def wrap_plain_jars(folder: Path) -> list[Path]:
    jars = [JARS / f"{name}.jar" for name in PLAIN]
    classes = [name for jar in jars for name in ZipFile(jar).namelist() if name.endswith(".class")]
    packages = {os.path.dirname(name).replace("/", ".") for name in classes}
    wanted = [p for p in sorted(packages) if p in VERSIONS or not p.startswith("org.osgi")]
    headers = {
        "Bundle-ClassPath": ",".join(jar.name for jar in jars),
        "Export-Package": ",".join(
            f"{p};version={VERSIONS.get(p, ANY_VERSION)}" for p in wanted if p and "-" not in p
        ),
        "DynamicImport-Package": "*",
    }
    forward = {"Require-Bundle": "plain;visibility:=reexport"}
    aliases = [write_bundle(folder, name, v, forward, []) for name, v in ALIASES.items()]
    return [write_bundle(folder, "plain", "1", headers, jars), *aliases]


def renumber_swt(folder: Path) -> Path:
    """Debian's SWT is that of Eclipse 4.26, but its manifest claims an older one."""
    with ZipFile(JARS / "swt4.jar") as old, ZipFile(folder / "swt.jar", "w") as new:
        for name in set(old.namelist()):
            content = old.read(name)
            if name == "META-INF/MANIFEST.MF":
                content = re.sub(rb"Bundle-Version: \S+", b"Bundle-Version: 3.122.0", content)
            new.writestr(name, content)
    return folder / "swt.jar"


def configure(folder: Path, own: list[Path]) -> None:
    (framework,) = PLUGINS.glob("org.eclipse.osgi_*.jar")
    jars = [
        *PLUGINS.glob("*.jar"),
        *(JARS / f"{name}.jar" for name in BUNDLES),
        renumber_swt(folder),
        *own,
    ]
    bundles = [
        f"reference:file:{jar}" + ("@2:start" if jar.name.startswith(STARTED) else "")
        for jar in jars + wrap_plain_jars(folder)
        if jar != framework
    ]
    (folder / "config.ini").write_text(
        f"osgi.framework=file:{framework}\n"
        f"osgi.bundles={','.join(bundles)}\n"
        "osgi.bundles.defaultStartLevel=4\n"
        "eclipse.application=org.eclipse.ui.ide.workbench\n"
    )


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    products, home = build / "eclipse", build / "eclipse/home"
    for bundle in "plugin", "driver":
        subprocess.run([HERE / "build", products, bundle], check=True)
    shutil.rmtree(home, ignore_errors=True)
    (home / "configuration").mkdir(parents=True)
    configure(home / "configuration", list(products.glob("*.jar")))

    (launcher,) = PLUGINS.glob("org.eclipse.equinox.launcher_*.jar")
    command = ["xvfb-run", "-a", "-s", "-screen 0 1500x1150x24", "timeout", "300", "java"]
    command += [f"-Duser.home={home}", f"-Dscreenshot={products}/occupancy.png"]
    command += [f"-Dsamples={HERE}/../../tests/occupancy/samples", "-jar", str(launcher)]
    command += ["-nosplash", "-consoleLog", "-cssTheme", "none"]
    command += ["-install", str(home), "-data", f"{home}/workspace"]
    environment = {"HOME": str(home), "PATH": f"{build}:{os.environ['PATH']}", "NO_AT_BRIDGE": "1"}
    done = subprocess.run(
        command,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    (products / "eclipse.log").write_text(done.stdout)
    passed = done.returncode == 0 and "The Occupancy view passed" in done.stdout
    print(f"The view passed; see {products}/occupancy.png" if passed else done.stdout)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
