from tests.annotation.conftest import *  # noqa: F403
