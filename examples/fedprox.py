"""fogbridge compare small --policies fdqn,examples/fedprox.py:FedProx"""

from policies.fdqn import FDQN


class FedProx(FDQN):
    """A proximal term keeps each gateway's network near the global model."""

    class Settings(FDQN.Settings):
        mu: float = 0.01

    def local_loss(self, step):
        # loss = the usual loss + mu / 2 x |w - w_global|^2
        pairs = zip(step.network.parameters(), step.global_network.parameters(), strict=True)
        return step.loss + self.settings.mu / 2 * sum((own - shared).square().sum() for own, shared in pairs)
