from conversations.models.live import *  # noqa: F403
from conversations.models.notifications import *  # noqa: F403
from conversations.models.studies import Study as Study
