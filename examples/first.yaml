# fogbridge compare examples/first.yaml --policies cheapest,optimal
nodes:
  - {name: near, cpu: 4, cpu_cost: 1}
  - {name: far, cpu: 5, cpu_cost: 3}
requests:
  - {cpu: 1}
  - {cpu: 4}
  - {cpu: 2}
