"""Requests for own_generator.yaml: each camera films at a steady rate, and sends the frames that move."""

import numpy as np


def frames(seed, gateways, per_second=5, moving=0.5, seconds=30):
    rng = np.random.default_rng(seed)
    for camera in gateways:
        for arrival in np.arange(rng.uniform(0, 1 / per_second), seconds, 1 / per_second):
            if rng.random() < moving:
                size = rng.lognormal(np.log(0.001), 0.4)  # Gb
                yield {
                    "gateway": camera,
                    "arrival": arrival,
                    "input_size": size,
                    "length": 300_000 * size,
                    "deadline": 0.4,
                }
