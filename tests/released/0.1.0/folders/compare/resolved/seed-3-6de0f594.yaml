version: 1
name: "cost"
seed: 3
objective: "cost"
nodes: "nodes-e4a16ae98e89.csv"
paths: "paths-e4a16ae98e89.csv"
requests: "requests-5b2133a2eb90.csv"
training_requests: "training_requests-059efd6a3b48.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}
