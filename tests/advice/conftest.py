import json
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "examples/advice"))


@pytest.fixture
def advise(assay):
    """advise(*arguments) returns the JSON of `assay advise`."""

    def run(*arguments, **options):
        return json.loads(assay("advise", "--format", "json", *arguments, **options).stdout)

    return run
