"""The model as a plain, slow simulator in exact fractions. It reads a scenario's document, and shares no code
with the engines: it looks at every request at every step, so 0.1 + 0.2 ties with 0.3.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from math import inf
from statistics import mean

import networkx as nx


def exact(row, key, default=0):
    return default if row.get(key) is None else Fraction(str(row[key]))


def best_route(links, gateway, node):
    """The places on it: the least latency, then the fewest hops, then the links that are listed first."""
    graph = nx.Graph()
    for index, link in enumerate(links):
        graph.add_edge(link["from"], link["to"], latency=exact(link, "latency"), index=index)
    if gateway not in graph or node not in graph or not nx.has_path(graph, gateway, node):
        return None
    return min(
        nx.all_shortest_paths(graph, gateway, node, "latency"),
        key=lambda route: (len(route), [graph.edges[hop]["index"] for hop in pairwise(route)]),
    )


@dataclass(eq=False)
class Server:
    """A node, or one direction of a link. `power` is one core's, above idle."""

    speed: Fraction
    cores: int
    fifo: bool
    power: Fraction
    present: list = field(default_factory=list)  # in order of landing
    busy_time: Fraction = 0

    def shares(self):
        """The share of a core that each request in service has."""
        if self.fifo:
            return dict.fromkeys(self.present[: self.cores], 1)
        return {job: min(1, Fraction(self.cores, len(self.present))) for job in self.present}


@dataclass(eq=False)
class Stop:
    server: Server
    left: Fraction  # MI or Gb
    onward: Fraction  # seconds from its end to the next landing
    on_device: bool


@dataclass(eq=False)
class Job:
    row: int
    arrival: Fraction
    deadline: Fraction
    cost: Fraction
    stops: list
    lands: Fraction  # infinite while it is at a server
    end: Fraction = None
    dropped: bool = False
    energy: Fraction = 0
    device_energy: Fraction = 0

    @property
    def response_time(self):
        return self.end - self.arrival

    @property
    def late(self):
        return self.dropped or self.response_time > self.deadline


class Reference:
    """A run of a plan, which has a node's name or None for each row. `jobs` are the admitted, by row."""

    def __init__(self, document, plan):
        self.document, self.nodes = document, {node["name"]: node for node in document["nodes"]}
        self.servers = {name: self._processor(node) for name, node in self.nodes.items()}
        self.links = {}
        for link in document.get("links", []):
            for ends in (link["from"], link["to"]), (link["to"], link["from"]):
                self.links[ends] = link
                self.servers[ends] = Server(exact(link, "bandwidth"), 1, True, exact(link, "power"))
        self.jobs = {row: self._job(row, node) for row, node in enumerate(plan) if node}
        self.now, self.active = 0, sorted(self.jobs.values(), key=lambda job: job.arrival)

    def run(self, until=inf):
        while True:
            while self._end_service() or self._land() or self._drop():
                pass
            if not self.active or self.now >= until:
                return self
            self._work(until)

    def load(self, name):
        """The requests that have arrived and have yet to leave a node, and their work there."""
        sent = (job for job in self.active if job.arrival <= self.now)
        left = [stop.left for job in sent for stop in job.stops if stop.server is self.servers[name]]
        return len(left), sum(left)

    def metrics(self):
        jobs, rows = self.jobs.values(), self.document["requests"]
        arrivals = [exact(row, "arrival") for row in rows]
        makespan = max([*arrivals, *(job.end for job in jobs)]) - exact(self.document, "start", min(arrivals))
        terms = defaultdict(lambda: makespan)
        for term in ("cost", "response_time", "energy", "device_energy", "late"):
            terms[term] = mean(Fraction(getattr(job, term)) for job in jobs)
        due = [row for row, request in enumerate(rows) if request.get("deadline")]
        idle_power = sum(exact(node, "idle_power") for node in self.nodes.values())
        cores = [self.servers[name] for name in self.nodes]
        return {
            "late_rate": Counter(row not in self.jobs or self.jobs[row].late for row in due)[True] / len(due),
            "objective_value": sum(terms[term] * by for term, by in self.document["objective"].items()),
            "energy": idle_power * makespan + sum(job.energy for job in jobs),
            "utilisation": mean(each.busy_time / each.cores / makespan for each in cores),
            "makespan": makespan,
        }

    @staticmethod
    def _processor(node):
        power = (exact(node, "busy_power") - exact(node, "idle_power")) / node["cores"]
        return Server(exact(node, "mips"), node["cores"], node["queue"] == "fifo", power)

    def _job(self, row, node):
        request = self.document["requests"][row]
        gateway, arrival = request["gateway"], exact(request, "arrival")
        out, back = exact(request, "input_size"), exact(request, "response_size")
        factors = {(each["kind"], each["node"]): exact(each, "factor") for each in self.document["slowdown"]}
        work = exact(request, "length") * factors.get((request["kind"], node), 1)
        stops, lands, ways = [Stop(self.servers[node], work, 0, node == gateway)], arrival, []
        if node != gateway and self.links:
            route = best_route(self.document["links"], gateway, node)
            ways = [self.links[hop] for hop in pairwise(route)]
            stops = self._cross(route, out, gateway) + stops + self._cross(route[::-1], back, gateway)
        elif node != gateway:
            ways = [way for way in self.document["paths"] if (way["gateway"], way["node"]) == (gateway, node)]
            lands += exact(ways[0], "latency") + out / exact(ways[0], "bandwidth")
            stops[0].onward = exact(ways[0], "latency") + back / exact(ways[0], "bandwidth")
        cost = (out + back) * sum(exact(way, "network_cost") for way in ways) + sum(
            exact(request, name) * exact(self.nodes[node], f"{name}_cost")
            for name in ("cpu", "memory", "gpu")
        )
        return Job(row, arrival, exact(request, "deadline", inf), cost, stops, lands)

    def _cross(self, route, size, gateway):
        return [
            Stop(self.servers[hop], size, exact(self.links[hop], "latency"), gateway in hop)
            for hop in pairwise(route)
        ]

    def _end_service(self):
        for server in self.servers.values():
            for job in server.shares():
                if not job.stops[0].left:
                    server.present.remove(job)
                    job.lands = self.now + job.stops.pop(0).onward
                    return True
        return False

    def _land(self):
        for job in self.active:  # in order of decision
            if job.lands == self.now:
                job.lands = inf
                if job.stops:
                    job.stops[0].server.present.append(job)
                else:
                    self._conclude(job)
                return True
        return False

    def _drop(self):
        for job in self.active:
            if self._expiry(job) == self.now:
                job.dropped = True
                if job.lands == inf:
                    job.stops[0].server.present.remove(job)
                self._conclude(job)
                return True
        return False

    def _conclude(self, job):
        job.end = self.now
        self.active.remove(job)

    def _expiry(self, job):
        return job.arrival + job.deadline if self.document["overdue"] == "drop" else inf

    def _work(self, until):
        """Move on to the next time at which anything happens."""
        shares = {job: share for server in self.servers.values() for job, share in server.shares().items()}
        ends = [self.now + job.stops[0].left / (job.stops[0].server.speed * by) for job, by in shares.items()]
        time = min([until, *ends, *(min(job.lands, self._expiry(job)) for job in self.active)])
        for job, share in shares.items():
            stop, core_time = job.stops[0], share * (time - self.now)
            stop.left -= core_time * stop.server.speed
            stop.server.busy_time += core_time
            job.energy += core_time * stop.server.power
            job.device_energy += core_time * stop.server.power * stop.on_device
        self.now = time
