"""Explain a failure. diagnosis.py chooses among the other modules, which each find one kind.

diagnostic.py                        Diagnostic(code, arguments), and its rendering as text
messages.py, hints.py                every code, with its text
m_step.py, posterior.py, means.py    the formula that a method computes, by exact least squares
exceptions.py, shapes.py             the expression that raised an exception, and the cause
remarks.py, source.py                what the method's syntax tree shows
underlining.py, repair.py, edits.py  the expression where a small edit makes the method right
evidence.py                          a case to redo by hand
"""
