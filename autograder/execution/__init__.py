"""Run a submission in a sandboxed process.

In the grading process:  client.py -> launcher.py -> connection.py
In the other process:    server.py -> sandbox.py, worker.py
In the worker:           parser.py -> dependency_analysis.py -> loader.py, and loop_detection.py

Requests are pickles. Replies are JSON and raw numbers, and no mark is decided in the worker.
"""
