"""Build the static site, in which Pyodide runs the views that need no student's code."""

import hashlib
import io
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

from .maths.domain import LabError
from .maths.em import DATA_FILE
from .page import PACKAGE_DIRECTORY, build_page
from .views import SITE_VIEWS

PYODIDE = "pyodide@314.0.8"
PYODIDE_SHA256 = "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb"
NUMPY = "numpy==2.6.0 --platform pyemscripten_2026_0_wasm32 --python-version 3.14"
NUMPY_SHA256 = "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
# The scripts are renamed from .mjs, to which many web servers give no JavaScript MIME type.
PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json")
# The site is public, so it gets the files named here and no others.
LAB_FILES = [
    "api.py",
    *(f"maths/{name}.py" for name in ("__init__", "domain", "numerics", *SITE_VIEWS)),
    *(f"views/{name}.py" for name in ("__init__", "controls", "plots", "readouts", "view")),
    *(f"views/{name}.{suffix}" for name in SITE_VIEWS for suffix in ("py", "toml")),
]
PRECOMPILE_SCRIPT = """
const pyodide = await (await import("./pyodide.mjs")).loadPyodide();
pyodide.mountNodeFS("/site", ".");
pyodide.unpackArchive(pyodide.FS.readFile("/site/lab.zip"), "zip");
pyodide.runPython(pyodide.FS.readFile("/site/precompile.py", { encoding: "utf8" }));
"""


def write_site(output_directory: Path) -> int:
    """Write the site and return its size in bytes. The directory must be new, empty or a site."""
    is_site = (output_directory / "pyodide" / "lab.zip").exists()
    if output_directory.exists() and not is_site and any(output_directory.iterdir()):
        raise LabError(f"{output_directory} holds other files; name a new or empty directory")
    if not ((npm := shutil.which("npm")) and (node := shutil.which("node"))):
        raise LabError("building the site needs Node.js 26, but node or npm is not on PATH")
    print("Downloading Pyodide and NumPy, and compiling them...", file=sys.stderr)
    files = build_page(is_static=True)
    package = download_file([npm, "pack", "--ignore-scripts", PYODIDE], PYODIDE_SHA256)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:"]
    wheel = download_file(pip + NUMPY.split(), NUMPY_SHA256)
    with tempfile.TemporaryDirectory() as parent, tarfile.open(fileobj=io.BytesIO(package)) as tar:
        tar.extractall(parent, filter="data")
        directory = Path(parent) / "package"
        pack_modules(wheel, directory / "lab.zip")
        shutil.copy(PACKAGE_DIRECTORY / "precompile.py", directory)
        run_command([node, "--input-type=module", "--eval", PRECOMPILE_SCRIPT], directory)
        for name in (*PYODIDE_FILES, "python_stdlib.zip", "lab.zip"):
            files[f"pyodide/{name.replace('.mjs', '.js')}"] = (directory / name).read_bytes()
    (output_directory / "pyodide").mkdir(parents=True, exist_ok=True)
    return sum((output_directory / name).write_bytes(content) for name, content in files.items())


def run_command(command: list[str], directory: Path | str) -> None:
    process = subprocess.run(command, cwd=directory, capture_output=True, errors="replace")
    if process.returncode:
        raise LabError(f"`{' '.join(command[:4])}` failed:\n{process.stderr.strip()[-2000:]}")


def download_file(command: list[str], expected_sha256: str) -> bytes:
    """Run `command` in an empty directory, and return the one file that it writes there."""
    with tempfile.TemporaryDirectory() as directory:
        run_command(command, directory)
        (path,) = Path(directory).iterdir()
        content = path.read_bytes()
    if (sha256 := hashlib.sha256(content).hexdigest()) != expected_sha256:
        raise LabError(f"{path.name} has SHA-256 {sha256}; expected {expected_sha256}")
    return content


def pack_modules(numpy_wheel: bytes, path: Path) -> None:
    """Write a zip of NumPy, without its tests and headers, and of LAB_FILES and data."""
    wheel = zipfile.ZipFile(io.BytesIO(numpy_wheel))
    with wheel, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in wheel.namelist():
            is_needed = name.endswith((".py", ".so")) and "/tests/" not in name
            if is_needed or ".dist-info/" in name:  # That holds the licences.
                archive.writestr(name, wheel.read(name))
        archive.writestr("hidden_variables/__init__.py", "")
        for name in LAB_FILES:
            archive.write(PACKAGE_DIRECTORY / name, f"hidden_variables/{name}")
        archive.write(DATA_FILE, f"data/{DATA_FILE.name}")
