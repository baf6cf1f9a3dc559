from conversations.models.live import Listener as Listener
from conversations.models.live import Window as Window
from conversations.models.notifications import Notification as Notification
from conversations.models.notifications import Recipient as Recipient
from conversations.models.notifications import Rule as Rule
from conversations.models.participants import Observation as Observation
from conversations.models.participants import Participant as Participant
from conversations.models.studies import Study as Study
