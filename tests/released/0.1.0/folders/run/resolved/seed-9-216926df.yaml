version: 1
name: "cost"
seed: 9
objective: "cost"
nodes: "nodes-366c1319b1a0.csv"
paths: "paths-366c1319b1a0.csv"
requests: "requests-ce5bfcf9082c.csv"
training_requests: "training_requests-4c13424d412a.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}
