import sys

if not __package__:
    sys.exit("The -m is missing. Run: python -m hidden_variables")

from .cli import get_ipython, main

status = main(sys.argv[1:])
# Under %run, IPython would bury the one-line error beneath a traceback of the exit.
if get_ipython() is None:
    sys.exit(status)
