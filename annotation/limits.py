"""Limits on what people send, set well above real use. Those of the audio itself are in `ml.audio`."""

MB = 1 << 20

LARGEST_RECORDING = 64 * 1024 * MB
LARGEST_LABEL_FILE = 256 * MB
#: Of a label file, or of all in a folder, a ZIP file or one request. An import holds them in memory, at 1 kB each.
MOST_ROWS = 2_000_000
#: In one import. A page sends up to a thousand, and more in a ZIP file.
MOST_LABEL_FILES = 100_000
#: One HTTP body. Recordings arrive in pieces, and larger label files go through `earmark import`.
LARGEST_REQUEST = 64 * MB

LONGEST_NAME = 100
LONGEST_PATH = 500
LONGEST_TEXT = 10_000
MOST_TIERS = 100
MOST_LABELS = 2_000  # on one tier
#: Annotations that one edit adds, or retracts. An hour's trace has up to 36,000 points, but is saved as it is made.
LARGEST_EDIT = 20_000
MOST_ENROLMENTS = 200  # of one speaker, and files in one request
MOST_INVITATIONS = 1_000  # open ones, in one project
LONGEST_INVITATION_DAYS = 90
MOST_TOKENS = 100  # of one person
MOST_EXAMPLES = 12  # clips of one label, or of a tier itself
LONGEST_EXAMPLE_MS = 30_000
LONGEST_NOTE = 200  # on an example
MOST_HUNTS = 100  # on one tier
MOST_BLIND_PEOPLE = 50  # who answer one blind item
MOST_ASSIGNMENTS = 200  # in one project
#: By id, in one request to assign them. A folder or a search can hold any number.
MOST_NAMED_RECORDINGS = 20_000
MOST_CARDS = 500  # on one page of the review grid
