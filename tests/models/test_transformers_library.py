import os
import subprocess
import sys

import pytest

from fairseq_mixlingual import InputError
from fairseq_mixlingual.models.transformers_library import import_transformers

START = """
from fairseq_mixlingual.models.transformers_library import import_transformers
transformers = import_transformers()
"""


def run_beside_torchaudio(folder, source, program):
    (folder / "torchaudio.py").write_text(source)
    path = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
    subprocess.run(
        [sys.executable, "-c", program], env={**os.environ, "PYTHONPATH": path}, check=True
    )


@pytest.mark.slow
def test_models_and_peft_import_beside_a_torchaudio_that_cannot_load(tmp_path):
    asked_before = "import transformers; assert transformers.utils.is_torchaudio_available()"
    program = asked_before + START + "transformers.T5ForConditionalGeneration; import peft"
    run_beside_torchaudio(tmp_path, "raise OSError('Could not load this library')", program)


@pytest.mark.slow
def test_a_torchaudio_that_loads_is_left_alone(tmp_path):
    program = START + "import torchaudio; assert transformers.utils.is_torchaudio_available()"
    run_beside_torchaudio(tmp_path, "", program)


def test_without_transformers_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    import_transformers.cache_clear()
    with pytest.raises(InputError, match=r"transformers library.*\[pretrained\]"):
        import_transformers()
