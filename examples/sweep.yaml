# fogbridge sweep examples/sweep.yaml
version: 1
scenario: hot-spots
set: {requests.count: 500}
seeds: 2
policies: [cheapest, best-fit]
sweeps:
  skew:
    title: Cost gap as demand crowds fewer gateways
    vary: {requests.skew: [0, 1, 2]}
    plot: [cost_gap]
