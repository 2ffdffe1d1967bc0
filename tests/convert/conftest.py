import numpy as np
import pytest

from tests.convert import cases


@pytest.fixture(scope="session")
def references():
    with np.load(cases.REFERENCES) as arrays:
        return dict(arrays)
