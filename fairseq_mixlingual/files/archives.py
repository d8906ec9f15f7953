"""The zip archives that Word documents and spreadsheets are."""

import zipfile

from fairseq_mixlingual.files.documents.document import Unreadable

MAX_UNPACKED_MEGABYTES = 200
_OFFICE_CONTAINER = b"\xd0\xcf\x11\xe0"  # of encrypted files, and of those before 2007


def check_unpacked_size(archive: zipfile.ZipFile) -> None:
    """Pictures do not count, since they are never unpacked."""
    parts = (each for each in archive.infolist() if not _is_picture(each.filename))
    if sum(each.file_size for each in parts) > MAX_UNPACKED_MEGABYTES * 10**6:
        raise Unreadable(f"unpacked, it is over the limit of {MAX_UNPACKED_MEGABYTES} MB; split it")


def why_not_opened(data: bytes, ending: str) -> Unreadable:
    if not data.startswith(_OFFICE_CONTAINER):
        return Unreadable(f"it is damaged, or no {ending} file; download or save it again")
    if "EncryptedPackage".encode("utf-16-le") in data:
        return Unreadable("it is encrypted; save a copy without the password")
    return Unreadable(f"it is in an older format than its name says; save it as {ending}")


def _is_picture(name: str) -> bool:
    return name.lower().endswith((".png", ".jpg", ".jpeg", ".gif", ".tiff", ".bmp", ".emf"))
