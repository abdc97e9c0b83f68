version: 1
name: "tables"
seed: 0
objective: "cost"
nodes: "nodes-172e207ebd71.csv"
paths: "paths-172e207ebd71.csv"
requests: "requests-6f669b4168a2.csv"
policies: {}
