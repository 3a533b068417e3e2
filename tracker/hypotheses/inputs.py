"""Keep the numbers behind a measurement, so that it can be repeated after the source revises them."""

import io
import json
import zlib
from datetime import date

import numpy as np

from tracker.hypotheses.grids import Values
from tracker.hypotheses.trials import Comparison, Trial
from tracker.stats.panel import Panel


def pack(trial: Trial) -> bytes:
    """A line of JSON, then the values and any weights in NumPy's format, all compressed."""
    panel = trial.panel
    header = {name: value for name, value in vars(trial).items() if name not in ("panel", "unfit")}
    header |= {"all_pages": list(panel.pages), "start": panel.start}
    buffer = io.BytesIO()
    buffer.write(json.dumps(header, default=str).encode() + b"\n")
    np.save(
        buffer,
        _smallest(np.array([panel.values] if panel.weights is None else [panel.values, panel.weights])),
    )
    packer = zlib.compressobj(strategy=zlib.Z_RLE)  # Noisy counts repeat no phrases worth searching for.
    return packer.compress(buffer.getvalue()) + packer.flush()


def unpack(packed: bytes) -> Trial:
    buffer = io.BytesIO(zlib.decompress(packed))
    header = json.loads(buffer.readline())
    values, *weights = np.load(buffer).astype(np.float64)
    return Trial(
        panel=Panel(header["all_pages"], date.fromisoformat(header["start"]), values, *weights),
        pages=header["pages"],
        comparison=Comparison(header["comparison"]),
        changed_on=date.fromisoformat(header["changed_on"]),
        window_days=header["window_days"],
        settle_days=header["settle_days"],
    )


def _smallest(values: Values) -> np.ndarray:
    """Counts fit narrower floats exactly, which compress several times faster."""
    with np.errstate(over="ignore"):
        narrower = (values.astype(kind) for kind in (np.float16, np.float32))
        return next((each for each in narrower if np.array_equal(each, values, equal_nan=True)), values)
