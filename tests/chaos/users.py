"""The people: they write numbered messages, and answer each card that they are shown."""

import asyncio
import re
import time
from random import Random
from typing import NamedTuple

from tests.support.telegram import OWNER

_AGENTS = ("zoey", "wallet", "rolo")
_MOST_TASKS = 5 * len(_AGENTS)  # What ZOE allows in an hour.


class Written(NamedTuple):
    #: Its kind and its number: m for chat, g for a goal, r for a reminder, d for a dispatch.
    name: str
    chat: int
    text: str


def chats_for(messages):
    return range(OWNER, OWNER + max(messages // 100, 8))


def script(seed, messages, *, dispatches):
    random, chats = Random(f"script {seed}"), chats_for(messages)
    tasks = min(_MOST_TASKS, messages // 100 + 1) if dispatches else 0
    # They are written before the money runs out, though one may wait until it has.
    task_at = sorted(random.sample(range(messages * 3 // 4), tasks))
    chat = OWNER
    for number in range(messages):
        chat = chat if random.random() < 0.3 else random.choice(chats)
        draw = random.random()
        if number in task_at:
            agent = _AGENTS[task_at.index(number) % len(_AGENTS)]
            yield Written(f"d{number}", OWNER, f"@{agent} chore d{number}")
        elif draw < 0.02:
            yield Written(f"g{number}", chat, f"plan: g{number}")
        elif draw < 0.05:
            yield Written(f"r{number}", chat, f"/remind in 10 seconds r{number}")
        else:
            yield Written(f"m{number}", chat, f"m{number}")


class Users:
    def __init__(self, seed, telegram):
        self._seed, self._telegram = seed, telegram
        #: When each message was written.
        self.written = {}
        #: The (goal, step) pairs that may run.
        self.allowed = set()
        #: By plan id.
        self.goals = {}
        self.decided = {}

    def write(self, message):
        self.written[message] = time.monotonic()
        self._telegram.write(message.text, message.chat)

    async def answer_cards(self):
        read = 0
        while True:
            # The pause is a chance for a step to start before its approval.
            fresh = self._telegram.shown[read:]
            await asyncio.sleep(0.5)
            read += len(fresh)
            for message in fresh:
                if "Approve" in message.buttons:
                    self._decide(message)

    def _decide(self, card):
        plan_id = re.search(r"\bp\d+\b", card.text)[0]
        if proposed := re.search(r"Plan p\d+: (g\d+)", card.text):
            self.goals[plan_id] = proposed[1]
        goal = self.goals[plan_id]
        # Any other card asks for more money, and gets none.
        steps = (1, 3) if proposed else (2,) if "Go on with this?" in card.text else ()
        random = Random(f"card {self._seed} {goal} {steps}")
        approves = self.decided[goal, steps] = bool(steps) and random.random() < 0.75
        if approves:
            self.allowed |= {(goal, number) for number in steps}
        self._telegram.press(card, "Approve" if approves else "Reject")
        if random.random() < 0.3:  # A second tap comes too late to count.
            self._telegram.press(card, "Approve")
