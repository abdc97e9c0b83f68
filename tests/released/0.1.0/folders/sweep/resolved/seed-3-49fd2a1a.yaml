version: 1
name: "cost"
seed: 3
objective: "cost"
nodes: "nodes-4e4f730aca22.csv"
paths: "paths-4e4f730aca22.csv"
requests: "requests-881c0e0e3710.csv"
training_requests: "training_requests-3af16010ac7c.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}
