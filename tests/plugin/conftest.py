from projects import base, empty, project  # noqa: F401
from stored_models import family  # noqa: F401
