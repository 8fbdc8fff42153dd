"""Decide whether the methods in a mixture.py are right, explain their errors, and give marks.

cases.py           the inputs: fixed ordinary cases, random ordinary cases and edge cases
invocation.py      calls one method on one case
evaluation.py      runs the cases, and gives a method all, half or none of its marks
diagnostics/       explains a failure; it never affects a mark
console.py         the output of `python checking.py`
execution/         runs a submission in a sandboxed process
rubric.py          grades a whole file, and returns a report.Report of fractions
settings.py        the weights, which report.py applies last
"""
