"""What a reasoning model says once it has finished thinking aloud."""

import re

THINKING_ENDS = re.compile(r"</think(?:ing)?>", re.IGNORECASE)
THINKING_STARTS = re.compile(r"<think(?:ing)?>", re.IGNORECASE)


def after_thinking(text: str) -> str | None:
    """None if the model was still thinking: its drafts are no answer."""
    answer = THINKING_ENDS.split(text)[-1]
    return None if THINKING_STARTS.search(answer) else answer.strip()
