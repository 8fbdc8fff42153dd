"""What the experiments in mixture.py use. You need not read or change these files.

dataset.py         the training and test sets
training.py        calls a model's methods on all the training images
progress.py        the progress lines and the figure of one run
outcomes.py        the values to hand in, and the outcomes for Part 3
missing_pixels.py  compares three ways to train on partly observed images
plotting.py        draws images, and shows or saves a figure
cli.py             the options and error messages of `python mixture.py`
"""
