from course.distribution.kit import collect_lab
from hidden_variables.page import build_page
from hidden_variables.site import LAB_FILES
from hidden_variables.views import ALL_VIEWS


def test_the_kit_holds_every_file_that_the_page_and_the_site_need():
    expected = {f"web/{name}" for name in build_page(is_static=False) if name != "catalog.json"}
    expected |= {*LAB_FILES, *(f"views/{name}.toml" for name in ALL_VIEWS)}
    assert {f"hidden_variables/{name}" for name in expected} <= collect_lab().keys()
