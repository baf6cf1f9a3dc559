from conversations.models.live import Listener as Listener
from conversations.models.live import Window as Window
from conversations.models.notifications import *  # noqa: F403
from conversations.models.studies import Study as Study
