"""Part 2: inference. The checks are in checking.py, and their marks in autograder/rubric.py."""


def test_compute_posterior(require_full_marks):
    """compute_posterior is right on whole and partly observed images, with no loop."""
    require_full_marks("compute_posterior")


def test_posterior_predictive_means(require_full_marks):
    """posterior_predictive_means gives the mean of each hidden pixel, with no loop."""
    require_full_marks("posterior_predictive_means")


def test_part_2_values(require_full_marks):
    """The methods give the right numbers on the inputs of print_part_2_values."""
    require_full_marks("part_2_values")


def test_print_part_2_values(require_printed_values):
    """print_part_2_values runs, and prints those numbers. This is for no marks."""
    require_printed_values(2)
