"""Giving each reward to the decision that earned it, in Stable-Baselines3's PPO, MaskablePPO and A2C."""

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from scenarios.errors import InputError


class CreditDecisions(BaseCallback):
    """A request ends many decisions after its own. This moves its reward back to that step of the rollout.

    The reward of a request that was decided in an earlier rollout is left out.
    """

    def _on_training_start(self) -> None:
        if not hasattr(self.model, "rollout_buffer"):
            raise InputError(f"CreditDecisions needs rollouts, which {type(self.model).__name__} has not")

    def _on_step(self) -> bool:
        buffer, rewards = self.locals["rollout_buffer"], self.locals["rewards"]
        normaliser = self.model.get_vec_normalize_env()
        for env, info in enumerate(self.locals["infos"]):
            rewards[env] = 0
            for ago, reward in info["credit"]:
                reward = normaliser.normalize_reward(np.array(reward)) if normaliser else reward
                if ago == 0:  # this step is not in the buffer yet
                    rewards[env] += reward
                elif ago <= buffer.pos:
                    buffer.rewards[buffer.pos - ago, env] += reward
        return True
