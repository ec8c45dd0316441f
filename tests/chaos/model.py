"""A model that is slow, fails now and then, and names in each answer what it was asked."""

import re
from collections import Counter, defaultdict
from random import Random

from tests.support.claude import Answer, Refuse, echo
from tests.support.plans import part, plan, role, step, verdict

_FAULT_RATE = 0.04


class Model:
    def __init__(self, seed, allowed):
        """`allowed` holds each (goal, step) from the moment at which its user approves it."""
        self._seed, self._allowed = seed, allowed
        #: Whether each answer uses up its `max_tokens`.
        self.greedy = False
        self.faults = 0
        self.unapproved = []
        #: The calls of each turn and plan.
        self.calls = defaultdict(list)
        self._tries = Counter()

    def respond(self, request):
        name, answer = self._answer(request)
        self.calls[name].append(request)
        self._tries[name] += 1
        random = Random(f"model {self._seed} {name} {self._tries[name]}")
        if random.random() < _FAULT_RATE:
            self.faults += 1
            fault = random.choice([529, 500, 429, "drop", "close", "error"])
            if isinstance(fault, int):
                return Refuse(fault, headers={"retry-after": "1"} if fault == 429 else {})
            answer.cut = fault
        answer.greedy, answer.delay = self.greedy, random.uniform(0, 0.6)
        return answer

    def _answer(self, request):
        if role(request) == "chat":
            if request.system.startswith("Summarise"):
                return f"summary {len(self.calls)}", Answer("They counted.")
            return request.asked[-1], echo(request)
        goal = re.findall(r"[Gg]oal: (g\d+)", request.text)[-1]  # The chat so far comes first.
        if role(request) == "planner":
            steps = step(1, gate=True), step(2, 1, worker="comms-drafter"), step(3)
            answer = plan(*steps)
            answer.text = answer.text.replace("A test plan.", goal)
            return goal, answer
        if (goal, part(request)) not in self._allowed:
            self.unapproved.append(f"step {part(request)} of {goal}")
        output = Answer(f"Output {goal}.{part(request)}")
        return goal, verdict(90) if role(request) == "critic" else output


def agent_answer(request):
    """The model behind the gateway, which takes long enough to outlive a worker."""
    return Answer(f"Did {task_in(request)}", delay=5)


def task_in(request):
    return re.search(r"chore (d\d+)", request.text)[1]
