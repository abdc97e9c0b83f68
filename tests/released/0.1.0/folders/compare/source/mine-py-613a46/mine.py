import json

import numpy as np
from weights import CAUTION


def place(request, nodes, caution=CAUTION):
    if nodes.fits.any():
        return np.where(nodes.fits, nodes.cost * (1 - caution * nodes.free_cpu / nodes.cpu), np.inf).argmin()
    return None


class Learner:
    def train(self, task):
        self.caution = task.rng().random()

    def save(self, path):
        path.write_text(json.dumps(self.caution), encoding="utf-8")

    def load(self, path):
        self.caution = json.loads(path.read_bytes())

    def place(self, request, nodes):
        return place(request, nodes, self.caution)
