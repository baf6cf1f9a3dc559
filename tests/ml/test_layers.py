import subprocess
import sys

from ml.affect.methods import METHODS
from tests.installation import ROOT


def loaded_by(code):
    """The top-level packages in a fresh interpreter that has run `code`."""
    code += "\nimport sys; print(*{name.partition('.')[0] for name in sys.modules})"
    return set(subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split())


def test_ml_imports_no_django():
    absent = [method.path.partition(":")[0] for method in METHODS.values() if not method.is_installed]
    loaded = loaded_by(
        "import ml, pkgutil\nfor module in pkgutil.walk_packages(ml.__path__, 'ml.'):\n"
        f"    module.name in {absent} or __import__(module.name)"
    )
    assert "modAL" in loaded
    assert not loaded & {"django", "annotation", "webapp"}


def test_the_web_server_does_not_load_the_training_libraries():
    loaded = loaded_by(
        "import os, django; os.environ['DJANGO_SETTINGS_MODULE'] = 'tests.settings'; django.setup(); import webapp.urls"
    )
    assert "rest_framework" in loaded
    assert not loaded & {"sklearn", "modAL", "pandas"}
