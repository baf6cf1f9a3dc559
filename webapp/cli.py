"""The `earmark` command. Django's own commands, such as `shell`, work too."""

import os
import sys
from importlib import metadata

from ml.cores import CORES

HELP = """\
usage: earmark COMMAND [options]

  serve     start the site and its workers, and print a sign-in link
  link      print another sign-in link
  invite    print a link that lets one person into a project
  account   list accounts, reset a password, or deactivate someone
  token     print a new API token
  worker    start one more worker
  add       add recordings to a project
  segment   cut recordings into segments again
  speakers  cluster the voices, and list the known speakers
  enrol     make a speaker known from sample audio
  verify    say whether audio is of a known speaker
  import    read label files
  train     run a round now
  queue     print the segments to label next
  export    write the labels, and the suggestions if asked
  conversations
            list the conversations, or add the tiers that describe them
  notifications
            import a study of notification preferences, and report on it
  simulate  replay active learning against known labels
  mix       make a noisy, labelled corpus from clean speech
  sweep     measure a room's impulse response, for mix
  backup    write the data folder and the database to one file
  restore   fill an empty installation from a backup

`earmark COMMAND --help` describes one. State lives in the folder EARMARK_DATA.
"""


def main() -> None:
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        sys.stdout.write(HELP)
        return
    if sys.argv[1:] == ["--version"]:
        print(metadata.version("earmark"))
        return
    _limit_threads()
    # Not setdefault: another project's settings may be in the environment.
    os.environ["DJANGO_SETTINGS_MODULE"] = "webapp.settings"
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    try:
        import webapp.settings  # noqa: F401  # Django would hide its error behind "Unknown command"

        execute_from_command_line(["earmark", *sys.argv[1:]])
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        # Job threads may be deep in a long file. Their jobs are safe to abandon, so do not wait for them.
        sys.stdout.flush()
        os._exit(130)


def _limit_threads() -> None:
    """Before NumPy is imported, since its libraries size their pools as they load."""
    if not (cores := os.environ.get("EARMARK_CORES")):
        return
    if not cores.isdecimal() or not int(cores):
        sys.exit(f'EARMARK_CORES is "{cores}". Set it to a number of cores, such as 1, or unset it.')
    for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[pool] = str(CORES)
