"""The `earmark` command. Django's own commands, such as `shell`, work too."""

import os
import sys
from importlib import metadata

HELP = """\
usage: earmark COMMAND [options]

  serve     start the site and its workers, and print a sign-in link
  link      print another sign-in link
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
  simulate  replay active learning against known labels
  mix       make a noisy, labelled corpus from clean speech
  sweep     measure a room's impulse response, for mix

`earmark COMMAND --help` describes one. State lives in the folder EARMARK_DATA.
"""


def main() -> None:
    if sys.argv[1:] in ([], ["help"], ["-h"], ["--help"]):
        sys.stdout.write(HELP)
        return
    if sys.argv[1:] == ["--version"]:
        print(metadata.version("earmark"))
        return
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
