"""The systems of the paper's tables and figure, by the names of their folders."""

PRETRAINED = "pretrained"  # what every other system is compared with
FULL = "full"  # its pre-training

# Table 2
MAIN = {
    "constant": "Constant output",
    "tetran": "TETran",
    "tltran": "TLTran",
    "scratch": "Scratch (NCLS)",
    "scratch-ms": "Scratch + MS (NCLS-MS)",
    "scratch-mt": "Scratch + MT (NCLS-MT)",
    PRETRAINED: "Pre-trained",
}
ABLATIONS = {
    "no-ms": "Without MS",
    "no-mt": "Without MT",
    "no-mlm-dae": "Without MLM and DAE",
    "no-cmlm": "Without CMLM",
}
# Table 3
ABLATION_TABLE = {PRETRAINED: MAIN[PRETRAINED], **ABLATIONS, "scratch": "Without any pre-training"}

_RECIPES = {"muon": "Pre-trained with Muon"}  # beyond the paper

_LABELS = MAIN | ABLATIONS | _RECIPES
_LOW_RESOURCE = ("constant", "scratch", PRETRAINED, *_RECIPES)  # Figure 1


def label(name: str) -> str:
    return _LABELS.get(name, name)


def in_low_resource(name: str) -> bool:
    """A name that we do not know is a new recipe, which is judged there."""
    return name in _LOW_RESOURCE or name not in _LABELS


def order(name: str) -> tuple[int, str]:
    """A sort key: the systems above, then new recipes by name."""
    return list(_LABELS).index(name) if name in _LABELS else len(_LABELS), name
