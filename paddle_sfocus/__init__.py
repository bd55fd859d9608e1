"""similarity_focus for current PaddlePaddle. Importing this registers the operators."""

# ruff: noqa: E402
import zlib  # noqa: F401 (Paddle 2.6.2 breaks zlib unless it is loaded first)

from ._cli.parser import exit_unless_command_runs

exit_unless_command_runs()

from ._compat.autograd import install_pir_gradient_rule
from ._compat.predictor import install_predictor_defaults
from ._compat.version import IS_PADDLE_3
from ._library import get_num_threads, set_num_threads
from ._version import __version__ as __version__
from .functional import Ties, focus_cube, greedy_match, similarity_focus
from .layers import FocusCube, SimilarityFocus
from .plot import plot_alignment
from .recurrent import DynamicLSTM

install_predictor_defaults()
if IS_PADDLE_3:
    install_pir_gradient_rule()

__all__ = [
    "DynamicLSTM",
    "FocusCube",
    "SimilarityFocus",
    "Ties",
    "focus_cube",
    "get_num_threads",
    "greedy_match",
    "plot_alignment",
    "set_num_threads",
    "similarity_focus",
]
