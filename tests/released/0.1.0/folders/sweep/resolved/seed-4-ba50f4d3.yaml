version: 1
name: "cost"
seed: 4
objective: "cost"
nodes: "nodes-51e6be329752.csv"
paths: "paths-51e6be329752.csv"
requests: "requests-158b54d0a33d.csv"
training_requests: "training_requests-3f6a0803a383.csv"
policies: {"fdqn": {"rounds": 4, "hidden": [8], "memory": 40}, "fdqn-paper": {"rounds": 12, "hidden": [8], "memory": 40, "epsilon_decay": 0.005, "learning_rate": 0.02}, "wodrl": {"rounds": 4, "whales": 4}, "double-q": {"rounds": 3}, "expected-sarsa": {"rounds": 3}}
