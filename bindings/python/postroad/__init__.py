"""Post-quantum security for vehicle communication (IEEE 1609.2 and ETSI TS 103 097).

Results are lists of dicts, which `pandas.DataFrame` takes as they are.
"""

from ._native import VERSION, PostroadError
from ._pki import Pki
from ._station import Receiver, Sender, Verdict, sign, verify
from ._studies import assess, simulate
from ._sweep import sweep

__version__ = VERSION
__all__ = [
    "Pki",
    "PostroadError",
    "Receiver",
    "Sender",
    "Verdict",
    "assess",
    "sign",
    "simulate",
    "sweep",
    "verify",
]
