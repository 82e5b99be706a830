import os

# As the commands do. The tests also run side by side, and fork workers.
for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
    os.environ[name] = "1"

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

from benchmarks.common import DATA  # noqa: E402
from teasort.parallel import usable_cores  # noqa: E402
from teasort.recognition.bundle import load_bundle  # noqa: E402
from teasort.simulation.shoots import GRADES  # noqa: E402
from teasort_trainer.networks.fetch import DEFAULT_NETWORK, UnavailableError, load_network  # noqa: E402

from support import write_practice_set  # noqa: E402  # isort: skip

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """The drills mostly wait for a belt, which leaves room for one more."""
    return min(usable_cores() + 1, 8)


@pytest.fixture(scope="session")
def starter():
    return load_bundle(None).model


@pytest.fixture(scope="session")
def practice(tmp_path_factory):
    """Rendered photos of the three grades: 5 sheets of 4 for each. Do not change them."""
    return write_practice_set(tmp_path_factory.mktemp("practice"), GRADES, photos=5, items=4, seed=0)


@pytest.fixture(scope="session")
def unseen(tmp_path_factory):
    return write_practice_set(tmp_path_factory.mktemp("unseen"), GRADES, photos=3, items=9, seed=1)


@pytest.fixture(scope="session")
def real_photos():
    if not DATA.is_dir():
        pytest.skip("the real photos are absent; set TEASORT_DATA to their folder")
    return DATA


@pytest.fixture(scope="session")
def network():
    try:
        return load_network(DEFAULT_NETWORK)
    except UnavailableError as error:
        pytest.skip(str(error))
