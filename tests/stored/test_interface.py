"""Every command, flag, choice, script and export of the first release still exists."""

import json
from argparse import ArgumentParser, Namespace, _SubParsersAction
from pathlib import Path

import pytest
from commands import USER_DIR
from fairseq import models, registry, tasks, utils

import fairseq_mixlingual
from fairseq_mixlingual import cli

RELEASED = json.loads((Path(__file__).parent / "format1/interface.json").read_bytes())


def flags_and_choices(parser):
    found = set()
    for action in parser._actions:
        names = action.option_strings
        found |= {
            *names,
            *(f"{n}={c}" for n in names or [action.dest] for c in action.choices or ()),
        }
    return found


@pytest.mark.parametrize("command", RELEASED["commands"])
def test_a_command_keeps_its_flags(command):
    parser = cli.build_parser()
    for name in command.split()[1:]:
        (commands,) = (each for each in parser._actions if isinstance(each, _SubParsersAction))
        parser = commands.choices[name]
    assert set(RELEASED["commands"][command].split()) <= flags_and_choices(parser)


@pytest.mark.parametrize("choice", RELEASED["plugin"])
def test_a_fairseq_choice_keeps_its_flags(choice):
    utils.import_user_module(Namespace(user_dir=str(USER_DIR)))
    known = {f"--{name}": each["registry"] for name, each in registry.REGISTRIES.items()}
    known |= {"--task": tasks.TASK_REGISTRY, "--arch": models.ARCH_MODEL_REGISTRY}
    flag, name = choice.split()
    known[flag][name].add_args(parser := ArgumentParser())
    assert set(RELEASED["plugin"][choice].split()) <= flags_and_choices(parser)


def test_the_scripts_and_the_python_names_remain():
    assert [name for name in RELEASED["scripts"] if not (USER_DIR.parent / name).is_file()] == []
    assert all(callable(getattr(fairseq_mixlingual, name)) for name in RELEASED["exports"])
