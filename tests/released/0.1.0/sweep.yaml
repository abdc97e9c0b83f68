version: 1
scenario: cost.yaml
set: {requests.count: 12}
seeds: 2
policies: [cheapest, "mine.py:place"]
quick: {set: {requests.count: 6}}
sweeps:
  shape:
    title: Cost gap by shape
    vary:
      topology:
        few: {nodes.edge: 2}
        many: {nodes.edge: 5, "policies.mine.py:place.caution": 0.9}
    plot: [cost_gap]
