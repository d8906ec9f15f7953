import shutil

import pytest
from commands import mixlingual
from projects import Project


@pytest.fixture(scope="session")
def grown(tmp_path_factory, data_bin, finetuned):
    """The fine-tuned model with German added."""
    project = Project(tmp_path_factory.mktemp("grown"))
    project.data_bin.mkdir()
    shutil.copy(data_bin / "vocabulary.json", project.data_bin)
    rows = list(zip(project.sentences("en", 100), project.sentences("de", 100), strict=True))
    german = project.pairs("german", "summaries", ("en", "de"), train=rows)
    project.list(german, languages=["en", "zh", "de"], vocab_size=len(project.vocabulary))
    output = project.folder / "grown.pt"
    flags = ["--lang", "de", "--pieces", 400, "--checkpoint", finetuned, "--output", output]
    mixlingual("add-language", project.manifest, project.data_bin, *flags)
    return output
