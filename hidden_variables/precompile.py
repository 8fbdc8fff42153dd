"""Adds bytecode to the site's two zips, for the modules that the views import, to start faster.

Bytecode depends on the Python version, so `site.py` runs this in Pyodide, with the zips in /site.
"""

import importlib.util
import json
import marshal
import sys
import zipfile

from hidden_variables.api import handle_request
from hidden_variables.views import SITE_VIEWS

UNCHECKED_HEADER = importlib.util.MAGIC_NUMBER + b"\x01" + bytes(11)  # See PEP 552.

for view in SITE_VIEWS:
    handle_request(json.dumps({"view": view, "options": {"simulate": "true"}, "events": []}))
paths = tuple(getattr(module, "__file__", None) or "" for module in list(sys.modules.values()))
for name, get_cache_path in [
    ("python_stdlib.zip", lambda path: f"{path}c"),  # It is imported from without unpacking.
    ("lab.zip", importlib.util.cache_from_source),
]:
    with zipfile.ZipFile(f"/site/{name}", "a", zipfile.ZIP_DEFLATED) as archive:
        for member in archive.namelist():
            if member.endswith(".py") and any(path.endswith(f"/{member}") for path in paths):
                code = compile(archive.read(member), member, "exec")
                archive.writestr(get_cache_path(member), UNCHECKED_HEADER + marshal.dumps(code))
