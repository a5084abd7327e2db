from importlib.metadata import version

import pytest

from seqa_core import SeqaError
from seqa_core.extras import import_extra


@pytest.mark.parametrize(("extra", "holds_torch"), [("vision", True), ("dicom", False)])
def test_the_advice_for_a_missing_extra_keeps_the_users_torch(extra, holds_torch):
    with pytest.raises(SeqaError, match=rf'pip install "\.\[{extra}\]"') as refusal:
        import_extra("a_module_that_is_missing", extra)
    assert (f'"torch=={version("torch")}"' in str(refusal.value)) == holds_torch
