"""The regressors by name."""

from importlib.util import find_spec
from pkgutil import resolve_name
from typing import NamedTuple

from ml.affect.material import Regressor
from ml.errors import EarmarkError


class Method(NamedTuple):
    title: str
    remark: str
    path: str
    #: It learns from a sample of this many examples, where there are more.
    most_examples: int
    #: The modules that it needs beyond the default install.
    needs: tuple[str, ...] = ()

    @property
    def is_installed(self) -> bool:
        return all(map(find_spec, self.needs))


DEFAULT = "svr"
METHODS = {
    "svr": Method("SVR", "the most accurate", "ml.affect.regressors:svr", 3000),
    "ridge": Method("Ridge", "the fastest, and for many thousand ratings", "ml.affect.regressors:ridge", 100_000),
    "forest": Method("Forest", "the thesis’s baseline", "ml.affect.regressors:forest", 10_000),
    "lstm": Method(
        "LSTM", "also hears the segments before", "ml.affect.lstm:lstm", 10_000, ("jax", "equinox", "optax")
    ),
}


def usable(name: str) -> Method:
    if not (method := METHODS.get(name)):
        raise EarmarkError(f'There is no regressor "{name}". Choose from {", ".join(METHODS)}.')
    if not method.is_installed:
        raise EarmarkError(
            f"The {method.title} is an extra that is not installed. Install Earmark with it, as "
            f'"earmark[{name}]", or choose another regressor in the settings.'
        )
    return method


def load(method: Method) -> Regressor:
    regressor: Regressor = resolve_name(method.path)
    return regressor
