import pickle

import numpy as np
import pytest

from policies.learning import modelfile
from scenarios.errors import InputError

HEADER = modelfile.Header(
    policy="p", objective="cost", settings={"rounds": 1}, task="t", curve=[{"score": 0.1}]
)


@pytest.fixture
def model(tmp_path):
    modelfile.write(tmp_path / "m", HEADER, {"w": np.arange(6.0).reshape(2, 3).T})
    return tmp_path / "m"


def test_a_model_reads_back_as_written(model):
    header, arrays = modelfile.read(model)
    assert (header, arrays["w"].tolist()) == (HEADER, [[0, 3], [1, 4], [2, 5]])


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-4], "not a whole fogbridge model"),
        (lambda data: b"", "not a whole fogbridge model"),
        (lambda data: pickle.dumps(print), "not a whole fogbridge model"),
        (lambda data: data[:-1] + b"\x01", "checksum does not match"),
        (lambda data: data.replace(b'version\\":3', b'version\\":4'), "model format 4 is newer"),
    ],
)
def test_a_damaged_foreign_or_later_file_is_refused(model, damage, message):
    model.write_bytes(damage(model.read_bytes()))
    with pytest.raises(InputError, match=message):
        modelfile.read(model)
