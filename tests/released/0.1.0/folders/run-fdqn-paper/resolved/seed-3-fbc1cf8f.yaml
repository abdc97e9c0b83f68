version: 1
name: "cost"
seed: 3
objective: "cost"
nodes: "nodes-b498e56bebaa.csv"
paths: "paths-b498e56bebaa.csv"
requests: "requests-09d9584d116b.csv"
training_requests: "training_requests-b7a175edd3c8.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}
