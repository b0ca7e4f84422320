"""Role knowledge and trajectories as prompt text."""

from collections.abc import Sequence

from sqlparley.dialogue.trajectories import Step, Trajectory
from sqlparley.text import clip, one_line

LONGEST_QUESTION = 300
LONGEST_SQL = 800
TOY_SCHEMA = "cook(id, name, age), dish(cook_id, price)"
ROLE_EXAMPLES = {
    "select": ("cooks' names", "SELECT name FROM cook"),
    "join": ("each price with its cook", "SELECT name, price FROM cook JOIN dish ON id = cook_id"),
    "condition": ("cooks over 30", "SELECT name FROM cook WHERE age > 30"),
    "group": ("cooks per age", "SELECT age, count(*) FROM cook GROUP BY age"),
    "order": ("the oldest cook", "SELECT name FROM cook ORDER BY age DESC LIMIT 1"),
    "union": ("ids in either table", "SELECT id FROM cook UNION SELECT cook_id FROM dish"),
    "except": ("ids with no dish", "SELECT id FROM cook EXCEPT SELECT cook_id FROM dish"),
    "intersect": ("ids in both tables", "SELECT id FROM cook INTERSECT SELECT cook_id FROM dish"),
    "in": ("cooks with a dish", "SELECT name FROM cook WHERE id IN (SELECT cook_id FROM dish)"),
    "not in": (
        "cooks with none",
        "SELECT name FROM cook WHERE id NOT IN (SELECT cook_id FROM dish)",
    ),
}


def role_knowledge() -> str:
    lines = (f"- {role}: {question} => {sql}" for role, (question, sql) in ROLE_EXAMPLES.items())
    return "\n".join([f"The ten roles, on the toy schema {TOY_SCHEMA}:", *lines])


def trajectory_text(trajectories: Sequence[Trajectory]) -> str:
    """Empty if there is nothing to show. Half a query would mislead, so long ones are left out."""
    lines = []
    for one in trajectories:
        if any(step and len(step.sql) > LONGEST_SQL for step in (one.anchor, one.turn)):
            continue
        if one.anchor:
            changed = ", ".join(one.changed) or "none"
            lines += [f"- {_line(one.anchor)}", f"  then (changed: {changed}): {_line(one.turn)}"]
        else:
            lines.append(f"- {_line(one.turn)}")
    heading = "Similar conversations. Follow their structure, not their names or values:"
    return "\n".join([heading, *lines]) if lines else ""


def _line(step: Step) -> str:
    """The query ends the line: a small model copies whatever follows it into its own SQL."""
    question = clip(one_line(step.question), LONGEST_QUESTION)
    return f"{question} [roles: {', '.join(step.state.names)}] => {one_line(step.sql)}"
