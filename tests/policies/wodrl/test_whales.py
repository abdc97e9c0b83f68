import numpy as np
import pytest

from policies.wodrl.whales import Population


def sphere(x):
    return (x**2).sum(axis=1)


def rastrigin(x):
    x = 5.12 * x
    return (x**2 - 10 * np.cos(2 * np.pi * x) + 10).sum(axis=1)


def ackley(x):
    x = 32 * x
    waves = np.exp(np.cos(2 * np.pi * x).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt((x**2).mean(axis=1))) - waves


def rosenbrock(x):
    x = 30 * x
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (x[:, :-1] - 1) ** 2).sum(axis=1)


def six_hump_camel(point):
    x, y = 5 * point.T
    return 4 * x**2 - 2.1 * x**4 + x**6 / 3 + x * y - 4 * y**2 + 4 * y**4


def branin(point):
    x, y = 5 * point.T
    return (
        (y - 5.1 / (4 * np.pi**2) * x**2 + 5 / np.pi * x - 6) ** 2
        + 10 * (1 - 1 / (8 * np.pi)) * np.cos(x)
        + 10
    )


def search(losses, dimensions, seed, steps=500):
    rng = np.random.default_rng(seed)
    pods = [Population.around(rng.uniform(-1, 1, dimensions), 30, losses, rng)]
    for step in range(steps):
        pods.append(pods[-1].hunt(step / steps, losses, rng))
    return pods


@pytest.mark.parametrize(
    ("function", "dimensions", "least", "within"),
    [
        (sphere, 30, 0, 1e-15),
        (ackley, 30, 0, 1e-6),
        (rastrigin, 2, 0, 1e-9),
        (rosenbrock, 30, 0, 30),  # the floor of its valley, from about 1e8
        (six_hump_camel, 2, -1.0316285, 1e-5),
        (branin, 2, 0.397887, 1e-3),
    ],
)
def test_the_search_nears_the_known_minimum(function, dimensions, least, within):
    found = np.median([search(function, dimensions, seed)[-1].loss for seed in range(3)])
    assert found == pytest.approx(least, abs=within)


@pytest.mark.parametrize("seed", range(3))
def test_it_beats_random_search_with_the_minimum_away_from_the_origin(seed):
    """The algorithm is drawn to the origin, where most test functions have their minimum."""
    rng = np.random.default_rng(100 + seed)
    centre = rng.uniform(-0.7, 0.7, 10)
    found = search(lambda x: sphere(x - centre), 10, seed, steps=100)[-1].loss
    assert found < sphere(rng.uniform(-1, 1, (30 * 101, 10)) - centre).min() / 10


def test_the_best_is_kept_and_the_whales_stay_in_the_box():
    pods = search(rastrigin, 5, seed=0, steps=50)
    seen = np.minimum.accumulate([rastrigin(population.whales).min() for population in pods])
    assert [population.loss for population in pods] == list(seen)
    assert all(
        rastrigin(population.best[None]) == population.loss and abs(population.whales).max() <= 1
        for population in pods
    )


def test_the_seed_stays_the_best_until_a_whale_beats_it():
    seed, rng = np.array([0.3, -0.2]), np.random.default_rng(0)

    def flat(whales):
        return np.zeros(len(whales))

    assert Population.around(seed, 8, flat, rng).hunt(0, flat, rng).best.tolist() == seed.tolist()
