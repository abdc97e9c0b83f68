"""python examples/notebook.py"""

from bridge import api

scenario = api.load("small")
print(api.solve(scenario).summary)

result = api.run(scenario, "cheapest")
print(result.placements.head())

comparison = api.compare("small", ["cheapest", "best-fit"], seeds=3)
print(comparison.summary[["policy", "seed", "admission_gap", "cost_gap"]])
