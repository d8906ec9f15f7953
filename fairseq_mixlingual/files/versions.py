"""What a data-bin folder holds, and how to read it. docs/formats.md describes the files."""

from fairseq_mixlingual.errors import InputError

FORMAT = 1


def check_format(found: object, where: object) -> None:
    """Refuse a file that a later release wrote."""
    if found != FORMAT:
        raise InputError(
            f"{where} has format {found}, but this release reads format {FORMAT}; "
            "upgrade fairseq-mixlingual"
        )
