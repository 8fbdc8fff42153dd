import json
import threading
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from hidden_variables import api, cli
from hidden_variables.views import ALL_VIEWS, load_view

ROOT = Path(__file__).resolve().parents[3]
# A command for each lesson.
MODES = [*ALL_VIEWS, "rate --null", "coarsening --cutoff 1", "decoder --pair"]


@cache
def train_cached(name, *arguments):
    return load_view(name).train(*arguments)


def train_view(view, settings):
    return view.train and train_cached(view.name, *(settings[key] for key in view.training_keys))


def parse_command(command):
    """Return the view and its settings, with any trained model."""
    name, *arguments = command.split()
    view = load_view(name)
    settings = cli.parse_settings(view, cli.parse_arguments(view, arguments)[0])
    return view, settings | {"trained": train_view(view, settings)}


def compute_results(command):
    """Return the readouts for a command line, by key."""
    view, settings = parse_command(command)
    return view.evaluate_settings(settings).values


def send_request(view, options=(), *events):
    """Return the response that the page gets. An event that is a string is a button's label."""
    events = [{"press": event} if isinstance(event, str) else event for event in events]
    request = {"view": view, "options": dict(options), "events": events}
    return json.loads(api.handle_request(json.dumps(request), train_view))


def get_shown_values(response):
    parts = [part for statement in response["result"]["statements"] for part in statement]
    return {part["key"]: part["value"] for part in parts if "key" in part}


@contextmanager
def serve_in_thread(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def assert_close(actual, expected, rtol=1e-8, atol=1e-12):
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=atol, equal_nan=False)


def create_rngs(count):
    return [np.random.default_rng(seed) for seed in range(count)]
