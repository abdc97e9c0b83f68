"""Keep each module near its sensors, but leave a fifth of every processor spare where that is possible."""

import numpy as np


def place(request, nodes):
    relaxed = nodes.fits & (nodes.free_cpu - request.cpu >= 0.2 * nodes.cpu)
    return np.where(relaxed if relaxed.any() else nodes.fits, nodes.latency, np.inf).argmin()
