"""Part 4: learning from partly observed images."""


def test_update_theta_partial(require_full_marks):
    """update_theta_partial maximises the bound with the hidden pixels summed out, with no loop."""
    require_full_marks("update_theta_partial")
