from projects import base, empty, project  # noqa: F401
