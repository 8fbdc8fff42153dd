"""Interactive views of E-M and of the information that a hidden variable takes with it.

    import hidden_variables
    hidden_variables.show("rate", theta=0.5)

The lab follows Chapter 8 of Amari's "Information Geometry and Its Applications". Each view has
its mathematics in `maths` and its controls, readouts and plots in `views`, under the same name.
"""

from .cli import show

__all__ = ["show"]
