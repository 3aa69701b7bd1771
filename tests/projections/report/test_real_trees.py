import shutil

from batonlog.projections.report.markdown import COMMENT_LIMIT
from tests.shared import CORPUS, needs_shared


@needs_shared
def test_a_real_tree_s_false_pass_is_on_the_first_screen(baton):
    shutil.copytree(CORPUS / "planning/get-shit-done/.planning", ".planning")
    baton("import")
    page = baton("report").stdout
    first_screen = "\n".join(page.splitlines()[:15])
    assert "10/11" in first_screen
    assert "Every gate result is claimed" in first_screen
    assert len(page) <= COMMENT_LIMIT
