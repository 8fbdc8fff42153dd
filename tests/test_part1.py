"""Part 1: learning. The checks are in checking.py, and their marks in autograder/rubric.py."""


def test_update_pi(require_full_marks):
    """update_pi maximises the bound, with no loop."""
    require_full_marks("update_pi")


def test_update_theta(require_full_marks):
    """update_theta maximises the bound, with no loop."""
    require_full_marks("update_theta")


def test_part_1_values(require_full_marks):
    """The methods give the right numbers on the inputs of print_part_1_values."""
    require_full_marks("part_1_values")


def test_print_part_1_values(require_printed_values):
    """print_part_1_values runs, and prints those numbers. This is for no marks."""
    require_printed_values(1)
